//! A listener as it should be, written with Terraform's attribute names and sent with the API's.

use serde_json::{Map, Value};
use unsnag_cloud::text::command;
use unsnag_terraform::{Action, Instance};

use crate::balancer::{Flavour, Part};

#[derive(Clone, Debug)]
pub struct ListenerSpec {
    pub(crate) flavour: Flavour,
    pub(crate) balancer: String,
    pub(crate) name: String,
    pub(crate) backend_set: String,
    pub(crate) body: Value,
    /// Its source says that it is yet to be made, so it is no port that someone closed since.
    pub(crate) pending: bool,
    pub(crate) in_state: Option<InState>,
}

/// How Terraform knows the listener.
#[derive(Clone, Debug)]
pub(crate) struct InState {
    program: &'static str,
    pub address: String,
    pub id: Option<String>,
    tainted: bool,
    vanished: bool,
}

#[derive(Clone, Copy)]
enum Shape {
    Text,
    Number,
    Flag,
    Texts,
    Block(&'static [Field]),
}

/// Terraform's name, the API's name, and the type.
type Field = (&'static str, &'static str, Shape);

const REQUIRED: &[Field] = &[
    ("name", "name", Shape::Text),
    ("default_backend_set_name", "defaultBackendSetName", Shape::Text),
    ("port", "port", Shape::Number),
    ("protocol", "protocol", Shape::Text),
];
const CLASSIC: &[Field] = &[
    ("hostname_names", "hostnameNames", Shape::Texts),
    ("path_route_set_name", "pathRouteSetName", Shape::Text),
    ("routing_policy_name", "routingPolicyName", Shape::Text),
    ("rule_set_names", "ruleSetNames", Shape::Texts),
    ("connection_configuration", "connectionConfiguration", Shape::Block(CONNECTION)),
    ("ssl_configuration", "sslConfiguration", Shape::Block(SSL)),
];
const CONNECTION: &[Field] = &[
    ("idle_timeout_in_seconds", "idleTimeout", Shape::Number),
    ("backend_tcp_proxy_protocol_version", "backendTcpProxyProtocolVersion", Shape::Number),
    ("backend_tcp_proxy_protocol_options", "backendTcpProxyProtocolOptions", Shape::Texts),
];
const SSL: &[Field] = &[
    ("certificate_name", "certificateName", Shape::Text),
    ("certificate_ids", "certificateIds", Shape::Texts),
    ("trusted_certificate_authority_ids", "trustedCertificateAuthorityIds", Shape::Texts),
    ("verify_peer_certificate", "verifyPeerCertificate", Shape::Flag),
    ("verify_depth", "verifyDepth", Shape::Number),
    ("protocols", "protocols", Shape::Texts),
    ("cipher_suite_name", "cipherSuiteName", Shape::Text),
    ("server_order_preference", "serverOrderPreference", Shape::Text),
    ("has_session_resumption", "hasSessionResumption", Shape::Flag),
];
const NETWORK: &[Field] = &[
    ("ip_version", "ipVersion", Shape::Text),
    ("is_ppv2enabled", "isPpv2Enabled", Shape::Flag),
    ("tcp_idle_timeout", "tcpIdleTimeout", Shape::Number),
    ("udp_idle_timeout", "udpIdleTimeout", Shape::Number),
    ("l3ip_idle_timeout", "l3IpIdleTimeout", Shape::Number),
];
const BALANCER_KEYS: [(&str, Flavour); 2] =
    [("load_balancer_id", Flavour::Classic), ("network_load_balancer_id", Flavour::Network)];

impl ListenerSpec {
    /// From the configuration or a manual invoke, where a misspelt key must not quietly drop TLS.
    pub fn from_attributes(attributes: &Map<String, Value>, pending: bool) -> Result<Self, String> {
        let spec = Self::read(attributes)?.ok_or("a listener needs load_balancer_id or network_load_balancer_id")?;
        let mut own = attributes.clone();
        own.retain(|key, _| BALANCER_KEYS.iter().all(|(name, _)| name != key));
        reject_unknown(&own, &fields(spec.flavour))?;
        Ok(Self { pending, ..spec })
    }

    /// Nothing for a listener that is to be deleted, or whose load balancer is yet to be made.
    pub(crate) fn from_terraform(instance: &Instance) -> Result<Option<Self>, String> {
        let planned = instance.actions.contains(&Action::Create);
        let spec = match Self::read(&instance.wanted.0) {
            // A plan leaves out what is known only after the apply.
            Err(_) if !instance.actions.is_empty() => None,
            spec => spec?,
        };
        let failed = instance.tainted || instance.recorded.text("state") == Some("FAILED");
        let (program, address, tainted) = (instance.program(), instance.address.clone(), instance.tainted);
        let in_state = Some(InState {
            program,
            address,
            id: instance.recorded.text("id").map(str::to_owned),
            tainted,
            vanished: instance.vanished,
        });
        Ok(spec.map(|spec| Self { pending: planned || failed, in_state, ..spec }))
    }

    fn read(attributes: &Map<String, Value>) -> Result<Option<Self>, String> {
        let named = |(key, flavour): (&str, Flavour)| Some((attributes.get(key)?.as_str()?.to_owned(), flavour));
        let Some((balancer, flavour)) = BALANCER_KEYS.into_iter().find_map(named) else { return Ok(None) };
        let mut body = convert(attributes, &fields(flavour))?;
        if flavour == Flavour::Network && attributes.contains_key("port") {
            // Port 0 means every port there.
            body.entry("port").or_insert(0.into());
        }
        if let Some((missing, ..)) = REQUIRED.iter().find(|(_, name, _)| !body.contains_key(*name)) {
            return Err(format!("the listener has no {missing}"));
        }
        let text = |name: &str| body[name].as_str().unwrap_or_default().to_owned();
        let (name, backend_set) = (text("name"), text("defaultBackendSetName"));
        Ok(Some(Self { flavour, balancer, name, backend_set, body: body.into(), pending: false, in_state: None }))
    }

    pub(crate) fn id(&self) -> String {
        Part::Listener(self.name.clone()).id(self.flavour, &self.balancer)
    }

    /// The commands that make the state agree with a listener that exists.
    pub(crate) fn state_mends(&self) -> Vec<String> {
        let Some(InState { program, address, id, tainted, vanished }) = &self.in_state else { return Vec::new() };
        let import = command([program, "import", address.as_str(), &self.id()]);
        let forget = command([program, "state", "rm", address.as_str()]);
        // The oldest providers recorded a listener under its bare name.
        match id {
            None if *vanished => vec![forget, import],
            None => vec![import],
            Some(id) if *id != self.id() && *id != self.name => vec![forget, import],
            Some(_) if *tainted => vec![command([program, "untaint", address.as_str()])],
            Some(_) => Vec::new(),
        }
    }
}

fn fields(flavour: Flavour) -> Vec<Field> {
    [REQUIRED, if flavour == Flavour::Classic { CLASSIC } else { NETWORK }].concat()
}

/// State writes an unset attribute as null, an empty string, an empty list or zero. None of them is sent.
fn convert(attributes: &Map<String, Value>, fields: &[Field]) -> Result<Map<String, Value>, String> {
    let mut body = Map::new();
    for &(from, to, shape) in fields {
        let Some(value) = attributes.get(from) else { continue };
        if value.is_null() || value.as_str() == Some("") || value.as_array().is_some_and(Vec::is_empty) {
            continue;
        }
        let converted = match shape {
            Shape::Text => value.as_str().map(Value::from),
            Shape::Number => value.as_u64().or_else(|| value.as_str()?.parse().ok()).map(Value::from),
            Shape::Flag => value.as_bool().or_else(|| value.as_str()?.parse().ok()).map(Value::from),
            Shape::Texts => value.as_array().filter(|items| items.iter().all(Value::is_string)).map(|_| value.clone()),
            Shape::Block(inner) => block(value).map(|block| convert(block, inner)).transpose()?.map(Value::from),
        };
        let converted = converted.ok_or_else(|| format!("the listener's {from} has the wrong type"))?;
        if converted != 0 {
            body.insert(to.to_owned(), converted);
        }
    }
    Ok(body)
}

/// Terraform writes a block as a list of one.
fn block(value: &Value) -> Option<&Map<String, Value>> {
    value.get(0).unwrap_or(value).as_object()
}

fn reject_unknown(attributes: &Map<String, Value>, fields: &[Field]) -> Result<(), String> {
    attributes.iter().try_for_each(|(key, value)| match fields.iter().find(|(name, ..)| name == key) {
        Some((.., Shape::Block(inner))) => block(value).map_or(Ok(()), |block| reject_unknown(block, inner)),
        Some(_) => Ok(()),
        None => Err(format!("unknown listener attribute `{key}`")),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn spec(extra: Value) -> Result<ListenerSpec, String> {
        let mut attributes = json!({"load_balancer_id": "lb", "name": "web", "default_backend_set_name": "pool", "port": "443", "protocol": "HTTP"});
        attributes.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
        ListenerSpec::from_attributes(attributes.as_object().unwrap(), false)
    }

    #[test]
    fn attributes_take_the_apis_names_and_types_and_unset_ones_are_left_out() {
        let spec = spec(json!({"hostname_names": [], "routing_policy_name": "", "path_route_set_name": null,
            "connection_configuration": [{"idle_timeout_in_seconds": "60", "backend_tcp_proxy_protocol_version": 0}],
            "ssl_configuration": [{"certificate_name": "cert", "verify_peer_certificate": "false"}]}));
        let expected = json!({"name": "web", "defaultBackendSetName": "pool", "port": 443, "protocol": "HTTP",
            "connectionConfiguration": {"idleTimeout": 60},
            "sslConfiguration": {"certificateName": "cert", "verifyPeerCertificate": false}});
        assert_eq!(spec.unwrap().body, expected);
    }

    #[test]
    fn a_misspelt_or_mistyped_attribute_is_refused() {
        assert_eq!(spec(json!({"ssl_config": {}})).unwrap_err(), "unknown listener attribute `ssl_config`");
        assert_eq!(spec(json!({"ssl_configuration": {"cert": "a"}})).unwrap_err(), "unknown listener attribute `cert`");
        assert_eq!(spec(json!({"port": "https"})).unwrap_err(), "the listener's port has the wrong type");
    }
}
