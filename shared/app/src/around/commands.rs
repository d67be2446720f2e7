//! Gives the vendor's command for each step of an order that unsnag would not take itself.

use std::collections::HashMap;

use unsnag_core::MoveKind;
use unsnag_engine::{Report, Survey, text};
use unsnag_terraform::{Context, removal_commands};

pub(super) fn report_with_commands(survey: &Survey) -> Report {
    let mut report = survey.report();
    let region = report.scopes.first().and_then(|scope| scope.region.as_deref());
    // With a role, the profile is of another account.
    let profile = survey.argument("--profile").filter(|_| survey.argument("--role").is_none());
    for blocked in &mut report.blocked {
        let holders: HashMap<_, _> = blocked.holders.iter().map(|holder| (&holder.id, holder)).collect();
        let steps = blocked.moves.iter().zip(&mut blocked.commands);
        for (step, command) in steps.filter(|(step, command)| step.advised && command.is_none()) {
            let holder = holders.get(&step.id);
            let context = Context {
                kind: holder.map_or(&blocked.kind, |it| &it.kind),
                holds: holder.map(|it| it.holds.as_str()),
                part_of: holder.and_then(|it| Some(it.part_of.as_ref()?.as_str())),
                region,
                profile,
            };
            *command = command_line(step.id.as_str(), context).filter(|_| step.action == MoveKind::Delete);
        }
    }
    report
}

pub(super) fn command_line(id: &str, context: Context<'_>) -> Option<String> {
    let (commands, operator) = removal_commands(id, context)?;
    Some(commands.iter().map(text::command).collect::<Vec<_>>().join(&format!(" {operator} ")))
}
