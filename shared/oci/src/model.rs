//! The fields that all of OCI's resources share.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use unsnag_core::{Claim, Presence, Text, is_mark};

use crate::kind::Kind;
use crate::kinds::CLUSTER;
use crate::named::Named;

type Namespaced = Named<Named<TagValue>>;

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged)]
enum TagValue {
    Text(Text),
    Other(IgnoredAny),
}

impl TagValue {
    fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

/// A resource, with the fields of its own kind in `own`.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Item<T = Bare> {
    pub id: Text,
    #[serde(default)]
    pub compartment_id: Text,
    display_name: Option<Text>,
    name: Option<Text>,
    pub time_created: Option<Timestamp>,
    #[serde(default)]
    pub lifecycle_state: Text,
    #[serde(default)]
    freeform_tags: Named<Text>,
    #[serde(default)]
    defined_tags: Namespaced,
    #[serde(default)]
    system_tags: Namespaced,
    #[serde(flatten)]
    pub own: T,
}

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Bare {}

impl<T> Item<T> {
    pub(crate) fn name(&self) -> &str {
        self.display_name.as_deref().or(self.name.as_deref()).unwrap_or(&self.id)
    }

    /// It is still listed for a while, but holds nothing.
    pub(crate) fn is_gone(&self) -> bool {
        matches!(self.lifecycle_state.as_str(), "DELETED" | "TERMINATED" | "DETACHED")
    }

    pub(crate) fn presence(&self) -> Presence {
        match self.lifecycle_state.as_str() {
            "CREATING" | "PROVISIONING" | "RESTORING" => Presence::Creating,
            "DELETING" | "TERMINATING" | "DETACHING" => Presence::Leaving { since: None },
            _ => Presence::Settled,
        }
    }

    /// A free-form tag. OCI ignores the case of tag keys.
    pub(crate) fn tag(&self, key: &str) -> Option<&str> {
        entry(&self.freeform_tags, key).map(Text::as_str)
    }

    /// Whether a free-form tag, or a defined one in any namespace, has this key.
    pub(crate) fn is_marked(&self, key: &str) -> bool {
        self.tag(key).is_some() || self.defined_tags.values().any(|tags| entry(tags, key).is_some())
    }

    /// The cluster in the system tag, which users cannot write.
    pub(crate) fn made_by_cluster(&self) -> Option<&str> {
        entry(entry(&self.system_tags, "orcl-containerengine")?, "Cluster")?.as_str()
    }

    /// The principal in the tenancy's tag default, which users can edit.
    pub(crate) fn created_by(&self) -> Option<&str> {
        let mut namespaces = ["Oracle-Tags", "Oracle_Tags"].into_iter().filter_map(|it| entry(&self.defined_tags, it));
        namespaces.find_map(|tags| entry(tags, "CreatedBy")?.as_str())
    }

    pub(crate) fn created_by_cluster(&self) -> Option<&str> {
        self.created_by().filter(|creator| Kind::of_id(creator) == Some(&CLUSTER))
    }

    /// For what its name shows to be a controller's, and no one workload's.
    pub(crate) fn clusters_claim(&self) -> Claim {
        Claim::Controller {
            cluster: self.made_by_cluster().or(self.created_by_cluster()).map(Into::into),
            workload: None,
        }
    }
}

fn entry<'a, V>(map: &'a Named<V>, key: &str) -> Option<&'a V> {
    map.iter().find(|(name, _)| is_mark(name, key)).map(|(_, value)| value)
}
