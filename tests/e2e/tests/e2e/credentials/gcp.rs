//! `gcloud`'s own sign-in, impersonation, and how GKE knows a service account.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use unsnag_e2e::gcp::*;
use unsnag_e2e::{Rig, assert_says};
use unsnag_sim::GCP_TOKEN;

use super::{run, statuses};
use crate::gcp::GREEN;

const IMPERSONATE: &str = "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT";

/// A scan is clean only if the living cluster lets it list Services.
async fn with_a_cluster() -> Rig {
    let mut world = world(&[&GREEN.running(1)]);
    world["kubernetes"]["green"] = GREEN.api(&[]);
    let mut rig = Rig::live(world, &config("report", "")).await;
    rig.set("UNSNAG_STATE", "gs://journal/unsnag");
    rig
}

/// A laptop: no default credentials, no metadata server, and this script for `gcloud`.
fn with_gcloud(rig: &mut Rig, script: &str) {
    rig.environment.remove("GOOGLE_APPLICATION_CREDENTIALS");
    rig.set("NO_GCE_CHECK", "true");
    rig.set("PATH", &rig.path("").display().to_string());
    let program = rig.write("gcloud", format!("#!/bin/sh\n[ \"$1 $2\" = 'config config-helper' ] || exit 2\n{script}"));
    std::fs::set_permissions(program, PermissionsExt::from_mode(0o755)).unwrap();
}

fn signed_in() -> String {
    format!("echo '{}'", json!({"credential": {"access_token": GCP_TOKEN, "token_expiry": "2100-01-01T00:00:00Z"}}))
}

#[tokio::test]
async fn gcloud_auth_login_serves_the_scan_the_cluster_and_the_store() {
    let mut rig = with_a_cluster().await;
    with_gcloud(&mut rig, &signed_in());
    assert_eq!(statuses(&rig, ["scan", "pause"]).await, [0, 0]);
}

#[tokio::test]
async fn the_machines_own_identity_comes_before_gcloud() {
    let mut rig = with_a_cluster().await;
    with_gcloud(&mut rig, "exit 1");
    rig.environment.remove("NO_GCE_CHECK");
    assert_eq!(statuses(&rig, ["scan"]).await, [0]);
}

#[tokio::test]
async fn no_credentials_is_one_short_sentence() {
    let mut rig = with_a_cluster().await;
    rig.set("UNSNAG_STATE", "state");
    with_gcloud(
        &mut rig,
        "echo 'ERROR: (gcloud.config.config-helper) No account is selected.\nMore advice' >&2; exit 1",
    );
    assert!(run(&rig, "scan").await.stderr.ends_with(": No account is selected. Run `gcloud auth login`\n"));
    std::fs::remove_file(rig.path("gcloud")).unwrap();
    let said = run(&rig, "scan").await.stderr;
    assert!(
        said.ends_with("no Google Cloud credentials were found. Run `gcloud auth login`\n") && said.len() < 100,
        "{said}"
    );
}

#[tokio::test]
async fn any_source_can_act_as_a_service_account_and_never_falls_back_on_itself() {
    let (mut by_file, mut by_gcloud) = (with_a_cluster().await, with_a_cluster().await);
    with_gcloud(&mut by_gcloud, &signed_in());
    for rig in [&mut by_file, &mut by_gcloud] {
        rig.set(IMPERSONATE, "other@sim-project.iam.gserviceaccount.com");
        assert_says!(run(rig, "scan").await.text(), "could not act as other@", "roles/iam.serviceAccountTokenCreator");
        assert!(rig.sim.calls().iter().all(|call| !call.path.starts_with("/compute/")));
        rig.set(IMPERSONATE, "unsnag@sim-project.iam.gserviceaccount.com");
        assert_eq!(statuses(rig, ["scan", "pause"]).await, [0, 0]);
    }
}

#[tokio::test]
async fn gke_knows_a_service_account_by_its_address() {
    let mut rig = with_a_cluster().await;
    for kind in ["key", "impersonation"] {
        rig.set("GOOGLE_APPLICATION_CREDENTIALS", &rig.sim.gcp_credentials(kind));
        assert_eq!(statuses(&rig, ["scan"]).await, [0], "{kind}");
    }
}
