//! What an operator asks for, in flags or in a manual invoke.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};
use unsnag_core::Mode;
use unsnag_engine::{Order, Trigger};

use crate::config::{any_case, period};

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
    /// A payload cannot choose whose credentials are used.
    #[serde(skip)]
    pub profile: Option<String>,
    #[serde(deserialize_with = "one_or_many")]
    pub blocked: Vec<String>,
    #[serde(deserialize_with = "one_or_many")]
    pub include: Vec<String>,
    #[serde(deserialize_with = "one_or_many")]
    pub gone: Vec<String>,
    #[serde(deserialize_with = "period")]
    pub grace: Option<SignedDuration>,
    #[serde(deserialize_with = "one_or_many")]
    pub terraform: Vec<String>,
    pub listeners: Vec<Map<String, Value>>,
    pub security_lists: BTreeMap<String, Vec<String>>,
    pub successors: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Scan,
    Fix,
    Sweep,
}

impl Request {
    pub fn order(&self, mode: Mode, now: Timestamp) -> Order {
        let mut order = Order::new(Trigger::Manual, mode);
        order.blocked = self.blocked.iter().map(|id| id.trim().into()).collect();
        order.gone = self.gone.iter().map(|id| id.trim().to_owned()).collect();
        self.include.iter().for_each(|id| order.approve(id.trim().into(), now));
        order
    }

    pub(crate) fn take_scopes_from(&mut self, flags: &Self) {
        self.oci.clone_from(&flags.oci);
        self.regions.extend(flags.regions.iter().cloned());
        self.profile.clone_from(&flags.profile);
    }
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
