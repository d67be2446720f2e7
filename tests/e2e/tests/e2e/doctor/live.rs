//! `doctor --live`, in worlds that agree with an assumption and in worlds that do not.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use unsnag_app::Request;
use unsnag_e2e::oci::*;
use unsnag_e2e::{Rig, assert_says, aws, gcp};

use crate::gcp::{GREEN, RED};
use crate::oci::one_outlives_the_cluster;
use crate::oci::work_requests::{BACKEND, CLASSIC, failed_deletion};

/// The ids of the assumptions that were confirmed, and of those that were refuted.
async fn results(rig: &Rig) -> [String; 2] {
    let checks = Box::pin(rig.app().examine(&Request::default(), true)).await;
    rig.assert_untouched();
    let assumptions = || checks.iter().filter_map(|check| check.assumption.as_ref());
    ["confirmed", "refuted"].map(|word| {
        let ids = assumptions().filter(|it| it.result.word() == word).map(|it| it.id.split_once('-').unwrap().1);
        Vec::from_iter(BTreeSet::from_iter(ids)).join(" ")
    })
}

fn oci_world() -> Value {
    let mut world = one_outlives_the_cluster();
    let (oci, pool) = (&mut world["oci"], json!({"id": ocid("instancepool", "old"), "lifecycleState": "TERMINATED"}));
    oci["clusters"][0]["metadata"] = json!({"timeDeleted": "2026-03-02T07:00:00Z"});
    oci["loadBalancers"][2]["definedTags"] = json!({"Oracle-Tags": {"CreatedBy": ocid("cluster", "live")}});
    oci["loadBalancers"][1]["ipAddresses"] =
        json!([{"ipAddress": "192.0.2.7", "reservedIp": {"id": ocid("publicip", "front")}}]);
    oci["publicIps"] = json!([{"id": ocid("publicip", "front")}]);
    oci["networkLoadBalancers"] = json!([network_balancer("edge", "other")]);
    oci["instances"] = json!([{"id": ocid("instance", "node"), "subnetId": ocid("subnet", "other")}]);
    oci["instanceConfigurations"] = json!([{"id": ocid("instanceconfiguration", "old")}]);
    oci["instancePools"] =
        json!([with(pool, json!({"instanceConfigurationId": ocid("instanceconfiguration", "old")}))]);
    world
}

#[tokio::test]
async fn on_oci() {
    let mut rig = Rig::new(oci_world(), &config("report", "")).await;
    rig.set("UNSNAG_STATE", "oci://journal@acme");
    rig.refused("subnets", &ocid("subnet", "lb"));
    rig.destroy("instanceConfigurations", &ocid("instanceconfiguration", "old"));
    rig.wait("20m");
    rig.mark();
    let confirmed = "audit-refusal balancer-vnics created-by dead-backends deleted-cluster etag grants object-storage \
        private-ips reserved-ip terminated-pool";
    assert_eq!(results(&rig).await, [confirmed, ""]);

    rig.sim.patch(&ocid("loadbalancer", "orphan"), json!({"health": "UNKNOWN"}));
    rig.sim.patch(&ocid("loadbalancer", "serving"), json!({"definedTags": {"Oracle-Tags": {"CreatedBy": "someone"}}}));
    rig.sim.add_fault(json!({"match": "GET /20160918/publicIps$", "status": 404}));
    rig.mark();
    assert_eq!(results(&rig).await[1], "created-by dead-backends grants");
}

#[tokio::test]
async fn on_ocis_work_requests() {
    for (code, refuted) in [("INTERNAL_ERROR", ""), ("SOMETHING_NEW", "fault-codes")] {
        let (mut rig, record) = failed_deletion(CLASSIC, BACKEND, "INTERNAL_ERROR").await;
        rig.wait("20m");
        let request = record["data"]["response"]["headers"]["opc-work-request-id"][0].as_str().unwrap();
        rig.sim.patch(request, json!({"errorDetails": [{"errorCode": code, "message": "it failed"}]}));
        rig.mark();
        let results = results(&rig).await;
        assert_says!(results[0], "audit-lag audit-request-id");
        assert_eq!((results[0].contains("fault-codes"), &*results[1]), (refuted.is_empty(), refuted));
    }
}

#[tokio::test]
async fn on_google_cloud() {
    let mut world = gcp::world(&[&RED.leak(&uid(1)), &GREEN.running(1)]);
    world["kubernetes"]["green"] = GREEN.api(&[]);
    let mut rig = Rig::new(world, &gcp::config("report", "")).await;
    assert_eq!(results(&rig).await, ["aggregated-list api-server grants node-tag", ""]);

    rig.add_on_gcp(&vec![("instances", json!({"name": "stray", "tags": {"items": [RED.node_tag()]}}))]);
    rig.sim.add_fault(json!({"match": "GET .*/global/routes", "status": 403, "code": "forbidden"}));
    assert_eq!(results(&rig).await[1], "cluster-list grants");
}

#[tokio::test]
async fn on_aws() {
    let parts = [aws::deleted("blue"), aws::classic("blue", 1), aws::application("blue", "web"), aws::running("green")];
    let mut world = aws::world(&[&parts.concat(), &aws::classic("green", 2)]);
    world["kubernetes"]["green"] = json!({});
    let host = Rig::new(world.clone(), "").await.sim.resource(&aws::lb(2)).unwrap()["DNSName"].take();
    for (owner, results_of_name) in [(2, ["balancer-name ", ""]), (3, ["", "balancer-name"])] {
        let shown =
            json!({"spec": {"type": "LoadBalancer"}, "status": {"loadBalancer": {"ingress": [{"hostname": host}]}}});
        world["kubernetes"]["green"] = json!({"services": [with(aws::service(owner), shown)]});
        let rig = Rig::new(world.clone(), &aws::config("report", "")).await;
        let confirmed = format!("balancer-interface {}deletion-record grants tag-conditions", results_of_name[0]);
        assert_eq!(results(&rig).await, [&confirmed, results_of_name[1]]);
    }
}

#[tokio::test]
async fn on_what_few_accounts_have() {
    let table = ocid("routetable", "transit");
    let attachment = |deprecated: Value| json!({"id": ocid("drgattachment", "hub"), "networkDetails": {"routeTableId": table}, "routeTableId": deprecated});
    let interface = |description| json!({"name": "nat", "InterfaceType": "nat_gateway", "Description": description});
    let scopes = config("report", "") + "[[scope]]\ngcp = 'host-project'\n[[scope]]\naws = 'us-east-1'";
    for (refuted, deprecated, description) in
        [(0, json!(table), "Interface for NAT Gateway nat-1"), (1, Value::Null, "NAT")]
    {
        let world = json!({"aws": {"networkInterfaces": [interface(description)]},
            "gcp": {"projects": [{"name": "host-project"}, {"name": gcp::PROJECT, "xpnHost": "host-project"}]},
            "oci": {"routeTables": [{"id": table}], "drgAttachments": [attachment(deprecated)],
                "subnets": [with(subnet("bare"), json!({"securityListIds": []}))]}});
        let results = results(&Rig::new(world, &scopes).await).await;
        assert_says!(results[0], "no-security-list", "service-projects");
        assert_says!(results[refuted], "drg-route-table", "service-interface");
    }
}

#[tokio::test]
async fn the_report_has_every_row_of_the_manual_and_nothing_of_the_users() {
    let mut world = oci_world();
    world["oci"]["loadBalancers"][0]["health"] = "UNKNOWN".into();
    world["faults"] = json!([{"match": "GET /20190901/", "status": 404}, {"match": "LookupEvents", "status": 403}]);
    let scopes = config("report", "") + "[[scope]]\ngcp = 'sim-project'\n[[scope]]\naws = 'us-east-1'";
    let mut rig = Rig::live(world, &scopes).await;
    rig.environment.extend(["teams", "discord"].iter().flat_map(|name| rig.sim.channel_environment(name)));
    let output = rig.unsnag(&["doctor", "--live"]).await;
    assert_says!(output.text(), "confirmed oci-etag", "refuted oci-dead-backends", "not checkable gcp-in-use");
    assert_eq!(output.status, 1);

    let ids = |text: &str| {
        let cells = text.lines().filter_map(|line| line.strip_prefix("| ")?.split(' ').next());
        BTreeSet::from_iter(cells.map(|cell| cell.trim_matches('`').to_owned()))
    };
    let report = std::fs::read_to_string(rig.path("unsnag-live.md")).unwrap();
    assert_eq!(ids(&report), ids(include_str!("../../../../../docs/assumptions.md")));
    assert_says!(report, "| oci-audit-lag | not checkable |", "A read that it needs was refused");
    for private in
        ["ocid1", "orphan", "sim-project", "111122223333", "us-east-1", "127.0.0.1", "EXAMPLE-SECRET", "/tmp"]
    {
        assert!(!report.contains(private), "{private}");
    }
}
