//! Credentials, permissions, and Cloud Storage as the store.

use serde_json::json;
use unsnag_e2e::gcp::*;
use unsnag_e2e::{Rig, assert_says};
use unsnag_engine::Status;

use super::RED;

async fn leaking() -> Rig {
    Rig::live(world(&[&RED.leak(&uid(1))]), &config("fix", "")).await
}

#[tokio::test]
async fn every_kind_of_default_credentials_works() {
    for kind in ["user", "key", "federation", "impersonation", "metadata"] {
        let mut rig = leaking().await;
        let file = if kind == "metadata" { String::new() } else { rig.sim.gcp_credentials(kind) };
        rig.set("GOOGLE_APPLICATION_CREDENTIALS", &file);
        let output = rig.unsnag(&["scan", "--json"]).await;
        assert_eq!((output.status, output.report().steps.len()), (3, 5), "{kind}: {output:#?}");
        assert_eq!(rig.sim.refused_hosts(), [""; 0]);
    }
}

#[tokio::test]
async fn missing_or_refused_credentials_name_the_mend() {
    for (variable, value, hint) in [
        ("GOOGLE_APPLICATION_CREDENTIALS", "absent.json", "absent.json, which does not exist"),
        ("GOOGLE_OAUTH_ACCESS_TOKEN", "ya29.EXAMPLE-SECRET-stale", "lasts an hour"),
    ] {
        let mut rig = leaking().await;
        rig.set(variable, value);
        let report = rig.sweep().await;
        assert_says!(report.errors[0], hint);
        assert!(!format!("{report:?}").contains("EXAMPLE-SECRET"));
        rig.assert_untouched();
    }
}

#[tokio::test]
async fn a_missing_permission_is_named() {
    for (call, permission) in [("GET .*/global/firewalls", "firewalls.list"), ("DELETE ", "forwardingRules.delete")] {
        let rig = leaking().await;
        rig.sim.add_fault(json!({"match": call, "status": 403, "code": "forbidden"}));
        let report = rig.sweep().await;
        assert_eq!((report.status(), rig.difference().len()), (Status::Failed, 0));
        assert_says!(format!("{report:?}"), format!("Grant unsnag compute.{permission}"));
    }
}

#[tokio::test]
async fn cloud_storage_holds_the_journal_and_the_backups() {
    let mut rig = leaking().await;
    rig.set("UNSNAG_STATE", "gs://journal/unsnag");
    let report = rig.function("remediate").await.report(&rig.sim.gcp_cluster_deleted_entries("red")[1]).await;
    assert_eq!((report.status(), rig.difference()), (Status::Clean, gone(&[&RED.leak(&uid(1))])));
    assert_eq!(rig.sim.gcs_keys().iter().filter(|key| key.starts_with("journal/unsnag/backups/")).count(), 5);
}
