//! Incident D: a security list is deleted before its subnets let go of it.

use serde_json::{Value, json};
use unsnag_e2e::oci::*;
use unsnag_e2e::{Reading, Rig, assert_says, break_every_call};
use unsnag_engine::Status;

const DETACHING: &str = "[rules]\ndetach_security_lists = true";

fn list(name: &str) -> String {
    ocid("securitylist", name)
}

/// Case 3: subnet `app` holds an instance, and uses these lists.
fn world(lists: &[&str]) -> Value {
    let admitting = |name, ports: &[u16]| {
        let rule = |port| json!({"protocol": "6", "source": "0.0.0.0/0", "tcpOptions": {"destinationPortRange": {"min": port, "max": port}}});
        json!({"id": list(name), "ingressSecurityRules": Vec::from_iter(ports.iter().map(rule))})
    };
    json!({"oci": {"securityLists": [admitting("base", &[22]), admitting("extra", &[22, 8443]), admitting("late", &[])],
        "subnets": [with(subnet("app"), json!({"securityListIds": Vec::from_iter(lists.iter().map(|it| list(it)))}))],
        "instances": [{"id": ocid("instance", "vm"), "subnetId": ocid("subnet", "app")}]}})
}

async fn refused(world: Value, rules: &str) -> (Rig, Value) {
    let rig = Rig::new(world, &config("fix", rules)).await;
    let record = rig.refused("securityLists", &list("extra"));
    (rig, record)
}

fn lists_of(rig: &Rig, subnet: &str) -> Value {
    rig.sim.resource(&ocid("subnet", subnet)).unwrap()["securityListIds"].take()
}

#[tokio::test]
async fn without_intent_the_subnet_the_order_and_the_lost_traffic_are_reported() {
    let (rig, record) = refused(world(&["base", "extra"]), "[rules]\nfinish_deletions = true").await;
    let report = rig.handle(&record).await;
    rig.assert_untouched();
    assert_eq!(report.finding("extra").verdict.to_string(), "suspect");
    let order = &report.blocked[0].order;
    assert_says!(order[0], "off subnet app");
    assert_says!(order[1], "delete security-list extra");
    assert_says!(rig.messages()[0], "stops admitting TCP 8443 from 0.0.0.0/0,", "unsnag approve");
    assert_says!(report.finding("extra").command.as_ref().unwrap(), "--include");
}

#[tokio::test]
async fn with_intent_only_that_list_comes_off_every_subnet_in_any_compartment() {
    let child = "ocid1.compartment.oc1..child";
    let mut world = world(&["base", "extra"]);
    world["oci"]["compartments"] = json!([{"id": child, "compartmentId": unsnag_sim::DEFAULT_COMPARTMENT}]);
    let second = json!({"compartmentId": child, "securityListIds": [list("extra"), list("late")]});
    world["oci"]["subnets"].as_array_mut().unwrap().push(with(subnet("db"), second));
    let (rig, record) = refused(world, DETACHING).await;
    assert_eq!(rig.handle(&record).await.status(), Status::Clean);
    assert_eq!(rig.difference(), ["-securityLists/extra", "~subnets/app", "~subnets/db"]);
    assert_eq!((lists_of(&rig, "app"), lists_of(&rig, "db")), (json!([list("base")]), json!([list("late")])));
}

#[tokio::test]
async fn a_subnet_outside_the_scope_is_named_and_none_is_changed() {
    let mut world = world(&["base", "extra"]);
    let second =
        json!({"compartmentId": "ocid1.compartment.oc1..theirs", "securityListIds": [list("extra"), list("late")]});
    world["oci"]["subnets"].as_array_mut().unwrap().push(with(subnet("theirs"), second));
    let (rig, record) = refused(world, DETACHING).await;
    rig.handle(&record).await;
    rig.assert_untouched();
    assert_says!(rig.messages()[0], "Subnet theirs is outside the scope");
}

#[tokio::test]
async fn a_list_that_someone_adds_just_before_the_write_stays() {
    let (rig, record) = refused(world(&["base", "extra"]), DETACHING).await;
    rig.sim.on_call("PUT .*/subnets/", 0, |sim| {
        sim.patch(&ocid("subnet", "app"), json!({"securityListIds": [list("base"), list("extra"), list("late")]}));
    });
    rig.handle(&record).await;
    assert_eq!(lists_of(&rig, "app"), json!([list("base"), list("late")]));
    assert!(rig.sim.calls().iter().any(|call| call.status == 412));
}

#[tokio::test]
async fn intent_lapses_and_is_void_after_a_later_change() {
    let (rig, record) = refused(world(&["base", "extra"]), DETACHING).await;
    rig.wait("61m");
    rig.handle(&record).await;
    rig.assert_untouched();

    let (mut rig, record) = refused(world(&["base", "extra"]), DETACHING).await;
    rig.wait("2m");
    rig.terraform("PUT", &format!("{CORE}/securityLists/{}", list("extra")), Some(json!({"displayName": "wanted"})));
    rig.wait("2m");
    rig.mark();
    rig.handle(&record).await;
    rig.assert_untouched();
}

#[tokio::test]
async fn a_subnets_last_list_comes_off_only_when_told_what_replaces_it() {
    let (rig, record) = refused(world(&["extra"]), DETACHING).await;
    rig.handle(&record).await;
    rig.handle(&json!({"action": "fix", "include": list("extra")})).await;
    rig.assert_untouched();
    assert_says!(rig.messages()[0], "only security list", "--security-lists");

    let wish = json!({ocid("subnet", "app"): [list("late")]});
    rig.handle(&json!({"action": "fix", "include": list("extra"), "security_lists": wish})).await;
    assert_eq!(rig.difference(), ["-securityLists/extra", "~subnets/app"]);
    assert_eq!(lists_of(&rig, "app"), json!([list("late")]));
}

#[tokio::test]
async fn an_empty_set_is_sent_once_and_either_answer_is_handled() {
    let emptying = json!({"action": "fix", "include": list("extra"), "security_lists": {ocid("subnet", "app"): []}});
    let accepting = with(world(&["extra"]), json!({"settings": {"allowEmptySecurityLists": true}}));
    let (rig, _) = refused(accepting, "").await;
    rig.handle(&emptying).await;
    assert_eq!(rig.difference(), ["-securityLists/extra", "~subnets/app"]);
    assert_eq!(lists_of(&rig, "app"), json!([]));

    let (rig, _) = refused(world(&["extra"]), "").await;
    let report = rig.handle(&emptying).await;
    assert_eq!((rig.difference().len(), rig.changes().len(), report.status()), (0, 1, Status::Failed));
    assert_says!(
        report.steps[0].note.clone().unwrap(),
        "keep this oci_core_security_list on the subnet, and remove its rules"
    );
}

#[tokio::test]
async fn breaking_any_call_still_detaches_and_deletes() {
    break_every_call(async || refused(world(&["base", "extra"]), DETACHING).await).await;
}

/// A plan that replaces `extra`, and gives the subnet the new list once that exists.
fn replacing(rig: &Rig) -> String {
    let subnet = ocid("subnet", "app");
    let update = json!({"actions": ["update"], "before": {"id": subnet, "security_list_ids": lists_of(rig, "app")},
        "after": {"id": subnet}, "after_unknown": {"security_list_ids": true}});
    let change =
        json!({"address": "oci_core_subnet.app", "mode": "managed", "type": "oci_core_subnet", "change": update});
    rig.write("plan.json", json!({"format_version": "1.2", "resource_changes": [change]}).to_string())
}

#[tokio::test]
async fn traffic_that_a_plan_will_admit_again_is_held_by_a_stand_in_until_the_subnet_lets_go() {
    for lists in [&["base", "extra"][..], &["extra"]] {
        let (rig, _) = refused(world(lists), "").await;
        rig.handle(&json!({"action": "fix", "include": list("extra"), "terraform": replacing(&rig)})).await;
        let now = lists_of(&rig, "app");
        let stand_in = rig.sim.resource(now[lists.len() - 1].as_str().unwrap()).unwrap();

        let rules = stand_in["ingressSecurityRules"].as_array().unwrap().iter();
        assert_eq!(Vec::from_iter(rules.map(|rule| &rule["tcpOptions"]["destinationPortRange"]["min"])), [22, 8443]);
        assert!(rig.difference().contains(&"-securityLists/extra".to_owned()));

        rig.wait("1h");
        assert_eq!(rig.sweep().await.steps, []);
        rig.sim.patch(&ocid("subnet", "app"), json!({"securityListIds": [list("late")]}));
        assert_eq!(rig.sweep().await.outcomes(), ["done: delete security-list extra-unsnag-stand-in"]);
    }
}
