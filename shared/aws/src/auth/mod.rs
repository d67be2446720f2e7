//! Signing in: the credential chain and endpoints of AWS's own tools, then the scope's role if it has one.

mod transport;

use std::collections::HashMap;
use std::time::Duration;

use aws_config::{BehaviorVersion, Region};
use aws_credential_types::Credentials;
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_types::os_shim_internal::{Env, Fs};
use aws_types::service_config::ServiceConfigKey;
use jiff::Timestamp;
use serde::Deserialize;
use tokio::sync::Mutex;
use unsnag_engine::{CloudError, Environment, ErrorKind, Platform, describe_error, with_retries};
use url::Url;

use crate::Place;
use crate::place::Role;
use crate::wire::{Api, Client, system_time};

/// Keys are renewed this long before they lapse, so that a cluster's token made with them still works.
const MARGIN: Duration = Duration::from_mins(2);
const SIGN_IN: &str = "Sign in as for the `aws` command, with `aws configure` or `aws sso login`";

pub(crate) struct Identity {
    chain: SharedCredentialsProvider,
    role: Option<Role>,
    keys: Mutex<Option<Credentials>>,
    endpoints: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Assumed {
    credentials: Session,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Session {
    access_key_id: String,
    secret_access_key: String,
    session_token: String,
    expiration: Timestamp,
}

impl Identity {
    /// Reads the shared files, and calls nobody.
    pub(crate) async fn find(platform: &Platform, place: &Place) -> Result<Self, CloudError> {
        let variables = variables(&platform.environment, place.profile.as_deref());
        if let Some(name) = place.profile.as_deref().or(platform.environment.get("AWS_PROFILE")) {
            // The chain would pass over a misspelt profile, and on to some other account's credentials.
            let profiles = profiles(&variables).await?;
            if profiles.get_profile(name).is_none() && variables.get("AWS_ACCESS_KEY_ID").is_err() {
                return Err(unusable(format!("there is no AWS profile {name:?}")));
            }
        }
        let loader = aws_config::defaults(BehaviorVersion::latest()).region(Region::new(place.region().to_owned()));
        let config = Box::pin(loader.env(variables).http_client(transport::over(&platform.http)).load()).await;
        let endpoint = |api: Api| {
            let key = ServiceConfigKey::builder().service_id(api.service_id());
            let key = key.env("AWS_ENDPOINT_URL").profile("endpoint_url").build().ok();
            let named = config.service_config().zip(key).and_then(|(settings, key)| settings.load_config(key));
            named.map_or_else(|| Ok(api.usual_endpoint(place.region())), |named| base_url(&named))
        };
        Ok(Self {
            endpoints: Api::ALL.into_iter().map(endpoint).collect::<Result<_, _>>()?,
            chain: config.credentials_provider().ok_or_else(|| unusable("no AWS credentials were found".to_owned()))?,
            role: place.role.clone(),
            keys: Mutex::default(),
        })
    }

    /// Without a slash at its end.
    pub(crate) fn endpoint(&self, api: Api) -> &str {
        &self.endpoints[api as usize]
    }
}

impl Client {
    pub(crate) async fn keys(&self) -> Result<Credentials, CloudError> {
        let mut held = self.identity.keys.lock().await;
        let soon = system_time(self.platform.clock.now()) + MARGIN;
        match held.as_ref().filter(|keys| keys.expiry().is_none_or(|expiry| expiry > soon)) {
            Some(keys) => Ok(keys.clone()),
            None => Ok(held.insert(Box::pin(self.new_keys()).await?).clone()),
        }
    }

    async fn new_keys(&self) -> Result<Credentials, CloudError> {
        let own = checked(self.identity.chain.provide_credentials().await.map_err(not_signed_in)?)?;
        let Some(Role { arn, external_id }) = &self.identity.role else { return Ok(own) };
        let query = Api::Sts.ask("AssumeRole").with("RoleArn", arn).with("RoleSessionName", "unsnag");
        let query = query.with_any("ExternalId", external_id.as_ref());
        let assumed = with_retries(&self.platform.clock, 3, || self.send_as::<Assumed>(own.clone(), &query)).await;
        let refused = |error: CloudError| match error.kind {
            ErrorKind::Forbidden => CloudError { kind: ErrorKind::Credentials, ..error }
                .with_mend(format!("Allow sts:AssumeRole on {arn}, and let that role trust unsnag's")),
            _ => error,
        };
        let Session { access_key_id, secret_access_key, session_token, expiration } =
            assumed.map_err(refused)?.credentials;
        checked(Credentials::new(
            access_key_id,
            secret_access_key,
            Some(session_token),
            Some(system_time(expiration)),
            "role",
        ))
    }
}

/// The region of the variables, or else of the profile.
pub async fn usual_region(environment: &Environment, profile: Option<&str>) -> Option<String> {
    match environment.get("AWS_REGION").or(environment.get("AWS_DEFAULT_REGION")) {
        Some(region) => Some(region.to_owned()),
        None => profiles(&variables(environment, profile)).await.ok()?.get("region").map(str::to_owned),
    }
}

/// As for the `aws` command, a profile that is named outright wins over keys in the environment.
fn variables(environment: &Environment, profile: Option<&str>) -> Env {
    let overruled = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_PROFILE"];
    let kept = environment.iter().filter(|(name, _)| profile.is_none() || !overruled.contains(name));
    let all = kept.chain(profile.map(|name| ("AWS_PROFILE", name))).filter(|(_, value)| !value.trim().is_empty());
    all.map(|(name, value)| (name.to_owned(), value.trim().to_owned())).collect::<HashMap<_, _>>().into()
}

async fn profiles(variables: &Env) -> Result<aws_config::profile::ProfileSet, CloudError> {
    let profiles = aws_config::profile::load(&Fs::real(), variables, &Default::default(), None).await;
    profiles.map_err(|error| unusable(format!("the AWS profiles could not be read: {}", describe_error(&error))))
}

/// The signer panics on what a header cannot hold.
fn checked(keys: Credentials) -> Result<Credentials, CloudError> {
    let in_headers = keys.access_key_id().bytes().chain(keys.session_token().unwrap_or_default().bytes());
    if in_headers.into_iter().all(|byte| byte.is_ascii_graphic()) {
        return Ok(keys);
    }
    Err(unusable("the AWS access key or session token holds characters that none can".to_owned()))
}

fn base_url(named: &str) -> Result<String, CloudError> {
    match Url::parse(named) {
        Ok(url) if matches!(url.scheme(), "http" | "https") && url.query().or(url.fragment()).is_none() => {
            Ok(url.as_str().trim_end_matches('/').to_owned())
        }
        _ => Err(CloudError::new(
            ErrorKind::Lasting,
            "AWS_ENDPOINT_URL and its like must be base URLs, like https://HOST",
        )),
    }
}

fn not_signed_in(error: CredentialsError) -> CloudError {
    match error {
        CredentialsError::CredentialsNotLoaded(_) => unusable("no AWS credentials were found".to_owned()),
        error => unusable(format!("the AWS credentials could not be loaded: {}", describe_error(&error))),
    }
}

fn unusable(why: String) -> CloudError {
    CloudError::new(ErrorKind::Credentials, why).with_mend(SIGN_IN)
}
