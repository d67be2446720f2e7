//! One thing in a cloud, in terms that hold for every cloud.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Claim, ClusterId, Remedy, ResourceId, Rule, Text, ThinVec, Usage};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resource {
    pub id: ResourceId,
    /// Tells this resource from a later one with the same id, where ids are names.
    pub incarnation: Option<Text>,
    pub kind: Text,
    pub name: Text,
    /// Further ids and names by which a keep list may mean it, such as those of what it is inside.
    #[serde(default, skip_serializing_if = "ThinVec::is_empty")]
    pub aliases: ThinVec<Text>,
    pub role: Role,
    /// Where in the scope it lives, so that a second read can skip the rest.
    pub place: Option<Text>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub network: Option<Text>,
    pub created: Option<Timestamp>,
    /// It has no creation time of its own, so `created` is that of a user, and is lost with that user.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub dated_by_user: bool,
    /// The last change by anyone but unsnag, where one was seen. It voids older intent.
    pub changed: Option<Timestamp>,
    pub presence: Presence,
    /// When the oldest operation still running on it began.
    pub busy_since: Option<Timestamp>,
    pub claim: Claim,
    /// Its claim rests on what uses it, so it is recorded before that is deleted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub tied: bool,
    /// Why nothing that lives can be its owner. It is true of this reading only, and is never recorded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ruled_out: Option<Text>,
    /// It is there for Ingresses, and none in its cluster names it any more.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unwanted: bool,
    /// It names a living cluster, and may be older than that, so it may be a namesake's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub may_predate_cluster: bool,
    /// For one that bears no cluster's mark, the only cluster that fits its place and time. That is no proof.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub likely_cluster: Option<ClusterId>,
    /// `namespace/name`, for people, where its claim gives only a UID.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workload_name: Option<Text>,
    /// What the cloud deletes it with: an instance's pool or cluster, a rule's table or group.
    #[serde(default)]
    pub part_of: Option<ResourceId>,
    pub protection: Option<Protection>,
    #[serde(
        default,
        alias = "serving",
        deserialize_with = "Usage::or_serving",
        skip_serializing_if = "Usage::is_empty"
    )]
    pub usage: Usage,
    /// What could not be read about it or about what uses it.
    pub unread: Option<String>,
    /// Kinds of holder that were not looked for. Unlike `unread` they hold no step back, but it is never called free.
    #[serde(default, skip_serializing_if = "ThinVec::is_empty")]
    pub omissions: ThinVec<String>,
    /// What the cloud removes by itself, some time after the resource.
    pub attachments: ThinVec<Attachment>,
    /// How to delete it. Without one it is only ever reported.
    pub removal: Option<Box<Remedy>>,
    /// The rule under which unsnag may finish someone's refused deletion of it.
    pub finished_under: Option<Rule>,
    /// What a person should know or do about it.
    pub advice: ThinVec<String>,
    pub monthly_usd: f64,
    /// Its page in the cloud's console.
    pub link: Option<Text>,
}

impl Resource {
    /// A settled resource that nobody claims and that unsnag cannot remove.
    pub fn new(id: impl Into<ResourceId>, kind: &str, name: &str, role: Role) -> Self {
        Self {
            id: id.into(),
            incarnation: None,
            kind: kind.into(),
            name: name.into(),
            aliases: ThinVec::new(),
            role,
            place: None,
            network: None,
            created: None,
            dated_by_user: false,
            changed: None,
            presence: Presence::Settled,
            busy_since: None,
            claim: Claim::Foreign,
            tied: false,
            ruled_out: None,
            unwanted: false,
            may_predate_cluster: false,
            likely_cluster: None,
            workload_name: None,
            part_of: None,
            protection: None,
            usage: Usage::default(),
            unread: None,
            omissions: ThinVec::new(),
            attachments: ThinVec::new(),
            removal: None,
            finished_under: None,
            advice: ThinVec::new(),
            monthly_usd: 0.0,
            link: None,
        }
    }

    /// An identity that a namesake does not share.
    pub fn identity(&self) -> String {
        match &self.incarnation {
            Some(incarnation) => format!("{}#{incarnation}", self.id),
            None => self.id.to_string(),
        }
    }

    /// The kind and name, for sentences.
    pub fn label(&self) -> String {
        format!("{} {}", self.kind, self.name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// The head of a chain. It is listed whoever owns it.
    Balancer,
    /// A reserved address, which cannot be had back.
    Address {
        /// The spellings by which a Service or an Ingress may name it.
        known_as: Vec<Text>,
        in_use: bool,
        /// It carries [`crate::RELEASE_MARK`].
        opted_in: bool,
    },
    /// A node, which may outlive its cluster. What runs on it cannot be had back.
    Machine {
        subnet: Option<ResourceId>,
    },
    /// A volume or a file system that Kubernetes provisioned.
    Data {
        /// As [`crate::Volume::handle`] gives it.
        handle: String,
        in_use: bool,
    },
    Other,
}

impl Role {
    /// Whether it heads a chain of its own, so that no word for another resource covers it.
    pub(crate) fn is_head(&self) -> bool {
        matches!(self, Self::Balancer | Self::Machine { .. } | Self::Data { .. })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Presence {
    Creating,
    Settled,
    /// Its creation failed, so it never served.
    Stillborn {
        error: String,
    },
    /// A deletion was accepted and has not ended.
    Leaving {
        since: Option<Timestamp>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Protection {
    KeepMark,
    KeepList,
    /// Of a rule that would have to go with another resource: Terraform or a stack manages it.
    Managed,
    StricterScope,
    /// The cloud's own deletion protection, which does not forbid other changes.
    Cloud,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attachment {
    pub id: ResourceId,
    pub kind: String,
}
