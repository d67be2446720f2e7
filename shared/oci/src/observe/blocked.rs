//! Finds what holds each resource that someone tried, or asked, to delete.

use std::collections::BTreeSet;

use serde::Deserialize;
use unsnag_core::Relation;

use super::reading::Reading;
use crate::kind::{INSTANCE_CONFIGURATION, Kind, NSG, ROUTE_TABLE, SECURITY_LIST, SUBNET, VCN};
use crate::model::Item;

/// The fields by which the parts of a network name each other. Each kind has only some.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Links {
    pub vcn_id: String,
    pub security_list_ids: Vec<String>,
    pub route_table_id: Option<String>,
    pub dhcp_options_id: Option<String>,
    pub route_rules: Vec<RouteRule>,
    default_security_list_id: Option<String>,
    default_route_table_id: Option<String>,
    default_dhcp_options_id: Option<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct RouteRule {
    pub destination: String,
    pub network_entity_id: String,
}

impl Links {
    pub(super) fn is_default(&self, id: &str) -> bool {
        [&self.default_security_list_id, &self.default_route_table_id, &self.default_dhcp_options_id]
            .into_iter()
            .any(|default| default.as_deref() == Some(id))
    }
}

impl Reading<'_> {
    pub(super) fn targets(&self) -> BTreeSet<String> {
        let brief = self.look.brief;
        let named = brief.blocked.iter().chain(brief.intents.iter().map(|intent| &intent.resource));
        // The id of a security rule or a route rule begins with its holder's.
        let whole = named.map(ToString::to_string).filter(|id| !id.contains('/'));
        whole.filter(|id| Kind::of_id(id).is_some_and(Kind::can_be_blocked)).collect()
    }

    pub(super) async fn blocked_resources(&mut self) {
        for id in self.targets() {
            let Some(kind) = Kind::of_id(&id) else { continue };
            let Ok(Some(target)) = self.get::<Links>(kind, &id).await else { continue };
            self.add(kind, &target);
            match kind {
                _ if *kind == SUBNET => self.trace_subnet(&target).await,
                _ if *kind == NSG => self.trace_group(&target).await,
                _ if *kind == SECURITY_LIST => self.trace_security_list(&target).await,
                _ if *kind == ROUTE_TABLE => self.trace_route_table(&target).await,
                _ if *kind == VCN => self.trace_vcn(&target).await,
                _ if *kind == INSTANCE_CONFIGURATION => self.trace_configuration(&target).await,
                _ => self.trace_gateway(&target).await,
            }
        }
    }

    /// The subnets of the target's VCN, wherever they are.
    pub(super) async fn subnets_beside(&mut self, target: &Item<Links>) -> Vec<Item<Links>> {
        let listing = self.list_in_tenancy(&SUBNET, &[("vcnId", &target.own.vcn_id)]).await;
        self.mark_unread(&target.id, listing.unread);
        listing.items
    }

    /// A VCN's default list or table goes only with the VCN.
    pub(super) async fn hold_if_default(&mut self, target: &Item<Links>) {
        match self.get::<Links>(&VCN, &target.own.vcn_id).await {
            Ok(Some(vcn)) if vcn.own.is_default(&target.id) => {
                self.add(&VCN, &vcn);
                self.hold(&vcn.id, Relation::Blocks, &target.id);
            }
            Ok(_) => {}
            Err(why) => self.mark_unread(&target.id, Some(why)),
        }
    }
}
