//! `unsnag.toml`.

pub(crate) mod clusters;
mod scope;
mod source;
pub(crate) mod values;

use std::collections::BTreeSet;
use std::path::PathBuf;

use jiff::SignedDuration;
use serde::Deserialize;
use serde_json::{Map, Value};
use unsnag_cloud::{Environment, secret};
use unsnag_core::{Caps, Mode, Policy};

use crate::config::values::{Rules, any_case, period};
use crate::providers::resource_id;
use crate::{Error, providers};

pub(crate) use scope::ScopeSettings;
pub(crate) use source::Source;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Config {
    #[serde(deserialize_with = "any_case")]
    mode: Option<Mode>,
    pub state: Option<String>,
    keep: BTreeSet<String>,
    release: BTreeSet<String>,
    #[serde(deserialize_with = "period")]
    grace: Option<SignedDuration>,
    #[serde(deserialize_with = "period")]
    intent_lifetime: Option<SignedDuration>,
    #[serde(deserialize_with = "period")]
    approval_lifetime: Option<SignedDuration>,
    #[serde(deserialize_with = "period")]
    hang_limit: Option<SignedDuration>,
    pub approvers: Vec<Approver>,
    pub rate_limit: Option<bool>,
    caps: CapSettings,
    rules: Rules,
    #[serde(rename = "scope")]
    pub scopes: Vec<ScopeSettings>,
    #[serde(rename = "listener")]
    pub listeners: Vec<Listener>,
    pub kubernetes: crate::config::clusters::Table,
    /// Relative paths in the file start here.
    #[serde(skip)]
    folder: PathBuf,
    /// Where it was read, if there is one.
    #[serde(skip)]
    pub source: Option<String>,
    /// The deployment's mode, which no scope exceeds.
    #[serde(skip)]
    pub ceiling: Option<Mode>,
}

/// A Slack user as `TEAM/USER`. A user's id alone is unique only within a workspace.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Approver(pub String);

impl TryFrom<String> for Approver {
    type Error = &'static str;

    fn try_from(written: String) -> Result<Self, Self::Error> {
        let is_id = |id: &str| !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let well_formed = written.trim().split_once('/').is_some_and(|(team, user)| is_id(team) && is_id(user));
        well_formed
            .then(|| Self(written.trim().to_owned()))
            .ok_or("an approver is Slack's ids, written TEAM/USER like T012AB/U345CD")
    }
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct CapSettings {
    per_run: Option<usize>,
    per_day: Option<usize>,
}

#[derive(Deserialize)]
#[serde(try_from = "Map<String, Value>")]
pub(crate) struct Listener(pub Map<String, Value>);

impl TryFrom<Map<String, Value>> for Listener {
    type Error = String;

    fn try_from(attributes: Map<String, Value>) -> Result<Self, String> {
        providers::named("oci")?.check_listener(&attributes)?;
        Ok(Self(attributes))
    }
}

impl Config {
    pub(crate) fn load(source: Option<Source>, environment: &Environment) -> Result<Self, Error> {
        let mut config = match source {
            Some(Source { name, text, folder }) => {
                let parsed = Self::parse(&text, environment).map_err(|why| Error::Setup(format!("{name}: {why}")))?;
                Self { folder, source: Some(name), ..parsed }
            }
            None => Self::default(),
        };
        config.state = config.state.take().map(|state| config.locate(&state, environment));
        if let Some(mode) = environment.get("UNSNAG_MODE") {
            let wrong = |_| Error::Setup("UNSNAG_MODE must be report, ask or fix".to_owned());
            config.ceiling = any_case(Value::from(mode)).map_err(wrong)?;
        }
        Ok(config)
    }

    /// The scope's mode, or else the file's, and never more than the deployment's. Nothing if none of them is set.
    pub(crate) fn mode_of(&self, scope: Option<&ScopeSettings>) -> Option<Mode> {
        let written = self.written_mode(scope);
        match (written, self.ceiling) {
            (written, None) => written,
            // With no file there is nothing to raise.
            (_, ceiling) if self.source.is_none() => ceiling,
            (written, Some(ceiling)) => Some(written.unwrap_or_default().min(ceiling)),
        }
    }

    pub(crate) fn written_mode(&self, scope: Option<&ScopeSettings>) -> Option<Mode> {
        scope.and_then(|scope| scope.mode).or(self.mode)
    }

    /// For the flag, which is the operator's own word for one run.
    pub(crate) fn set_mode(&mut self, mode: Mode) {
        (self.mode, self.ceiling) = (Some(mode), None);
        self.scopes.iter_mut().for_each(|scope| scope.mode = None);
    }

    /// The one profile that the scopes name, if they agree.
    pub(crate) fn only_profile(&self) -> Option<&str> {
        let named: BTreeSet<&str> =
            self.scopes.iter().filter_map(|scope| scope.spec.options.profile.as_deref()).collect();
        named.first().copied().filter(|_| named.len() == 1)
    }

    /// The line's text is left out of an error, since people paste secrets into the wrong place.
    fn parse(text: &str, environment: &Environment) -> Result<Self, String> {
        let at_line = |error: toml::de::Error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            format!("line {}: {}", before.matches('\n').count() + 1, error.message())
        };
        let document: Value = toml::from_str(text).map_err(at_line)?;
        if let Some(key) = secret::find("", &document, &|key, value| environment.is_misplaced(key, value)) {
            return Err(secret::refusal(key));
        }
        let config: Self = toml::from_str(text).map_err(at_line)?;
        // Queued work and incidents find their scope by its root, so the second would never be swept.
        let mut roots = BTreeSet::new();
        let mut on_aws = config.scopes.iter().map(|scope| &scope.spec).filter(|spec| spec.cloud == "aws");
        match on_aws.find(|spec| !roots.insert(&spec.root)) {
            Some(spec) => Err(format!("two scopes are {}; write each as aws = \"ACCOUNT/REGION\"", spec.root)),
            None => Ok(config),
        }
    }

    /// A URL as it is, and a path from the configuration's folder.
    pub(crate) fn locate(&self, written: &str, environment: &Environment) -> String {
        if written.contains("://") {
            written.to_owned()
        } else {
            self.folder.join(environment.path(written)).display().to_string()
        }
    }

    pub(crate) fn policy(&self, of_scope: Rules, grace: Option<SignedDuration>) -> Policy {
        let usual = Policy::default();
        let mut rules = usual.rules;
        for (rule, setting) in self.rules.settings().into_iter().chain(of_scope.settings()) {
            match setting {
                Some(true) => rules.insert(rule),
                Some(false) => rules.remove(&rule),
                None => continue,
            };
        }
        let ids = |entries: &BTreeSet<String>| entries.iter().map(|entry| resource_id(entry).to_string()).collect();
        Policy {
            keep: ids(&self.keep),
            managed: usual.managed,
            spared_places: usual.spared_places,
            release: ids(&self.release),
            rules,
            grace: grace.or(self.grace).unwrap_or(usual.grace),
            intent_lifetime: self.intent_lifetime.unwrap_or(usual.intent_lifetime),
            approval_lifetime: self.approval_lifetime.unwrap_or(usual.approval_lifetime),
            hang_limit: self.hang_limit.unwrap_or(usual.hang_limit),
            caps: Caps {
                per_run: self.caps.per_run.unwrap_or(usual.caps.per_run),
                per_day: self.caps.per_day.unwrap_or(usual.caps.per_day),
            },
        }
    }
}
