//! Why a verdict was given, as a value for tests and a sentence for people.

use std::fmt;

use crate::{KEEP_MARK, Policy, Protection, RELEASE_MARK, Sign, Text};

/// Strings name a cluster, workload or resource for people. No sentence holds the present time, so an unchanged
/// finding reads the same on every run.
#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    ClusterGone {
        cluster: Text,
        evidence: Text,
    },
    ServiceGone {
        cluster: Text,
    },
    NodeGone {
        node: Text,
    },
    UnusedStandIn,
    RuledOut {
        evidence: Text,
    },
    VolumeReleased {
        cluster: Text,
    },
    NodeDoomed,
    IdleAndOptedIn,

    FreshFailure {
        account: Text,
    },
    DeletionWanted {
        by_operator: bool,
    },
    NetworkDoomed {
        network: Text,
    },
    Stillborn {
        error: Text,
    },
    Hanging {
        account: Text,
    },

    Unmarked {
        unread_clusters: usize,
    },
    ClusterUnproven {
        cluster: Text,
        id: Text,
        why: Text,
    },
    SavedListOnly {
        cluster: Text,
    },
    DeclaredOnly {
        cluster: Text,
    },
    Namesakes {
        cluster: Text,
    },
    Unwanted {
        cluster: Text,
    },
    NeedsApproval {
        but_for: Box<Reason>,
        caution: Caution,
    },
    MayBeLiving {
        cluster: Text,
        living: Text,
    },
    LikelyOwner {
        cluster: Text,
        id: Text,
    },
    Replaced {
        workload: Text,
        cluster: Text,
    },
    /// `but_for` is what argued for its deletion.
    InUse {
        but_for: Box<Reason>,
        signs: Vec<Sign>,
    },
    NotYet(Box<Reason>),
    IdleAddress {
        opted_in: bool,
    },
    AddressMayBeNamed {
        cluster: Text,
    },
    PartOfSuspect {
        user: Text,
    },
    NeedsIntent {
        holder: Text,
    },
    HeldBy {
        holder: Text,
        protected: bool,
    },
    StaleFailure {
        account: Text,
    },
    LastingFailure {
        account: Text,
    },
    UnclearFailure {
        account: Text,
    },
    GaveUp,
    ReportOnly(Box<Reason>),

    Foreign,
    Shared,
    Protected(Protection),
    NodeAlive {
        node: Text,
    },
    ClusterAlive {
        cluster: Text,
    },
    ServicesUnread {
        cluster: Text,
        why: Text,
    },
    ClusterDeleting {
        cluster: Text,
    },
    WorkloadAlive {
        workload: Text,
        cluster: Text,
    },
    WorkloadTerminating {
        workload: Text,
        cluster: Text,
    },
    AddressNamed {
        workload: Text,
    },
    AddressInUse,
    Attached,
    VolumeHeld {
        cluster: Text,
    },
    VolumesUnread {
        cluster: Text,
    },
    NotIdleForLong,
    Successor {
        cluster: Text,
        unread: Text,
    },
    NoSuccessor {
        cluster: Text,
    },
    TooYoung,
    AgeUnknown,
    AfterUser {
        user: Text,
    },
    InGrace,
    Creating,
    Leaving,
    BehindGap {
        why: Text,
    },
    NeededBy {
        user: Text,
    },
    InCycle,
    Overtaken {
        account: Text,
    },
}

/// Why proof alone does not remove a machine or data.
#[derive(Clone, Debug, PartialEq)]
pub enum Caution {
    Machine,
    Data,
    Retained,
    MayBeHeld { cluster: String },
}

impl fmt::Display for Caution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Machine => f.write_str("a machine cannot be had back"),
            Self::Data => f.write_str("it may hold data"),
            Self::Retained => f.write_str("its PersistentVolume's reclaim policy was Retain"),
            Self::MayBeHeld { cluster } => {
                write!(f, "cluster {cluster} may hold it, and its PersistentVolumes were not read")
            }
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ClusterGone { cluster, evidence } => write!(f, "its cluster {cluster} is gone: {evidence}"),
            Self::ServiceGone { cluster } => {
                write!(f, "the Service or Ingress it was made for is missing from a complete list of cluster {cluster}")
            }
            Self::NodeGone { node } => write!(f, "nothing uses it, and the node {node} that it was made for is gone"),
            Self::NodeAlive { node } => write!(f, "the node {node} that it was made for still exists"),
            Self::Shared => f.write_str("it is marked as shared, or for more than one cluster"),
            Self::RuledOut { evidence } => write!(f, "nothing that lives can own it: {evidence}"),
            Self::VolumeReleased { cluster } => {
                write!(f, "it is not attached, and no PersistentVolume in cluster {cluster} or any other holds it")
            }
            Self::NodeDoomed => {
                f.write_str("it has outlived its cluster, and a confirmed plan deletes that and its subnet")
            }
            Self::DeclaredOnly { cluster } => write!(
                f,
                "its owner is missing from cluster {cluster}, but only your word says that this is its cluster"
            ),
            Self::Namesakes { cluster } => {
                write!(f, "nothing in cluster {cluster} owns it, but it may be from an earlier cluster of that name")
            }
            Self::Unwanted { cluster } => write!(f, "no Ingress in cluster {cluster} names it any more"),
            Self::NeedsApproval { but_for, caution } => write!(f, "{but_for}; but {caution}"),
            Self::Attached => f.write_str("it is attached"),
            Self::VolumeHeld { cluster } => write!(f, "a PersistentVolume in cluster {cluster} holds it"),
            Self::VolumesUnread { cluster } => {
                write!(f, "cluster {cluster} may hold it, and its PersistentVolumes were not read")
            }
            Self::NotIdleForLong => {
                f.write_str("nothing holds it; it goes once it has been seen unattached for 7 days")
            }
            Self::UnusedStandIn => f.write_str("it is a stand-in that unsnag made, and nothing uses it any more"),
            Self::IdleAndOptedIn => f.write_str("it is opted in for release, and has been seen idle for 7 days"),
            Self::FreshFailure { account } => write!(f, "{account}; the error is temporary, and the request is fresh"),
            Self::DeletionWanted { by_operator: true } => f.write_str("the operator asked for its deletion"),
            Self::DeletionWanted { by_operator: false } => {
                f.write_str("its deletion was just refused, and the scope's rules allow finishing it")
            }
            Self::NetworkDoomed { network } => write!(
                f,
                "a confirmed plan deletes its network {network}, where no cluster or machine is left, and nothing \
                 shows that it is in use"
            ),
            Self::Stillborn { error } => write!(f, "its creation failed, so it never served: {error}"),
            Self::Hanging { account } => write!(f, "{account} is hanging; only the cloud's support can end it"),
            Self::Unmarked { unread_clusters } => {
                f.write_str("it is named like a Kubernetes controller's work, but nothing ties it to a cluster")?;
                match unread_clusters {
                    0 => Ok(()),
                    1 => f.write_str("; it may belong to a living cluster whose Services were not read"),
                    count => {
                        write!(f, "; it may belong to one of {count} living clusters whose Services were not read")
                    }
                }
            }
            Self::ClusterUnproven { cluster, id, why } => {
                write!(f, "its cluster {cluster} may be gone, but {why}; if you know that it is, pass --gone {id}")
            }
            Self::SavedListOnly { cluster } => {
                write!(
                    f,
                    "its owner is missing from a saved list of cluster {cluster}, which cannot prove that it is gone"
                )
            }
            Self::MayBeLiving { cluster, living } => {
                write!(f, "it is marked for cluster {cluster}, which may be the living cluster {living}")
            }
            Self::LikelyOwner { cluster, id } => write!(
                f,
                "it has no cluster's mark, but was made in a load balancer subnet of cluster {cluster} while that \
                 lived; if you know that it was that cluster's, pass --gone {id}"
            ),
            Self::Replaced { workload, cluster } => {
                write!(f, "{workload} is alive in cluster {cluster}, but shows only another load balancer")
            }
            Self::InUse { but_for, signs } => {
                let signs = signs.iter().map(ToString::to_string).collect::<Vec<_>>().join(", and ");
                match &**but_for {
                    // Their advice to pass --gone would not help.
                    Self::ClusterUnproven { cluster, .. } | Self::LikelyOwner { cluster, .. } => {
                        write!(f, "{signs}, though cluster {cluster} may be gone")
                    }
                    reason => write!(f, "{signs}, though {reason}"),
                }
            }
            Self::NotYet(reason) => write!(f, "{reason}; it was seen too recently to be deleted yet"),
            Self::IdleAddress { opted_in: true } => {
                f.write_str("nothing uses it; it is opted in, and goes once it has been seen idle for 7 days")
            }
            Self::IdleAddress { opted_in: false } => {
                write!(f, "nothing uses it, but a released address cannot be had back; {RELEASE_MARK} opts it in")
            }
            Self::AddressMayBeNamed { cluster } => {
                write!(f, "it could go, but cluster {cluster} was not read in full, and a Service there may name it")
            }
            Self::PartOfSuspect { user } => write!(f, "{user} needs it, and that is only suspect"),
            Self::NeedsIntent { holder } => {
                write!(f, "{holder} still uses it, and a refused deletion is no permission to change that")
            }
            Self::HeldBy { holder, protected: true } => write!(f, "its deletion is blocked by {holder}, which is kept"),
            Self::HeldBy { holder, protected: false } => write!(f, "its deletion is blocked by {holder}"),
            Self::StaleFailure { account } => write!(f, "{account}; it is retried only on your word"),
            Self::LastingFailure { account } => write!(f, "{account}; the same request would fail again"),
            Self::UnclearFailure { account } => f.write_str(account),
            Self::GaveUp => {
                write!(f, "unsnag's own attempts failed, and it makes at most {} unasked", Policy::ATTEMPTS)
            }
            Self::ReportOnly(reason) => write!(f, "{reason}; unsnag only reports this kind"),
            Self::Foreign => f.write_str("nothing marks it as made by Kubernetes"),
            Self::Protected(Protection::KeepMark) => write!(f, "it carries the {KEEP_MARK} mark"),
            Self::Protected(Protection::KeepList) => f.write_str("it is on the keep list"),
            Self::Protected(Protection::Managed) => f.write_str("Terraform or a stack manages it"),
            Self::Protected(Protection::StricterScope) => f.write_str("it is in a scope with stricter settings"),
            Self::Protected(Protection::Cloud) => f.write_str("its deletion protection is on"),
            Self::ClusterAlive { cluster } => write!(f, "its cluster {cluster} is alive"),
            Self::ServicesUnread { cluster, why } => {
                write!(f, "its cluster {cluster} is alive, and its Services were not read: {why}")
            }
            Self::ClusterDeleting { cluster } => write!(f, "its cluster {cluster} is still being deleted"),
            Self::WorkloadAlive { workload, cluster } => write!(f, "{workload} is alive in cluster {cluster}"),
            Self::WorkloadTerminating { workload, cluster } => {
                write!(f, "{workload} is terminating in cluster {cluster}, and its finalizer has not finished")
            }
            Self::AddressNamed { workload } => write!(f, "{workload} names this address"),
            Self::AddressInUse => f.write_str("it is a reserved address that is in use"),
            Self::Successor { cluster, unread } => write!(
                f,
                "it was made after cluster {cluster} went, so it is a successor's, and cluster {unread} was not read"
            ),
            Self::NoSuccessor { cluster } => {
                write!(f, "it was made after cluster {cluster} went, so it is a successor's, and none is in sight")
            }
            Self::TooYoung => f.write_str("it is less than 5 minutes old"),
            Self::AgeUnknown => f.write_str("its age is unknown, so it is left for 5 minutes after it was first seen"),
            Self::AfterUser { user } => write!(f, "it goes after {user}, which is waiting"),
            Self::InGrace => f.write_str("its Service is gone, but the controller still has time to remove it"),
            Self::Creating => f.write_str("it is still being created"),
            Self::Leaving => f.write_str("it is already going away"),
            Self::BehindGap { why } => write!(f, "it cannot be judged: {why}"),
            Self::NeededBy { user } => write!(f, "{user} stays, and needs it"),
            Self::InCycle => f.write_str("it and another resource hold each other, so no order works"),
            Self::Overtaken { account } => write!(f, "{account}; later changes have overtaken it"),
        }
    }
}
