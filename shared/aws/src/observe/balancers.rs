//! Describes load balancers and target groups in the planner's terms.

use std::collections::HashMap;

use unsnag_core::{Attachment, Backends, Claim, Hosts, Presence, Protection, Resource, Role, Usage};

use super::draft::{Draft, any};
use super::holdings::Tagging;
use super::{Scene, Target, prices, targets};
use crate::change::Detail;
use crate::id::tail;
use crate::kinds::Kind;
use crate::model::{Balancer, TargetGroup};
use crate::naming::is_generated;

/// What its entry in the list says.
pub(super) fn outline(balancer: &Balancer) -> Resource {
    let kind = balancer.kind();
    let word = balancer.flavour.as_ref().map_or(kind.word().to_owned(), |flavour| format!("{flavour}-load-balancer"));
    Resource {
        incarnation: (kind == Kind::ClassicBalancer).then(|| balancer.created_time.to_string()),
        network: Some(balancer.vpc.clone()).filter(|vpc| !vpc.is_empty()),
        created: Some(balancer.created_time),
        presence: presence(balancer),
        usage: Usage { addresses: balancer.reached_at(), ..Usage::default() },
        monthly_usd: prices::balancer(balancer),
        ..Resource::new(balancer.id.as_str(), &word, &balancer.name, Role::Balancer)
    }
}

pub(super) fn describe(scene: &Scene<'_>, draft: &mut Draft) {
    let holdings = scene.holdings;
    let mut interfaces: HashMap<&str, Vec<&str>> = HashMap::new();
    for interface in &holdings.interfaces.all {
        interface.balancer().into_iter().for_each(|tail| interfaces.entry(tail).or_default().push(&interface.id));
    }
    for balancer in holdings.balancers() {
        let interfaces = interfaces.remove(tail(&balancer.id)).unwrap_or_default();
        let used = || balancer.security_groups.item.iter().map(String::as_str).chain(balancer.subnets());
        if holdings.judges(&balancer.id) || used().any(|id| draft.traces(id)) {
            draft.add(of_balancer(scene, balancer, &interfaces));
            let gateways = scene.blocked.gateways_of(&balancer.vpc).filter(|_| balancer.is_public());
            used().chain(balancer.addresses()).chain(gateways).for_each(|id| draft.blocks(&balancer.id, id));
        }
    }
    for service in scene.vitals.endpoint_services.iter().flat_map(|listed| &listed.all) {
        for balancer in service.balancers.item.iter().filter(|id| scene.vitals.has(id)) {
            draft.add(Resource::new(service.id.as_str(), "endpoint-service", &service.id, Role::Other));
            draft.blocks(&service.id, balancer);
        }
    }

    for group in holdings.target_groups.all.iter().filter(|group| holdings.judges(&group.id)) {
        let Some(resource) = of_target_group(scene, group) else { continue };
        draft.add(resource);
        for user in &group.balancers.item {
            let name = tail(user).split('/').nth(1).unwrap_or(user);
            draft.add(Resource::new(user.as_str(), Kind::Balancer.word(), name, Role::Other));
            draft.blocks(user, &group.id);
        }
    }
}

fn of_balancer(scene: &Scene<'_>, balancer: &Balancer, interfaces: &[&str]) -> Resource {
    let (kind, holdings) = (balancer.kind(), scene.holdings);
    let mut resource = claimed(scene, kind, outline(balancer));
    let vital = match scene.vitals.of(&balancer.id) {
        Some(Ok(vital)) => vital,
        Some(Err(why)) => return Resource { unread: resource.unread.or(Some(why.clone())), ..resource },
        None => return resource,
    };
    let services =
        scene.vitals.endpoint_services.as_ref().filter(|_| balancer.is_network()).and_then(|it| it.hole.clone());
    let targets = holdings.target_groups.hole.clone().filter(|_| kind == Kind::Balancer);
    resource.unread =
        any([&resource.unread, &targets, &services, &holdings.interfaces.hole, &scene.vitals.instances.hole]);
    resource.usage.backends = backends(scene, &balancer.id, &balancer.vpc, &vital.targets);
    resource.protection = resource.protection.or(vital.protected.then_some(Protection::Cloud));
    scene.apply_marks_of_parts(&mut resource);
    resource.attachments =
        interfaces.iter().map(|&id| Attachment { id: id.into(), kind: Kind::Interface.word().to_owned() }).collect();
    resource.removal = scene.aws.offer(&resource, Detail::default());
    resource.link = console(scene, &format!("LoadBalancers:search={}", balancer.name));
    resource
}

fn of_target_group(scene: &Scene<'_>, group: &TargetGroup) -> Option<Resource> {
    let plain = Resource::new(group.id.as_str(), Kind::TargetGroup.word(), &group.name, Role::Other);
    let mut resource = Resource { dated_by_user: true, ..claimed(scene, Kind::TargetGroup, plain) };
    if scene.candidates.contains(&resource.id) {
        resource.unread = any([&resource.unread, &scene.holdings.modern.hole]);
        match scene.vitals.of(&group.id) {
            Some(Ok(vital)) => {
                resource.usage.backends = backends(scene, &group.id, &group.vpc, &vital.targets);
                resource.unread = any([&resource.unread, &scene.vitals.instances.hole]);
            }
            Some(Err(why)) => resource.unread = Some(why.clone()),
            None => {}
        }
        resource.removal = scene.aws.offer(&resource, Detail::default());
        resource.link = console(scene, &format!("TargetGroup:targetGroupArn={}", group.id));
    }
    (resource.claim != Claim::Foreign || scene.look.brief.blocked.contains(&resource.id)).then_some(resource)
}

fn backends(scene: &Scene<'_>, id: &str, vpc: &str, targets: &[Target]) -> Vec<Backends> {
    let owner = scene.ties.of(id).and_then(|tie| tie.cluster());
    targets::backends(targets, |target| {
        scene
            .vitals
            .instance_of(vpc, target)
            .map_or(Hosts::Unknown, |instance| scene.roster.hosts(&instance.marks, owner))
    })
}

/// With what its tags say.
fn claimed(scene: &Scene<'_>, kind: Kind, plain: Resource) -> Resource {
    let tie = scene.ties.of(plain.id.as_str());
    let resource = match scene.holdings.tagging(kind, plain.id.as_str()) {
        Tagging::Read(marks) => {
            // A controller's cluster name is a free setting, so a neighbour may be using a living cluster's.
            let name_is_taken = tie.and_then(|tie| scene.roster.eks(tie.cluster()?)).is_some();
            let usage = Usage {
                managed_by: marks.managed_by(),
                custom_name: tie.is_some() && !is_generated(&plain.name),
                adoptable: plain.role == Role::Balancer && (marks.has_stack || name_is_taken),
                ..plain.usage
            };
            // Route 53 gives an alias's target in this form.
            let dual = usage.addresses.first().map(|host| format!("dualstack.{host}"));
            let (aliases, workload_name) = (marks.name.iter().cloned().chain(dual).collect(), marks.workload_name());
            Resource { protection: marks.protection(), aliases, workload_name, usage, ..plain }
        }
        Tagging::Unread(why) => Resource {
            claim: Claim::Controller { cluster: None, workload: None },
            unread: Some(why.to_owned()),
            ..plain
        },
        Tagging::Vanished => Resource { presence: Presence::Leaving { since: None }, ..plain },
        Tagging::NotAsked => plain,
    };
    match tie {
        Some(tie) => scene.roster.claim(tie, resource),
        None => resource,
    }
}

fn presence(balancer: &Balancer) -> Presence {
    match &balancer.state {
        Some(state) if state.code == "provisioning" => Presence::Creating,
        Some(state) if state.code == "failed" => Presence::Stillborn { error: state.reason.clone() },
        _ => Presence::Settled,
    }
}

pub(super) fn console(scene: &Scene<'_>, page: &str) -> Option<String> {
    let region = scene.aws.region();
    (scene.aws.partition == "aws")
        .then(|| format!("https://{region}.console.aws.amazon.com/ec2/home?region={region}#{page}"))
}
