//! The library's methods over HTTP, for tests in other languages.

use serde_json::{Value, json};

use crate::json::Fields;
use crate::wire::{Request, Response, percent_decode};
use crate::{AuditShape, Handle, parse_duration, time};

pub(crate) const PREFIX: &str = "/_sim/";

pub(crate) async fn serve(sim: &Handle, path: &str, request: &Request) -> Response {
    match perform(sim, path, request).await {
        Ok(result) => Response::json(200, &result),
        Err(mistake) => Response::json(400, &json!({"error": mistake})),
    }
}

async fn perform(sim: &Handle, path: &str, request: &Request) -> Result<Value, String> {
    let body = || serde_json::from_slice::<Value>(&request.body).map_err(|error| format!("the body: {error}"));
    let segments: Vec<_> = path.split('/').map(percent_decode).collect();
    let segments: Vec<_> = segments.iter().map(String::as_str).collect();
    Ok(match (request.method.as_str(), segments.as_slice()) {
        ("GET", ["world"]) => sim.dump(),
        ("GET", ["resources"]) => sim.resources(),
        ("GET", ["resources", id]) => json!(sim.resource(id)),
        ("PATCH", ["resources", id]) => json!(sim.state().world.patch(id, &body()?)?),
        ("DELETE", ["resources", id]) => json!(sim.state().world.remove(id)?),
        ("POST", ["world", cloud, collection]) => json!(sim.state().world.insert(cloud, collection, body()?)?),
        (method, ["kubernetes", rest @ ..]) => {
            sim.control_kubernetes(method, rest, if request.body.is_empty() { Value::Null } else { body()? })?
        }
        ("POST", ["queue"]) => json!(sim.take_queue()),
        ("GET", ["calls"]) => json!(sim.calls()),
        ("GET", ["refused-hosts"]) => json!(sim.refused_hosts()),
        ("GET", ["chat"]) => json!({"messages": sim.chat_messages(), "mentions": sim.chat_mentions()}),
        ("GET", ["audit"]) => json!(sim.audit_records(match request.parameter("shape") {
            None | Some("logging") => AuditShape::Logging,
            Some("listEvents") => AuditShape::ListEvents,
            Some(other) => return Err(format!("shape is logging or listEvents, not {other:?}")),
        })),
        ("GET", ["events", "cluster-deleted", id]) => sim.cluster_deleted_event(id),
        ("POST", ["faults"]) => json!(sim.try_add_fault(body()?)?),
        ("DELETE", ["faults"]) => json!(sim.clear_faults()),
        ("GET", ["clock"]) => json!(time::rfc3339(sim.clock().now())),
        ("POST", ["clock"]) => {
            sim.clock().advance(parse_duration(body()?.text("advance"))?);
            json!(time::rfc3339(sim.clock().now()))
        }
        ("GET", ["environment", "lambda"]) => Value::from_iter(sim.lambda_environment()),
        ("GET", ["environment", "resource-principal"]) => Value::from_iter(sim.resource_principal_environment()),
        ("POST", ["invoke"]) => {
            let timeout = parse_duration(request.parameter("timeout").unwrap_or("5m"))?;
            match sim.invoke(body()?, timeout).await {
                Ok(response) => json!({"response": response}),
                Err(error) => json!({"error": error}),
            }
        }
        (method, ["policies", rest @ ..]) => sim.control_policies(method, rest, body)?,
        ("POST", ["secrets"]) => json!(sim.set_secret(body()?.text("name"), body()?.text("value"))),
        ("POST", ["identity-token"]) => json!(sim.identity_token(body()?)),
        ("POST", ["oci", "call"]) => {
            let call = body()?;
            let reply = sim.oci_call(call.text("method"), call.text("path"), call.get("body").cloned());
            json!({"status": reply.status, "body": reply.body})
        }
        (method, ["aws", rest @ ..]) => sim.control_aws(method, rest, body)?,
        (method, ["gcp", rest @ ..]) => sim.control_gcp(method, rest, body)?,
        (method, _) => return Err(format!("no control endpoint {method} {PREFIX}{path}")),
    })
}
