use super::*;

async fn holding(resource: &str, permissions: &[&str]) -> Sim {
    let gcp = json!({"firewalls": [{"name": "open"}], "addresses": [{"name": "inner", "addressType": "INTERNAL"}]});
    start(json!({"policies": {"gcp": [{"resource": resource, "permissions": permissions}]}, "gcp": gcp})).await
}

#[tokio::test]
async fn some_deletions_need_a_second_permission() {
    for (path, needed) in [
        ("global/firewalls/open", ["compute.firewalls.delete", "compute.networks.updatePolicy"]),
        ("regions/us-central1/addresses/inner", ["compute.addresses.delete", "compute.addresses.deleteInternal"]),
    ] {
        let refused = send(&holding("projects/sim-project", &needed[..1]).await, "DELETE", path, GCP_TOKEN).await;
        assert_eq!(verdict(&refused), "403 forbidden");
        assert!(refused.body["error"].text("message").contains(needed[1]));
        assert_eq!(send(&holding("projects/sim", &needed).await, "DELETE", path, GCP_TOKEN).await.status, 403);
        assert_eq!(send(&holding("projects/sim-project", &needed).await, "DELETE", path, GCP_TOKEN).await.status, 200);
    }
}

#[tokio::test]
async fn the_test_of_permissions_answers_from_the_policy_and_uses_none() {
    let sim = holding("projects/sim-project", &["compute.routes.delete"]).await;
    let test = http().post(format!("{}/v1/projects/sim-project:testIamPermissions", sim.url())).bearer_auth(GCP_TOKEN);
    let answer = receive(test.json(&json!({"permissions": ["compute.routes.delete", "compute.disks.delete"]}))).await;
    assert_eq!(answer.body.texts("permissions"), ["compute.routes.delete"]);
    assert_eq!((sim.denials().len(), sim.unneeded_grants().len()), (0, 1));
}
