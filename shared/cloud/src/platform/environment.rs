//! Environment variables.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use crate::secret;

/// Of the variables that unsnag reads.
const PREFIXES: [&str; 8] = ["UNSNAG_", "AWS_", "OCI_", "GOOGLE_", "GCE_", "CLOUDSDK_", "KUBECONFIG", "XDG_STATE_"];
/// In the names of variables whose whole value is a secret.
const SECRET: [&str; 5] = ["WEBHOOK", "TOKEN", "SECRET", "PASSWORD", "PASSPHRASE"];
/// In the names of those that may hold one. Their readers quote none of them.
const MAY_BE_SECRET: [&str; 8] = ["KEY", "CREDENTIALS", "RPST", "PEM", "CONFIG_TEXT", "ENDPOINT", "_API", "AUDIENCE"];
/// A shorter secret could be part of a name by chance.
const DISTINCTIVE: usize = 16;

/// It holds secrets, so it has no `Debug`.
#[derive(Clone, Default)]
pub struct Environment {
    variables: BTreeMap<String, String>,
    misplaced: BTreeSet<String>,
    scope_profile: Option<String>,
}

impl Environment {
    /// A variable that is blank counts as unset. Errors quote names and paths, so a secret in place of one is hidden.
    pub fn get(&self, name: &str) -> Option<&str> {
        if self.misplaced.contains(name) {
            return Some(secret::IN_PLACE_OF_A_NAME);
        }
        self.variables.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    /// As they are, for a child process.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.variables.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// The variables that should hold a name or a path, and hold a secret.
    pub fn misplaced(&self) -> impl Iterator<Item = &str> {
        self.misplaced.iter().map(String::as_str)
    }

    /// Like [`secret::is_misplaced`], and also knows the secrets that other variables hold, whatever their shape.
    pub fn is_misplaced(&self, setting: &str, value: &str) -> bool {
        let mut secrets = self.iter().filter(|(name, _)| is_read(name) && has_word(name, &SECRET));
        let is_reference = |known: &str| ["arn:", "projects/", "ocid1."].iter().any(|start| known.starts_with(start));
        let holds = |known: &str| known.len() >= DISTINCTIVE && !is_reference(known) && value.contains(known);
        secrets.any(|(_, known)| holds(known.trim())) || secret::is_misplaced(setting, value)
    }

    /// A path as users write it, where `~` is their home.
    pub fn path(&self, written: &str) -> PathBuf {
        match (written.strip_prefix("~/").or(written.strip_prefix("~\\")), self.get("HOME").or(self.get("USERPROFILE")))
        {
            (Some(rest), Some(home)) => PathBuf::from(home).join(rest),
            _ => PathBuf::from(written),
        }
    }

    /// The profile that the scopes sign in with. The store and the secrets use it if they have no other credentials.
    pub fn scope_profile(&self) -> Option<&str> {
        self.scope_profile.as_deref()
    }

    pub fn with_scope_profile(&self, profile: Option<&str>) -> Self {
        Self { scope_profile: profile.map(|name| name.trim().to_owned()), ..self.clone() }
    }

    /// With this profile in place of the default credentials, on each cloud that has profiles.
    pub fn with_default_profile(&self, profile: &str) -> Self {
        let replaced = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];
        let kept = self.iter().filter(|(name, _)| !replaced.contains(name));
        let all = kept.chain([("AWS_PROFILE", profile), ("OCI_CLI_PROFILE", profile)]);
        all.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
    }
}

fn is_read(name: &str) -> bool {
    PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

fn has_word(name: &str, words: &[&str]) -> bool {
    !name.ends_with("_FILE") && words.iter().any(|word| name.contains(word))
}

impl FromIterator<(String, String)> for Environment {
    fn from_iter<I: IntoIterator<Item = (String, String)>>(variables: I) -> Self {
        let all = Self { variables: variables.into_iter().collect(), ..Self::default() };
        let is_for_a_name = |name: &str| is_read(name) && !has_word(name, &SECRET) && !has_word(name, &MAY_BE_SECRET);
        let misplaced = all.iter().filter(|(name, value)| is_for_a_name(name) && all.is_misplaced(name, value));
        Self { misplaced: misplaced.map(|(name, _)| name.to_owned()).collect(), ..all }
    }
}
