//! Files of events, as the vendors' tools write them.

use serde_json::{Value, json};
use unsnag_e2e::{Rig, assert_says, aws, gcp, sample};

use crate::gcp::RED;

fn cluster_deleted_on_aws() -> Value {
    aws::world(&[&aws::deleted("blue"), &aws::network("blue", 1)])
}

async fn assert_clears(rig: &Rig, content: impl AsRef<[u8]>) {
    let handled = rig.unsnag(&["handle", &rig.write("events", content), "--mode", "fix"]).await;
    assert!(handled.status == 0 && !rig.difference().is_empty(), "{handled:#?}");
}

#[tokio::test]
async fn cloudtrail_as_a_file_zipped_or_not_as_lines_and_as_lookup_events() {
    let forms: [fn(&Value, &Value) -> String; 3] = [
        |other, record| json!({"Records": [other, record]}).to_string(),
        |other, record| format!("{other}\r\n\r\n{record}\r\n"),
        |other, record| {
            json!({"Events": [{"CloudTrailEvent": other.to_string()}, {"CloudTrailEvent": record.to_string()}]})
                .to_string()
        },
    ];
    for (form, is_zipped) in forms.into_iter().map(|form| (form, false)).chain([(forms[0], true)]) {
        let rig = Rig::live(cluster_deleted_on_aws(), "").await;
        let other = sample("events/aws-ecs-delete-cluster-ignore.json")["detail"].take();
        let mut content = form(&other, &rig.sim.aws_cluster_deleted_event("blue")["detail"]).into_bytes();
        if is_zipped {
            let file = rig.write("plain", content);
            content = rig
                .command("/bin/sh")
                .args(["-c", "PATH=/usr/bin:/bin gzip -c \"$0\"", &file])
                .output()
                .await
                .unwrap()
                .stdout;
        }
        assert_clears(&rig, content).await;
    }
}

#[tokio::test]
async fn gcloud_logging_read_in_its_default_yaml_and_as_json() {
    let yaml = "---\nlogName: projects/sim-project/logs/stdout\ntextPayload: hello\n---\nprotoPayload:\n  \
        '@type': type.googleapis.com/google.cloud.audit.AuditLog\n  methodName: google.container.v1.ClusterManager.DeleteCluster\n  \
        status: {}\nresource:\n  labels:\n    cluster_name: red\n    project_id: sim-project\ntimestamp: '2026-03-02T08:00:00.1Z'\n";
    for is_yaml in [true, false] {
        let rig = Rig::live(gcp::world(&[&RED.leak(&gcp::uid(1))]), "").await;
        let json = json!(rig.sim.gcp_cluster_deleted_entries("red")).to_string();
        assert_clears(&rig, if is_yaml { yaml.replace('\n', "\r\n") } else { json }).await;
    }
}

#[tokio::test]
async fn another_services_refusal_is_ignored() {
    let bucket = json!({"type": "com.oraclecloud.objectstorage.deletebucket", "time": "2026-03-04T10:21:07Z", "data": {
        "resourceId": "/n/acme/b/logs", "request": {"action": "DELETE", "path": "/n/acme/b/logs"}, "response": {"status": "409"}}});
    let odd = json!({"type": "com.oraclecloud.BigData.DeleteCluster", "data": {"resourceId": 7}});
    let plain = unsnag_sim::pubsub_push(&json!({"logName": "projects/a/logs/stdout", "textPayload": "hello"}));
    let answer = Rig::new(json!({}), "").await.answer(&json!([bucket, odd, plain])).await;
    assert_eq!((answer.ignored.len(), answer.report.errors), (3, vec![]));
}

#[tokio::test]
async fn a_huge_batch_gets_a_short_answer() {
    let rig = Rig::live(json!({}), "").await;
    let broken = |number| json!({"type": format!("com.oraclecloud.virtualNetwork.Delete{number}")});
    let batch = Value::from_iter((0..100_000).map(|_| json!({})).chain((0..1_000).map(broken)));
    let handled = rig.unsnag(&["handle", &rig.write("batch.json", batch.to_string())]).await;
    assert_says!(handled.text(), "Ignored 100000 records", "900 more records are malformed");
    assert_eq!(handled.stderr.lines().count(), 102);
}
