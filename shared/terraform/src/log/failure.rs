//! One deletion that did not happen, as a log tells it.

use std::sync::LazyLock;

use regex::Regex;

use super::kubernetes::KubernetesObject;
use super::text::squeeze;
use crate::CloudId;
use crate::ids::compile;

/// More than any error names.
const MOST_HOLDERS: usize = 50;

static TIME_OUT: LazyLock<Regex> = LazyLock::new(|| compile("timeout|timedout|deadlineexceeded"));
static NO_CAUSE: LazyLock<Regex> = LazyLock::new(|| {
    compile("hasdependencies|hasadependentobject|^(?:[0-9]{3}-)?(?:conflict|incorrectstate|dependencyviolation)\\.?$")
});
static TRACED_KIND: LazyLock<Regex> = LazyLock::new(|| {
    let parts = "subnet|vnic|vcn|[a-z]{0,12}gateway|securitylist|routetable|dhcpoptions|networksecuritygroup";
    compile(&format!(
        "somemappedpublicaddress|stillhasvnics|oneormoreinstancepools|inusebyalistener|\
         associatedwith(?:{parts})thatisinuse|referencesthe(?:service)?(?:{parts}|privateip)"
    ))
});

#[derive(Clone, Debug, PartialEq)]
pub struct FailedDeletion {
    pub subject: Subject,
    pub symptom: Symptom,
    /// The error's own words.
    pub reason: Option<String>,
    /// What the error says holds it.
    pub holders: Vec<CloudId>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    Cloud(CloudId),
    Kubernetes(KubernetesObject),
    /// A Terraform resource whose id is a name, or is shortened.
    Terraform {
        address: String,
        kind: String,
        id: Option<String>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Symptom {
    Refused,
    TimedOut,
    /// With an error that is neither.
    Failed,
    /// The log ends while it is under way.
    Unfinished,
}

/// How much the error says of why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Unstated,
    /// A kind of holder that unsnag looks for.
    TracedKind,
    Holders,
    /// Something that only the error knows.
    Other,
}

impl Subject {
    /// What tells it from other subjects.
    pub fn name(&self) -> String {
        match self {
            Self::Cloud(id) => id.id.clone(),
            Self::Kubernetes(object) => object.to_string(),
            Self::Terraform { address, .. } => address.clone(),
        }
    }
}

impl Symptom {
    pub(super) fn of_error(squeezed: &str) -> Self {
        if TIME_OUT.is_match(squeezed) { Self::TimedOut } else { Self::Failed }
    }
}

impl FailedDeletion {
    pub(super) fn new(subject: Subject, symptom: Symptom, reason: Option<String>) -> Self {
        Self { subject, symptom, reason, holders: Vec::new() }
    }

    pub fn cause(&self) -> Cause {
        let words = squeeze(self.reason.as_deref().unwrap_or_default());
        if !self.holders.is_empty() {
            Cause::Holders
        } else if TRACED_KIND.is_match(&words) {
            Cause::TracedKind
        } else if words.is_empty() || NO_CAUSE.is_match(&words) || self.symptom == Symptom::TimedOut {
            Cause::Unstated
        } else {
            Cause::Other
        }
    }

    /// Adds another report of the same deletion. The one that says more is quoted.
    pub(super) fn merge(&mut self, other: Self) {
        if self.reason.is_none() || (other.cause(), self.symptom) > (self.cause(), other.symptom) {
            self.reason = other.reason.or(self.reason.take());
        }
        self.symptom = self.symptom.min(other.symptom);
        if let (Subject::Cloud(id), Subject::Cloud(again)) = (&mut self.subject, other.subject) {
            id.place = id.place.take().or(again.place);
        }
        for holder in other.holders {
            if self.holders.len() < MOST_HOLDERS && !self.holders.contains(&holder) {
                self.holders.push(holder);
            }
        }
    }
}
