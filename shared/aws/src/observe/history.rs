//! The evidence that a name was an EKS cluster's: the store's records, and CloudTrail's 90 days of history.
//!
//! Without it, a cluster that EKS does not have may be a self-managed one.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use unsnag_cloud::{CloudError, Decoded, ErrorKind, Gaps, ReadRequest, Trigger, text};
use unsnag_core::{Memory, Proof};

use super::ownership::Attribution;
use crate::Aws;
use crate::events::decode;
use crate::record::{Life, could_be_eks};
use crate::wire::Api;

/// Of 50 records each, at two calls a second.
const MOST_PAGES: usize = 100;

pub(super) struct Record {
    pub life: Life,
    /// It holds once EKS is seen not to have the name.
    pub proof: Proof,
}

#[derive(Default)]
pub(super) struct Records {
    by_name: BTreeMap<String, Vec<Record>>,
    /// Why the deletion of a cluster of that name has no date, where another try may give it one.
    doubts: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Page {
    #[serde(default)]
    events: Vec<Entry>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(default, rename = "CloudTrailEvent")]
    record: String,
}

impl Records {
    pub(super) fn recalled(memory: &Memory) -> Self {
        let mut records = Self::default();
        for (id, known) in memory.clusters.iter().filter(|(_, known)| known.seen_alive || known.gone.is_some()) {
            let missing = || Proof { evidence: "it was recorded in EKS, which no longer has it".to_owned(), at: None };
            let proof = known.gone.clone().or(known.deletion_accepted.map(deleted)).unwrap_or_else(missing);
            if let Some(life) = Life::parse(id) {
                records.add(Record { life, proof: proof.clone() });
            }
        }
        records
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Record> {
        self.by_name.values().flatten()
    }

    pub(super) fn of(&self, attribution: &Attribution<'_>) -> Option<&Record> {
        self.named(attribution.cluster()?, attribution.vpc)
    }

    /// The last cluster of that name in that VPC.
    pub(super) fn named(&self, name: &str, vpc: &str) -> Option<&Record> {
        self.by_name
            .get(name)?
            .iter()
            .filter(|record| record.life.may_be_in(vpc))
            .max_by_key(|record| record.life.created)
    }

    pub(super) fn doubt(&self, name: &str) -> Option<String> {
        self.doubts.get(name).cloned()
    }

    /// Asks CloudTrail for the deletions that no record accounts for, and for the dates that tell a successor apart.
    pub(super) async fn look_up(
        &mut self,
        aws: &Aws,
        mut ownership: Vec<&Attribution<'_>>,
        read_request: ReadRequest<'_>,
        gaps: &Gaps,
    ) {
        ownership.retain(|it| read_request.earlier.is_none() && it.cluster().is_some_and(could_be_eks));
        let Err(error) = self.page_through(aws, &mut ownership).await else { return };
        let gone = &read_request.plan_request.gone;
        for attribution in ownership {
            let Some(name) = attribution.cluster() else { continue };
            if gone.contains(name) || gone.contains(&aws.cluster_arn(name)) {
                continue;
            }
            let note = || gaps.note("CloudTrail's history of deleted clusters", error.clone());
            match self.of(attribution).map(|record| record.proof.at) {
                None => drop(note()),
                // Without the right there will never be a date, and the store's record stands alone.
                Some(None) if error.kind != ErrorKind::Forbidden => drop(self.doubts.insert(name.to_owned(), note())),
                Some(_) => {}
            }
        }
    }

    /// Leaves in `ownership` what it found nothing for.
    async fn page_through(&mut self, aws: &Aws, ownership: &mut Vec<&Attribution<'_>>) -> Result<(), CloudError> {
        let by_name = json!([{"AttributeKey": "EventName", "AttributeValue": "DeleteCluster"}]);
        let mut input = json!({"LookupAttributes": by_name, "MaxResults": 50});
        for _ in 0..MOST_PAGES {
            // What is younger than the last known deletion may be from a later life of that name, so an undated
            // deletion is looked up too.
            ownership.retain(|attribution| {
                self.of(attribution)
                    .is_none_or(|it| attribution.born.is_some_and(|born| it.proof.at.is_none_or(|end| born > end)))
            });
            if ownership.is_empty() {
                break;
            }
            let page: Page = aws.client.invoke(Api::CloudTrail, "LookupEvents", &input).await?;
            page.events.iter().filter_map(|entry| accepted_deletion(aws, entry)).for_each(|record| self.add(record));
            match page.next_token.filter(|token| !token.is_empty()) {
                Some(token) => input["NextToken"] = token.into(),
                None => break,
            }
        }
        Ok(())
    }

    fn add(&mut self, record: Record) {
        let namesakes = self.by_name.entry(record.life.name.clone()).or_default();
        match namesakes.iter_mut().find(|known| known.life.id() == record.life.id()) {
            Some(undated) if undated.proof.at.is_none() => undated.proof = record.proof,
            Some(_) => {}
            None => namesakes.push(record),
        }
    }
}

fn accepted_deletion(aws: &Aws, entry: &Entry) -> Option<Record> {
    let Decoded::Event(event) = decode(&serde_json::from_str::<Value>(&entry.record).ok()?)? else { return None };
    let Trigger::ClusterDeleted { accepted: Some(accepted), .. } = event.trigger else { return None };
    let life = Life::parse(&accepted.id).filter(|_| event.origin == aws.whole_root())?;
    Some(Record { life, proof: deleted(accepted.at) })
}

fn deleted(at: Timestamp) -> Proof {
    Proof { evidence: format!("EKS accepted its deletion at {}, and no longer has it", text::minute(at)), at: Some(at) }
}
