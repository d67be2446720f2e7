//! One finding, as the report gives it.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unsnag_cloud::text;
use unsnag_core::{ClusterId, ClusterRef, Finding, Life, Owner, Reason, ResourceId, Scope, Verdict};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FindingReport {
    pub cloud: String,
    pub id: ResourceId,
    pub kind: String,
    pub name: String,
    pub verdict: Verdict,
    pub reason: String,
    pub monthly_usd: f64,
    /// All its steps are done.
    pub resolved: bool,
    pub link: Option<Arc<str>>,
    pub advice: Vec<String>,
    /// The `unsnag` command that acts on its chain and on no other, where this run did not.
    pub command: Option<String>,
    /// Before this it cannot be deleted.
    pub until: Option<Timestamp>,
    /// The signs that someone else uses it.
    #[serde(default)]
    pub signs: Vec<String>,
    /// `--suspects` takes it.
    #[serde(default)]
    pub unproven: bool,
    /// It is kept because it could not be judged, so it may be a leak.
    #[serde(default)]
    pub unjudged: bool,
    /// The head of its chain, which may be itself.
    pub chain: Option<ResourceId>,
    pub cluster: Option<ClusterReport>,
    /// Set for what Kubernetes made.
    pub owner: Option<Owner>,
    /// `namespace/name`.
    pub workload: Option<String>,
    pub scope_id: Option<String>,
    pub region: Option<String>,
    pub network: Option<String>,
    /// Only ever the cloud's word, never a first sighting.
    pub created: Option<Timestamp>,
    /// When it was read, such as `30d`.
    pub age: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClusterReport {
    pub id: ClusterId,
    pub name: String,
    pub state: ClusterStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClusterStatus {
    Living,
    Deleting,
    Gone,
    Unknown,
}

impl FindingReport {
    /// `read` is when the scope was read.
    pub fn new(finding: &Finding, scope: &Scope, read: Timestamp) -> Self {
        let unjudged = matches!(
            finding.reason,
            Reason::ServicesUnread { .. }
                | Reason::VolumesUnread { .. }
                | Reason::Successor { .. }
                | Reason::BehindGap { .. }
                | Reason::ClusterDeleting { .. }
                | Reason::TooYoung
                | Reason::InCycle
        );
        Self {
            cloud: scope.cloud.clone(),
            id: finding.id.clone(),
            kind: finding.kind.clone(),
            name: finding.name.clone(),
            verdict: finding.verdict,
            reason: finding.reason.to_string(),
            monthly_usd: (finding.monthly_usd * 100.0).round() / 100.0,
            resolved: false,
            link: finding.link.clone(),
            advice: finding.advice.clone(),
            command: None,
            until: finding.until,
            signs: finding.signs.iter().map(ToString::to_string).collect(),
            unproven: finding.unproven,
            unjudged: unjudged && finding.verdict == Verdict::Kept,
            chain: Some(finding.chain.clone()),
            cluster: finding.cluster.as_ref().map(ClusterReport::new),
            owner: finding.owner.clone(),
            workload: finding.workload_name.clone(),
            scope_id: Some(scope.root.clone()),
            region: scope.region.as_deref().or(location_in(finding.id.as_str())).map(str::to_owned),
            network: finding.network.clone(),
            created: finding.created,
            age: finding.created.map(|created| text::rounded(read.duration_since(created))),
        }
    }

    /// The id of its chain's head. In a report from before chains were given, each finding is its own.
    pub fn head(&self) -> &ResourceId {
        self.chain.as_ref().unwrap_or(&self.id)
    }

    /// The kind and name.
    pub fn label(&self) -> String {
        format!("{} {}", self.kind, self.name)
    }

    pub fn is_open(&self) -> bool {
        self.verdict != Verdict::Kept && !self.resolved
    }
}

impl ClusterReport {
    fn new(cluster: &ClusterRef) -> Self {
        let state = match cluster.life {
            Life::Living => ClusterStatus::Living,
            Life::Deleting => ClusterStatus::Deleting,
            Life::Gone(_) => ClusterStatus::Gone,
            Life::Unknown => ClusterStatus::Unknown,
        };
        Self { id: cluster.id.clone(), name: cluster.name.clone(), state }
    }
}

/// Where a scope spans regions, ids are paths that name theirs.
fn location_in(path: &str) -> Option<&str> {
    path.split('/').skip(2).skip_while(|segment| !["regions", "zones"].contains(segment)).nth(1)
}
