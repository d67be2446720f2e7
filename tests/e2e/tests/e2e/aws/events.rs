//! EventBridge's events. The samples tell one teardown of `shop-staging`.

use unsnag_core::Blockage;
use unsnag_e2e::{Reading, assert_says, sample};
use unsnag_engine::Status;

use super::*;

fn event(name: &str) -> Value {
    sample(&format!("events/aws-{name}.json"))
}

fn leak() -> Parts {
    edited(classic("shop-staging", 1), 0, json!({"Subnets": ["subnet-0a1b2c3d4e5f60011"]}))
}

async fn on_the_day(parts: &[&Parts]) -> Rig {
    let rig = fixing(world(parts)).await;
    rig.wait("8d");
    rig.wait("1h");
    rig
}

#[tokio::test]
async fn the_deletion_event_is_proof_for_the_refusals_that_follow_it() {
    let tags = with(owned_by("shop-staging"), json!({"aws:eks:cluster-name": "shop-staging"}));
    let of_eks = vec![(
        "securityGroups",
        json!({"name": "eks-cluster-sg-shop-staging-1", "id": "sg-0a1b2c3d4e5f60021", "Tags": tags}),
    )];
    let rig = on_the_day(&[&leak(), &of_eks]).await;
    assert_eq!(rig.handle(&event("delete-subnet-failed")).await.finding(&lb(1)).verdict.to_string(), "suspect");
    rig.configure(&config("report", ""));
    rig.handle(&event("eks-delete-cluster")).await;
    rig.assert_untouched();

    rig.configure(&config("fix", ""));
    assert_eq!(rig.handle(&event("delete-subnet-failed")).await.blocked[0].status, Blockage::Free);
    assert_eq!(rig.difference(), gone(&[&leak()]));
    rig.handle(&event("delete-security-group-failed")).await;
    assert_eq!(rig.difference(), gone(&[&leak(), &of_eks]));
    assert_eq!(rig.handle(&event("delete-vpc-failed")).await.blocked[0].holders.len(), 1);
}

#[tokio::test]
async fn a_refused_deletion_and_another_services_cluster_are_passed_over() {
    let rig = on_the_day(&[&leak()]).await;
    for (name, why) in
        [("eks-delete-cluster-refused", "the call failed"), ("ecs-delete-cluster-ignore", "no EKS cluster")]
    {
        assert_says!(rig.answer(&event(name)).await.ignored[0], why);
    }
    assert!(rig.sim.calls().is_empty());
    assert_nothing_goes(&rig).await;
}

#[tokio::test]
async fn the_event_alone_deletes_nothing_while_the_cluster_is_there() {
    let rig = on_the_day(&[&leak(), &running("shop-staging")]).await;
    rig.handle(&event("eks-delete-cluster")).await;
    assert_nothing_goes(&rig).await;
}

#[tokio::test]
async fn a_cluster_that_is_still_being_deleted_is_come_back_to() {
    let rig =
        fixing(with(world(&[&leak(), &running("shop-staging")]), json!({"settings": {"operationSeconds": 400}}))).await;
    assert_eq!(rig.sim.aws_call("eks:DeleteCluster", json!({"name": "shop-staging"})).status, 200);
    let event = rig.sim.aws_events().pop().unwrap();
    assert_eq!((rig.handle(&event).await.resume_after_seconds, rig.changes()), (Some(60), vec![]));
    assert_eq!(rig.settle(&event).await.status(), Status::Clean);
    assert_eq!(rig.difference(), gone(&[&leak(), &running("shop-staging")]));
}

#[tokio::test]
async fn the_queues_rounds_outlast_a_deletion_that_takes_a_quarter_of_an_hour() {
    let going = running("shop-staging");
    let mut rig = fixing(with(world(&[&leak(), &going]), json!({"settings": {"operationSeconds": 900}}))).await;
    rig.set("UNSNAG_QUEUE", "https://sqs.invalid/123456789012/work");
    assert_eq!(rig.sim.aws_call("eks:DeleteCluster", json!({"name": "shop-staging"})).status, 200);
    rig.handle(&rig.sim.aws_events().pop().unwrap()).await;
    while let Some(later) = rig.sim.take_queue().pop().filter(|_| rig.changes().is_empty()) {
        rig.wait(&format!("{}s", later.delay_seconds));
        rig.handle(&serde_json::from_str(&later.body).unwrap()).await;
    }
    assert!(rig.changes().iter().any(|change| change.ends_with(":DeleteLoadBalancer")), "{:?}", rig.changes());
}

#[tokio::test]
async fn an_event_from_another_account_or_region_is_outside_the_scope() {
    let rig = on_the_day(&[&leak()]).await;
    for (field, value) in [("awsRegion", "eu-west-1"), ("recipientAccountId", "444455556666")] {
        let mut event = event("eks-delete-cluster");
        event["detail"][field] = value.into();
        assert_says!(rig.answer(&event).await.ignored[0], "outside every scope");
    }
    assert_nothing_goes(&rig).await;
}

#[tokio::test]
async fn unsnags_own_refusals_and_malformed_events_start_nothing() {
    let rig = on_the_day(&[&leak()]).await;
    let mut own = event("delete-security-group-failed");
    own["detail"]["userAgent"] = unsnag_cloud::USER_AGENT.into();
    assert_says!(rig.answer(&own).await.ignored[0], "own call");
    let mut wild = event("delete-subnet-failed");
    wild["detail"]["requestParameters"]["subnetId"] = "subnet-*".into();
    assert_says!(rig.handle(&wild).await.errors[0], "requestParameters.subnetId");
    assert!(rig.sim.calls().is_empty());
}

#[tokio::test]
async fn a_bare_record_with_no_configuration_is_handled_where_it_happened() {
    let rig = on_the_day(&[&leak()]).await;
    rig.configure("mode = 'fix'");
    rig.handle(&event("eks-delete-cluster")["detail"]).await;
    assert_eq!(rig.difference(), gone(&[&leak()]));
}
