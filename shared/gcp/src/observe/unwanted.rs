//! The parts that an Ingress leaves behind when its Service lives on.

use std::collections::{HashMap, HashSet};

use unsnag_cloud::ReadRequest;
use unsnag_core::{ClusterId, ClusterState, Inventory, WorkloadKind, WorkloadRef, Workloads};

use super::listings::Listings;
use super::ownership::Ownership;
use crate::item::Item;
use crate::kind::Kind;
use crate::link::Link;
use crate::naming::is_managed_certificate;
use crate::naming::owner::Scheme;

pub(super) const DEFAULT_BACKEND: &str = "kube-system/default-http-backend";

/// The Services of one cluster that something still wants parts for.
struct Wanted<'a> {
    by_ingress: HashSet<&'a str>,
    standalone: HashSet<&'a str>,
}

pub(super) fn mark(
    listings: &Listings,
    ownership: &Ownership<'_>,
    read_request: ReadRequest<'_>,
    inventory: &mut Inventory,
) {
    let mut wanted: HashMap<&ClusterId, Wanted<'_>> = HashMap::new();
    for cluster in inventory.clusters.iter().filter(|cluster| cluster.state.was_read()) {
        let ClusterState::Alive(Workloads::Listed(list)) = &cluster.state else { continue };
        let by_ingress =
            list.items.iter().flat_map(|it| &it.backends).map(String::as_str).chain([DEFAULT_BACKEND]).collect();
        let standalone = list.items.iter().filter(|it| it.has_standalone_groups).map(|it| it.name.as_str()).collect();
        wanted.insert(&cluster.id, Wanted { by_ingress, standalone });
    }
    let in_use: HashSet<&Link> = listings.all().flat_map(|item| &item.uses).collect();
    let is_ingresses = |item: &Item| listings.signs(&item.link).is_some_and(|signs| signs.scheme == Scheme::Ingress);
    let backends = listings.of_kind(Kind::BackendService).filter(|it| is_ingresses(it));
    let mut behind_ingress: HashSet<_> = backends.flat_map(|it| it.used(Kind::EndpointGroup)).map(Link::id).collect();
    // Its backend service may have gone earlier in this run.
    behind_ingress.extend(
        read_request.earlier.iter().flat_map(|it| &it.resources).filter(|it| it.unwanted).map(|it| it.id.clone()),
    );
    let is_unwanted = |item: &Item| {
        let attribution = ownership.of(&item.link)?;
        let wanted = wanted.get(attribution.cluster.as_ref()?)?;
        let service = match &attribution.workload {
            Some(WorkloadRef::Named(WorkloadKind::Service, name)) => Some(name.as_str()),
            _ => None,
        };
        let is_named = |service| wanted.by_ingress.contains(service);
        Some(match (item.kind, service) {
            (Kind::EndpointGroup, Some(it)) => {
                behind_ingress.contains(&item.id) && !is_named(it) && !wanted.standalone.contains(it)
            }
            _ if !is_ingresses(item) || is_managed_certificate(item) => false,
            (Kind::BackendService | Kind::HealthCheck | Kind::HttpHealthCheck, Some(service)) => !is_named(service),
            (Kind::HealthCheck | Kind::HttpHealthCheck | Kind::Certificate, None) => !in_use.contains(&item.link),
            _ => false,
        })
    };
    let unwanted = listings.signed().filter(|(item, _)| is_unwanted(item) == Some(true));
    let unwanted: HashSet<_> = unwanted.map(|(item, _)| &item.id).collect();
    for resource in &mut inventory.resources {
        resource.unwanted = unwanted.contains(&resource.id);
    }
}
