//! `unsnag wait`.

use std::time::Duration;

use unsnag_app::{App, Error, IDS, Reach};
use unsnag_engine::{BlockedReport, Report};

use crate::args::Wait;
use crate::terminal::Terminal;

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

pub(crate) async fn run(app: &App, Wait { ids, timeout, scopes }: Wait, terminal: &Terminal) -> Result<Report, Error> {
    let parse = |id: &String| IDS.parse(id).ok_or_else(|| Error::Usage(format!("{id:?} is not a resource's whole id")));
    let ids = ids.iter().map(parse).collect::<Result<Vec<_>, _>>()?;
    let (clock, mut pause) = (&app.platform.clock, FIRST_PAUSE);
    let deadline = clock.now() + timeout;
    let located = app.locate(&ids, &scopes.request(), Reach::Anywhere).await?;
    if let Some(untraced) = located.rest.blocked.iter().find(|it| !it.is_clear()) {
        return match located.rest.errors.is_empty() {
            true => {
                Err(Error::Usage(format!("unsnag cannot tell what holds {}: it does not trace that kind", untraced.id)))
            }
            false => Ok(located.rest),
        };
    }
    loop {
        let mut report = located.trace().await;
        if report.errors.is_empty() && report.blocked.iter().all(BlockedReport::is_clear) {
            let report = Report { scopes: report.scopes, blocked: report.blocked, ..Report::default() };
            report.blocked.iter().for_each(|it| terminal.show(terminal.page().state_of(it).doubts(it)));
            return Ok(report);
        }
        let left = Duration::try_from(deadline.duration_since(clock.now())).unwrap_or_default();
        if left.is_zero() {
            terminal.show(terminal.page().explanations(&report).gaps(&report));
            report.errors.push(format!("not free after {timeout:#}"));
            return Ok(report);
        }
        clock.sleep(pause.min(left)).await;
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}
