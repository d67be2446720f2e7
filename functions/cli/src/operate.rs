//! `unsnag approve` and `unsnag restore`: each shows what it would do, unless that was named already.

use unsnag_app::{Answering, App, Authority, Error};
use unsnag_cloud::Budget;
use unsnag_cloud::text::count;
use unsnag_engine::{Choice, Outcome, Report};

use crate::args::{Approve, Restore};
use crate::terminal::Terminal;

const AS_LONG_AS_IT_TAKES: Budget = Budget { deadline: None, patience: jiff::SignedDuration::from_mins(30) };

fn unconfirmed(terminal: &Terminal, report: Report) -> Report {
    terminal.say("Nothing was changed: it was not confirmed.");
    Report { stopped: vec!["it was not confirmed".to_owned()], ..report }
}

pub(crate) async fn approve(
    app: &App,
    Approve { incident, mut plan, keep }: Approve,
    terminal: &Terminal,
) -> Result<Report, Error> {
    app.named_store()?;
    if plan.is_none() {
        let shown = app.incidents(Some(&incident)).await?.incidents.into_iter().flatten().find_map(|it| it.report);
        if let Some(report) = shown.filter(|report| report.approvals.len() == 1) {
            terminal.present(terminal.page().findings(&report).approvals(&report));
            if !terminal.agrees(if keep { "Keep all this?" } else { "Approve it?" }) {
                return Ok(unconfirmed(terminal, *report));
            }
            plan = Some(report.approvals[0].plan.clone());
        }
    }
    let user = ["USER", "USERNAME"].iter().find_map(|name| app.platform.environment.get(name)).unwrap_or("someone");
    let word = Answering {
        incident: &incident,
        plan: plan.as_deref(),
        choice: if keep { Choice::Keep } else { Choice::Approve },
        by: format!("{user} (on the command line)"),
        at: app.platform.clock.now(),
    };
    let report = app.answer(word, Authority::Operator, AS_LONG_AS_IT_TAKES).await?;
    terminal.show(terminal.page().steps(&report).approvals(&report).summary(&report));
    Ok(report)
}

pub(crate) async fn restore(
    app: &App,
    Restore { incident, only, yes }: Restore,
    terminal: &Terminal,
) -> Result<Report, Error> {
    let (job, _) = app.job_of_incident(incident.trim(), Authority::Operator).await?;
    let mut restoration = job.engine.plan_restore(incident.trim()).await?;
    if let Some(stranger) = (!only.is_empty()).then(|| restoration.narrow(&only)).into_iter().flatten().next() {
        return Err(Error::Usage(format!("incident {incident} did not change {stranger}")));
    }
    let plan =
        Report { restored: restoration.plan(), store: Some(job.engine.store.name().into()), ..Report::default() };
    let steps = plan.restored.iter().filter(|step| step.outcome == Outcome::Planned).count();
    if steps == 0 {
        terminal.show(terminal.page().restored(&plan));
        terminal.say("There is nothing to bring back.");
        return Ok(plan);
    } else if !yes {
        terminal.present(terminal.page().restored(&plan));
        if !terminal.agrees(&format!("Carry out {}?", count(steps, "step"))) {
            return Ok(unconfirmed(terminal, plan));
        }
    }
    let report = job.engine.restore(restoration, AS_LONG_AS_IT_TAKES).await?;
    terminal.show(terminal.page().restored(&report).summary(&report));
    Ok(report)
}
