//! Which records point at a resource, and which of them are external-dns's to take along.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::net::IpAddr;

use unsnag_core::{RecordSet, Resource, Role};

use super::{Zone, normalised};
use crate::CloudError;

const HERITAGE: &str = "heritage=external-dns";

#[derive(Default)]
pub(super) struct Index {
    zones: HashMap<String, Zone>,
    sets: Vec<RecordSet>,
    by_value: HashMap<String, Vec<usize>>,
    by_name: HashMap<(String, String), Vec<usize>>,
    /// Why some records may be missing.
    pub unread: Option<CloudError>,
}

/// A load balancer also answers to its name with a prefix that chooses the address family.
pub(super) fn host(value: &str) -> &str {
    value.strip_prefix("dualstack.").or(value.strip_prefix("ipv6.")).unwrap_or(value)
}

/// All at which a record could point.
pub(super) fn addresses(resource: &Resource) -> BTreeSet<String> {
    let reserved = match &resource.role {
        Role::Address { known_as, .. } => known_as.as_slice(),
        _ => &[],
    };
    let reserved = reserved.iter().filter(|it| it.parse::<IpAddr>().is_ok());
    reserved.chain(&resource.usage.addresses).map(|it| normalised(it)).collect()
}

/// Such an address means something else in each network.
fn is_private(address: &str) -> bool {
    match address.parse() {
        Ok(IpAddr::V4(it)) => it.is_private() || it.octets()[0] == 100 && it.octets()[1] & 0xc0 == 64,
        Ok(IpAddr::V6(it)) => it.is_unique_local(),
        Err(_) => false,
    }
}

impl Index {
    pub(super) fn add(&mut self, zone: Zone, sets: Vec<RecordSet>) {
        for mut set in sets {
            let at = self.sets.len();
            set.name = normalised(&set.name);
            match set.kind.as_str() {
                "A" | "AAAA" | "CNAME" | "ALIAS" => {
                    for value in &mut set.values {
                        *value = host(&normalised(value)).to_owned();
                        self.by_value.entry(value.clone()).or_default().push(at);
                    }
                }
                "TXT" if set.values.iter().any(|text| text.contains(HERITAGE)) => {}
                _ => continue,
            }
            self.by_name.entry((zone.id.clone(), set.name.clone())).or_default().push(at);
            self.sets.push(set);
        }
        self.zones.insert(zone.id.clone(), zone);
    }

    /// The record sets that go with the resource, and the names of the others. `reserved` are the addresses that
    /// are resources of their own, and so outlast what has them.
    pub(super) fn pointing_at(&self, resource: &Resource, reserved: &HashSet<String>) -> (Vec<RecordSet>, Vec<String>) {
        let addresses = addresses(resource);
        let is_released = |value: &String| matches!(resource.role, Role::Address { .. }) || !reserved.contains(value);
        let pointing: BTreeSet<usize> = addresses.iter().flat_map(|it| self.with_value(it)).collect();
        let (mut own, mut others) = (BTreeSet::new(), BTreeSet::new());
        for at in pointing {
            let set = &self.sets[at];
            let networks = self.zones[&set.zone].networks.as_ref();
            let is_attached = networks.is_some_and(|all| resource.network.as_ref().is_some_and(|it| all.contains(it)));
            let by_private_address = set.values.iter().filter(|it| addresses.contains(*it)).all(|it| is_private(it));
            let is_elsewhere =
                networks.is_some_and(|all| !all.is_empty()) && resource.network.is_some() && !is_attached;
            if by_private_address && is_elsewhere {
                continue;
            }
            let registry = self.registry(set);
            let is_surely_its =
                is_attached || networks.is_none() && (!by_private_address || self.names_workload(&registry, resource));
            if registry.is_empty() || !is_surely_its || !set.values.iter().all(|it| addresses.contains(it)) {
                others.insert(set.name.clone());
                continue;
            }
            // People point their own names at the one that external-dns keeps.
            let aliases = self.with_value(&set.name).map(|at| &self.sets[at]);
            others.extend(aliases.map(|alias| alias.name.clone()));
            if !set.values.iter().all(is_released) {
                continue;
            }
            if self.zones[&set.zone].in_scope {
                own.insert(at);
            } else {
                others.insert(set.name.clone());
            }
        }
        let registries = own.iter().flat_map(|&at| self.registry(&self.sets[at]));
        let registries: BTreeSet<usize> = registries.filter(|&text| self.serves_only(text, &own)).collect();
        (own.union(&registries).map(|&at| self.sets[at].clone()).collect(), others.into_iter().collect())
    }

    fn with_value(&self, value: &str) -> impl Iterator<Item = usize> {
        self.by_value.get(value).into_iter().flatten().copied()
    }

    fn named(&self, zone: &str, name: &str) -> impl Iterator<Item = usize> {
        self.by_name.get(&(zone.to_owned(), name.to_owned())).into_iter().flatten().copied()
    }

    /// The TXT records by which external-dns owns it: at its name, or with its type in front.
    fn registry(&self, set: &RecordSet) -> Vec<usize> {
        // An alias has the type A or AAAA, and is registered as the CNAME that it stands for.
        let is_alias = set.values.iter().any(|value| value.parse::<IpAddr>().is_err());
        let types = [Some(set.kind.to_ascii_lowercase()), is_alias.then(|| "cname".to_owned())];
        let names = types.into_iter().flatten().map(|kind| format!("{kind}-{}", set.name)).chain([set.name.clone()]);
        let all =
            names.collect::<BTreeSet<_>>().into_iter().flat_map(|name| Vec::from_iter(self.named(&set.zone, &name)));
        let is_its = |text: &RecordSet| text.kind == "TXT" && text.variant == set.variant;
        all.filter(|&at| is_its(&self.sets[at])).collect()
    }

    /// Whether the TXT record says nothing else, and stands for no record that stays.
    fn serves_only(&self, text: usize, going: &BTreeSet<usize>) -> bool {
        let RecordSet { zone, name, values, .. } = &self.sets[text];
        let names = [Some(name.as_str()), name.split_once('-').map(|(_, rest)| rest)];
        let mut served = names.into_iter().flatten().flat_map(|name| self.named(zone, name));
        values.iter().all(|value| value.contains(HERITAGE))
            && served.all(|at| {
                self.sets[at].kind == "TXT" || going.contains(&at) || !self.registry(&self.sets[at]).contains(&text)
            })
    }

    fn names_workload(&self, registry: &[usize], resource: &Resource) -> bool {
        let texts = registry.iter().flat_map(|&at| &self.sets[at].values);
        let mut sources = texts
            .flat_map(|text| text.trim_matches('"').split(','))
            .filter_map(|it| it.strip_prefix("external-dns/resource="));
        sources.any(|source| {
            source.split_once('/').is_some_and(|(_, name)| resource.workload_name.as_deref() == Some(name))
        })
    }
}
