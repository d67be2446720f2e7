//! Turns Cloud Audit Logs entries into triggers, bare or inside a Pub/Sub message.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use serde_json::Value;
use unsnag_cloud::{Decoded, Trigger};
use unsnag_core::ServiceUid;
use unsnag_provider::Event;

use crate::CLOUD;
use crate::link::{Link, project_id};
use crate::location::is_segment;

/// Nothing if the record is not from Google Cloud.
pub(crate) fn decode(record: &Value) -> Option<Decoded<Event>> {
    // A push and a pull wrap the message alike, and Eventarc wraps that once more.
    let message = record.get("message").or(record.pointer("/data/message"));
    let decoded = match message.and_then(|message| message.get("data")?.as_str()) {
        Some(data) => unwrap(data).and_then(|entry| of_entry(&entry)),
        None => of_entry([record, &record["data"]].into_iter().find(|entry| entry.get("protoPayload").is_some())?),
    };
    Some(decoded.unwrap_or_else(|why| Decoded::Malformed(format!("the Google Cloud event is malformed: {why}"))))
}

fn unwrap(data: &str) -> Result<Value, String> {
    let bytes = BASE64_STANDARD.decode(data.trim()).map_err(|_| "message.data is not base64")?;
    serde_json::from_slice(&bytes).map_err(|_| "message.data does not hold a log entry as JSON".to_owned())
}

fn of_entry(entry: &Value) -> Result<Decoded<Event>, String> {
    let text = |pointer: &str| entry.pointer(pointer).and_then(Value::as_str);
    // A sink may also forward entries that are no audit records.
    if let Some(log) =
        text("/logName").filter(|log| !log.contains("cloudaudit") && entry["protoPayload"]["methodName"].is_null())
    {
        return Ok(Decoded::Ignored(format!("{log}: it is no audit log")));
    }
    let method = text("/protoPayload/methodName").ok_or("it has no protoPayload.methodName")?;
    let ignored = |why: &str| Ok(Decoded::Ignored(format!("{method}: {why}")));
    let failed = entry.pointer("/protoPayload/status/code").and_then(Value::as_i64).is_some_and(|code| code != 0);
    let at = || text("/timestamp").and_then(|at| at.parse::<Timestamp>().ok()).ok_or("it has no timestamp");
    let cluster = || {
        let name = text("/resource/labels/cluster_name").filter(|name| is_segment(name));
        name.map(Into::into).ok_or("it names no cluster in resource.labels.cluster_name")
    };

    let deletes_cluster = method.ends_with("ClusterManager.DeleteCluster");
    let deletes_workload = method.starts_with("io.k8s.")
        && matches!(
            method.rsplit('.').take(2).collect::<Vec<_>>()[..],
            ["delete" | "deletecollection", "services" | "ingresses"]
        );
    let trigger = if (deletes_cluster || deletes_workload) && failed {
        return ignored("the call failed, so nothing was deleted");
    } else if deletes_cluster {
        // Neither entry carries the cluster's id. The name only narrows the run; the proof comes from reading.
        Trigger::ClusterDeleted { cluster: cluster()?, accepted: None }
    } else if deletes_workload {
        let uid = text("/protoPayload/response/metadata/uid").or(text("/protoPayload/response/details/uid"));
        Trigger::ServiceDeleted { cluster: cluster()?, uid: uid.and_then(ServiceUid::parse), at: at()? }
    } else if method.ends_with("compute.networks.delete") || method.ends_with("compute.subnetworks.delete") {
        // unsnag deletes neither kind, so this is never its own call.
        if !failed || !says_in_use(&entry["protoPayload"]) {
            return ignored("it was not refused as in use");
        }
        let link = text("/protoPayload/resourceName").and_then(Link::parse);
        let mut link = link.ok_or("it names no resource in protoPayload.resourceName")?;
        // A caller may have named the project by its number.
        link.project = project_id(&link.project).or_else(|_| project(entry))?.into();
        let trigger = Trigger::DeletionRefused { resource: link.id(), at: at()? };
        return Ok(Decoded::Event(Event { cloud: CLOUD, trigger, origin: link.project.into(), resource: None }));
    } else {
        return ignored("it is no cluster deletion, Service deletion or refused network deletion");
    };
    Ok(Decoded::Event(Event { cloud: CLOUD, trigger, origin: project(entry)?, resource: None }))
}

fn project(entry: &Value) -> Result<String, String> {
    let id = entry["resource"]["labels"]["project_id"].as_str().and_then(|id| project_id(id).ok());
    id.ok_or_else(|| "it names no project in resource.labels.project_id".to_owned())
}

/// The cause is in the status or in the response, as a code or as a sentence, depending on when it was found.
fn says_in_use(payload: &Value) -> bool {
    let words = format!("{} {}", payload["status"], payload["response"]).replace('_', "").to_ascii_lowercase();
    words.contains("resourceinuse") || words.contains("being used by")
}
