//! A network or subnetwork whose deletion is refused.

use serde_json::{Value, json};
use unsnag_core::Blockage;
use unsnag_e2e::gcp::*;
use unsnag_e2e::{Reading, Rig, assert_says, break_every_call};

use super::{GREEN, RED, fixing};

const VPC: &str = "global/networks/vpc";
const RED_IN_VPC: Cluster = Cluster { network: "vpc", ..RED };
const GREEN_IN_VPC: Cluster = Cluster { network: "vpc", ..GREEN };

/// Case 11.
fn two_rules() -> Parts {
    vec![RED_IN_VPC.node_check().remove(1), RED_IN_VPC.balancer(&uid(1)).remove(2)]
}

async fn refused(world: Value) -> (Rig, Value) {
    let rig = fixing(world).await;
    let entry = rig.refused_on_gcp(VPC).await;
    (rig, entry)
}

#[tokio::test]
async fn both_rules_go_in_one_run_and_those_of_other_networks_stay() {
    let (rig, entry) = refused(world(&[&two_rules(), &Cluster::new("blue", 3).leak(&uid(3))])).await;
    let report = rig.handle(&entry).await;
    assert_eq!((rig.difference(), report.blocked[0].status), (gone(&[&two_rules()]), Blockage::Free));
    assert_eq!(rig.destroy_on_gcp(VPC).await.status, 200);
}

#[tokio::test]
async fn a_hand_made_rule_stays_and_is_named() {
    let ssh = vec![("firewalls", json!({"name": "allow-ssh", "network": "vpc"}))];
    let (rig, entry) = refused(world(&[&two_rules(), &ssh])).await;
    let report = rig.handle(&entry).await;
    assert_eq!((rig.difference(), report.blocked[0].status), (gone(&[&two_rules()]), Blockage::Held));
    assert_says!(report.finding("vpc").reason, "blocked by firewall-rule allow-ssh");
}

/// Case 12.
fn endpoint_group(cluster: Cluster, name: &str, zone: &str) -> (&'static str, Value) {
    let description =
        json!({"cluster-uid": cluster.system_namespace(), "namespace": "shop", "service-name": "web", "port": "80"});
    let name = name.replace("U8", &cluster.naming_id()[..8]);
    let zone = format!("us-central1-{zone}");
    (
        "networkEndpointGroups",
        json!({"name": name, "zone": zone, "description": description, "network": "vpc", "subnetwork": "nodes"}),
    )
}

fn three_groups() -> Parts {
    let usual = "k8s1-U8-shop-web-80-d9a66924";
    [(usual, "a"), (usual, "b"), ("storefront", "c")].map(|(name, zone)| endpoint_group(RED, name, zone)).into()
}

fn subnetwork() -> Parts {
    vec![("subnetworks", json!({"name": "nodes", "network": "vpc"}))]
}

#[tokio::test]
async fn endpoint_groups_go_in_all_zones_whatever_their_names() {
    let proof = RED_IN_VPC.node_check()[1..].to_vec();
    let rig = fixing(world(&[&subnetwork(), &three_groups(), &proof])).await;
    let path = "regions/us-central1/subnetworks/nodes";
    rig.handle(&rig.refused_on_gcp(path).await).await;
    assert_eq!(rig.difference(), gone(&[&three_groups(), &proof]));
    assert_eq!(rig.destroy_on_gcp(path).await.status, 200);
}

#[tokio::test]
async fn without_proof_endpoint_groups_are_suspect() {
    let (rig, entry) = refused(world(&[
        &subnetwork(),
        &three_groups(),
        &machine("vm", subnetwork()[0].1["network"].as_str().unwrap_or("default")),
    ]))
    .await;
    assert_eq!(rig.handle(&entry).await.finding("storefront").verdict.to_string(), "suspect");
    rig.assert_untouched();
}

async fn groups_with_bystanders() -> (Rig, Value) {
    let backends = json!([{"group": "networkEndpointGroups/borrowed"}]);
    let bystanders = vec![
        endpoint_group(RED, "borrowed", "a"),
        ("backendServices", json!({"name": "by-terraform", "backends": backends})),
        endpoint_group(GREEN, "k8s1-U8-shop-web-80-0a1b2c3d", "a"),
    ];
    let proof = RED_IN_VPC.node_check()[1..].to_vec();
    let mut world = world(&[&subnetwork(), &three_groups(), &proof, &bystanders, &GREEN_IN_VPC.running(0)]);
    world["kubernetes"]["green"] = GREEN.api(&[("web", &uid(2))]);
    refused(world).await
}

#[tokio::test]
async fn a_borrowed_group_and_a_living_clusters_empty_one_stay() {
    let (rig, entry) = groups_with_bystanders().await;
    let report = rig.handle(&entry).await;
    assert_eq!(rig.difference(), gone(&[&three_groups(), &RED_IN_VPC.node_check()[1..].to_vec()]));
    assert_says!(report.finding("borrowed").reason, "backend-service by-terraform stays, and needs it");
    assert_eq!(report.finding("by-terraform").verdict.to_string(), "kept");
}

/// Case 19.
async fn two_clusters_in_one_network() -> (Rig, Value) {
    let mut world = world(&[&RED_IN_VPC.leak(&uid(1)), &GREEN_IN_VPC.running(0), &GREEN_IN_VPC.leak(&uid(2))]);
    world["kubernetes"]["green"] = GREEN.api(&[("web", &uid(2))]);
    refused(world).await
}

#[tokio::test]
async fn only_the_dead_clusters_rules_go_although_the_other_has_no_nodes() {
    for by_refusal in [true, false] {
        let (rig, refusal) = two_clusters_in_one_network().await;
        let [_, deletion] = rig.sim.gcp_cluster_deleted_entries("red");
        let report = rig.handle(if by_refusal { &refusal } else { &deletion }).await;
        assert_eq!(rig.difference(), gone(&[&RED.leak(&uid(1))]));
        let holders = report.blocked.iter().flat_map(|blocked| &blocked.holders);
        assert_eq!(holders.filter(|it| it.kind == "cluster" && it.name == "green").count(), usize::from(by_refusal));
    }
}

/// The firewall rules are in the host project, and the rest in the service project.
fn shared_vpc(living: bool) -> Value {
    let (red, mut leak) = (Cluster { network: "projects/host/global/networks/vpc", ..RED }, Parts::new());
    for (collection, mut part) in red.leak(&uid(1)) {
        part["project"] = if collection == "firewalls" { "host" } else { PROJECT }.into();
        leak.push((collection, part));
    }
    let mut world = world(&[&leak, &if living { red.running(0) } else { Parts::new() }]);
    world["gcp"]["project"] = PROJECT.into();
    world["gcp"]["projects"] = json!([{"name": "host"}, {"name": PROJECT, "xpnHost": "host"}]);
    world
}

#[tokio::test]
async fn a_host_project_alone_proves_nothing_and_says_what_to_add() {
    for living in [true, false] {
        let rig = Rig::new(shared_vpc(living), "mode = 'fix'\n[[scope]]\ngcp = 'host'").await;
        let report = rig.sweep().await;
        assert_eq!(rig.handle(&json!({"action": "fix", "suspects": true, "older_than": "1s"})).await.errors, [""; 0]);
        rig.assert_untouched();
        assert!(report.findings.iter().all(|finding| !finding.unproven));
        assert_says!(report.findings[0].reason, "shared with sim-project", "--service-project");
    }
}

#[tokio::test]
async fn with_its_service_projects_a_shared_vpc_is_cleared() {
    let config = format!("mode = 'fix'\n[[scope]]\ngcp = 'host'\nservice_projects = ['{PROJECT}']");
    let rig = Rig::new(shared_vpc(false), &config).await;
    rig.handle(&rig.sim.gcp_cluster_deleted_entries("red")[1]).await;
    assert_eq!(rig.difference(), gone(&[&RED.leak(&uid(1))]));

    let rig = Rig::new(shared_vpc(true), &config).await;
    rig.sweep().await;
    rig.assert_untouched();
}

#[tokio::test]
async fn breaking_any_call_still_frees_the_network() {
    break_every_call(async || refused(world(&[&two_rules()])).await).await;
}

#[tokio::test]
async fn breaking_any_call_still_spares_the_borrowed_group() {
    break_every_call(groups_with_bystanders).await;
}

#[tokio::test]
async fn breaking_any_call_still_spares_the_other_cluster() {
    break_every_call(two_clusters_in_one_network).await;
}
