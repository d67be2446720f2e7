//! Resource Search, for the one query that lists what is in a compartment.

use serde_json::{Value, json};

use super::{Operation, Routes};
use crate::json::Fields;
use crate::oci::Oci;
use crate::oci::error::{Error, Result};
use crate::oci::kind::Kind;
use crate::oci::store::Entry;

const NOT_INDEXED: [Kind; 3] = [Kind::AuditEvent, Kind::DbNode, Kind::Association];

pub(super) fn routes(routes: &mut Routes) {
    routes.add(Kind::Resource, "POST", "SearchResources", search);
}

fn search(oci: &mut Oci, operation: &Operation) -> Result {
    let query = Some(operation.body.text("query")).filter(|_| operation.body["type"] == "Structured");
    let compartment =
        query.and_then(|it| it.strip_prefix("query all resources where compartmentId = '")?.strip_suffix('\''));
    let compartment = compartment.ok_or_else(|| Error::new(400, "CannotParseRequest", "Failed to parse the query."))?;
    let kinds = Kind::ALL.iter().filter(|kind| !NOT_INDEXED.contains(kind) && !Kind::WORK_REQUESTS.contains(kind));
    let entries = kinds.flat_map(|kind| oci.store.entries(*kind));
    let inside = entries.filter(|entry| entry.value["compartmentId"] == compartment && entry.is_in(operation.region));
    let mut reply = oci.page_of_values(operation, inside.map(summary))?;
    reply.body = json!({"items": reply.body.take()});
    Ok(reply)
}

fn summary(Entry { kind, value, .. }: &Entry) -> Value {
    json!({
        "identifier": value.id(),
        "resourceType": value["resourceType"].as_str().unwrap_or(kind.name()),
        "displayName": value.get("displayName").or(value.get("name")),
        "compartmentId": value["compartmentId"],
        "lifecycleState": value["lifecycleState"],
        "timeCreated": value["timeCreated"],
    })
}
