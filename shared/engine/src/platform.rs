//! What the process offers to everything that does I/O.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::{Clock, SystemClock};

/// Audit trails record it, which is how unsnag knows its own calls.
pub const USER_AGENT: &str = concat!("unsnag/", env!("CARGO_PKG_VERSION"));

#[derive(Clone)]
pub struct Platform {
    pub environment: Arc<Environment>,
    pub clock: Arc<dyn Clock>,
    pub http: reqwest::Client,
    /// Whether calls to the clouds are held to their usual rate limits.
    pub paced: bool,
}

impl Platform {
    /// No call outlasts this, so none that starts under a lease outlasts the lease.
    pub const CALL_TIMEOUT: Duration = Duration::from_secs(20);

    pub fn of_this_process() -> Result<Self, reqwest::Error> {
        let variables = std::env::vars_os().filter_map(|(k, v)| Some((k.into_string().ok()?, v.into_string().ok()?)));
        let environment = Arc::new(variables.collect());
        Ok(Self { environment, clock: Arc::new(SystemClock), http: Self::http_builder().build()?, paced: true })
    }

    /// A redirect is never followed: it would carry credentials to another host.
    pub fn http_builder() -> reqwest::ClientBuilder {
        reqwest::Client::builder()
            .user_agent(USER_AGENT)
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(Duration::from_secs(5))
            .timeout(Self::CALL_TIMEOUT)
    }
}

/// Environment variables. It holds secrets, so it has no `Debug`.
#[derive(Clone, Default)]
pub struct Environment(BTreeMap<String, String>);

impl Environment {
    /// A variable that is blank counts as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// A path as users write it, where `~` is their home.
    pub fn path(&self, written: &str) -> PathBuf {
        match (written.strip_prefix("~/").or(written.strip_prefix("~\\")), self.get("HOME").or(self.get("USERPROFILE")))
        {
            (Some(rest), Some(home)) => PathBuf::from(home).join(rest),
            _ => PathBuf::from(written),
        }
    }
}

impl FromIterator<(String, String)> for Environment {
    fn from_iter<I: IntoIterator<Item = (String, String)>>(variables: I) -> Self {
        Self(variables.into_iter().collect())
    }
}

/// An error with its causes, on one line.
pub fn describe_error(error: &dyn Error) -> String {
    let mut text = error.to_string();
    for cause in std::iter::successors(error.source(), |&cause| cause.source()).map(ToString::to_string) {
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    text
}
