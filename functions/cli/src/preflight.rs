//! `unsnag preflight`.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use unsnag_app::{App, Error, Located, Reach, Request, TerraformPlan};
use unsnag_cloud::text::minute;
use unsnag_core::Blockage;
use unsnag_engine::{Clearance, Report};

use crate::args::{Preflight, Specs};
use crate::terminal::Terminal;

pub(crate) async fn run(app: &App, arguments: Preflight, terminal: &Terminal) -> Result<Report, Error> {
    let Preflight { plan: source, fix, located } = arguments;
    let plan = app.terraform_plan(&source).await?;
    let request = Request { terraform: vec![source], ..located.request(Specs::default()) };
    app.refuse_ambiguous_names(&request).await?;
    let deletions = plan.deletions();
    let mut located = app.locate(&deletions, &request, if fix { Reach::WithinScopes } else { Reach::Anywhere }).await?;
    // Terraform has just seen these, so more likely than gone, they are hidden from unsnag's credentials.
    for unseen in located.rest.blocked.iter_mut().filter(|it| it.status == Blockage::Gone) {
        unseen.doubt("the cloud does not show it to these credentials");
    }
    let mut report = located.trace().await;
    plan.warnings(&report).iter().for_each(|warning| terminal.warn(warning));
    if fix {
        let confirmed = time_of_intent(&plan, &located, &report, app.platform.clock.now(), terminal);
        report = located.clear(&plan, confirmed).await;
    }

    let clearance = Clearance::of(&report, |blocked| plan.forecast(blocked).is_none());
    let omissions: BTreeSet<_> = report.blocked.iter().flat_map(|blocked| blocked.omissions.clone()).collect();
    plan.foresee(&mut report);
    report.warnings.extend(omissions.into_iter().map(|omission| format!("not looked for: {omission}")));
    let mut page = terminal.page();
    page.explanations(&report);
    if fix {
        page.steps(&report);
    }
    terminal.show(page.gaps(&report).outlook(&report, deletions.len(), &plan.untraced_deletions(), clearance));
    Ok(report)
}

/// A plan that does not say when it was made may be of any age, so it is no intent.
fn time_of_intent(
    plan: &TerraformPlan,
    located: &Located,
    report: &Report,
    now: Timestamp,
    terminal: &Terminal,
) -> Option<Timestamp> {
    let Some(made) = plan.made else {
        if report.blocked.iter().any(|blocked| plan.releases(blocked)) {
            terminal.warn(
                "the plan does not say when it was made, so no living resource is changed by it; plan again with \
                 Terraform 1.5 or later, or use `unsnag run`",
            );
        }
        return None;
    };
    // A plan's time is cut to the second.
    let made = made.saturating_add(SignedDuration::from_secs(1)).unwrap_or(made);
    if located.jobs.iter().any(|job| now.duration_since(made) >= job.engine.policy.intent_lifetime) {
        terminal
            .warn(&format!("the plan is from {}, too old to change a living resource by; plan again", minute(made)));
    }
    Some(made)
}
