//! What the process offers to everything that does I/O.

mod environment;

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use crate::{Clock, SystemClock, secret};
pub use environment::Environment;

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

/// An error with its causes, on one line. Libraries and servers quote what they were given, so secrets in it are hidden.
pub fn describe_error(error: &dyn Error) -> String {
    let mut text = error.to_string();
    for cause in std::iter::successors(error.source(), |&cause| cause.source()).map(ToString::to_string) {
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    secret::redact(&text).into_owned()
}
