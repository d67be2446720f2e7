//! Where an open incident's marker is kept.
//!
//! The text that is hashed here is part of the store's format. If it changed, a repeated event would miss its open
//! incident, and nothing would ever close that. The words for people are [`Trigger::cause`].

use unsnag_cloud::Trigger;
use unsnag_core::Scope;

use crate::store::{digest, writer};

pub(super) fn open_folder(scope: &Scope) -> String {
    format!("open/{}/{}", writer(scope), digest(&scope.root))
}

pub(super) fn marker(scope: &Scope, trigger: &Trigger) -> String {
    format!("{}/{}.json", open_folder(scope), digest(&hashed_cause(trigger)))
}

/// Used while the usual marker is damaged, which is left for the operator to inspect.
pub(super) fn spare_marker(scope: &Scope, trigger: &Trigger) -> String {
    format!("{}/{}-spare.json", open_folder(scope), digest(&hashed_cause(trigger)))
}

fn hashed_cause(trigger: &Trigger) -> String {
    match trigger {
        Trigger::Sweep => "a sweep".to_owned(),
        Trigger::Manual => "a manual run".to_owned(),
        Trigger::ClusterDeleted { cluster, .. } => format!("the deletion of cluster {cluster}"),
        Trigger::ServiceDeleted { cluster, .. } => format!("a Service's deletion in cluster {cluster}"),
        Trigger::DeletionRefused { resource, .. } => format!("a refused deletion of {resource}"),
        Trigger::WorkRequested { resource, .. } => format!("a change to {resource}"),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_marker_is_where_format_1_keeps_it() {
        let scope = Scope {
            cloud: "oci".to_owned(),
            account: "ocid1.tenancy.oc1..sim".to_owned(),
            root: "ocid1.compartment.oc1..sim".to_owned(),
            region: Some("us-ashburn-1".to_owned()),
        };
        let folder = "open/oci-dea48237-3bcb-5cb9-9732-b2896958c73e/d9dc53c3-edd8-51e0-9420-e27dc617dd81";
        for (kind, name) in [
            ("sweep", "38fac606-cd3e-53a0-bec8-8d51ccf34193"),
            ("manual", "8797d33b-5093-5d7a-9e06-2781fcc23a19"),
            ("cluster_deleted", "4298af26-284d-5225-bda0-53dd283eb26a"),
            ("service_deleted", "ce861a55-355d-55b0-bb51-d77448b6633a"),
            ("deletion_refused", "6c4112bb-132e-5176-96cd-cc5bd85f0352"),
            ("work_requested", "0584883d-547f-54cb-9efa-276daa442e4c"),
        ] {
            let fields =
                json!({"type": kind, "cluster": "c", "resource": "r", "request": "", "at": "2026-03-02T09:00:00Z"});
            assert_eq!(marker(&scope, &serde_json::from_value(fields).unwrap()), format!("{folder}/{name}.json"));
        }
    }
}
