//! `scan` with no scope and no configuration.

use serde_json::json;
use unsnag_e2e::{Rig, assert_says, gcp};

#[tokio::test]
async fn it_reads_the_defaults_of_each_cloud_that_is_set_up() {
    let mut rig = Rig::live(json!({}), "").await;
    std::fs::remove_file(rig.environment.remove("UNSNAG_CONFIG").unwrap()).unwrap();
    rig.set("GOOGLE_CLOUD_PROJECT", gcp::PROJECT);
    let report = rig.unsnag(&["scan", "--json"]).await.report();
    assert_eq!(Vec::from_iter(report.scopes.iter().map(|it| it.cloud.as_str())), ["oci", "gcp", "aws"]);
    assert_says!(rig.unsnag(&["fix", "--yes"]).await.stderr, "no scope is named");

    rig.set("GOOGLE_CLOUD_PROJECT", "123456789012");
    assert_says!(rig.unsnag(&["scan"]).await.stderr, "the default scope on gcp was not read");

    rig.environment.retain(|name, _| !name.starts_with("OCI_") && name != "GOOGLE_CLOUD_PROJECT");
    let report = rig.unsnag(&["scan", "--json"]).await.report();
    assert_eq!(Vec::from_iter(report.scopes.iter().map(|it| it.id.as_str())), [unsnag_sim::AWS_REGION]);
}
