//! Describes load balancers and target groups in the planner's terms.

use std::collections::HashMap;

use unsnag_core::{Attachment, Backends, Claim, Hosts, Presence, Protection, Resource, Role, Text, Usage};

use super::draft::{Draft, any};
use super::listings::Tagging;
use super::reading::Reading;
use super::{Target, prices, targets};
use crate::change::Detail;
use crate::id::tail;
use crate::kinds::Kind;
use crate::model::{Balancer, Interface, TargetGroup};
use crate::naming::is_generated;

/// What its entry in the list says.
pub(super) fn outline(balancer: &Balancer) -> Resource {
    let kind = balancer.kind();
    let word = balancer.flavour.as_ref().map_or(kind.word().to_owned(), |flavour| format!("{flavour}-load-balancer"));
    Resource {
        incarnation: (kind == Kind::ClassicBalancer).then(|| balancer.created_time.to_string().into()),
        network: Some(balancer.vpc.clone()).filter(|vpc| !vpc.is_empty()),
        created: Some(balancer.created_time),
        presence: presence(balancer),
        usage: Usage { addresses: balancer.reached_at().into(), ..Usage::default() },
        monthly_usd: prices::balancer(balancer),
        ..Resource::new(balancer.id.as_str(), &word, &balancer.name, Role::Balancer)
    }
}

pub(super) fn describe(reading: &Reading<'_>, draft: &mut Draft) {
    let listings = reading.listings;
    let mut interfaces: HashMap<&str, Vec<&Interface>> = HashMap::new();
    for interface in &listings.interfaces.all {
        if let Some(tail) = interface.balancer() {
            interfaces.entry(tail).or_default().push(interface);
        }
    }
    for balancer in listings.balancers() {
        let interfaces = interfaces.remove(tail(&balancer.id)).unwrap_or_default();
        let used = || balancer.security_groups.item.iter().map(Text::as_str).chain(balancer.subnets());
        if listings.judges(&balancer.id) || used().any(|id| draft.traces(id)) {
            draft.add(of_balancer(reading, balancer, &interfaces));
            let gateways = reading.blocked.gateways_of(&balancer.vpc).filter(|_| balancer.is_public());
            used().chain(balancer.addresses()).chain(gateways).for_each(|id| draft.blocks(&balancer.id, id));
        }
    }
    for service in reading.health.endpoint_services.iter().flat_map(|listed| &listed.all) {
        for balancer in service.balancers.item.iter().filter(|id| reading.health.has(id)) {
            draft.add(Resource::new(service.id.as_str(), "endpoint-service", &service.id, Role::Other));
            draft.blocks(&service.id, balancer);
        }
    }

    for group in listings.target_groups.all.iter().filter(|group| listings.judges(&group.id)) {
        let Some(resource) = of_target_group(reading, group) else { continue };
        draft.add(resource);
        for user in &group.balancers.item {
            let name = tail(user).split('/').nth(1).unwrap_or(user);
            draft.add(Resource::new(user.as_str(), Kind::Balancer.word(), name, Role::Other));
            draft.blocks(user, &group.id);
        }
    }
}

fn of_balancer(reading: &Reading<'_>, balancer: &Balancer, interfaces: &[&Interface]) -> Resource {
    let (kind, listings) = (balancer.kind(), reading.listings);
    let mut resource = claimed(reading, kind, outline(balancer));
    let health_read = match reading.health.of(&balancer.id) {
        Some(Ok(health_read)) => health_read,
        Some(Err(why)) => return Resource { unread: resource.unread.or(Some(why.clone())), ..resource },
        None => return resource,
    };
    let services =
        reading.health.endpoint_services.as_ref().filter(|_| balancer.is_network()).and_then(|it| it.hole.clone());
    let targets = listings.target_groups.hole.clone().filter(|_| kind == Kind::Balancer);
    resource.unread =
        any([&resource.unread, &targets, &services, &listings.interfaces.hole, &reading.health.instances.hole]);
    resource.usage.backends = backends(reading, &balancer.id, &balancer.vpc, &health_read.targets).into();
    resource.protection = resource.protection.or(health_read.protected.then_some(Protection::Cloud));
    resource.usage.redirects_to = health_read.redirects_to.as_deref().map(Into::into);
    // A reading before a change lists no interfaces, and a network load balancer keeps its addresses for life.
    resource.usage.other_addresses = match listings.earlier(&balancer.id) {
        Some(earlier) => earlier.usage.other_addresses.clone(),
        None => {
            interfaces.iter().flat_map(|it| it.all_addresses()).map(Into::into).chain(balancer.zonal_names()).collect()
        }
    };
    reading.apply_marks_of_parts(&mut resource);
    resource.attachments = interfaces
        .iter()
        .map(|it| Attachment { id: it.id.as_str().into(), kind: Kind::Interface.word().to_owned() })
        .collect();
    resource.removal = reading.aws.offer(&resource, Detail::default()).map(Box::new);
    resource.link = console(reading, &format!("LoadBalancers:search={}", balancer.name));
    resource
}

fn of_target_group(reading: &Reading<'_>, group: &TargetGroup) -> Option<Resource> {
    let plain = Resource::new(group.id.as_str(), Kind::TargetGroup.word(), &group.name, Role::Other);
    let mut resource = Resource { dated_by_user: true, ..claimed(reading, Kind::TargetGroup, plain) };
    if reading.candidates.contains(&resource.id) {
        resource.unread = any([&resource.unread, &reading.listings.modern.hole]);
        match reading.health.of(&group.id) {
            Some(Ok(health_read)) => {
                resource.usage.backends = backends(reading, &group.id, &group.vpc, &health_read.targets).into();
                resource.unread = any([&resource.unread, &reading.health.instances.hole]);
            }
            Some(Err(why)) => resource.unread = Some(why.clone()),
            None => {}
        }
        resource.removal = reading.aws.offer(&resource, Detail::default()).map(Box::new);
        resource.link = console(reading, &format!("TargetGroup:targetGroupArn={}", group.id));
    }
    (resource.claim != Claim::Foreign || reading.read_request.plan_request.blocked.contains(&resource.id))
        .then_some(resource)
}

fn backends(reading: &Reading<'_>, id: &str, vpc: &str, targets: &[Target]) -> Vec<Backends> {
    let owner = reading.ownership.of(id).and_then(|attribution| attribution.cluster());
    targets::backends(targets, |target| {
        reading
            .health
            .instance_of(vpc, target)
            .map_or(Hosts::Unknown, |instance| reading.cluster_index.hosts(instance, owner))
    })
}

/// With what its tags say.
fn claimed(reading: &Reading<'_>, kind: Kind, plain: Resource) -> Resource {
    let attribution = reading.ownership.of(plain.id.as_str());
    let resource = match reading.listings.tagging(kind, plain.id.as_str()) {
        Tagging::Read(marks) => {
            // A controller's cluster name is a free setting, so a neighbour may be using a living cluster's.
            let name_is_taken =
                attribution.and_then(|attribution| reading.cluster_index.eks(attribution.cluster()?)).is_some();
            let usage = Usage {
                managed_by: marks.managed_by(),
                custom_name: attribution.is_some() && !is_generated(&plain.name),
                adoptable: plain.role == Role::Balancer && (marks.has_stack || name_is_taken),
                ..plain.usage
            };
            // Route 53 gives an alias's target in this form.
            let dual = usage.addresses.first().map(|host| format!("dualstack.{host}").into());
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
    match attribution {
        Some(attribution) => reading.cluster_index.claim(attribution, resource),
        None => resource,
    }
}

fn presence(balancer: &Balancer) -> Presence {
    match &balancer.state {
        Some(state) if state.code == "provisioning" => Presence::Creating,
        Some(state) if state.code == "failed" => Presence::Stillborn { error: state.reason.to_string() },
        _ => Presence::Settled,
    }
}

pub(super) fn console(reading: &Reading<'_>, page: &str) -> Option<Text> {
    let region = reading.aws.region();
    (reading.aws.partition == "aws")
        .then(|| format!("https://{region}.console.aws.amazon.com/ec2/home?region={region}#{page}").into())
}
