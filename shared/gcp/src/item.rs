//! One Compute Engine resource of any kind, cut down to what unsnag judges by.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use unsnag_cloud::answers::typed;
use unsnag_cloud::{CloudError, ErrorKind};
use unsnag_core::{ResourceId, Text, ThinVec, is_mark};

use crate::kind::Kind;
use crate::link::Link;

/// Fields that hold free text, or links that point the other way.
const NOT_REFERENCES: [&str; 10] = [
    "selfLink",
    "selfLinkWithId",
    "description",
    "metadata",
    "warnings",
    "users",
    "usedBy",
    "peerings",
    "connectedEndpoints",
    "consumerAcceptLists",
];

pub(crate) struct Item {
    pub kind: Kind,
    pub link: Link,
    /// The link as text, shared by all that name the item.
    pub id: ResourceId,
    /// Every resource that it refers to, however deep in its configuration.
    pub uses: Box<[Link]>,
    /// Of a URL map: the first host to which it redirects.
    pub redirect: Option<Box<str>>,
    pub fields: Fields,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Fields {
    /// A 64-bit number, written as text.
    pub id: Text,
    pub description: Text,
    pub creation_timestamp: Option<Timestamp>,
    pub labels: BTreeMap<Text, Text>,
    /// A word on an address, and an object on a URL map.
    pub status: Value,
    #[serde(rename = "IPAddress")]
    pub ip_address: Text,
    pub load_balancing_scheme: Text,
    pub address: Text,
    pub address_type: Text,
    pub purpose: Text,
    pub users: ThinVec<Text>,
    pub used_by: ThinVec<UsedBy>,
    pub destination_ranges: ThinVec<Text>,
    pub target_tags: ThinVec<Text>,
    /// An object on an instance, and a list on a route.
    tags: Value,
    pub size: u64,
    /// A backend service's node port, or a legacy health check's.
    pub port: Option<u16>,
    /// The controllers probe kube-proxy over HTTP only.
    http_health_check: Option<Check>,
    pub next_hop_ilb: Text,
    pub next_hop_network: Text,
    pub next_hop_peering: Text,
    pub auto_create_subnetworks: bool,
    pub size_gb: Text,
    #[serde(rename = "type")]
    pub type_name: Text,
    connected_endpoints: ThinVec<Connection>,
    /// Emptied once it is parsed.
    self_link: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Connection {
    status: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Check {
    port: Option<u16>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct UsedBy {
    pub reference: Text,
}

impl Item {
    pub(crate) fn new(kind: Kind, json: Value) -> Result<Self, CloudError> {
        let mut uses = BTreeSet::new();
        collect_links(&json, &mut uses);
        let redirect = if kind == Kind::UrlMap { redirect_in(&json).map(Into::into) } else { None };
        let mut fields: Fields = typed(json)?;
        let has_id = !fields.id.is_empty() && fields.id.bytes().all(|byte| byte.is_ascii_digit());
        match Link::parse(&std::mem::take(&mut fields.self_link)).filter(|link| has_id && link.kind() == Some(kind)) {
            Some(link) => Ok(Self { kind, id: link.id(), link, uses: uses.into_iter().collect(), redirect, fields }),
            None => Err(CloudError::new(ErrorKind::Permanent, format!("a {} lacks its id or selfLink", kind.word()))),
        }
    }

    pub(crate) fn name(&self) -> &str {
        &self.link.name
    }

    /// An instance's network tags.
    pub(crate) fn tags(&self) -> impl Iterator<Item = &str> {
        self.fields.tags["items"].as_array().into_iter().flatten().filter_map(Value::as_str)
    }

    /// Most kinds take no labels, so the mark also counts anywhere in the description.
    pub(crate) fn says(&self, mark: &str) -> bool {
        self.has_label(mark) || self.fields.description.to_ascii_lowercase().contains(mark)
    }

    pub(crate) fn has_label(&self, mark: &str) -> bool {
        self.fields.labels.keys().any(|key| is_mark(key, mark))
    }

    /// Of a health check.
    pub(crate) fn probe_port(&self) -> Option<u16> {
        self.fields.http_health_check.as_ref().map_or(self.fields.port, |check| check.port)
    }

    /// Of a service attachment.
    pub(crate) fn has_consumer(&self) -> bool {
        self.fields
            .connected_endpoints
            .iter()
            .any(|it| !matches!(it.status.as_str(), "PENDING" | "REJECTED" | "CLOSED"))
    }

    pub(crate) fn is_external(&self) -> bool {
        let Fields { load_balancing_scheme, address_type, .. } = &self.fields;
        !load_balancing_scheme.starts_with("INTERNAL") && address_type != "INTERNAL"
    }

    pub(crate) fn used(&self, kind: Kind) -> impl Iterator<Item = &Link> {
        self.uses.iter().filter(move |link| link.kind() == Some(kind))
    }
}

fn collect_links(json: &Value, links: &mut BTreeSet<Link>) {
    match json {
        Value::String(text) => links.extend(Link::parse(text)),
        Value::Array(items) => items.iter().for_each(|item| collect_links(item, links)),
        Value::Object(fields) => (fields.iter())
            .filter(|(name, _)| !NOT_REFERENCES.contains(&name.as_str()))
            .for_each(|(_, field)| collect_links(field, links)),
        _ => {}
    }
}

fn redirect_in(json: &Value) -> Option<&str> {
    match json {
        Value::Array(items) => items.iter().find_map(redirect_in),
        Value::Object(fields) => {
            let own = json["hostRedirect"].as_str().filter(|host| !host.is_empty());
            own.or_else(|| fields.values().find_map(redirect_in))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_url_map_has_an_object_for_its_status() {
        let map = json!({"id": "1", "selfLink": "projects/p/global/urlMaps/web",
            "status": {"quotaUsage": {"forwardingRules": 1, "units": "4"}}});
        assert_eq!(Item::new(Kind::UrlMap, map).unwrap().name(), "web");
    }
}
