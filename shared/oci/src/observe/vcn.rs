//! What holds a VCN, a route table or a gateway. All of it is the user's, so it is named and left.

use unsnag_core::{Relation, Resource, Role};

use super::blocked::Links;
use super::reading::Reading;
use crate::kind::Kind;
use crate::kinds::{DHCP_OPTIONS, GATEWAYS, NSG, ROUTE_TABLE, SECURITY_LIST, SUBNET, VLAN};
use crate::model::Item;

impl Reading<'_> {
    /// The refusal reads the same whatever remains, so every kind is listed.
    pub(super) async fn trace_vcn(&mut self, vcn: &Item<Links>) {
        let kinds = GATEWAYS.into_iter().chain([&SUBNET, &NSG, &SECURITY_LIST, &DHCP_OPTIONS, &ROUTE_TABLE]);
        for kind in Vec::from_iter(kinds) {
            for item in self.parts_of(kind, &vcn.id, &vcn.id).await {
                if !vcn.own.is_default(&item.id) {
                    self.add(kind, &item);
                    self.hold(&item.id, Relation::Blocks, &vcn.id);
                }
                let Links { security_list_ids, route_table_id, dhcp_options_id, .. } = &item.own;
                for used in security_list_ids.iter().chain(route_table_id).chain(dhcp_options_id) {
                    self.hold(&item.id, Relation::Blocks, used);
                }
                self.add_route_rules(&item);
                if *kind == SUBNET {
                    self.trace_subnet(&item).await;
                } else if *kind == NSG {
                    self.trace_group(&item).await;
                }
            }
        }
        for vlan in self.vlans(&vcn.id, &vcn.id).await {
            self.add(&VLAN, &vlan);
            for used in vlan.own.route_table_id.as_deref().into_iter().chain([vcn.id.as_str()]) {
                self.hold(&vlan.id, Relation::Blocks, used);
            }
        }
    }

    /// No step rests on these, so they are read only once. Few tenancies have the feature.
    async fn vlans(&mut self, vcn: &str, target: &str) -> Vec<Item<Links>> {
        let places = match self.oci.all_compartments().await {
            Ok(places) if self.read_request.earlier.is_none() => places,
            _ => return Vec::new(),
        };
        let mut vlans = Vec::new();
        for listing in self.try_list::<Links>(&VLAN, places, &[("vcnId", vcn)]).await {
            match listing {
                Ok(items) => vlans.extend(items.into_iter().filter(|item| !item.is_gone())),
                Err(error) => self.omit(target, "VLANs", error),
            }
        }
        vlans
    }

    pub(super) async fn trace_gateway(&mut self, gateway: &Item<Links>) {
        for table in self.parts_of(&ROUTE_TABLE, &gateway.own.vcn_id, &gateway.id).await {
            self.add_route_rules(&table);
        }
    }

    pub(super) async fn trace_route_table(&mut self, table: &Item<Links>) {
        self.hold_if_default(table).await;
        for kind in Vec::from_iter(GATEWAYS.into_iter().chain([&SUBNET, &VLAN])) {
            let users = match *kind == VLAN {
                true => self.vlans(&table.own.vcn_id, &table.id).await,
                false => self.parts_of(kind, &table.own.vcn_id, &table.id).await,
            };
            for user in users {
                if user.own.route_table_id.as_deref() == Some(&table.id) {
                    self.add(kind, &user);
                    let advice = format!(
                        "Give {} {} another route table first; unsnag does not choose one",
                        kind.name,
                        user.name()
                    );
                    self.hold(&user.id, Relation::Blocks, &table.id).advice = [advice].into();
                }
            }
        }
    }

    /// A failed listing leaves the target's holders unknown.
    async fn parts_of(&mut self, kind: &Kind, vcn: &str, target: &str) -> Vec<Item<Links>> {
        let listing = self.list_in_tenancy::<Links>(kind, &[("vcnId", vcn)]).await;
        self.mark_unread(target, listing.unread);
        listing.items
    }

    /// A rule has no id of its own, and holds the gateway that it points at.
    fn add_route_rules(&mut self, table: &Item<Links>) {
        for rule in &table.own.route_rules {
            if self.inventory.get(&rule.network_entity_id).is_none() {
                continue;
            }
            let id = format!("{}/routeRules/{}", table.id, rule.destination);
            let name = format!("to {} in {}", rule.destination, table.name());
            let place = Some(table.compartment_id.clone());
            let part_of = Some(table.id.as_str().into());
            self.inventory.add(Resource {
                place,
                part_of,
                ..Resource::new(id.as_str(), "route-rule", &name, Role::Other)
            });
            self.hold(&id, Relation::Blocks, &rule.network_entity_id);
        }
    }
}
