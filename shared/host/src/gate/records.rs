//! Cuts records down to the fields that unsnag reads. Audit records hold credentials, and the list of where is
//! anyone's guess, so the list here is of what stays.

use serde_json::Value;

const OCI_FIELDS: [&str; 11] = [
    "/eventType",
    "/type",
    "/eventTime",
    "/time",
    "/data/compartmentId",
    "/data/resourceId",
    "/data/identity/userAgent",
    "/data/request/action",
    "/data/request/path",
    "/data/response/status",
    WORK_REQUEST,
];
const WORK_REQUEST: &str = "/data/response/headers/opc-work-request-id";

const GOOGLE_FIELDS: [&str; 13] = [
    "/timestamp",
    "/resource/labels/project_id",
    "/resource/labels/cluster_name",
    "/protoPayload/methodName",
    "/protoPayload/resourceName",
    "/protoPayload/status/code",
    "/protoPayload/status/message",
    "/protoPayload/response/metadata/uid",
    "/protoPayload/response/details/uid",
    "/protoPayload/response/error/message",
    "/protoPayload/response/error/errors/0/reason",
    "/protoPayload/response/error/errors/0/code",
    "/protoPayload/response/error/errors/0/message",
];

/// The OCI events and Google audit entries in a record or an array of them. Anything else is left out.
pub(super) fn strip(pushed: &Value) -> Vec<Value> {
    pushed.as_array().map_or(std::slice::from_ref(pushed), Vec::as_slice).iter().filter_map(strip_one).collect()
}

fn strip_one(record: &Value) -> Option<Value> {
    let kind = record["eventType"].as_str().or(record["type"].as_str()).unwrap_or_default();
    let fields: &[&str] = if kind.to_ascii_lowercase().starts_with("com.oraclecloud.") {
        &OCI_FIELDS
    } else {
        record.pointer("/protoPayload/methodName").map(|_| &GOOGLE_FIELDS)?
    };
    let mut kept = Value::Null;
    for (field, value) in fields.iter().filter_map(|field| Some((field, scalar(record, field)?))) {
        *field.split('/').skip(1).fold(&mut kept, |parent, name| &mut parent[name]) = value;
    }
    Some(kept).filter(Value::is_object)
}

fn scalar(record: &Value, field: &str) -> Option<Value> {
    let value = if field == WORK_REQUEST {
        let (headers, name) = field.rsplit_once('/')?;
        let (_, value) = record.pointer(headers)?.as_object()?.iter().find(|(it, _)| it.eq_ignore_ascii_case(name))?;
        value.get(0).unwrap_or(value)
    } else {
        record.pointer(field)?
    };
    match value {
        // A query may hold a token.
        Value::String(path) if field.ends_with("/path") => path.split('?').next().map(Value::from),
        Value::String(_) | Value::Number(_) => Some(value.clone()),
        _ => None,
    }
}
