//! What the endpoints of NEGs tell: whose the groups are while the nodes live, and that they lead nowhere after.

use std::collections::{BTreeSet, HashMap};

use futures::{StreamExt, stream};
use serde_json::{Value, json};
use unsnag_cloud::ReadRequest;
use unsnag_core::{ClusterState, Naming};

use super::cluster_index::{ClusterIndex, are_of_one_form};
use super::gke::Living;
use super::listings::Listings;
use super::ownership::Ownership;
use crate::Gcp;
use crate::item::Item;
use crate::kind::Kind;
use crate::link::Link;
use crate::location::is_segment;
use crate::naming::ids::NodeId;

/// One group names its cluster, and a few more may contradict it.
const MOST_GROUPS_ASKED: usize = 5;
const READS_AT_ONCE: usize = 16;

/// For a position in the cluster index, the controllers' ids that turn out to be that cluster's.
///
/// A read that fails ties nothing. The groups then have no known owner, which is safe, and their verdict says so.
pub(super) async fn find_owners(
    gcp: &Gcp,
    listings: &Listings,
    living: &Living,
    cluster_index: &ClusterIndex,
    ownership: &Ownership<'_>,
) -> Vec<(usize, BTreeSet<String>)> {
    let clusters = ownership.clusters();
    let untied = clusters.into_iter().filter(|it| it.naming == Naming::Unknown && it.could_be.is_some());
    let mut untied: HashMap<_, _> = untied.map(|it| (it.id, (it.naming_ids, Vec::new()))).collect();
    for group in listings.of_kind(Kind::EndpointGroup).filter(|group| group.fields.size > 0) {
        let cluster = ownership.of(&group.link).and_then(|attribution| untied.get_mut(attribution.cluster.as_ref()?));
        if let Some((_, groups)) = cluster {
            groups.push(group);
        }
    }
    let find = |(naming_ids, groups): (BTreeSet<String>, Vec<&Item>)| {
        let asked = Vec::from_iter(groups.iter().take(MOST_GROUPS_ASKED).map(|group| group.link.clone()));
        let oldest = groups.iter().map(|group| group.fields.creation_timestamp).min().flatten();
        async move {
            let mut hosts = BTreeSet::new();
            for group in asked {
                let page = first_page(gcp, &group).await?;
                for name in instances(&page) {
                    let node = listings.item(&group.sibling(Kind::Instance.collection(), name?))?;
                    hosts.insert(node.tags().find_map(NodeId::of_tag)?.digits);
                }
            }
            let digits = hosts.first().filter(|_| hosts.len() == 1)?;
            let &[at] = cluster_index.named(digits) else { return None };
            let cluster = &cluster_index.clusters[at];
            // Anyone can add nodes to a group, but a cluster made none that is older than itself.
            let made = living.clusters.iter().find(|it| it.id == cluster.id.as_str())?.create_time?;
            let is_unread = matches!(cluster.state, ClusterState::Alive(_)) && !cluster.state.was_read();
            (is_unread && made <= oldest? && !are_of_one_form(&cluster.naming_ids, &naming_ids))
                .then_some((at, naming_ids))
        }
    };
    let reads = Vec::from_iter(untied.into_values().map(find));
    let found = stream::iter(reads).buffer_unordered(READS_AT_ONCE).collect::<Vec<_>>().await;
    let found = Vec::from_iter(found.into_iter().flatten());
    // A cluster has one `kube-system`. If two sets of ids claim it, one of them is another's.
    let is_sole = |(at, ids): &&(usize, BTreeSet<String>)| {
        found.iter().all(|(other, its)| other != at || its == ids || !are_of_one_form(ids, its))
    };
    found.iter().filter(is_sole).cloned().collect()
}

/// The groups of clusters that are gone whose every endpoint is on an instance, each with those instances.
pub(super) async fn find_abandoned(
    gcp: &Gcp,
    listings: &Listings,
    cluster_index: &ClusterIndex,
    read_request: ReadRequest<'_>,
) -> Vec<(Link, Vec<Link>)> {
    let gone = cluster_index.clusters.iter().filter(|cluster| matches!(cluster.state, ClusterState::Gone(_)));
    let gone: BTreeSet<_> = gone.map(|cluster| &cluster.id).collect();
    let filled = listings.of_kind(Kind::EndpointGroup).filter(|group| !gone.is_empty() && group.fields.size > 0);
    let mut groups = Vec::from_iter(filled.filter(|group| listings.hole(Kind::Instance, &group.link.place).is_none()));
    if !groups.is_empty() {
        let ownership = Ownership::new(listings, cluster_index, read_request);
        groups.retain(|it| {
            ownership
                .of(&it.link)
                .and_then(|attribution| attribution.cluster.as_ref())
                .is_some_and(|id| gone.contains(id))
        });
    }
    let ask = |(group, size): (Link, u64)| async move {
        let page = first_page(gcp, &group).await?;

        let names = instances(&page);
        let is_whole = page["nextPageToken"].is_null() && names.len() as u64 == size;
        let hosts = names
            .into_iter()
            .map(|name| Some(group.sibling(Kind::Instance.collection(), name.filter(|it| is_segment(it))?)));
        let hosts = hosts.collect::<Option<_>>().filter(|_| is_whole)?;
        Some((group, hosts))
    };
    let reads = Vec::from_iter(groups.iter().map(|group| (group.link.clone(), group.fields.size)).map(ask));
    stream::iter(reads).buffer_unordered(READS_AT_ONCE).collect::<Vec<_>>().await.into_iter().flatten().collect()
}

async fn first_page(gcp: &Gcp, group: &Link) -> Option<Value> {
    gcp.client.ask(&format!("{group}/listNetworkEndpoints"), &json!({})).await.ok()
}

/// An endpoint need not be on an instance.
fn instances(page: &Value) -> Vec<Option<&str>> {
    let items = page["items"].as_array().into_iter().flatten();
    items.map(|item| item["networkEndpoint"]["instance"].as_str()?.rsplit('/').next()).collect()
}
