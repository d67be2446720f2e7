//! Incident C: a listener's work request fails, and Terraform's state records it as done.

use serde_json::{Value, json};
use unsnag_e2e::oci::*;
use unsnag_e2e::{Reading, Rig, assert_says, break_every_call};
use unsnag_engine::Status;

use super::work_requests::{CLASSIC, Kind, NETWORK, fail_next};

fn creation() -> Option<Value> {
    Some(json!({"name": "tls", "port": 443, "protocol": "TCP", "defaultBackendSetName": "spare"}))
}

fn id_attribute(kind: Kind) -> &'static str {
    if kind.collection == CLASSIC.collection { "load_balancer_id" } else { "network_load_balancer_id" }
}

fn want_listener(rig: &Rig, kind: Kind) {
    let spec = "name = \"tls\"\nport = 443\nprotocol = \"TCP\"\ndefault_backend_set_name = \"spare\"";
    rig.configure(&config("fix", &format!("[[listener]]\n{} = {:?}\n{spec}", id_attribute(kind), kind.id())));
}

async fn failed_creation(kind: Kind, outcome: &str) -> (Rig, Value) {
    let rig = kind.rig().await;
    fail_next(&rig, outcome);
    let record = kind.request(&rig, "POST", "/listeners", creation());
    (rig, record)
}

async fn failed_with_spec(kind: Kind) -> (Rig, Value) {
    let (rig, record) = failed_creation(kind, "INTERNAL_ERROR").await;
    want_listener(&rig, kind);
    (rig, record)
}

/// Case 5's variant.
#[tokio::test]
async fn without_a_spec_the_failure_is_reported_with_how_to_give_one() {
    for kind in [CLASSIC, NETWORK] {
        let (rig, record) = failed_creation(kind, "INTERNAL_ERROR").await;
        assert_eq!(rig.handle(&record).await.status(), Status::FindingsRemain);
        assert_eq!(rig.changes().len(), 0);
        assert_says!(rig.messages()[0], "nternal error", "listener that was never made", "--terraform");
    }
}

#[tokio::test]
async fn a_fresh_passing_failure_is_retried_from_the_spec() {
    for kind in [CLASSIC, NETWORK] {
        let (rig, record) = failed_with_spec(kind).await;
        assert_eq!(rig.handle(&record).await.outcomes(), ["done: create listener tls on port 443 of web"]);
        let listener = &kind.read(&rig)["listeners"]["tls"];
        assert_eq!((&listener["port"], &listener["defaultBackendSetName"]), (&json!(443), &json!("spare")));
        assert_eq!((rig.difference(), rig.changes().len()), (vec![format!("~{}/web", kind.collection)], 1));
        assert_eq!(rig.sweep().await.status(), Status::Clean);
    }
}

#[tokio::test]
async fn bad_input_is_not_retried() {
    let (rig, record) = failed_creation(CLASSIC, "BAD_INPUT").await;
    want_listener(&rig, CLASSIC);
    assert_says!(rig.handle(&record).await.finding("tls of web").reason, "would fail again");
    rig.assert_untouched();
}

#[tokio::test]
async fn a_spec_alone_never_reopens_a_port() {
    let rig = CLASSIC.rig().await;
    want_listener(&rig, CLASSIC);
    assert_eq!(rig.sweep().await.verdicts(), ["tls of web: suspect"]);
    rig.assert_untouched();

    let (rig, record) = failed_with_spec(CLASSIC).await;
    rig.wait("1m");
    CLASSIC.request(&rig, "POST", "/listeners", creation());
    rig.wait("1m");
    CLASSIC.request(&rig, "DELETE", "/listeners/tls", None);
    rig.wait("1m");
    rig.handle(&record).await;
    rig.sweep().await;
    rig.assert_untouched();

    let (rig, record) = failed_with_spec(CLASSIC).await;
    rig.wait("2h");
    rig.handle(&record).await;
    rig.assert_untouched();
}

#[tokio::test]
async fn a_manual_invoke_can_bring_the_spec_and_the_word() {
    let rig = NETWORK.rig().await;
    let spec = json!({id_attribute(NETWORK): NETWORK.id(), "name": "dns", "port": 53, "protocol": "UDP", "default_backend_set_name": "spare"});
    let found = rig.handle(&json!({"action": "scan", "listeners": [spec]})).await;
    rig.handle(&json!({"action": "fix", "listeners": [spec], "include": found.finding("dns of web").id})).await;
    assert_eq!(NETWORK.read(&rig)["listeners"]["dns"]["protocol"], "UDP");
}

#[tokio::test]
async fn breaking_any_call_still_makes_the_listener() {
    break_every_call(async || failed_with_spec(CLASSIC).await).await;
}
