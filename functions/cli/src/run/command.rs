//! Any other command. There is no plan, and so no intent: only what is orphaned goes.

use tokio::sync::watch;

use super::terragrunt::Units;
use super::{Ended, Session};

impl Session<'_> {
    /// With `units` it is Terragrunt, whose units see to their own refusals.
    pub(super) async fn run_command(&mut self, units: Option<&Units>) -> Result<u8, Ended> {
        let (terminal, signals) = (self.rescue.terminal, self.program.signals.clone());
        if units.is_none() && self.parent.is_none() && !self.rescue.teardown.has_scopes() {
            terminal.warn(
                "no scope is named, so unsnag follows the command's refusals, and not the clusters that it deletes; \
                 pass --oci, --gcp or --aws",
            );
        }
        signals.unless_stopped(self.rescue.record(None)).await?;
        // Under Terragrunt a unit that has yet to run may manage what a cluster left.
        let watches_clusters = units.is_none() && self.parent.is_none();
        let is_left_to_units = || units.is_some_and(Units::any_began);
        let mut retries = self.retries.unwrap_or_default();
        loop {
            let (seen, done_before) = (watch::Sender::default(), self.rescue.changes());
            let command = self.program.run(self.program.as_given(), &seen);
            let clear = signals.unless_stopped(self.rescue.clear_during_command(
                seen.subscribe(),
                watches_clusters,
                is_left_to_units,
            ));
            let status = tokio::join!(command, clear).0.map_err(|error| self.unstartable(&error))?;
            let seen = seen.borrow().clone();
            if signals.any_came() || is_left_to_units() {
                return Ok(status);
            }
            if units.is_some() && self.program.arguments.iter().any(|word| ["apply", "destroy"].contains(&&**word)) {
                terminal.warn(
                    "no unit's plan was seen; if `terraform_binary` is a path, give that path as Terragrunt's --tf-path",
                );
            }
            if status == 0 {
                signals.unless_stopped(self.rescue.clear_in_passing(&seen.refused)).await?;
                return Ok(status);
            }
            let deadline = self.deadline();
            let is_clear = !seen.undeleted.is_empty()
                && signals.unless_stopped(self.rescue.clear_refused(&seen.undeleted, None, deadline)).await?;
            // A deletion that was merely cut short says nothing of why the command failed.
            if !is_clear || seen.refused.is_empty() && self.rescue.changes() == done_before {
                return Ok(status);
            }
            if retries == 0 {
                terminal.say("unsnag: the way is clear. Run the command again, or let --retries do that.");
                return Ok(status);
            }
            retries -= 1;
            terminal.say("unsnag: the way is clear. Running the command again.");
        }
    }
}
