//! The cap for a run counts all of its scopes that act.

use serde_json::{Value, json};
use unsnag_e2e::oci::*;
use unsnag_e2e::{Rig, assert_says, aws, gcp};

use crate::controls::orphans;
use crate::gcp::RED;

/// Two chains on each cloud.
fn three_clouds() -> Value {
    let on_gcp = gcp::world(&[&RED.leak(&uid(1)), &RED.balancer(&uid(2))]);
    let on_aws = aws::world(&[&aws::classic("old", 3), &aws::classic("old", 4), &aws::deleted("old")]);
    with(with(orphans(2), on_gcp), on_aws)
}

fn scopes(cap: usize, mode_on_aws: &str) -> String {
    let more = format!("[[scope]]\ngcp = {:?}\n[[scope]]\naws = 'us-east-1'\nmode = {mode_on_aws:?}", gcp::PROJECT);
    config("fix", &format!("[caps]\nper_run = {cap}")) + &more
}

#[tokio::test]
async fn in_the_function_no_scope_acts_if_those_that_act_are_over_it_together() {
    for action in ["fix", "sweep"] {
        let rig = Rig::new(three_clouds(), &scopes(5, "fix")).await;
        assert_says!(rig.handle(&json!({"action": action})).await.stopped.concat(), "6 chains, over the cap of 5");
        rig.assert_untouched();
        rig.configure(&scopes(5, "report"));
        assert_eq!(rig.handle(&json!({"action": action})).await.tally().fixed, 4, "{action}");
    }
}

#[tokio::test]
async fn each_scope_that_it_stops_can_be_approved() {
    let rig = Rig::new(three_clouds(), &scopes(5, "fix")).await;
    let plans = rig.sweep().await.approvals;
    assert_eq!(plans.len(), 3);
    rig.handle(&json!({"action": "approve", "incident": plans[0].incident, "plan": plans[0].plan})).await;
    assert_eq!(rig.difference(), ["-loadBalancers/o0", "-loadBalancers/o1"]);
}

#[tokio::test]
async fn a_sweep_that_is_shared_out_through_the_queue_stays_within_it() {
    let mut rig = Rig::new(three_clouds(), &scopes(5, "fix")).await;
    rig.set("UNSNAG_QUEUE", "https://sqs.invalid/123456789012/work");
    rig.app().enqueue_sweep().await.unwrap();
    let (mut fixed, mut stopped) = (0, Vec::new());
    for message in rig.sim.take_queue() {
        let report = rig.handle(&serde_json::from_str(&message.body).unwrap()).await;
        fixed += report.tally().fixed;
        stopped.extend(report.stopped);
    }
    assert_eq!((fixed, stopped.len()), (4, 1));
}

#[tokio::test]
async fn on_the_command_line_only_typing_the_number_overrides_it() {
    let rig = Rig::live(three_clouds(), &scopes(5, "fix")).await;
    let output = rig.unsnag(&["fix", "--yes"]).await;
    assert_eq!((output.status, output.text().matches("6 chains, over the cap of 5").count()), (3, 1));
    rig.unsnag_with_input(&["fix"], "y\n").await;
    rig.assert_untouched();
    let steps = rig.scan().await.steps.len();
    assert_eq!(rig.unsnag_with_input(&["fix"], &format!("{steps}\n")).await.status, 0);
}
