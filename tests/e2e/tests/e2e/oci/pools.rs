//! Incident B: an instance configuration is replaced while a pool runs from it.

use serde_json::{Value, json};
use unsnag_e2e::oci::*;
use unsnag_e2e::{Reading, Rig, assert_says, break_every_call};

const REPOINTING: &str = "[rules]\nrepoint_instance_pools = true";

fn configuration(name: &str) -> String {
    ocid("instanceconfiguration", name)
}

/// Case 4.
async fn refused(rules: &str) -> (Rig, Value) {
    let details = json!({"instanceType": "compute", "launchDetails": {"shape": "VM.Standard.A1.Flex"}});
    let world = json!({"oci": {"subnets": [subnet("app")],
        "instanceConfigurations": [{"id": configuration("v1"), "instanceDetails": details}, {"id": configuration("v2")}],
        "instancePools": [{"id": ocid("instancepool", "web"), "size": 2, "instanceConfigurationId": configuration("v1")}],
        "instances": [{"id": ocid("instance", "a"), "subnetId": ocid("subnet", "app")},
                      {"id": ocid("instance", "b"), "subnetId": ocid("subnet", "app")}]}});
    let rig = Rig::new(world, &config("fix", rules)).await;
    let record = rig.refused("instanceConfigurations", &configuration("v1"));
    (rig, record)
}

fn pool(rig: &Rig) -> Value {
    rig.sim.resource(&ocid("instancepool", "web")).unwrap()
}

#[tokio::test]
async fn without_intent_the_pool_is_named_with_the_lasting_mend() {
    let (rig, record) = refused("").await;
    let report = rig.handle(&record).await;
    rig.assert_untouched();
    assert_eq!(
        (report.blocked[0].holders[0].name.as_str(), report.finding("v1").verdict.to_string()),
        ("web", "suspect".into())
    );
    assert_says!(rig.messages()[0], "create_before_destroy");
}

#[tokio::test]
async fn a_named_successor_is_used_and_one_that_does_not_exist_changes_nothing() {
    let (rig, _) = refused("").await;
    let naming = |new| json!({"action": "fix", "include": configuration("v1"), "successors": {configuration("v1"): configuration(new)}});
    rig.handle(&naming("misspelt")).await;
    rig.assert_untouched();
    rig.handle(&naming("v2")).await;
    assert_eq!(rig.difference(), ["-instanceConfigurations/v1", "~instancePools/web"]);
    assert_eq!((&pool(&rig)["instanceConfigurationId"], &pool(&rig)["size"]), (&json!(configuration("v2")), &json!(2)));
}

#[tokio::test]
async fn a_stand_in_copy_serves_until_nothing_uses_it() {
    let (mut rig, record) = refused(REPOINTING).await;
    let original = rig.sim.resource(&configuration("v1")).unwrap();
    rig.handle(&record).await;
    let stand_in = rig.sim.resource(pool(&rig)["instanceConfigurationId"].as_str().unwrap()).unwrap();
    let name = format!("instanceConfigurations/{}", stand_in["displayName"].as_str().unwrap());
    assert_eq!(rig.difference(), [&format!("+{name}"), "-instanceConfigurations/v1", "~instancePools/web"]);
    assert_eq!((&stand_in["instanceDetails"], &pool(&rig)["size"]), (&original["instanceDetails"], &json!(2)));

    rig.mark();
    rig.wait("1d");
    rig.sweep().await;
    assert_eq!(rig.difference(), [""; 0]);

    let replaced = json!({"instanceConfigurationId": configuration("v2")});
    rig.terraform("PUT", &format!("{CORE}/instancePools/{}", ocid("instancepool", "web")), Some(replaced));
    rig.wait("1h");
    rig.mark();
    rig.sweep().await;
    assert_eq!(rig.difference(), [format!("-{name}")]);
}

#[tokio::test]
async fn a_pool_that_terraform_repoints_meanwhile_is_left_as_it_is() {
    let (rig, record) = refused(REPOINTING).await;
    rig.sim.on_call("PUT .*/instancePools/", 0, |sim| {
        sim.patch(&ocid("instancepool", "web"), json!({"instanceConfigurationId": configuration("v2")}));
    });
    rig.handle(&record).await;
    assert_eq!(pool(&rig)["instanceConfigurationId"], configuration("v2"));
}

#[tokio::test]
async fn breaking_any_call_still_makes_exactly_one_stand_in() {
    break_every_call(async || refused(REPOINTING).await).await;
}
