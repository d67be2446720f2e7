//! Signing in: an API key, a session token, a resource principal or an instance principal.

mod instance;
mod profile;
mod resource;
pub(crate) mod secrets;
mod signer;

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use tokio::sync::Mutex;
use unsnag_cloud::{CloudError, Platform};

use crate::auth::secrets::{SignIn, problem};
use crate::auth::signer::Identity;

pub(crate) use signer::Signer;

/// Tokens and their files are replaced under a running process, well within their lifetimes.
const RELOAD_AFTER: SignedDuration = SignedDuration::from_mins(10);

const WAYS: &str = "Set it to api_key, security_token, resource_principal or instance_principal";

pub struct Credentials {
    platform: Platform,
    sign_in: Option<SignIn>,
    profile: Option<String>,
    pub(crate) tenancy: String,
    region: Option<String>,
    current: Mutex<(Arc<Signer>, Timestamp)>,
}

impl Credentials {
    /// With nothing chosen, takes what the `oci` command would, or the resource principal inside a function.
    pub async fn load(platform: &Platform, sign_in: Option<SignIn>, profile: Option<&str>) -> Result<Self, CloudError> {
        let Identity { signer, tenancy, region } = identify(platform, sign_in, profile).await?;
        let current = Mutex::new((Arc::new(signer), platform.clock.now()));
        Ok(Self { platform: platform.clone(), sign_in, profile: profile.map(str::to_owned), tenancy, region, current })
    }

    /// For unsnag's own store, secrets and topics. Where there are no default credentials, the scopes' profile serves.
    pub(crate) async fn own(platform: &Platform, profile: Option<&str>) -> Result<Self, CloudError> {
        let last_resort = platform.environment.scope_profile().filter(|_| profile.is_none());
        let takes_default = profile::has_default(&platform.environment)
            || ["OCI_CLI_AUTH", resource::VERSION].iter().any(|name| platform.environment.get(name).is_some());
        Self::load(platform, None, profile.or(last_resort.filter(|_| !takes_default))).await
    }

    pub fn default_region(&self) -> Option<&str> {
        self.region.as_deref()
    }

    pub(crate) async fn signer(&self) -> Result<Arc<Signer>, CloudError> {
        let mut current = self.current.lock().await;
        let now = self.platform.clock.now();
        if now.duration_since(current.1) >= RELOAD_AFTER {
            *current = (Arc::new(identify(&self.platform, self.sign_in, self.profile.as_deref()).await?.signer), now);
        }
        Ok(Arc::clone(&current.0))
    }
}

/// Whether someone has given the `oci` command a way to sign in, be it a broken one.
pub(crate) fn is_set_up(environment: &unsnag_cloud::Environment) -> bool {
    let has_variable =
        ["OCI_CLI_AUTH", "OCI_CLI_USER", "OCI_CLI_PROFILE"].iter().any(|it| environment.get(it).is_some());
    has_variable || environment.path(environment.get("OCI_CLI_CONFIG_FILE").unwrap_or("~/.oci/config")).is_file()
}

async fn identify(platform: &Platform, sign_in: Option<SignIn>, profile: Option<&str>) -> Result<Identity, CloudError> {
    let environment = &platform.environment;
    let sign_in = match (sign_in, environment.get("OCI_CLI_AUTH")) {
        (None, Some(name)) => Some(
            serde_json::from_value(name.to_ascii_lowercase().into())
                .map_err(|_| problem("OCI_CLI_AUTH is wrong", WAYS))?,
        ),
        (None, None) if profile.is_none() && environment.get(resource::VERSION).is_some() => {
            Some(SignIn::ResourcePrincipal)
        }
        (chosen, _) => chosen,
    };
    match sign_in {
        Some(SignIn::InstancePrincipal) => instance::identify(platform).await,
        Some(SignIn::ResourcePrincipal) => resource::identify(environment),
        _ => profile::identify(environment, profile, sign_in),
    }
}
