//! What an operator asks for, in flags or in a manual invoke.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};
use unsnag_cloud::{Trigger, text};
use unsnag_core::{Mode, ResourceId, Selection};
use unsnag_engine::RunRequest;

use crate::ClusterFlags;
use crate::config::values::{any_case, period};
use crate::providers::resource_id;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Request {
    #[serde(deserialize_with = "any_case")]
    pub action: Option<Action>,
    /// Compartments or tenancies. With no scope named, those of the configuration.
    #[serde(deserialize_with = "one_or_many")]
    pub oci: Vec<String>,
    #[serde(deserialize_with = "one_or_many", alias = "region")]
    pub regions: Vec<String>,
    /// Google Cloud projects.
    #[serde(deserialize_with = "one_or_many")]
    pub gcp: Vec<String>,
    /// AWS regions, each perhaps as `ACCOUNT/REGION`.
    #[serde(deserialize_with = "one_or_many")]
    pub aws: Vec<String>,
    /// Those regions, or else all, of each account in the organisation.
    pub aws_organization: bool,
    /// Its regions pick among the configured ones, where a flag's would replace them.
    #[serde(skip)]
    pub only_narrows: bool,
    /// Like files and credentials, what a scope spans is not a payload's to choose.
    #[serde(skip)]
    pub service_projects: Vec<String>,
    #[serde(skip)]
    pub clusters: ClusterFlags,
    /// A payload cannot choose whose credentials are used.
    #[serde(skip)]
    pub profile: Option<String>,
    #[serde(skip)]
    pub role: Option<String>,
    #[serde(deserialize_with = "one_or_many")]
    pub blocked: Vec<String>,
    pub only_blockers: bool,
    #[serde(deserialize_with = "one_or_many")]
    pub include: Vec<String>,
    #[serde(deserialize_with = "one_or_many")]
    pub gone: Vec<String>,
    #[serde(deserialize_with = "period")]
    pub grace: Option<SignedDuration>,
    #[serde(deserialize_with = "one_or_many")]
    pub terraform: Vec<String>,
    #[serde(deserialize_with = "one_or_many")]
    pub only: Vec<String>,
    /// The selector. `clusters` says how they are reached.
    #[serde(deserialize_with = "one_or_many")]
    pub cluster: Vec<String>,
    #[serde(deserialize_with = "one_or_many")]
    pub network: Vec<String>,
    #[serde(deserialize_with = "one_or_many")]
    pub kind: Vec<String>,
    #[serde(deserialize_with = "age")]
    pub older_than: Option<SignedDuration>,
    pub suspects: bool,
    pub wait: bool,
    pub listeners: Vec<Map<String, Value>>,
    pub security_lists: BTreeMap<String, Vec<String>>,
    pub successors: BTreeMap<String, String>,
    pub incident: Option<String>,
    pub plan: Option<String>,
    /// Who approves, for the journal.
    pub by: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Scan,
    Fix,
    Sweep,
    Incidents,
    Approve,
    Keep,
    Pause,
    Resume,
    Digest,
    Doctor,
}

impl Request {
    pub fn run_request(&self, mode: Mode, now: Timestamp) -> RunRequest {
        let mut run_request = RunRequest::new(Trigger::Manual, mode);
        run_request.blocked = self.blocked.iter().map(|id| resource_id(id)).collect();
        run_request.only_blockers = self.only_blockers;
        run_request.gone = self.gone.iter().map(|id| id.trim().to_owned()).collect();
        self.included().for_each(|id| run_request.approve(id, now));
        (run_request.selection, run_request.suspects) = (self.selection(), self.suspects);
        run_request
    }

    pub(crate) fn selection(&self) -> Selection {
        let ids = |words: &[String]| words.iter().map(|word| resource_id(word).to_string()).collect();
        let words = |words: &[String]| words.iter().map(|word| word.trim().to_owned()).collect();
        let (only, networks, older_than) = (ids(&self.only), ids(&self.network), self.older_than);
        Selection { only, clusters: words(&self.cluster), networks, kinds: words(&self.kind), older_than }
    }

    /// Whether it holds a word that may fit nothing, or two things.
    pub(crate) fn has_words(&self) -> bool {
        let about_clusters = !self.gone.is_empty() || self.clusters != ClusterFlags::default();
        about_clusters || !self.include.is_empty() || !self.selection().is_empty()
    }

    pub fn check_selectors(&self) -> Result<(), crate::Error> {
        let needed = "--suspects needs a selector: --only, --cluster, --network, --kind or --older-than";
        if self.suspects && self.selection().is_empty() { Err(crate::Error::Usage(needed.to_owned())) } else { Ok(()) }
    }

    /// Fails if a scope is misspelt.
    pub fn check_scopes(&self) -> Result<(), crate::Error> {
        self.named_scopes().map(drop)
    }

    pub fn included(&self) -> impl Iterator<Item = ResourceId> {
        self.include.iter().map(|id| resource_id(id))
    }

    pub(crate) fn take_scopes_from(&mut self, flags: &Self) {
        self.oci.clone_from(&flags.oci);
        self.gcp.clone_from(&flags.gcp);
        self.aws.clone_from(&flags.aws);
        self.aws_organization = flags.aws_organization;
        self.role.clone_from(&flags.role);
        self.service_projects.clone_from(&flags.service_projects);
        self.regions.extend(flags.regions.iter().cloned());
        self.profile.clone_from(&flags.profile);
    }
}

fn age<'de, D: Deserializer<'de>>(source: D) -> Result<Option<SignedDuration>, D::Error> {
    text::age(&String::deserialize(source)?).map(Some).map_err(serde::de::Error::custom)
}

fn one_or_many<'de, D: Deserializer<'de>>(source: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a string or a list of strings")]
    enum Written {
        One(String),
        Many(Vec<String>),
    }
    Ok(match Written::deserialize(source)? {
        Written::One(one) => vec![one],
        Written::Many(many) => many,
    })
}
