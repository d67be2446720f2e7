//! The few attributes that are kept of any resource.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::{Map, Value};

const KEPT: &[&str] = &[
    "arn",
    "connection_configuration",
    "default_backend_set_name",
    "elb",
    "file_system_id",
    "hostname_names",
    "id",
    "instance_configuration_id",
    "ip_version",
    "is_ppv2enabled",
    "l3ip_idle_timeout",
    "listener_arn",
    "load_balancer_arn",
    "load_balancer_id",
    "name",
    "network_load_balancer_id",
    "network_security_group_id",
    "path_route_set_name",
    "port",
    "protocol",
    "region",
    "routing_policy_name",
    "rule_set_names",
    "security_group_rule_id",
    "security_list_ids",
    "self_link",
    "ssl_configuration",
    "state",
    "target_group_arn",
    "tcp_idle_timeout",
    "udp_idle_timeout",
];

/// Typed as in version 4 state, except that values from version 3 are all strings.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attributes(pub Map<String, Value>);

impl Attributes {
    /// A string attribute that is set and not empty.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_str().filter(|text| !text.is_empty())
    }

    pub(crate) fn kept_of(value: &Value) -> Self {
        Self::deserialize(value).unwrap_or_default()
    }

    /// The load balancer that it belongs to, if these are a listener's attributes.
    pub fn listener_host(&self) -> Option<&str> {
        self.text("load_balancer_id").or(self.text("network_load_balancer_id")).filter(|_| self.is_listener())
    }

    pub(crate) fn is_listener(&self) -> bool {
        self.0.contains_key("default_backend_set_name")
    }

    /// Nests version 3's `list.#`, `list.0.field` keys.
    pub(crate) fn unflattened(self) -> Self {
        Self(nest(self.0.into_iter().collect()))
    }
}

fn nest(flat: Vec<(String, Value)>) -> Map<String, Value> {
    let mut nested = Map::new();
    let mut lists: BTreeMap<String, BTreeMap<u64, Vec<(String, Value)>>> = BTreeMap::new();
    for (key, value) in flat {
        let mut parts = key.splitn(3, '.');
        let name = parts.next().unwrap_or_default().to_owned();
        match parts.next().map(str::parse) {
            None => drop(nested.insert(name, value)),
            Some(Ok(index)) => {
                let field = parts.next().unwrap_or_default().to_owned();
                lists.entry(name).or_default().entry(index).or_default().push((field, value));
            }
            Some(Err(_)) => {}
        }
    }
    for (name, items) in lists {
        let item = |fields: Vec<(String, Value)>| match fields.as_slice() {
            [(field, value)] if field.is_empty() => value.clone(),
            _ => Value::Object(nest(fields)),
        };
        nested.insert(name, items.into_values().map(item).collect());
    }
    nested
}

/// Deeper than any key of a listener's, and shallow enough to nest safely.
const DEEPEST_KEY: usize = 8;

impl<'de> Deserialize<'de> for Attributes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Sieve)
    }
}

struct Sieve;

impl<'de> Visitor<'de> for Sieve {
    type Value = Attributes;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a resource's attributes")
    }

    fn visit_unit<E>(self) -> Result<Attributes, E> {
        Ok(Attributes::default())
    }

    /// A plan's `after_unknown` is `false` for a resource that is deleted.
    fn visit_bool<E>(self, _: bool) -> Result<Attributes, E> {
        Ok(Attributes::default())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Attributes, A::Error> {
        let mut kept = Map::new();
        while let Some(key) = map.next_key::<String>()? {
            let name = key.split('.').next().unwrap_or_default();
            if KEPT.contains(&name) && key.matches('.').count() <= DEEPEST_KEY {
                kept.insert(key, map.next_value()?);
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(Attributes(kept))
    }
}
