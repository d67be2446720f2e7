//! Traces each network interface that holds something to whatever it belongs to.

use std::collections::{HashMap, HashSet};

use unsnag_core::{Claim, Edge, Presence, Relation, Resource, Role};

use super::draft::{Draft, edge, plain};
use super::reading::Reading;
use crate::id::tail;
use crate::kinds::Kind;
use crate::marks::Marks;
use crate::model::Interface;

/// How a service's description starts, and what such an interface is.
const SERVICES: [(&str, &str); 7] = [
    ("Interface for NAT Gateway ", "nat-gateway"),
    ("VPC Endpoint Interface ", "vpc-endpoint"),
    ("AWS Lambda VPC ENI", "lambda-interface"),
    ("RDSNetworkInterface", "rds-interface"),
    ("EFS mount target for ", "efs-mount-target"),
    ("Network Interface for Transit Gateway Attachment ", "transit-gateway-attachment"),
    ("ElastiCache ", "elasticache-interface"),
];

pub(super) fn describe(reading: &Reading<'_>, draft: &mut Draft) {
    let balancers: HashMap<&str, &str> =
        reading.listings.balancers().map(|it| (tail(&it.id), it.id.as_str())).collect();
    rules_between_groups(reading, draft);
    for interface in &reading.listings.interfaces.all {
        let gateways = reading.blocked.gateways_of(&interface.vpc).filter(|_| interface.is_public());
        // Every group of a blocked VPC has to go, so what is in one counts too.
        let counts = |id: &&str| draft.traces(id) || reading.blocked.has(&interface.vpc);
        let held: Vec<&str> = interface.groups().chain([&*interface.subnet]).chain(gateways).filter(counts).collect();
        if held.is_empty() {
            continue;
        }
        let user = match interface.balancer().and_then(|tail| balancers.get(tail)) {
            Some(&balancer) => balancer.to_owned(),
            None => {
                let holder = holder(reading, interface);
                let id = holder.id.to_string();
                draft.add(holder);
                id
            }
        };
        let via = (user != interface.id).then(|| interface.id.as_str().into());
        held.into_iter().for_each(|id| draft.link(Edge { via: via.clone(), ..edge(&user, Relation::Blocks, id) }));
    }
}

/// For the groups that only a blocked VPC brings in. Those that are traced have their rules already.
fn rules_between_groups(reading: &Reading<'_>, draft: &mut Draft) {
    let groups = reading.listings.groups.all.iter().filter(|group| group.name != "default");
    let goes: HashSet<&str> = groups.map(|group| group.id.as_str()).filter(|id| !draft.traces(id)).collect();
    for rule in reading.blocked.rules() {
        let Some(named) = rule.named_group().filter(|named| *named != rule.group && goes.contains(named)) else {
            continue;
        };
        let plain =
            Resource::new(rule.id.as_str(), Kind::Rule.word(), &format!("{} of {}", rule.id, rule.group), Role::Other);
        draft.add(Resource { protection: rule.marks.protection(), part_of: Some(rule.group.as_str().into()), ..plain });
        draft.blocks(&rule.id, named);
    }
}

fn holder(reading: &Reading<'_>, interface: &Interface) -> Resource {
    let (description, leaving) = (interface.description.as_str(), Presence::Leaving { since: None });
    let mut itself = plain(Kind::Interface, &interface.id, &interface.marks);
    if interface.marks.name.is_none() && !description.is_empty() {
        itself.name = description.into();
    }
    if interface.balancer().is_some() {
        let was_listed = reading.listings.classic.hole.is_none() && reading.listings.modern.hole.is_none();
        // AWS removes it some minutes after its load balancer. Another account's, in a shared VPC, is just not listed.
        let is_leaving = was_listed && (interface.owner_id.is_empty() || interface.owner_id == reading.aws.account());
        return if is_leaving { Resource { presence: leaving, ..itself } } else { itself };
    }
    if let Some(eks) = description.strip_prefix("Amazon EKS ").and_then(|name| reading.cluster_index.eks(name)) {
        let claim = Claim::Controller { cluster: Some(eks.life.id()), workload: None };
        return Resource {
            claim,
            ..Resource::new(reading.aws.cluster_arn(&eks.life.name), "cluster", &eks.life.name, Role::Other)
        };
    }
    if let Some(id) = interface.instance() {
        let Some(instance) = reading.instances.get(id) else { return plain(Kind::Instance, id, &Marks::default()) };
        return Resource {
            presence: if instance.is_leaving() { leaving } else { Presence::Settled },
            part_of: instance.marks.clusters().next().map(Into::into),
            ..plain(Kind::Instance, id, &instance.marks)
        };
    }
    match SERVICES.iter().find_map(|(start, kind)| Some((description.strip_prefix(start)?, *kind))) {
        Some((id, kind)) if ["nat-", "vpce-", "tgw-attach-"].iter().any(|prefix| id.starts_with(prefix)) => {
            reading.blocked.endpoint(id).unwrap_or_else(|| Resource::new(id, kind, id, Role::Other))
        }
        Some((_, kind)) => Resource { kind: kind.into(), ..itself },
        None => itself,
    }
}
