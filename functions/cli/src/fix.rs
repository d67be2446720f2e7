//! `unsnag fix`: shows the plan, asks, and carries out only the steps that were shown.

use unsnag_app::{App, Error, Job};
use unsnag_core::Mode;
use unsnag_engine::text::count;
use unsnag_engine::{Order, Preview, Report};

use crate::args::Fix;
use crate::scan::warn_of_unknown;
use crate::terminal::Terminal;

pub(crate) async fn run(app: &App, Fix { yes, what }: Fix, terminal: &Terminal) -> Result<Report, Error> {
    let request = what.request();
    let (jobs, errors) = app.jobs(&request).await?;
    let mut report = Report::default();
    errors.into_iter().for_each(|error| report.absorb(error.into()));
    let mut surveyed: Vec<(Job, Preview)> = Vec::new();
    for job in jobs {
        match job.engine.preview(&job.order).await {
            Ok(preview) => surveyed.push((job, preview)),
            Err(error) => report.absorb(job.failure(&error)),
        }
    }
    warn_of_unknown(app, &request, surveyed.iter().map(|(_, it)| &it.survey), terminal);
    let mut plan =
        Report { store: surveyed.first().map(|(job, _)| job.engine.store.name().to_owned()), ..report.clone() };
    surveyed.iter().for_each(|(_, it)| plan.absorb(it.survey.report()));

    let (unasked, mut past_caps) = (yes || plan.steps.is_empty(), false);
    if unasked {
        terminal.show(terminal.page().findings(&plan));
    } else {
        terminal.present(terminal.page().findings(&plan).steps(&plan).quotas(&plan));
        let over: Vec<_> = surveyed.iter().filter_map(|(job, it)| it.survey.over_cap(&job.engine.policy)).collect();
        over.iter().for_each(|cap| terminal.warn(&cap.to_string()));
        past_caps = !over.is_empty();
        if let Err(why) = confirm(plan.steps.len(), past_caps, terminal) {
            terminal.say(&format!("Nothing was changed: {why}."));
            plan.stopped.push(why.to_owned());
            return Ok(plan);
        }
    }

    for (job, preview) in surveyed {
        let order = Order { mode: Mode::Fix, confirmed: Some(preview.survey.steps()), past_caps, ..job.order.clone() };
        let carried_out = job.engine.carry_out(&order, job.patient(), unasked.then_some(preview)).await;
        report.absorb(carried_out.unwrap_or_else(|error| job.failure(&error)));
    }
    let mut page = terminal.page();
    page.steps(&report);
    for blocked in report.blocked.iter().filter(|_| !report.steps.is_empty()) {
        page.state_of(blocked);
    }
    terminal.show(page.summary(&report));
    Ok(report)
}

/// Past a cap the answer is the number of steps, so that `yes |` cannot give it.
fn confirm(steps: usize, past_caps: bool, terminal: &Terminal) -> Result<(), &'static str> {
    let (question, agreeing) = match past_caps {
        true => {
            (format!("To carry out all {} anyway, type that number:", count(steps, "step")), vec![steps.to_string()])
        }
        false => (format!("Carry out {}? [y/N]", count(steps, "step")), vec!["y".to_owned(), "yes".to_owned()]),
    };
    match terminal.ask(&question) {
        Some(answer) if agreeing.contains(&answer) => Ok(()),
        None if !past_caps => Err("nobody answered; pass --yes to confirm without being asked"),
        _ => Err("the plan was not confirmed"),
    }
}
