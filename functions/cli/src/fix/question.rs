//! The question that `fix` asks about a plan.

use unsnag_cloud::text::count;

use crate::terminal::Terminal;

pub(super) enum Answer {
    Yes,
    Pick,
    /// With why nothing is changed.
    No(&'static str),
}

/// Past a cap the answer is the number of steps, so that `yes |` cannot give it.
pub(super) fn ask(steps: usize, past_caps: bool, may_pick: bool, terminal: &Terminal) -> Answer {
    if steps == 0 {
        return if may_pick { Answer::Pick } else { Answer::No("nothing that was picked can go now") };
    }
    let (all, or_pick) = (count(steps, "step"), if may_pick { ", or p to pick" } else { "" });
    let (question, agreeing) = match past_caps {
        true => (format!("To carry out all {all} anyway, type that number{or_pick}:"), vec![steps.to_string()]),
        false => (format!("Carry out {all}? [y/N{or_pick}]"), vec!["y".to_owned(), "yes".to_owned()]),
    };
    match terminal.ask(&question) {
        Some(answer) if agreeing.contains(&answer) => Answer::Yes,
        Some(answer) if may_pick && ["p", "pick"].contains(&answer.as_str()) => Answer::Pick,
        None if !past_caps => Answer::No("nobody answered; pass --yes to confirm without being asked"),
        _ => Answer::No("the plan was not confirmed"),
    }
}
