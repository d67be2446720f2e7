//! The built `remediate`, through the Lambda Runtime API.

use serde_json::{Value, json};
use unsnag_e2e::oci::*;
use unsnag_e2e::{Reading, Rig, assert_says};
use unsnag_sim::AuditShape;

use crate::oci::one_outlives_the_cluster;

async fn deployed() -> (Rig, Value) {
    let mut rig = Rig::live(one_outlives_the_cluster(), &config("fix", "")).await;
    rig.set("UNSNAG_STATE", "s3://journal/unsnag");
    let record = rig.refused("subnets", &ocid("subnet", "lb"));
    (rig, record)
}

fn lines(log: &str) -> Vec<Value> {
    log.lines().map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}"))).collect()
}

#[tokio::test]
async fn it_handles_an_event_and_logs_json_with_the_incidents_id_and_no_secret() {
    let (rig, record) = deployed().await;
    let function = rig.function("remediate").await;
    let report = function.report(&record).await;
    assert_eq!((rig.difference(), rig.messages().len()), (vec!["-loadBalancers/orphan".to_owned()], 1));
    let incident = report.scopes[0].incident.clone().unwrap();
    let log = lines(&function.log());
    assert!(log.len() >= 3 && log.iter().all(|line| line["span"]["incident"] == incident), "{log:#?}");
    assert!(!function.log().contains("EXAMPLE-SECRET"));
    assert!(rig.sim.s3_keys().iter().any(|key| key.starts_with("journal/unsnag/backups/")));

    let own = rig.sim.audit_records(AuditShape::Logging).into_iter().rfind(|it| it.to_string().contains("\"DELETE\""));
    function.report(&own.unwrap()).await;
    let added = lines(&function.log()).split_off(log.len());
    assert_eq!(added.len(), 1);
    assert_says!(added[0].to_string(), "event ignored", "unsnag made this call itself");
}

#[tokio::test]
async fn a_manual_invoke_returns_what_json_prints() {
    let (rig, _) = deployed().await;
    let invoked = rig.function("remediate").await.invoke(&json!({})).await.unwrap();
    let printed = rig.unsnag(&["scan", "--json"]).await;
    assert_eq!(invoked, serde_json::from_str::<Value>(&printed.stdout).unwrap());
    assert_eq!(printed.report().finding("orphan").verdict.to_string(), "orphaned");
    rig.assert_untouched();
}

#[tokio::test]
async fn an_event_that_cannot_be_handled_fails_the_invocation_so_that_it_is_retried() {
    let (mut rig, record) = deployed().await;
    rig.environment.remove("UNSNAG_STATE");
    let error = rig.function("remediate").await.invoke(&record).await.unwrap_err();
    assert_says!(error["errorMessage"].to_string(), "set UNSNAG_STATE");
    rig.assert_untouched();
}

#[tokio::test]
async fn killing_the_process_in_the_middle_of_its_deletion_loses_nothing() {
    let (rig, record) = deployed().await;
    rig.sim.add_fault(json!({"match": "DELETE .*/loadBalancers/", "applied": true, "hang": true, "times": 1}));
    let mut function = rig.function("remediate").await;
    let sent = async {
        while rig.changes().is_empty() {
            tokio::time::sleep(std::time::Duration::from_millis(10)).await;
        }
    };
    tokio::select! {
        answer = function.invoke(&record) => panic!("it ended by itself: {answer:?}"),
        () = sent => {}
    }
    function.process.kill().await.unwrap();
    assert_eq!(rig.messages().len(), 0);

    // The dead process's lease has to run out, which takes no time on the simulator's clock.
    let rig = rig.on_virtual_time();
    assert_eq!(rig.settle(&record).await.outcomes(), ["done: delete load-balancer orphan"]);
    assert_eq!((rig.difference(), rig.changes().len()), (vec!["-loadBalancers/orphan".to_owned()], 1));
    assert_eq!((rig.messages().len(), rig.scan().await.steps.len()), (1, 0));
    assert_eq!(rig.destroy("subnets", &ocid("subnet", "lb")).status, 204);
}
