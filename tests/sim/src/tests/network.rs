use super::*;

#[tokio::test]
async fn a_balancer_holds_its_subnet_and_group_until_its_vnics_have_gone() {
    let subnet_fields = [
        ("loadBalancers", "20170115", json!({"subnetIds": ["s"]})),
        ("networkLoadBalancers", "20200501", json!({"subnetId": "s"})),
    ];
    for (collection, version, mut balancer) in subnet_fields {
        crate::json::overwrite(&mut balancer, json!({"id": "lb", "networkSecurityGroupIds": ["g"]}));
        let sim = start_oci(
            json!({"subnets": [{"id": "s"}], "networkSecurityGroups": [{"id": "g"}], collection: [balancer]}),
        )
        .await;
        let attempts =
            || ["subnets/s", "networkSecurityGroups/g"].map(|it| verdict(&delete(&sim, &format!("/20160918/{it}"))));
        assert_eq!(get(&sim, "/20160918/networkSecurityGroups/g/vnics")[0]["resourceId"], "lb");
        let vnic = get(&sim, "/20160918/privateIps?subnetId=s")[0].text("vnicId").to_owned();
        assert!(
            delete(&sim, "/20160918/subnets/s").body.text("message").contains(&format!("references the VNIC {vnic}."))
        );

        delete(&sim, &format!("/{version}/{collection}/lb"));
        for _while_deleting_then_lingering in 0..2 {
            assert_eq!(attempts(), ["409 Conflict", "412 PreconditionFailed"]);
            wait(&sim, 1);
        }
        assert_eq!(attempts(), ["204", "204"]);
        assert_eq!(get(&sim, "/20160918/subnets/s")["lifecycleState"], "TERMINATING");
        wait(&sim, 1);
        assert_eq!(sim.oci_call("GET", "/20160918/subnets/s", None).status, 404);
    }
}

#[tokio::test]
async fn instances_mount_targets_databases_and_unknown_vnics_hold_a_subnet() {
    for collection in ["instances", "vnicAttachments", "mountTargets", "dbSystems", "vnics"] {
        let sim = start_oci(json!({"subnets": [{"id": "s"}], collection: [{"id": "holder", "subnetId": "s"}]})).await;
        assert_eq!(verdict(&delete(&sim, "/20160918/subnets/s")), "409 Conflict", "{collection}");
        assert_eq!(ids(&get(&sim, "/20160918/privateIps?subnetId=s")).len(), 1, "{collection}");
        sim.remove("holder");
        assert_eq!(delete(&sim, "/20160918/subnets/s").status, 204, "{collection}");
    }
}

#[tokio::test]
async fn a_terminating_instance_takes_its_listed_vnic_along() {
    let sim = start_oci(json!({
        "subnets": [{"id": "s"}],
        "instances": [{"id": "i", "lifecycleState": "TERMINATING", "goneAfter": "3m"}],
        "vnicAttachments": [{"instanceId": "i", "vnicId": "v"}],
        "vnics": [{"id": "v", "subnetId": "s"}],
    }))
    .await;
    wait(&sim, 179);
    assert_eq!(delete(&sim, "/20160918/subnets/s").status, 409);
    wait(&sim, 1);
    assert_eq!(delete(&sim, "/20160918/subnets/s").status, 204);
    assert_eq!(get(&sim, "/20160918/instances/i")["lifecycleState"], "TERMINATED");
    assert_eq!(sim.dump()["oci"]["instances"], json!([]));
}

fn subnet_with_lists() -> Value {
    json!({
        "vcns": [{"id": "vcn", "defaultSecurityListId": "default"}],
        "securityLists": [{"id": "extra"}, {"id": "foreign", "vcnId": "other"}],
        "routeTables": [{"id": "table"}],
        "subnets": [{"id": "s", "securityListIds": ["default", "extra"], "routeTableId": "table"}],
    })
}

fn set_lists(sim: &Sim, lists: &[&str]) -> String {
    verdict(&sim.oci_call("PUT", "/20160918/subnets/s", Some(json!({"securityListIds": lists}))))
}

#[tokio::test]
async fn what_a_subnet_uses_and_a_vcns_defaults_cannot_be_deleted() {
    let sim = start_oci(subnet_with_lists()).await;
    for path in ["securityLists/extra", "routeTables/table", "securityLists/default"] {
        assert_eq!(verdict(&delete(&sim, &format!("/20160918/{path}"))), "409 IncorrectState", "{path}");
    }
    assert_eq!(set_lists(&sim, &["default"]), "200");
    assert_eq!(delete(&sim, "/20160918/securityLists/extra").status, 204);
}

#[tokio::test]
async fn a_subnet_takes_one_to_five_lists_of_its_own_vcn() {
    let sim = start_oci(subnet_with_lists()).await;
    assert_eq!(set_lists(&sim, &[]), "400 InvalidParameter");
    assert_eq!(set_lists(&sim, &["extra"; 6]), "400 InvalidParameter");
    assert_eq!(set_lists(&sim, &["foreign"]), "400 InvalidParameter");
    assert_eq!(set_lists(&sim, &["unknown"]), "400 RelatedResourceNotAuthorizedOrNotFound");
    let lenient = start(json!({"oci": subnet_with_lists(), "settings": {"allowEmptySecurityLists": true}})).await;
    assert_eq!(set_lists(&lenient, &[]), "200");
    assert_eq!(get(&lenient, "/20160918/subnets/s")["securityListIds"], json!([]));
}

#[tokio::test]
async fn a_vcn_goes_after_its_gateway_and_that_after_its_route() {
    for collection in ["internetGateways", "natGateways", "serviceGateways", "localPeeringGateways", "drgAttachments"] {
        let sim = start_oci(json!({
            "vcns": [{"id": "vcn", "defaultRouteTableId": "table"}],
            "routeTables": [{"id": "table", "routeRules": [{"networkEntityId": "gateway"}]}],
            collection: [{"id": "gateway"}],
        }))
        .await;
        let gateway = format!("/20160918/{collection}/gateway");
        assert_eq!(delete(&sim, "/20160918/vcns/vcn").body["message"], "vcn is associated with Gateway that is in use");
        assert_eq!(verdict(&delete(&sim, &gateway)), "409 Conflict");
        sim.oci_call("PUT", "/20160918/routeTables/table", Some(json!({"routeRules": []})));
        for path in [gateway.as_str(), "/20160918/vcns/vcn"] {
            assert_eq!(delete(&sim, path).status, 204);
            wait(&sim, 1);
        }
        assert_eq!(sim.resource("table"), None);
    }
}

#[tokio::test]
async fn group_rules_are_read_apart_and_removed_by_id() {
    let sim =
        start_oci(json!({"networkSecurityGroups": [{"id": "g", "securityRules": [{"id": "A"}, {"id": "B"}]}]})).await;
    let group = "/20160918/networkSecurityGroups/g";
    let remove = |ids| {
        sim.oci_call("POST", &format!("{group}/actions/removeSecurityRules"), Some(json!({"securityRuleIds": ids})))
    };
    assert_eq!(get(&sim, group).get("securityRules"), None);
    assert_eq!(remove(json!(["A", "C"])).status, 400);
    assert_eq!(remove(json!(["A"])).status, 204);
    assert_eq!(ids(&get(&sim, &format!("{group}/securityRules"))), ["B"]);
}

#[tokio::test]
async fn a_reserved_address_outlives_its_balancer_and_is_not_protected_while_in_use() {
    let world = json!({
        "publicIps": [{"id": "front"}, {"id": "nat", "lifetime": "EPHEMERAL", "assignedEntityId": "ocid1.natgateway.oc1.iad.a"}],
        "loadBalancers": [{"id": "lb", "subnetIds": ["s"], "ipAddresses": [{"reservedIp": {"id": "front"}}]}],
    });
    let sim = start_oci(world.clone()).await;
    assert_eq!(get(&sim, "/20160918/publicIps/front")["lifecycleState"], "ASSIGNED");
    delete(&sim, "/20170115/loadBalancers/lb");
    wait(&sim, 1);
    assert_eq!(get(&sim, "/20160918/publicIps/front")["lifecycleState"], "AVAILABLE");

    let sim = start_oci(world).await;
    assert_eq!(delete(&sim, "/20160918/publicIps/front").status, 204);
    assert_eq!(delete(&sim, "/20160918/publicIps/nat").status, 400);
}
