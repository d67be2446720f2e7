//! `run`, with a script in Terraform's place. `make interop` has the real one.

use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, BufReader};
use unsnag_e2e::oci::*;
use unsnag_e2e::{Rig, assert_says, binary};

use super::*;

pub(crate) const DESTROY: [&str; 5] = ["run", "--", "./tofu", "destroy", "-auto-approve"];

/// Each `plan` gives the next of the plans, or the last again. `apply` is shell, in which `$n` counts the applies.
pub(crate) async fn with_tofu(world: Value, plans: &[Value], apply: &str) -> Rig {
    let rig = Rig::live(world, "").await;
    for (plan, number) in plans.iter().zip(1..) {
        rig.write(&format!("plan{number}"), plan.to_string());
    }
    let script = format!(
        r#"#!/bin/sh
        PATH=/usr/bin:/bin; echo "$*" >> commands; n=$(grep -c "^$1" commands); for last; do :; done
        case $1 in
          plan) [ -f plan$n ] && cp plan$n latest; cp latest "$last"; echo "the plan"; exit 2;;
          show) cat "$last";;
          apply) {apply};;
        esac"#
    );
    std::fs::set_permissions(rig.write("tofu", script), std::fs::Permissions::from_mode(0o755)).unwrap();
    rig
}

fn verbs(rig: &Rig) -> String {
    let commands = std::fs::read_to_string(rig.path("commands")).unwrap();
    Vec::from_iter(commands.lines().filter_map(|line| line.split(' ').next()).filter(|verb| *verb != "show")).join(" ")
}

fn subnet_goes() -> Value {
    plan(&[deletion("oci_core_subnet.lb", &ocid("subnet", "lb"))])
}

fn refused_once(refusal: &str) -> String {
    format!("[ $n = 1 ] || exit 0; echo '{refusal}' >&2; exit 7")
}

fn list_refusal() -> String {
    format!("Error: 409-IncorrectState, {} is associated with Subnet that is in use", list("extra"))
}

#[tokio::test]
async fn nothing_changes_before_the_plan_is_confirmed() {
    let rig = with_tofu(orphan_in_the_subnet(), &[subnet_goes()], &refused_once(&subnet_refusal("lb"))).await;
    for answer in ["", "y\n", "no\n"] {
        let declined = rig.unsnag_with_input(&DESTROY[..4], answer).await;
        assert_says!(declined.stderr, "oci_core_subnet.lb will be refused", "Nothing was changed");
        assert_eq!((declined.status, declined.stdout.as_str()), (1, "the plan\n"));
    }
    assert_eq!(verbs(&rig), "plan plan plan");
    rig.assert_untouched();

    assert_eq!(rig.unsnag_with_input(&DESTROY[..4], "yes\r\n").await.status, 0);
    assert_eq!(rig.difference(), ["-loadBalancers/orphan"]);
}

#[tokio::test]
async fn an_apply_that_ends_at_once_changes_a_living_resource_only_if_it_was_refused() {
    for (failure, status, changed) in [("Error: out of capacity".to_owned(), 7, 0), (list_refusal(), 0, 2)] {
        let rig =
            with_tofu(subnets_with_two_lists(&["app"]), &[plan(&dropping_extra()), plan(&[])], &refused_once(&failure))
                .await;
        let ran = rig.unsnag(&["run", "--json", "--", "./tofu", "apply", "-auto-approve"]).await;
        assert_says!(ran.stderr, failure, "the plan");
        assert_eq!(
            (ran.status, ran.report().command_status, rig.difference().len()),
            (status, Some(status as u8), changed)
        );
    }
}

#[tokio::test]
async fn a_refusal_of_what_the_plan_does_not_delete_is_no_reason_to_act() {
    let rig = with_tofu(orphan_in_the_subnet(), &[plan(&[])], &refused_once(&subnet_refusal("lb"))).await;
    assert_eq!((rig.unsnag(&DESTROY).await.status, verbs(&rig).as_str()), (7, "plan apply"));
    rig.assert_untouched();
}

#[tokio::test]
async fn a_new_plan_that_asks_for_more_is_not_applied() {
    let more =
        plan(&[deletion("oci_core_subnet.lb", &ocid("subnet", "lb")), deletion("oci_database_db_system.main", "db")]);
    let rig = with_tofu(orphan_in_the_subnet(), &[subnet_goes(), more], &refused_once(&subnet_refusal("lb"))).await;
    let ran = rig.unsnag(&DESTROY).await;
    assert_says!(ran.stderr, "beyond the confirmed one, at oci_database_db_system.main");
    assert_eq!((ran.status, verbs(&rig).as_str()), (7, "plan apply plan"));
}

#[tokio::test]
async fn a_saved_plan_is_made_again_with_its_replacements() {
    let mut replaced =
        change("oci_core_subnet.lb", &["delete", "create"], json!({"id": ocid("subnet", "lb")}), json!({}));
    replaced["action_reason"] = json!("replace_by_request");
    let rig = with_tofu(orphan_in_the_subnet(), &[plan(&[replaced])], &refused_once(&subnet_refusal("lb"))).await;
    assert_eq!(rig.unsnag(&["run", "--", "./tofu", "apply", "plan1"]).await.status, 0);
    assert_says!(std::fs::read_to_string(rig.path("commands")).unwrap(), "-replace=oci_core_subnet.lb");
}

#[tokio::test]
async fn an_apply_that_never_starts_changes_nothing() {
    let rig =
        with_tofu(orphan_in_the_subnet(), &[subnet_goes()], "echo 'Error: Saved plan is stale' >&2; exit 1").await;
    assert_eq!(rig.unsnag(&["run", "--", "./tofu", "apply", "plan1"]).await.status, 1);
    rig.assert_untouched();
}

#[tokio::test]
async fn retries_are_bounded() {
    let always = format!("echo '{}' >&2; exit 1", subnet_refusal("lb"));
    let rig = with_tofu(orphan_in_the_subnet(), &[subnet_goes()], &always).await;
    let ran = rig.unsnag(&[&["run", "--retries", "1"], &DESTROY[1..]].concat()).await;
    assert_eq!((ran.status, verbs(&rig).as_str()), (1, "plan apply plan apply"));
}

#[tokio::test]
async fn without_credentials_the_command_still_runs_with_its_input_and_status() {
    let mut rig = with_tofu(orphan_in_the_subnet(), &[subnet_goes()], "read line; echo \"got $line\"; exit 0").await;
    rig.set("OCI_CONFIG_FILE", "missing");
    rig.set("OCI_CLI_CONFIG_FILE", "missing");
    let ran = rig.unsnag_with_input(&DESTROY, "input\n").await;
    assert_says!(ran.stderr, "warning:");
    assert_eq!((ran.status, ran.stdout.as_str()), (0, "the plan\ngot input\n"));
    assert_says!(rig.unsnag(&["run", "--", "./terraform", "destroy"]).await.stderr, "./terraform could not be run");
}

#[tokio::test]
async fn a_signal_reaches_the_command_and_ends_the_rescue() {
    let apply =
        format!("trap \"echo '{}' >&2; exit 9\" TERM; echo ready; while :; do sleep 0.05; done", list_refusal());
    let rig = with_tofu(subnets_with_two_lists(&["app"]), &[plan(&dropping_extra())], &apply).await;
    let mut unsnag =
        rig.command(binary("unsnag")).args(DESTROY).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(unsnag.stdout.take().unwrap()).lines();
    while lines.next_line().await.unwrap().unwrap() != "ready" {}
    kill_process(Pid::from_raw(unsnag.id().unwrap() as i32).unwrap(), Signal::TERM).unwrap();
    assert_eq!((unsnag.wait().await.unwrap().code(), verbs(&rig).as_str()), (Some(9), "plan apply"));
    rig.assert_untouched();
}
