//! Record before, clear after.

use unsnag_e2e::gcp::{self, Cluster, Parts, uid};
use unsnag_e2e::{assert_says, aws, oci};

use super::*;

const SHOP: Cluster = Cluster::new("shop", 1);
const NEIGHBOUR: Cluster = Cluster::new("neighbour", 2);
const GCP: [&str; 3] = ["run", "--gcp", gcp::PROJECT];

fn without(mut lines: Vec<String>, collections: &[&str]) -> Vec<String> {
    lines.retain(|line| !collections.iter().any(|it| line[1..].starts_with(it)));
    lines
}

fn delete_on_oci(rig: &Rig, state: &str) {
    rig.sim.patch(&ocid("cluster", "shop"), json!({"lifecycleState": state}));
    for balancer in ["orphan", "aside"] {
        rig.sim.patch(&ocid("loadbalancer", balancer), json!({"health": "CRITICAL"}));
    }
}

/// A NEG of the Service `shop/api`, with an endpoint on each of these nodes.
fn endpoint_group(of: Cluster, nodes: &[&str]) -> Parts {
    let name = format!("k8s1-{}-shop-api-80-9f63cdd9", &of.naming_id()[..8]);
    let description =
        json!({"cluster-uid": of.system_namespace(), "namespace": "shop", "service-name": "api", "port": "80"});
    vec![("networkEndpointGroups", json!({"name": name, "description": description, "members": nodes}))]
}

fn node(name: &str, of: Cluster) -> Parts {
    vec![("instances", json!({"name": name, "tags": {"items": [of.node_tag()]}}))]
}

fn delete_on_gke(rig: &Rig) {
    rig.sim.remove("clusters/shop");
    rig.sim.remove("instances/node");
}

#[tokio::test]
async fn on_gke_only_the_record_ties_unmarked_leftovers_and_the_neighbour_keeps_its_own() {
    let (leak, others) = (SHOP.balancer(&uid(1))[..2].to_vec(), NEIGHBOUR.leak(&uid(2)));
    let (check, old) = (SHOP.node_check()[..1].to_vec(), Cluster::new("old", 3).leak(&uid(3)));
    let mut world = gcp::world(&[&SHOP.running(0), &NEIGHBOUR.running(1), &leak, &check, &others, &old]);
    world["kubernetes"] =
        json!({"shop": SHOP.api(&[("web", &uid(1))]), "neighbour": NEIGHBOUR.api(&[("web", &uid(2))])});
    let rig = Rig::live(world, "").await;
    let ran = during(&rig, &[&GCP[..], &HOLDING].concat(), async || rig.sim.remove("clusters/shop")).await;
    assert_eq!((ran.status, without(rig.difference(), &["clusters"])), (0, gcp::gone(&[&leak, &check])));
    assert_eq!(rig.messages().len(), 1);
}

#[tokio::test]
async fn a_private_gke_clusters_groups_are_tied_through_their_endpoints() {
    let group = endpoint_group(SHOP, &["node"]);
    let rig = Rig::live(gcp::world(&[&SHOP.running(0), &node("node", SHOP), &group]), "").await;
    during(&rig, &[&GCP[..], &HOLDING].concat(), async || delete_on_gke(&rig)).await;
    assert_eq!(without(rig.difference(), &["clusters", "instances"]), gcp::gone(&[&group]));
}

#[tokio::test]
async fn a_group_with_an_endpoint_that_outlives_the_cluster_stays() {
    let (group, other) = (endpoint_group(SHOP, &["node", "other"]), vec![("instances", json!({"name": "other"}))]);
    let mut world = gcp::world(&[&SHOP.running(0), &node("node", SHOP), &other, &group]);
    world["kubernetes"] = json!({"shop": SHOP.api(&[])});
    let rig = Rig::live(world, "").await;
    let ran = during(&rig, &[&GCP[..], &HOLDING].concat(), async || delete_on_gke(&rig)).await;
    assert_says!(ran.stderr, "these remain", "its cluster shop is gone");
    assert!(rig.changes().is_empty());
}

#[tokio::test]
async fn endpoints_that_leave_a_doubt_tie_nothing() {
    let mut older = endpoint_group(SHOP, &["node"]);
    older[0].1["creationTimestamp"] = json!("-90d");
    let by_hand = vec![("instances", json!({"name": "other"}))];
    for (group, more) in [
        (endpoint_group(SHOP, &["node", "other"]), node("other", NEIGHBOUR)),
        (endpoint_group(SHOP, &["node", "other"]), by_hand),
        (endpoint_group(SHOP, &["node"]), endpoint_group(Cluster::new("third", 3), &["node"])),
        (endpoint_group(SHOP, &[]), vec![]),
        (older, vec![]),
    ] {
        let rig = Rig::live(
            gcp::world(&[&SHOP.running(0), &node("node", SHOP), &group, &more, &gcp::machine("vm", "default")]),
            "",
        )
        .await;
        let ran = during(&rig, &[&GCP[..], &HOLDING].concat(), async || delete_on_gke(&rig)).await;
        assert_says!(ran.stderr, "these remain", group[0].1["name"].as_str().unwrap());
        assert_eq!((ran.status, rig.changes()), (0, vec![]));
    }
}

#[tokio::test]
async fn a_plan_gives_the_scope_of_the_cluster_that_it_deletes_on_each_cloud() {
    let leak = [aws::classic("shop", 1), aws::network("shop", 2)].concat();
    let mut eks = deletion("aws_eks_cluster.shop", "shop");
    eks["change"]["before"]["arn"] = json!("arn:aws:eks:us-east-1:111122223333:cluster/shop");
    let others = [aws::running("neighbour"), aws::classic("neighbour", 3)].concat();
    let rig = with_tofu(aws::world(&[&aws::running("shop"), &leak, &others]), &[plan(&[eks])], HOLD).await;
    during(&rig, &DESTROY, async || rig.sim.remove("clusters/shop")).await;
    assert_eq!(without(rig.difference(), &["clusters", "networkInterfaces"]), aws::gone(&[&leak]));

    let gke = deletion("google_container_cluster.shop", "projects/sim-project/locations/us-central1-a/clusters/shop");
    let leak = SHOP.leak(&uid(1));
    let rig = with_tofu(gcp::world(&[&SHOP.running(0), &leak]), &[plan(&[gke])], HOLD).await;
    during(&rig, &DESTROY, async || rig.sim.remove("clusters/shop")).await;
    assert_eq!(without(rig.difference(), &["clusters"]), gcp::gone(&[&leak]));

    let oke = deletion("oci_containerengine_cluster.shop", &ocid("cluster", "shop"));
    let rig = with_tofu(shop("ACTIVE"), &[plan(&[oke])], &format!("{HOLD}; exit 5")).await;
    // A confirmed plan is the operator's word, whatever the mode.
    rig.configure("mode = 'report'");
    assert_eq!(during(&rig, &DESTROY, async || delete_on_oci(&rig, "DELETED")).await.status, 5);
    assert_eq!(without(rig.difference(), &["clusters"]), ["-loadBalancers/aside", "-loadBalancers/orphan"]);
}

#[tokio::test]
async fn a_plan_is_no_word_on_a_cluster_that_it_replaces_or_does_not_name() {
    let mut replaced = deletion("oci_containerengine_cluster.shop", &ocid("cluster", "shop"));
    replaced["change"]["actions"] = json!(["delete", "create"]);
    for change in [replaced, deletion("oci_objectstorage_bucket.logs", "logs")] {
        let rig = with_tofu(shop("ACTIVE"), &[plan(&[change])], HOLD).await;
        let arguments = [&["run", "--oci", unsnag_sim::DEFAULT_COMPARTMENT], &DESTROY[1..]].concat();
        let ran = during(&rig, &arguments, async || delete_on_oci(&rig, "DELETED")).await;
        assert_says!(ran.stderr, "these remain");
        assert!(rig.changes().is_empty());
    }
}

#[tokio::test]
async fn what_a_later_terragrunt_unit_manages_outlives_the_cluster() {
    let mut rig = with_tofu(shop("ACTIVE"), &[], &format!("[ -f holds ] && {{ {HOLD}; }}; exit 0")).await;
    let mut managed = deletion("oci_load_balancer_load_balancer.edge", &ocid("loadbalancer", "aside"));
    managed["change"]["actions"] = json!(["no-op"]);
    let oke = deletion("oci_containerengine_cluster.shop", &ocid("cluster", "shop"));
    for (unit, change) in [("cluster", oke), ("edge", managed)] {
        std::fs::create_dir(rig.path(unit)).unwrap();
        rig.write(&format!("{unit}/plan1"), plan(&[change]).to_string());
    }
    rig.write("cluster/holds", "");
    script(&rig, "terragrunt", r#"for unit in cluster edge; do (cd $unit && "$TG_TF_PATH" "$@") || exit; done"#);
    rig.set("TG_TF_PATH", "../tofu");
    let arguments = ["run", "--", "./terragrunt", "apply", "-auto-approve"];
    assert_eq!(during(&rig, &arguments, async || delete_on_oci(&rig, "DELETED")).await.status, 0);
    assert_eq!(without(rig.difference(), &["clusters", "loadBalancers/aside"]), ["-loadBalancers/orphan"]);
    assert!(rig.changes().iter().all(|change| !change.contains("aside")));
}

#[tokio::test]
async fn a_deletion_that_outlasts_the_command_is_waited_for() {
    let rig = Rig::live(shop("ACTIVE"), &oci::config("fix", "")).await;
    let arguments = [&["run"], &HOLDING[..]].concat();
    let ends_later = async {
        until("it waits", || rig.path("stderr").exists() && read(&rig, "stderr").contains("cluster shop to go")).await;
        delete_on_oci(&rig, "DELETED");
    };
    tokio::join!(during(&rig, &arguments, async || delete_on_oci(&rig, "DELETING")), ends_later);
    assert_eq!(without(rig.difference(), &["clusters"]), ["-loadBalancers/aside", "-loadBalancers/orphan"]);

    let rig = Rig::live(shop("ACTIVE"), &oci::config("fix", "")).await;
    let arguments = [&["run", "--timeout", "0s"], &HOLDING[..]].concat();
    let ran = during(&rig, &arguments, async || delete_on_oci(&rig, "DELETING")).await;
    assert_says!(ran.stderr, "cluster shop is still being deleted");
    assert!(rig.changes().is_empty());
}

#[tokio::test]
async fn what_may_not_go_is_named() {
    let one_chain = oci::config("fix", "[caps]\nper_run = 1");
    for (settings, why) in [(oci::config("report", ""), "not in fix mode"), (one_chain, "over the cap")] {
        let rig = Rig::live(shop("ACTIVE"), &settings).await;
        let ran = during(&rig, &[&["run"], &HOLDING[..]].concat(), async || delete_on_oci(&rig, "DELETED")).await;
        assert_says!(ran.stderr, why, "these remain", "orphan", "aside");
        assert_eq!((ran.status, rig.changes(), rig.messages().len()), (0, vec![], 1));
    }
}

#[tokio::test]
async fn nothing_left_is_said_only_of_a_scope_that_was_read() {
    for can_be_read in [true, false] {
        let rig = Rig::live(gcp::world(&[&SHOP.running(0)]), "").await;
        let delete = async || {
            rig.sim.remove("clusters/shop");
            if !can_be_read {
                rig.sim.patch("gcp", json!({"unreachables": ["regions/us-central1"]}));
            }
        };
        let ran = during(&rig, &[&GCP[..], &HOLDING].concat(), delete).await;
        let said = ["no leftover of it was found", "could not be read again"].map(|it| ran.stderr.contains(it));
        assert_eq!((said, rig.messages().len()), ([can_be_read, !can_be_read], 0), "{ran:#?}");
    }
}
