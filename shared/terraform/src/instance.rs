//! One resource of a state or a plan.

use std::collections::BTreeSet;

use serde::Deserialize;

use crate::attributes::Attributes;
use crate::ids::Grammars;

#[derive(Clone, Debug, PartialEq)]
pub struct Instance {
    /// As Terraform's commands take it.
    pub address: String,
    /// The resource type.
    pub kind: String,
    pub provider: String,
    pub tainted: bool,
    /// The plan found it gone. Until that plan is applied, the state still records it.
    pub vanished: bool,
    /// What a plan does to it, in order.
    pub actions: Vec<Action>,
    /// What the state holds.
    pub recorded: Attributes,
    /// What it should be, as far as that is known before an apply.
    pub wanted: Attributes,
    /// The attributes of which some or all is known only after the apply.
    pub unknown: BTreeSet<String>,
    /// The ids in its attributes before a change, its own among them.
    pub uses: BTreeSet<String>,
    /// The ids that are known to be there after the change.
    pub will_use: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Update,
    Delete,
    #[serde(other)]
    Other,
}

impl Instance {
    pub(crate) fn in_state(address: String, kind: String, attributes: Attributes) -> Self {
        Self {
            address,
            kind,
            provider: Default::default(),
            tainted: false,
            vanished: false,
            actions: Default::default(),
            wanted: attributes.clone(),
            recorded: attributes,
            unknown: BTreeSet::new(),
            uses: Default::default(),
            will_use: Default::default(),
        }
    }

    /// Other providers' ids can be secrets.
    pub(crate) fn is_kept(&self, grammars: &Grammars) -> bool {
        grammars.of_type(&self.kind).is_some() || self.recorded.is_listener()
    }

    /// The program that wrote it, as far as its provider's address shows.
    pub fn program(&self) -> &'static str {
        if self.provider.contains("opentofu") { "tofu" } else { "terraform" }
    }
}
