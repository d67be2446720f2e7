//! AWS.

mod destroying;
mod events;
mod groups;
mod interfaces;
mod leaks;
mod living;
mod proof;
mod restore;
mod restraint;
mod signing_in;

use serde_json::{Value, json};
use unsnag_e2e::Rig;
use unsnag_e2e::aws::*;

const LONG_AGO: &str = "2026-03-01T09:00:00Z";
const OLD_NODE: &str = "i-0a1b2c3d4e5f60099";

async fn fixing(world: Value) -> Rig {
    Rig::new(world, &config("fix", "")).await
}

fn sweep() -> Value {
    json!({"action": "sweep"})
}

/// The parts, with these fields on the one at this position.
fn edited(mut parts: Parts, at: usize, fields: Value) -> Parts {
    parts[at].1 = with(parts[at].1.take(), fields);
    parts
}

fn tagged(mut parts: Parts, at: usize, tags: Value) -> Parts {
    parts[at].1["Tags"] = with(parts[at].1["Tags"].take(), tags);
    parts
}

fn nodes(rules: Value) -> Parts {
    vec![("securityGroups", json!({"name": "nodes", "Tags": owned_by("blue"), "rules": rules}))]
}

/// The rules that a group has now, as `SOURCE PORT`.
fn rules_of(rig: &Rig, group: &str) -> Vec<String> {
    let line = |rule: &Value| {
        let named = rule["ReferencedGroupInfo"]["GroupId"].as_str().map(|id| rig.sim.resource(id).unwrap()["name"].take());
        format!("{} {}", named.as_ref().unwrap_or(&rule["CidrIpv4"]).as_str().unwrap(), rule["FromPort"])
    };
    let mut lines: Vec<_> = rig.sim.resource(group).unwrap()["rules"].as_array().into_iter().flatten().map(line).collect();
    lines.sort();
    lines
}

fn rule(from: &str, port: u16) -> Value {
    json!({"from": from, "IpProtocol": "tcp", "FromPort": port, "ToPort": port})
}

fn calls_to(rig: &Rig, operation: &str) -> usize {
    rig.sim.calls().iter().filter(|call| call.operation.as_deref() == Some(operation)).count()
}

/// Two sweeps, far enough apart for any minimum age and any grace, change nothing.
async fn assert_nothing_goes(rig: &Rig) -> unsnag_engine::Report {
    rig.sweep().await;
    rig.wait("1h");
    let report = rig.sweep().await;
    rig.assert_untouched();
    report
}
