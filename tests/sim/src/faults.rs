//! Calls that go wrong on purpose.

use std::collections::BTreeMap;

use regex::Regex;
use serde::{Deserialize, Deserializer, de::Error};
use serde_json::Value;

use crate::calls::{Call, Service};

/// The ways in which [`Handle::break_call`](crate::Handle::break_call) breaks one call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Break {
    /// Not applied; answered 500.
    Fails,
    /// Applied; the connection closes without a reply.
    AppliedButReplyLost,
    /// Neither applied nor answered.
    CutBefore,
    /// Applied, and never answered.
    CutAfter,
}

/// What happens to a call instead of the usual.
#[derive(Clone, Debug)]
pub(crate) struct Mishap {
    pub applied: bool,
    pub ending: Ending,
}

#[derive(Clone, Debug)]
pub(crate) enum Ending {
    Refuse(Refusal),
    Drop,
    Hang,
    /// A hang that is announced to the test.
    Cut,
}

/// An error for a service to put in its own format.
#[derive(Clone, Debug, Default)]
pub(crate) struct Refusal {
    pub status: u16,
    pub code: Option<String>,
    pub message: Option<String>,
    pub headers: BTreeMap<String, String>,
}

impl From<Break> for Mishap {
    fn from(kind: Break) -> Self {
        let (applied, ending) = match kind {
            Break::Fails => (false, Ending::Refuse(Refusal { status: 500, ..Refusal::default() })),
            Break::AppliedButReplyLost => (true, Ending::Drop),
            Break::CutBefore => (false, Ending::Cut),
            Break::CutAfter => (true, Ending::Cut),
        };
        Self { applied, ending }
    }
}

/// Which of its matches a fault strikes.
#[derive(Debug)]
pub(crate) struct Schedule {
    pub skip: u64,
    /// `None`: always.
    pub times: Option<u64>,
}

impl Schedule {
    /// Counts one match.
    pub(crate) fn strikes(&mut self) -> bool {
        if self.skip > 0 {
            self.skip -= 1;
            return false;
        }
        let strikes = self.times != Some(0);
        self.times = self.times.map(|times| times.saturating_sub(1));
        strikes
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct FaultSpec {
    #[serde(rename = "match", deserialize_with = "pattern")]
    pattern: Regex,
    service: Option<Service>,
    region: Option<String>,
    cluster: Option<String>,
    account: Option<String>,
    times: Option<u64>,
    #[serde(default)]
    skip: u64,
    status: Option<u16>,
    code: Option<String>,
    message: Option<String>,
    retry_after: Option<u64>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    #[serde(default)]
    applied: bool,
    #[serde(default)]
    drop: bool,
    #[serde(default)]
    hang: bool,
}

pub(crate) fn pattern<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Regex, D::Error> {
    Regex::new(&String::deserialize(deserializer)?).map_err(D::Error::custom)
}

struct Fault {
    pattern: Regex,
    service: Option<Service>,
    region: Option<String>,
    cluster: Option<String>,
    account: Option<String>,
    schedule: Schedule,
    mishap: Mishap,
}

impl Fault {
    fn parse(spec: Value) -> Result<Self, String> {
        let mut spec: FaultSpec = serde_json::from_value(spec).map_err(|error| error.to_string())?;
        spec.headers.extend(spec.retry_after.map(|seconds| ("retry-after".into(), seconds.to_string())));
        let ending = match (spec.status, spec.drop, spec.hang) {
            (Some(status @ 200..=599), false, false) => {
                Ending::Refuse(Refusal { status, code: spec.code, message: spec.message, headers: spec.headers })
            }
            (None, false, true) => Ending::Hang,
            (None, drop, false) if drop || spec.applied => Ending::Drop,
            _ => return Err("a fault needs exactly one of `status` (200 to 599), `drop` and `hang`".into()),
        };
        Ok(Self {
            pattern: spec.pattern,
            service: spec.service,
            region: spec.region,
            cluster: spec.cluster,
            account: spec.account,
            schedule: Schedule { skip: spec.skip, times: spec.times },
            mishap: Mishap { applied: spec.applied, ending },
        })
    }

    fn strikes(&mut self, call: &Call) -> bool {
        self.service.is_none_or(|service| service == call.service)
            && (self.region.is_none() || self.region == call.region)
            && (self.cluster.is_none() || self.cluster == call.cluster)
            && (self.account.is_none() || self.account == call.account)
            && call.matches(&self.pattern)
            && self.schedule.strikes()
    }
}

#[derive(Default)]
pub(crate) struct Faults {
    by_pattern: Vec<Fault>,
    by_number: BTreeMap<usize, Break>,
}

impl Faults {
    pub(crate) fn add(&mut self, spec: Value) -> Result<(), String> {
        self.by_pattern.push(Fault::parse(spec)?);
        Ok(())
    }

    pub(crate) fn break_call(&mut self, number: usize, kind: Break) {
        self.by_number.insert(number, kind);
    }

    pub(crate) fn mishap_for(&mut self, number: usize, call: &Call) -> Option<Mishap> {
        if let Some(kind) = self.by_number.remove(&number) {
            return Some(kind.into());
        }
        self.by_pattern.iter_mut().find_map(|fault| fault.strikes(call).then(|| fault.mishap.clone()))
    }
}
