//! A kubeconfig's credential plugin.
//!
//! `kube` can run one too, but three times a client, with no time limit, and with its output in the error.

use std::process::Stdio;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use jiff::{SignedDuration, Timestamp};
use kube::config::{AuthInfo, ExecConfig};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::Mutex;
use unsnag_cloud::{CloudError, Platform};

use crate::problem;

/// A credential that lapses sooner than this may not last through a listing.
const MARGIN: SignedDuration = SignedDuration::from_mins(2);
const MEND: &str = "Run `kubectl get services -A` with that context to see why";

/// The last credential, kept because a plugin can take seconds and clusters are read again before every change.
#[derive(Default)]
pub(crate) struct Plugin(Mutex<Option<Credential>>);

#[derive(Deserialize)]
struct Output {
    status: Credential,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Credential {
    token: Option<String>,
    client_certificate_data: Option<String>,
    client_key_data: Option<String>,
    expiration_timestamp: Option<Timestamp>,
}

impl Plugin {
    pub(crate) async fn fill(
        &self,
        user: &mut AuthInfo,
        exec: &ExecConfig,
        platform: &Platform,
        timeout: Duration,
    ) -> Result<Option<String>, CloudError> {
        let mut last = self.0.lock().await;
        let lasts = |it: &Credential| {
            it.expiration_timestamp.is_none_or(|end| end.duration_since(platform.clock.now()) > MARGIN)
        };
        let credential = match last.clone().filter(lasts) {
            Some(credential) => credential,
            None => last.insert(run(exec, platform, timeout).await?).clone(),
        };
        if let Some((certificate, key)) = credential.client_certificate_data.zip(credential.client_key_data) {
            user.client_certificate_data = Some(BASE64_STANDARD.encode(certificate));
            user.client_key_data = Some(BASE64_STANDARD.encode(key).into());
        }
        Ok(credential.token)
    }
}

async fn run(exec: &ExecConfig, platform: &Platform, timeout: Duration) -> Result<Credential, CloudError> {
    let program = exec.command.as_deref().unwrap_or_default();
    let failed = |why: String| problem(format!("the credential plugin {program:?} {why}"), MEND);
    let spec = json!({"interactive": false, "cluster": exec.cluster});
    let request = json!({"apiVersion": exec.api_version, "kind": "ExecCredential", "spec": spec});
    let variables = exec.env.iter().flatten().filter_map(|entry| entry.get("name").zip(entry.get("value")));
    let mut command = tokio::process::Command::new(program);
    command.args(exec.args.iter().flatten()).env_clear().envs(platform.environment.iter()).envs(variables);
    command.env("KUBERNETES_EXEC_INFO", request.to_string()).stdin(Stdio::null()).kill_on_drop(true);
    let output = (tokio::time::timeout(timeout, command.output()).await)
        .map_err(|_| failed(format!("did not end within {timeout:?}")))?
        .map_err(|error| failed(format!("could not be started: {error}")))?;
    if !output.status.success() {
        return Err(failed(format!("failed ({})", output.status)));
    }
    let output = serde_json::from_slice::<Output>(&output.stdout);
    output.map(|output| output.status).map_err(|_| failed("printed no ExecCredential".to_owned()))
}
