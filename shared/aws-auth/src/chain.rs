//! The SDK's credential providers, in the SDK's order.
//!
//! Its ready-made chain reads only the process's variables, and so would miss keys that come from a secret store.

use std::sync::Arc;
use std::time::SystemTime;

use aws_config::ecs::EcsCredentialsProvider;
use aws_config::imds::credentials::ImdsCredentialsProvider;
use aws_config::meta::credentials::CredentialsProviderChain;
use aws_config::profile::ProfileFileCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_config::sts::AssumeRoleProvider;
use aws_config::web_identity_token::WebIdentityTokenCredentialsProvider;
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_credential_types::Credentials;
use aws_credential_types::provider::SharedCredentialsProvider;
use aws_types::sdk_config::{RetryConfig, TimeSource};
use unsnag_cloud::{Clock, CloudError, Environment, Platform};

use crate::{Settings, transport};

/// `last_resort` is a profile to use where no other source has credentials.
pub(crate) fn new(
    platform: &Platform,
    settings: &Settings,
    region: &str,
    last_resort: Option<&str>,
) -> SharedCredentialsProvider {
    let keys = keys_in(&platform.environment);
    if let Some(keys) = keys.clone().filter(|_| !settings.ignores_keys) {
        return SharedCredentialsProvider::new(keys);
    }
    let config = ProviderConfig::without_region().with_region(Some(Region::new(region.to_owned())));
    let config = config.with_http_client(transport::over(&platform.http));
    let profile = |name: &str| {
        let builder = ProfileFileCredentialsProvider::builder().configure(&config);
        let builder = builder.profile_files(settings.files.clone()).profile_name(name);
        keys.iter().fold(builder, |builder, keys| builder.with_custom_provider("Environment", keys.clone())).build()
    };
    let mut chain = CredentialsProviderChain::first_try("Profile", profile(settings.profiles.selected_profile()))
        .or_else("WebIdentityToken", WebIdentityTokenCredentialsProvider::builder().configure(&config).build())
        .or_else("EcsContainer", EcsCredentialsProvider::builder().configure(&config).build());
    if !platform.environment.get("AWS_EC2_METADATA_DISABLED").is_some_and(|it| it.eq_ignore_ascii_case("true")) {
        chain = chain.or_else("Ec2InstanceMetadata", ImdsCredentialsProvider::builder().configure(&config).build());
    }
    let last_resort = last_resort.filter(|name| settings.profiles.get_profile(name).is_some());
    SharedCredentialsProvider::new(
        last_resort.into_iter().fold(chain, |chain, name| chain.or_else("Scope", profile(name))),
    )
}

pub(crate) async fn assuming(
    platform: &Platform,
    settings: &Settings,
    region: &str,
    role: &Role,
    source: SharedCredentialsProvider,
) -> Result<SharedCredentialsProvider, CloudError> {
    let mut config = SdkConfig::builder()
        .behavior_version(BehaviorVersion::latest())
        .region(Region::new(region.to_owned()))
        .http_client(transport::over(&platform.http))
        .time_source(Time(Arc::clone(&platform.clock)))
        .retry_config(RetryConfig::disabled())
        .credentials_provider(source);
    config.set_endpoint_url(settings.endpoint("STS")?);
    let builder = AssumeRoleProvider::builder(&role.arn).session_name("unsnag").configure(&config.build());
    let builder = role.external_id.iter().fold(builder, |builder, id| builder.external_id(id));
    Ok(SharedCredentialsProvider::new(Box::pin(builder.build()).await))
}

fn keys_in(environment: &Environment) -> Option<Credentials> {
    let (id, secret) = (environment.get("AWS_ACCESS_KEY_ID")?, environment.get("AWS_SECRET_ACCESS_KEY")?);
    Some(Credentials::new(id, secret, environment.get("AWS_SESSION_TOKEN").map(str::to_owned), None, "variables"))
}

struct Time(Arc<dyn Clock>);

impl TimeSource for Time {
    fn now(&self) -> SystemTime {
        self.0.now().try_into().unwrap_or(SystemTime::UNIX_EPOCH)
    }
}

impl std::fmt::Debug for Time {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Time")
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Role {
    pub arn: String,
    pub external_id: Option<String>,
}
