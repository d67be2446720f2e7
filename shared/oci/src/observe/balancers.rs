//! Load balancers of both kinds, and whether those in doubt still serve.

use unsnag_core::{Presence, Protection, Relation, Role};
use unsnag_engine::answers::found;

use super::clusters::Owners;
use super::reading::{Reading, side_by_side};
use crate::balancer::{BackendSetHealth, Balancer, Flavour, Part};
use crate::error::needing;
use crate::model::Item;

const HEALTH_UNKNOWN: &str = "OCI gives the health of some of its backends as UNKNOWN, so they count as healthy";

impl Reading<'_> {
    pub(super) async fn balancers(&mut self) {
        for flavour in Flavour::BOTH {
            let filter: &[_] = if flavour == Flavour::Classic { &[("detail", "full")] } else { &[] };
            let listing = self.list_in_scope::<Balancer>(flavour.kind(), filter).await;
            self.balancers_unread = self.balancers_unread.take().or(listing.unread);
            listing.items.into_iter().for_each(|item| self.add_balancer(flavour, item));
        }
    }

    pub(super) fn add_balancer(&mut self, flavour: Flavour, item: Item<Balancer>) {
        let resource = self.add(flavour.kind(), &item);
        resource.role = Role::Balancer;
        resource.claim = item.claim();
        resource.monthly_usd = item.own.monthly_usd(flavour);
        resource.protection =
            resource.protection.or(item.own.is_delete_protection_enabled.then_some(Protection::Cloud));
        for held in item.own.subnets().chain(&item.own.network_security_group_ids) {
            self.hold(&item.id, Relation::Blocks, held);
        }
        for address in item.own.reserved_ips() {
            self.hold(&item.id, Relation::Needs, address);
        }
        self.balancers.insert(item.id.clone(), (flavour, Box::new(item)));
    }

    /// Safety rule 4: a dead cluster's load balancer whose backends answer has been adopted.
    pub(super) async fn health(&mut self, owners: &Owners) {
        let client = &self.oci.client;
        let mut calls = Vec::new();
        for (id, (flavour, item)) in &self.balancers {
            let settled = self.resource(id).filter(|resource| resource.presence == Presence::Settled);
            if !settled.is_some_and(|resource| owners.cluster_may_be_gone(&resource.claim)) {
                continue;
            }
            for (name, _) in item.own.backend_sets.iter().filter(|(_, set)| !set.backends.is_empty()) {
                let route = Part::BackendSet(name.clone()).route(*flavour, id).join("health");
                let (id, kind) = (id.clone(), flavour.kind());
                calls.push(async move { (id, kind, client.get::<BackendSetHealth>(&route).await) });
            }
        }
        for (id, kind, health) in side_by_side(calls).await {
            match health {
                Ok(health) if health.any_answers() => self.update(&id, |resource| resource.serving = true),
                // With no listener it serves nobody, and OCI reports its health as UNKNOWN for good.
                Ok(health) if health.all_are_dead() || self.balancers[&id].1.own.listeners.is_empty() => {}
                Ok(_) => self.update(&id, |resource| {
                    resource.serving = true;
                    if resource.advice.iter().all(|advice| advice != HEALTH_UNKNOWN) {
                        resource.advice.push(HEALTH_UNKNOWN.to_owned());
                    }
                }),
                // A load balancer that went since it was listed leaves no gap.
                Err(_) if matches!(found(client.get::<Item>(&kind.one(&id)).await), Ok(None)) => {
                    self.mark_unread(&id, Some("it vanished while it was read".to_owned()));
                }
                Err(error) => {
                    let why = self.gap(format!("the health of {id}"), needing(&kind.grant("read"))(error));
                    self.mark_unread(&id, Some(why));
                }
            }
        }
    }
}
