//! The names of Ingresses' load balancers, in both of the controller's schemes.

use super::ids;
use super::owner::{Description, LONGEST_NAME, NamedOwner, Scheme, Signs};
use super::patterns::pattern;
use crate::item::Item;
use crate::kind::Kind::*;
use crate::naming::owner::IngressKey;

pub(super) fn signs(item: &Item, description: &Description) -> Option<Signs> {
    let (naming_ids, owner) = match item.kind {
        ForwardingRule | Address => front(item, description, &["fw", "fws"], &["fr", "fs"])?,
        HttpProxy => front(item, description, &["tp"], &["tp"])?,
        HttpsProxy => front(item, description, &["tps"], &["ts"])?,
        UrlMap => front(item, description, &["um", "rm"], &["um", "rm"])?,
        Certificate => (certificate(item.name())?, None),
        BackendService | HealthCheck | HttpHealthCheck => back(item, description)?,
        Firewall => (ids::of_ingress_uid(&pattern!("^k8s-fw-l7--([0-9a-f]{16})$").captures(item.name())?[1]), None),
        _ => return None,
    };
    Some(Signs { naming_ids, owner, ..Signs::of(Scheme::Ingress) })
}

fn front(
    item: &Item,
    description: &Description,
    v1: &[&str],
    v2: &[&str],
) -> Option<(Vec<String>, Option<NamedOwner>)> {
    let (naming_ids, key) = match item.name().splitn(3, '-').collect::<Vec<_>>()[..] {
        ["k8s2", role, rest] if v2.contains(&role) => {
            let found = pattern!("^([0-9a-z]{8})-.+-([0-9a-z]{8})$").captures(rest)?;
            (vec![format!("{}{}", ids::HASHED_PREFIX, &found[1])], IngressKey::Hash(found[2].to_owned()))
        }
        ["k8s", role, rest] if v1.contains(&role) => {
            let (stem, uid) = split_uid(item.name(), rest)?;
            match uid {
                Some(uid) => (ids::of_ingress_uid(uid), IngressKey::Joined(stem.to_owned())),
                None => (Vec::new(), IngressKey::Cut(stem.to_owned())),
            }
        }
        _ => return None,
    };
    let described = description.get("kubernetes.io/ingress-name").map(str::to_owned);
    Some((naming_ids, Some(NamedOwner::Ingress { key, described })))
}

/// Splits `rest` at the `--` before the `ingress-uid`. A name that is too long is cut and ends in `0`, which may
/// leave only part of that, or none.
fn split_uid<'a>(name: &str, rest: &'a str) -> Option<(&'a str, Option<&'a str>)> {
    let cut = rest.strip_suffix('0').filter(|_| name.len() == LONGEST_NAME);
    match cut.unwrap_or(rest).rsplit_once("--") {
        Some((stem, uid)) if ids::is_hex(uid, 16) => Some((stem, Some(uid))),
        Some((stem, uid)) if cut.is_some() && uid.len() < 16 && ids::is_hex(uid, uid.len()) => {
            // Under eight digits, this may as well be the Ingress's own name.
            Some(if uid.len() >= 8 { (stem, Some(uid)) } else { (stem, None) })
        }
        _ => cut.map(|stem| (stem, None)),
    }
}

fn certificate(name: &str) -> Option<Vec<String>> {
    if let Some(found) = pattern!("^k8s2-cr-([0-9a-z]{8})-[0-9a-z]+-[0-9a-z]+$").captures(name) {
        return Some(vec![format!("{}{}", ids::HASHED_PREFIX, &found[1])]);
    }
    Some(ids::of_ingress_uid(split_uid(name, name.strip_prefix("k8s-ssl-")?)?.1?))
}

/// A backend service or its check. It belongs to a Service, and may serve several Ingresses.
fn back(item: &Item, description: &Description) -> Option<(Vec<String>, Option<NamedOwner>)> {
    let owner = description.service().map(|service| NamedOwner::Service(service.to_owned()));
    if let Some(found) = pattern!("^k8s-be-[0-9]+--([0-9a-f]{16})$").captures(item.name()) {
        return Some((ids::of_ingress_uid(&found[1]), owner));
    }
    let found = pattern!("^k8s1-([0-9a-f]{8})-.+-[0-9a-f]{8}$").captures(item.name())?;
    // People name their own backend services after the controller's endpoint groups.
    (owner.is_some() || item.kind != BackendService).then(|| (ids::of_ingress_uid(&found[1]), owner))
}
