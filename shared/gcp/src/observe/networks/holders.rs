//! Holders of kinds that unsnag never deletes. They are listed only when something that they can hold is blocked.

use std::collections::{BTreeSet, HashMap, HashSet};

use futures::future::join_all;
use serde_json::Value;
use unsnag_cloud::{CloudError, ErrorKind};
use unsnag_core::{Edge, Inventory, KEEP_MARK, Protection, Relation, Resource, ResourceId, Role};

use super::connectors;
use crate::Gcp;
use crate::client::Api;
use crate::error::needing;
use crate::kind::Kind;
use crate::link::Link;
use crate::location::is_segment;
use crate::observe::listings::Listings;
use crate::observe::networks::connectors::Holder;

/// The listing, the word in reports, and whether it can hold a load balancer's part as well as a network.
const KINDS: [(&str, &str, bool); 10] = [
    ("aggregated/instanceGroupManagers", "managed-instance-group", true),
    ("aggregated/serviceAttachments", "service-attachment", true),
    ("aggregated/packetMirrorings", "packet-mirroring", true),
    ("global/targetGrpcProxies", "target-grpc-proxy", true),
    ("aggregated/networkAttachments", "network-attachment", false),
    ("aggregated/vpnGateways", "vpn-gateway", false),
    ("aggregated/targetVpnGateways", "target-vpn-gateway", false),
    ("aggregated/vpnTunnels", "vpn-tunnel", false),
    ("aggregated/interconnectAttachments", "interconnect-attachment", false),
    ("aggregated/targetInstances", "target-instance", false),
];
/// Free text, and links that point the other way.
const NOT_USES: [&str; 8] = [
    "selfLink",
    "selfLinkWithId",
    "description",
    "connectedEndpoints",
    "connectionEndpoints",
    "consumerAcceptLists",
    "tunnels",
    "forwardingRules",
];

fn is_part(link: &Link) -> bool {
    !matches!(link.collection.as_str(), "firewalls" | "routes" | "addresses")
}

fn is_network(link: &Link) -> bool {
    matches!(link.collection.as_str(), "networks" | "subnetworks")
}

pub(super) async fn add(
    gcp: &Gcp,
    targets: &[Link],
    listings: &Listings,
    inventory: &mut Inventory,
) -> Result<(), CloudError> {
    let mut reads = Vec::new();
    for (listing, word, holds_parts) in KINDS {
        let held = Vec::from_iter(targets.iter().filter(|it| is_network(it) || holds_parts && is_part(it)));
        let is_listed =
            Kind::of_collection(collection(listing)).is_some_and(|it| it.is_inventoried() && !listings.lacks_some(it));
        let projects = gcp.projects.iter().filter(|_| !held.is_empty() && !is_listed);
        reads.extend(projects.map(|project| (project, listing, word, held.clone())));
    }
    let lists =
        join_all(Vec::from_iter(reads.iter().map(|(project, listing, word, _)| list(gcp, project, listing, word))));
    let mut lists: Vec<_> = (reads.iter().zip(lists.await))
        .map(|((project, listing, _, held), list)| (collection(listing), project.as_str(), held.clone(), list))
        .collect();
    let networks = Vec::from_iter(targets.iter().filter(|target| is_network(target)));
    for project in gcp.projects.iter().filter(|_| !networks.is_empty()) {
        lists.push(("connectors", project, networks.clone(), connectors::list(gcp, project, &networks).await));
    }
    for network in networks.iter().filter(|it| it.collection == "networks" && listings.item(it).is_some()) {
        lists.push(("peerings", &network.project, vec![network], attached_to(gcp, network, listings).await));
    }

    let mut holders = Vec::new();
    for (collection, project, held, list) in lists {
        match list {
            Ok(list) => holders.extend(list),
            Err(error) => note(&format!("the {collection} of project {project}"), error, &held, inventory)?,
        }
    }
    link(in_the_way(targets, holders, listings), listings, inventory);
    Ok(())
}

fn collection(listing: &str) -> &str {
    listing.rsplit('/').next().unwrap_or(listing)
}

/// An older role does not allow these reads. That must not stop the work that it does allow.
fn note(what: &str, error: CloudError, held: &[&Link], inventory: &mut Inventory) -> Result<(), CloudError> {
    let held: HashSet<_> = held.iter().map(|link| link.id()).collect();
    let held = inventory.resources.iter_mut().filter(|resource| held.contains(&resource.id));
    match error.kind {
        ErrorKind::Credentials => return Err(error),
        ErrorKind::Forbidden => {
            let why = error.hint.as_deref().unwrap_or(&error.message);
            held.for_each(|resource| resource.omissions.push(format!("{what} ({why})")));
        }
        _ => {
            held.filter(|it| it.unread.is_none()).for_each(|it| it.unread = Some(format!("{what} could not be read")));
            inventory.gaps.push(error.into_gap(what));
        }
    }
    Ok(())
}

async fn list(gcp: &Gcp, project: &str, listing: &str, word: &str) -> Result<Vec<Holder>, CloudError> {
    let mut holders = Vec::new();
    let take = |page: Value| {
        let scopes = Vec::from_iter(page["items"].as_object().into_iter().flat_map(|scopes| scopes.values()));
        let mut warnings = scopes.iter().copied().chain([&page]).filter_map(|it| it.get("warning"));
        if warnings.any(|it| it["code"] != "NO_RESULTS_ON_PAGE") || page["unreachables"].get(0).is_some() {
            return Err(
                CloudError::new(ErrorKind::Transient, "Google's list is incomplete").with_hint("Try again later")
            );
        }
        let lists = scopes.iter().map(|scope| &scope[collection(listing)]).chain([&page["items"]]);
        for item in lists.filter_map(Value::as_array).flatten() {
            let lacking = || CloudError::new(ErrorKind::Permanent, format!("a {word} lacks its selfLink"));
            let link = item["selfLink"].as_str().and_then(Link::parse).ok_or_else(lacking)?;
            let mut uses = BTreeSet::new();
            collect_uses(item, &mut uses);
            let is_kept = item["description"].as_str().is_some_and(|it| it.to_ascii_lowercase().contains(KEEP_MARK))
                || item["labels"].get(KEEP_MARK).is_some();
            let protection = is_kept.then_some(Protection::KeepMark);
            holders.push(Holder {
                resource: Resource { protection, ..Resource::new(link.id(), word, &link.name, Role::Other) },
                uses: uses.into_iter().collect(),
                makes: item["baseInstanceName"].as_str().map(|base| format!("{base}-")),
            });
        }
        Ok(())
    };
    let read = gcp.client.each_page(Api::Compute, &format!("projects/{project}/{listing}"), take).await;
    read.map_err(needing(&format!("compute.{}.list", collection(listing))))?;
    Ok(holders)
}

fn collect_uses(json: &Value, uses: &mut BTreeSet<ResourceId>) {
    match json {
        Value::String(text) => uses.extend(Link::parse(text).map(|link| link.id())),
        Value::Array(items) => items.iter().for_each(|item| collect_uses(item, uses)),
        Value::Object(fields) => (fields.iter())
            .filter(|(name, _)| !NOT_USES.contains(&name.as_str()))
            .for_each(|(_, field)| collect_uses(field, uses)),
        _ => {}
    }
}

/// Peerings and a firewall policy's association, which only the network itself shows.
async fn attached_to(gcp: &Gcp, network: &Link, listings: &Listings) -> Result<Vec<Holder>, CloudError> {
    let json: Value = gcp.client.get(Api::Compute, &network.to_string()).await?;
    let ranges = listings.all().filter(|item| item.fields.purpose == "VPC_PEERING" && item.uses.contains(network));
    let ranges = Vec::from_iter(ranges.map(|item| item.id.clone()));
    let names = json["peerings"].as_array().into_iter().flatten().filter_map(|peering| peering["name"].as_str());
    let peerings = names.filter(|name| is_segment(name)).map(|name| {
        let ranges = ranges.iter().filter(|_| name.starts_with("servicenetworking-")).cloned();
        let resource = Resource::new(format!("{network}/peerings/{name}"), "peering", name, Role::Other);
        Holder { resource, uses: ranges.chain([network.id()]).collect(), makes: None }
    });
    let policy = json["firewallPolicy"].as_str().and_then(Link::parse).map(|policy| Holder {
        resource: Resource::new(policy.id(), "firewall-policy-association", &policy.name, Role::Other),
        uses: vec![network.id()],
        makes: None,
    });
    Ok(peerings.chain(policy).collect())
}

/// Those that hold a target, however indirectly.
fn in_the_way(targets: &[Link], mut holders: Vec<Holder>, listings: &Listings) -> Vec<Holder> {
    let mut users: HashMap<ResourceId, Vec<ResourceId>> = HashMap::new();
    for item in listings.all() {
        for used in &item.uses {
            // A network lists its subnetworks, though it is they that hold it.
            let (used, user) = if item.link.collection == "networks" {
                (item.id.clone(), used.id())
            } else {
                (used.id(), item.id.clone())
            };
            users.entry(used).or_default().push(user);
        }
    }
    for holder in &holders {
        holder.uses.iter().for_each(|used| users.entry(used.clone()).or_default().push(holder.resource.id.clone()));
    }
    let (mut reached, mut pending) = (HashSet::new(), Vec::from_iter(targets.iter().map(Link::id)));
    while let Some(id) = pending.pop() {
        pending.extend(users.remove(&id).unwrap_or_default());
        reached.insert(id);
    }
    holders.retain(|holder| reached.contains(&holder.resource.id));
    holders
}

fn link(holders: Vec<Holder>, listings: &Listings, inventory: &mut Inventory) {
    let Inventory { resources, edges, .. } = inventory;
    let mut positions: HashMap<ResourceId, usize> =
        resources.iter().enumerate().map(|(at, it)| (it.id.clone(), at)).collect();
    let clusters =
        Vec::from_iter(resources.iter().filter(|it| it.kind == "cluster").map(|it| (it.id.clone(), it.name.clone())));
    let can_be_made = |(_, it): &(usize, &Resource)| matches!(it.kind.as_str(), "instance" | "firewall-rule");
    let by_name: BTreeSet<(String, usize)> =
        resources.iter().enumerate().filter(can_be_made).map(|(at, it)| (it.name.to_string(), at)).collect();
    for Holder { resource, .. } in &holders {
        if *positions.entry(resource.id.clone()).or_insert(resources.len()) == resources.len() {
            resources.push(resource.clone());
        }
    }

    let automatic = crate::observe::networks::holders::automatic_subnetworks(listings);
    let mut hold =
        |user: &ResourceId, used: &ResourceId| edges.push(Edge::new(user.clone(), Relation::Blocks, used.clone()));
    for Holder { resource: Resource { id, name, kind, .. }, uses, makes } in &holders {
        let uses: BTreeSet<_> = uses.iter().map(|used| automatic.get(used).unwrap_or(used)).collect();
        uses.iter().filter(|used| positions.contains_key(**used)).for_each(|used| hold(id, used));
        let Some(start) = makes else { continue };
        // GKE cuts a long cluster name short in the names of its groups.
        let of_gke = name.strip_prefix("gke-").or(name.strip_prefix("gk3-")).unwrap_or_default();
        let is_named_for = |cluster: &str| {
            of_gke.starts_with(&format!("{cluster}-")) || cluster.get(..12).is_some_and(|it| of_gke.starts_with(it))
        };
        let cluster =
            clusters.iter().filter(|(_, name)| is_named_for(name)).max_by_key(|(_, name)| name.len()).map(|(id, _)| id);
        if let Some(cluster) = cluster {
            hold(cluster, id);
            resources[positions[id]].part_of = Some(cluster.clone());
        }
        // A managed group adds four characters to the base name.
        let is_made = |made: &str| kind == "connector" || made.len() == start.len() + 4;
        let made = by_name.range((start.clone(), 0)..).take_while(|(made, _)| made.starts_with(start));
        let made =
            made.filter(|(made, at)| is_made(made) && (kind == "connector" || resources[*at].kind == "instance"));
        let made = Vec::from_iter(made.map(|(_, at)| *at));
        made.iter().for_each(|at| hold(id, &resources[*at].id));
        let groups = uses
            .iter()
            .filter(|used| used.as_str().contains("/instanceGroups/"))
            .filter_map(|used| positions.get(*used));
        for &part in made.iter().chain(groups) {
            resources[part].part_of = Some(cluster.unwrap_or(id).clone());
        }
    }
}

/// An auto-mode network takes along the subnetworks that have its name, so what holds one of those holds it.
pub(super) fn automatic_subnetworks(listings: &Listings) -> HashMap<ResourceId, ResourceId> {
    let networks = listings.of_kind(Kind::Network).filter(|network| network.fields.auto_create_subnetworks);
    let pairs = networks.flat_map(|network| network.used(Kind::Subnetwork).map(move |link| (link, network)));
    pairs
        .filter(|(link, network)| link.name == network.name())
        .map(|(link, network)| (link.id(), network.id.clone()))
        .collect()
}
