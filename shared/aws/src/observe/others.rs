//! Describes the interfaces that pods left, and the kinds that list themselves.

use unsnag_cloud::Described;
use unsnag_core::{Claim, Resource, Role};

use super::draft::{Draft, plain};
use super::ownership::Holder;
use super::reading::Reading;
use crate::change::Detail;
use crate::kinds::Kind;
use crate::marks::TaggedOwner;
use crate::model::{Instance, Interface};

pub(super) fn describe(reading: &Reading<'_>, draft: &mut Draft) {
    let listings = reading.listings;
    for interface in listings.interfaces.all.iter().filter(|it| it.is_left_by_pods() && listings.judges(&it.id)) {
        if let Some(resource) = of_interface(reading, interface) {
            draft.add(resource);
        }
    }
    let any_cluster_lives = !reading.cluster_index.living.clusters.is_empty();
    let is_outlived = |name, vpc| reading.cluster_index.is_outlived(name, vpc);
    for Described { resource, marks } in &listings.others {
        let Some(attribution) = reading.ownership.of(resource.id.as_str()) else {
            if marks.is_none() {
                draft.add(resource.clone());
            }
            continue;
        };
        let is_candidate = reading.candidates.contains(&resource.id);
        let is_shown = match resource.role {
            // It cannot be judged, and to leave it out would say that all is clear.
            Role::Machine { .. } if attribution.cluster().is_some_and(|it| is_outlived(it, attribution.vpc)) => true,
            Role::Data { .. } => is_candidate || resource.removal.is_some(),
            // No cluster is asked for its snapshots, so one that names none may be any living cluster's.
            _ => is_candidate && !(attribution.owner == Holder::Unknown && any_cluster_lives),
        };
        if is_shown {
            draft.add(reading.cluster_index.claim(attribution, resource.clone()));
        }
    }
}

fn of_interface(reading: &Reading<'_>, interface: &Interface) -> Option<Resource> {
    // In a shared VPC the owner sees other accounts' interfaces, and not their instances.
    let is_elsewhere = !interface.owner_id.is_empty() && interface.owner_id != reading.aws.account();
    let mut resource = Resource {
        network: Some(interface.vpc.clone()),
        created: interface.marks.created,
        unread: is_elsewhere
            .then(|| format!("it belongs to account {}", interface.owner_id))
            .or(reading.instances.hole.clone()),
        ..plain(Kind::Interface, &interface.id, &interface.marks)
    };
    resource.removal = reading.aws.offer(&resource, Detail::default()).map(Box::new);
    let Some(node) = interface.left_by() else {
        return Some(reading.cluster_index.claim(reading.ownership.of(&interface.id)?, resource));
    };
    let cluster = match interface.marks.owner() {
        TaggedOwner::One(name) => {
            Some(reading.cluster_index.ended(name, &interface.vpc).map_or_else(|| name.into(), |it| it.life.id()))
        }
        TaggedOwner::Nobody | TaggedOwner::Shared => None,
    };
    // Instance ids never come back, so one that EC2 does not know was terminated over an hour ago.
    let gone = reading.instances.get(node).is_none_or(Instance::is_gone);
    Some(Resource { claim: Claim::Node { cluster, node: node.into(), gone }, ..resource })
}
