//! Random worlds with leaks, faults and selectors. A world knows what it holds, and shares no logic with the product.

use fastrand::Rng;
use serde_json::{Value, json};
use unsnag_e2e::gcp::{self, Parts};
use unsnag_e2e::oci::{self, ocid, with};
use unsnag_e2e::{Rig, assert_says, aws};
use unsnag_engine::Status;

use super::{beside_green, forgotten, on_oci, service, stray};
use crate::gcp::{GREEN, RED};

const ALL_CLEAR: &str = "Nothing is left to do";
const SEEDS: u64 = 60;

struct Scene {
    world: Value,
    config: fn(&str, &str) -> String,
    /// The ids or names of the load balancers that nobody wants.
    leaks: Vec<String>,
    /// Calls whose failure may hide one.
    reads: &'static [&'static str],
    /// The living cluster, as the simulator knows it.
    living: String,
}

/// Of the kinds, 1 is a deleted cluster's, 2 a deleted Service's, and 3 a forgotten cluster's, which is never new.
fn age(kind: usize, rng: &mut Rng) -> &'static str {
    ["1m", "2h", "40d"][rng.usize(usize::from(kind == 3)..3)]
}

/// Each kind of leak is there in one world of four.
fn kinds(rng: &mut Rng) -> Vec<usize> {
    (1..=3).filter(|_| rng.u8(..4) == 0).collect()
}

fn google(rng: &mut Rng) -> Scene {
    let kinds = kinds(rng);
    let leak = |&kind: &usize| match kind {
        1 => [service(RED, 1, "of-a-dead-cluster", age(kind, rng)), RED.node_check()].concat(),
        2 => service(GREEN, 2, "deleted", age(kind, rng)),
        _ => stray(3, age(kind, rng)),
    };
    let parts: Parts = kinds.iter().flat_map(leak).chain(service(GREEN, 9, "alive", "9d")).collect();
    let mut world = beside_green(&[&parts]);
    world["kubernetes"]["green"] = GREEN.api(&[("alive", &gcp::uid(9))]);
    let leaks = kinds.iter().map(|&kind| gcp::legacy_name(&gcp::uid(kind))).collect();
    let reads = &["forwardingRules", "targetPools", "firewalls", "/clusters", "/instances"];
    Scene { world, config: gcp::config, leaks, reads, living: GREEN.id() }
}

fn oracle(rng: &mut Rng) -> Scene {
    let kinds = kinds(rng);
    let mut balancer = |number: usize| {
        let fields = json!({"displayName": oci::uid(number), "timeCreated": format!("-{}", age(number, rng))});
        with(forgotten(["", "old", "shop", "forgotten", "shop"][number], &number.to_string()), fields)
    };
    let balancers: Vec<_> = kinds.iter().copied().chain([4]).map(&mut balancer).collect();
    let mut world = on_oci(&[oci::cluster("old", "DELETED"), oci::cluster("shop", "ACTIVE")], &balancers);
    world["kubernetes"][ocid("cluster", "shop")] = json!({"services": [aws::service(4)]});
    let leaks = kinds.iter().map(|&kind| oci::uid(kind)).collect();
    Scene {
        world,
        config: oci::config,
        leaks,
        reads: &["/loadBalancers", "/clusters"],
        living: ocid("cluster", "shop"),
    }
}

fn amazon(rng: &mut Rng) -> Scene {
    let kinds = kinds(rng);
    let leak = |&kind: &usize| aws::classic(["", "old", "shop", "forgotten"][kind], kind);
    let parts: Parts = kinds.iter().flat_map(leak).chain(aws::classic("shop", 4)).collect();
    let mut world = aws::world(&[&parts, &aws::running("shop"), &aws::deleted("old")]);
    world["kubernetes"]["shop"] = json!({"services": [aws::service(4)]});
    let reads = &["DescribeLoadBalancers", "DescribeTags", "ListClusters", "DescribeCluster", "LookupEvents"];
    let living = "arn:aws:eks:us-east-1:111122223333:cluster/shop".to_owned();
    Scene { world, config: aws::config, leaks: kinds.iter().map(|&kind| aws::lb(kind)).collect(), reads, living }
}

/// Gives the rig, and whether it can see all that there is.
async fn troubled(scene: &Scene, mode: &str, rng: &mut Rng) -> (Rig, bool) {
    let trouble = rng.u8(..6);
    let skip = if trouble == 0 { "[kubernetes]\nskip = ['*']" } else { "" };
    let mut rig = Rig::new(scene.world.clone(), &(scene.config)(mode, skip)).await;
    rig.use_channel("slack-bot");
    match trouble {
        1 => rig.sim.patch_kubernetes(&scene.living, json!({"stopped": true})),
        2 => rig.sim.add_fault(json!({"match": scene.reads[rng.usize(..scene.reads.len())], "status": 403})),
        _ => {}
    }
    (rig, trouble > 2)
}

fn scene(seed: u64) -> (Scene, Rng) {
    let mut rng = Rng::with_seed(seed);
    ([google, oracle, amazon][seed as usize % 3](&mut rng), rng)
}

#[tokio::test]
async fn a_scan_is_all_clear_only_where_nothing_leaks_and_always_where_it_sees_that() {
    let (mut clear, mut hidden) = (0, 0);
    for seed in 0..SEEDS * 2 {
        let (scene, mut rng) = scene(seed);
        let (rig, sees_all) = troubled(&scene, "report", &mut rng).await;
        let narrowed = rng.u8(..5) == 0;
        let report = rig.handle(&if narrowed { json!({"action": "scan", "kind": "route"}) } else { json!({}) }).await;
        let (says_clear, leaks) = (report.headline().contains(ALL_CLEAR), !scene.leaks.is_empty());
        assert!(!(says_clear && (leaks || narrowed)), "seed {seed}: {report:#?}");
        if sees_all && !narrowed {
            assert_eq!((says_clear, report.status() == Status::Clean), (!leaks, !leaks), "seed {seed}: {report:#?}");
        }
        clear += usize::from(says_clear);
        hidden += usize::from(leaks && report.open_findings().next().is_none());
    }
    assert!(clear >= 10 && hidden >= 10, "these worlds prove little: {clear} are clear, and {hidden} hide a leak");
}

/// The bot rewrites its message when the finding that it was posted for has gone.
#[tokio::test]
async fn chat_is_all_clear_only_where_nothing_leaks() {
    let (mut clear, mut withheld) = (0, 0);
    for seed in 0..SEEDS {
        let (scene, mut rng) = scene(seed);
        let (mut rig, _) = troubled(&scene, "report", &mut rng).await;
        let (cloud, told) = match seed % 3 {
            0 => ("gcp", ("addresses", json!({"name": "idle", "region": "us-central1"}))),
            1 => ("oci", ("publicIps", json!({"id": ocid("publicip", "idle")}))),
            _ => ("aws", ("addresses", json!({"name": "idle", "id": "eipalloc-0a1b2c3d4e5f60031"}))),
        };
        let id = rig.sim.insert(cloud, told.0, told.1);
        rig.mark();
        rig.sweep().await;
        rig.sim.remove(&id);
        rig.sweep().await;
        let headlines: Vec<_> = rig.sim.chat_messages().iter().map(|message| message["text"].to_string()).collect();
        let says_clear = headlines.concat().contains(ALL_CLEAR);
        assert!(!says_clear || scene.leaks.is_empty(), "seed {seed}: {headlines:?}");
        clear += usize::from(says_clear);
        withheld += usize::from(!scene.leaks.is_empty() && !headlines.is_empty());
    }
    assert!(clear >= 5 && withheld >= 10, "these worlds prove little: {clear} are clear, and {withheld} are not");
}

#[tokio::test]
async fn a_scan_names_the_subscribed_regions_that_it_left_out() {
    let elsewhere = with(forgotten("old", "web"), json!({"region": "eu-zurich-1", "subnetIds": []}));
    let rig = Rig::live(on_oci(&[], &[elsewhere]), &oci::config("report", "")).await;
    for verb in ["scan", "fix"] {
        let output = rig.unsnag(&[verb]).await.text();
        assert_says!(output, "Nothing to do in the regions that were read", "Subscribed, but not read: eu-zurich-1.");
    }
    let both = rig.unsnag(&["scan", "--json", "--region", "us-ashburn-1", "--region", "eu-zurich-1"]).await.report();
    assert_eq!((both.open_findings().count(), both.regions_left_out), (1, vec![]));

    rig.sim.add_fault(json!({"match": "regionSubscriptions", "status": 404}));
    let unlisted = rig.unsnag(&["scan"]).await;
    assert_says!(unlisted.text(), "regions could not be listed");
    assert!(unlisted.status == 0 && !unlisted.text().contains(ALL_CLEAR));
}

#[tokio::test]
async fn what_an_unread_cluster_may_hide_is_said() {
    let config = gcp::config("report", "[kubernetes]\nskip = ['green']");
    let rig = Rig::live(beside_green(&[&service(GREEN, 1, "web", "30d")]), &config).await;
    assert_says!(
        rig.unsnag(&["scan"]).await.text(),
        "3 resources could not be judged",
        "kubernetes.skip leaves it out"
    );
}
