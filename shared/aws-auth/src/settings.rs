//! The `AWS_*` variables and the shared profiles, as the `aws` command reads them.

use std::collections::HashMap;
use std::io::ErrorKind::InvalidData;

use aws_config::profile::ProfileSet;
use aws_runtime::env_config::EnvConfigValue;
use aws_runtime::env_config::file::{EnvConfigFileKind, EnvConfigFiles};
use aws_types::os_shim_internal::{Env, Fs};
use unsnag_cloud::{CloudError, Environment, ErrorKind, describe_error, text};
use url::Url;

use crate::unusable;

const LARGEST_FILE: u64 = 16 << 20;
const FILES: [(EnvConfigFileKind, &str, &str); 2] = [
    (EnvConfigFileKind::Config, "AWS_CONFIG_FILE", "~/.aws/config"),
    (EnvConfigFileKind::Credentials, "AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials"),
];

/// It holds secrets, so it has no `Debug`.
pub struct Settings {
    variables: Env,
    pub(crate) files: EnvConfigFiles,
    pub(crate) profiles: ProfileSet,
    /// As for the `aws` command, a profile that is named outright wins over keys in the environment.
    pub(crate) ignores_keys: bool,
    region: Option<String>,
}

impl Settings {
    /// Reads the shared files, and calls nobody.
    pub async fn read(environment: &Environment, profile: Option<&str>) -> Result<Self, CloudError> {
        let mut files = EnvConfigFiles::builder();
        for (kind, variable, usual) in FILES {
            let path = environment.path(environment.get(variable).unwrap_or(usual));
            let contents = match text::read_file(&path, LARGEST_FILE) {
                Err(error) if error.kind() == InvalidData && environment.get("AWS_ACCESS_KEY_ID").is_none() => {
                    return Err(unusable(format!("could not read {}: {error}", path.display())));
                }
                // A container's role needs no file, and its home folder may be someone else's.
                read => read.unwrap_or_default(),
            };
            files = files.with_contents(kind, contents);
        }
        let files = files.build();
        let of_aws = environment.iter().filter(|(name, _)| name.starts_with("AWS_"));
        let of_aws = of_aws.filter_map(|(name, _)| Some((name.to_owned(), environment.get(name)?.to_owned())));
        let variables: Env = of_aws.collect::<HashMap<_, _>>().into();
        let named = profile.map(|name| name.trim().to_owned().into());
        let profiles = aws_config::profile::load(&Fs::real(), &variables, &files, named).await;
        let profiles = profiles
            .map_err(|error| unusable(format!("the AWS profiles are malformed: {}", describe_error(&error))))?;

        // The chain would pass over a misspelt profile, and on to some other account's credentials.
        let uses_profile = profile.is_some() || environment.get("AWS_ACCESS_KEY_ID").is_none();
        let names = [profile.or(environment.get("AWS_PROFILE")), profiles.get("source_profile")];
        if let Some(name) =
            names.into_iter().flatten().find(|it| uses_profile && profiles.get_profile(it.trim()).is_none())
        {
            let missing = CloudError::new(ErrorKind::Credentials, format!("there is no AWS profile {name:?}"));
            return Err(missing.with_hint("`aws configure list-profiles` lists them"));
        }
        let region = environment.get("AWS_REGION").or(environment.get("AWS_DEFAULT_REGION"));
        let region = region.or(profiles.get("region")).map(str::to_owned);
        Ok(Self { variables, files, profiles, ignores_keys: profile.is_some(), region })
    }

    /// That of the variables, or else of the profile.
    pub fn region(&self) -> Option<&str> {
        self.region.as_deref()
    }

    /// The endpoint that replaces a service's usual one, without a slash at its end. `service` is the SDKs' id for it.
    pub fn endpoint(&self, service: &str) -> Result<Option<String>, CloudError> {
        let setting = |value: EnvConfigValue<'_>| {
            value.load(&self.variables, Some(&self.profiles)).map(|(it, _)| it.into_owned())
        };
        let ignored = EnvConfigValue::new().env("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS");
        if setting(ignored.profile("ignore_configured_endpoint_urls")).is_some_and(|it| it.eq_ignore_ascii_case("true"))
        {
            return Ok(None);
        }
        let named = setting(EnvConfigValue::new().env("AWS_ENDPOINT_URL").profile("endpoint_url").service_id(service));
        named.as_deref().map(base_url).transpose()
    }
}

fn base_url(named: &str) -> Result<String, CloudError> {
    match Url::parse(named) {
        Ok(url) if matches!(url.scheme(), "http" | "https") && url.query().or(url.fragment()).is_none() => {
            Ok(url.as_str().trim_end_matches('/').to_owned())
        }
        _ => Err(CloudError::new(
            ErrorKind::Permanent,
            "AWS_ENDPOINT_URL and its like must be base URLs, like https://HOST",
        )),
    }
}
