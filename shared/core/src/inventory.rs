//! Everything that was read about one scope.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Cluster, Failure, Quota, Remedy, Resource, ResourceId, Tariff, ThinVec};

/// The part of a cloud that one run reads.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Scope {
    pub cloud: String,
    /// The tenancy, project or account. With the region, it has one writer at a time.
    pub account: String,
    /// The part of the account that is read.
    pub root: String,
    pub region: Option<String>,
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A root that only names the region is all of the account there.
        let is_whole = self.region.as_ref().is_some_and(|region| self.root.ends_with(region));
        write!(f, "{} {}", self.cloud, if is_whole { &self.account } else { &self.root })?;
        self.region.iter().try_for_each(|region| write!(f, " in {region}"))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inventory {
    pub scope: Scope,
    /// The command-line words that make another run read the same things.
    pub arguments: Vec<String>,
    pub resources: Vec<Resource>,
    pub edges: Vec<Edge>,
    pub clusters: Vec<Cluster>,
    /// Why `clusters` may lack a living one.
    pub clusters_unread: Option<String>,
    pub failures: Vec<Failure>,
    pub gaps: Vec<Gap>,
    /// What was not looked at, for want of a right that the rest of the work does not need.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub omissions: Vec<Gap>,
    #[serde(default)]
    pub quotas: Vec<Quota>,
    #[serde(default)]
    pub tariffs: Vec<Tariff>,
}

impl Inventory {
    pub fn new(scope: Scope) -> Self {
        Self {
            scope,
            arguments: Default::default(),
            resources: Default::default(),
            edges: Default::default(),
            clusters: Default::default(),
            clusters_unread: None,
            failures: Default::default(),
            gaps: Default::default(),
            omissions: Default::default(),
            quotas: Default::default(),
            tariffs: Default::default(),
        }
    }
}

/// `user` must go before `used`, and while `user` stays, so does `used`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    pub user: ResourceId,
    pub used: ResourceId,
    pub relation: Relation,
    /// The attachment through which the user holds on.
    pub via: Option<ResourceId>,
    /// How a user that stays can let go.
    pub release: Option<Release>,
    /// What a person should know or do about this hold.
    pub advice: ThinVec<String>,
}

impl Edge {
    pub fn new(user: ResourceId, relation: Relation, used: ResourceId) -> Self {
        Self { user, used, relation, via: None, release: None, advice: ThinVec::new() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    /// The cloud refuses to delete what is used.
    Blocks,
    /// The cloud would allow it, and the user would break.
    Needs,
    /// What is used is the evidence of who owns the user.
    ProvenBy,
    /// Only an order, for when both go: a user that stays, or is merely suspect, holds nothing back.
    Precedes,
}

/// Changes to a living resource, in order. They always need intent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Release {
    pub remedies: Vec<Remedy>,
}

/// Something that could not be read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gap {
    pub what: String,
    pub error: String,
    #[serde(rename = "mend")]
    pub hint: Option<String>,
}
