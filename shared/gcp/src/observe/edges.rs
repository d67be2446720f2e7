//! What holds what. The order of deletion follows from this alone.

use std::collections::{BTreeMap, HashMap, HashSet};

use unsnag_core::{Claim, ClusterId, ClusterState, Edge, Inventory, PlanRequest, Relation, ResourceId};

use super::listings::Listings;
use super::ownership::Ownership;
use super::prices;
use crate::item::Item;
use crate::kind::Kind;
use crate::link::Link;
use crate::naming::owner::{NamedOwner, Scheme, Signs};

/// One edge to a pair: the first that is added, so the strongest come first.
#[derive(Default)]
struct Edges<'a>(BTreeMap<(ResourceId, &'a Link), Relation>);

impl<'a> Edges<'a> {
    fn add(&mut self, user: &Link, relation: Relation, used: &'a Link) {
        self.0.entry((user.id(), used)).or_insert(relation);
    }
}

pub(super) fn add(
    listings: &Listings,
    ownership: &Ownership<'_>,
    plan_request: &PlanRequest,
    inventory: &mut Inventory,
) {
    let present: HashSet<&ResourceId> = inventory.resources.iter().map(|resource| &resource.id).collect();
    let living: HashSet<&ClusterId> =
        inventory.clusters.iter().filter(|it| it.state.is_living()).map(|it| &it.id).collect();
    let mut edges = Edges::default();
    for item in listings.all().filter(|item| present.contains(&item.id)) {
        references(item, &mut edges);
        // No controller removes what a living instance still relies on.
        let node = item.used(Kind::Instance).find(|node| item.kind == Kind::Route && listings.item(node).is_some());
        // A living cluster's nodes carry the tag of each Service's rule, whether or not that Service lives.
        let clusterless = ownership
            .of(&item.link)
            .is_some_and(|attribution| !attribution.cluster.as_ref().is_some_and(|id| living.contains(id)));
        if let Some(instance) = node.or(listings.target_of(item).filter(|_| clusterless)) {
            edges.add(instance, Relation::Needs, &item.link);
        }
    }
    by_address(listings, &mut edges);
    gateways(listings, &mut edges);
    let going = inventory
        .clusters
        .iter()
        .filter(|it| matches!(it.state, ClusterState::Gone(_)) || !plan_request.gone.is_empty());
    firewalls(listings, ownership, &going.map(|cluster| &cluster.id).collect(), &mut edges);

    let idling: HashSet<ResourceId> = (edges.0.keys())
        .filter(|(_, used)| {
            listings.signs(used).is_none() && listings.item(used).is_some_and(prices::is_billed_when_idle)
        })
        .map(|(user, _)| user.clone())
        .collect();
    let shared = |id: ResourceId| present.get(&id).map_or(id, |&known| known.clone());
    let edges =
        edges.0.into_iter().map(|((user, used), relation)| Edge::new(shared(user), relation, shared(used.id())));
    let edges: Vec<Edge> = edges.filter(|edge| present.contains(&edge.used)).collect();
    inventory.edges.extend(edges);
    for rule in inventory.resources.iter_mut().filter(|it| it.claim != Claim::Foreign && idling.contains(&it.id)) {
        rule.advice.push(format!(
            "Its reserved address stays, and costs about ${:.2} a month while idle",
            prices::IDLE_ADDRESS
        ));
    }
}

fn references<'a>(item: &'a Item, edges: &mut Edges<'a>) {
    let fields = &item.fields;
    // These come and go with their network.
    let automatic = item.kind == Kind::Route
        && (item.name().starts_with("default-route-")
            || !(fields.next_hop_network.is_empty() && fields.next_hop_peering.is_empty()));
    if automatic || item.kind == Kind::Network {
        return;
    }
    // A pool or a route may name an instance that is long gone.
    for used in item.uses.iter().filter(|link| !matches!(link.kind(), Some(Kind::Instance | Kind::Disk))) {
        edges.add(
            &item.link,
            if used.kind() == Some(Kind::Address) { Relation::Needs } else { Relation::Blocks },
            used,
        );
    }
    // These also name users of kinds that unsnag does not read, and in other projects.
    for user in fields.users.iter().chain(fields.used_by.iter().map(|user| &user.reference)) {
        let id = Link::parse(user).map_or_else(|| user.as_str().into(), |link| link.id());
        edges.0.entry((id, &item.link)).or_insert(Relation::Needs);
    }
}

/// A rule names its address, and a route its internal load balancer, by number. Google lets either be deleted.
fn by_address<'a>(listings: &'a Listings, edges: &mut Edges<'a>) {
    let mut rules: HashMap<&str, Vec<&Item>> = HashMap::new();
    for rule in listings.of_kind(Kind::ForwardingRule).filter(|rule| !rule.fields.ip_address.is_empty()) {
        // An IPv6 rule gives its range.
        rules.entry(rule.fields.ip_address.split('/').next().unwrap_or_default()).or_default().push(rule);
    }
    let at = |number: &str| rules.get(number).into_iter().flatten().copied();
    for address in listings.of_kind(Kind::Address) {
        for rule in at(&address.fields.address).filter(|rule| rule.link.place.reaches(&address.link.place)) {
            edges.add(&rule.link, Relation::Needs, &address.link);
        }
    }
    // A controller's rule has a firewall rule of its own, and one made by hand may rely on another's.
    for firewall in listings.of_kind(Kind::Firewall) {
        let numbers = firewall.fields.destination_ranges.iter().filter_map(|range| range.split('/').next());
        for rule in numbers.flat_map(at).filter(|rule| listings.signs(&rule.link).is_none()) {
            edges.add(&rule.link, Relation::Needs, &firewall.link);
        }
    }
    for route in listings.of_kind(Kind::Route) {
        at(&route.fields.next_hop_ilb).for_each(|rule| edges.add(&route.link, Relation::Needs, &rule.link));
    }
}

/// A Gateway's firewall rule lets in the probes of every Gateway whose name begins like its own.
fn gateways<'a>(listings: &'a Listings, edges: &mut Edges<'a>) {
    let start = |item: &'a Item| Vec::from_iter(item.name().splitn(3, '-').take(2));
    let parts = listings.signed().filter(|(_, signs)| signs.scheme == Scheme::Gateway).map(|(item, _)| item);
    let (firewalls, parts): (Vec<_>, Vec<_>) = parts.partition(|item| item.kind == Kind::Firewall);
    for part in parts.into_iter().filter(|item| item.kind == Kind::BackendService) {
        for firewall in firewalls.iter().filter(|firewall| start(firewall) == start(part)) {
            edges.add(&part.link, Relation::Needs, &firewall.link);
        }
    }
}

/// Firewall rules go last: what they let traffic into needs them, and they are the evidence of whose that is.
fn firewalls<'a>(
    listings: &'a Listings,
    ownership: &Ownership<'_>,
    going: &HashSet<&ClusterId>,
    edges: &mut Edges<'a>,
) {
    let mut of_service: HashMap<_, Vec<&Link>> = HashMap::new();
    let mut of_cluster: HashMap<&ClusterId, Vec<(&Link, Scheme)>> = HashMap::new();
    // What a shared rule lets in goes by names, since a restored Service can make its parts another cluster's.
    let mut of_probes: BTreeMap<&str, Vec<&Link>> = BTreeMap::new();
    let mut of_naming_id: HashMap<&str, Vec<&Link>> = HashMap::new();
    let cluster_of = |item: &Item| ownership.of(&item.link)?.cluster.as_ref();
    for (firewall, signs) in listings.signed().filter(|(item, _)| item.kind == Kind::Firewall) {
        match (service(signs), cluster_of(firewall)) {
            (Some(service), _) => of_service.entry(service).or_default().push(&firewall.link),
            (None, Some(cluster)) => of_cluster.entry(cluster).or_default().push((&firewall.link, signs.scheme)),
            (None, None) => {}
        }
        match signs.scheme {
            Scheme::Service if service(signs).is_none() => {
                of_probes.entry(firewall.name()).or_default().push(&firewall.link);
            }
            Scheme::Ingress => {
                for id in &signs.naming_ids {
                    of_naming_id.entry(id).or_default().push(&firewall.link);
                }
            }
            Scheme::Service | Scheme::Gateway | Scheme::Cluster => {}
        }
    }

    for (item, signs) in listings.signed().filter(|(item, _)| !matches!(item.kind, Kind::Firewall | Kind::Disk)) {
        let own = service(signs).and_then(|service| of_service.get(&service)).map_or(&[][..], Vec::as_slice);
        let relation = match item.kind {
            Kind::ForwardingRule => Relation::Needs,
            // These may be kept for reasons of their own, which are none for keeping a port open.
            Kind::Address | Kind::EndpointGroup => Relation::Precedes,
            _ => Relation::ProvenBy,
        };
        own.iter().for_each(|firewall| edges.add(&item.link, relation, firewall));

        if matches!(item.kind, Kind::HealthCheck | Kind::HttpHealthCheck) {
            let named_after = of_probes.range(item.name()..).take_while(|(name, _)| name.starts_with(item.name()));
            for firewall in named_after.flat_map(|(_, firewalls)| firewalls) {
                edges.add(&item.link, Relation::Needs, firewall);
            }
        }
        let serves_ingresses = signs.scheme == Scheme::Ingress && item.kind.carries_traffic();
        if serves_ingresses {
            for firewall in signs.naming_ids.iter().filter_map(|id| of_naming_id.get(id.as_str())).flatten() {
                edges.add(&item.link, Relation::Needs, firewall);
            }
        }

        let Some(cluster) = cluster_of(item) else { continue };
        let shared = of_cluster.get(cluster).map_or(&[][..], Vec::as_slice);
        for &(firewall, scheme) in shared {
            if scheme == Scheme::Ingress && serves_ingresses {
                edges.add(&item.link, Relation::Needs, firewall);
            } else if going.contains(cluster) {
                edges.add(&item.link, Relation::Precedes, firewall);
            }
        }
        // With no rule of the whole cluster's left, the Service's own are the evidence for its shared parts too.
        let parts = item.uses.iter().filter(|part| listings.signs(part).is_some_and(|signs| signs.owner.is_none()));
        for part in parts.filter(|_| shared.is_empty() && going.contains(cluster)) {
            own.iter().for_each(|firewall| edges.add(part, Relation::Precedes, firewall));
        }
    }
}

/// What the parts of one Service's load balancer have in common.
fn service(signs: &Signs) -> Option<(&str, &str)> {
    match signs.owner.as_ref().filter(|_| signs.scheme == Scheme::Service)? {
        NamedOwner::Uid(uid) => Some(("", uid.as_str())),
        NamedOwner::Service(name) => Some((signs.naming_ids.first()?, name)),
        NamedOwner::Ingress { .. } => None,
    }
}
