//! An approval is a listed approver's, for that exact plan, used once, journalled, and checked again.

use serde_json::{Value, json};
use unsnag_e2e::oci::*;
use unsnag_e2e::{Reading, Rig, assert_says, break_every_call};
use unsnag_engine::{ApprovalReport, Report};

use crate::oci::{one_outlives_the_cluster, subnet_refused};

pub(crate) const APPROVERS: &str = "approvers = ['T0SIM/U0LISTED']";

async fn waiting() -> (Rig, ApprovalReport) {
    let (mut rig, record) = subnet_refused().await;
    rig.use_channel("slack-bot");
    rig.configure(&config("ask", APPROVERS));
    let plan = rig.handle(&record).await.approvals.remove(0);
    (rig, plan)
}

fn press(rig: &Rig, plan: &ApprovalReport, action: &str, who: &str) -> Value {
    let ((team, user), value) = (who.split_once('/').unwrap(), format!("{}/{}", plan.incident, plan.plan));
    json!({"slack_press": {"team": team, "user": user, "action": action, "value": value, "at": rig.sim.clock().now()}})
}

async fn approve(rig: &Rig, plan: &ApprovalReport) -> Report {
    rig.handle(&press(rig, plan, "approve", "T0SIM/U0LISTED")).await
}

#[tokio::test]
async fn it_is_carried_out_once_and_journalled_and_the_message_loses_its_buttons() {
    let (rig, plan) = waiting().await;
    assert_says!(rig.messages()[0], r#""action_id":"approve""#, r#""action_id":"keep""#);
    assert_eq!(approve(&rig, &plan).await.outcomes(), ["done: delete load-balancer orphan"]);
    assert_says!(approve(&rig, &plan).await.stopped[0], "is closed");
    assert_eq!(
        (rig.difference(), rig.changes().len(), rig.messages().len()),
        (vec!["-loadBalancers/orphan".into()], 1, 1)
    );
    assert_says!(rig.messages()[0], "unsnag fixed 1 problem", "Slack user T0SIM/U0LISTED approved");
    assert!(!rig.messages()[0].contains("action_id"));
    let shown =
        rig.handle(&json!({"action": "incidents", "incident": plan.incident})).await.incidents.unwrap().remove(0);
    let entries: Vec<String> = shown.journal.unwrap().into_iter().map(|line| line.entry).collect();
    assert_eq!(entries, ["reported", "decided", "started", "accepted", "ended", "reported"]);
}

#[tokio::test]
async fn a_stranger_changes_nothing_and_uses_nothing_up() {
    let (rig, plan) = waiting().await;
    for (action, who) in [("approve", "T0SIM/U0OTHER"), ("approve", "T0OTHER/U0LISTED"), ("keep", "T0SIM/U0OTHER")] {
        assert_says!(rig.handle(&press(&rig, &plan, action, who)).await.stopped[0], "is not in `approvers`");
    }
    // Inside a batch it comes from a log, not from the gate.
    rig.handle(&json!([press(&rig, &plan, "approve", "T0SIM/U0LISTED")])).await;
    rig.assert_untouched();
    approve(&rig, &plan).await;
    assert_eq!(rig.difference(), ["-loadBalancers/orphan"]);
}

#[tokio::test]
async fn whatever_has_changed_since_the_offer_voids_the_approval() {
    type Change = fn(&Rig);
    let changes: [(Change, &str); 4] = [
        (|rig| rig.wait("24h"), "expired"),
        (|rig| rig.configure(&config("report", APPROVERS)), "report mode"),
        (
            |rig| drop(rig.sim.insert("oci", "loadBalancers", made_by("shop", balancer("second", "lb")))),
            "different plan",
        ),
        (
            |rig| rig.sim.patch(&ocid("loadbalancer", "orphan"), json!({"freeformTags": {"unsnag-keep": ""}})),
            "different plan",
        ),
    ];
    for (change, why) in changes {
        let (rig, plan) = waiting().await;
        change(&rig);
        assert_says!(approve(&rig, &plan).await.stopped.join(" "), why);
        assert_says!(rig.messages()[0], "nothing was changed", why);
        assert_eq!(rig.changes(), [""; 0]);
    }
}

#[tokio::test]
async fn an_expired_plan_is_offered_afresh_and_its_old_name_stays_dead() {
    let (rig, old) = waiting().await;
    rig.wait("25h");
    let new = approve(&rig, &old).await.approvals.remove(0);
    assert_says!(approve(&rig, &old).await.stopped[0], "a newer one has replaced it");
    rig.assert_untouched();
    approve(&rig, &new).await;
    assert_eq!(rig.difference(), ["-loadBalancers/orphan"]);
}

#[tokio::test]
async fn a_pause_refuses_it_without_using_it_up() {
    let (rig, plan) = waiting().await;
    assert_eq!(rig.handle(&json!({"action": "pause"})).await.paused, Some(true));
    assert_says!(approve(&rig, &plan).await.stopped[0], "paused");
    rig.handle(&json!({"action": "resume"})).await;
    rig.sweep().await;
    rig.assert_untouched();
    rig.handle(&json!({"action": "approve", "incident": plan.incident, "plan": plan.plan})).await;
    assert_eq!(rig.difference(), ["-loadBalancers/orphan"]);
}

#[tokio::test]
async fn keep_holds_in_fix_mode_too() {
    let (rig, plan) = waiting().await;
    rig.handle(&press(&rig, &plan, "keep", "T0SIM/U0LISTED")).await;
    approve(&rig, &plan).await;
    rig.configure(&config("fix", APPROVERS));
    assert_says!(rig.sweep().await.finding("orphan").reason, "keep list");
    rig.assert_untouched();
}

#[tokio::test]
async fn approving_what_is_proven_takes_no_suspect_along_and_a_suspect_takes_nothing_else() {
    for (approved, gone) in [(0, "orphan".to_owned()), (1, uid(7))] {
        let mut rig = Rig::new(one_outlives_the_cluster(), &config("ask", APPROVERS)).await;
        rig.sim.insert("oci", "loadBalancers", with(balancer("old", "lb"), json!({"displayName": uid(7)})));
        rig.mark();
        let plans = rig.sweep().await.approvals;
        assert_eq!(plans.iter().map(|plan| plan.suspect.is_some()).collect::<Vec<_>>(), [false, true]);
        approve(&rig, &plans[approved]).await;
        rig.sweep().await;
        assert_eq!(rig.difference(), [format!("-loadBalancers/{gone}")]);
    }
}

#[tokio::test]
async fn an_approval_of_that_plan_passes_a_cap() {
    let rig = Rig::new(one_outlives_the_cluster(), &config("fix", &format!("{APPROVERS}\n[caps]\nper_run = 0"))).await;
    let plan = rig.sweep().await.approvals.remove(0);
    rig.assert_untouched();
    approve(&rig, &plan).await;
    assert_eq!(rig.difference(), ["-loadBalancers/orphan"]);
}

#[tokio::test]
async fn breaking_any_call_still_carries_out_the_approval() {
    break_every_call(async || {
        let (rig, plan) = waiting().await;
        let press = press(&rig, &plan, "approve", "T0SIM/U0LISTED");
        (rig, press)
    })
    .await;
}

#[tokio::test]
async fn the_command_in_a_message_works_on_a_machine_without_the_configuration() {
    let mut rig = Rig::live(one_outlives_the_cluster(), &config("ask", "")).await;
    let plan = rig.sweep().await.approvals.remove(0);
    assert_says!(rig.messages()[0], plan.command);
    let webhook = rig.environment.remove("UNSNAG_SLACK_WEBHOOK").unwrap();
    rig.configure("");
    assert_says!(
        rig.unsnag(&["incidents"]).await.text(),
        format!("{} open 0 fixed, 1 remaining, 1 plan to approve", plan.incident)
    );
    let declined = rig.unsnag_with_input(&["approve", &plan.incident], "n\n").await;
    assert_says!(declined.text(), "1. delete load-balancer orphan", "Nothing was changed");
    rig.assert_untouched();

    let output = rig.unsnag(&plan.command.split(' ').skip(1).collect::<Vec<_>>()).await;
    assert_eq!((output.status, rig.difference()), (0, vec!["-loadBalancers/orphan".into()]), "{output:#?}");
    assert_says!(
        rig.unsnag(&["incidents", &plan.incident]).await.text(),
        "decided someone (on the command line) approved"
    );
    // The deployment's next run tells the channel that was asked.
    rig.set("UNSNAG_SLACK_WEBHOOK", &webhook);
    rig.configure(&config("ask", ""));
    rig.sweep().await;
    assert_says!(rig.messages()[1], "unsnag fixed 1 problem");
}
