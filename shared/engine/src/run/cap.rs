//! The cap for a run, which counts the chains of all its scopes that act.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use unsnag_core::{CapExceeded, Caps, Plan, Policy, over_cap};

use crate::store::digest;
use crate::{Engine, StoreError, Survey};

const SWEEPS: &str = "sweeps";
/// Longer than a sweep's messages stay in a queue.
const TALLY_LIFE: SignedDuration = SignedDuration::from_hours(15 * 24);

/// The cap that the plan is over, given the chains begun in the last day and those of the run's other scopes.
pub(crate) fn exceeded(plan: &Plan, caps: Caps, begun: &BTreeSet<String>, elsewhere: usize) -> Option<CapExceeded> {
    let own = plan.chains().len();
    if own > 0 && own + elsewhere > caps.per_run {
        return Some(CapExceeded::Run { chains: own + elsewhere, cap: caps.per_run });
    }
    over_cap(plan, caps, begun)
}

/// How many chains the surveys would change together. Scopes that overlap count a chain once.
pub fn chains_in<'a>(surveys: impl IntoIterator<Item = &'a Survey>) -> usize {
    surveys.into_iter().flat_map(|survey| survey.plan.chains()).collect::<BTreeSet<_>>().len()
}

impl Survey {
    /// `elsewhere` is how many chains the run changes besides this scope's.
    pub fn exceeded_cap(&self, policy: &Policy, elsewhere: usize) -> Option<CapExceeded> {
        exceeded(&self.plan, policy.caps, &self.begun, elsewhere)
    }
}

impl Engine {
    /// For a sweep whose scopes are handled by separate invocations: enters this scope's chains in the sweep's tally,
    /// and returns those of the others so far.
    ///
    /// Each writes before it reads, so those that find room never add up to more than the cap.
    pub async fn tally_chains(&self, sweep: Timestamp, chains: usize) -> Result<usize, StoreError> {
        if chains == 0 {
            return Ok(0);
        }
        let own = digest(&format!("{:?}", self.cloud.scope())).to_string();
        self.store.create(&format!("{SWEEPS}/{}_{own}_{chains}.json", sweep.as_second()), &json!({})).await?;
        let mut others = BTreeMap::new();
        for key in self.store.list(SWEEPS).await? {
            let Some((second, scope, chains)) = tally_entry(&key) else { continue };
            if second == sweep.as_second() && scope != own {
                let most = others.entry(scope.to_owned()).or_insert(chains);
                *most = chains.max(*most);
            } else if sweep.as_second().saturating_sub(second) > TALLY_LIFE.as_secs() {
                self.store.delete(&key).await?;
            }
        }
        Ok(others.values().sum())
    }
}

fn tally_entry(key: &str) -> Option<(i64, &str, usize)> {
    let mut fields = key.rsplit('/').next()?.strip_suffix(".json")?.split('_');
    Some((fields.next()?.parse().ok()?, fields.next()?, fields.next()?.parse().ok()?))
}
