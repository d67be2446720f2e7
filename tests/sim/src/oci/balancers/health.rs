//! Backend health, from a balancer's simulator-only `health` field.

use serde_json::{Value, json};

use crate::json::Fields;
use crate::oci::Oci;
use crate::oci::error::{Error, Result};
use crate::oci::kind::Kind;
use crate::oci::routes::{Operation, Routes};
use crate::wire::Reply;

const STATUSES: [&str; 4] = ["OK", "WARNING", "CRITICAL", "UNKNOWN"];

pub(super) fn routes(routes: &mut Routes, kind: Kind) {
    routes.add(kind, "GET {id}/health", format!("Get{}Health", kind.name()), of_balancer);
    routes.add(kind, "GET {id}/backendSets/{set}/health", "GetBackendSetHealth", of_backend_set);
    routes.add(kind, "GET {id}/backendSets/{set}/backends/{backend}/health", "GetBackendHealth", of_backend);
}

pub(in crate::oci) fn check_health_field(balancer: &Value) -> std::result::Result<(), String> {
    let is_status = |value: &Value| STATUSES.iter().any(|status| value == status);
    match &balancer["health"] {
        Value::Null => Ok(()),
        Value::Object(by_backend) if by_backend.values().all(is_status) => Ok(()),
        status if is_status(status) => Ok(()),
        _ => Err(format!("health is one of {}, or a map of those by backend name", STATUSES.join(", "))),
    }
}

struct Health<'a> {
    balancer: &'a Value,
    /// Of every backend that `health` does not name.
    usual: &'a str,
}

impl<'a> Health<'a> {
    fn new(oci: &Oci, balancer: &'a Value) -> Self {
        let creator =
            balancer["definedTags"]["Oracle-Tags"]["CreatedBy"].as_str().filter(|id| id.starts_with("ocid1.cluster."));
        let cluster = balancer["systemTags"]["orcl-containerengine"]["Cluster"].as_str().or(creator);
        let nodes_are_gone =
            cluster.is_some_and(|id| oci.store.get(id).is_none_or(|it| it["lifecycleState"] == "DELETED"));
        Self { balancer, usual: balancer["health"].as_str().unwrap_or(if nodes_are_gone { "CRITICAL" } else { "OK" }) }
    }

    fn of_backends(&self, set: &'a Value) -> Vec<(&'a str, &'a str)> {
        let names = set.items("backends").iter().map(|backend| backend.text("name"));
        names.map(|name| (name, self.balancer["health"][name].as_str().unwrap_or(self.usual))).collect()
    }

    fn of_set(&self, backends: &[(&str, &str)]) -> &'a str {
        let count = |status| backends.iter().filter(|(_, it)| *it == status).count();
        match backends.len() {
            0 => self.usual,
            all if count("OK") == all => "OK",
            all if count("UNKNOWN") * 2 > all => "UNKNOWN",
            all if (count("OK") + count("WARNING")) * 2 >= all => "WARNING",
            _ => "CRITICAL",
        }
    }
}

fn of_balancer(oci: &mut Oci, operation: &Operation) -> Result {
    let health = Health::new(oci, &operation.resource);
    let sets = operation.resource["backendSets"].as_object().into_iter().flatten();
    let sets: Vec<_> = sets.map(|(name, set)| (name.as_str(), health.of_set(&health.of_backends(set)))).collect();
    let worst =
        ["CRITICAL", "WARNING", "UNKNOWN", "OK"].into_iter().find(|status| sets.iter().any(|(_, it)| it == status));
    Ok(summary(worst.unwrap_or(health.usual), "BackendSet", &sets))
}

fn of_backend_set(oci: &mut Oci, operation: &Operation) -> Result {
    let health = Health::new(oci, &operation.resource);
    let backends = health.of_backends(backend_set(operation)?);
    Ok(summary(health.of_set(&backends), "Backend", &backends))
}

fn of_backend(oci: &mut Oci, operation: &Operation) -> Result {
    let backends = Health::new(oci, &operation.resource).of_backends(backend_set(operation)?);
    let (_, status) = backends.iter().find(|(name, _)| *name == operation.parts[1]).ok_or_else(Error::not_found)?;
    Ok(Reply::ok(json!({"status": status, "healthCheckResults": []})))
}

fn backend_set<'a>(operation: &'a Operation) -> Result<&'a Value> {
    operation.resource["backendSets"].get(&operation.parts[0]).ok_or_else(Error::not_found)
}

fn summary(status: &str, noun: &str, members: &[(&str, &str)]) -> Reply {
    let named = |status| Vec::from_iter(members.iter().filter(|(_, it)| *it == status).map(|(name, _)| *name));
    Reply::ok(json!({
        "status": status,
        format!("warningState{noun}Names"): named("WARNING"),
        format!("criticalState{noun}Names"): named("CRITICAL"),
        format!("unknownState{noun}Names"): named("UNKNOWN"),
        format!("total{noun}Count"): members.len(),
    }))
}
