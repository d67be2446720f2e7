use super::*;

fn pool_in(state: &str) -> Value {
    json!({
        "instanceConfigurations": [{"id": "v1"}, {"id": "v2"}],
        "instancePools": [{"id": "pool", "instanceConfigurationId": "v1", "lifecycleState": state}],
    })
}

fn repoint(sim: &Sim, configuration: &str) -> String {
    verdict(&sim.oci_call(
        "PUT",
        "/20160918/instancePools/pool",
        Some(json!({"instanceConfigurationId": configuration})),
    ))
}

#[tokio::test]
async fn a_configuration_is_held_by_every_pool_but_a_terminated_one() {
    for (state, expected) in [("RUNNING", "409 Conflict"), ("STOPPED", "409 Conflict"), ("TERMINATED", "204")] {
        let sim = start_oci(pool_in(state)).await;
        assert_eq!(verdict(&delete(&sim, "/20160918/instanceConfigurations/v1")), expected, "{state}");
    }
}

#[tokio::test]
async fn a_pool_at_rest_can_be_pointed_at_a_configuration_that_exists() {
    assert_eq!(repoint(&start_oci(pool_in("SCALING")).await, "v2"), "409 IncorrectState");
    let sim = start_oci(pool_in("RUNNING")).await;
    assert_eq!(repoint(&sim, "v3"), "400 RelatedResourceNotAuthorizedOrNotFound");
    assert_eq!(repoint(&sim, "v2"), "200");
    assert_eq!(delete(&sim, "/20160918/instanceConfigurations/v1").status, 204);
}

#[tokio::test]
async fn only_a_single_read_shows_a_configurations_details() {
    let sim = start_oci(pool_in("RUNNING")).await;
    assert!(get(&sim, "/20160918/instanceConfigurations/v1")["instanceDetails"].is_object());
    assert!(get(&sim, &format!("/20160918/instanceConfigurations?{IN_COMPARTMENT}"))[0]["instanceDetails"].is_null());
}

#[tokio::test]
async fn a_deleted_cluster_stays_readable_and_leaves_its_balancer_unhealthy() {
    let balancer = json!({"id": "lb", "systemTags": {"orcl-containerengine": {"Cluster": "c"}}});
    let sim = start_oci(json!({"clusters": [{"id": "c"}], "loadBalancers": [balancer]})).await;
    assert_eq!(delete(&sim, "/20180222/clusters/c").status, 202);
    assert_eq!(get(&sim, "/20170115/loadBalancers/lb/health")["status"], "OK");
    wait(&sim, 60);
    assert_eq!(get(&sim, "/20180222/clusters/c")["metadata"]["timeDeleted"], "2026-03-04T10:00:01.000Z");
    assert_eq!(get(&sim, "/20170115/loadBalancers/lb/health")["status"], "CRITICAL");
    assert_eq!(sim.cluster_deleted_event("c")["data"]["resourceId"], "c");
}
