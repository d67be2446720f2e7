//! The vendors' own event shapes, and payloads that are not what they should be.

use serde_json::{Value, json};
use unsnag_e2e::oci::*;
use unsnag_e2e::{Rig, assert_says, sample};

use crate::oci::subnet_refused;

fn queued(bodies: &[String]) -> Value {
    let record = |(number, body)| json!({"eventSource": "aws:sqs", "messageId": format!("m{number}"), "body": body});
    json!({"Records": Vec::from_iter(bodies.iter().enumerate().map(record))})
}

#[tokio::test]
async fn each_oci_sample_sends_unsnag_to_its_resource_and_its_secrets_go_nowhere() {
    let samples = [
        ("oci-audit-delete-subnet-409.json", "/subnets/ocid1.subnet."),
        ("oci-audit-delete-security-list-409.json", "/securityLists/ocid1.securitylist."),
        ("oci-audit-delete-instance-configuration-409.json", "/instanceConfigurations/ocid1.instanceconfiguration."),
        ("oci-audit-create-listener.json", "/loadBalancerWorkRequests/ocid1.loadbalancerworkrequest."),
        ("oci-work-request-create-listener-failed.json", "/loadBalancerWorkRequests/ocid1.loadbalancerworkrequest."),
        ("oci-audit-connector-batch.json", "/ocid1."),
        ("oci-audit-list-events-page.json", "/ocid1."),
        ("oci-cluster-deleted.json", "/clusters/ocid1.cluster."),
    ];
    for (name, path) in samples {
        let rig = Rig::new(json!({}), "mode = \"fix\"").await;
        let answer = rig.answer(&sample(&format!("events/{name}"))).await;
        assert_eq!(answer.report.errors, [""; 0], "{name}");
        assert!(rig.sim.calls().iter().any(|call| call.path.contains(path)), "{name}: {:#?}", rig.sim.calls());
        let all = format!("{:?} {:?} {:?} {:?}", answer.report, answer.ignored, rig.messages(), rig.stored().await);
        assert!(!all.contains("EXAMPLE-SECRET"), "{name}: {all}");
        rig.assert_untouched();
    }
}

#[tokio::test]
async fn an_event_that_is_not_ours_is_ignored_without_a_call() {
    let (rig, _) = subnet_refused().await;
    let (_, read) = rig.terraform("GET", &format!("{CORE}/subnets/{}", ocid("subnet", "lb")), None);
    // A record in a batch comes from a log, so it is never an operator's word.
    for payload in
        [sample("events/aws-ecs-delete-cluster-ignore.json"), json!({"hello": 1}), read, json!([{"action": "fix"}])]
    {
        let answer = rig.answer(&payload).await;
        assert_eq!((answer.ignored.len(), answer.failed, answer.report.errors.len()), (1, false, 0), "{payload}");
    }
    assert_eq!(rig.sim.calls(), []);
}

#[tokio::test]
async fn a_malformed_payload_names_what_is_wrong() {
    let (rig, record) = subnet_refused().await;
    let without_compartment = serde_json::from_str(&record.to_string().replace("ocid1.compartment", "")).unwrap();
    let payloads = [
        (without_compartment, "compartmentId"),
        (json!("fix"), "JSON object"),
        (json!({"action": "destroy"}), "expected one of `scan`"),
        (json!({"action": "fix", "inclde": []}), "unknown field `inclde`"),
        (json!({"action": "fix", "grace": "soon"}), "grace"),
        (json!({"oci": "my-compartment"}), "not the OCID of a compartment"),
    ];
    for (payload, cause) in payloads {
        assert_says!(rig.handle(&payload).await.errors.concat(), cause);
    }
    assert_eq!(rig.sim.calls(), []);
}

#[tokio::test]
async fn one_bad_record_does_not_lose_the_others() {
    let (rig, record) = subnet_refused().await;
    let answer = rig.answer(&json!([7, {"type": "com.oraclecloud.virtualNetwork.DeleteSubnet"}, record])).await;
    assert_eq!((answer.report.errors.len(), answer.failed, rig.difference().len()), (2, false, 1));

    let (rig, record) = subnet_refused().await;
    let answer = rig.answer(&queued(&["{".to_owned(), record.to_string(), "{\"hello\": 1}".to_owned()])).await;
    assert_eq!((answer.redeliver, rig.difference().len()), (Some(vec!["m0".to_owned()]), 1));
}
