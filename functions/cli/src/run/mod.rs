//! `unsnag run`: records the clusters, runs a command while clearing its way, and clears what the clusters left.

mod command;
mod invocation;
mod launcher;
mod output;
mod program;
mod rescue;
mod signals;
mod terraform;
mod terragrunt;

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;

use jiff::{SignedDuration, Timestamp};
use tempfile::TempDir;
use unsnag_app::{App, Error};
use unsnag_engine::Report;

use crate::args::{Run, Specs};
use crate::terminal::Terminal;
use invocation::Invocation;
use launcher::Launcher;
use program::Program;
use rescue::Rescue;
use signals::{Signals, Stopped};
use terragrunt::{UnitOutcome, Units};

const GRACE: SignedDuration = SignedDuration::from_secs(60);

struct Session<'a> {
    program: Program,
    rescue: Rescue<'a>,
    /// Set if this run is one of Terragrunt's units.
    parent: Option<Units>,
    retries: Option<u8>,
    patience: SignedDuration,
    /// Plans hold secrets, so only this user can enter it.
    folder: TempDir,
}

enum Ended {
    With(u8),
    Broken(Error),
    /// The backend cannot save a plan.
    WithoutPlan,
}

pub(crate) async fn run(app: &App, arguments: Run, terminal: &Terminal) -> Result<Report, Error> {
    let Run { retries, timeout, located, command } = arguments;
    let environment = &app.platform.environment;
    let (launcher, words) = Launcher::split(&command);
    let (name, arguments) = words.split_first().ok_or(Error::Usage("run needs a command after --".to_owned()))?;
    let invocation = Invocation::parse(name, arguments, &launcher.environment(environment)).map_err(Error::Usage)?;
    let mut request = located.request(Specs::default());
    request.check_scopes()?;
    request.grace.get_or_insert(GRACE);
    app.refuse_ambiguous_names(&request).await?;

    let unready = |error: io::Error| Error::Setup(format!("the run could not be prepared: {error}"));
    let folder = tempfile::Builder::new().prefix("unsnag-").permissions(Permissions::from_mode(0o700)).tempdir();
    let folder = folder.map_err(unready)?;
    let mut program = Program {
        launcher,
        name: name.clone(),
        arguments: arguments.to_vec(),
        signals: Signals::catch().map_err(unready)?,
        output_aside: terminal.is_json(),
        first_started: Default::default(),
    };
    let units = Units::prepare(&mut program, environment, folder.path()).map_err(unready)?;
    let (mut rescue, parent) = (Rescue::new(app, request, terminal), Units::of_parent(environment));
    if let Some(parent) = &parent {
        rescue.teardown.chains.extend(parent.outcomes().into_iter().flat_map(|unit| unit.chains));
        parent.write(&UnitOutcome::default()).map_err(unready)?;
    }

    rescue.teardown.unit_plans = parent.as_ref().or(units.as_ref()).map(Units::plans);

    let mut session = Session { program, rescue, parent: parent.clone(), retries, patience: timeout, folder };
    let ended = Box::pin(session.carry_out(invocation.as_ref(), units.as_ref())).await;
    let chains = std::mem::take(&mut session.rescue.teardown.chains);
    let clusters = session.rescue.saved_clusters();
    let own = session.rescue.conclude(matches!(ended, Ok(0)));
    let mut report = Report::default();
    units.iter().flat_map(Units::outcomes).for_each(|unit| report.absorb(unit.report));
    report.absorb(own);
    let mut known = std::collections::HashSet::new();
    report.scopes.retain(|scope| known.insert((scope.id.clone(), scope.region.clone())));
    match ended {
        Ok(status) | Err(Ended::With(status)) => report.command_status = Some(status),
        Err(Ended::WithoutPlan) => report.command_status = Some(1),
        Err(Ended::Broken(error)) => report.absorb(error.into()),
    }
    if let Some(Err(error)) =
        parent.map(|parent| parent.write(&UnitOutcome { report: report.clone(), chains, clusters }))
    {
        terminal.warn(&format!("this unit will be missing from the run's report: {error}"));
    }
    Ok(report)
}

impl Session<'_> {
    async fn carry_out(&mut self, invocation: Option<&Invocation>, units: Option<&Units>) -> Result<u8, Ended> {
        let mut ended = match invocation {
            Some(invocation) => self.run_terraform(invocation).await,
            None => self.run_command(units).await,
        };
        if matches!(ended, Err(Ended::WithoutPlan)) {
            self.rescue.terminal.say("unsnag: this backend cannot save a plan, so the command runs as it was given.");
            ended = self.run_command(None).await;
        }
        let (signals, deadline) = (self.program.signals.clone(), self.deadline());
        if !signals.any_came() && self.parent.is_none() {
            self.rescue.teardown.chains.extend(units.into_iter().flat_map(Units::outcomes).flat_map(|it| it.chains));
            if let Some(units) = units.filter(|units| units.any_began()) {
                let saved = units.outcomes().into_iter().map(|unit| unit.clusters).collect();
                signals.unless_stopped(self.rescue.take_over_clusters(saved)).await?;
            }
            signals.unless_stopped(self.rescue.clear_after_clusters(deadline)).await?;
        }
        ended
    }

    /// Until when to wait, from now, for what time alone will move.
    fn deadline(&self) -> Timestamp {
        let left = self.program.time_left().and_then(|left| SignedDuration::try_from(left).ok());
        let patience = left.map_or(self.patience, |left| left.min(self.patience));
        self.rescue.app.platform.clock.now().saturating_add(patience).unwrap_or(Timestamp::MAX)
    }

    fn unstartable(&self, error: &io::Error) -> Ended {
        Ended::Broken(Error::Setup(format!("{} could not be run: {error}", self.program.name)))
    }
}

impl From<Stopped> for Ended {
    fn from(Stopped(status): Stopped) -> Self {
        Self::With(status)
    }
}
