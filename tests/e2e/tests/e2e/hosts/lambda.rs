//! `ingress`, `sweep` and `remediate` together.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};
use unsnag_e2e::oci::*;
use unsnag_e2e::{Function, Rig, assert_says};
use unsnag_sim::Queued;

use super::{PASSWORD, Post, SIGNING_SECRET, deployed, notification, slack_press};

pub(crate) async fn on_lambda(mode: &str, operation_seconds: f64) -> (Rig, Value) {
    let (mut rig, record) =
        deployed(mode, "arn:aws:secretsmanager:us-east-1:123456789012:secret:gate-AbCdEf", operation_seconds).await;
    rig.set("UNSNAG_QUEUE", "https://sqs.invalid/123456789012/work");
    rig.set("UNSNAG_STATE", "s3://journal/unsnag");
    (rig, record)
}

/// Sends it as a Function URL does, and gives the reply as that passes it on.
pub(crate) async fn call(ingress: &Function, Post(path, headers, body): Post) -> Value {
    let event = json!({"rawPath": path, "headers": Value::from_iter(headers), "requestContext": {"http": {"method": "POST"}},
        "body": BASE64_STANDARD.encode(body), "isBase64Encoded": true});
    let mut reply = ingress.invoke(&event).await.unwrap();
    let headers = reply["headers"].as_object_mut().unwrap();
    if let Some(challenge) = headers.remove("www-authenticate") {
        headers.insert("x-amzn-Remapped-www-authenticate".into(), challenge);
    }
    reply
}

fn batch(messages: &[Queued]) -> Value {
    let record =
        |(id, it): (usize, &Queued)| json!({"messageId": id.to_string(), "eventSource": "aws:sqs", "body": it.body});
    json!({"Records": messages.iter().enumerate().map(record).collect::<Vec<_>>()})
}

/// Hands over what is queued, which must all be taken. Gives the bodies.
async fn drain(rig: &Rig, remediate: &Function, timeout: Duration) -> String {
    let messages = rig.sim.take_queue();
    assert_eq!(remediate.invoke_for(&batch(&messages), timeout).await.unwrap()["batchItemFailures"], json!([]));
    messages.into_iter().map(|message| message.body).collect()
}

fn button(rig: &Rig) -> String {
    let blocks = rig.sim.chat_messages()[0]["blocks"].take();
    let actions = blocks.as_array().unwrap().iter().find(|block| block["type"] == "actions").unwrap();
    actions["elements"][0]["value"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn the_whole_loop_from_a_push_to_an_updated_message() {
    let (mut rig, record) = on_lambda("ask", 0.2).await;
    rig.use_channel("slack-bot");
    let (ingress, remediate, long) =
        (rig.function("ingress").await, rig.function("remediate").await, Duration::from_secs(300));
    assert!(record.to_string().contains("EXAMPLE-SECRET"));
    assert_eq!(call(&ingress, notification(PASSWORD, &record)).await["statusCode"], 200);
    let mut queued = drain(&rig, &remediate, long).await;
    let stale = button(&rig);

    for forged in [slack_press("guessed", "U0LISTED", &stale, 0), slack_press(SIGNING_SECRET, "U0LISTED", &stale, 301)]
    {
        assert_eq!((call(&ingress, forged).await["statusCode"].as_u64(), rig.sim.take_queue()), (Some(401), vec![]));
    }
    let mut press = async |user: &str, value: &str| {
        assert_eq!(call(&ingress, slack_press(SIGNING_SECRET, user, value, 0)).await["statusCode"], 200);
        queued += &drain(&rig, &remediate, long).await;
    };
    press("U0STRANGER", &stale).await;
    rig.sim.insert("oci", "loadBalancers", made_by("shop", balancer("second", "lb")));
    press("U0LISTED", &stale).await;
    press("U0LISTED", &stale).await;
    assert_eq!(rig.changes(), [""; 0]);

    let fresh = button(&rig);
    press("U0LISTED", &fresh).await;
    press("U0LISTED", &fresh).await;
    assert_eq!(
        (rig.difference(), rig.changes().len(), rig.messages().len()),
        (vec!["-loadBalancers/orphan".into()], 2, 1)
    );
    assert_says!(rig.messages()[0], "unsnag fixed 2 problems");
    let journal = rig.unsnag(&["incidents", fresh.split('/').next().unwrap(), "--json"]).await.stdout;
    assert_says!(journal, "U0LISTED approved");
    for (place, text) in [
        ("queue", queued),
        ("logs", ingress.log() + &remediate.log()),
        ("journal", journal),
        ("chat", rig.messages().concat()),
    ] {
        assert!(!text.contains("EXAMPLE-SECRET"), "{place}: {text}");
    }
}

#[tokio::test]
async fn a_wait_longer_than_one_invocation_is_queued_with_a_delay() {
    let (rig, record) = on_lambda("fix", 600.0).await;
    let (remediate, short) = (rig.function("remediate").await, Duration::from_secs(9));
    remediate.invoke_for(&record, short).await.unwrap();
    let later = rig.sim.take_queue();
    assert_eq!((later.len(), later[0].delay_seconds, rig.changes().len(), rig.messages().len()), (1, 30, 1, 0));
    rig.wait("11m");
    remediate.invoke(&batch(&later)).await.unwrap();
    assert_eq!(
        (rig.difference(), rig.changes().len(), rig.messages().len()),
        (vec!["-loadBalancers/orphan".into()], 1, 1)
    );
    assert_eq!(rig.sim.take_queue(), []);
}

#[tokio::test]
async fn resuming_stops_inside_lambdas_recursion_limit_and_the_sweep_takes_over() {
    let (mut rig, record) = crate::oci::subnet_refused().await;
    rig.set("UNSNAG_QUEUE", "https://sqs.invalid/123456789012/work");
    rig.sim.add_fault(json!({"match": "DeleteLoadBalancer", "outcome": "HANG"}));
    rig.patience = "1s".parse().unwrap();
    rig.handle(&record).await;
    let mut rounds = 0;
    while let later @ [_] = &rig.sim.take_queue()[..] {
        assert_eq!(rig.answer(&batch(later)).await.redeliver, Some(vec![]));
        rounds += 1;
    }
    assert_eq!((rounds, rig.app().enqueue_sweep().await.unwrap()), (12, 2));
}

#[tokio::test]
async fn a_message_comes_again_if_its_rest_could_not_be_queued() {
    let (mut rig, record) = crate::oci::subnet_refused().await;
    rig.set("UNSNAG_QUEUE", "https://sqs.invalid/123456789012/work");
    rig.sim.add_fault(json!({"match": "POST /$", "service": "hosting", "status": 500}));
    rig.patience = "0s".parse().unwrap();
    let message = Queued { body: record.to_string(), delay_seconds: 0, attributes: Value::Null };
    assert_eq!(rig.answer(&batch(&[message])).await.redeliver, Some(vec!["0".to_owned()]));
}

#[tokio::test]
async fn the_sweep_queues_each_scope_and_each_unfinished_incident_and_reads_no_cloud() {
    let (rig, record) = on_lambda("report", 0.2).await;
    rig.handle(&record).await;
    rig.configure(&(config("fix", "") + "regions = ['us-ashburn-1', 'EU-Zurich-1']\n[[scope]]\ngcp = 'absent'"));
    let calls_before = rig.sim.calls().len();
    assert_eq!(rig.function("sweep").await.invoke(&json!({})).await.unwrap(), json!({"enqueued": 4}));
    assert!(rig.sim.calls()[calls_before..].iter().all(|call| call.service == "s3" || call.service == "hosting"));
    drain(&rig, &rig.function("remediate").await, Duration::from_secs(300)).await;
    assert_eq!(rig.difference(), ["-loadBalancers/orphan"]);
}

#[tokio::test]
async fn a_queued_message_cannot_reach_outside_the_configured_scopes() {
    let (rig, _) = crate::oci::subnet_refused().await;
    rig.configure(&(config("fix", "") + "regions = ['eu-zurich-1']"));
    for root in [unsnag_sim::DEFAULT_COMPARTMENT, unsnag_sim::DEFAULT_TENANCY] {
        let errand =
            json!({"cloud": "oci", "root": root, "region": "us-ashburn-1", "trigger": {"type": "sweep"}, "round": 0});
        assert_eq!(rig.handle(&json!({"continue": errand})).await, Default::default());
    }
    rig.assert_untouched();
}

#[tokio::test]
async fn twenty_deliveries_at_once_are_one_incident_one_deletion_and_one_message_in_each_store() {
    for store in ["", "s3://journal/unsnag", "gs://journal/unsnag", "oci://journal@acme/unsnag"] {
        let (mut rig, record) = crate::oci::subnet_refused().await;
        rig.set("UNSNAG_STATE", &if store.is_empty() { rig.path("state").display().to_string() } else { store.into() });
        futures::future::join_all((0..20).map(|_| rig.settle(&record))).await;
        let incidents = rig.handle(&json!({"action": "incidents"})).await.incidents.unwrap();
        assert_eq!((incidents.len(), rig.changes().len(), rig.messages().len()), (1, 1, 1), "{store}: {incidents:#?}");
    }
}
