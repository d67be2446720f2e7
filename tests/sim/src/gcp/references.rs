//! The links between resources: which fields hold them, and which of them block a deletion.

use serde_json::{Value, json};

use super::Gcp;
use super::kind::Kind;
use super::link::{self, Link};
use super::store::Key;
use crate::json::{Fields, without};

/// Users' own maps, whose keys mean nothing to the API.
const OPAQUE_FIELDS: [&str; 4] = ["labels", "resourceLabels", "metadata", "annotations"];
const WORLD_FIELDS: [&str; 2] = ["health", "members"];

/// What a field of this name links to, at any depth.
fn collections(holder: &Link, field: &str) -> &'static [&'static str] {
    match field {
        "network" => &["networks"],
        "subnetwork" | "natSubnets" => &["subnetworks"],
        "subnetworks" if holder.is("networkAttachments") => &["subnetworks"],
        "url" if holder.is("packetMirrorings") => &["networks", "subnetworks", "forwardingRules"],
        "router" => &["routers"],
        "vpnGateway" => &["vpnGateways"],
        "targetVpnGateway" => &["targetVpnGateways"],
        "nextHopVpnTunnel" => &["vpnTunnels"],
        "target" => &[
            "targetPools",
            "targetHttpProxies",
            "targetHttpsProxies",
            "targetTcpProxies",
            "targetSslProxies",
            "targetGrpcProxies",
            "targetVpnGateways",
            "targetInstances",
            "serviceAttachments",
        ],
        "backendService" | "service" | "defaultService" => &["backendServices"],
        "urlMap" => &["urlMaps"],
        "sslCertificates" => &["sslCertificates"],
        "healthChecks" if holder.is("targetPools") => &["httpHealthChecks"],
        "healthChecks" | "healthCheck" => &["healthChecks", "httpHealthChecks", "httpsHealthChecks"],
        "group" => &["instanceGroups", "networkEndpointGroups"],
        "instanceGroup" => &["instanceGroups"],
        "instanceTemplate" => &["instanceTemplates"],
        "instances" | "instance" | "members" | "nextHopInstance" => &["instances"],
        "backupPool" | "targetPools" => &["targetPools"],
        "nextHopIlb" | "targetService" | "producerForwardingRule" => &["forwardingRules"],
        "natIps" => &["addresses"],
        "source" => &["disks"],
        _ => &[],
    }
}

/// Calls `visit` with the field's name, its collections and its text, for every link in `value`.
pub(super) fn each_link<E>(
    holder: &Link,
    field: &str,
    value: &mut Value,
    visit: &mut impl FnMut(&str, &'static [&'static str], &mut String) -> Result<(), E>,
) -> Result<(), E> {
    match value {
        Value::String(text) if !text.is_empty() && !collections(holder, field).is_empty() => {
            visit(field, collections(holder, field), text)
        }
        Value::Array(items) => items.iter_mut().try_for_each(|item| each_link(holder, field, item, visit)),
        // The other end of a peering is not held by it.
        Value::Object(_) if field == "peerings" => Ok(()),
        Value::Object(fields) if !OPAQUE_FIELDS.contains(&field) => {
            fields.iter_mut().try_for_each(|(field, value)| each_link(holder, field, value, visit))
        }
        _ => Ok(()),
    }
}

pub(super) fn targets(holder: &Link, resource: &Value) -> Vec<Link> {
    let mut targets = Vec::new();
    let Ok(()) = each_link(holder, "", &mut resource.clone(), &mut |_, _, text| {
        targets.extend(Link::parse(text));
        Ok::<_, std::convert::Infallible>(())
    });
    targets
}

/// Reads a URL or a path, which may start after the project.
pub(super) fn parse_partial(project: &str, text: &str) -> Option<Link> {
    Link::parse(text).or_else(|| Link::parse(&format!("projects/{project}/{text}")))
}

/// An auto-mode network's own subnetworks go with it.
fn goes_with(part: &Link, whole: &Link, resource: &Value) -> bool {
    part.is("subnetworks") && part.name == whole.name && resource["autoCreateSubnetworks"] == true
}

impl Gcp {
    /// Also reads what only worlds may say: `NAME` and `COLLECTION/NAME`.
    pub(super) fn resolve(&self, holder: &Link, collections: &[&'static str], text: &str) -> Option<Link> {
        if let Some(link) = parse_partial(&holder.project, text) {
            return Some(link);
        }
        let (only, name) = text.split_once('/').map_or((None, text), |(collection, name)| (Some(collection), name));
        let candidates = self.store.find(Key::Name(name.into())).filter(|link| link.project == holder.project);
        let listed = candidates
            .filter(|link| only.is_none_or(|collection| link.is(collection)))
            .filter_map(|link| {
                let rank = collections.iter().position(|collection| link.is(collection))?;
                Some((link.scope != holder.scope, link.region() != holder.region(), rank, link))
            })
            .min();
        listed.map(|(.., link)| link.clone()).or_else(|| {
            let kind = Kind::of(collections.first()?);
            let scope = match (kind.collection, holder.region()) {
                ("subnetworks", Some(region)) => format!("regions/{region}"),
                ("instances", _) if holder.scope.starts_with("zones/") => holder.scope.clone(),
                ("instances", Some(region)) => format!("zones/{region}-a"),
                ("networks" | "subnetworks" | "instances", _) => link::default_scope(kind),
                _ => return None,
            };
            link::is_name(text).then(|| Link::new(&holder.project, &scope, kind, text))
        })
    }

    /// One of the resources that keep this one from being deleted, as its path.
    pub(super) fn blocker(&self, link: &Link) -> Option<String> {
        let resource = self.store.get(link)?;
        match link.kind.collection {
            "instances" => return None,
            "addresses" if resource["purpose"] == "SERVERLESS" => return Some("//serverless.googleapis.com".into()),
            "networks" if !resource.items("peerings").is_empty() => {
                return Some(format!("{link}/peerings/{}", resource["peerings"][0].text("name")));
            }
            _ => {}
        }
        let blocks = |referrer: &&Link| {
            let is_mere_mention = referrer.is("instanceTemplates");
            !is_mere_mention && !goes_with(referrer, link, resource)
        };
        let direct = self.store.referrers(link).find(blocks).map(Link::to_string);
        direct.or_else(|| self.parts(link).iter().filter(|_| link.is("networks")).find_map(|part| self.blocker(part)))
    }

    /// What is deleted along with a resource.
    pub(super) fn parts(&self, link: &Link) -> Vec<Link> {
        let Some(resource) = self.store.get(link) else { return Vec::new() };
        let subnetworks = self.store.referrers(link).filter(|part| goes_with(part, link, resource)).cloned();
        subnetworks.chain(Link::parse(resource.text("instanceGroup"))).collect()
    }

    /// The URLs of whatever uses an address or a disk.
    pub(super) fn users(&self, link: &Link, resource: &Value) -> Vec<String> {
        let by_ip = self.store.find(Key::Ip(resource.text("address").into()));
        let by_ip = by_ip.filter(|user| !user.is("addresses") && user.region() == link.region());
        let exists = |user: &&str| Link::parse(user).is_none_or(|user| self.store.get(&user).is_some());
        let given = resource.texts("users").into_iter().filter(exists);
        let given = given.map(|user| Link::parse(user).map_or(user.to_owned(), |user| user.url()));
        let mut users: Vec<_> = by_ip.chain(self.store.referrers(link)).map(Link::url).chain(given).collect();
        users.sort();
        users.dedup();
        users
    }

    /// A resource as a dump gives it.
    pub(super) fn with_users(&self, link: &Link, resource: &Value) -> Value {
        let mut shown = resource.clone();
        if link.is("addresses") || link.is("disks") {
            let users = self.users(link, resource);
            if link.is("addresses") && !users.is_empty() {
                shown["status"] = "IN_USE".into();
            }
            shown["users"] = users.into();
        }
        shown
    }

    /// A resource as the API gives it.
    pub(super) fn show(&self, link: &Link, resource: &Value) -> Value {
        let mut shown = without(self.with_users(link, resource), &WORLD_FIELDS);
        let referrers = self.store.referrers(link);
        if link.is("backendServices") {
            shown["usedBy"] = referrers.map(|user| json!({"reference": user.url()})).collect();
        } else if link.is("networks") {
            shown["subnetworks"] = referrers.filter(|user| user.is("subnetworks")).map(Link::url).collect();
        } else if link.is("routes")
            && Link::parse(resource.text("nextHopInstance")).is_some_and(|hop| self.store.get(&hop).is_none())
        {
            let message = format!("Next hop instance '{}' does not exist.", resource.text("nextHopInstance"));
            shown["warnings"] = json!([{"code": "NEXT_HOP_INSTANCE_NOT_FOUND", "message": message}]);
        }
        without_empty(shown)
    }
}

/// Google's APIs leave empty lists and maps out.
pub(super) fn without_empty(mut object: Value) -> Value {
    if let Value::Object(fields) = &mut object {
        fields.retain(|_, value| match value {
            Value::Array(items) => !items.is_empty(),
            Value::Object(fields) => !fields.is_empty(),
            other => !other.is_null(),
        });
    }
    object
}
