//! Describes load balancers and target groups in the planner's terms.

use std::collections::HashMap;

use unsnag_core::{Attachment, Claim, Presence, Protection, Resource, Role};

use super::draft::Draft;
use super::gaps::any;
use super::holdings::Tagging;
use super::roster::Roster;
use super::ties::Ties;
use super::{Scene, prices};
use crate::change::Detail;
use crate::id::{Kind, tail};
use crate::model::{Balancer, TargetGroup};

/// One whose creation failed may go although its Service lives.
pub(super) fn may_go(balancer: &Balancer, ties: &Ties<'_>, roster: &Roster<'_>) -> bool {
    let tie = ties.of(&balancer.id).filter(|tie| tie.cluster().is_some());
    let has_failed = matches!(presence(balancer), Presence::Stillborn { .. });
    tie.is_some_and(|tie| has_failed || roster.standing(tie, Some(&balancer.host)).may_go)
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
    let word = balancer.flavour.as_ref().map_or(kind.word().to_owned(), |flavour| format!("{flavour}-load-balancer"));
    let plain = Resource {
        incarnation: (kind == Kind::ClassicBalancer).then(|| balancer.created_time.to_string()),
        created: Some(balancer.created_time),
        presence: presence(balancer),
        monthly_usd: prices::balancer(balancer),
        ..Resource::new(balancer.id.as_str(), &word, &balancer.name, Role::Balancer)
    };
    let mut resource = claimed(scene, kind, plain, Some(&balancer.host)).0;
    let vital = match scene.vitals.of(&balancer.id) {
        Some(Ok(vital)) => vital,
        Some(Err(why)) => return Resource { unread: resource.unread.or(Some(why.clone())), ..resource },
        None => return resource,
    };
    let services =
        scene.vitals.endpoint_services.as_ref().filter(|_| balancer.is_network()).and_then(|it| it.hole.clone());
    let targets = holdings.target_groups.hole.clone().filter(|_| kind == Kind::Balancer);
    resource.unread = any([&resource.unread, &targets, &services, &holdings.interfaces.hole]);
    resource.serving = vital.serving;
    resource.protection = resource.protection.or(vital.protected.then_some(Protection::Cloud));
    resource.attachments =
        interfaces.iter().map(|&id| Attachment { id: id.into(), kind: Kind::Interface.word().to_owned() }).collect();
    resource.removal = scene.aws.offer(&resource, Detail::default());
    resource.link = console(scene, &format!("LoadBalancers:search={}", balancer.name));
    resource
}

fn of_target_group(scene: &Scene<'_>, group: &TargetGroup) -> Option<Resource> {
    let plain = Resource::new(group.id.as_str(), Kind::TargetGroup.word(), &group.name, Role::Other);
    let (mut resource, may_go) = claimed(scene, Kind::TargetGroup, plain, None);
    if may_go {
        resource.unread = any([&resource.unread, &scene.holdings.modern.hole]);
        resource.removal = scene.aws.offer(&resource, Detail::default());
        resource.link = console(scene, &format!("TargetGroup:targetGroupArn={}", group.id));
    }
    (resource.claim != Claim::Foreign || scene.look.brief.blocked.contains(&resource.id)).then_some(resource)
}

/// With what its tags say, and whether its owner may be gone.
fn claimed(scene: &Scene<'_>, kind: Kind, plain: Resource, host: Option<&str>) -> (Resource, bool) {
    let resource = match scene.holdings.tagging(kind, plain.id.as_str()) {
        Tagging::Read(marks) => Resource { protection: marks.protection(), ..plain },
        Tagging::Unread(why) => Resource {
            claim: Claim::Controller { cluster: None, workload: None },
            unread: Some(why.to_owned()),
            ..plain
        },
        Tagging::Vanished => Resource { presence: Presence::Leaving { since: None }, ..plain },
        Tagging::NotAsked => plain,
    };
    let Some(tie) = scene.ties.of(resource.id.as_str()) else { return (resource, false) };
    let standing = scene.roster.standing(tie, host);
    let may_go = standing.may_go;
    (standing.apply(tie, resource), may_go)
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
