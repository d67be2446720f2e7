//! Which records point at a resource, and which of them are external-dns's to take along.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::net::IpAddr;

use unsnag_core::{RecordSet, Resource, Role};

use super::zone::{Zone, normalised};
use crate::CloudError;

const HERITAGE: &str = "heritage=external-dns";

#[derive(Default)]
pub(super) struct Index {
    zones: HashMap<String, Zone>,
    sets: Vec<RecordSet>,
    by_value: HashMap<String, Vec<usize>>,
    by_name: HashMap<(String, String), Vec<usize>>,
    /// By host, the names of the MX, SRV and NS records that lead to it.
    served_by: HashMap<String, Vec<String>>,
    /// Why some records may be missing.
    pub unread: Option<CloudError>,
}

/// What else the scope holds.
#[derive(Default)]
pub(super) struct Surroundings<'a> {
    /// The addresses that are resources of their own, and so outlast what has them.
    pub reserved: HashSet<String>,
    /// The `namespace/name` of each living workload.
    pub living: HashSet<&'a str>,
    pub account: &'a str,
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
    reserved.chain(&resource.usage.addresses).chain(&resource.usage.other_addresses).map(|it| normalised(it)).collect()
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
                "MX" | "SRV" | "NS" => {
                    for target in set.values.iter().filter_map(|value| value.split_whitespace().next_back()) {
                        self.served_by.entry(normalised(target)).or_default().push(set.name.clone());
                    }
                    continue;
                }
                "TXT" if set.values.iter().any(|text| text.contains(HERITAGE)) => {}
                _ => continue,
            }
            self.by_name.entry((zone.id.clone(), set.name.clone())).or_default().push(at);
            self.sets.push(set);
        }
        self.zones.insert(zone.id.clone(), zone);
    }

    /// The record sets that go with the resource, and the names of the others.
    pub(super) fn pointing_at(&self, resource: &Resource, around: &Surroundings<'_>) -> (Vec<RecordSet>, Vec<String>) {
        let addresses = addresses(resource);
        let is_released =
            |value: &String| matches!(resource.role, Role::Address { .. }) || !around.reserved.contains(value);
        let pointing: BTreeSet<usize> = addresses.iter().flat_map(|it| self.with_value(it)).collect();
        let (mut own, mut others) = (BTreeSet::new(), BTreeSet::new());
        others.extend(addresses.iter().filter_map(|it| self.served_by.get(it)).flatten().cloned());
        for at in pointing {
            let set = &self.sets[at];
            let networks = self.zones[&set.zone].networks.as_ref();
            let is_attached =
                networks.is_some_and(|all| resource.network.as_ref().is_some_and(|own| all.iter().any(|it| it == own)));
            let by_private_address = set.values.iter().filter(|it| addresses.contains(*it)).all(|it| is_private(it));
            let is_elsewhere =
                networks.is_some_and(|all| !all.is_empty()) && resource.network.is_some() && !is_attached;
            let registry = self.registry(set);
            // There external-dns speaks of that network's address. A person's record may be for a peered network.
            if by_private_address && is_elsewhere && !registry.is_empty() && !self.names_workload(&registry, resource) {
                continue;
            }
            let is_surely_its =
                is_attached || networks.is_none() && (!by_private_address || self.names_workload(&registry, resource));
            if registry.is_empty()
                || !is_surely_its
                || self.is_anothers(&registry, resource, around)
                || !set.values.iter().all(|it| addresses.contains(it))
            {
                others.insert(set.name.clone());
                continue;
            }
            // People point their own names at the one that external-dns keeps.
            others.extend(self.leading_to(set).cloned());
            if !set.values.iter().all(is_released) {
                continue;
            }
            let Zone { in_scope, owner, .. } = &self.zones[&set.zone];
            if *in_scope && owner.as_ref().is_none_or(|owner| owner == around.account) {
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

    /// The names of the records that resolve through this one.
    fn leading_to(&self, set: &RecordSet) -> impl Iterator<Item = &String> {
        let mut hosts = vec![&set.name];
        // Route 53 writes the star in octal.
        if let Some(domain) = set.name.strip_prefix('*').or(set.name.strip_prefix("\\052")) {
            let falls_to_it = |host: &&String| host.ends_with(domain) && self.named(&set.zone, host).next().is_none();
            hosts.extend(self.by_value.keys().chain(self.served_by.keys()).filter(falls_to_it));
        }
        let names = |host: &String| {
            let aliases = self.with_value(host).map(|at| &self.sets[at].name);
            Vec::from_iter(aliases.chain(self.served_by.get(host).into_iter().flatten()))
        };
        Vec::from_iter(hosts.into_iter().flat_map(names)).into_iter()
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

    /// The kind and the `namespace/name` of each object for which external-dns made it.
    fn sources(&self, registry: &[usize]) -> impl Iterator<Item = (&str, &str)> {
        let texts = registry.iter().flat_map(|&at| &self.sets[at].values);
        let fields = texts.flat_map(|text| text.trim_matches('"').split(','));
        fields.filter_map(|it| it.strip_prefix("external-dns/resource=")?.split_once('/'))
    }

    fn names_workload(&self, registry: &[usize], resource: &Resource) -> bool {
        self.sources(registry).any(|(_, name)| resource.workload_name.as_deref() == Some(name))
    }

    /// An Ingress or a route shares its controller's load balancer. A Service or a DNSEndpoint points at another's only
    /// because someone told it to.
    fn is_anothers(&self, registry: &[usize], resource: &Resource, around: &Surroundings<'_>) -> bool {
        let own = resource.workload_name.as_deref();
        self.sources(registry)
            .filter(|(_, name)| own != Some(name))
            .any(|(kind, name)| kind == "crd" || kind == "service" && own.is_some() || around.living.contains(name))
    }
}
