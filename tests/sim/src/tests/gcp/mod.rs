mod clusters;
mod credentials;
mod deletions;
mod inserts;
mod lists;
mod policies;
mod storage;
mod worlds;

use serde_json::{Value, json};

use super::{http, start, variable, wait};
use crate::json::Fields;
use crate::{GCP_TOKEN, Reply, Sim};

const PROJECT: &str = "/compute/v1/projects/sim-project";
const RULES: &str = "regions/us-central1/forwardingRules";
const POOLS: &str = "regions/us-central1/targetPools";
const IN_USE: &str = "400 resourceInUseByAnotherResource";

async fn start_gcp(section: Value) -> Sim {
    start(json!({"gcp": section})).await
}

/// A rule, its pool and the pool's check, all called `lb`.
fn balancer() -> Value {
    json!({
        "httpHealthChecks": [{"name": "lb"}],
        "targetPools": [{"name": "lb", "healthChecks": ["lb"], "instances": ["gone"]}],
        "forwardingRules": [{"name": "lb", "target": "lb"}],
    })
}

/// `path` starts after the project.
fn call(sim: &Sim, method: &str, path: &str, body: Value) -> Reply {
    sim.gcp_call(method, format!("{PROJECT}/{path}").trim_end_matches('/'), Some(body))
}

fn get(sim: &Sim, path: &str) -> Value {
    let reply = call(sim, "GET", path, json!({}));
    assert_eq!(reply.status, 200, "{path}: {}", reply.body);
    reply.body
}

fn delete(sim: &Sim, path: &str) -> Reply {
    call(sim, "DELETE", path, json!({}))
}

/// The status, and the error's reason if there is one: `404 notFound`.
fn verdict(reply: &Reply) -> String {
    format!("{} {}", reply.status, reply.body["error"]["errors"][0].text("reason")).trim_end().into()
}

/// An operation's present status, and its error's code if there is one.
fn progress(sim: &Sim, accepted: &Reply) -> String {
    assert_eq!(accepted.status, 200, "{}", accepted.body);
    let operation = get(sim, accepted.body.text("selfLink").split_once("sim-project/").unwrap().1);
    format!("{} {}", operation.text("status"), operation["error"]["errors"][0].text("code")).trim_end().into()
}

fn outcome(sim: &Sim, accepted: &Reply) -> String {
    wait(sim, 1);
    progress(sim, accepted)
}

fn names<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.items(field).iter().map(|item| item.text("name")).collect()
}

async fn receive(request: reqwest::RequestBuilder) -> Reply {
    let response = request.send().await.unwrap();
    Reply::new(response.status().as_u16(), response.json().await.unwrap_or_default())
}

/// Over the wire, where tokens, limits and faults apply.
async fn send(sim: &Sim, method: &str, path: &str, token: &str) -> Reply {
    receive(http().request(method.parse().unwrap(), format!("{}{PROJECT}/{path}", sim.url())).bearer_auth(token)).await
}
