//! The account of `gcloud auth login`, which writes no file that a library can use. GKE's plugin asks for it this way.

use std::process::Stdio;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use unsnag_cloud::{CloudError, Platform, secret};

use super::token::{SIGN_IN, Token, unusable};

const PROGRAM: &str = if cfg!(windows) { "gcloud.cmd" } else { "gcloud" };
const ARGUMENTS: [&str; 5] = ["config", "config-helper", "--format=json", "--min-expiry=5m", "--quiet"];
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Deserialize)]
struct Output {
    credential: Credential,
}

#[derive(Deserialize)]
struct Credential {
    access_token: String,
    /// A token that `gcloud` was given in a file has none.
    token_expiry: Option<Timestamp>,
}

fn gcloud(platform: &Platform, arguments: &[&str]) -> Option<tokio::process::Command> {
    platform.environment.get("PATH")?;
    let mut command = tokio::process::Command::new(PROGRAM);
    command.args(arguments).env_clear().envs(platform.environment.iter()).stdin(Stdio::null()).kill_on_drop(true);
    Some(command)
}

/// That of the variables which Terraform reads, or else `gcloud`'s.
pub(crate) async fn usual_project(platform: &Platform) -> Option<String> {
    let variables = ["GOOGLE_PROJECT", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT", "CLOUDSDK_CORE_PROJECT"];
    if let Some(project) = variables.iter().find_map(|name| platform.environment.get(name)) {
        return Some(project.to_owned());
    }
    let mut command = gcloud(platform, &["config", "get", "project", "--quiet"])?;
    String::from_utf8(tokio::time::timeout(PATIENCE, command.output()).await.ok()?.ok()?.stdout).ok()
}

pub(super) async fn token(platform: &Platform) -> Result<Token, CloudError> {
    let failed = |why: &str| unusable(why).with_hint(SIGN_IN);
    let none = || failed("no Google Cloud credentials were found");
    let mut command = gcloud(platform, &ARGUMENTS).ok_or_else(none)?;
    let output = tokio::time::timeout(PATIENCE, command.output()).await;
    let output = output.map_err(|_| failed("gcloud gave no token in time"))?.map_err(|_| none())?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        let why = said.lines().find_map(|line| line.strip_prefix("ERROR: ")?.split_once(") ")).map(|(_, why)| why);
        return Err(why.map_or_else(none, |why| failed(&format!("gcloud is not signed in: {}", secret::redact(why)))));
    }
    let Output { credential } =
        serde_json::from_slice(&output.stdout).map_err(|_| failed("gcloud printed no token"))?;
    let expires = credential.token_expiry.unwrap_or(platform.clock.now() + SignedDuration::from_mins(10));
    Ok(Token { value: credential.access_token, expires })
}
