//! A change is whole or undone, and nothing that was done is hidden.

use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use unsnag_app::{App, Options, Request};
use unsnag_cloud::{Budget, Clock, Platform};
use unsnag_e2e::{Reading, Rig, assert_says, aws, gcp, oci};
use unsnag_engine::{Outcome, Status};

use crate::restore::restore;

/// The user's group `database` has a rule that names the orphan's group.
async fn with_a_rule_naming_it(faults: &[Value]) -> Rig {
    let rule =
        json!({"from": format!("k8s-elb-{}", aws::lb(1)), "IpProtocol": "tcp", "FromPort": 5432, "ToPort": 5432});
    let database = vec![("securityGroups", json!({"name": "database", "rules": [rule]}))];
    let world = aws::world(&[&aws::classic("blue", 1), &database, &aws::deleted("blue")]);
    let rig = Rig::new(world, &aws::config("fix", "")).await;
    faults.iter().for_each(|fault| rig.sim.add_fault(fault.clone()));
    rig
}

fn rules(rig: &Rig) -> usize {
    rig.sim.resource("database").unwrap()["rules"].as_array().map_or(0, Vec::len)
}

fn refused_after_the_dry_run(code: &str) -> Value {
    json!({"match": "ec2:DeleteSecurityGroup", "skip": 1, "status": 400, "code": code})
}

#[tokio::test]
async fn no_rule_is_revoked_for_a_deletion_that_is_not_allowed() {
    let rig = with_a_rule_naming_it(&[json!({"match": "ec2:DeleteSecurityGroup", "status": 403})]).await;
    assert_eq!(rig.sweep().await.status(), Status::Failed);
    assert_eq!((rig.changes(), rules(&rig)), (vec!["elb:DeleteLoadBalancer".to_owned()], 1));
}

#[tokio::test]
async fn rules_are_put_back_if_the_deletion_fails_after_all() {
    for code in ["DependencyViolation", "CannotDelete"] {
        let rig = with_a_rule_naming_it(&[refused_after_the_dry_run(code)]).await;
        assert_eq!(rig.sweep().await.status(), Status::Failed);
        assert!(rig.changes().contains(&"ec2:RevokeSecurityGroupIngress".to_owned()));
        assert_eq!(rules(&rig), 1, "{code}");
    }
}

#[tokio::test]
async fn rules_that_cannot_be_put_back_are_named_and_restored_later() {
    let denied = json!({"match": "ec2:AuthorizeSecurityGroupIngress", "status": 403});
    let rig = with_a_rule_naming_it(&[refused_after_the_dry_run("DependencyViolation"), denied]).await;
    let report = rig.sweep().await;
    assert_says!(report.steps[1].note.clone().unwrap(), "are gone: sgr-", rig.sim.aws_id("database"), "unsnag restore");
    assert_eq!(rules(&rig), 0);

    rig.sim.clear_faults();
    assert_says!(restore(&rig, &report).await.restored[0].note.clone().unwrap(), "got back 1 rule");
    assert_eq!(rules(&rig), 1);
    assert_eq!((restore(&rig, &report).await.restored[0].outcome, rules(&rig)), (Outcome::Skipped, 1));
}

/// One orphan on each cloud.
fn orphans() -> [(Value, String); 3] {
    let on_oci = json!({"oci": {"clusters": [oci::cluster("blue", "DELETED")], "subnets": [oci::subnet("lb")],
        "loadBalancers": [oci::made_by("blue", oci::balancer("web", "lb"))]}});
    [
        (on_oci, oci::config("fix", "")),
        (gcp::world(&[&crate::gcp::RED.leak(&oci::uid(1))]), gcp::config("fix", "")),
        (aws::world(&[&aws::classic("blue", 1), &aws::deleted("blue")]), aws::config("fix", "")),
    ]
}

#[tokio::test]
async fn a_store_that_fails_after_the_deletion_hides_it_neither_from_the_report_nor_from_chat() {
    for folder in ["outbox", "journal", "closed", "leases", ""] {
        let [(world, config), ..] = orphans();
        let mut rig = Rig::new(world, &config).await;
        rig.set("UNSNAG_STATE", "s3://bucket");
        let fault = json!({"service": "s3", "match": folder, "status": 403});
        rig.sim.on_call("DELETE .*/loadBalancers/", 0, |sim| sim.add_fault(fault));
        let report = rig.sweep().await;
        assert!(report.steps.iter().any(|step| step.summary == "delete load-balancer web"), "{folder}: {report:#?}");
        assert!(rig.messages().concat().contains("web"), "{folder}: {report:#?}");
    }
}

struct Wrong(Arc<dyn Clock>, SignedDuration);

impl Clock for Wrong {
    fn now(&self) -> Timestamp {
        self.0.now() + self.1
    }

    fn sleep(&self, period: Duration) -> BoxFuture<'static, ()> {
        self.0.sleep(period)
    }
}

#[tokio::test]
async fn nothing_is_changed_or_recorded_while_the_clock_is_minutes_off() {
    for (world, config) in orphans() {
        let mut rig = Rig::new(world, &config).await;
        rig.set("UNSNAG_STATE", "s3://bucket");
        let sweep = async |minutes| {
            let clock = Arc::new(Wrong(rig.platform().clock, SignedDuration::from_mins(minutes)));
            let app = App::new(Platform { clock, ..rig.platform() }, Options::default()).unwrap();
            let budget = Budget { deadline: None, patience: rig.patience };
            Box::pin(app.handle(&json!({"action": "sweep"}), &Request::default(), budget)).await.report
        };
        for (minutes, side) in [(-4, "behind"), (4, "ahead of")] {
            let report = sweep(minutes).await;
            assert_eq!(report.status(), Status::Failed);
            assert_says!(report.stopped.concat(), format!("4 minutes {side} the cloud's"));
            rig.assert_untouched();
            assert!(!rig.sim.s3_keys().iter().any(|key| key.contains("memory/")));
        }
        assert_says!(sweep(1).await.outcomes()[0], "done: delete");
    }
}
