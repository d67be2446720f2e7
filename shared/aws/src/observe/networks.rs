//! Describes the blocked subnets, VPCs and gateways, and the parts that hold them.

use std::collections::BTreeSet;

use unsnag_core::{Claim, Focus, Resource, Role};

use crate::kinds::{Kind, is_traced};
use crate::observe::draft::{Draft, any};
use crate::observe::reading::Reading;

pub(super) fn describe(reading: &Reading<'_>, draft: &mut Draft) {
    let (blocked, listings) = (reading.blocked, reading.listings);
    let users = any([&listings.interfaces.hole, &listings.classic.hole, &listings.modern.hole]);
    for (kind, item) in &blocked.items {
        let holds_vpc = item.id.is_some() && blocked.has(item.vpc()) && item.holds_its_vpc();
        if holds_vpc {
            draft.blocks(item.id(), item.vpc());
            // A route table or an ACL cannot go while a subnet is associated with it.
            let subnets = item.association_set.item.iter().filter(|link| !link.subnet_id.is_empty());
            subnets.for_each(|link| draft.blocks(&link.subnet_id, item.id()));
        }
        if holds_vpc || blocked.has(item.id()) {
            let network = Some(item.vpc().to_owned()).filter(|vpc| !vpc.is_empty());
            let mut resource =
                Resource { unread: users.clone(), network: network.map(Into::into), ..item.resource(kind) };
            if item.id.is_none() {
                resource.unread = any([&users, &blocked.hole, &listings.groups.hole, &blocked.connections.hole]);
                resource.omissions = blocked.connections.omissions.as_slice().into();
            }
            draft.add(resource);
            draft.trace(item.id());
        }
    }
    blocked.connections.describe(draft);
    // Left out, they would be reported as gone.
    let untraced: BTreeSet<_> = blocked.asked.iter().filter(|id| !is_traced(id) && is_ec2s(id)).collect();
    for id in untraced {
        let unread = Some("unsnag does not trace what holds this kind".to_owned());
        draft.add(Resource { unread, ..Resource::new(id.as_str(), "resource", id, Role::Other) });
    }
    if let Focus::Cluster(name) = &reading.read_request.plan_request.focus {
        for subnet in &blocked.shared {
            draft.add(Resource { claim: Claim::Shared { with: name.clone() }, ..subnet.resource(Kind::Subnet.word()) });
        }
    }
}

/// An id of EC2's that no other part of the reading describes.
pub(super) fn is_ec2s(id: &str) -> bool {
    crate::id::ec2_prefix(id).is_some()
        && Kind::of(id)
            .is_none_or(|kind| matches!(kind, Kind::Instance | Kind::Volume | Kind::Snapshot | Kind::LaunchTemplate))
}
