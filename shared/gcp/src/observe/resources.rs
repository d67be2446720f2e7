//! Describes each Compute Engine resource in the planner's terms.

use unsnag_core::{Claim, ClusterState, KEEP_MARK, Presence, Protection, RELEASE_MARK, Resource, Role, Workloads};

use super::holdings::Holdings;
use super::prices;
use super::roster::Roster;
use super::ties::{Tie, Ties};
use super::traffic::{Traffic, traffic};
use crate::change::offer;
use crate::item::Item;
use crate::kind::Kind;
use crate::link::Place;
use crate::naming::Scheme;

pub(super) fn describe(holdings: &Holdings, ties: &Ties<'_>, roster: &Roster) -> Vec<Resource> {
    let mut hiding = roster.living().filter(|it| !matches!(it.state, ClusterState::Alive(Workloads::Listed(_))));
    let hiding =
        hiding.next().map(|it| format!("it has backends, and may be cluster {}'s, which was not read", it.name));
    let any_cluster_lives = roster.living().next().is_some();
    let wanted = |item: &&Item| item.kind.is_inventoried() || holdings.signs(&item.link).is_some();
    let describe = |item: &Item| {
        let is_gateways = holdings.signs(&item.link).is_some_and(|signs| signs.scheme == Scheme::Gateway);
        let tie = ties.of(&item.link);
        let mut resource = plain(item);
        resource.claim = tie.map_or(Claim::Foreign, Tie::claim);
        resource.removal = offer(item).filter(|_| !is_gateways);
        resource.unread =
            item.kind.users().iter().find_map(|kind| holdings.hole(*kind, &item.link.place)).map(Into::into);
        if let Some(tie) = tie {
            let traffic = traffic(holdings, item);
            resource.serving = traffic == Traffic::Flows;
            let doubt = match traffic {
                _ if is_gateways && !tie.is_gkes && any_cluster_lives => {
                    Some("a Gateway's parts do not name their cluster")
                }
                Traffic::Flows if !tie.is_gkes => hiding.as_deref(),
                Traffic::Unread(why) => Some(why),
                _ => None,
            };
            resource.unread = resource.unread.or(doubt.or(hidden_evidence(holdings, item)).map(Into::into));
            resource.advice.extend(advice(item, is_gateways));
        }
        resource
    };
    holdings.all().filter(wanted).map(describe).collect()
}

/// As a resource that nobody claims and that unsnag does not remove.
pub(super) fn plain(item: &Item) -> Resource {
    Resource {
        incarnation: Some(item.fields.id.clone()),
        place: Some(item.link.place.to_string()),
        created: item.fields.creation_timestamp,
        presence: if item.fields.status == "RESERVING" { Presence::Creating } else { Presence::Settled },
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
                opted_in: fields.labels.contains_key(RELEASE_MARK),
            }
        }
        _ => Role::Other,
    }
}

/// Firewall rules say whose a resource is, a route may lead to an internal rule, and a node keeps its route.
fn hidden_evidence<'a>(holdings: &'a Holdings, item: &Item) -> Option<&'a str> {
    let further = match item.kind {
        Kind::ForwardingRule if !item.is_external() => holdings.hole(Kind::Route, &Place::Global),
        Kind::Route => holdings.hole(Kind::Instance, &Place::Global),
        _ => None,
    };
    holdings.hole(Kind::Firewall, &Place::Global).or(further)
}

fn advice(item: &Item, is_gateways: bool) -> Option<String> {
    if item.kind == Kind::Disk {
        Some("It may hold data: take a snapshot before you delete it".to_owned())
    } else {
        (is_gateways && item.kind == Kind::ForwardingRule)
            .then(|| "Check that no cluster in the fleet still has its Gateway before you delete it".to_owned())
    }
}
