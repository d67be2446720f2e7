//! Commands that have no plan, and wrappers round those that have.

use std::os::fd::OwnedFd;

use rustix::process::{Pid, Signal, kill_process};
use rustix::pty::{self, OpenptFlags};
use unsnag_e2e::assert_says;
use unsnag_e2e::oci::{config, with};

use super::*;

async fn shell(rig: &Rig, options: &[&str], line: &str) -> Output {
    rig.unsnag(&[&["run"], options, &["--", "/bin/sh", "-c", line]].concat()).await
}

#[tokio::test]
async fn input_output_and_status_pass_through() {
    let rig = Rig::live(shop("DELETED"), &config("fix", "")).await;
    let line = "read line; printf 'got %s' \"$line\"; printf 'no newline' >&2; exit 42";
    let ran = rig.unsnag_with_input(&["run", "--", "/bin/sh", "-c", line], "input\n").await;
    assert_eq!((ran.status, ran.stdout.as_str(), ran.stderr.as_str()), (42, "got input", "no newline"));
    let ran = shell(&rig, &["--json"], "echo one; echo two >&2; echo three").await;
    assert_eq!((ran.report().command_status, ran.stderr.as_str()), (Some(0), "one\ntwo\nthree\n"));
    // These orphans are in nobody's way, and their cluster went before the run.
    rig.assert_untouched();
}

#[tokio::test]
async fn a_command_keeps_its_terminal() {
    let rig = Rig::live(json!({}), "").await;
    let screen = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    pty::grantpt(&screen).and_then(|()| pty::unlockpt(&screen)).unwrap();
    let name = pty::ptsname(&screen, Vec::new()).unwrap();
    let flags = rustix::fs::OFlags::RDWR | rustix::fs::OFlags::NOCTTY;
    let terminal: OwnedFd = rustix::fs::open(name, flags, rustix::fs::Mode::empty()).unwrap();
    let mut command = rig.command(binary("unsnag"));
    command.args(["run", "--", "/bin/sh", "-c", "[ -t 1 ] && echo interactive"]).stderr(Stdio::null());
    assert!(command.stdout(terminal).spawn().unwrap().wait().await.unwrap().success());
    let mut shown = [0; 64];
    let length = rustix::io::read(&screen, &mut shown).unwrap();
    assert_eq!(&shown[..length], b"interactive\r\n");
}

#[tokio::test]
async fn it_runs_again_only_with_retries() {
    for (options, status, runs) in [(&[][..], 7, 1), (&["--retries", "1"], 0, 2)] {
        let rig = Rig::live(shop("DELETED"), "").await;
        let ran = shell(&rig, options, &refused_once()).await;
        assert_says!(ran.stderr, "the way is clear", "no scope is named");
        assert_eq!((ran.status, read(&rig, "runs").lines().count()), (status, runs));
        assert_eq!(rig.difference(), ["-loadBalancers/orphan"]);
    }
}

#[tokio::test]
async fn a_failure_that_is_no_refusal_is_not_retried() {
    let rig = Rig::live(json!({"oci": {"subnets": [subnet("lb")]}}), "").await;
    let progress = format!("oci_core_subnet.lb: Destroying... [id={}]", ocid("subnet", "lb"));
    let ran = shell(&rig, &["--retries", "2"], &format!("echo run >> runs; echo '{progress}'; exit 1")).await;
    assert_eq!((ran.status, read(&rig, "runs").as_str()), (1, "run\n"));
}

#[tokio::test]
async fn an_orphan_goes_while_the_command_is_still_trying() {
    let progress = format!("echo 'oci_core_subnet.lb: Still destroying... [id={}, 10s elapsed]'", ocid("subnet", "lb"));
    for output in [refusal(), format!("{} >&2", refusal()), progress] {
        let rig = Rig::live(shop("DELETED"), "").await;
        let line = format!("{output}; {HOLD}");
        let cleared = async || until("the orphan goes", || rig.difference() == ["-loadBalancers/orphan"]).await;
        assert_eq!(during(&rig, &["run", "--", "/bin/sh", "-c", &line], cleared).await.status, 0);
    }
}

#[tokio::test]
async fn without_a_plan_a_scope_that_only_reports_or_asks_is_not_changed() {
    for (settings, is_asked) in
        [(config("report", ""), false), (config("ask", ""), true), ("mode = 'ask'".to_owned(), true)]
    {
        let rig = Rig::live(shop("DELETED"), &settings).await;
        let ran = shell(&rig, &["--json", "--retries", "1"], &refused_once()).await;
        assert_says!(ran.stderr, "is not in fix mode");
        assert_eq!((ran.status, ran.report().approvals.len(), rig.messages().len()), (7, is_asked.into(), 1));
        rig.assert_untouched();
    }
}

#[tokio::test]
async fn that_holds_when_the_run_names_a_compartment_round_the_scope() {
    let settings = format!("[[scope]]\noci = {:?}\nmode = 'report'", unsnag_sim::DEFAULT_COMPARTMENT);
    let rig = Rig::live(shop("DELETED"), &settings).await;
    let ran = shell(&rig, &["--oci", "ocid1.tenancy.oc1..sim"], &refused_once()).await;
    assert_says!(ran.stderr, "is not in fix mode");
    rig.assert_untouched();
}

#[tokio::test]
async fn a_line_of_output_is_no_intent_even_under_a_rule() {
    let list = ocid("securitylist", "extra");
    let lists = json!({"securityListIds": [ocid("securitylist", "base"), list]});
    let world = json!({"oci": {"subnets": [with(subnet("app"), lists)],
        "securityLists": [{"id": ocid("securitylist", "base")}, {"id": list}]}});
    let rules = "rules = { detach_security_lists = true, finish_deletions = true }\n";
    let rig = Rig::live(world, &(config("fix", "") + rules)).await;
    let line = format!("echo 'Error: 409-IncorrectState, {list} is associated with Subnet that is in use'; exit 1");
    assert_eq!(shell(&rig, &[], &line).await.status, 1);
    rig.sweep().await;
    rig.assert_untouched();
}

#[tokio::test]
async fn a_run_that_ends_blocked_tells_chat_once_and_its_approval_works() {
    let unmarked = with(balancer("orphan", "lb"), json!({"displayName": unsnag_e2e::oci::uid(1)}));
    let world = json!({"oci": {"subnets": [subnet("lb")], "loadBalancers": [unmarked]}});
    let always = format!("{}; exit 7", refusal());
    for command in [&["--", "/bin/sh", "-c", &always][..], &DESTROY[1..]] {
        let rig = with_tofu(world.clone(), &[subnet_goes()], &always).await;
        let arguments = [&["run", "--json"], command].concat();
        let (first, again) = (rig.unsnag(&arguments).await, rig.unsnag(&arguments).await);
        assert_eq!((first.status, again.status), (7, 7));
        let [message] = &rig.messages()[..] else { panic!("{:#?}", rig.messages()) };
        assert_says!(message, ocid("subnet", "lb"), unsnag_e2e::oci::uid(1), "unsnag approve");
        rig.assert_untouched();

        let approval = again.report().approvals.remove(0);
        rig.unsnag(&["approve", &approval.incident, "--plan", &approval.plan]).await;
        assert_eq!(rig.difference(), [format!("-loadBalancers/{}", unsnag_e2e::oci::uid(1))]);
    }
}

#[tokio::test]
async fn env_and_timeout_hold_for_the_plan_and_the_apply() {
    let apply = format!("echo \"$STAGE $TF_CLI_ARGS\" > seen; {}", refused_once());
    let mut rig = with_tofu(shop("DELETED"), &[subnet_goes()], &apply).await;
    rig.set("PATH", "/usr/bin:/bin");
    let wrapped = ["run", "--", "timeout", "1h", "env", "STAGE=dev", "TF_CLI_ARGS=-target=x.y"];
    assert_eq!(rig.unsnag(&[&wrapped, &DESTROY[2..]].concat()).await.status, 0);
    assert_says!(read(&rig, "commands"), "plan -destroy -target=x.y");
    assert_eq!((read(&rig, "seen").trim(), rig.difference()), ("dev", vec!["-loadBalancers/orphan".to_owned()]));

    let mut rig = with_tofu(json!({}), &[plan(&[])], "exec sleep 600").await;
    rig.set("PATH", "/usr/bin:/bin");
    assert_eq!(rig.unsnag(&[&["run", "--", "timeout", "1"], &DESTROY[2..]].concat()).await.status, 124);
}

#[tokio::test]
async fn a_backend_that_cannot_save_a_plan_gets_what_any_command_gets() {
    let rig = Rig::live(shop("DELETED"), "").await;
    let unsupported = "echo 'Error: Saving a generated plan is currently not supported' >&2; exit 1";
    script(&rig, "tofu", &format!("echo \"$*\" > last; [ $1 = plan ] && {{ {unsupported}; }}; {}", refused_once()));
    let ran = rig.unsnag(&DESTROY).await;
    assert_says!(ran.stderr, "cannot save a plan");
    assert_eq!((ran.status, read(&rig, "last").as_str()), (7, "destroy -auto-approve\n"));
    assert_eq!(rig.difference(), ["-loadBalancers/orphan"]);
}

#[tokio::test]
async fn a_signal_reaches_a_script_and_ends_the_rescue() {
    let rig = Rig::live(shop("DELETED"), "").await;
    let line = format!("trap \"{}; exit 9\" TERM; echo ready; while :; do /bin/sleep 0.05; done", refusal());
    let mut command = rig.command(binary("unsnag"));
    command.args(["run", "--retries", "1", "--", "/bin/sh", "-c", &line]).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut unsnag = command.spawn().unwrap();
    let mut lines = BufReader::new(unsnag.stdout.take().unwrap()).lines();
    lines.next_line().await.unwrap();
    kill_process(Pid::from_raw(unsnag.id().unwrap() as i32).unwrap(), Signal::TERM).unwrap();
    assert_eq!(unsnag.wait().await.unwrap().code(), Some(9));
    rig.assert_untouched();
}
