//! Selectors narrow the work, and a printed command does only what it is printed for.

use serde_json::{Value, json};
use unsnag_core::Verdict;
use unsnag_e2e::gcp::{self, Cluster, config, gone, legacy_name};
use unsnag_e2e::{Reading, Rig, assert_says, aws, oci};

use super::{beside_green, forgotten, on_oci, run_printed, service, stray};
use crate::gcp::{GREEN, RED};

const BLUE: Cluster = Cluster { network: "edge", ..Cluster::new("blue", 3) };

fn two_dead_clusters() -> Value {
    let red = [service(RED, 1, "old", "90d"), service(RED, 2, "new", "2d"), RED.node_check()].concat();
    let mut world = gcp::world(&[&red, &service(BLUE, 3, "edge", "40d"), &BLUE.node_check()]);
    world["gcp"]["networks"] = json!([{"name": "default"}, {"name": "edge"}]);
    world
}

#[tokio::test]
async fn each_takes_the_chains_that_it_names_and_together_they_take_those_that_match_all() {
    let pool = format!(
        "https://www.googleapis.com/compute/v1/projects/sim-project/regions/us-central1/targetPools/{}",
        legacy_name(&gcp::uid(2))
    );
    for (selectors, taken) in [
        (json!({"only": legacy_name(&gcp::uid(1))}), vec![1]),
        (json!({"only": pool}), vec![2]),
        (json!({"cluster": "red"}), vec![1, 2]),
        (json!({"cluster": ["red", "blue"]}), vec![1, 2, 3]),
        (json!({"network": "edge"}), vec![3]),
        (json!({"kind": "Forwarding-Rule"}), vec![1, 2, 3]),
        (json!({"kind": "target-pool"}), vec![]),
        (json!({"older_than": "30d"}), vec![1, 3]),
        (json!({"older_than": "30d", "cluster": "red"}), vec![1]),
    ] {
        let rig = Rig::new(two_dead_clusters(), &config("fix", "")).await;
        rig.handle(&oci::with(selectors.clone(), json!({"action": "fix"}))).await;
        let parts_gone =
            |number| rig.difference().iter().filter(|it| it.ends_with(&legacy_name(&gcp::uid(number)))).count();
        let expected = [1, 2, 3].map(|number| if taken.contains(&number) { 3 } else { 0 });
        assert_eq!([1, 2, 3].map(parts_gone), expected, "{selectors}");
    }
}

#[tokio::test]
async fn on_each_cloud_a_findings_command_removes_its_chain_and_no_other() {
    let old = [oci::cluster("old", "DELETED")];
    let balancers = [("old", "a"), ("old", "b"), ("lost", "c"), ("lost", "d")].map(|(of, name)| forgotten(of, name));
    let on_gcp = [RED.leak(&gcp::uid(1)), RED.balancer(&gcp::uid(2)), stray(3, "9d"), stray(4, "9d")].concat();
    let on_aws =
        [("old", 1), ("old", 2), ("lost", 3), ("lost", 4)].into_iter().flat_map(|(of, at)| aws::classic(of, at));
    for (world, config) in [
        (on_oci(&old, &balancers), oci::config("report", "")),
        (gcp::world(&[&on_gcp]), config("report", "")),
        (aws::world(&[&on_aws.collect(), &aws::deleted("old")]), aws::config("report", "")),
    ] {
        let mut rig = Rig::live(world, &config).await;
        let scan = rig.unsnag(&["scan", "--json", "--grace", "0s"]).await.report();
        for verdict in [Verdict::Suspect, Verdict::Orphaned] {
            let head = scan.findings.iter().rfind(|it| it.verdict == verdict && *it.head() == it.id).unwrap();
            let chain: Vec<_> = scan.findings.iter().filter(|it| *it.head() == head.id).collect();
            let output = run_printed(&rig, head.command.as_ref().unwrap()).await;
            let is_its_own = |line: &String| chain.iter().any(|it| line.ends_with(&format!("/{}", it.name)));
            assert!(rig.difference().iter().all(is_its_own), "{:?} for {}", rig.difference(), head.id);
            assert!(rig.difference().concat().contains(head.name.as_str()), "{output:#?}");
            assert_eq!((output.status, output.stderr.contains("warning")), (0, false), "{output:#?}");
            rig.mark();
        }
    }
}

#[tokio::test]
async fn a_printed_command_keeps_to_the_configuration_and_the_store_that_were_named() {
    let (parts, name) = (service(GREEN, 1, "web", "30d"), legacy_name(&gcp::uid(1)));
    let rig = Rig::live(beside_green(&[&parts]), "").await;
    rig.write("other.toml", config("report", &format!("keep = ['k8s-fw-{name}']")));
    let scan = rig.unsnag(&["scan", "--json", "--config", "other.toml", "--state", "other", "--grace", "0s"]).await;
    let command = scan.report().finding(&name).command.clone().unwrap();
    assert_says!(command, "--only", "--state ");
    run_printed(&rig, &command).await;
    assert_eq!(rig.difference(), gone(&[&parts[..2].to_vec()]));
}

#[tokio::test]
async fn what_a_narrowed_invoke_leaves_in_the_queue_is_as_narrow() {
    let (selected, other) = (service(GREEN, 1, "web", "30d"), RED.leak(&gcp::uid(2)));
    let mut rig = Rig::new(beside_green(&[&selected, &other]), &config("fix", "")).await;
    rig.set("UNSNAG_QUEUE", "https://sqs.invalid/123456789012/work");
    rig.handle(&json!({"action": "fix", "cluster": "green"})).await;
    rig.wait("10m");
    rig.handle(&serde_json::from_str(&rig.sim.take_queue()[0].body).unwrap()).await;
    assert_eq!(rig.difference(), gone(&[&selected]));
}

#[tokio::test]
async fn a_sweep_refuses_them_rather_than_take_everything() {
    let rig = Rig::new(two_dead_clusters(), &config("fix", "")).await;
    assert_says!(rig.handle(&json!({"action": "sweep", "cluster": "red"})).await.errors.concat(), "the action `fix`");
    assert_says!(rig.handle(&json!({"action": "fix", "older_than": "30"})).await.errors.concat(), "is not an age");
    rig.assert_untouched();
}
