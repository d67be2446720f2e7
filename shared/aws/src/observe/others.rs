//! Describes the interfaces that the VPC CNI left, and the kinds that list themselves.

use unsnag_cloud::Described;
use unsnag_core::{Claim, Resource};

use super::Scene;
use super::draft::{Draft, plain};
use crate::change::Detail;
use crate::kinds::Kind;
use crate::marks::Owner;
use crate::model::{Instance, Interface};

pub(super) fn describe(scene: &Scene<'_>, draft: &mut Draft) {
    let holdings = scene.holdings;
    for interface in holdings.interfaces.all.iter().filter(|it| holdings.judges(&it.id)) {
        interface.left_by().into_iter().for_each(|node| draft.add(of_interface(scene, interface, node)));
    }
    for Described { resource, marks } in &holdings.others {
        match scene.ties.of(resource.id.as_str()) {
            None if marks.is_none() => draft.add(resource.clone()),
            Some(tie) if scene.candidates.contains(&resource.id) => {
                draft.add(scene.roster.claim(tie, resource.clone()))
            }
            _ => {}
        }
    }
}

/// Instance ids never come back, so one that EC2 does not know was terminated over an hour ago.
fn of_interface(scene: &Scene<'_>, interface: &Interface, node: &str) -> Resource {
    let cluster = if let Owner::One(name) = interface.marks.owner() { Some(name.into()) } else { None };
    // In a shared VPC the owner sees other accounts' interfaces, and not their instances.
    let is_elsewhere = !interface.owner_id.is_empty() && interface.owner_id != scene.aws.account();
    let mut resource = Resource {
        claim: Claim::Node {
            cluster,
            node: node.into(),
            gone: scene.instances.get(node).is_none_or(Instance::is_gone),
        },
        network: Some(interface.vpc.clone()),
        created: interface.marks.created,
        unread: is_elsewhere
            .then(|| format!("it belongs to account {}", interface.owner_id))
            .or(scene.instances.hole.clone()),
        ..plain(Kind::Interface, &interface.id, &interface.marks)
    };
    resource.removal = scene.aws.offer(&resource, Detail::default());
    resource
}
