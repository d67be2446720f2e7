use super::*;

fn varied_world() -> Value {
    json!({
        "oci": {
            "clusters": [{"id": "c", "lifecycleState": "DELETED", "compartmentId": "ocid1.compartment.oc1..a"}],
            "loadBalancers": [
                {"id": "doomed", "subnetIds": ["s"], "compartmentId": "ocid1.compartment.oc1..b"},
                {"id": "kept", "subnetIds": ["s"], "timeCreated": "-10m", "health": "OK", "isPrivate": true},
            ],
            "loadBalancerWorkRequests": [{"loadBalancerId": "kept", "type": "CreateListener", "lifecycleState": "FAILED"}],
            "subnets": [{"id": "s"}],
            "mountTargets": [{"subnetId": "s"}],
            "dbSystems": [{"subnetId": "s"}],
            "auditEvents": [{"data": {"eventName": "DeleteSubnet", "resourceId": "s"}}],
        },
        "gcp": {"targetPools": [{"name": "a"}]},
        "settings": {"operationSeconds": 0.5},
    })
}

#[tokio::test]
async fn a_dump_loads_again_as_the_same_world() {
    let sim = start(varied_world()).await;
    let before = sim.dump();
    delete(&sim, "/20170115/loadBalancers/doomed");
    wait(&sim, 60);
    let after = sim.dump();
    assert_eq!(after["oci"]["loadBalancers"], json!([before["oci"]["loadBalancers"][1]]));
    assert_eq!([&after["oci"]["vnics"], &after["gcp"]], [&json!([]), &before["gcp"]]);

    let again = Sim::start(after.clone(), sim.clock().clone()).await.unwrap();
    assert_eq!(again.dump(), after);
    for path in ["/20160918/privateIps?subnetId=s", "/20170115/loadBalancers?compartmentId=ocid1.compartment.oc1..b"] {
        assert_eq!(get(&again, path), get(&sim, path));
    }
}

#[tokio::test]
async fn times_default_and_may_be_relative() {
    let oci = &start(varied_world()).await.dump()["oci"];
    assert_eq!(oci["loadBalancers"][0]["timeCreated"], "2026-02-02T00:00:00.000Z");
    assert_eq!(oci["loadBalancers"][1]["timeCreated"], "2026-03-04T09:50:00.000Z");
    assert_eq!(oci["clusters"][0]["metadata"]["timeDeleted"], "2026-03-04T10:00:00.000Z");
}

#[tokio::test]
async fn an_id_is_enough_for_any_resource_and_a_tenancy_is_found_where_it_is_named() {
    let sim = start_oci(json!({"vcns": [{"compartmentId": "ocid1.tenancy.oc1..mine"}]})).await;
    assert_eq!(profile(&sim, "tenancy"), "ocid1.tenancy.oc1..mine");
    let dump = sim.dump();
    for collection in
        dump["oci"].as_object().unwrap().keys().filter(|name| !["tenancy", "auditEvents"].contains(&name.as_str()))
    {
        sim.insert("oci", collection, json!({"id": collection}));
        assert!(sim.resource(collection).unwrap()["compartmentId"].is_string(), "{collection}");
    }
}

#[tokio::test]
async fn a_mistake_in_a_world_is_named() {
    for (world, expected) in [
        (json!({"oic": {}}), "unknown section \"oic\""),
        (json!({"oci": {"loadbalancers": []}}), "unknown collection oci.loadbalancers"),
        (json!({"oci": {"subnets": [{"id": "s"}, {"id": "s"}]}}), "oci.subnets[1]: s is listed twice"),
        (json!({"oci": {"subnets": [7]}}), "oci.subnets[0]: expected an object"),
        (json!({"oci": {"subnets": [{"timeCreated": "yesterday"}]}}), "timeCreated: \"yesterday\""),
        (json!({"oci": {"loadBalancers": [{"subnetIds": "s"}]}}), "subnetIds must be an array"),
        (json!({"oci": {"loadBalancers": [{"health": "FINE"}]}}), "health is one of"),
        (json!({"oci": {"instances": [{"goneAfter": "3m"}]}}), "goneAfter needs"),
        (json!({"settings": {"pagesize": 1}}), "unknown field `pagesize`"),
        (json!({"faults": [{"match": "GET"}]}), "faults[0]: a fault needs"),
    ] {
        let error = Sim::start(world, Clock::system()).await.err().unwrap().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
