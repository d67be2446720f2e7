//! Safety rule 3: a refused request or an earlier plan stops counting as intent once someone changes what it was about.

use std::collections::BTreeSet;

use jiff::SignedDuration;
use unsnag_core::{Rule, Source};

use super::reading::Reading;
use crate::audit;

/// Audit has nothing yet on what came after an operator's word that is younger than this.
const JUST_GIVEN: SignedDuration = SignedDuration::from_mins(1);

impl Reading<'_> {
    /// Resources carry no time of change, so it comes from Audit.
    pub(super) async fn later_changes(&mut self) {
        let (plan_request, policy) = (self.read_request.plan_request, self.read_request.policy);
        for intent in &plan_request.intents {
            let (target, age) = (intent.resource.as_str(), self.now.duration_since(intent.at));
            let users =
                self.inventory.edges.iter().filter(|edge| edge.used == intent.resource && edge.release.is_some());
            let involved: BTreeSet<String> =
                users.map(|edge| edge.user.to_string()).chain([target.to_owned()]).collect();
            let counts = match intent.source {
                Source::Request => (self.inventory.get(target).and_then(|resource| resource.finished_under))
                    .is_some_and(|rule| policy.rules.contains(&rule) || policy.rules.contains(&Rule::FinishDeletions)),
                Source::Operator => involved.len() > 1 && age >= JUST_GIVEN,
            };
            if !counts || age >= policy.intent_lifetime {
                continue;
            }
            let places: BTreeSet<String> =
                involved.iter().filter_map(|id| self.inventory.get(id)?.place.as_deref().map(Into::into)).collect();
            for place in places {
                match audit::changes(&self.oci.client, &place, intent.at, self.now).await {
                    Ok(records) => {
                        for record in records {
                            let call = record.call();
                            let Some(id) = call.segments.get(1).filter(|id| involved.contains(*id)) else { continue };
                            self.update(id, |resource| resource.changed = resource.changed.max(Some(record.time)));
                        }
                    }
                    Err(error) => {
                        let why = self.gaps.note(format!("the Audit records of {place}"), error);
                        self.mark_unread(target, Some(why));
                    }
                }
            }
        }
    }
}
