//! Describes each Compute Engine resource in the planner's terms.

use std::collections::{BTreeSet, HashMap};

use unsnag_cloud::ReadRequest;
use unsnag_core::{
    Claim, ClusterState, KEEP_MARK, Presence, Protection, RELEASE_MARK, Resource, ResourceId, Role, Text, ThinVec,
    Usage, WorkloadRef, Workloads,
};

use super::cluster_index::ClusterIndex;
use super::listings::Listings;
use super::ownership::{Attribution, Ownership};
use super::prices;
use super::traffic::{Traffic, redirect, traffic};
use crate::change::offer;
use crate::item::Item;
use crate::kind::Kind;
use crate::link::Link;
use crate::location::Location;
use crate::naming::ids::NodeId;
use crate::naming::owner::{Description, Scheme};
use crate::naming::{is_fleets, is_managed_certificate};

/// The Terraform provider puts it on what it creates.
const TERRAFORM_LABEL: &str = "goog-terraform-provisioned";

pub(super) fn describe(listings: &Listings, ownership: &Ownership<'_>, cluster_index: &ClusterIndex) -> Vec<Resource> {
    let mut hiding = cluster_index.living().filter(|it| !matches!(it.state, ClusterState::Alive(Workloads::Listed(_))));
    let hiding =
        hiding.next().map(|it| format!("it has backends, and may be cluster {}'s, which was not read", it.name));
    let any_cluster_lives = cluster_index.living().next().is_some();
    // Most parts of an external load balancer are in no network, but its firewall rules are.
    let in_network = |item: &Item| Some((network_key(ownership.of(&item.link)?)?, network(item)?));
    let networks: HashMap<_, _> = listings.all().filter_map(in_network).collect();
    let describe = |item: &Item| {
        let is_gateways = listings.signs(&item.link).is_some_and(|signs| signs.scheme == Scheme::Gateway);
        let attribution = ownership.of(&item.link);
        let mut resource = plain(item);
        resource.claim = attribution.map_or(Claim::Foreign, Attribution::claim);
        resource.unread =
            item.kind.users().iter().find_map(|kind| listings.hole(*kind, &item.link.place)).map(Into::into);
        if let Some(attribution) = attribution {
            let traffic = traffic(listings, item);
            resource.usage.redirects_to = redirect(listings, item).map(Into::into);
            resource.usage.retargeted = attribution.is_opened_to_others || !is_gateways && is_retargeted(item);
            resource.usage.adoptable = is_managed_certificate(item);
            resource.usage.custom_name = Description::is_prose(item);
            let description = Description::of(item);
            resource.workload_name =
                description.get("kubernetes.io/ingress-name").or(description.service()).map(Into::into);
            resource.tied = attribution.tied;
            if item.kind != Kind::Disk {
                resource.network =
                    resource.network.or_else(|| networks.get(network_key(attribution)?).cloned().map(Into::into));
            }
            let doubt = match traffic {
                _ if is_gateways && attribution.cluster.is_none() && any_cluster_lives => {
                    Some("it is a Gateway's, and does not name its cluster")
                }
                Traffic::Flows if !attribution.is_gkes => hiding.as_deref(),
                Traffic::Unread(why) => Some(why),
                _ => None,
            };
            resource.unread = resource.unread.or(doubt.or(hidden_evidence(listings, item)).map(Into::into));
        }
        resource
    };
    listings.all().filter(|item| is_described(listings, item)).map(describe).collect()
}

/// The controllers aim a rule at their nodes' tag and nothing else. With no tag it is for a service account, or for all.
fn is_retargeted(item: &Item) -> bool {
    let tags = &item.fields.target_tags;
    let of_gke = tags.iter().filter(|tag| NodeId::of_tag(tag).is_some()).count();
    item.kind == Kind::Firewall && (tags.is_empty() || (1..tags.len()).contains(&of_gke))
}

fn is_described(listings: &Listings, item: &Item) -> bool {
    item.kind.is_inventoried() || listings.signs(&item.link).is_some()
}

pub(super) fn offer_removals(
    listings: &Listings,
    read_request: ReadRequest<'_>,
    candidates: &BTreeSet<ResourceId>,
    resources: &mut [Resource],
) {
    for resource in resources.iter_mut().filter(|it| read_request.needs_removal(it, candidates)) {
        let item = Link::parse(resource.id.as_str()).and_then(|link| listings.item(&link));
        resource.removal = item.filter(|item| is_described(listings, item)).and_then(offer).map(Box::new);
    }
}

fn network_key(attribution: &Attribution) -> Option<&str> {
    match (&attribution.cluster, &attribution.workload) {
        (Some(cluster), _) => Some(cluster.as_str()),
        (None, Some(WorkloadRef::Uid(uid))) => Some(uid.as_str()),
        (None, _) => None,
    }
}

fn network(item: &Item) -> Option<String> {
    item.used(Kind::Network).next().map(ToString::to_string)
}

fn usage(item: &Item) -> Usage {
    // An IPv6 rule gives its range.
    let address = item.fields.ip_address.split('/').next().filter(|address| !address.is_empty());
    // Nodes and volumes inherit the labels of a cluster that Terraform made.
    let is_terraforms = item.has_label(TERRAFORM_LABEL) && !matches!(item.kind, Kind::Disk | Kind::Instance);
    let shortest = |address: &str| address.parse::<std::net::IpAddr>().map_or(address.to_owned(), |it| it.to_string());
    let managed_by = is_terraforms.then(|| "Terraform".to_owned());
    Usage {
        addresses: ThinVec::from_iter(address.map(shortest).map(Text::from)),
        managed_by: managed_by.map(Into::into),
        connected: item.has_consumer(),
        fleet_wide: is_fleets(item),
        ..Usage::default()
    }
}

/// As a resource that nobody claims and that unsnag does not remove.
pub(super) fn plain(item: &Item) -> Resource {
    Resource {
        incarnation: Some(item.fields.id.clone()),
        place: Some(item.link.place.to_string().into()),
        aliases: [&item.fields.id, &item.fields.address].into_iter().filter(|it| !it.is_empty()).cloned().collect(),
        network: network(item).map(Into::into),
        usage: usage(item),
        created: item.fields.creation_timestamp,
        presence: match item.fields.status.as_str() {
            Some("RESERVING" | "CREATING" | "RESTORING") => Presence::Creating,
            _ => Presence::Settled,
        },
        protection: item.says(KEEP_MARK).then_some(Protection::KeepMark),
        monthly_usd: prices::monthly_usd(item),
        ..Resource::new(item.id.clone(), item.kind.word(), item.name(), role(item))
    }
}

fn role(item: &Item) -> Role {
    let fields = &item.fields;
    match item.kind {
        Kind::ForwardingRule => Role::Balancer,
        Kind::Address => {
            // A range for peering, NAT or a managed service can be in use and still show no user.
            let for_endpoints = matches!(fields.purpose.as_str(), "" | "GCE_ENDPOINT" | "SHARED_LOADBALANCER_VIP");
            Role::Address {
                known_as: [item.name(), &fields.address]
                    .into_iter()
                    .filter(|it| !it.is_empty())
                    .map(Into::into)
                    .collect(),
                in_use: fields.status == "IN_USE" || !fields.users.is_empty() || !for_endpoints,
                opted_in: item.has_label(RELEASE_MARK),
            }
        }
        Kind::Disk => Role::Data { handle: item.name().to_owned(), in_use: !fields.users.is_empty() },
        _ => Role::Other,
    }
}

/// Firewall rules say whose a resource is, a route may lead to an internal rule, and a node keeps its route.
fn hidden_evidence<'a>(listings: &'a Listings, item: &Item) -> Option<&'a str> {
    let further = match item.kind {
        Kind::ForwardingRule if !item.is_external() => listings.hole(Kind::Route, &Location::Global),
        Kind::Route => listings.hole(Kind::Instance, &Location::Global),
        _ => None,
    };
    listings.hole(Kind::Firewall, &Location::Global).or(further)
}
