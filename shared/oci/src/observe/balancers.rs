//! Load balancers of both kinds.

use std::collections::BTreeSet;

use unsnag_core::{Protection, Relation, ResourceId, Role, WorkloadRef};

use super::reading::Reading;
use crate::balancer::{Balancer, Flavour, service_name};
use crate::model::Item;

impl Reading<'_> {
    pub(super) async fn balancers(&mut self) {
        for flavour in Flavour::BOTH {
            let filter: &[_] = if flavour == Flavour::Classic { &[("detail", "full")] } else { &[] };
            let listing = self.list_in_scope::<Balancer>(flavour.kind(), filter).await;
            self.balancers_unread = self.balancers_unread.take().or(listing.unread);
            listing.items.into_iter().for_each(|item| self.add_balancer(flavour, item));
        }
    }

    pub(super) fn offer_balancers(&mut self, candidates: &BTreeSet<ResourceId>) {
        for (id, (flavour, item)) in &self.balancers {
            if self.inventory.get(id).is_some_and(|it| self.read_request.needs_removal(it, candidates)) {
                let removal = self.removal(flavour.kind(), item);
                if let Some(resource) = self.inventory.get_mut(id) {
                    resource.removal = removal;
                }
            }
        }
    }

    /// Its removal is offered later, once the candidates are known.
    pub(super) fn add_balancer(&mut self, flavour: Flavour, item: Item<Balancer>) {
        let resource = self.add_with(flavour.kind(), &item, None);
        resource.role = Role::Balancer;
        resource.claim = item.claim();
        resource.workload_name = service_name(item.name());
        resource.usage.addresses = item.own.ip_addresses.iter().map(|it| it.ip_address.as_str().into()).collect();
        if item.own.serves_ingresses() {
            // An IngressClass shows its load balancer by the OCID.
            resource.usage.addresses.push(item.id.as_str().into());
            resource.usage.imported = matches!(resource.claim.workload(), Some(WorkloadRef::Uid(_)));
        }
        resource.monthly_usd = item.own.monthly_usd(flavour);
        resource.protection =
            resource.protection.or(item.own.is_delete_protection_enabled.then_some(Protection::Cloud));
        for held in item.own.subnets().chain(&item.own.network_security_group_ids) {
            self.hold(&item.id, Relation::Blocks, held);
        }
        for address in item.own.reserved_ips() {
            self.hold(&item.id, Relation::Needs, address);
        }
        self.balancers.insert(item.id.as_str().into(), (flavour, Box::new(item)));
    }
}
