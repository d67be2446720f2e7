//! Holds `infra/permissions.csv`, from which the policies are built, against the calls that are really made.

use regex::Regex;
use serde_json::{Value, json};
use unsnag_e2e::oci::*;
use unsnag_e2e::{Rig, aws, gcp};
use unsnag_sim::{Call, Service};

use crate::gcp::{GREEN, RED};
use crate::hosts::lambda::{call, on_lambda};
use crate::hosts::{PASSWORD, notification};
use crate::oci::work_requests::{BACKEND, CLASSIC, NETWORK, failed_deletion};

/// Every call must fit a row of these tiers, and every such row a call. In a row, `*` is one segment of a path.
#[track_caller]
fn assert_covered(cloud: &str, in_tier: impl Fn(&str) -> bool, calls: &[Call]) {
    let rows =
        include_str!("../../../../infra/permissions.csv").lines().map(|line| line.split(',').collect::<Vec<_>>());
    let patterns =
        rows.filter(|row| row[0] == cloud && in_tier(row[1])).map(|row| format!("^{}$", row[2].replace('*', "[^/]+")));
    let patterns: Vec<Regex> = patterns.map(|pattern| Regex::new(&pattern).unwrap()).collect();
    let line =
        |it: &Call| format!("{} {} {}", it.method, it.path, it.operation.as_deref().unwrap_or("")).trim().to_owned();
    let lines: std::collections::BTreeSet<String> = calls.iter().map(line).collect();
    let missing: Vec<_> = lines.iter().filter(|line| !patterns.iter().any(|it| it.is_match(line))).collect();
    let spare: Vec<_> =
        patterns.iter().filter(|it| !lines.iter().any(|line| it.is_match(line))).map(Regex::as_str).collect();
    assert_eq!((missing, spare), (vec![], vec![]), "calls with no row, and rows with no call");
}

/// The calls of the payload in report mode, and then in fix mode.
async fn both_modes(
    rig: Rig,
    config: fn(&str, &str) -> String,
    payload: &Value,
    services: &[Service],
) -> [Vec<Call>; 2] {
    let mut calls = Vec::new();
    for mode in ["report", "fix"] {
        rig.configure(&config(mode, ""));
        let report = rig.handle(payload).await;
        assert_eq!((&report.gaps, &report.errors), (&vec![], &vec![]));
        calls.push(rig.sim.calls().into_iter().filter(|call| services.contains(&call.service)).collect());
    }
    calls.try_into().unwrap()
}

#[tokio::test]
async fn oci() {
    let id = |kind| ocid(kind, "old");
    let (held, group, list) = (ocid("subnet", "held"), id("networksecuritygroup"), id("securitylist"));
    let mut world = crate::oci::one_outlives_the_cluster();
    let rule = json!({"direction": "INGRESS", "protocol": "6", "description": uid(1), "source": "10.0.0.0/16"});
    world["oci"]["loadBalancers"][0]["displayName"] = uid(1).into();
    world["oci"]["subnets"]
        .as_array_mut()
        .unwrap()
        .push(json!({"id": held, "securityListIds": [list, ocid("securitylist", "base")]}));
    world["oci"] = with(
        world["oci"].take(),
        json!({
        "vcns": [{"id": ocid("vcn", "main")}, {"id": id("vcn")}], "routeTables": [{"id": id("routetable")}],
        "securityLists": [{"id": list}, {"id": ocid("securitylist", "base")}], "publicIps": [{"id": id("publicip")}],
        "networkLoadBalancers": [made_by("shop", network_balancer("edge", "lb"))],
        "networkSecurityGroups": [{"id": group},
            {"id": ocid("networksecuritygroup", "lb-nsg"), "freeformTags": {"ManagedBy": "CCM"}, "securityRules": [rule]}],
        "instances": [{"id": id("instance"), "subnetId": held}], "mountTargets": [{"id": id("mounttarget"), "subnetId": held}],
        "dbSystems": [{"id": id("dbsystem"), "subnetId": held}], "instanceConfigurations": [{"id": id("instanceconfiguration")}],
        "instancePools": [{"id": id("instancepool"), "instanceConfigurationId": id("instanceconfiguration")}]}),
    );
    let included =
        [ocid("subnet", "lb"), group, list, id("vcn"), id("routetable"), id("publicip"), id("instanceconfiguration")];
    let payload = json!({"action": "fix", "blocked": held, "include": included});
    let [mut reading, mut all] = both_modes(Rig::new(world, "").await, config, &payload, &[Service::Oci]).await;
    for kind in [CLASSIC, NETWORK] {
        let (rig, _) = failed_deletion(kind, BACKEND, "INTERNAL_ERROR").await;
        rig.wait("1m");
        let [more_reading, more] = both_modes(rig, config, &json!({"action": "sweep"}), &[Service::Oci]).await;
        reading.extend(more_reading);
        all.extend(more);
    }
    assert_covered("oci", |tier| tier == "report", &reading);
    assert_covered("oci", |_| true, &all);
}

#[tokio::test]
async fn google_cloud() {
    let mut worlds = crate::gcp::naming::schemes();
    let mut ingress = worlds.last().unwrap().clone();
    let proxy = json!({"name": "k8s2-tp-iqvrbh6q-shop-web-el5nzdue", "urlMap": format!("urlMaps/{}", ingress[2].1["name"].as_str().unwrap())});
    ingress.extend([
        ("targetHttpProxies", proxy),
        ("addresses", json!({"name": "k8s2-fr-iqvrbh6q-shop-web-el5nzdue", "region": "global"})),
    ]);
    let mut regional = ingress.clone();
    let has_regions =
        |(collection, _): &&mut (&str, Value)| !["firewalls", "networkEndpointGroups"].contains(collection);
    regional.iter_mut().filter(has_regions).for_each(|(_, part)| part["region"] = "us-central1".into());
    let name = format!("gke-red-{}-0b7e4c1a-93d2-4f60-8a15-6c2e9d0f7b34", &RED.id()[..8]);
    let route = vec![("routes", json!({"name": name, "description": "k8s-node-route", "nextHopInstance": "gone"}))];
    worlds.extend([ingress, regional, [RED.node_check(), route].concat()]);

    let blocked = ["global/networks/default", "regions/us-central1/subnetworks/default"]
        .map(|it| format!("projects/{}/{it}", gcp::PROJECT));
    let (mut reading, mut all) = (Vec::new(), Vec::new());
    for parts in worlds {
        let mut world = gcp::world(&[&parts, &GREEN.running(1)]);
        world["kubernetes"]["green"] = GREEN.api(&[]);
        let payload = json!({"action": "fix", "blocked": blocked});
        let [more_reading, more] =
            both_modes(Rig::new(world, "").await, gcp::config, &payload, &[Service::Gcp, Service::Kubernetes]).await;
        reading.extend(more_reading);
        all.extend(more);
    }
    assert_covered("gcp", |tier| tier == "report", &reading);
    assert_covered("gcp", |_| true, &all);
}

#[tokio::test]
async fn amazon_web_services() {
    let (old_node, front) = ("i-0a1b2c3d4e5f60099", "eipalloc-0a1b2c3d4e5f60031");
    let more = vec![
        aws::pod_interface("leaked", old_node, "2026-03-01T09:00:00Z"),
        ("addresses", json!({"name": "front", "id": front})),
        ("securityGroups", json!({"name": "database", "rules": [{"to": "k8s-shop-web-front"}]})),
    ];
    let rig = Rig::new(aws::world(&[&crate::aws::restore::elaborate(), &more]), "").await;
    let payload = json!({"action": "fix", "blocked": unsnag_sim::AWS_VPC, "include": front, "grace": "0s"});
    let [reading, all] = both_modes(rig, aws::config, &payload, &[Service::Aws]).await;
    assert!(!reading.iter().any(Call::is_aws_change));
    assert_covered("aws", |tier| tier == "report", &reading);
    assert_covered("aws", |tier| ["report", "fix"].contains(&tier), &all);
}

#[tokio::test]
async fn each_lambda_function() {
    let (rig, record) = on_lambda("fix", 600.0).await;
    let mut seen = 0;
    let mut assert_as_in_table = |function: &str| {
        let calls = rig.sim.calls().split_off(seen);
        seen += calls.len();
        let to_aws: Vec<Call> =
            calls.into_iter().filter(|it| [Service::S3, Service::Hosting].contains(&it.service)).collect();
        assert_covered("aws", |tier| tier == function, &to_aws);
    };
    call(&rig.function("ingress").await, notification(PASSWORD, &record)).await;
    assert_as_in_table("ingress");
    rig.function("remediate").await.invoke_for(&record, std::time::Duration::from_secs(9)).await.unwrap();
    assert_as_in_table("remediate");
    rig.function("sweep").await.invoke(&json!({})).await.unwrap();
    assert_as_in_table("sweep");
}
