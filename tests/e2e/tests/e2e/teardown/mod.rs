//! `run` around whole teardowns, with scripts in the tools' places. `make interop` has the real ones.

mod clusters;
mod commands;
mod intent;
mod terragrunt;

use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use unsnag_e2e::oci::{balancer, cluster, made_by, ocid, subnet};
use unsnag_e2e::{Output, Rig, binary};

use crate::destroying::run::{DESTROY, with_tofu};
use crate::destroying::{deletion, plan};

/// Shell that lets the test act while the command runs.
const HOLD: &str = "echo ready; read go";
const HOLDING: [&str; 4] = ["--", "/bin/sh", "-c", HOLD];

/// Runs unsnag, and does `meanwhile` when its command has reached [`HOLD`].
async fn during(rig: &Rig, arguments: &[&str], meanwhile: impl AsyncFnOnce()) -> Output {
    let mut command = rig.command(binary("unsnag"));
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut unsnag = command.stderr(std::fs::File::create(rig.path("stderr")).unwrap()).spawn().unwrap();
    let stderr = || std::fs::read_to_string(rig.path("stderr")).unwrap();
    let (mut output, mut stdout) = (BufReader::new(unsnag.stdout.take().unwrap()), String::new());
    while !stdout.ends_with("ready\n") {
        assert!(output.read_line(&mut stdout).await.unwrap() > 0, "the command never ran: {}", stderr());
    }
    meanwhile().await;
    unsnag.stdin.take().unwrap().write_all(b"go\n").await.unwrap();
    output.read_to_string(&mut stdout).await.unwrap();
    Output { status: unsnag.wait().await.unwrap().code().unwrap(), stdout, stderr: stderr() }
}

/// Only a hang reaches its limit.
async fn until(what: &str, holds: impl Fn() -> bool) {
    let polling = async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(120), polling).await.unwrap_or_else(|_| panic!("never: {what}"));
}

fn script(rig: &Rig, name: &str, text: &str) {
    std::fs::create_dir_all(rig.path(name).parent().unwrap()).unwrap();
    let file = rig.write(name, format!("#!/bin/sh\n{text}\n"));
    std::fs::set_permissions(file, std::fs::Permissions::from_mode(0o755)).unwrap();
}

fn read(rig: &Rig, name: &str) -> String {
    std::fs::read_to_string(rig.path(name)).unwrap()
}

/// Subnet `lb` holds a load balancer of the cluster `shop`. Another of them is in nobody's way.
fn shop(state: &str) -> Value {
    json!({"oci": {"clusters": [cluster("shop", state)], "subnets": [subnet("lb"), subnet("other")],
        "loadBalancers": [made_by("shop", balancer("orphan", "lb")), made_by("shop", balancer("aside", "other"))]}})
}

fn subnet_goes() -> Value {
    plan(&[deletion("oci_core_subnet.lb", &ocid("subnet", "lb"))])
}

/// Shell that prints the refusal of the subnet `lb`.
fn refusal() -> String {
    format!(
        "echo 'Error: 409-Conflict, The Subnet {} references the VNIC {}.'",
        ocid("subnet", "lb"),
        ocid("vnic", "a")
    )
}

/// Shell that is refused the first time.
fn refused_once() -> String {
    format!("echo run >> runs; [ -f refused ] && exit 0; : > refused; {}; exit 7", refusal())
}
