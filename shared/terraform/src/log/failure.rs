//! One deletion that did not happen, as a log tells it.

use std::sync::LazyLock;

use regex::Regex;

use super::kubernetes::KubernetesObject;
use super::text::squeeze;
use crate::grammar::{Cause, compile};
use crate::ids::CloudId;

/// More than any error names.
const MOST_HOLDERS: usize = 50;

static TIME_OUT: LazyLock<Regex> = LazyLock::new(|| compile("timeout|timedout|deadlineexceeded"));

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
        let by_its_cloud = match &self.subject {
            Subject::Cloud(id) => id.grammar.cause(&words),
            _ => None,
        };
        match by_its_cloud {
            _ if !self.holders.is_empty() => Cause::Holders,
            Some(cause) => cause,
            None if words.is_empty() || self.symptom == Symptom::TimedOut => Cause::Unstated,
            None => Cause::Other,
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
