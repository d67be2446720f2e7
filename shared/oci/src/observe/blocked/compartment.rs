//! What is still in a compartment, in every region. Only the Search service lists all kinds at once.

use std::collections::HashSet;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;
use unsnag_cloud::CloudError;
use unsnag_core::{Presence, Relation, Resource, Role, ThinVec};

use super::Links;
use crate::Client;
use crate::client::Route;
use crate::endpoint::Service;
use crate::error::needing;
use crate::kind::Kind;
use crate::kinds::{COMPARTMENT, VCN};
use crate::model::Item;
use crate::observe::reading::{Reading, side_by_side};

const UNSEEN: &str = "kinds that OCI's Search does not index, or that these credentials may not inspect";
/// These go with what they belong to.
const ATTACHMENTS: [&str; 5] = ["vnic", "privateip", "vnicattachment", "volumeattachment", "bootvolumeattachment"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Found {
    identifier: String,
    resource_type: String,
    #[serde(default)]
    display_name: String,
    #[serde(default)]
    lifecycle_state: String,
}

impl Reading<'_> {
    pub(super) async fn trace_compartment<T>(&mut self, compartment: &Item<T>) {
        let id = compartment.id.as_str();
        self.update(id, |resource| resource.omissions.push(UNSEEN.to_owned()));
        let home = self.oci.client.endpoints.region.clone();
        let regions = self.oci.subscribed_regions().await.map_err(needing("inspect tenancies"));
        let mut regions = regions.map_err(|error| self.omit(id, "other regions", error)).unwrap_or_default();
        regions.retain(|region| *region != home);
        regions.insert(0, home.clone());

        // The networks come from their own lists, which are never behind, and give the order within each.
        let mut defaults = Vec::new();
        let vcns = self.list::<Links>(&VCN, &[id.to_owned()], &[]).await;
        self.mark_unread(id, vcns.unread);
        for vcn in vcns.items {
            self.add(&VCN, &vcn);
            self.hold(&vcn.id, Relation::Blocks, id);
            self.trace_vcn(&vcn).await;
            defaults.push(vcn.own);
        }

        let searches = side_by_side(regions.iter().map(|region| self.search(region, id)).collect()).await;
        let mut seen = HashSet::from([id.to_owned()]);
        for (region, search) in regions.iter().zip(searches) {
            let found =
                search.map_err(|error| self.omit(id, &format!("what is in {region}"), error)).unwrap_or_default();
            for found in found.into_iter().filter(|it| it.is_in_the_way() && seen.insert(it.identifier.clone())) {
                if !defaults.iter().any(|vcn| vcn.is_default(&found.identifier)) {
                    self.inventory.add(found.resource(Some(region).filter(|region| **region != home)));
                    self.hold(&found.identifier, Relation::Blocks, id);
                }
            }
        }
        let inside = self.inventory.resources.iter().filter(|it| it.place.as_deref() == Some(id));
        for resource in Vec::from_iter(inside.filter(|it| it.part_of.is_none()).map(|it| it.id.to_string())) {
            self.hold(&resource, Relation::Blocks, id);
        }
    }

    async fn search(&self, region: &str, compartment: &str) -> Result<Vec<Found>, CloudError> {
        let own = &self.oci.client;
        let client = Client::new(&own.platform, Arc::clone(&own.credentials), region)?;
        // The id goes into a query, so it may hold no quote.
        let id: String = compartment.chars().filter(|c| c.is_ascii_alphanumeric() || ".-_".contains(*c)).collect();
        let query = format!("query all resources where compartmentId = '{id}'");
        client.search(&Route::new(Service::Search, "resources"), &json!({"type": "Structured", "query": query})).await
    }
}

impl Found {
    fn is_in_the_way(&self) -> bool {
        !matches!(self.lifecycle_state.to_ascii_uppercase().as_str(), "DELETED" | "TERMINATED" | "DETACHED")
            && !ATTACHMENTS.contains(&self.resource_type.to_ascii_lowercase().as_str())
    }

    /// `region` is given if it is not the scope's.
    fn resource(&self, region: Option<&String>) -> Resource {
        let known = Kind::of_id(&self.identifier);
        let kind = known.map_or(self.resource_type.to_ascii_lowercase(), |kind| kind.name.to_owned());
        let name = if self.display_name.is_empty() { &self.identifier } else { &self.display_name };
        let name = region.map_or(name.clone(), |region| format!("{name} in {region}"));
        let is_leaving = matches!(self.lifecycle_state.to_ascii_uppercase().as_str(), "DELETING" | "TERMINATING");
        Resource {
            presence: if is_leaving { Presence::Leaving { since: None } } else { Presence::Settled },
            omissions: ThinVec::from_iter((known == Some(&COMPARTMENT)).then(|| "what is in it".to_owned())),
            ..Resource::new(self.identifier.as_str(), &kind, &name, Role::Other)
        }
    }
}
