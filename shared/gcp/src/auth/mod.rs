//! Access tokens, from the sources that Terraform and `gcloud` use.

mod document;
mod gcloud;
mod impersonation;
mod metadata;
mod token;

use std::sync::Arc;

use google_cloud_auth::credentials::AccessTokenCredentials;
use jiff::SignedDuration;
use tokio::sync::Mutex;
use unsnag_cloud::{CloudError, Environment, ErrorKind, Platform, describe_error};

use crate::auth::token::{SIGN_IN, Token, unusable};
use document::Document;
use impersonation::Impersonation;

pub(crate) use gcloud::usual_project;

/// A token is renewed this long before it lapses.
const MARGIN: SignedDuration = SignedDuration::from_mins(2);

/// It holds secrets, so it has no `Debug`.
pub struct Credentials {
    platform: Platform,
    source: Source,
    impersonation: Option<Impersonation>,
    /// Dropped after a failure, since Google's crate remembers a refusal for good.
    provider: Mutex<Option<Provider>>,
    impersonated: Mutex<Option<Token>>,
}

enum Source {
    Token {
        token: String,
        variable: &'static str,
    },
    Document(Document),
    /// The metadata server if there is one, or else `gcloud`.
    Machine,
}

enum Provider {
    Library(AccessTokenCredentials),
    Gcloud(Token),
}

impl Credentials {
    /// It calls nothing.
    pub fn find(platform: &Platform) -> Result<Arc<Self>, CloudError> {
        Ok(Arc::new(Self {
            platform: platform.clone(),
            source: Source::find(&platform.environment)?,
            impersonation: Impersonation::find(&platform.environment)?,
            provider: Mutex::default(),
            impersonated: Mutex::default(),
        }))
    }

    pub(crate) async fn token(&self) -> Result<String, CloudError> {
        let Some(impersonation) = &self.impersonation else { return self.own_token().await };
        let mut held = self.impersonated.lock().await;
        match held.as_ref().filter(|token| self.lasts(token)) {
            Some(token) => Ok(token.value.clone()),
            None => {
                let token = impersonation.token(&self.platform, &self.own_token().await?).await;
                let of_source = |error: CloudError| match error.kind {
                    ErrorKind::Credentials if error.hint.is_none() => error.with_hint(self.if_refused()),
                    _ => error,
                };
                Ok(held.insert(token.map_err(of_source)?).value.clone())
            }
        }
    }

    async fn own_token(&self) -> Result<String, CloudError> {
        let mut cached = self.provider.lock().await;
        let provider = match (&self.source, cached.take()) {
            (Source::Token { token, .. }, _) => return Ok(token.clone()),
            (_, Some(Provider::Gcloud(token))) if !self.lasts(&token) => {
                Provider::Gcloud(gcloud::token(&self.platform).await?)
            }
            (_, Some(provider)) => provider,
            (Source::Document(document), None) => Provider::Library(document.provider()?),
            (Source::Machine, None) => match metadata::provider(&self.platform.environment).await? {
                Some(provider) => Provider::Library(provider),
                None => Provider::Gcloud(gcloud::token(&self.platform).await?),
            },
        };
        let token = match &provider {
            Provider::Gcloud(token) => token.value.clone(),
            Provider::Library(library) => self.ask(library).await?,
        };
        *cached = Some(provider);
        Ok(token)
    }

    async fn ask(&self, library: &AccessTokenCredentials) -> Result<String, CloudError> {
        let (is_transient, why) = match tokio::time::timeout(Platform::CALL_TIMEOUT, library.access_token()).await {
            Ok(Ok(token)) => return Ok(token.token),
            Ok(Err(error)) => (error.is_transient(), gist(&error)),
            Err(_) => (true, "no answer came in time".to_owned()),
        };
        let kind = if is_transient { ErrorKind::Transient } else { ErrorKind::Credentials };
        Err(CloudError::new(kind, format!("could not sign in to Google Cloud: {why}")).with_hint(self.if_refused()))
    }

    fn lasts(&self, token: &Token) -> bool {
        token.expires.duration_since(self.platform.clock.now()) > MARGIN
    }

    pub(crate) fn if_refused(&self) -> String {
        match &self.source {
            Source::Token { variable, .. } => format!("The token in {variable} lasts an hour; get a new one"),
            Source::Document(document) => document.if_refused(),
            Source::Machine => SIGN_IN.to_owned(),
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
        Ok(Document::find(environment)?.map_or(Self::Machine, Self::Document))
    }
}

/// The crate wraps a cause in paragraphs of advice. The server's own answer, or else the innermost cause, says it all.
fn gist(error: &(dyn std::error::Error + 'static)) -> String {
    let whole = describe_error(error);
    let answer =
        whole.split_once("body=<").and_then(|(_, rest)| rest.rsplit_once('>')).map(|(body, _)| body.to_owned());
    let innermost = || describe_error(std::iter::successors(Some(error), |&it| it.source()).last().unwrap_or(error));
    answer.unwrap_or_else(innermost).split_whitespace().collect::<Vec<_>>().join(" ")
}
