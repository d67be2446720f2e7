//! Describes the interfaces that the VPC CNI left, and the kinds that list themselves.

use unsnag_cloud::Described;
use unsnag_core::{Claim, Resource};

use super::draft::{Draft, plain};
use super::reading::Reading;
use crate::change::Detail;
use crate::kinds::Kind;
use crate::marks::TaggedOwner;
use crate::model::{Instance, Interface};

pub(super) fn describe(reading: &Reading<'_>, draft: &mut Draft) {
    let listings = reading.listings;
    for interface in listings.interfaces.all.iter().filter(|it| listings.judges(&it.id)) {
        interface.left_by().into_iter().for_each(|node| draft.add(of_interface(reading, interface, node)));
    }
    for Described { resource, marks } in &listings.others {
        match reading.ownership.of(resource.id.as_str()) {
            None if marks.is_none() => draft.add(resource.clone()),
            Some(attribution) if reading.candidates.contains(&resource.id) => {
                draft.add(reading.cluster_index.claim(attribution, resource.clone()))
            }
            _ => {}
        }
    }
}

/// Instance ids never come back, so one that EC2 does not know was terminated over an hour ago.
fn of_interface(reading: &Reading<'_>, interface: &Interface, node: &str) -> Resource {
    let cluster = if let TaggedOwner::One(name) = interface.marks.owner() { Some(name.into()) } else { None };
    // In a shared VPC the owner sees other accounts' interfaces, and not their instances.
    let is_elsewhere = !interface.owner_id.is_empty() && interface.owner_id != reading.aws.account();
    let mut resource = Resource {
        claim: Claim::Node {
            cluster,
            node: node.into(),
            gone: reading.instances.get(node).is_none_or(Instance::is_gone),
        },
        network: Some(interface.vpc.clone()),
        created: interface.marks.created,
        unread: is_elsewhere
            .then(|| format!("it belongs to account {}", interface.owner_id))
            .or(reading.instances.hole.clone()),
        ..plain(Kind::Interface, &interface.id, &interface.marks)
    };
    resource.removal = reading.aws.offer(&resource, Detail::default());
    resource
}
