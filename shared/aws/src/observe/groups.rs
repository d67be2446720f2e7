//! Describes the controllers' security groups, and the cloud controller's rules in the nodes' groups.

use std::collections::{HashMap, HashSet};

use unsnag_core::{Backends, Health, Protection, Relation, Resource, Role, Text, ThinVec};

use super::balancers::console;
use super::draft::{Draft, any, edge, plain};
use super::reading::Reading;
use crate::change::{Detail, RuleRef};
use crate::kinds::Kind;
use crate::model::{Group, Interface, Rule};
use crate::naming::is_generated;

pub(super) fn describe(reading: &Reading<'_>, draft: &mut Draft) {
    let listings = reading.listings;
    let by_id: HashMap<&str, &Group> = listings.groups.all.iter().map(|group| (group.id.as_str(), group)).collect();
    let mut naming: HashMap<&str, Vec<&Rule>> = HashMap::new();
    for rule in &listings.rules.all {
        rule.named_group()
            .filter(|id| *id != rule.group)
            .into_iter()
            .for_each(|id| naming.entry(id).or_default().push(rule));
    }

    let mut holding = Vec::new();
    for group in &listings.groups.all {
        let holds_vpc = draft.traces(&group.vpc) && group.name != "default";
        let is_asked_about = reading.blocked.has(&group.id);
        if reading.ownership.of(&group.id).is_none() && !holds_vpc && !is_asked_about {
            continue;
        }
        let rules = naming.remove(group.id.as_str()).unwrap_or_default();
        let resource = of_group(reading, group, &rules);
        if resource.removal.is_some() || is_asked_about {
            draft.trace(&group.id);
        }
        for (rule, host) in rules.into_iter().filter_map(|rule| Some((rule, *by_id.get(rule.group.as_str())?))) {
            // A group that is kept is never changed, so what its rules name must stay too.
            let stays =
                if resource.removal.is_some() { protection(reading, host, rule).is_some() } else { is_asked_about };
            holding.extend(stays.then_some((rule, host, group)));
        }
        draft.add(resource);
        if holds_vpc {
            draft.blocks(&group.id, &group.vpc);
        }
    }
    for (rule, host, named) in holding {
        let protection = protection(reading, host, rule);
        // A controller's group may go, and take its rules along.
        if protection.is_none() && reading.ownership.of(&host.id).is_some() {
            draft.blocks(&host.id, &named.id);
            continue;
        }
        let name = format!("{} of {} ({})", rule.id, host.name, host.id);
        let plain = Resource::new(rule.id.as_str(), Kind::Rule.word(), &name, Role::Other);
        draft.add(Resource { protection, part_of: Some(host.id.as_str().into()), ..plain });
        draft.blocks(&rule.id, &named.id);
    }
    describe_rules(reading, &by_id, draft);
}

fn of_group(reading: &Reading<'_>, group: &Group, named_by: &[&Rule]) -> Resource {
    let listings = reading.listings;
    let users_unread = any([&listings.classic.hole, &listings.modern.hole, &listings.interfaces.hole]);
    let resource = Resource {
        name: group.name.as_str().into(),
        aliases: ThinVec::from_iter(group.marks.name.clone()),
        unread: any([&users_unread, &listings.rules.hole]),
        ..plain(Kind::Group, &group.id, &group.marks)
    };
    let Some(attribution) = reading.ownership.of(&group.id) else { return resource };
    let mut resource = reading.cluster_index.claim(attribution, resource);
    if group.is_clusters_own() {
        resource.created = reading.cluster_index.birth(attribution);
    } else {
        (resource.dated_by_user, resource.usage.custom_name) = (true, !is_generated(&group.name));
    }
    if reading.candidates.contains(&resource.id) {
        reading.apply_marks_of_parts(&mut resource);
        resource.usage.named_by = reading.templates.naming(&group.id, attribution.cluster());
        resource.unread = any([&resource.unread, &reading.templates.hole]);
        let rules = named_by.iter().map(|rule| RuleRef::from(*rule)).collect();
        resource.removal = reading.aws.offer(&resource, Detail { rules, ..Detail::default() }).map(Box::new);
        resource.link = console(reading, &format!("SecurityGroup:groupId={}", group.id));
    }
    resource
}

fn protection(reading: &Reading<'_>, host: &Group, rule: &Rule) -> Option<Protection> {
    let is_listed = reading
        .keep
        .fits([&host.id, &host.name, &rule.id].map(String::as_str).into_iter().chain(host.marks.name.as_deref()));
    let is_managed = reading.read_request.policy.managed.has(&rule.id) || rule.marks.managed_by().is_some();
    let marked = host.marks.protection().or(rule.marks.protection());
    marked.or(is_listed.then_some(Protection::KeepList)).or(is_managed.then_some(Protection::Managed))
}

fn describe_rules(reading: &Reading<'_>, groups: &HashMap<&str, &Group>, draft: &mut Draft) {
    let listings = reading.listings;
    let rules: Vec<_> =
        listings.rules.all.iter().filter_map(|rule| Some((rule, reading.ownership.of(&rule.id)?))).collect();
    if rules.is_empty() {
        return;
    }
    let by_name: HashMap<&str, &str> = listings.modern.all.iter().map(|it| (&*it.name, &*it.id)).collect();
    // EC2 takes no rule twice, so one that is described for one load balancer may let in another's traffic too.
    let mut by_port: HashMap<(&str, u16), Vec<&str>> = HashMap::new();
    for group in &listings.target_groups.all {
        for port in [&group.port, &group.health_check_port].into_iter().flatten().filter_map(|it| it.parse().ok()) {
            by_port.entry((&group.vpc, port)).or_default().extend(group.balancers.item.iter().map(Text::as_str));
        }
    }
    for classic in &listings.classic.all {
        for port in classic.instance_ports().chain(classic.probe_port()) {
            by_port.entry((&classic.vpc, port)).or_default().push(&classic.id);
        }
    }
    let with_members: HashSet<&str> = listings.interfaces.all.iter().flat_map(Interface::groups).collect();
    for (rule, attribution) in rules {
        let Some(host) = groups.get(rule.group.as_str()) else { continue };
        let may_go = reading.candidates.contains(&rule.id.as_str().into());
        let (balancer, port) = (rule.balancer().unwrap_or_default(), rule.from_port.as_deref().unwrap_or_default());
        let plain = Resource {
            protection: protection(reading, host, rule),
            dated_by_user: true,
            unread: any([
                &listings.classic.hole,
                &listings.modern.hole,
                &listings.target_groups.hole,
                &listings.interfaces.hole,
            ]),
            ..Resource::new(rule.id.as_str(), Kind::Rule.word(), &format!("{balancer}:{port}"), Role::Other)
        };
        let mut resource = reading.cluster_index.claim(attribution, plain);
        // A target may be registered with a port of its own, so only a Service shows that the port is in use.
        let port = port.parse().ok();
        let ports = port.into_iter().collect();
        resource.usage.adoptable = with_members.contains(host.id.as_str());
        resource.usage.backends = [Backends { health: Health::Failing, ports, ..Backends::serving() }].into();
        let sharers =
            port.and_then(|port| by_port.get(&(attribution.vpc, port))).filter(|_| may_go).into_iter().flatten();
        for user in by_name.get(balancer).into_iter().chain(sharers) {
            draft.link(edge(user, Relation::Needs, &rule.id));
        }
        if may_go {
            resource.removal =
                reading.aws.offer(&resource, Detail { rules: vec![rule.into()], ..Detail::default() }).map(Box::new);
            if reading.ownership.of(&host.id).is_some() && draft.traces(&host.id) {
                draft.link(edge(&rule.id, Relation::Precedes, &host.id));
            }
        }
        draft.add(resource);
    }
}
