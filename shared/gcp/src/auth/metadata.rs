//! The identity of the instance, pod or Cloud Run service that unsnag runs on.

use std::time::Duration;

use google_cloud_auth::credentials::{AccessTokenCredentials, mds};
use unsnag_cloud::answers::unanswered;
use unsnag_cloud::{CloudError, Environment, Platform, describe_error};

use super::token::{SCOPES, unusable};

/// As long as Google's own clients wait.
const PATIENCE: Duration = Duration::from_secs(3);

/// Nothing on a machine that has no metadata server.
pub(super) async fn provider(environment: &Environment) -> Result<Option<AccessTokenCredentials>, CloudError> {
    if environment.get("NO_GCE_CHECK").is_some_and(|value| value.eq_ignore_ascii_case("true")) {
        return Ok(None);
    }
    let base = format!("http://{}", environment.get("GCE_METADATA_HOST").unwrap_or("metadata.google.internal"));
    // Cloud Run always has one, and a slow answer there must not pass for none.
    if environment.get("K_SERVICE").is_none() && !answers(&base).await? {
        return Ok(None);
    }
    let built = mds::Builder::default().with_endpoint(base).with_scopes(SCOPES).build_access_token_credentials();
    built.map(Some).map_err(|error| unusable(describe_error(&error)))
}

async fn answers(base: &str) -> Result<bool, CloudError> {
    let direct = Platform::http_builder().no_proxy().tls_certs_only([]).build().map_err(unanswered)?;
    let answer = direct.get(base).header("metadata-flavor", "Google").timeout(PATIENCE).send().await;
    Ok(answer.is_ok_and(|answer| answer.headers().get("metadata-flavor").is_some_and(|it| it == "Google")))
}
