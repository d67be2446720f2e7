//! `unsnag init` and `unsnag doctor`.

mod live;
mod rights;
mod test_event;

use serde_json::json;
use unsnag_e2e::{Rig, assert_says};
use unsnag_sim::DEFAULT_COMPARTMENT;

use crate::oci::one_outlives_the_cluster;

#[tokio::test]
async fn what_init_writes_passes_doctor_with_every_key_uncommented_and_is_never_overwritten() {
    let mut rig = Rig::live(one_outlives_the_cluster(), "").await;
    std::fs::remove_file(rig.environment.remove("UNSNAG_CONFIG").unwrap()).unwrap();
    rig.environment.extend(["slack-bot", "oci-topic"].iter().flat_map(|name| rig.sim.channel_environment(name)));
    assert_eq!(rig.unsnag(&["init", "--oci", "shop"]).await.status, 2);
    let arguments = ["init", "--oci", DEFAULT_COMPARTMENT, "--region", "us-ashburn-1", "--gcp", "sim-project"];
    assert_eq!([rig.unsnag(&arguments).await.status, rig.unsnag(&["init"]).await.status], [0, 1]);

    let written = std::fs::read_to_string(rig.path("unsnag.toml")).unwrap();
    let uncommented =
        written.lines().map(|line| line.strip_prefix('#').filter(|rest| !rest.starts_with(' ')).unwrap_or(line));
    rig.configure(&uncommented.collect::<Vec<_>>().join("\n"));
    let output = rig.unsnag(&["doctor"]).await;
    assert_eq!(output.status, 0, "{output:#?}");
    assert_says!(output.text(), "it has 2 scopes", "ok gcp sim-project", "in team T0SIM", "topic alerts exists");
    rig.assert_untouched();
    assert_eq!(rig.messages(), [""; 0]);
}

#[tokio::test]
async fn each_thing_that_is_wrong_is_named_with_its_mend() {
    let mut world = one_outlives_the_cluster();
    world["kubernetes"]["ocid1.cluster.oc1.iad.live"]["stopped"] = true.into();
    world["hosting"] = json!({"denied": ["compute.firewalls.delete", "compute.networks.updatePolicy"]});
    world["faults"] = json!([{"match": "GET /20200501/", "status": 404}]);
    let scopes = unsnag_e2e::oci::config("fix", "") + "channels = ['teams-ops']\n[[scope]]\ngcp = 'sim-project'";
    let mut rig = Rig::live(world, &scopes).await;
    rig.use_channel("slack-bot");
    rig.set("UNSNAG_SLACK_BOT_TOKEN", "xoxb-EXAMPLE-SECRET-revoked");
    rig.set("UNSNAG_DISCORD_WEBHOOK", "arn:aws:ssm:us-east-1:123456789012:parameter/absent");
    let output = rig.unsnag(&["doctor"]).await;
    assert_says!(
        output.text(),
        "FAILED secret UNSNAG_DISCORD_WEBHOOK",
        "ParameterNotFound",
        "read network-load-balancers"
    );
    assert_says!(output.text(), "the Services of the cluster live", "Grant compute.firewalls.delete in sim-project");
    assert_says!(output.text(), "compute.networks.updatePolicy");
    assert_says!(output.text(), "FAILED channel slack-bot invalid_auth", "FAILED channel teams-ops");
    assert!(output.status == 1 && !output.text().contains("EXAMPLE-SECRET"));

    rig.configure("mdoe = 'fix'");
    assert_says!(rig.unsnag(&["doctor"]).await.text(), "FAILED configuration", "line 1");
}

#[tokio::test]
async fn a_bucket_that_may_not_be_read_is_not_an_empty_one() {
    let mut world = one_outlives_the_cluster();
    world["settings"] = json!({"buckets": []});
    let mut rig = Rig::new(world, &unsnag_e2e::oci::config("fix", "")).await;
    rig.set("UNSNAG_STATE", "oci://journal@acme");
    let store = rig.handle(&json!({"action": "doctor"})).await.checks.remove(1);
    assert_says!(store.found, "BucketNotFound", "manage objects");
    assert_says!(rig.app().store().unwrap().paused().await.unwrap(), "unreadable");
}
