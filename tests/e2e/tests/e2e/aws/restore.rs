//! `unsnag restore` on AWS.

use unsnag_e2e::assert_says;
use unsnag_engine::Outcome;
use unsnag_sim::Break;

use super::*;
use crate::restore::{assert_all_done, restore};

const CERTIFICATE: &str = "arn:aws:acm:us-east-1:111122223333:certificate/";

pub(crate) fn elaborate() -> Parts {
    let host =
        json!({"Field": "host-header", "Values": ["a&b.example"], "HostHeaderConfig": {"Values": ["a&b.example"]}});
    let secure = json!({"Port": 443, "Protocol": "HTTPS", "to": "k8s-shop-web-1a2b3c4d5e",
        "Certificates": [{"CertificateArn": format!("{CERTIFICATE}a")}],
        "rules": [{"Priority": "1", "Conditions": [host], "to": "k8s-shop-web-1a2b3c4d5e"}]});
    let web = edited(
        application("blue", "web"),
        0,
        json!({"listeners": [secure], "attributes": {"idle_timeout.timeout_seconds": "300"}}),
    );
    let web = edited(
        web,
        1,
        json!({"HealthCheckPath": "/ready", "attributes": {"deregistration_delay.timeout_seconds": "5"}}),
    );
    let web = edited(web, 2, json!({"rules": [rule("0.0.0.0/0", 443), rule("k8s-shop-web-2a3b4c5d6e", 1)]}));
    let attributes = json!([{"AttributeName": "ProxyProtocol", "AttributeValue": "true"}]);
    let policy = json!({"PolicyName": "proxy", "PolicyTypeName": "ProxyProtocolPolicyType",
        "PolicyAttributeDescriptions": attributes});
    let old = json!({"policies": [policy], "Instances": ["stray"], "health": "unhealthy",
        "Policies": {"OtherPolicies": ["proxy"]},
        "BackendServerDescriptions": [{"InstancePort": 30001, "PolicyNames": ["proxy"]}]});
    let rest = [
        nodes(json!([rule("k8s-shop-web-2a3b4c5d6e", 8080), node_port_rule(2)])),
        vec![("instances", json!({"name": "stray", "State": {"Name": "terminated"}}))],
    ];
    [web, edited(classic("blue", 1), 0, old), network("blue", 2), rest.concat(), deleted("blue")].concat()
}

/// What must be as it was, with names for ids.
fn likeness(rig: &Rig) -> Value {
    let get = |name: &str| rig.sim.resource(name).unwrap_or_else(|| panic!("{name} is missing"));
    let name = |id: &Value| get(id.as_str().unwrap())["name"].take();
    let (web, pods, old) = (get("k8s-shop-web-0a1b2c3d4e"), get("k8s-shop-web-1a2b3c4d5e"), get(&lb(1)));
    let (listener, host_rule) = (&web["listeners"][0], &web["listeners"][0]["rules"][0]);
    json!([
        name(&web["SecurityGroups"][0]),
        web["attributes"]["idle_timeout.timeout_seconds"],
        listener["Port"],
        listener["Certificates"][0]["CertificateArn"],
        name(&listener["DefaultActions"][0]["TargetGroupArn"]),
        host_rule["Conditions"][0]["HostHeaderConfig"],
        name(&host_rule["Actions"][0]["TargetGroupArn"]),
        pods["HealthCheckPath"],
        pods["attributes"]["deregistration_delay.timeout_seconds"],
        name(&old["SecurityGroups"][0]),
        old["Subnets"],
        old["HealthCheck"],
        old["policies"],
        old["BackendServerDescriptions"],
        get(&lb(2))["Type"],
        rules_of(rig, "nodes"),
        rules_of(rig, "k8s-shop-web-2a3b4c5d6e"),
    ])
}

#[tokio::test]
async fn a_chain_comes_back_as_it_was_and_is_kept() {
    let rig = fixing(world(&[&elaborate()])).await;
    let before = likeness(&rig);
    assert!(before.as_array().unwrap().iter().all(|it| !it.is_null()), "{before:#}");
    let fixed = rig.sweep().await;
    let restored = restore(&rig, &fixed).await;
    assert_all_done(&restored, 8);
    let losses: Vec<_> =
        restored.restored.iter().flat_map(|it| &it.losses).filter(|it| it.contains("AWS answered")).collect();
    assert_eq!((likeness(&rig), losses), (before, vec![]));

    let changes = rig.changes().len();
    assert_all_done(&restore(&rig, &fixed).await, 8);
    rig.wait("1h");
    rig.handle(&json!({"action": "fix", "grace": "0s"})).await;
    assert_eq!(rig.changes().len(), changes);
}

#[tokio::test]
async fn a_lost_reply_creates_nothing_twice() {
    let fixed = async || {
        let rig = fixing(world(&[&elaborate()])).await;
        let report = rig.sweep().await;
        let calls = rig.sim.calls().len();
        (rig, report, calls)
    };
    let (clean, report, before) = fixed().await;
    restore(&clean, &report).await;
    for (number, call) in
        clean.sim.calls().split_off(before).iter().enumerate().filter(|(_, call)| call.is_aws_change())
    {
        let (rig, report, _) = fixed().await;
        rig.sim.break_call(number, Break::AppliedButReplyLost);
        assert_all_done(&restore(&rig, &report).await, 8);
        assert_eq!((likeness(&rig), rig.difference()), (likeness(&clean), clean.difference()), "{call:?}");
    }
}

#[tokio::test]
async fn a_namesake_is_left_as_it_is() {
    let leak = [classic("blue", 1)[..1].to_vec(), application("blue", "web")].concat();
    let mut rig = fixing(world(&[&leak, &deleted("blue")])).await;
    let fixed = rig.sweep().await;
    for (collection, part) in &leak {
        rig.sim.insert("aws", collection, json!({"name": part["name"], "CreatedTime": "now"}));
    }
    rig.mark();
    let restored = restore(&rig, &fixed).await;
    assert!(restored.restored.iter().all(|it| it.outcome != Outcome::Done), "{restored:#?}");
    assert_says!(restored.restored[0].note.clone().unwrap(), "something else has the name");
    assert_eq!(rig.difference(), [""; 0]);
}

#[tokio::test]
async fn an_address_is_recovered_and_an_interface_is_not() {
    let address = ("addresses", json!({"name": "front", "PublicIp": "198.51.100.7"}));
    let rig = fixing(world(&[&vec![address, pod_interface("leaked", OLD_NODE, LONG_AGO)]])).await;
    let fixed = rig.handle(&json!({"action": "fix", "grace": "0s", "include": rig.sim.aws_id("front")})).await;
    assert_eq!(rig.difference(), ["-addresses/front", "-networkInterfaces/leaked"]);
    let mut outcomes: Vec<_> = restore(&rig, &fixed).await.restored.iter().map(|it| it.outcome.word()).collect();
    outcomes.sort_unstable();
    assert_eq!(
        (outcomes, &rig.sim.resources()["aws"]["addresses"][0]["PublicIp"]),
        (vec!["done", "skipped"], &json!("198.51.100.7"))
    );
}
