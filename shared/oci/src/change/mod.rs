//! The changes that unsnag can make, as they travel inside a remedy.

mod apply;
mod offer;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use unsnag_cloud::CloudError;
use unsnag_core::{Action, Remedy};

use crate::balancer::{Flavour, Part};
use crate::kind::Kind;

pub(crate) use offer::Offers;

/// The free-form tag on a stand-in. Its value is the OCID of what was copied.
pub(crate) const STAND_IN_TAG: &str = "unsnag-stand-in-for";
pub(crate) const STAND_IN_SUFFIX: &str = "-unsnag-stand-in";

/// Journalled, so a later release must still read it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "change", rename_all = "snake_case")]
pub(crate) enum Change {
    Delete {
        kind: String,
        id: String,
    },
    DeletePart {
        flavour: Flavour,
        balancer: String,
        part: Part,
    },
    CreateListener {
        flavour: Flavour,
        balancer: String,
        name: String,
        body: Value,
    },
    RemoveRule {
        group: String,
        rule: String,
    },
    /// `instead` is used only if the list is the subnet's last, and `added` only if it is not.
    Detach {
        subnet: String,
        list: String,
        instead: Option<Vec<String>>,
        #[serde(default)]
        added: Vec<String>,
    },
    /// `stand_in` is unset until that exists.
    Swap {
        subnet: String,
        list: String,
        stand_in: Option<String>,
    },
    /// `configuration` is an instance configuration or a security list.
    CreateStandIn {
        configuration: String,
        compartment: String,
    },
    /// `to` is unset until the stand-in exists.
    Repoint {
        pool: String,
        from: String,
        to: Option<String>,
    },
}

impl Change {
    pub(crate) fn of(remedy: &Remedy) -> Result<Self, CloudError> {
        let id = remedy.target.to_string();
        match Kind::of_id(&id) {
            Some(kind) if remedy.action == Action::Wait && remedy.detail.value().is_null() => {
                Ok(Self::Delete { kind: kind.name.into(), id })
            }
            _ => Self::deserialize(remedy.detail.value()).map_err(|_| CloudError::unknown_change(&remedy.summary)),
        }
    }
}
