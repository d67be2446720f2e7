//! One finding, as the report gives it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unsnag_cloud::text;
use unsnag_core::{ClusterId, ClusterRef, Finding, Life, Owner, Reason, ResourceId, Scope, Text, Verdict};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FindingReport {
    pub cloud: Text,
    pub id: ResourceId,
    pub kind: Text,
    pub name: Text,
    pub verdict: Verdict,
    pub reason: String,
    pub monthly_usd: f64,
    /// All its steps are done.
    pub resolved: bool,
    pub link: Option<Text>,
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
    pub workload: Option<Text>,
    pub scope_id: Option<Text>,
    pub region: Option<Text>,
    pub network: Option<Text>,
    /// Only ever the cloud's word, never a first sighting.
    pub created: Option<Timestamp>,
    /// When it was read, such as `30d`.
    pub age: Option<Text>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClusterReport {
    pub id: ClusterId,
    pub name: Text,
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
            cloud: scope.cloud.as_str().into(),
            id: finding.id.clone(),
            kind: finding.kind.clone(),
            name: finding.name.clone(),
            verdict: finding.verdict,
            reason: finding.reason.to_string(),
            monthly_usd: (finding.monthly_usd * 100.0).round() / 100.0,
            resolved: false,
            link: finding.link.clone(),
            advice: finding.advice.to_vec(),
            command: None,
            until: finding.until,
            signs: finding.signs.iter().map(ToString::to_string).collect(),
            unproven: finding.unproven,
            unjudged: unjudged && finding.verdict == Verdict::Kept,
            chain: Some(finding.chain.clone()),
            cluster: finding.cluster.as_ref().map(ClusterReport::new),
            owner: finding.owner.clone(),
            workload: finding.workload_name.clone(),
            scope_id: Some(scope.root.as_str().into()),
            region: scope.region.as_deref().or(location_in(finding.id.as_str())).map(Into::into),
            network: finding.network.clone(),
            created: finding.created,
            age: finding.created.map(|created| text::rounded(read.duration_since(created)).into()),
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
