use super::*;

const LB: &str = "/20170115/loadBalancers/lb";
const NLB: &str = "/20200501/networkLoadBalancers/nlb";

async fn with_balancers() -> Sim {
    let balancer = |id| {
        let backends = json!([{"name": "10.0.0.1:80"}, {"name": "10.0.0.2:80"}]);
        json!([{"id": id, "listeners": {"TCP-80": {}}, "backendSets": {"TCP-80": {"backends": backends}}}])
    };
    start_oci(json!({"loadBalancers": balancer("lb"), "networkLoadBalancers": balancer("nlb")})).await
}

fn add_listener(sim: &Sim, balancer: &str, name: &str, set: &str, port: u16) -> Reply {
    let listener = json!({"name": name, "defaultBackendSetName": set, "port": port, "protocol": "TCP"});
    sim.oci_call("POST", &format!("{balancer}/listeners"), Some(listener))
}

fn work_request(sim: &Sim, accepted: &Reply) -> Value {
    let collection = if accepted.status == 204 { "20170115/loadBalancerWorkRequests" } else { "20200501/workRequests" };
    get(sim, &format!("/{collection}/{}", accepted.headers["opc-work-request-id"]))
}

#[tokio::test]
async fn a_load_balancers_changes_run_later_and_in_turn() {
    let sim = with_balancers().await;
    let accepted = [
        add_listener(&sim, LB, "a", "TCP-80", 81),
        delete(&sim, &format!("{LB}/backendSets/TCP-80/backends/10.0.0.1%3A80")),
    ];
    for expected in [["IN_PROGRESS", "ACCEPTED"], ["SUCCEEDED", "IN_PROGRESS"], ["SUCCEEDED", "SUCCEEDED"]] {
        assert_eq!(accepted.each_ref().map(|it| work_request(&sim, it)["lifecycleState"].clone()), expected);
        assert_eq!(get(&sim, LB)["listeners"]["a"].is_object(), expected[0] == "SUCCEEDED");
        wait(&sim, 1);
    }
    assert_eq!(get(&sim, &format!("{LB}/backendSets/TCP-80/backends"))[0]["name"], "10.0.0.2:80");
}

#[tokio::test]
async fn a_bad_listener_is_refused_at_once_unless_only_its_port_is_taken() {
    let sim = with_balancers().await;
    assert_eq!(verdict(&add_listener(&sim, LB, "TCP-80", "TCP-80", 81)), "409 Conflict");
    assert_eq!(verdict(&add_listener(&sim, LB, "a", "unknown", 81)), "400 InvalidParameter");
    let accepted = add_listener(&sim, LB, "a", "TCP-80", 80);
    wait(&sim, 1);
    assert_eq!(work_request(&sim, &accepted)["errorDetails"][0]["errorCode"], "BAD_INPUT");
    assert!(get(&sim, LB)["listeners"]["a"].is_null());
}

#[tokio::test]
async fn what_is_in_use_protected_or_going_is_not_changed() {
    let sim = with_balancers().await;
    assert_eq!(verdict(&delete(&sim, &format!("{LB}/backendSets/TCP-80"))), "409 Conflict");
    sim.patch("lb", json!({"isDeleteProtectionEnabled": true}));
    assert_eq!(verdict(&delete(&sim, LB)), "409 Conflict");
    sim.patch("lb", json!({"isDeleteProtectionEnabled": false}));
    assert_eq!(delete(&sim, LB).status, 204);
    assert_eq!(verdict(&delete(&sim, LB)), "409 IncorrectState");
    assert_eq!(verdict(&add_listener(&sim, LB, "a", "TCP-80", 81)), "409 IncorrectState");
}

#[tokio::test]
async fn a_network_load_balancer_takes_one_change_at_a_time_and_fails_with_it() {
    let sim = with_balancers().await;
    sim.add_fault(json!({"match": "CreateListener", "outcome": "INTERNAL_ERROR", "times": 1}));
    let accepted = add_listener(&sim, NLB, "a", "TCP-80", 81);
    let refused = add_listener(&sim, NLB, "b", "TCP-80", 82);
    assert_eq!(refused.body["message"], "Invalid State Transition of NLB lifeCycle state from Updating to Updating");
    wait(&sim, 1);
    let failed = work_request(&sim, &accepted);
    assert_eq!(
        [&failed["status"], &failed["operationType"], &get(&sim, NLB)["lifecycleState"]],
        ["FAILED", "CREATE_LISTENER", "FAILED"]
    );
    let errors = get(&sim, &format!("/20200501/workRequests/{}/errors?{IN_COMPARTMENT}", failed.id()));
    assert_eq!(errors["items"][0]["code"], "InternalServerError");

    add_listener(&sim, NLB, "a", "TCP-80", 81);
    wait(&sim, 1);
    assert_eq!(get(&sim, NLB)["lifecycleState"], "ACTIVE");
}

#[tokio::test]
async fn a_deletion_can_fail_and_be_repeated_or_hang() {
    let sim = with_balancers().await;
    sim.add_fault(json!({"match": "DeleteLoadBalancer", "outcome": "INTERNAL_ERROR", "times": 1}));
    sim.add_fault(json!({"match": "DeleteLoadBalancer", "outcome": "HANG"}));
    for (of_request, of_balancer) in [("FAILED", "FAILED"), ("IN_PROGRESS", "DELETING")] {
        let accepted = delete(&sim, LB);
        wait(&sim, 3_600);
        assert_eq!(work_request(&sim, &accepted)["lifecycleState"], of_request);
        assert_eq!(get(&sim, LB)["lifecycleState"], of_balancer);
    }
}

#[tokio::test]
async fn health_can_be_set_per_backend_and_is_no_field_of_the_api() {
    let sim = with_balancers().await;
    sim.patch("lb", json!({"health": {"10.0.0.1:80": "CRITICAL"}}));
    let health = get(&sim, &format!("{LB}/backendSets/TCP-80/health"));
    assert_eq!((&health["status"], &health["criticalStateBackendNames"]), (&json!("WARNING"), &json!(["10.0.0.1:80"])));
    assert_eq!(get(&sim, LB).get("health"), None);
}
