//! The built binaries on each host, with the test as the queue between them.

mod ingress;
pub(crate) mod lambda;
mod serve;

use aws_lc_rs::hmac;
use serde_json::{Value, json};
use unsnag_e2e::Rig;
use unsnag_e2e::oci::{config, ocid};

use crate::approvals::APPROVERS;
use crate::oci::one_outlives_the_cluster;

pub(crate) const PASSWORD: &str = "EXAMPLE-SECRET-push-password";
const SIGNING_SECRET: &str = "EXAMPLE-SECRET-signing";
const PUSHER: &str = "push@sim-project.iam.gserviceaccount.com";
const AUDIENCE: &str = "unsnag/test";

/// A request's path, headers and body.
pub(crate) struct Post(String, Vec<(&'static str, String)>, String);

/// Incident A, with the gate's secrets behind `reference`. Gives the Audit record of the refusal too.
async fn deployed(mode: &str, reference: &str, operation_seconds: f64) -> (Rig, Value) {
    let secrets = json!({"UNSNAG_PUSH_PASSWORD": PASSWORD, "UNSNAG_SLACK_SIGNING_SECRET": SIGNING_SECRET});
    let mut world = one_outlives_the_cluster();
    world["hosting"] = json!({"secrets": {reference: secrets.to_string()}});
    world["settings"] = json!({"operationSeconds": operation_seconds, "pageSize": 3});
    let mut rig = Rig::live(world, &config(mode, APPROVERS)).await;
    for (name, value) in [("SECRETS", reference), ("PUSH_ACCOUNTS", PUSHER), ("PUSH_AUDIENCE", AUDIENCE)] {
        rig.set(&format!("UNSNAG_{name}"), value);
    }
    let record = rig.refused("subnets", &ocid("subnet", "lb"));
    (rig, record)
}

pub(crate) fn notification(password: &str, record: &Value) -> Post {
    Post(format!("/oci/{password}"), vec![], record.to_string())
}

fn push(rig: &Rig, path: &str, claims: Value, body: &Value) -> Post {
    let token = rig.sim.identity_token(unsnag_e2e::oci::with(json!({"email": PUSHER, "aud": AUDIENCE}), claims));
    Post(path.into(), vec![("authorization", format!("Bearer {token}"))], body.to_string())
}

fn slack_press(secret: &str, user: &str, value: &str, seconds_ago: i64) -> Post {
    let payload = json!({"type": "block_actions", "team": {"id": "T0SIM"}, "user": {"id": user},
        "response_url": "https://hooks.invalid/EXAMPLE-SECRET", "actions": [{"action_id": "approve", "value": value}]});
    let body =
        url::form_urlencoded::Serializer::new(String::new()).append_pair("payload", &payload.to_string()).finish();
    let at = jiff::Timestamp::now().as_second() - seconds_ago;
    let signature =
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()), format!("v0:{at}:{body}").as_bytes());
    let headers = vec![
        ("x-slack-request-timestamp", at.to_string()),
        ("x-slack-signature", format!("v0={}", hex::encode(signature))),
    ];
    Post("/slack".into(), headers, body)
}
