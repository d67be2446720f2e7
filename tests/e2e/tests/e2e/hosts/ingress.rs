//! The public gate refuses whatever is not authenticated, and passes on only what unsnag reads.

use serde_json::json;
use unsnag_e2e::{Rig, sample};
use unsnag_sim::pubsub_push;

use super::lambda::{call, on_lambda};
use super::{PASSWORD, Post, notification, push};

#[tokio::test]
async fn nothing_unauthenticated_is_queued() {
    let (rig, record) = on_lambda("fix", 0.2).await;
    let (ingress, entry) = (rig.function("ingress").await, sample("events/gcp-delete-cluster-last-push.json"));
    let claiming = |claims| push(&rig, "/pubsub", claims, &entry);
    let mut altered = claiming(json!({}));
    altered.1[0].1.push_str("AAAA");
    let bare = |path: &str| Post(path.into(), vec![], record.to_string());
    for (number, (post, status)) in [
        (bare("/oci"), 401),
        (bare("/pubsub"), 401),
        (bare("/slack"), 401),
        (bare("/invoke"), 404),
        (notification("wrong", &record), 401),
        (notification("", &record), 401),
        (notification(&PASSWORD[..PASSWORD.len() - 1], &record), 401),
        (notification(&format!("{PASSWORD}/more"), &record), 401),
        (altered, 401),
        (claiming(json!({"aud": "another"})), 401),
        (claiming(json!({"iss": "https://issuer.invalid"})), 401),
        (claiming(json!({"exp": 1_700_000_000})), 401),
        (claiming(json!({"email": "stranger@sim-project.iam.gserviceaccount.com"})), 403),
        (claiming(json!({"email_verified": false})), 403),
        (notification(PASSWORD, &json!(["x".repeat(1 << 20)])), 413),
    ]
    .into_iter()
    .enumerate()
    {
        assert_eq!(
            (call(&ingress, post).await["statusCode"].as_u64(), rig.sim.take_queue()),
            (Some(status), vec![]),
            "{number}"
        );
    }
    assert!(!ingress.log().contains("EXAMPLE-SECRET"));
}

#[tokio::test]
async fn the_password_in_the_path_needs_no_challenge() {
    let (rig, record) = on_lambda("fix", 0.2).await;
    let ingress = rig.function("ingress").await;
    for written in [PASSWORD.to_owned(), format!("{PASSWORD}/")] {
        assert_eq!(call(&ingress, notification(&written, &record)).await["statusCode"], 200, "{written}");
        assert_eq!(rig.sim.take_queue().len(), 1);
    }
}

#[tokio::test]
async fn a_push_never_passes_for_an_operators_word() {
    let (rig, record) = on_lambda("ask", 0.2).await;
    let ingress = rig.function("ingress").await;
    call(&ingress, notification(PASSWORD, &json!({"action": "fix"}))).await;
    assert_eq!(rig.sim.take_queue(), []);
    call(&ingress, notification(PASSWORD, &unsnag_e2e::oci::with(record, json!({"action": "fix"})))).await;
    rig.handle(&serde_json::from_str(&rig.sim.take_queue()[0].body).unwrap()).await;
    rig.assert_untouched();
}

#[tokio::test]
async fn each_sample_is_queued_without_its_secrets_and_means_the_same() {
    let (rig, _) = on_lambda("report", 0.2).await;
    let ingress = rig.function("ingress").await;
    let oci = [
        "audit-connector-batch",
        "audit-create-listener",
        "audit-delete-instance-configuration-409",
        "audit-delete-security-list-409",
        "audit-delete-subnet-409",
        "cluster-deleted",
    ]
    .map(|name| format!("oci-{name}"));
    let google = ["delete-cluster-first", "delete-cluster-last", "service-delete"].map(|name| format!("gcp-{name}"));
    for name in oci.into_iter().chain(google) {
        let event = sample(&format!("events/{name}.json"));
        let post = if name.starts_with("oci") {
            notification(PASSWORD, &event)
        } else {
            push(&rig, "/pubsub", json!({}), &pubsub_push(&event))
        };
        assert_eq!(call(&ingress, post).await["statusCode"], 200, "{name}");
        let queued = rig.sim.take_queue().remove(0).body;
        assert!(!queued.contains("EXAMPLE-SECRET") && !ingress.log().contains("EXAMPLE-SECRET"), "{queued}");
        let meaning =
            async |payload| Rig::new(json!({}), "[[scope]]\ngcp = 'elsewhere'").await.answer(&payload).await.ignored;
        let whole = meaning(event).await;
        assert!(whole.iter().any(|why| why.ends_with("is outside every scope")), "{name}: {whole:?}");
        assert_eq!(meaning(serde_json::from_str(&queued).unwrap()).await, whole, "{name}");
    }
}

#[tokio::test]
async fn a_subscription_is_confirmed_only_at_oracles_own_host() {
    let (rig, _) = on_lambda("report", 0.2).await;
    let (ingress, path) =
        (rig.function("ingress").await, "/20181201/subscriptions/ocid1.onssubscription.oc1.iad.a/confirmation");
    // The deployment's endpoint setting sends the one that is followed to the simulator.
    for (origin, status, followed) in
        [(rig.sim.url(), 400, 0), ("https://notification.us-ashburn-1.oraclecloud.com", 200, 1)]
    {
        let mut post =
            notification(PASSWORD, &json!({"ConfirmationURL": format!("{origin}{path}?token=EXAMPLE-SECRET")}));
        post.1.push(("x-oci-ns-messagetype", "SubscriptionConfirmation".to_owned()));
        assert_eq!(call(&ingress, post).await["statusCode"], status);
        assert_eq!(rig.sim.calls().iter().filter(|call| call.path == path).count(), followed);
    }
    assert!(rig.sim.take_queue().is_empty() && !ingress.log().contains("EXAMPLE-SECRET"));
}
