//! What the planner returns.

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::Timestamp;

use crate::verdict::Verdict;
use crate::{Blocked, ClusterRef, Owner, Reason, Remedy, ResourceId, Sign, SignKind, Text, ThinVec};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    pub findings: Vec<Finding>,
    /// Each step comes after its predecessors.
    pub steps: Vec<Step>,
    pub blocked: Vec<Blocked>,
    /// When time alone will change the verdict on a resource.
    pub look_again: Vec<(ResourceId, Timestamp)>,
    /// The conditions seen, for [`crate::Memory::watch`].
    pub watching: BTreeSet<(Watch, String)>,
    /// By the resource's identity.
    pub signs_to_remember: BTreeSet<(String, SignKind)>,
    /// The identities of the resources with custom names whose workloads were there.
    pub with_workload: BTreeSet<String>,
}

impl Plan {
    /// Takes back the approval of whatever shows a sign of use that the plan which the operator saw did not.
    pub fn void_approvals_since(&mut self, seen: &Self) {
        let known: HashMap<&ResourceId, &[Sign]> = seen.findings.iter().map(|it| (&it.id, &*it.signs)).collect();
        let has_new_sign = |finding: &&Finding| {
            let known = known.get(&finding.id).copied().unwrap_or_default();
            finding.signs.iter().any(|sign| !known.iter().any(|old| old.covers(sign)))
        };
        let void: HashSet<&ResourceId> = self.findings.iter().filter(has_new_sign).map(|it| &it.id).collect();
        for step in self.steps.iter_mut().filter(|step| void.contains(&step.finding)) {
            (step.approved, step.is_part) = (false, false);
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub id: ResourceId,
    pub aliases: ThinVec<String>,
    pub kind: Text,
    pub name: Text,
    pub verdict: Verdict,
    pub reason: Reason,
    /// The signs of use that weighed on the verdict. The reason lists them too.
    pub signs: ThinVec<Sign>,
    /// Before this it cannot be deleted.
    pub until: Option<Timestamp>,
    /// It is suspect only for want of proof, shows no sign of use, and nothing is lost with it.
    pub unproven: bool,
    /// The head of its chain, which may be itself.
    pub chain: ResourceId,
    pub owner: Option<Owner>,
    pub cluster: Option<ClusterRef>,
    /// `namespace/name`.
    pub workload_name: Option<Text>,
    pub network: Option<Text>,
    pub created: Option<Timestamp>,
    pub monthly_usd: f64,
    pub link: Option<Text>,
    pub advice: ThinVec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub remedy: Remedy,
    /// Indexes of the steps that must end first.
    pub after: Vec<usize>,
    /// The finding that it serves.
    pub finding: ResourceId,
    pub verdict: Verdict,
    /// The operator named that finding.
    pub approved: bool,
    /// It removes a part, which an approval of the whole covers.
    pub is_part: bool,
    /// Steps of one chain count once against the caps.
    pub chain: String,
    /// Another operation is running on the target.
    pub target_busy: bool,
    /// The step is done only when these are gone too.
    pub attachments: Vec<ResourceId>,
    pub permission: Permission,
}

/// A condition that must last before it counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Watch {
    /// Stands in for a creation time that the cloud does not give.
    Exists,
    ServiceMissing,
    Idle,
    Leaving,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permission {
    Granted,
    NeedsApproval,
    /// The mode allows no change.
    Withheld,
}
