//! Variables whose values are references to a secret store.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use futures::future::join_all;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use tokio::sync::Mutex;
use unsnag_aws_auth::Session;
use unsnag_cloud::{CloudError, Environment, ErrorKind, Platform, text};

use crate::aws;

/// Refers to a JSON object of further variables, since a template cannot list names that users choose.
const BUNDLE: &str = "UNSNAG_SECRETS";
/// Its reference is to the configuration itself, which is read anew for each run.
const CONFIGURATION: &str = "UNSNAG_CONFIG";
/// With the `UNSNAG_` variables, these may be references.
const CLOUD_CREDENTIALS: [&str; 3] = ["OCI_CLI_KEY_CONTENT", "OCI_CLI_PASSPHRASE", "GOOGLE_CREDENTIALS"];
/// A rotated secret takes effect within this time.
const LIFETIME: SignedDuration = SignedDuration::from_mins(5);
const LARGEST: u64 = 1 << 20;

/// Each is written as its store's own id. Whatever begins like one counts, so that a mistyped reference fails
/// and never serves as a password.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reference<'a> {
    SecretsManager { arn: &'a str, region: &'a str },
    ParameterStore { arn: &'a str, region: &'a str },
    Google { name: &'a str },
    Oci { id: &'a str },
}

impl<'a> Reference<'a> {
    pub fn parse(value: &'a str) -> Option<Self> {
        let value = value.trim_matches(|c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '\u{feff}'));
        let in_google = value.trim_start_matches("//secretmanager.googleapis.com/");
        let mut parts = value.split(':');
        match [(); 4].map(|()| parts.next().unwrap_or_default()) {
            ["arn", _, "ssm", region] => Some(Self::ParameterStore { arn: value, region }),
            ["arn", _, _, region] => Some(Self::SecretsManager { arn: value, region }),
            _ if value.starts_with("ocid1.vaultsecret.") => Some(Self::Oci { id: value }),
            _ if in_google.starts_with("projects/") && value.contains("/secrets/") => {
                Some(Self::Google { name: in_google })
            }
            _ => None,
        }
    }
}

/// The secret stores that a binary can read.
#[async_trait]
pub trait Vaults: Send + Sync {
    async fn read(&self, platform: &Platform, reference: Reference<'_>) -> Result<Vec<u8>, CloudError>;
}

pub struct OnlyAws;

#[async_trait]
impl Vaults for OnlyAws {
    async fn read(&self, platform: &Platform, reference: Reference<'_>) -> Result<Vec<u8>, CloudError> {
        let lasting = |why| CloudError::new(ErrorKind::Permanent, why);
        let (service, region, operation, input, field) = match reference {
            Reference::SecretsManager { arn, region } => {
                (aws::SECRETS_MANAGER, region, "GetSecretValue", json!({"SecretId": arn}), "/SecretString")
            }
            Reference::ParameterStore { arn, region } => {
                (aws::SSM, region, "GetParameter", json!({"Name": arn, "WithDecryption": true}), "/Parameter/Value")
            }
            _ => return Err(lasting("this function reads only Secrets Manager and Parameter Store")),
        };
        let session = Session::own(platform, Some(region), None).await?;
        let answer = service.call(platform, &session, operation, &input).await?;
        let value = answer.pointer(field).and_then(|value| value.as_str());
        Ok(value.ok_or_else(|| lasting("the secret is not text"))?.into())
    }
}

pub struct Resolved {
    /// A variable that could not be resolved is unset here.
    pub platform: Platform,
    /// Each variable that was a reference, and whether it could be read.
    pub variables: Vec<(String, Result<(), CloudError>)>,
}

impl Resolved {
    pub fn complete(self) -> Result<Platform, String> {
        let failure = self.variables.into_iter().find_map(|(name, result)| Some((name, result.err()?)));
        failure.map_or(Ok(self.platform), |(name, error)| Err(format!("{name} could not be resolved: {error}")))
    }
}

/// The platform with secrets in place of references. With no reference, it makes no call.
pub async fn resolve(platform: &Platform, vaults: &dyn Vaults) -> Resolved {
    let set = platform.environment.iter().filter(|(name, value)| !value.trim().is_empty() && *name != BUNDLE);
    let mut values: BTreeMap<String, String> = set.map(|(name, value)| (name.into(), value.into())).collect();
    let mut variables = Vec::new();
    if let Some(written) = platform.environment.get(BUNDLE) {
        // The deployment's own variables win, so that whoever may edit a secret cannot change the mode or the store.
        let merge = |mut bundle: BTreeMap<_, _>| {
            bundle.append(&mut values);
            values = bundle;
        };
        variables.push((BUNDLE.to_owned(), read_bundle(platform, vaults, written).await.map(merge)));
    }

    let with = |values: BTreeMap<_, _>| {
        let environment = Environment::from_iter(values).with_scope_profile(platform.environment.scope_profile());
        Platform { environment: Arc::new(environment), ..platform.clone() }
    };
    let so_far = with(values.clone());
    let eligible =
        so_far.environment.iter().filter(|(name, _)| name.starts_with("UNSNAG_") || CLOUD_CREDENTIALS.contains(name));
    let eligible = eligible.filter(|(name, _)| *name != CONFIGURATION);
    let references: Vec<_> = eligible.filter_map(|(name, value)| Some((name, Reference::parse(value)?))).collect();
    let reads: Vec<_> = references.iter().map(|(_, reference)| read_text(&so_far, vaults, *reference)).collect();
    for ((name, _), secret) in references.iter().zip(join_all(reads).await) {
        values.remove(*name);
        variables.push(((*name).to_owned(), secret.map(|secret| drop(values.insert((*name).to_owned(), secret)))));
    }
    Resolved { platform: with(values), variables }
}

async fn read_text(platform: &Platform, vaults: &dyn Vaults, reference: Reference<'_>) -> Result<String, CloudError> {
    let secret = text::read(&vaults.read(platform, reference).await?[..], LARGEST).ok();
    let secret = secret.filter(|secret| !secret.trim().is_empty());
    secret.ok_or_else(|| CloudError::new(ErrorKind::Permanent, "the secret is empty, or is not text"))
}

async fn read_bundle(
    platform: &Platform,
    vaults: &dyn Vaults,
    written: &str,
) -> Result<BTreeMap<String, String>, CloudError> {
    let wrong = |why: String, hint: &str| CloudError::new(ErrorKind::Permanent, why).with_hint(hint);
    let forms = "Give a secret's ARN, its OCID, or projects/PROJECT/secrets/NAME";
    let reference = Reference::parse(written).ok_or_else(|| wrong("it is no reference to a secret".into(), forms))?;
    // The parser's own words may quote the secret.
    serde_json::from_str(&read_text(platform, vaults, reference).await?).map_err(|error| {
        let why =
            format!("the secret is not a JSON object of strings (line {}, column {})", error.line(), error.column());
        wrong(why, r#"Write it like {"UNSNAG_SLACK_WEBHOOK": "https://…"}"#)
    })
}

/// Keeps resolved secrets for a process that serves many requests.
pub struct Secrets {
    unresolved: Platform,
    vaults: Box<dyn Vaults>,
    kept: Mutex<Option<(Platform, Timestamp)>>,
}

impl Secrets {
    pub fn new(unresolved: Platform, vaults: impl Vaults + 'static) -> Self {
        Self { unresolved, vaults: Box::new(vaults), kept: Mutex::new(None) }
    }

    pub async fn platform(&self) -> Result<Platform, String> {
        self.resolved().await.complete()
    }

    /// Only a complete result is kept.
    pub async fn resolved(&self) -> Resolved {
        let (mut kept, now) = (self.kept.lock().await, self.unresolved.clock.now());
        if let Some((platform, _)) = kept.as_ref().filter(|(_, read)| now.duration_since(*read) < LIFETIME) {
            return Resolved { platform: platform.clone(), variables: Vec::new() };
        }
        let resolved = resolve(&self.unresolved, self.vaults.as_ref()).await;
        let complete = resolved.variables.iter().all(|(_, result)| result.is_ok());
        *kept = complete.then(|| (resolved.platform.clone(), now));
        resolved
    }
}
