//! A profile that serves a scan serves the store.

use serde_json::json;
use unsnag_e2e::Rig;
use unsnag_e2e::oci::config;

use super::statuses;

#[tokio::test]
async fn the_store_can_take_its_profile_from_the_flag_the_scopes_or_its_url() {
    let mut rig = Rig::live(json!({}), "").await;
    let profiles = std::fs::read_to_string(&rig.environment["OCI_CLI_CONFIG_FILE"]).unwrap();
    let only = profiles.split("[SESSION]").next().unwrap().replace("[DEFAULT]", "[OPS]");
    rig.set("OCI_CLI_CONFIG_FILE", &rig.write("oci-config", only));
    rig.set("UNSNAG_STATE", "oci://journal@acme/unsnag");
    let commands = ["pause", "pause --profile OPS", "pause --state oci://journal@acme/unsnag?profile=OPS"];
    assert_eq!(statuses(&rig, commands).await, [1, 0, 0]);
    rig.configure(&(config("report", "") + "profile = 'OPS'"));
    assert_eq!(statuses(&rig, ["scan", "resume"]).await, [0, 0]);
}
