//! `unsnag preflight`.

use jiff::SignedDuration;
use unsnag_app::{App, Error, Reach, Request};
use unsnag_core::Blockage;
use unsnag_engine::Report;
use unsnag_engine::text::{count, minute};

use crate::args::{Preflight, Specs};
use crate::terminal::Terminal;

pub(crate) async fn run(app: &App, arguments: Preflight, terminal: &Terminal) -> Result<Report, Error> {
    let Preflight { plan: source, fix, around } = arguments;
    let plan = app.terraform_plan(&source).await?;
    let request = Request { terraform: vec![source], ..around.request(Specs::default()) };
    let deletions = plan.deletions();
    let mut around = app.around(&deletions, &request, if fix { Reach::WithinScopes } else { Reach::Anywhere }).await?;
    // Terraform has just seen these, so more likely than gone, they are hidden from unsnag's credentials.
    around.rest.blocked.iter_mut().for_each(|unseen| unseen.status = Blockage::Unknown);
    let mut report = around.trace().await;
    plan.warnings(&report).iter().for_each(|warning| terminal.warn(warning));
    if fix {
        let now = app.platform.clock.now();
        // A plan's time is cut to the second.
        let made = plan.made.map_or(now, |made| made.saturating_add(SignedDuration::from_secs(1)).unwrap_or(made));
        if around.jobs.iter().any(|job| now.duration_since(made) >= job.engine.policy.intent_lifetime) {
            terminal.warn(&format!(
                "the plan is from {}, too old to change a living resource by; plan again",
                minute(made)
            ));
        }
        report = around.clear(&plan, Some(made)).await;
    }
    plan.foresee(&mut report);
    let mut page = terminal.page();
    page.explanations(&report);
    if fix {
        page.steps(&report);
    }
    let checked = match plan.deletion_count().saturating_sub(deletions.len()) {
        0 => count(deletions.len(), "deletion"),
        others => format!("{}, and not {others} of other kinds", count(deletions.len(), "deletion")),
    };
    terminal.show(page.gaps(&report).outlook(&report, &checked));
    Ok(report)
}
