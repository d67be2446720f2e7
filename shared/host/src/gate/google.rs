//! Google's identity tokens, and the envelope of a Pub/Sub push.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine as _};
use http::{HeaderMap, StatusCode};
use jiff::{SignedDuration, Timestamp};
use jsonwebtoken::jwk::JwkSet;
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde::Deserialize;
use tokio::sync::Mutex;
use unsnag_cloud::{Platform, describe_error};

use crate::web::{self, Refusal};

/// The service accounts that Pub/Sub and Cloud Scheduler call as.
pub const PUSH_ACCOUNTS: &str = "UNSNAG_PUSH_ACCOUNTS";
const AUDIENCE: &str = "UNSNAG_PUSH_AUDIENCE";
const KEYS_LIFETIME: SignedDuration = SignedDuration::from_hours(1);
/// Anyone can name an unknown key, so that does not fetch the keys each time.
const KEYS_PAUSE: SignedDuration = SignedDuration::from_mins(1);

/// Tells who sent a request.
pub enum Callers {
    /// Verifies each token against Google's keys.
    Verified(Mutex<Option<(JwkSet, Timestamp)>>),
    /// Cloud Run's IAM has verified the token, and may have removed its signature.
    BehindIam,
}

#[derive(Clone, Deserialize)]
struct Claims {
    email: String,
    #[serde(default)]
    email_verified: bool,
}

impl Callers {
    pub fn verified() -> Self {
        Self::Verified(Mutex::new(None))
    }

    /// Admits a caller whose address is in the variable `list`, and returns that address. Behind IAM, `*` there
    /// admits any person.
    pub async fn admit(&self, platform: &Platform, headers: &HeaderMap, list: &str) -> Result<String, Refusal> {
        let listed = platform.environment.get(list).ok_or_else(Refusal::not_found)?;
        let missing = || Refusal::unauthenticated("there is no identity token");
        let claims = match self {
            Self::Verified(keys) => {
                verify(platform, keys, web::credentials(headers, "authorization", "Bearer").ok_or_else(missing)?)
                    .await?
            }
            Self::BehindIam => {
                // Given both headers, Cloud Run checks only this one.
                let checked = "x-serverless-authorization";
                let name = if headers.contains_key(checked) { checked } else { "authorization" };
                web::credentials(headers, name, "Bearer").and_then(unverified).ok_or_else(missing)?
            }
        };
        let fits = |entry: &str| match entry.trim() {
            // How a group is admitted. A project's service accounts often hold the right to invoke without being meant.
            "*" => matches!(self, Self::BehindIam) && !claims.email.to_lowercase().ends_with(".gserviceaccount.com"),
            address => address.eq_ignore_ascii_case(&claims.email),
        };
        if !listed.split(',').any(fits) || !claims.email_verified || claims.email.is_empty() {
            return Err(Refusal::new(StatusCode::FORBIDDEN, format!("the caller is not in {list}")));
        }
        Ok(claims.email)
    }
}

fn unverified(token: &str) -> Option<Claims> {
    serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?).ok()
}

async fn verify(
    platform: &Platform,
    keys: &Mutex<Option<(JwkSet, Timestamp)>>,
    token: &str,
) -> Result<Claims, Refusal> {
    let audience = platform.environment.get(AUDIENCE);
    let audience = audience.ok_or_else(|| Refusal::unavailable(format!("{AUDIENCE} is not set")))?;
    let invalid = || Refusal::unauthenticated("the token is not Google's, has expired, or has another audience");
    let id = jsonwebtoken::decode_header(token).ok().and_then(|header| header.kid).ok_or_else(invalid)?;
    let key = find_key(platform, keys, &id).await?.ok_or_else(invalid)?;
    let mut validation = Validation::new(Algorithm::RS256);
    validation.set_required_spec_claims(&["exp", "iss", "aud"]);
    validation.set_issuer(&["https://accounts.google.com", "accounts.google.com"]);
    validation.set_audience(&[audience]);
    jsonwebtoken::decode(token, &key, &validation).map(|token| token.claims).map_err(|_| invalid())
}

async fn find_key(
    platform: &Platform,
    keys: &Mutex<Option<(JwkSet, Timestamp)>>,
    id: &str,
) -> Result<Option<DecodingKey>, Refusal> {
    let (mut keys, now) = (keys.lock().await, platform.clock.now());
    let serve = |(set, read): &(JwkSet, Timestamp)| {
        now.duration_since(*read) < if set.find(id).is_some() { KEYS_LIFETIME } else { KEYS_PAUSE }
    };
    if !keys.as_ref().is_some_and(serve) {
        let base = platform.environment.get("UNSNAG_GCP_ENDPOINT").unwrap_or("https://www.googleapis.com");
        let request = platform.http.get(format!("{}/oauth2/v3/certs", base.trim_end_matches('/')));
        let set = async { request.send().await?.error_for_status()?.json().await }.await;
        let unread =
            |error| Refusal::unavailable(format!("Google's keys could not be read: {}", describe_error(&error)));
        *keys = Some((set.map_err(unread)?, now));
    }
    Ok(keys.as_ref().and_then(|(set, _)| DecodingKey::from_jwk(set.find(id)?).ok()))
}

/// A Pub/Sub message as a push subscription wraps it.
pub struct Push {
    pub data: Vec<u8>,
    pub attributes: BTreeMap<String, String>,
}

impl Push {
    pub fn parse(body: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        struct Envelope {
            message: Message,
        }
        #[derive(Deserialize)]
        struct Message {
            data: String,
            attributes: Option<BTreeMap<String, String>>,
        }
        let Message { data, attributes } = serde_json::from_slice::<Envelope>(body).ok()?.message;
        let data = BASE64_STANDARD.decode(data).ok()?;
        Some(Self { data, attributes: attributes.unwrap_or_default() })
    }
}
