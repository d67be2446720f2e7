//! A credentials file, or its text in a variable: a key, a user's sign-in, or a federation's settings.

use std::path::{Path, PathBuf};

use google_cloud_auth::credentials::{
    AccessTokenCredentials, external_account, external_account_authorized_user, impersonated, service_account,
    user_account,
};
use serde_json::Value;
use unsnag_cloud::secret::{is_hex_key, looks_secret};
use unsnag_cloud::{CloudError, Environment, describe_error, text};

use super::token::{SCOPES, unusable};

const LARGEST_FILE: u64 = 1 << 20;
/// In the order of Terraform's provider.
const VARIABLES: [&str; 4] =
    ["GOOGLE_CREDENTIALS", "GOOGLE_CLOUD_KEYFILE_JSON", "GCLOUD_KEYFILE_JSON", "GOOGLE_APPLICATION_CREDENTIALS"];
const LOG_IN: &str = "Run `gcloud auth application-default login`";

pub(super) struct Document {
    json: Value,
    origin: String,
}

impl Document {
    pub(super) fn find(environment: &Environment) -> Result<Option<Self>, CloudError> {
        let named = VARIABLES.into_iter().find_map(|variable| Some((variable, environment.get(variable)?)));
        let (json, origin) = match named {
            // A function has no files of its own, so the document may stand in the variable itself.
            Some((variable, json)) if json.contains('{') => (json.to_owned(), variable.to_owned()),
            Some((variable, value)) if !environment.path(value).exists() => {
                // Whatever else people put there is a secret, so only what is plainly a file's name is repeated.
                let is_file_name = value.ends_with(".json") && !looks_secret(value) && !is_hex_key(value);
                return Err(if is_file_name {
                    unusable(format!("{variable} names {value}, which does not exist"))
                } else {
                    let neither = unusable(format!("{variable} holds neither JSON nor the path of a file"));
                    neither.with_hint("If it holds a key in base64, decode that")
                });
            }
            Some((_, path)) => read(&environment.path(path))?,
            None => match default_file(environment).filter(|path| path.exists()) {
                Some(path) => read(&path)?,
                None => return Ok(None),
            },
        };
        let mut json: Value = serde_json::from_str(json.trim_start_matches('\u{feff}'))
            .map_err(|error| unusable(format!("{origin} is not JSON: {error}")))?;
        // Lambda has no instance metadata, and the crate would ask it for a session even when it has keys.
        if environment.get("AWS_ACCESS_KEY_ID").is_some()
            && environment.get("AWS_REGION").or(environment.get("AWS_DEFAULT_REGION")).is_some()
            && let Some(source) = json.get_mut("credential_source").and_then(Value::as_object_mut)
        {
            source.remove("imdsv2_session_token_url");
        }
        Ok(Some(Self { json, origin }))
    }

    /// The crate's own discovery reads the process's variables, so each type is picked here.
    pub(super) fn provider(&self) -> Result<AccessTokenCredentials, CloudError> {
        let json = self.json.clone();
        let wrong = |why: &str| unusable(format!("{} holds no usable Google credentials: {why}", self.origin));
        let built = match self.json["type"].as_str().unwrap_or_default() {
            "authorized_user" => user_account::Builder::new(json).build_access_token_credentials(),
            "service_account" => service_account::Builder::new(json)
                .with_access_specifier(service_account::AccessSpecifier::from_scopes(SCOPES))
                .build_access_token_credentials(),
            "impersonated_service_account" => {
                impersonated::Builder::new(json).with_scopes(SCOPES).build_access_token_credentials()
            }
            "external_account" => {
                external_account::Builder::new(json).with_scopes(SCOPES).build_access_token_credentials()
            }
            "external_account_authorized_user" => {
                external_account_authorized_user::Builder::new(json).build_access_token_credentials()
            }
            _ => return Err(wrong("its `type` is none that Google's clients write")),
        };
        built.map_err(|error| wrong(&describe_error(&error)))
    }

    pub(super) fn if_refused(&self) -> String {
        match self.json["type"].as_str() {
            Some("authorized_user") => LOG_IN.to_owned(),
            _ => format!("Check the credentials in {}", self.origin),
        }
    }
}

/// Its text, and its name.
fn read(path: &Path) -> Result<(String, String), CloudError> {
    let origin = path.display().to_string();
    match text::read_file(path, LARGEST_FILE) {
        Ok(json) => Ok((json, origin)),
        Err(error) => Err(unusable(format!("could not read the Google credentials in {origin}: {error}"))),
    }
}

/// What `gcloud auth application-default login` writes.
fn default_file(environment: &Environment) -> Option<PathBuf> {
    let folder = (environment.get("CLOUDSDK_CONFIG").map(|folder| environment.path(folder)))
        .or_else(|| Some(Path::new(environment.get("APPDATA")?).join("gcloud")))
        .or_else(|| Some(Path::new(environment.get("HOME")?).join(".config/gcloud")))?;
    Some(folder.join("application_default_credentials.json"))
}
