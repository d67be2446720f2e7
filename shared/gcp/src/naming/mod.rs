//! Reads, from one resource's name, description and tags, what its controller wrote of its owner.

pub(crate) mod ids;
mod ingress;
pub(crate) mod owner;
mod patterns;
mod services;
#[cfg(test)]
mod tests;

use data_encoding::{BASE32_NOPAD, HEXLOWER};

use crate::item::Item;
use crate::kind::Kind;
use crate::naming::owner::{Description, NamedOwner, Scheme, Signs};
use ids::NodeId;
use patterns::pattern;
use unsnag_core::Text;

pub(crate) use crate::naming::owner::IngressKey;

/// Nothing if no controller named it.
pub(crate) fn signs(item: &Item) -> Option<Signs> {
    let description = Description::of(item);
    let mut signs = match item.kind {
        Kind::Disk => return of_disk(item, &description),
        Kind::Route => return (item.fields.description == "k8s-node-route").then(|| Signs::of(Scheme::Cluster)),
        Kind::ServiceAttachment => return of_attachment(item),
        Kind::Instance | Kind::GroupManager | Kind::Router | Kind::Network | Kind::Subnetwork | Kind::Snapshot => {
            return None;
        }
        Kind::Certificate if is_managed_certificate(item) => Signs::of(Scheme::Ingress),
        _ if item.name().starts_with("gkegw1-") || is_fleets(item) => Signs::of(Scheme::Gateway),
        Kind::EndpointGroup => of_endpoint_group(item, &description)?,
        _ => (ingress::signs(item, &description))
            .or_else(|| services::signs(item, &description))
            .or_else(|| of_cluster_firewall(item))?,
    };
    signs.node_ids.extend(item.fields.target_tags.iter().filter_map(|tag| NodeId::of_tag(tag)));
    Some(signs)
}

/// Its name may be the user's own choice, so the description alone is enough.
fn of_endpoint_group(item: &Item, description: &Description) -> Option<Signs> {
    let by_name = pattern!("^(k8s1-[0-9a-f]{8}|k8s2-[0-9a-z]{8})-.+-[0-9a-z]{8}$").captures(item.name());
    let mut naming_ids = Vec::from_iter(by_name.map(|found| found[1].to_owned()));
    let service = description.get("namespace").zip(description.get("service-name"));
    if let Some(uid) = description.get("cluster-uid").filter(|_| service.is_some()) {
        naming_ids.extend(ids::of_system_namespace(uid));
    }
    let owner = service.map(|(namespace, name)| NamedOwner::Service(format!("{namespace}/{name}")));
    (!naming_ids.is_empty() || description.binding_cluster().is_some()).then_some(Signs {
        naming_ids,
        owner,
        ..Signs::default()
    })
}

fn of_cluster_firewall(item: &Item) -> Option<Signs> {
    let found =
        pattern!("^(gke-.+-[0-9a-f]{8})-(all|vms|master|ssh|inkubelet|exkubelet|mcsd)$").captures(item.name())?;
    let node_id = NodeId::of_tag(&format!("{}-node", &found[1])).filter(|_| item.kind == Kind::Firewall)?;
    let aims_at_it = |tag: &Text| NodeId::of_tag(tag).is_some_and(|tagged| tagged.digits == node_id.digits);
    item.fields.target_tags.iter().any(aims_at_it).then(|| Signs::of(Scheme::Cluster))
}

fn of_attachment(item: &Item) -> Option<Signs> {
    let found = pattern!("^k8s1-sa-([0-9a-z]{8})-.+-[0-9a-z]{8}$").captures(item.name())?;
    Some(Signs { naming_ids: vec![format!("{}{}", ids::HASHED_PREFIX, &found[1])], ..Signs::default() })
}

/// A part of a multi-cluster Gateway.
pub(crate) fn is_fleets(item: &Item) -> bool {
    item.name().starts_with("gkemcg1-")
}

pub(crate) fn is_managed_certificate(item: &Item) -> bool {
    let is_named = pattern!("^mcrt-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$").is_match(item.name());
    item.kind == Kind::Certificate && item.fields.type_name == "MANAGED" && is_named
}

/// A volume's disk, or one that a node has left.
fn of_disk(item: &Item, description: &Description) -> Option<Signs> {
    let labels = &item.fields.labels;
    let keys = ["kubernetes.io/created-for/pv/name", "kubernetes.io/created-for/pvc/name"];
    let is_volume = labels.contains_key("goog-gke-volume") || keys.iter().any(|key| description.get(key).is_some());
    let node_id = || {
        let id = BASE32_NOPAD.decode(labels.get("goog-gke-cluster-id-base32")?.to_ascii_uppercase().as_bytes()).ok()?;
        let cluster_name = labels.get("goog-k8s-cluster-name").cloned().unwrap_or_default();
        Some(NodeId { digits: HEXLOWER.encode(id.get(..4)?), cluster_name: cluster_name.into() })
    };
    let node_ids = Vec::from_iter(node_id());
    (is_volume || !node_ids.is_empty() && item.fields.users.is_empty())
        .then(|| Signs { node_ids, ..Signs::of(Scheme::Cluster) })
}

/// The start of the cluster's id, where a node route's name has room for it.
pub(crate) fn route_hint(name: &str) -> Option<&str> {
    let found = pattern!("^gke-.+-([0-9a-f]{8})-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$").captures(name)?;
    Some(found.get(1)?.as_str())
}

/// What the names of a node pool's instances, and of its group, have in common.
pub(crate) fn node_pool_prefix(name: &str) -> Option<&str> {
    Some(pattern!("^(gk[e3]-.+-[0-9a-f]{8})-[0-9a-z]{3,4}$").captures(name)?.get(1)?.as_str())
}
