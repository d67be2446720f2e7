//! Compartments, regions and availability domains.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::error::{Error, Result};
use super::kind::Kind;
use super::routes::{Operation, Routes};
use super::{HOME_REGION, Oci, ids, resources, store};
use crate::json::Fields;
use crate::wire::Reply;

pub(super) fn routes(routes: &mut Routes) {
    routes.list(Kind::Compartment, list_compartments);
    routes.get(Kind::Compartment);
    routes.add(Kind::Compartment, "GET /tenancies/{id}", "GetTenancy", get_tenancy);
    routes.add(Kind::Compartment, "GET /tenancies/{id}/regionSubscriptions", "ListRegionSubscriptions", list_regions);
    routes.add(Kind::Compartment, "GET /availabilityDomains", "ListAvailabilityDomains", list_availability_domains);
}

impl Oci {
    pub(super) fn require_compartment(&mut self, id: &str) -> Result<()> {
        if self.defaults.any_compartment_exists && id.starts_with("ocid1.") {
            self.imply_compartment(id);
        }
        self.store.find(Kind::Compartment, HOME_REGION, id).map(drop).ok_or_else(Error::not_found)
    }

    /// The compartment that a list call asks for.
    pub(super) fn listed_compartment<'a>(&mut self, operation: &'a Operation) -> Result<&'a str> {
        let id = operation.required_parameter("compartmentId")?;
        self.require_compartment(id).map(|()| id)
    }

    fn in_any_collection(&self) -> impl Iterator<Item = &Value> {
        Kind::ALL.iter().flat_map(|kind| self.store.entries(*kind)).map(|entry| &entry.value)
    }
}

fn list_compartments(oci: &mut Oci, operation: &Operation) -> Result {
    let parent = oci.listed_compartment(operation)?;
    let whole_tree =
        operation.request.parameter("compartmentIdInSubtree").is_some_and(|it| it.eq_ignore_ascii_case("true"));
    if whole_tree && parent != oci.tenancy {
        return Err(Error::invalid("compartmentId must be the tenancy when compartmentIdInSubtree is true."));
    }
    let accessible_only = match operation.request.parameter("accessLevel") {
        None | Some("ANY") => false,
        Some("ACCESSIBLE") => true,
        Some(_) => return Err(Error::invalid("accessLevel must be ANY or ACCESSIBLE.")),
    };
    let compartments = oci.store.entries(Kind::Compartment).filter(|entry| {
        let compartment = &entry.value;
        compartment.id() != oci.tenancy
            && (whole_tree || compartment["compartmentId"] == parent)
            && !(accessible_only && compartment["isAccessible"] == false)
            && resources::passes_filters(operation, compartment)
    });
    oci.page(operation, compartments.map(|entry| (entry.position, entry)), resources::shown)
}

fn get_tenancy(oci: &mut Oci, operation: &Operation) -> Result {
    require_tenancy(oci, operation)?;
    Ok(Reply::ok(json!({"id": oci.tenancy, "name": operation.resource["name"], "homeRegionKey": "IAD"})))
}

fn list_regions(oci: &mut Oci, operation: &Operation) -> Result {
    require_tenancy(oci, operation)?;
    let regions: BTreeSet<_> = oci.in_any_collection().map(store::region_of).chain([HOME_REGION]).collect();
    let subscription = |region| {
        let key = ids::short_region(region).to_uppercase();
        json!({"regionName": region, "regionKey": key, "status": "READY", "isHomeRegion": region == HOME_REGION})
    };
    Ok(Reply::ok(regions.into_iter().map(subscription).collect()))
}

fn list_availability_domains(oci: &mut Oci, operation: &Operation) -> Result {
    let compartment = oci.listed_compartment(operation)?;
    let usual = ids::availability_domain(operation.region);
    let in_region = oci.in_any_collection().filter(|resource| store::region_of(resource) == operation.region);
    let names: BTreeSet<_> =
        in_region.filter_map(|it| it["availabilityDomain"].as_str()).chain([usual.as_str()]).collect();
    let domain = |name| {
        let id = format!("ocid1.availabilitydomain.oc1..{}", &ids::hash(name)[..60]);
        json!({"name": name, "id": id, "compartmentId": compartment})
    };
    Ok(Reply::ok(names.into_iter().map(domain).collect()))
}

fn require_tenancy(oci: &Oci, operation: &Operation) -> Result<()> {
    if operation.id() == oci.tenancy { Ok(()) } else { Err(Error::not_found()) }
}
