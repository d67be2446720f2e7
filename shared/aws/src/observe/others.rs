//! Describes the interfaces that the VPC CNI left, Elastic IPs and volumes.

use unsnag_core::{Claim, Resource, Role};

use super::draft::{Draft, plain};
use super::{Scene, prices};
use crate::change::Detail;
use crate::id::Kind;
use crate::marks::Owner;
use crate::model::{Address, Instance, Interface};

pub(super) fn describe(scene: &Scene<'_>, draft: &mut Draft) {
    let holdings = scene.holdings;
    for interface in holdings.interfaces.all.iter().filter(|it| holdings.judges(&it.id)) {
        interface.left_by().into_iter().for_each(|node| draft.add(of_interface(scene, interface, node)));
    }
    let is_users = |address: &&Address| !address.id.is_empty() && address.service_managed.is_empty();
    for address in holdings.addresses.all.iter().filter(is_users).filter(|it| holdings.judges(&it.id)) {
        draft.add(of_address(scene, address));
    }
    for (volume, tie) in holdings.volumes.all.iter().filter_map(|volume| Some((volume, scene.ties.of(&volume.id)?))) {
        if scene.candidates.contains(&volume.id.as_str().into()) {
            let name = volume.marks.name.as_deref().unwrap_or(&volume.id);
            let resource = Resource {
                protection: volume.marks.protection(),
                monthly_usd: prices::volume(volume),
                advice: vec!["It may hold data: take a snapshot before you delete it".to_owned()],
                ..Resource::new(volume.id.as_str(), "volume", name, Role::Other)
            };
            draft.add(scene.roster.claim(tie, resource));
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

/// No controller allocates one, so whatever its tags say, it is the user's.
fn of_address(scene: &Scene<'_>, address: &Address) -> Resource {
    let Address { id, public_ip, marks, .. } = address;
    let role = Role::Address {
        known_as: vec![id.clone(), public_ip.clone()],
        in_use: address.is_in_use(),
        opted_in: marks.release,
    };
    let mut resource = Resource {
        protection: marks.protection(),
        aliases: vec![public_ip.clone()],
        monthly_usd: prices::PUBLIC_ADDRESS,
        ..Resource::new(id.as_str(), Kind::Address.word(), marks.name.as_ref().unwrap_or(public_ip), role)
    };
    let border_group =
        Some(address.network_border_group.clone()).filter(|it| !it.is_empty() && it != scene.aws.region());
    resource.removal = scene.aws.offer(&resource, Detail { border_group, ..Detail::default() });
    resource
}
