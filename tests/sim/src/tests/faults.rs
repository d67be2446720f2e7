use super::*;
use crate::Break;

const SUBNET: &str = "/20160918/subnets/s";

async fn with_subnet() -> Sim {
    start_oci(json!({"subnets": [{"id": "s"}]})).await
}

fn statuses(sim: &Sim) -> Vec<u16> {
    sim.calls().iter().map(|call| call.status).collect()
}

#[tokio::test]
async fn a_fault_skips_strikes_and_wears_off() {
    let sim = with_subnet().await;
    sim.add_fault(json!({"match": "GET .*/subnets/s$", "status": 429, "retryAfter": 7, "skip": 1, "times": 2}));
    for _ in 0..4 {
        let reply = Signed::new(&sim, "GET", &format!("{SUBNET}?a=b")).send().await;
        assert_eq!(reply.headers.get("retry-after").is_some_and(|it| it == "7"), reply.status == 429);
    }
    assert_eq!(statuses(&sim), [200, 429, 429, 200]);
    assert_eq!(sim.activity(), 8);
}

#[tokio::test]
async fn each_break_applies_and_answers_as_its_name_says() {
    for (kind, ending, state) in [
        (Break::Fails, "500", "AVAILABLE"),
        (Break::AppliedButReplyLost, "closed", "TERMINATING"),
        (Break::CutBefore, "cut", "AVAILABLE"),
        (Break::CutAfter, "cut", "TERMINATING"),
    ] {
        let sim = with_subnet().await;
        sim.break_call(1, kind);
        assert_eq!(Signed::new(&sim, "GET", SUBNET).send().await.status, 200);
        let seen = tokio::select! {
            reply = Signed::new(&sim, "DELETE", SUBNET).send_to(SUBNET) => reply.map_or("closed".into(), |it| it.status.to_string()),
            () = sim.cut() => "cut".into(),
        };
        assert_eq!([seen.as_str(), get(&sim, SUBNET).text("lifecycleState")], [ending, state], "{kind:?}");
    }
}

#[tokio::test]
async fn a_hook_runs_just_before_its_call() {
    let sim = with_subnet().await;
    sim.on_call("GET .*/subnets/", 1, |sim| sim.patch("s", json!({"displayName": "renamed"})));
    for expected in ["s", "renamed"] {
        assert_eq!(Signed::new(&sim, "GET", SUBNET).send().await.body["displayName"], expected);
    }
}

#[tokio::test]
async fn the_proxy_forwards_nothing() {
    let sim = with_subnet().await;
    let proxy = reqwest::Proxy::all(variable(sim.environment(), "HTTPS_PROXY")).unwrap();
    let client = reqwest::Client::builder().proxy(proxy).tls_certs_only([]).build().unwrap();
    assert!(client.get("https://cloud.invalid/").send().await.is_err());
    assert_eq!(sim.refused_hosts(), ["cloud.invalid:443"]);
}

#[tokio::test]
async fn the_control_endpoints_reach_the_same_world() {
    let sim = with_subnet().await;
    let post = |path, body: Value| http().post(format!("{}/_sim/{path}", sim.url())).json(&body).send();
    post("clock", json!({"advance": "7d"})).await.unwrap();
    post("faults", json!({"match": "GET", "status": 503})).await.unwrap();
    assert_eq!(post("faults", json!({"match": "("})).await.unwrap().status(), 400);
    assert_eq!(sim.clock().now().to_string(), "2026-03-11T10:00:00Z");
    Signed::new(&sim, "GET", SUBNET).send().await;
    assert_eq!(statuses(&sim), [503]);
}
