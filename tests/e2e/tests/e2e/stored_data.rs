//! What format 1 stored must open in every later release. The fixtures are never written again.

use std::collections::BTreeMap;

use serde_json::json;
use unsnag_app::Authority;
use unsnag_cloud::Budget;
use unsnag_e2e::oci::*;
use unsnag_e2e::{Reading, Rig, assert_says, gcp, sample, sample_text};
use unsnag_engine::Outcome;

fn three_clouds() -> String {
    format!("{}[[scope]]\ngcp = {:?}\n[[scope]]\naws = \"us-east-1\"", config("fix", ""), gcp::PROJECT)
}

/// The clouds as the stored runs left them, with that store.
async fn afterwards() -> Rig {
    let mut rig = Rig::new(sample("format-1/world.json"), &three_clouds()).await;
    let objects: BTreeMap<String, String> = serde_json::from_value(sample("format-1/store.json")).unwrap();
    for (key, text) in objects {
        let file = rig.path("state").join(key);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, text).unwrap();
    }
    rig.set("UNSNAG_STATE", &rig.path("state").display().to_string());
    rig.wait("1h");
    rig
}

#[tokio::test]
async fn its_journals_open_and_its_backups_restore_on_each_cloud() {
    let rig = afterwards().await;
    let incidents = rig.handle(&json!({"action": "incidents"})).await.incidents.unwrap();
    assert_eq!(incidents.len(), 3);
    for incident in incidents {
        assert_says!(json!(rig.handle(&json!({"action": "incidents", "incident": incident.id})).await), "delete");
        let (job, _) = rig.app().job_of_incident(&incident.id, Authority::Operator).await.unwrap();
        let restoration = job.engine.plan_restore(&incident.id).await.unwrap();
        let report = job.engine.restore(restoration, Budget { deadline: None, patience: rig.patience }).await.unwrap();
        assert!(report.restored.iter().all(|step| step.outcome == Outcome::Done), "{:#?}", report.restored);
    }
    let back = rig.difference().join(" ");
    assert_says!(
        back,
        "+loadBalancers/orphan",
        "+forwardingRules/",
        "+firewalls/",
        "+loadBalancerDescriptions/",
        "+securityGroups/"
    );
}

#[tokio::test]
async fn its_keep_list_its_proof_and_its_waiting_plan_still_count() {
    let rig = afterwards().await;
    rig.sim.remove(&ocid("cluster", "shop"));
    rig.sim.insert("oci", "loadBalancers", made_by("shop", balancer("late", "lb")));
    let scan = rig.scan().await;
    assert_eq!([scan.finding("late"), scan.finding("listed")].map(|it| it.verdict.to_string()), ["orphaned", "kept"]);

    let waiting = sample("format-1/approval.json");
    rig.handle(&waiting).await;
    assert_says!(rig.difference().join(" "), format!("-loadBalancers/{}", uid(9)));
}

#[tokio::test]
async fn its_saved_inventory_plans_the_same() {
    let rig = Rig::live(json!({}), "").await;
    let file = rig.write("inventory.json", sample_text("format-1/inventory.json"));
    let report = rig.unsnag(&["scan", "--from", &file, "--json"]).await.report();
    assert_eq!((report.scopes.len(), report.steps.len(), report.errors), (3, 8, vec![]));
}
