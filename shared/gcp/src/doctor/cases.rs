//! For each case in what Google answered, whether it agrees with an assumption.

use std::collections::HashSet;

use serde_json::Value;
use unsnag_cloud::Decoded;

use crate::link::Link;
use crate::naming::ids::NodeId;

pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn node_id(instance: &Value) -> Option<NodeId> {
    items(&instance["tags"]["items"]).iter().find_map(|tag| NodeId::of_tag(text(tag)))
}

/// For each cluster that a node tag names. The tags of its namesakes, living or dead, may be there too.
pub(super) fn node_tags(list: &Value, instances: &[Value]) -> Vec<bool> {
    let (clusters, nodes) = (items(&list["clusters"]), Vec::from_iter(instances.iter().filter_map(node_id)));
    let is_of = |node: &NodeId, cluster: &Value| text(&cluster["id"]).starts_with(&node.digits);
    let case = |cluster: &Value| {
        let mut strays = nodes.iter().filter(|node| node.cluster_name == text(&cluster["name"]));
        let has_own = nodes.iter().any(|node| is_of(node, cluster));
        (has_own || strays.any(|node| !clusters.iter().any(|other| is_of(node, other)))).then_some(has_own)
    };
    clusters.iter().filter_map(case).collect()
}

/// A list that names a missing zone agrees. One that names none, and lacks a running node's cluster, does not.
pub(super) fn cluster_list(list: &Value, instances: &[Value]) -> Vec<bool> {
    if !items(&list["missingZones"]).is_empty() {
        return vec![true];
    }
    let running = instances.iter().filter(|it| it["status"] == "RUNNING").filter_map(node_id);
    let is_listed =
        |node: &NodeId| items(&list["clusters"]).iter().any(|it| text(&it["name"]).starts_with(&node.cluster_name));
    let unlisted: HashSet<String> = running.filter(|node| !is_listed(node)).map(|node| node.digits).collect();
    vec![false; unlisted.len()]
}

pub(super) fn operation_place(operation: &Value) -> Option<bool> {
    let place = |field| Link::parse(text(&operation[field])).map(|link| link.place);
    (operation["operationType"] == "delete").then(|| Some(place("selfLink")? == place("targetLink")?))?
}

/// A repeat that worked leaves no trace, so only two operations with one id are a case.
pub(super) fn repeated_request_ids(operations: &[Value]) -> Vec<bool> {
    let mut seen = HashSet::new();
    let keys = operations.iter().filter_map(|it| Some((it["clientOperationId"].as_str()?, text(&it["targetLink"]))));
    keys.filter(|key| !seen.insert(*key)).map(|_| false).collect()
}

/// Whether the entry would wake unsnag. One of a call that failed is not meant to.
pub(super) fn service_deletion(entry: &Value) -> Option<bool> {
    let failed = entry["protoPayload"]["status"]["code"].as_i64().is_some_and(|code| code != 0);
    (!failed).then(|| matches!(crate::events::decode(entry), Some(Decoded::Event(_))))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn node(tag: &str) -> Value {
        json!({"status": "RUNNING", "tags": {"items": [tag]}})
    }

    #[test]
    fn a_node_of_a_namesake_refutes_nothing() {
        let list = json!({"clusters": [{"name": "shop", "id": "1a2b3c4d00"}, {"name": "shop", "id": "5e6f7a8b00"}]});
        assert_eq!(node_tags(&list, &[node("gke-shop-1a2b3c4d-node")]), [true]);
        assert_eq!(node_tags(&list, &[node("gke-shop-99999999-node")]), [false, false]);
    }

    #[test]
    fn a_running_node_of_an_unlisted_cluster_refutes_the_list() {
        let nodes = [node("gke-shop-1a2b3c4d-node")];
        assert_eq!(cluster_list(&json!({}), &nodes), [false]);
        assert_eq!(cluster_list(&json!({"missingZones": ["us-east1-b"]}), &nodes), [true]);
        assert!(cluster_list(&json!({"clusters": [{"name": "shop"}]}), &nodes).is_empty());
    }

    #[test]
    fn operations_are_held_against_their_targets() {
        let operation = |place: &str| {
            json!({"operationType": "delete", "clientOperationId": "1",
                "selfLink": format!("projects/shop-dev/{place}/operations/o"),
                "targetLink": "projects/shop-dev/regions/us-east1/targetPools/p"})
        };
        let both = ["regions/us-east1", "global"].map(operation);
        assert_eq!(both.each_ref().map(operation_place), [Some(true), Some(false)]);
        assert_eq!((repeated_request_ids(&both), repeated_request_ids(&both[..1])), (vec![false], vec![]));
    }

    #[test]
    fn an_entry_that_would_not_wake_unsnag_is_a_contrary_case() {
        let entry = |labels| {
            json!({"timestamp": "2026-03-02T09:00:00Z", "resource": {"labels": labels},
                "protoPayload": {"methodName": "io.k8s.core.v1.services.delete"}})
        };
        assert_eq!(service_deletion(&entry(json!({"project_id": "shop-dev", "cluster_name": "shop"}))), Some(true));
        assert_eq!(service_deletion(&entry(json!({"project_id": "shop-dev"}))), Some(false));
    }
}
