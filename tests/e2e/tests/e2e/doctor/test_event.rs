//! The test event, with the test as the topics and the queue between the built functions.

use std::time::Duration;

use serde_json::{Value, json};
use unsnag_e2e::oci::config;
use unsnag_e2e::{Rig, assert_says};

use crate::hosts::lambda::{call, on_lambda};
use crate::hosts::{PASSWORD, notification};

const OCI_TOPIC: &str = "ocid1.onstopic.oc1.iad.events";

#[tokio::test]
async fn it_passes_each_topic_the_gate_and_the_queue_and_leaves_nothing_behind() {
    let (mut rig, _) = on_lambda("report", 0.2).await;
    rig.set("UNSNAG_EVENT_TOPICS", &format!("{OCI_TOPIC}, projects/sim-project/topics/events"));
    let (ingress, remediate) = (rig.function("ingress").await, rig.function("remediate").await);
    let carry = async {
        let mut published = 0;
        loop {
            for message in rig.sim.chat_messages().split_off(published) {
                let event: Value = serde_json::from_str(message["body"].as_str().unwrap()).unwrap();
                assert_eq!(call(&ingress, notification(PASSWORD, &event)).await["statusCode"], 200);
                published += 1;
            }
            // The simulator puts what Pub/Sub is sent in the same queue, where it is bare and not yet in an array.
            for message in rig.sim.take_queue() {
                if let Ok(entry @ Value::Object(_)) = serde_json::from_str(&message.body) {
                    assert_eq!(call(&ingress, notification(PASSWORD, &entry)).await["statusCode"], 200);
                    continue;
                }
                let batch = json!({"Records": [{"messageId": "1", "eventSource": "aws:sqs", "body": message.body}]});
                assert_eq!(remediate.invoke(&batch).await.unwrap()["batchItemFailures"], json!([]));
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    let output = tokio::select! { output = rig.unsnag(&["doctor", "--json"]) => output, () = carry => unreachable!() };
    let arrived = output.report().checks.into_iter().filter(|check| check.what.starts_with("test event") && check.ok);
    assert_eq!((arrived.count(), output.status), (3, 0), "{output:#?}");
    assert!(rig.sim.s3_keys().iter().all(|key| !key.contains("probes/") && !key.contains("open/")));
    rig.assert_untouched();
}

#[tokio::test]
async fn one_that_nobody_takes_is_a_failed_check() {
    let mut rig = Rig::new(json!({}), &config("report", "")).await;
    rig.set("UNSNAG_QUEUE", "https://sqs.invalid/111122223333/work");
    rig.set("UNSNAG_EVENT_TOPICS", "events");
    let checks = rig.handle(&json!({"action": "doctor"})).await.checks;
    let failures: Vec<_> = checks.iter().filter(|check| !check.ok).map(|check| &check.found).collect();
    assert_eq!((failures.len(), &**failures[0]), (2, "it did not arrive within 45 seconds"));
    assert_says!(failures[1], "neither projects/PROJECT/topics/NAME");
    assert!(rig.stored().await.keys().all(|key| !key.starts_with("probes/")));
}
