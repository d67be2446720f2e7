//! The configuration in a bucket or a parameter.

use serde_json::json;
use unsnag_e2e::{Rig, assert_says};

use super::run;

const TWO_SCOPES: &str = "\u{feff}[[scope]]\r\naws = 'us-east-1'\r\n[[scope]]\r\ngcp = 'sim-project'\r\n";
const OBJECTS: [&str; 3] = ["s3://journal/config", "gs://journal/config", "oci://journal@acme/config"];

#[tokio::test]
async fn a_parameter_or_a_secret_of_any_cloud_can_hold_it() {
    let references = [
        "arn:aws:ssm:us-east-1:111122223333:parameter/unsnag",
        "projects/sim-project/secrets/config",
        "ocid1.vaultsecret.oc1.iad.config",
    ];
    for reference in references {
        let mut rig = Rig::live(json!({"hosting": {"secrets": {reference: TWO_SCOPES}}}), "").await;
        assert_eq!(run(&rig, &format!("scan --json --config {reference}")).await.report().scopes.len(), 2);
        rig.set("UNSNAG_CONFIG", reference);
        rig.set("UNSNAG_QUEUE", "https://sqs.invalid/111122223333/work");
        assert_eq!(rig.function("sweep").await.invoke(&json!({})).await, Ok(json!({"enqueued": 2})));
    }
}

#[tokio::test]
async fn an_object_of_any_cloud_is_read_and_only_its_absence_lets_the_variable_stand_in() {
    for folder in OBJECTS {
        let mut rig = Rig::live(json!({}), "").await;
        rig.set("UNSNAG_CONFIG", &format!("{folder}/controls/pause.json"));
        assert_says!(run(&rig, "scan").await.text(), "there is no such object");
        rig.set("UNSNAG_CONFIG_TEXT", "[[scope]]\naws = 'us-east-1'");
        assert_eq!(run(&rig, "scan --json").await.report().scopes.len(), 1, "{folder}");

        // The one way that the product has to write an object there. It is no TOML.
        assert_eq!(run(&rig, &format!("pause --state {folder}")).await.status, 0);
        assert_says!(run(&rig, "scan").await.text(), format!("{folder}/controls/pause.json: line 1"));
        rig.sim.add_fault(json!({"match": "GET .*pause", "status": 403}));
        assert_says!(run(&rig, "scan").await.text(), "the configuration could not be read");
    }
}

#[tokio::test]
async fn a_reference_that_begins_like_that_of_the_secrets_is_no_secret() {
    let (secrets, config) = ("projects/sim-project/secrets/unsnag", "projects/sim-project/secrets/unsnag-config");
    let mut rig = Rig::live(json!({"hosting": {"secrets": {secrets: "{}", config: TWO_SCOPES}}}), "").await;
    rig.set("UNSNAG_SECRETS", secrets);
    rig.set("UNSNAG_CONFIG", config);
    assert_eq!(run(&rig, "scan --json").await.report().scopes.len(), 2);
}
