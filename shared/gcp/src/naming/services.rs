//! The names of Services' load balancers: the legacy ones, after the Service's UID, and the `k8s2-` ones.

use unsnag_core::ServiceUid;

use super::ids;
use super::owner::{Description, LONGEST_NAME, NamedOwner, Signs};
use super::patterns::pattern;
use crate::item::Item;
use crate::kind::Kind;
use crate::kind::Kind::*;

pub(super) fn signs(item: &Item, description: &Description) -> Option<Signs> {
    let (kind, name) = (item.kind, item.name());
    if let Some(uid) = service_uid(kind, name) {
        return Some(Signs { owner: Some(NamedOwner::Uid(uid)), ..Signs::default() });
    }
    let shared = match kind {
        HealthCheck | HttpHealthCheck => Some(pattern!("^k8s-([0-9a-f]{16})-node$")),
        Firewall => Some(pattern!("^k8s-([0-9a-f]{16})-node(-http)?-hc$")),
        BackendService => Some(pattern!("^k8s-([0-9a-f]{16})-(internal|external)-(tcp|udp)-nmv1-[0-9a-f]{16}$")),
        InstanceGroup if name == "k8s-ig" => return Some(Signs::default()),
        InstanceGroup => Some(pattern!("^k8s-ig--([0-9a-f]{16})$")),
        _ => None,
    };
    match shared.and_then(|pattern| pattern.captures(name)) {
        Some(found) => Some(Signs { naming_ids: ids::of_ingress_uid(&found[1]), ..Signs::default() }),
        None => hashed(kind, name, description),
    }
}

fn service_uid(kind: Kind, name: &str) -> Option<ServiceUid> {
    let pattern = match kind {
        ForwardingRule | Address => pattern!("^a([0-9a-f]{31})(?:-ipv6)?$"),
        TargetPool | BackendService | HealthCheck | HttpHealthCheck => pattern!("^a([0-9a-f]{31})$"),
        Firewall => {
            pattern!("^(?:k8s-fw-a([0-9a-f]{31})(?:-deny)?|k8s-a([0-9a-f]{31})-http-hc|a([0-9a-f]{31})(?:-hc)?)$")
        }
        _ => return None,
    };
    ServiceUid::parse(pattern.captures(name)?.iter().skip(1).flatten().next()?.as_str())
}

fn hashed(kind: Kind, name: &str, description: &Description) -> Option<Signs> {
    let pattern = match kind {
        ForwardingRule | Address => pattern!("^k8s2-(?:tcp|udp|l3)-([0-9a-z]{8})-(.+)$"),
        BackendService | HealthCheck | Firewall => pattern!("^k8s2-([0-9a-z]{8})-(.+)$"),
        _ => return None,
    };
    let found = pattern.captures(name)?;
    let (cluster, rest) = (&found[1], &found[2]);
    let of_cluster = Signs { naming_ids: vec![format!("{}{cluster}", ids::HASHED_PREFIX)], ..Signs::default() };
    if pattern!("^l4-shared-hc(-fw(-ipv6)?)?$").is_match(rest) {
        return Some(of_cluster);
    }
    // Namespace and name are trimmed and may hold dashes, so they come from the description, and the hash checks them.
    let service = description.service()?;
    let hash = ids::hash(&format!("{cluster};{}", service.replacen('/', ";", 1)));
    // A suffix on a name of full length cuts into the hash.
    let stem = pattern!("(-fw|-deny)?(-ipv6)?$").replace(rest, "");
    let cut = name.len() == LONGEST_NAME && stem.rsplit('-').next().is_some_and(|end| hash.starts_with(end));
    let checked = cut || rest.split('-').any(|part| part == hash);
    Some(Signs { owner: checked.then(|| NamedOwner::Service(service.to_owned())), ..of_cluster })
}
