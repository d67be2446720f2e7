//! Turns OCI's events and Audit records into triggers.

use serde_json::Value;
use unsnag_cloud::{Decoded, Trigger};
use unsnag_provider::Event;

use crate::CLOUD;
use crate::audit::{Call, Record};
use crate::balancer::Flavour;
use crate::client::typed;
use crate::kind::Kind;
use crate::kinds::{CLUSTER, NSG, is_compartment};
use crate::work_request::WorkRequest;

/// Nothing if the record is not from OCI.
pub(crate) fn decode(record: &Value) -> Option<Decoded<Event>> {
    // A Logging search wraps each record.
    let record = record.pointer("/data/logContent").or(record.get("logContent")).unwrap_or(record);
    let kind = record.get("eventType").or(record.get("type")).and_then(Value::as_str).unwrap_or_default();
    let decoded = if kind.to_ascii_lowercase().starts_with("com.oraclecloud.") {
        typed(record.clone()).map_err(|error| error.message).and_then(|record| of_record(&record))
    } else {
        of_work_request(record, record.get("loadBalancerId")?.as_str()?)
    };
    Some(decoded.unwrap_or_else(|why| match is_of_another_service(kind) {
        true => Decoded::Ignored(format!("{kind}: it is of a service that unsnag does not look after")),
        false => Decoded::Malformed(format!("the OCI event {kind} is malformed: {why}")),
    }))
}

/// A connector forwards the records of every service, and each has a shape of its own.
fn is_of_another_service(kind: &str) -> bool {
    let service = kind.split('.').nth(2).map(|service| service.to_ascii_lowercase().replace('-', ""));
    let ours = ["virtualnetwork", "computemanagement", "clustersapi", "loadbalancer"];
    service.is_some_and(|service| !ours.iter().any(|name| service.contains(name)))
}

fn of_record(record: &Record) -> Result<Decoded<Event>, String> {
    let ignored = |why: &str| Ok(Decoded::Ignored(format!("{}: {why}", record.kind)));
    if record.is_ours() {
        return ignored("unsnag made this call itself");
    }
    let (kind, at, call) = (record.kind.to_ascii_lowercase(), record.time, record.call());
    let resource = subject(record, &call);
    let target = resource.and_then(Kind::of_id);
    let deletes_it = call.method == "DELETE" && call.segments.len() == 2;
    // A 412 is a dependency for a network security group, and a stale etag for anything else.
    let refused = record.status() == Some(409) || record.status() == Some(412) && target == Some(&NSG);

    let trigger = if kind.contains(".deletecluster") && matches!(record.status(), None | Some(200..300)) {
        let cluster = resource.ok_or("it names no cluster in data.resourceId")?;
        if target != Some(&CLUSTER) {
            return ignored("it is not about a Kubernetes cluster");
        }
        Trigger::ClusterDeleted { cluster: cluster.into(), accepted: None }
    } else if let Some(id) = resource.filter(|_| deletes_it && refused && target.is_some_and(Kind::can_be_blocked)) {
        Trigger::DeletionRefused { resource: id.into(), at }
    } else if let Some(id) = resource.filter(|id| Flavour::of_id(id).is_some() && record.is_accepted_change()) {
        let operation = record.work_request().map(Into::into);
        Trigger::WorkRequested { resource: id.into(), operation, request: record.request(), at }
    } else if refused && resource.is_none() && kind.contains(".delete") {
        return Err("it names no resource in data.resourceId or data.request.path".to_owned());
    } else {
        return ignored("it is no refused deletion, cluster deletion or load balancer change");
    };
    event(trigger, record.data.compartment_id.as_deref(), resource.unwrap_or_default())
}

/// The path is what was really called, so its OCID comes first.
fn subject<'a>(record: &'a Record, call: &'a Call) -> Option<&'a str> {
    call.segments
        .get(1)
        .into_iter()
        .chain(&record.data.resource_id)
        .map(String::as_str)
        .find(|id| id.starts_with("ocid1."))
}

/// A work request as the API returns it, given by hand.
fn of_work_request(record: &Value, balancer: &str) -> Result<Decoded<Event>, String> {
    let request: WorkRequest = typed(record.clone()).map_err(|error| error.message)?;
    let at = request.time_accepted.ok_or("it has no timeAccepted")?;
    let trigger = Trigger::WorkRequested {
        resource: balancer.into(),
        operation: Some(request.id.into()),
        request: String::new(),
        at,
    };
    event(trigger, record.get("compartmentId").and_then(Value::as_str), balancer)
}

fn event(trigger: Trigger, compartment: Option<&str>, resource: &str) -> Result<Decoded<Event>, String> {
    let compartment =
        compartment.filter(|id| is_compartment(id)).ok_or("it has no compartment's OCID in compartmentId")?;
    let (origin, resource) = (compartment.to_owned(), Some(resource.to_owned()));
    Ok(Decoded::Event(Event { cloud: CLOUD, trigger, origin, resource }))
}
