//! Safety rule 3: a refused request stops counting as intent once someone changes what it was about.

use std::collections::BTreeSet;

use unsnag_core::{Rule, Source};

use super::reading::Reading;
use crate::audit;

impl Reading<'_> {
    /// Resources carry no time of change, so it comes from Audit.
    pub(super) async fn later_changes(&mut self) {
        let (brief, policy) = (self.look.brief, self.look.policy);
        for intent in brief.intents.iter().filter(|intent| intent.source == Source::Request) {
            let target = intent.resource.as_str();
            let rule = self.resource(target).and_then(|resource| resource.finished_under);
            let counts =
                rule.is_some_and(|rule| policy.rules.contains(&rule) || policy.rules.contains(&Rule::FinishDeletions));
            if !counts || self.now.duration_since(intent.at) >= policy.intent_lifetime {
                continue;
            }
            let users =
                self.inventory.edges.iter().filter(|edge| edge.used == intent.resource && edge.release.is_some());
            let involved: BTreeSet<String> =
                users.map(|edge| edge.user.to_string()).chain([target.to_owned()]).collect();
            let places: BTreeSet<String> = involved.iter().filter_map(|id| self.resource(id)?.place.clone()).collect();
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
                        let why = self.gap(format!("the Audit records of {place}"), error);
                        self.mark_unread(target, Some(why));
                    }
                }
            }
        }
    }
}
