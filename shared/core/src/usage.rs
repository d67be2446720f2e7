//! What a cloud shows of who uses a resource, and the signs of use that the planner makes of it.

use std::collections::BTreeSet;
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};

use crate::{ClusterId, Text, ThinVec};

/// Facts only. Whether they count is the planner's decision.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// The addresses and DNS names by which a workload's status would show it.
    pub addresses: ThinVec<Text>,
    /// Further ones that no status shows, but at which a DNS record can point.
    pub other_addresses: ThinVec<Text>,
    pub backends: ThinVec<Backends>,
    /// Something of someone else's that was made from it, and may need it again.
    pub needed_by: Option<Text>,
    /// Something of someone else's that names it, and would fail the next time that it is used.
    pub named_by: Option<Text>,
    /// The host to which it redirects, which takes no backend.
    pub redirects_to: Option<Text>,
    /// A living cluster whose StorageClasses could name it.
    pub mountable_by: Option<Text>,
    /// The tool that its own tags name as its manager.
    pub managed_by: Option<Text>,
    /// Anyone can write the marks that give its owner, and no controller would name or describe it so.
    pub custom_name: bool,
    /// It has parts that only another controller than its owner's makes.
    pub imported: bool,
    /// Another cluster in its network could rely on it under its present marks, and only that cluster would know.
    pub adoptable: bool,
    /// A consumer's connection to it has been accepted.
    pub connected: bool,
    /// It exports a file system.
    pub exports: bool,
    /// Any cluster of a fleet may keep it up, in any project.
    pub fleet_wide: bool,
    /// It, or its cluster's firewall rule, lets traffic in to other machines than that cluster's nodes.
    pub retargeted: bool,
    /// The names of the DNS records that point at it, and would not go with it.
    pub records: ThinVec<String>,
    /// Some zones could not be read.
    pub records_unread: bool,
}

/// Backends that are alike in health, probe and place.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Backends {
    pub health: Health,
    pub probe: Probe,
    pub hosts: Hosts,
    /// They are machines that exist, given by ids that never come back. An address may be an earlier machine's.
    pub by_id: bool,
    /// Where traffic reaches them, if that can be a node port.
    pub ports: BTreeSet<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Failing,
    /// The cloud did not say, so they may be serving.
    Unknown,
    Passing,
}

/// What answers the health check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Probe {
    Workload,
    /// It answers on every node, whichever Services exist. Having no probe says as little.
    KubeProxy,
    /// The cluster's catch-all, which every Ingress leads to.
    DefaultBackend,
}

impl Probe {
    const KUBE_PROXY_PORT: u16 = 10256;

    pub fn of_port(port: u16) -> Self {
        if port == Self::KUBE_PROXY_PORT { Self::KubeProxy } else { Self::Workload }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hosts {
    /// Its nodes, or pods on them.
    Cluster(ClusterId),
    /// Machines of no cluster that the cloud lists.
    Other,
    Unknown,
}

impl Usage {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The signs that hold whoever its owner is.
    pub(crate) fn plain_signs(&self) -> impl Iterator<Item = SignKind> {
        let signs = [
            self.imported.then_some(SignKind::Imported),
            self.connected.then_some(SignKind::Connected),
            self.exports.then_some(SignKind::Exports),
            self.fleet_wide.then_some(SignKind::FleetWide),
            self.retargeted.then_some(SignKind::Retargeted),
            self.named_by.clone().map(|user| SignKind::NamedBy { user: user.into() }),
            self.needed_by.clone().map(|user| SignKind::NeededBy { user: user.into() }),
            self.redirects_to.clone().map(|host| SignKind::Redirects { host: host.into() }),
            self.mountable_by.clone().map(|cluster| SignKind::Mountable { cluster: cluster.into() }),
        ];
        signs.into_iter().flatten()
    }

    /// Also reads the flag that inventories once held in its place.
    pub(crate) fn or_serving<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Saved {
            Serving(bool),
            Usage(Usage),
        }
        Ok(match Saved::deserialize(deserializer)? {
            Saved::Usage(usage) => usage,
            Saved::Serving(false) => Self::default(),
            Saved::Serving(true) => Self { backends: [Backends::serving()].into(), ..Self::default() },
        })
    }
}

impl Backends {
    /// Something answers, and nothing more is known.
    pub fn serving() -> Self {
        Self {
            health: Health::Passing,
            probe: Probe::Workload,
            hosts: Hosts::Unknown,
            by_id: false,
            ports: BTreeSet::new(),
        }
    }
}

/// A reason to think that someone other than its owner uses a resource.
#[derive(Clone, Debug, PartialEq)]
pub struct Sign {
    pub kind: SignKind,
    /// Set if it is remembered from an earlier run, and not there now.
    pub last_seen: Option<Timestamp>,
}

/// Stored, so variants and fields are only ever added.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "sign", rename_all = "snake_case")]
pub enum SignKind {
    Shown {
        workload: String,
        cluster: String,
    },
    HasUid {
        workload: String,
        cluster: String,
    },
    Managed {
        by: String,
    },
    /// Its address is shown by a workload that has a load balancer of its own there.
    AddressShared {
        workload: String,
        cluster: String,
    },
    /// `cluster` is that of the backends, where it is known.
    Serving {
        cluster: Option<String>,
    },
    HealthUnknown,
    PartManaged {
        part: String,
        by: String,
    },
    SiblingKept {
        sibling: String,
    },
    ForeignMachines,
    AskedFor {
        workload: String,
        cluster: String,
    },
    NodePort {
        port: u16,
        workload: String,
        cluster: String,
    },
    CustomName,
    Imported,
    Connected,
    Exports,
    FleetWide,
    DnsRecord {
        name: String,
    },
    UnreadNeighbour {
        cluster: String,
    },
    NeededBy {
        user: String,
    },
    Redirects {
        host: String,
    },
    Mountable {
        cluster: String,
    },
    NamedBy {
        user: String,
    },
    Retargeted,
}

impl Sign {
    /// Whether someone who saw this one has seen the other. A remembered sign that is back is news.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        self.kind == other.kind && (self.last_seen.is_none() || other.last_seen.is_some())
    }

    /// Whether not even an approval deletes the resource.
    pub(crate) fn keeps(&self) -> bool {
        self.last_seen.is_none() && matches!(self.kind, SignKind::Shown { .. } | SignKind::Managed { .. })
    }
}

impl fmt::Display for Sign {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            SignKind::Shown { workload, cluster } => write!(f, "{workload} in cluster {cluster} shows its address"),
            SignKind::HasUid { workload, cluster } => write!(f, "{workload} was restored into cluster {cluster}"),
            SignKind::AskedFor { workload, cluster } => write!(f, "{workload} in cluster {cluster} asks for it"),
            SignKind::ForeignMachines => f.write_str("it sends traffic to machines that are not its cluster's"),
            SignKind::PartManaged { part, by } => write!(f, "{by} manages its {part}"),
            SignKind::SiblingKept { sibling } => write!(f, "{sibling}, made for the same workload, is protected"),
            SignKind::Managed { by } => write!(f, "{by} manages it"),
            SignKind::AddressShared { workload, cluster } => {
                write!(f, "it shares its address with {workload} in cluster {cluster}")
            }
            SignKind::Serving { cluster: Some(cluster) } => write!(f, "it has healthy backends in cluster {cluster}"),
            SignKind::Serving { cluster: None } => f.write_str("it has healthy backends"),
            SignKind::HealthUnknown => f.write_str("it has backends that may be serving"),
            SignKind::NodePort { port, workload, cluster } => {
                write!(f, "it sends traffic to node port {port}, which {workload} in cluster {cluster} holds")
            }
            SignKind::CustomName => {
                f.write_str("a person named or described it, and it was never seen with its Service or Ingress")
            }
            SignKind::Connected => f.write_str("a consumer is connected to it"),
            SignKind::NeededBy { user } => write!(f, "{user} was made from it"),
            SignKind::NamedBy { user } => write!(f, "{user} names it"),
            SignKind::Retargeted => f.write_str("a person has aimed its cluster's firewall rule at other machines"),
            SignKind::Redirects { host } => write!(f, "it redirects to {host}, which takes no backend"),
            SignKind::Mountable { cluster } => write!(f, "a StorageClass of cluster {cluster} could name it"),
            SignKind::Exports => f.write_str("it exports a file system"),
            SignKind::FleetWide => f.write_str("any cluster of its fleet may have its Gateway"),
            SignKind::DnsRecord { name } => write!(f, "the DNS record {name} points at it"),
            SignKind::Imported => f.write_str("an ingress controller has imported it"),
            SignKind::UnreadNeighbour { cluster } => {
                write!(f, "cluster {cluster} in its network could have taken it over, and was not read")
            }
        }?;
        match self.last_seen {
            Some(at) => write!(f, " (last seen on {})", at.strftime("%Y-%m-%d")),
            None => Ok(()),
        }
    }
}
