//! Finds what holds each resource that someone tried, or asked, to delete.

mod certificate;
mod compartment;

use std::collections::BTreeSet;

use serde::Deserialize;
use unsnag_cloud::{CloudError, ErrorKind};
use unsnag_core::{Relation, Resource, Role};

use super::reading::Reading;
use crate::kind::{Kind, Tracer};
use crate::kinds::{SUBNET, VCN};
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
        let plan_request = self.read_request.plan_request;
        let named = plan_request.blocked.iter().chain(plan_request.intents.iter().map(|intent| &intent.resource));
        // The id of a security rule or a route rule begins with its holder's.
        let whole = named.map(ToString::to_string).filter(|id| !id.contains('/'));
        whole.filter(|id| Kind::of_id(id).and_then(|kind| kind.tracer).is_some_and(|it| it != Tracer::Listed)).collect()
    }

    pub(super) async fn blocked_resources(&mut self) {
        for id in self.targets() {
            let Some(kind) = Kind::of_id(&id) else { continue };
            let Ok(Some(target)) = self.get::<Links>(kind, &id).await else { continue };
            self.add(kind, &target);
            match kind.tracer {
                Some(Tracer::Subnet) => self.trace_subnet(&target).await,
                Some(Tracer::SecurityGroup) => self.trace_group(&target).await,
                Some(Tracer::SecurityList) => self.trace_security_list(&target).await,
                Some(Tracer::RouteTable) => self.trace_route_table(&target).await,
                Some(Tracer::Vcn) => self.trace_vcn(&target).await,
                Some(Tracer::InstanceConfiguration) => self.trace_configuration(&target).await,
                Some(Tracer::Gateway) => self.trace_gateway(&target).await,
                Some(Tracer::Compartment) => Box::pin(self.trace_compartment(&target)).await,
                Some(Tracer::Certificate) => self.trace_certificate(&target).await,
                Some(Tracer::Listed) | None => {}
            }
        }
        self.untraced_resources().await;
    }

    /// Left out, they would be reported as gone. Added as a holder of something else, they would pass for free.
    async fn untraced_resources(&mut self) {
        let blocked = self.read_request.plan_request.blocked.iter().map(|id| id.as_str());
        for id in Vec::from_iter(blocked.filter(|id| id.starts_with("ocid1.") && !id.contains('/'))) {
            let why = match Kind::of_id(id).and_then(|kind| Some((kind, kind.tracer?))) {
                None => "unsnag does not trace what holds this kind",
                Some((kind, Tracer::Listed))
                    if self.inventory.get(id).is_none() && self.read_request.earlier.is_none() =>
                {
                    let Ok(Some(_)) = self.get::<Links>(kind, id).await else { continue };
                    "it is outside the scope, or not of a sort that unsnag lists"
                }
                Some(_) => continue,
            };
            self.inventory.add(Resource::new(
                id,
                Kind::of_id(id).map_or("resource", |kind| kind.name),
                id,
                Role::Other,
            ));
            self.mark_unread(id, Some(why.to_owned()));
        }
    }

    /// For a read that an older policy may not allow. Refused, it is an omission, which holds no step back.
    pub(super) fn omit(&mut self, target: &str, what: &str, error: CloudError) {
        if matches!(error.kind, ErrorKind::Forbidden | ErrorKind::NotFound) {
            let omission = format!("{what} ({error})");
            self.update(target, |it| it.omissions.extend((!it.omissions.contains(&omission)).then_some(omission)));
        } else {
            let why = self.gaps.note(what.to_owned(), error);
            self.mark_unread(target, Some(why));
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
