//! The operator's standing orders.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use crate::Resource;
use crate::rule::Rule;

/// The tag or label that protects a resource, whatever its value.
pub const KEEP_MARK: &str = "unsnag-keep";
/// The tag or label that lets an idle reserved address be released.
pub const RELEASE_MARK: &str = "unsnag-release";

/// From the strictest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Report,
    Ask,
    Fix,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Caps {
    pub per_run: usize,
    pub per_day: usize,
}

/// What the Terraform states and plans that were given manage.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Managed(Arc<BTreeSet<String>>);

/// From ids, and from names where Terraform records no other id.
impl FromIterator<String> for Managed {
    fn from_iter<I: IntoIterator<Item = String>>(words: I) -> Self {
        Self(Arc::new(words.into_iter().collect()))
    }
}

impl Managed {
    pub fn has(&self, id: &str) -> bool {
        self.0.contains(id)
    }

    pub(crate) fn holds(&self, resource: &Resource) -> bool {
        self.has(resource.id.as_str()) || self.has(&resource.name)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Policy {
    /// Ids or names that are never changed.
    pub keep: BTreeSet<String>,
    pub managed: Managed,
    /// Places inside the scope that belong to a scope with stricter settings.
    pub spared_places: BTreeSet<String>,
    /// Ids of reserved addresses that may be released once idle.
    pub release: BTreeSet<String>,
    pub rules: BTreeSet<Rule>,
    /// How long the controller gets after a Service goes. Zero also waives the minimum age.
    pub grace: SignedDuration,
    pub intent_lifetime: SignedDuration,
    /// How long a plan can be approved after it is offered.
    pub approval_lifetime: SignedDuration,
    /// How long an operation may run before it is reported as hanging.
    pub hang_limit: SignedDuration,
    pub caps: Caps,
}

impl Policy {
    pub(crate) const MINIMUM_AGE: SignedDuration = SignedDuration::from_mins(5);
    pub(crate) const IDLE_BEFORE_RELEASE: SignedDuration = SignedDuration::from_hours(7 * 24);
    /// How long after its owner went a backend may still pass its probe.
    pub(crate) const HEALTH_LINGERS: SignedDuration = SignedDuration::from_mins(5);
    pub(crate) const SIGNS_LAST: SignedDuration = SignedDuration::from_hours(30 * 24);
    /// How often unsnag tries one step unasked.
    pub const ATTEMPTS: usize = 3;
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            keep: BTreeSet::new(),
            managed: Managed::default(),
            spared_places: BTreeSet::new(),
            release: BTreeSet::new(),
            rules: BTreeSet::from([Rule::RetryFailedRequests]),
            grace: SignedDuration::from_mins(10),
            intent_lifetime: SignedDuration::from_hours(1),
            approval_lifetime: SignedDuration::from_hours(24),
            hang_limit: SignedDuration::from_mins(30),
            caps: Caps { per_run: 25, per_day: 200 },
        }
    }
}
