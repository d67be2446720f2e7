//! One identity's keys, renewed as they lapse.

use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use aws_credential_types::Credentials;
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider, future};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_types::error::ErrorMetadata;
use tokio::sync::Mutex;
use unsnag_cloud::{Clock, CloudError, ErrorKind, Platform, describe_error, secret, with_retries};

use crate::chain::Role;
use crate::{Settings, chain, unusable};

/// Keys are renewed this long before they lapse, so that a cluster's token made with them still works.
const MARGIN: Duration = Duration::from_mins(2);
/// The region of STS and S3 for those who name none.
const USUAL_REGION: &str = "us-east-1";

/// It calls nobody until it is asked for keys.
pub struct Session {
    pub settings: Arc<Settings>,
    region: String,
    provider: SharedCredentialsProvider,
    /// The role that it assumes, and as whom.
    role: Option<(String, Arc<Session>)>,
    clock: Arc<dyn Clock>,
    keys: Mutex<Option<Credentials>>,
}

impl Session {
    /// For reading and changing a scope.
    pub async fn of_scope(platform: &Platform, region: &str, profile: Option<&str>) -> Result<Self, CloudError> {
        let settings = Settings::read(&platform.environment, profile).await?;
        let provider = chain::new(platform, &settings, region, None);
        Ok(Self::new(platform, settings, region.to_owned(), provider))
    }

    /// However many roles it assumes, its own keys are fetched once.
    pub async fn assuming(self: Arc<Self>, platform: &Platform, region: &str, role: &Role) -> Result<Self, CloudError> {
        let (settings, source) =
            (Arc::clone(&self.settings), SharedCredentialsProvider::new(Source(Arc::clone(&self))));
        let provider = chain::assuming(platform, &settings, region, role, source).await?;
        Ok(Self { role: Some((role.arn.clone(), self)), ..Self::new(platform, settings, region.to_owned(), provider) })
    }

    /// For unsnag's own store, secrets and queue. Where there are no default credentials, the scopes' profile serves.
    pub async fn own(platform: &Platform, region: Option<&str>, profile: Option<&str>) -> Result<Self, CloudError> {
        let settings = Settings::read(&platform.environment, profile).await?;
        let last_resort = platform.environment.scope_profile().filter(|_| profile.is_none());
        let its_region = || settings.profiles.get_profile(last_resort?)?.get("region");
        let region = region.or(settings.region()).or_else(its_region).unwrap_or(USUAL_REGION).trim().to_owned();
        if region.is_empty() || !region.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
            return Err(CloudError::new(ErrorKind::Permanent, "the AWS region is not written like us-east-1"));
        }
        let provider = chain::new(platform, &settings, &region, last_resort);
        Ok(Self::new(platform, settings, region, provider))
    }

    fn new(
        platform: &Platform,
        settings: impl Into<Arc<Settings>>,
        region: String,
        provider: SharedCredentialsProvider,
    ) -> Self {
        Self {
            settings: settings.into(),
            region,
            provider,
            role: None,
            clock: Arc::clone(&platform.clock),
            keys: Mutex::default(),
        }
    }

    pub fn region(&self) -> &str {
        &self.region
    }

    pub async fn keys(&self) -> Result<Credentials, CloudError> {
        let mut held = self.keys.lock().await;
        let soon = SystemTime::try_from(self.clock.now()).unwrap_or(SystemTime::UNIX_EPOCH) + MARGIN;
        if let Some(keys) = held.as_ref().filter(|keys| keys.expiry().is_none_or(|expiry| expiry > soon)) {
            return Ok(keys.clone());
        }
        if let Some((_, source)) = &self.role {
            Box::pin(source.keys()).await?;
        }
        let attempt = || async { self.provider.provide_credentials().await.map_err(|error| self.failure(&error)) };
        let keys = Box::pin(with_retries(&self.clock, 3, attempt)).await?;
        // The signer panics on what a header cannot hold.
        let mut in_headers = keys.access_key_id().bytes().chain(keys.session_token().unwrap_or_default().bytes());
        if !in_headers.all(|byte| byte.is_ascii_graphic()) {
            return Err(unusable("the AWS access key or session token holds characters that none can"));
        }
        Ok(held.insert(keys).clone())
    }

    /// The SDK wraps a cause five or six times over, so only the innermost words are given.
    fn failure(&self, error: &CredentialsError) -> CloudError {
        let first: &(dyn Error + 'static) = error;
        let causes: Vec<_> = std::iter::successors(Some(first), |&cause| cause.source()).collect();
        let last_of_chain = causes.iter().rev().find_map(|cause| cause.downcast_ref::<CredentialsError>());
        if matches!(last_of_chain, Some(CredentialsError::CredentialsNotLoaded(_))) {
            return unusable("no AWS credentials were found");
        }
        let refusal = causes.iter().find_map(|cause| cause.downcast_ref::<ErrorMetadata>());
        let code = refusal.and_then(ErrorMetadata::code).unwrap_or_default();
        let why = match refusal.and_then(ErrorMetadata::message) {
            Some(message) => format!("{code}: {}", secret::redact(message)),
            None => describe_error(causes[causes.len().saturating_sub(2)]),
        };
        // A refused signature is answered with the whole canonical request, session token included.
        let failed = unusable(format!("could not sign in to AWS: {}", why.lines().next().unwrap_or_default()));
        let is_transient = ["Throttl", "Internal", "Unavailable"].iter().any(|word| code.contains(word));
        match &self.role {
            Some((arn, _)) if code == "AccessDenied" => {
                failed.with_hint(format!("Allow sts:AssumeRole on {arn}, and let that role trust unsnag's"))
            }
            _ if is_transient || causes.iter().any(|it| it.downcast_ref().is_some_and(ConnectorError::is_io)) => {
                CloudError::new(ErrorKind::Transient, failed.message)
            }
            _ => failed,
        }
    }
}

struct Source(Arc<Session>);

impl ProvideCredentials for Source {
    fn provide_credentials<'a>(&'a self) -> future::ProvideCredentials<'a>
    where
        Self: 'a,
    {
        future::ProvideCredentials::new(async { self.0.keys().await.map_err(CredentialsError::provider_error) })
    }
}

impl std::fmt::Debug for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Source")
    }
}
