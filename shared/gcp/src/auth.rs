//! Access tokens: a fixed one, or Application Default Credentials.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use google_cloud_auth::credentials::{
    AccessTokenCredentials, external_account, external_account_authorized_user, impersonated, mds, service_account,
    user_account,
};
use serde_json::Value;
use tokio::sync::Mutex;
use unsnag_engine::{CloudError, Environment, ErrorKind, Platform, describe_error, text};

const LARGEST_FILE: u64 = 1 << 20;
const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
const SIGN_IN: &str = "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS";

/// It holds secrets, so it has no `Debug`.
pub struct Credentials {
    source: Source,
    /// Google's crate remembers a refusal for good, so this is dropped after one and built again.
    provider: Mutex<Option<AccessTokenCredentials>>,
}

enum Source {
    Token { token: String, variable: &'static str },
    Document { json: Value, origin: String },
    Metadata { host: Option<String> },
}

impl Credentials {
    /// Looks where Google's own clients do, in their order. It calls nothing.
    pub fn find(environment: &Environment) -> Result<Arc<Self>, CloudError> {
        Ok(Arc::new(Self { source: Source::find(environment)?, provider: Mutex::new(None) }))
    }

    pub(crate) async fn token(&self) -> Result<String, CloudError> {
        let mut cached = self.provider.lock().await;
        let provider = match (&self.source, cached.take()) {
            (Source::Token { token, .. }, _) => return Ok(token.clone()),
            (_, Some(provider)) => provider,
            (Source::Document { json, origin }, None) => of_document(json.clone())
                .map_err(|why| unusable(format!("{origin} holds no usable Google credentials: {why}")))?,
            (Source::Metadata { host }, None) => {
                let at_host = |builder: mds::Builder, host| builder.with_endpoint(format!("http://{host}"));
                let built = host.iter().fold(mds::Builder::default(), at_host).build_access_token_credentials();
                built.map_err(|error| unusable(describe_error(&error)))?
            }
        };
        let (can_pass, why) = match tokio::time::timeout(Platform::CALL_TIMEOUT, provider.access_token()).await {
            Ok(Ok(token)) => {
                *cached = Some(provider);
                return Ok(token.token);
            }
            Ok(Err(error)) => (error.is_transient(), describe_error(&error)),
            Err(_) => (true, "no answer came in time".to_owned()),
        };
        let kind = if can_pass { ErrorKind::Passing } else { ErrorKind::Credentials };
        let why = why.split_whitespace().collect::<Vec<_>>().join(" ");
        Err(CloudError::new(kind, format!("could not get a Google access token: {why}")).with_mend(self.if_refused()))
    }

    pub(crate) fn if_refused(&self) -> String {
        match &self.source {
            Source::Token { variable, .. } => format!("The token in {variable} lasts an hour; get a new one"),
            Source::Document { origin, .. } => format!("Check the credentials in {origin}"),
            Source::Metadata { .. } => SIGN_IN.to_owned(),
        }
    }
}

impl Source {
    fn find(environment: &Environment) -> Result<Self, CloudError> {
        for variable in ["GOOGLE_OAUTH_ACCESS_TOKEN", "CLOUDSDK_AUTH_ACCESS_TOKEN"] {
            match environment.get(variable) {
                Some(token) if token.bytes().all(|byte| byte.is_ascii_graphic()) => {
                    return Ok(Self::Token { token: token.to_owned(), variable });
                }
                Some(_) => return Err(unusable(format!("{variable} must hold the token alone, with no spaces"))),
                None => {}
            }
        }
        for variable in ["GOOGLE_CREDENTIALS", "GOOGLE_APPLICATION_CREDENTIALS"] {
            // A function has no files of its own, so the document may stand in the variable itself.
            match environment.get(variable) {
                Some(json) if json.contains('{') => return Self::of_text(json, variable.to_owned(), environment),
                Some(path) => return Self::of_file(&environment.path(path), environment),
                None => {}
            }
        }
        if let Some(path) = gcloud_file(environment).filter(|path| path.exists()) {
            return Self::of_file(&path, environment);
        }
        if environment.get("NO_GCE_CHECK").is_some_and(|value| value.eq_ignore_ascii_case("true")) {
            return Err(unusable("there are no Google credentials".to_owned()));
        }
        Ok(Self::Metadata { host: environment.get("GCE_METADATA_HOST").map(str::to_owned) })
    }

    fn of_file(path: &Path, environment: &Environment) -> Result<Self, CloudError> {
        let origin = path.display().to_string();
        let json = text::read_file(path, LARGEST_FILE)
            .map_err(|error| unusable(format!("could not read the Google credentials in {origin}: {error}")))?;
        Self::of_text(&json, origin, environment)
    }

    fn of_text(json: &str, origin: String, environment: &Environment) -> Result<Self, CloudError> {
        let mut json: Value =
            serde_json::from_str(json).map_err(|error| unusable(format!("{origin} is not JSON: {error}")))?;
        // Lambda has no instance metadata, and the crate would ask it for a session even when it has keys.
        if environment.get("AWS_ACCESS_KEY_ID").is_some()
            && environment.get("AWS_REGION").or(environment.get("AWS_DEFAULT_REGION")).is_some()
            && let Some(source) = json.get_mut("credential_source").and_then(Value::as_object_mut)
        {
            source.remove("imdsv2_session_token_url");
        }
        Ok(Self::Document { json, origin })
    }
}

fn gcloud_file(environment: &Environment) -> Option<PathBuf> {
    let folder = (environment.get("CLOUDSDK_CONFIG").map(|folder| environment.path(folder)))
        .or_else(|| Some(Path::new(environment.get("APPDATA")?).join("gcloud")))
        .or_else(|| Some(Path::new(environment.get("HOME")?).join(".config/gcloud")))?;
    Some(folder.join("application_default_credentials.json"))
}

/// The crate's own discovery reads the process's variables, so each type is picked here.
fn of_document(json: Value) -> Result<AccessTokenCredentials, String> {
    let built = match json["type"].as_str().unwrap_or_default() {
        "authorized_user" => user_account::Builder::new(json).build_access_token_credentials(),
        "service_account" => service_account::Builder::new(json)
            .with_access_specifier(service_account::AccessSpecifier::from_scopes([SCOPE]))
            .build_access_token_credentials(),
        "impersonated_service_account" => impersonated::Builder::new(json).build_access_token_credentials(),
        "external_account" => {
            external_account::Builder::new(json).with_scopes([SCOPE]).build_access_token_credentials()
        }
        "external_account_authorized_user" => {
            external_account_authorized_user::Builder::new(json).build_access_token_credentials()
        }
        _ => return Err("its `type` is none that Google's clients write".to_owned()),
    };
    built.map_err(|error| describe_error(&error))
}

fn unusable(why: String) -> CloudError {
    CloudError::new(ErrorKind::Credentials, why).with_mend(SIGN_IN)
}
