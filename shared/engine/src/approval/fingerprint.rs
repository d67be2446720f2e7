//! What an approval is bound to.
//!
//! Stored offers hold these hashes, so a change to the text that is hashed voids the plans that wait. The usual
//! grounds therefore have their own fixed text here, whatever a report calls them.

use std::collections::BTreeSet;

use unsnag_core::{Finding, Reason, Resource, Step};

use crate::store::digest;

/// Differs if any change, its target's identity, the grounds for doubting a suspect, or any sign of use does.
pub(super) fn fingerprint<'a>(
    changes: impl Iterator<Item = (&'a Step, Option<&'a Resource>)>,
    suspects: &[&Finding],
    served: &[&Finding],
) -> String {
    let change = |(step, target): (&Step, Option<&Resource>)| {
        let identity = target.map(|it| (it.identity(), it.created));
        serde_json::json!([step.remedy.key(), step.remedy.summary, step.remedy.detail, step.verdict, identity])
            .to_string()
    };
    let doubts = suspects.iter().map(|it| grounds(&it.reason)).chain(served.iter().flat_map(|it| signs_of(it)));
    let lines: BTreeSet<String> = changes.map(change).chain(doubts).collect();
    digest(&Vec::from_iter(lines).join("\n")).to_string()
}

/// A remembered sign that is back differs from its memory.
pub(super) fn signs_of(finding: &Finding) -> impl Iterator<Item = String> {
    finding.signs.iter().map(|sign| serde_json::json!([finding.id, sign.kind, sign.last_seen.is_none()]).to_string())
}

fn grounds(reason: &Reason) -> String {
    const UNMARKED: &str = "it is named like a Kubernetes controller's work, but nothing ties it to a cluster";
    match reason {
        Reason::Unmarked { unread_clusters: 0 } => UNMARKED.to_owned(),
        Reason::Unmarked { unread_clusters } => {
            format!(
                "{UNMARKED}; it may belong to one of {unread_clusters} living cluster(s) whose Services were not read"
            )
        }
        Reason::ClusterUnproven { cluster, id, why } => {
            format!("its cluster {cluster} may be gone, but {why}; if you know that it is, pass --gone {id}")
        }
        Reason::SavedListOnly { cluster } => {
            format!("its owner is missing from a saved list of cluster {cluster}, but may have been made since")
        }
        Reason::IdleAddress { opted_in: false } => {
            "nothing uses it, but a released address cannot be had back; unsnag-release opts it in".to_owned()
        }
        Reason::FreshFailure { account } => format!("{account}; that can pass, and the request is fresh"),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_grounds_hash_as_in_format_1() {
        let text = |word: &str| word.to_owned();
        for (reason, hash) in [
            (Reason::Unmarked { unread_clusters: 0 }, "14595fec-46a8-5c4a-bf84-bd8058339f65"),
            (Reason::Unmarked { unread_clusters: 2 }, "7be13d11-4c3c-5d3f-9e94-5f0933824338"),
            (
                Reason::ClusterUnproven { cluster: text("c").into(), id: text("i").into(), why: text("w").into() },
                "f503ab6b-c3bf-5261-a160-e81098e3c447",
            ),
            (Reason::SavedListOnly { cluster: text("c").into() }, "e5d01170-0186-5d38-ac65-538162e10e74"),
            (Reason::IdleAddress { opted_in: false }, "4f2549ed-0da5-5240-9b58-39282609f333"),
            (Reason::FreshFailure { account: text("a").into() }, "667324b7-ba77-5040-a652-a4add7725030"),
        ] {
            assert_eq!(digest(&grounds(&reason)).to_string(), hash, "{reason}");
        }
    }
}
