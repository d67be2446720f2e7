//! What the controller leaves in network security groups: groups of its own, and its rules in the user's.

use std::collections::HashMap;

use serde::Deserialize;
use unsnag_core::{Claim, KEEP_MARK, Protection, Relation, Resource, Role, ServiceUid, WorkloadRef};

use super::clusters::Owners;
use super::reading::{Reading, side_by_side};
use crate::error::needing;
use crate::kind::NSG;
use crate::model::Item;

const MEMBERS_UNREAD: &str = "its members were not read";

#[derive(Default, Deserialize)]
#[serde(default)]
struct SecurityRule {
    description: String,
    source: Option<String>,
    destination: Option<String>,
}

impl Reading<'_> {
    /// Returns the controller's own groups.
    pub(super) async fn controller_groups(&mut self) -> Vec<Item> {
        let groups: Vec<Item> = self.list_in_scope(&NSG, &[]).await.items;
        let (own, others): (Vec<_>, Vec<_>) = groups.into_iter().partition(|group| service_of(group).is_some());
        let mut balancers_of: HashMap<ServiceUid, Vec<String>> = HashMap::new();
        for (id, (_, item)) in &self.balancers {
            if let Claim::Controller { workload: Some(WorkloadRef::Uid(uid)), .. } = item.claim() {
                balancers_of.entry(uid).or_default().push(id.clone());
            }
        }
        for (group, uid) in own.iter().filter_map(|group| Some((group, service_of(group)?))) {
            for balancer in balancers_of.get(&uid).into_iter().flatten() {
                self.hold(balancer, Relation::Needs, &group.id);
            }
            let resource = self.add(&NSG, group);
            let cluster = group.made_by_cluster().map(Into::into);
            resource.claim = Claim::Controller { cluster, workload: Some(WorkloadRef::Uid(uid)) };
            resource.unread = Some(MEMBERS_UNREAD.to_owned());
        }

        let managed: Vec<Item> = others.into_iter().filter(|group| group.tag("ManagedBy") == Some("CCM")).collect();
        let client = &self.oci.client;
        let routes: Vec<_> = managed.iter().map(|group| NSG.one(&group.id).join("securityRules")).collect();
        let listings =
            side_by_side(routes.iter().map(|route| client.list::<Item<SecurityRule>>(route, &[])).collect()).await;
        for (group, rules) in managed.iter().zip(listings) {
            match rules {
                Ok(rules) => rules.iter().for_each(|rule| self.add_rule(group, rule, &balancers_of)),
                Err(error) => drop(self.gap(format!("the rules of {}", group.id), needing(&NSG.grant("read"))(error))),
            }
        }
        own
    }

    /// Only a rule whose whole description is a Service's UID is the controller's.
    fn add_rule(&mut self, group: &Item, rule: &Item<SecurityRule>, balancers_of: &HashMap<ServiceUid, Vec<String>>) {
        let Some(uid) = whole_uid(&rule.own.description) else { return };
        let id = format!("{}/securityRules/{}", group.id, rule.id);
        for balancer in balancers_of.get(&uid).into_iter().flatten() {
            self.hold(balancer, Relation::Needs, &id);
        }
        for peer in rule.own.source.iter().chain(&rule.own.destination) {
            if self.resource(peer).is_some_and(|peer| peer.kind == NSG.name) {
                self.hold(&id, Relation::Needs, peer);
            }
        }
        let (keep, stored) = (&self.look.policy.keep, &self.look.memory.keep);
        let listed =
            keep.contains(&group.id) || keep.contains(group.name()) || stored.contains(&group.id.as_str().into());
        let marked = group.is_marked(KEEP_MARK).then_some(Protection::KeepMark);
        self.add_resource(Resource {
            place: Some(group.compartment_id.clone()),
            created: rule.time_created,
            claim: Claim::Controller { cluster: None, workload: Some(WorkloadRef::Uid(uid)) },
            protection: marked.or(listed.then_some(Protection::KeepList)),
            // OCI would not refuse, and a load balancer that was not seen may need the rule.
            unread: self.balancers_unread.clone(),
            removal: Some(self.offers().remove_rule(group, &rule.id, &id)),
            link: self.oci.client.endpoints.console_link(&group.id),
            ..Resource::new(id.as_str(), "security-rule", &format!("{} in {}", rule.id, group.name()), Role::Other)
        });
    }

    pub(super) async fn members_of_doubted(&mut self, groups: &[Item], owners: &Owners) {
        for group in groups {
            let unread = self.resource(&group.id).filter(|it| it.unread.as_deref() == Some(MEMBERS_UNREAD));
            if unread.is_some_and(|resource| owners.doubts(&resource.claim)) {
                self.trace_group(group).await;
            }
        }
    }
}

fn service_of(group: &Item) -> Option<ServiceUid> {
    whole_uid(group.tag("ServiceUid")?).filter(|_| group.tag("CreatedBy") == Some("CCM"))
}

fn whole_uid(text: &str) -> Option<ServiceUid> {
    crate::balancer::service_uid(text).filter(|_| text.len() == 36)
}
