//! Acting as a service account, as Terraform does.
//!
//! Google's crate can do this only for credentials of its own making, and only at Google's own endpoint.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;
use unsnag_cloud::answers::unanswered;
use unsnag_cloud::{CloudError, Environment, ErrorKind, Platform};

use super::token::{SCOPES, Token, unusable};
use crate::client::base_url;
use crate::error::refusal;

const VARIABLE: &str = "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT";

pub(super) struct Impersonation {
    account: String,
    url: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Generated {
    access_token: String,
    expire_time: Timestamp,
}

impl Impersonation {
    pub(super) fn find(environment: &Environment) -> Result<Option<Self>, CloudError> {
        let Some(account) = environment.get(VARIABLE).map(str::to_ascii_lowercase) else { return Ok(None) };
        let is_address = account.ends_with(".gserviceaccount.com")
            && account.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"@.-_".contains(&byte));
        if !is_address && !account.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(unusable(format!("{VARIABLE} must be a service account's address")));
        }
        let base = base_url(environment, "UNSNAG_GCP_ENDPOINT")?;
        let base = base.as_deref().unwrap_or("https://iamcredentials.googleapis.com");
        Ok(Some(Self { url: format!("{base}/v1/projects/-/serviceAccounts/{account}:generateAccessToken"), account }))
    }

    pub(super) async fn token(&self, platform: &Platform, own: &str) -> Result<Token, CloudError> {
        let request = platform.http.post(&self.url).bearer_auth(own).json(&json!({"scope": SCOPES}));
        let response = request.send().await.map_err(unanswered)?;
        let (status, headers) = (response.status(), response.headers().clone());
        let body = response.bytes().await.map_err(unanswered)?;
        if status.is_success() {
            let unreadable = |_| CloudError::new(ErrorKind::Transient, "Google's answer holds no token");
            let Generated { access_token, expire_time } = serde_json::from_slice(&body).map_err(unreadable)?;
            return Ok(Token { value: access_token, expires: expire_time });
        }
        let error = refusal(status.as_u16(), &headers, &body);
        let message = format!("could not act as {}: {}", self.account, error.message);
        Err(match error.kind {
            ErrorKind::Transient | ErrorKind::Credentials => CloudError { message, ..error },
            // As "forbidden" or "not found", it would pass for the answer to the call that needed the token.
            _ => unusable(message)
                .with_hint(error.hint.unwrap_or("Grant roles/iam.serviceAccountTokenCreator on that account".into())),
        })
    }
}
