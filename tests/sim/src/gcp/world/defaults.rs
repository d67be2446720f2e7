//! The fields that a world, or a request, may leave out.

use std::net::{IpAddr, Ipv4Addr};

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::gcp::kind::{Kind, Level};
use crate::gcp::link::{Link, last_segment};
use crate::gcp::store::Key;
use crate::gcp::{Gcp, numeric_id, pacific, references};
use crate::json::{Fields, fill, overwrite, without};
use crate::s3::sha256;
use crate::time;

const DAY: i64 = 86_400;

pub(in crate::gcp) fn fingerprint(value: &Value) -> String {
    BASE64_STANDARD.encode(&sha256(value.to_string().as_bytes())[..8])
}

impl Gcp {
    /// Fills a resource's fields in, and makes its links URLs.
    pub(in crate::gcp) fn complete(&mut self, link: &Link, mut resource: Value) -> Result<Value, String> {
        if resource["description"].is_object() {
            resource["description"] = resource["description"].to_string().into();
        }
        if link.is("clusters") {
            return self.complete_cluster(link, resource);
        }
        let created = pacific(self.creation_time(&resource, "creationTimestamp")?);
        let mut resource = without(resource, &["region", "zone"]);
        let mut id = numeric_id(&self.seed(link, &created));
        // Google's Terraform provider reads a subnetwork's id as a signed number.
        id.truncate(if link.is("subnetworks") { 18 } else { id.len() });
        fill(&mut resource, json!({"id": id, "description": ""}))?;
        let kind = format!("compute#{}", link.kind.singular);
        overwrite(
            &mut resource,
            json!({"kind": kind, "name": link.name, "selfLink": link.url(), "creationTimestamp": created}),
        );
        match link.level() {
            Level::Region => resource["region"] = link.scope_url().into(),
            Level::Zone => resource["zone"] = link.scope_url().into(),
            Level::Global | Level::Location => {}
        }
        let defaults = self.defaults(link, &resource);
        fill(&mut resource, defaults)?;
        if !matches!(&resource["health"], Value::Null) && !["HEALTHY", "UNHEALTHY"].contains(&resource.text("health")) {
            return Err("health is HEALTHY or UNHEALTHY".into());
        }
        if link.kind.takes_labels() {
            fill(&mut resource, json!({"labels": {}}))?;
            resource["labelFingerprint"] = fingerprint(&resource["labels"]).into();
        }
        self.complete_ip(link, &mut resource)?;
        references::each_link(link, "", &mut resource, &mut |field, collections, text| {
            match self.resolve(link, collections, text) {
                Some(target) => *text = target.url(),
                // A kind that is not simulated, such as a backend bucket; or a next hop given by its IP.
                None if text.contains("projects/") || text.parse::<IpAddr>().is_ok() => {}
                None => return Err(format!("{field}: none of the {} is called {text:?}", collections.join(" or "))),
            }
            Ok(())
        })?;
        Ok(resource)
    }

    fn seed(&self, link: &Link, created: &str) -> String {
        format!("{link} {created} {}", self.store.removals(link))
    }

    fn creation_time(&self, resource: &Value, field: &str) -> Result<Timestamp, String> {
        match &resource[field] {
            Value::Null => {
                Timestamp::from_second((self.started.as_second() / DAY - 30) * DAY).map_err(|it| it.to_string())
            }
            Value::String(text) => time::parse_time(text, self.now),
            _ => Err("must be a string".into()),
        }
        .map_err(|mistake| format!("{field}: {mistake}"))
    }

    fn defaults(&self, link: &Link, resource: &Value) -> Value {
        let subnetwork = self.resolve(link, &["subnetworks"], resource.text("subnetwork"));
        let subnetwork = subnetwork.and_then(|subnetwork| self.store.get(&subnetwork));
        let network = subnetwork.map_or("default", |subnetwork| subnetwork.text("network"));
        let size = resource.items("members").len();
        let scheme = resource.text("loadBalancingScheme");
        let fingerprint = fingerprint(&resource["id"]);
        match link.kind.collection {
            "networks" => json!({"autoCreateSubnetworks": true, "routingConfig": {"routingMode": "REGIONAL"},
                                 "networkFirewallPolicyEnforcementOrder": "AFTER_CLASSIC_FIREWALL"}),
            "subnetworks" => json!({"network": network, "ipCidrRange": "10.128.0.0/20", "purpose": "PRIVATE",
                                    "stackType": "IPV4_ONLY", "privateIpGoogleAccess": false, "fingerprint": fingerprint}),
            "addresses" => {
                json!({"status": "RESERVED", "addressType": "EXTERNAL", "networkTier": "PREMIUM", "users": []})
            }
            "disks" => json!({"status": "READY", "sizeGb": "10", "users": [],
                              "type": format!("{}/diskTypes/pd-balanced", link.scope_url())}),
            "instances" => json!({"status": "RUNNING", "tags": {}, "networkInterfaces": [{"network": network}]}),
            "snapshots" => json!({"status": "READY"}),
            "managedZones" => json!({"visibility": "public", "rrsets": []}),
            "instanceTemplates" => json!({"properties": {}}),
            "instanceGroups" => json!({"network": network, "size": size, "members": []}),
            "networkEndpointGroups" => {
                json!({"network": network, "size": size, "members": [], "networkEndpointType": "GCE_VM_IP_PORT"})
            }
            "instanceGroupManagers" => {
                let group = Link { kind: Kind::of("instanceGroups"), ..link.clone() };
                json!({"instanceGroup": group.url(), "targetSize": 0, "baseInstanceName": link.name})
            }
            "healthChecks" => json!({"type": "HTTP", "checkIntervalSec": 8, "timeoutSec": 1}),
            "httpHealthChecks" | "httpsHealthChecks" => json!({"port": 10_256, "requestPath": "/healthz"}),
            "targetPools" => json!({"sessionAffinity": "NONE", "instances": [], "healthChecks": []}),
            "backendServices" => {
                let protocol =
                    if link.level() == Level::Global || scheme.ends_with("MANAGED") { "HTTP" } else { "TCP" };
                json!({"loadBalancingScheme": "EXTERNAL", "protocol": protocol, "backends": [], "healthChecks": [],
                       "fingerprint": fingerprint})
            }
            "urlMaps" => json!({"fingerprint": fingerprint}),
            "sslCertificates" => json!({"type": "SELF_MANAGED"}),
            "targetHttpsProxies" | "targetSslProxies" => json!({"sslCertificates": []}),
            "forwardingRules" => self.rule_defaults(link, resource, network),
            "firewalls" => {
                let allowed = resource["denied"].is_null().then(|| json!([{"IPProtocol": "tcp", "ports": ["80"]}]));
                json!({"network": network, "direction": "INGRESS", "priority": 1_000, "disabled": false,
                       "allowed": allowed, "targetTags": [], "sourceRanges": []})
            }
            "routes" => json!({"network": network, "destRange": "10.4.0.0/24", "priority": 1_000}),
            "routers" | "targetInstances" => json!({"network": network}),
            _ => json!({}),
        }
    }

    fn rule_defaults(&self, link: &Link, rule: &Value, network: &str) -> Value {
        let service = self.resolve(link, &["backendServices"], rule.text("backendService"));
        let service = service.and_then(|service| self.store.get(&service));
        let scheme =
            rule["loadBalancingScheme"].as_str().or(service.map(|service| service.text("loadBalancingScheme")));
        let scheme = scheme.unwrap_or("EXTERNAL");
        json!({
            "loadBalancingScheme": scheme, "IPProtocol": "TCP", "networkTier": "PREMIUM",
            "portRange": (rule["ports"].is_null() && rule["allPorts"] != true).then_some("80-80"),
            "network": scheme.starts_with("INTERNAL").then_some(network),
        })
    }

    fn complete_ip(&mut self, link: &Link, resource: &mut Value) -> Result<(), String> {
        let (field, kind) = match link.kind.collection {
            "forwardingRules" => ("IPAddress", resource.text("loadBalancingScheme")),
            "addresses" => ("address", resource.text("addressType")),
            _ => return Ok(()),
        };
        let given = resource.text(field);
        resource[field] = if given.is_empty() {
            self.free_ip(kind.starts_with("INTERNAL")).into()
        } else if given.split('/').next().is_some_and(|ip| ip.parse::<IpAddr>().is_ok()) {
            return Ok(());
        } else {
            let address = self.resolve(link, &["addresses"], given).and_then(|address| self.store.get(&address));
            address.ok_or_else(|| format!("{field}: {given:?} is neither an IP nor an address"))?["address"].clone()
        };
        Ok(())
    }

    /// External ones come from the range that is set aside for benchmarks.
    fn free_ip(&mut self, is_internal: bool) -> String {
        let base = if is_internal { Ipv4Addr::new(10, 128, 0, 1) } else { Ipv4Addr::new(198, 18, 0, 0) };
        loop {
            self.addresses_issued += 1;
            let ip = Ipv4Addr::from_bits(base.to_bits() + self.addresses_issued).to_string();
            if self.store.find(Key::Ip(ip.clone())).next().is_none() {
                return ip;
            }
        }
    }

    fn complete_cluster(&self, link: &Link, mut cluster: Value) -> Result<Value, String> {
        let created = format!("{}+00:00", self.creation_time(&cluster, "createTime")?.strftime("%FT%T"));
        let id = sha256(self.seed(link, &created).as_bytes());
        fill(&mut cluster, json!({"id": id, "status": "RUNNING", "networkConfig": {}, "resourceLabels": {}}))?;
        for (field, collection) in [("network", "networks"), ("subnetwork", "subnetworks")] {
            let given = cluster["networkConfig"][field].as_str().or(cluster[field].as_str());
            let Some(given) = given.or((field == "network").then_some("default")) else { continue };
            let target = self.resolve(link, &[collection], given);
            let path = target.ok_or_else(|| format!("{field}: {given:?} is not a name or a path"))?.to_string();
            cluster[field] = last_segment(&path).into();
            cluster["networkConfig"][field] = path.into();
        }
        let place = link.place();
        let fixed =
            json!({"name": link.name, "location": place, "zone": place, "selfLink": link.url(), "createTime": created});
        overwrite(&mut cluster, fixed);
        Ok(cluster)
    }
}
