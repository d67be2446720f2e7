//! Bearer tokens, and the services that issue them: OAuth, STS, IAM Credentials and the metadata server.

mod assertions;
mod files;

use std::collections::HashSet;
use std::time::Duration;

use serde_json::{Value, json};

pub(super) use self::files::{CREDENTIAL_KINDS, KUBECONFIG_FILE, credential_file};
use super::Gcp;
use super::error::Error;
use crate::json::Fields;
use crate::time;
use crate::wire::{Request, Response, percent_decode};

/// A bearer token that is always accepted.
pub const GCP_TOKEN: &str = "ya29.EXAMPLE-SECRET-fixed";
pub(super) const PIPELINE: &str = "pipeline";
const PRODUCT: &str = "unsnag";
const CLIENT_SECRET: &str = "EXAMPLE-SECRET-oauth-client";
const REFRESH_TOKEN: &str = "1//EXAMPLE-SECRET-refresh";
const SCOPE_PREFIX: &str = "https://www.googleapis.com/auth/";
const EMAIL_SCOPE: &str = "https://www.googleapis.com/auth/userinfo.email";
const ACCOUNT_NUMBER: &str = "104729000000000000001";
const LIFETIME: Duration = Duration::from_hours(1);

const OAUTH_PATH: &str = "/oauth2/token";
const STS_PATH: &str = "/v1/token";
const IMPERSONATION_PREFIX: &str = "/v1/projects/-/serviceAccounts/";
const METADATA_PREFIX: &str = "/computeMetadata/v1/";

#[derive(Default)]
pub(super) struct Tokens {
    issued: u64,
    valid: HashSet<String>,
    /// A service account's tokens that lack the scope which shows its address.
    nameless: HashSet<String>,
}

pub(super) fn serves(request: &Request) -> bool {
    [OAUTH_PATH, STS_PATH].contains(&request.path.as_str())
        || [IMPERSONATION_PREFIX, METADATA_PREFIX].iter().any(|prefix| request.path.starts_with(prefix))
        || request.header("metadata-flavor").is_some()
}

impl Gcp {
    pub(super) fn account(&self, name: &str) -> String {
        format!("{name}@{}.iam.gserviceaccount.com", self.setup.project)
    }

    /// The e-mail address of whoever sent a valid bearer token.
    pub(crate) fn caller(&self, request: &Request) -> Option<String> {
        self.bearer(request.header("authorization")?.strip_prefix("Bearer ")?)
    }

    pub(crate) fn bearer(&self, token: &str) -> Option<String> {
        match token {
            GCP_TOKEN => Some(self.account(PIPELINE)),
            token => (self.tokens.valid.contains(token) || self.is_signed_by_key(token)).then(|| self.account(PRODUCT)),
        }
    }

    /// GKE learns a service account's address only from a token with the scope for it, and otherwise its number.
    pub(crate) fn gke_user(&self, token: &str) -> Option<String> {
        let is_nameless = self.tokens.nameless.contains(token) || assertions::lacks_scope(token, EMAIL_SCOPE);
        self.bearer(token).map(|address| if is_nameless { ACCOUNT_NUMBER.to_owned() } else { address })
    }

    pub(crate) fn expire_tokens(&mut self) {
        self.tokens.valid.clear();
    }

    fn issue_token(&mut self) -> Value {
        self.tokens.issued += 1;
        let token = format!("ya29.EXAMPLE-SECRET-{}", self.tokens.issued);
        self.tokens.valid.insert(token.clone());
        json!({"access_token": token, "expires_in": LIFETIME.as_secs(), "token_type": "Bearer"})
    }

    pub(super) fn serve_tokens(&mut self, request: &Request) -> Response {
        if let Some(rest) = request.path.strip_prefix(IMPERSONATION_PREFIX) {
            return match self.impersonate(request, &percent_decode(rest)) {
                Ok(body) => Response::json(200, &body),
                Err(error) => Response::json(error.status, &error.rpc_body()),
            };
        }
        if ![OAUTH_PATH, STS_PATH].contains(&request.path.as_str()) {
            return self.serve_metadata(request).with("metadata-flavor", "Google");
        }
        match self.grant(request) {
            Ok(body) => Response::json(200, &body),
            Err(why) => Response::json(400, &json!({"error": "invalid_grant", "error_description": why})),
        }
    }

    fn grant(&mut self, request: &Request) -> Result<Value, &'static str> {
        let form: Value = if request.has_json_content_type() {
            serde_json::from_slice(&request.body).map_err(|_| "The body is not JSON.")?
        } else {
            url::form_urlencoded::parse(&request.body).into_owned().collect()
        };
        match (request.method.as_str(), request.path.as_str(), form.text("grant_type")) {
            ("POST", OAUTH_PATH, "refresh_token") => {
                let is_valid = form["refresh_token"] == REFRESH_TOKEN && form["client_secret"] == CLIENT_SECRET;
                is_valid.then(|| self.issue_token()).ok_or("Token has been expired or revoked.")
            }
            ("POST", OAUTH_PATH, "urn:ietf:params:oauth:grant-type:jwt-bearer") => self
                .is_signed_by_key(form.text("assertion"))
                .then(|| self.issue_token())
                .ok_or("Invalid JWT Signature."),
            ("POST", STS_PATH, "urn:ietf:params:oauth:grant-type:token-exchange") => {
                self.check_exchange(&form, request.session_secret.as_deref())?;
                let mut token = self.issue_token();
                token["issued_token_type"] = assertions::ACCESS_TOKEN_TYPE.into();
                Ok(token)
            }
            _ => Err("The method or the grant type is not supported."),
        }
    }

    fn impersonate(&mut self, request: &Request, rest: &str) -> super::error::Result {
        let account = rest.strip_suffix(":generateAccessToken").filter(|_| request.method == "POST");
        let account = account.ok_or_else(|| Error::usual(404))?;
        self.caller(request).ok_or_else(|| Error::usual(401))?;
        if account != self.account(PRODUCT) {
            return Err(Error::new(403, "forbidden", "Permission 'iam.serviceAccounts.getAccessToken' denied."));
        }
        let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        if !body.texts("scope").iter().any(|scope| scope.starts_with(SCOPE_PREFIX)) {
            return Err(Error::new(400, "invalid", "Scope required."));
        }
        // Clients compare it with the system's clock.
        let expiry = time::after(self.now.max(jiff::Timestamp::now()), LIFETIME);
        let token = self.issue_token();
        if !body.texts("scope").contains(&EMAIL_SCOPE) {
            self.tokens.nameless.insert(token.text("access_token").to_owned());
        }
        Ok(json!({"accessToken": token["access_token"], "expireTime": format!("{expiry:.0}")}))
    }

    fn serve_metadata(&mut self, request: &Request) -> Response {
        if request.header("metadata-flavor") != Some("Google") {
            return Response::text(403, "Missing required header \"Metadata-Flavor\": \"Google\"");
        }
        let (project, email) = (self.setup.project.clone(), self.account(PRODUCT));
        let path = percent_decode(&request.path).replace(&email, "default");
        match path.strip_prefix(METADATA_PREFIX).unwrap_or(&path) {
            "/" => Response::text(200, "computeMetadata/\n"),
            "instance/service-accounts/default/token" => Response::json(200, &self.issue_token()),
            "instance/service-accounts/default/email" => Response::text(200, email),
            "instance/service-accounts/default/" => {
                let scopes = [format!("{SCOPE_PREFIX}cloud-platform")];
                Response::json(200, &json!({"aliases": ["default"], "email": email, "scopes": scopes}))
            }
            "project/numeric-project-id" => Response::text(200, self.project_number(&project)),
            "project/project-id" => Response::text(200, project),
            "universe/universe-domain" => Response::text(200, "googleapis.com"),
            _ => Response::text(404, "Not Found"),
        }
    }
}
