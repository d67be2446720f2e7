//! Work requests that fail or hang, on both kinds of load balancer.

use serde_json::{Value, json};
use unsnag_e2e::oci::*;
use unsnag_e2e::{Reading, Rig, assert_says, break_every_call};
use unsnag_engine::Status;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Kind {
    pub collection: &'static str,
    word: &'static str,
    api: &'static str,
}

pub(crate) const CLASSIC: Kind = Kind { collection: "loadBalancers", word: "loadbalancer", api: BALANCERS };
pub(crate) const NETWORK: Kind =
    Kind { collection: "networkLoadBalancers", word: "networkloadbalancer", api: NETWORK_BALANCERS };
pub(crate) const BACKEND: &str = "/backendSets/a/backends/10.0.10.1:30000";

impl Kind {
    pub(crate) fn id(self) -> String {
        ocid(self.word, "web")
    }

    /// Case 5: the user's load balancer, with three backend sets of five backends, and a listener for two of them.
    pub(crate) async fn rig(self) -> Rig {
        let backends =
            Vec::from_iter((1..=5).map(|host| json!({"ipAddress": format!("10.0.10.{host}"), "port": 30000})));
        let set = json!({"backends": backends});
        let parts = json!({"backendSets": {"a": set, "b": set, "spare": set},
            "listeners": {"a": {"port": 80}, "b": {"port": 81}}});
        let web = if self.word == CLASSIC.word { balancer("web", "lb") } else { network_balancer("web", "lb") };
        let world = json!({"oci": {"subnets": [subnet("lb")], self.collection: [with(web, parts)]}});
        Rig::new(world, &config("fix", "")).await
    }

    /// Terraform's call, which is accepted. Returns its Audit record.
    #[track_caller]
    pub(crate) fn request(self, rig: &Rig, method: &str, part: &str, body: Option<Value>) -> Value {
        let (reply, record) = rig.terraform(method, &format!("{}/{}{part}", self.api, self.id()), body);
        assert!((200..300).contains(&reply.status), "{method} {part}: {reply:?}");
        record
    }

    pub(crate) fn read(self, rig: &Rig) -> Value {
        rig.sim.resource(&self.id()).unwrap()
    }
}

pub(crate) fn fail_next(rig: &Rig, outcome: &str) {
    rig.sim.add_fault(json!({"match": "", "outcome": outcome, "times": 1}));
}

pub(crate) async fn failed_deletion(kind: Kind, part: &str, outcome: &str) -> (Rig, Value) {
    let mut rig = kind.rig().await;
    fail_next(&rig, outcome);
    let record = kind.request(&rig, "DELETE", part, None);
    rig.mark();
    (rig, record)
}

#[tokio::test]
async fn a_deletion_that_failed_for_a_passing_reason_is_sent_again_and_nothing_else() {
    for kind in [CLASSIC, NETWORK] {
        for part in [BACKEND, "/backendSets/spare", "/listeners/b", ""] {
            let expected = kind.rig().await;
            kind.request(&expected, "DELETE", part, None);
            expected.wait("1m");

            // Once from its Audit record, and once found by the sweep.
            for missed in [false, true] {
                let (rig, record) = failed_deletion(kind, part, "INTERNAL_ERROR").await;
                rig.wait(if missed { "10m" } else { "0s" });
                let report = if missed { rig.sweep().await } else { rig.handle(&record).await };
                let changes: Vec<_> = rig.changes().iter().map(|call| call.replace("%3A", ":")).collect();
                assert_eq!(changes, [format!("DELETE {}/{}{part}", kind.api, kind.id())], "{report:#?}");
                let parts = |rig: &Rig| {
                    rig.sim.resource(&kind.id()).map(|it| (it["listeners"].clone(), it["backendSets"].clone()))
                };
                assert_eq!(parts(&rig), parts(&expected));
                assert_eq!((report.status(), rig.messages().len()), (Status::Clean, 1));
                assert_eq!(rig.sweep().await.status(), Status::Clean);
            }
        }
    }
}

#[tokio::test]
async fn a_request_that_succeeds_costs_no_survey_and_no_message() {
    for kind in [CLASSIC, NETWORK] {
        let rig = kind.rig().await;
        rig.handle(&kind.request(&rig, "DELETE", BACKEND, None)).await;
        assert!(rig.sim.calls().iter().all(|call| !call.path.ends_with("alancers")), "{:#?}", rig.sim.calls());
        assert_eq!((rig.messages().len(), rig.stored().await.len()), (0, 0));
    }
}

#[tokio::test]
async fn a_lasting_failure_is_reported_in_ocis_words() {
    for kind in [CLASSIC, NETWORK] {
        let (rig, record) = failed_deletion(kind, BACKEND, "BAD_INPUT").await;
        let report = rig.handle(&record).await;
        assert_eq!(report.verdicts(), ["10.0.10.1:30000 of web: suspect", "web: kept"]);
        assert_eq!(rig.changes().len(), 0);
        assert_says!(rig.messages()[0], "would fail again", "Correct what OCI names");
    }
}

#[tokio::test]
async fn a_hanging_request_is_reported_once_it_is_overdue() {
    let (rig, record) = failed_deletion(CLASSIC, BACKEND, "HANG").await;
    assert!(rig.handle(&record).await.resume_after_seconds.is_some());
    assert_eq!(rig.messages().len(), 0);
    rig.wait("2h");
    rig.handle(&record).await;
    assert_says!(rig.messages().concat(), "hanging");
    assert_eq!(rig.changes().len(), 0);
}

#[tokio::test]
async fn a_failure_that_is_overtaken_or_old_or_untraceable_is_not_retried() {
    let (rig, record) = failed_deletion(CLASSIC, BACKEND, "INTERNAL_ERROR").await;
    rig.wait("1m");
    CLASSIC.request(&rig, "DELETE", BACKEND, None);
    rig.wait("1m");
    assert_eq!((rig.handle(&record).await.status(), rig.changes().len()), (Status::Clean, 0));
    CLASSIC.request(&rig, "POST", "/backendSets/a/backends", Some(json!({"ipAddress": "10.0.10.1", "port": 30000})));
    rig.wait("1m");
    assert_eq!((rig.handle(&record).await.status(), rig.changes().len()), (Status::Clean, 0));

    let (rig, record) = failed_deletion(CLASSIC, BACKEND, "INTERNAL_ERROR").await;
    rig.wait("2h");
    assert_says!(rig.handle(&record).await.findings[0].reason, "only on your word");
    assert_eq!(rig.changes().len(), 0);

    let (rig, _) = failed_deletion(CLASSIC, BACKEND, "INTERNAL_ERROR").await;
    rig.sim.add_fault(json!({"match": "auditEvents", "status": 404}));
    rig.wait("10m");
    assert_says!(rig.sweep().await.findings[0].advice.concat(), "does not guess");
    assert_eq!(rig.changes().len(), 0);
}

#[tokio::test]
async fn the_rule_can_be_switched_off() {
    let (rig, record) = failed_deletion(CLASSIC, BACKEND, "INTERNAL_ERROR").await;
    rig.configure(&config("fix", "[rules]\nretry_failed_requests = false"));
    assert_eq!((rig.handle(&record).await.status(), rig.changes().len()), (Status::FindingsRemain, 0));
}

#[tokio::test]
async fn retries_are_bounded_and_never_set_off_by_unsnags_own_calls() {
    let (rig, record) = failed_deletion(CLASSIC, BACKEND, "INTERNAL_ERROR").await;
    rig.sim.add_fault(json!({"match": "DeleteBackend", "outcome": "INTERNAL_ERROR"}));
    rig.handle(&record).await;
    for _ in 0..2 {
        rig.handle(&rig.sim.audit_records(unsnag_sim::AuditShape::Logging).into()).await;
        rig.sweep().await;
    }
    assert_eq!(rig.changes().len(), unsnag_core::Policy::ATTEMPTS);
}

/// A network load balancer refuses a change while another runs.
#[tokio::test]
async fn retries_go_one_at_a_time_and_wait_for_other_peoples_requests() {
    let (rig, _) = failed_deletion(NETWORK, BACKEND, "INTERNAL_ERROR").await;
    rig.wait("5s");
    fail_next(&rig, "INTERNAL_ERROR");
    NETWORK.request(&rig, "DELETE", "/backendSets/b/backends/10.0.10.2:30000", None);
    rig.wait("5s");
    NETWORK.request(&rig, "DELETE", "/backendSets/spare", None);
    rig.sweep().await;
    let statuses = rig.sim.calls().into_iter().filter(|call| call.method == "DELETE").map(|call| call.status / 100);
    assert_eq!(Vec::from_iter(statuses), [2, 2]);
}

/// Case 6.
#[tokio::test]
async fn a_failed_load_balancer_of_a_living_service_goes_only_under_its_rule() {
    let named = |number, state: &str| {
        made_by(
            "live",
            with(
                balancer(&format!("lb{number}"), "lb"),
                json!({"displayName": uid(number), "lifecycleState": state, "timeCreated": "-20m"}),
            ),
        )
    };
    let failure = |number, kind: &str| {
        json!({"id": ocid("loadbalancerworkrequest", &format!("w{number}")), "loadBalancerId": ocid("loadbalancer", &format!("lb{number}")),
               "type": kind, "timeAccepted": "-20m", "errorDetails": [{"errorCode": "BAD_INPUT", "message": "No free addresses"}]})
    };
    let services =
        Vec::from_iter((1..=3).map(|number| json!({"metadata": {"name": format!("s{number}"), "uid": uid(number)}})));
    let world = json!({"kubernetes": {ocid("cluster", "live"): {"services": services}},
        "oci": {"clusters": [cluster("live", "ACTIVE")], "subnets": [subnet("lb")],
            "loadBalancers": [named(1, "FAILED"), named(2, "CREATING"), named(3, "ACTIVE")],
            "loadBalancerWorkRequests": [failure(1, "CreateLoadBalancer"), failure(3, "UpdateBackendSet")]}});
    let rig = Rig::new(world, &config("fix", "")).await;
    let report = rig.sweep().await;
    rig.assert_untouched();
    assert_ne!(report.finding(&uid(1)).verdict.to_string(), "orphaned");
    assert_says!(report.finding(&uid(1)).reason, "No free addresses");

    rig.configure(&config("fix", "[rules]\nremove_failed_load_balancers = true"));
    rig.sweep().await;
    assert_eq!(rig.difference(), [format!("-loadBalancers/{}", uid(1))]);
}

#[tokio::test]
async fn breaking_any_call_still_deletes_the_backend() {
    for kind in [CLASSIC, NETWORK] {
        break_every_call(async || failed_deletion(kind, BACKEND, "INTERNAL_ERROR").await).await;
    }
}
