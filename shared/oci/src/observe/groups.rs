//! What the controller leaves in network security groups: groups of its own, and its rules in the user's.

use std::collections::{BTreeSet, HashMap};

use serde::Deserialize;
use unsnag_cloud::ErrorKind;
use unsnag_core::{
    Backends, Claim, Health, KEEP_MARK, Protection, Relation, Resource, ResourceId, Role, ServiceUid, Usage,
    WorkloadRef,
};

use super::reading::{Reading, side_by_side};
use super::security_lists::Rule;
use crate::balancer::service_name;
use crate::error::needing;
use crate::kinds::NSG;
use crate::model::Item;

const RULE: &str = "security-rule";
const RULE_PREFIX: &str = "service-uid-";
const LISTING_RULES: &str = "{NETWORK_SECURITY_GROUP_LIST_SECURITY_RULES}";

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Group {
    vcn_id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SecurityRule {
    description: String,
    #[serde(flatten)]
    traffic: Rule,
}

impl SecurityRule {
    /// Only a rule whose whole description is `service-uid-UID` is the controller's.
    fn service(&self) -> Option<ServiceUid> {
        self.description.strip_prefix(RULE_PREFIX).and_then(whole_uid)
    }
}

impl Reading<'_> {
    /// Returns the controller's own groups.
    pub(super) async fn controller_groups(&mut self) -> Vec<Item<Group>> {
        let groups: Vec<Item<Group>> = self.list_in_scope(&NSG, &[]).await.items;
        let (own, mut others): (Vec<_>, Vec<_>) = groups.into_iter().partition(|group| service_of(group).is_some());
        others.retain(|group| self.is_near(&group.id));
        let mut balancers_of: HashMap<ServiceUid, Vec<String>> = HashMap::new();
        let mut by_port: HashMap<u16, BTreeSet<String>> = HashMap::new();
        let mut services_on: HashMap<u16, BTreeSet<ServiceUid>> = HashMap::new();
        for (id, (_, item)) in &self.balancers {
            let claim = item.claim();
            for backend in item.own.backend_sets.values().flat_map(|set| &set.backends) {
                match claim.workload() {
                    Some(WorkloadRef::Uid(uid)) => services_on.entry(backend.port).or_default().insert(uid.clone()),
                    _ => by_port.entry(backend.port).or_default().insert(id.to_string()),
                };
            }
            if let Claim::Controller { workload: Some(WorkloadRef::Uid(uid)), .. } = claim {
                balancers_of.entry(uid).or_default().push(id.to_string());
            }
        }
        for (group, uid) in own.iter().filter_map(|group| Some((group, service_of(group)?))) {
            for balancer in balancers_of.get(&uid).into_iter().flatten() {
                self.hold(balancer, Relation::Needs, &group.id);
            }
            let resource = self.add(&NSG, group);
            let cluster = group.made_by_cluster().or(group.created_by_cluster()).map(Into::into);
            resource.claim = Claim::Controller { cluster, workload: Some(WorkloadRef::Uid(uid)) };
            resource.network = group.own.vcn_id.as_deref().map(Into::into);
            resource.workload_name = service_name(group.name());
            resource.usage.custom_name = !group.tag("ServiceUid").is_some_and(|uid| group.name().contains(uid));
        }

        // No tag says which groups have such rules: the controller leaves a `ManagedBy` of the user's as it is.
        let client = &self.oci.client;
        let routes: Vec<_> = others.iter().map(|group| NSG.one(&group.id).join("securityRules")).collect();
        let listings =
            side_by_side(routes.iter().map(|route| client.list::<Item<SecurityRule>>(route, &[])).collect()).await;
        for (group, rules) in others.iter().zip(listings) {
            match rules {
                Ok(rules) => {
                    // A load balancer that was renamed still uses its node ports.
                    for rule in &rules {
                        let users = rule.own.traffic.only_port().and_then(|port| by_port.get(&port));
                        if let Some((uid, users)) = rule.own.service().zip(users) {
                            balancers_of.entry(uid).or_default().extend(users.iter().cloned());
                        }
                    }
                    let with_rules = BTreeSet::from_iter(rules.iter().filter_map(|rule| rule.own.service()));
                    for rule in &rules {
                        self.add_rule(group, rule, &balancers_of, usage(&rule.own, &services_on, &with_rules));
                    }
                }
                // It went since it was listed.
                Err(error)
                    if error.kind == ErrorKind::NotFound
                        && matches!(self.get::<Group>(&NSG, &group.id).await, Ok(None)) => {}
                Err(error) => drop(self.gaps.note(format!("the rules of {}", group.id), needing(LISTING_RULES)(error))),
            }
        }
        own
    }

    fn add_rule(
        &mut self,
        group: &Item<Group>,
        rule: &Item<SecurityRule>,
        balancers_of: &HashMap<ServiceUid, Vec<String>>,
        usage: Usage,
    ) {
        let Some(uid) = rule.own.service() else { return };
        let id = format!("{}/securityRules/{}", group.id, rule.id);
        for balancer in balancers_of.get(&uid).into_iter().flatten() {
            self.hold(balancer, Relation::Needs, &id);
        }
        for peer in rule.own.traffic.source.iter().chain(&rule.own.traffic.destination) {
            if self.inventory.get(peer).is_some_and(|peer| peer.kind == NSG.name) {
                self.hold(&id, Relation::Needs, peer);
            }
        }
        self.inventory.add(Resource {
            place: Some(group.compartment_id.as_str().into()),
            created: rule.time_created,
            claim: Claim::Controller { cluster: None, workload: Some(WorkloadRef::Uid(uid)) },
            aliases: [group.id.as_str().into(), group.name().into()].into(),
            network: group.own.vcn_id.as_deref().map(Into::into),
            protection: group.is_marked(KEEP_MARK).then_some(Protection::KeepMark),
            usage,
            // OCI would not refuse, and a load balancer that was not seen may need the rule.
            unread: self.balancers_unread.clone(),
            removal: Some(Box::new(self.offers().remove_rule(group, &rule.id, &id))),
            link: self.oci.client.endpoints.console_link(&group.id).map(Into::into),
            ..Resource::new(id.as_str(), RULE, &format!("{} in {}", rule.id, group.name()), Role::Other)
        });
    }

    pub(super) async fn members(&mut self, groups: &[Item<Group>], candidates: &BTreeSet<ResourceId>) {
        let traced = self.targets();
        for group in groups.iter().filter(|group| !traced.contains(group.id.as_str())) {
            if candidates.contains(&group.id.as_str().into()) && self.is_near(&group.id) {
                self.trace_group(group).await;
            } else {
                self.mark_unread(&group.id, Some("its members were not read".to_owned()));
            }
        }
        // A rule that names a group lets in that group's members.
        let mut users: HashMap<&str, [Vec<String>; 2]> =
            groups.iter().map(|it| (&*it.id, Default::default())).collect();
        for edge in &self.inventory.edges {
            if let Some([members, rules]) = users.get_mut(edge.used.as_str()) {
                let is_rule = self.inventory.get(edge.user.as_str()).is_some_and(|user| user.kind == RULE);
                (if is_rule { rules } else { members }).push(edge.user.to_string());
            }
        }
        for [members, rules] in users.values() {
            for (member, rule) in members.iter().flat_map(|member| rules.iter().map(move |rule| (member, rule))) {
                self.hold(member, Relation::Needs, rule);
            }
        }
    }
}

/// Another Service may have been given the rule's node port, and have no rule of its own in that group.
fn usage(
    rule: &SecurityRule,
    services_on: &HashMap<u16, BTreeSet<ServiceUid>>,
    with_rules: &BTreeSet<ServiceUid>,
) -> Usage {
    let Some(port) = rule.traffic.only_port() else { return Usage::default() };
    Usage {
        backends: [Backends { health: Health::Failing, ports: [port].into(), ..Backends::serving() }].into(),
        adoptable: services_on.get(&port).is_some_and(|services| !services.is_subset(with_rules)),
        ..Usage::default()
    }
}

fn service_of(group: &Item<Group>) -> Option<ServiceUid> {
    whole_uid(group.tag("ServiceUid")?).filter(|_| group.tag("CreatedBy") == Some("CCM"))
}

fn whole_uid(text: &str) -> Option<ServiceUid> {
    crate::balancer::service_uid(text).filter(|_| text.len() == 36)
}
