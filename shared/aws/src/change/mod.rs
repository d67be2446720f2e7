//! The one change that unsnag makes on AWS: deleting a resource, and never its namesake.

mod backup;
mod groups;
mod lookup;
mod offer;

use std::collections::BTreeMap;

use serde_json::Value;
use unsnag_core::{Action, Remedy};
use unsnag_engine::{CloudError, ErrorKind};

pub(crate) use lookup::Batchers;
pub(crate) use offer::{Detail, RuleRef};

use crate::Aws;
use crate::id::{Kind, tail};
use crate::wire::{absent, text};

impl Aws {
    pub(crate) async fn delete(&self, remedy: &Remedy, saved: &Value) -> Result<(), CloudError> {
        let (id, kind, detail) = (remedy.target.as_str(), kind_of(remedy)?, Detail::of(remedy)?);
        let ask = |action| kind.api().ask(action);
        let query = match kind {
            _ if remedy.action != Action::Delete => return Err(CloudError::unknown_change(&remedy.summary)),
            Kind::ClassicBalancer => {
                // The call takes only a name, so the creation time is compared as late as can be.
                self.target_of(remedy).await?.ok_or_else(|| absent(id))?;
                ask("DeleteLoadBalancer").with("LoadBalancerName", tail(id))
            }
            Kind::Balancer => ask("DeleteLoadBalancer").with("LoadBalancerArn", id),
            Kind::TargetGroup => ask("DeleteTargetGroup").with("TargetGroupArn", id),
            Kind::Group => return self.delete_group(id, &detail.rules, saved).await,
            Kind::Rule => return self.revoke(&detail.rules).await,
            // AWS refuses this while it is attached, and it is never detached first.
            Kind::Interface => ask("DeleteNetworkInterface").with("NetworkInterfaceId", id),
            Kind::Address => {
                // In a default VPC this call would take the address from whatever has just been given it.
                if !text(&self.target_of(remedy).await?.ok_or_else(|| absent(id))?["associationId"]).is_empty() {
                    return Err(CloudError::new(ErrorKind::Conflict, "it is in use again"));
                }
                ask("ReleaseAddress").with("AllocationId", id).with_any("NetworkBorderGroup", detail.border_group)
            }
            Kind::Instance | Kind::Subnet | Kind::Vpc | Kind::Gateway => {
                return Err(CloudError::unknown_change(&remedy.summary));
            }
        };
        self.client.change(&query).await
    }
}

/// One call takes the rules of one group in one direction.
fn by_call(rules: &[RuleRef]) -> BTreeMap<(&str, bool), Vec<&str>> {
    let mut calls: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for rule in rules {
        calls.entry((rule.group.as_str(), rule.egress)).or_default().push(rule.id.as_str());
    }
    calls
}

pub(crate) fn kind_of(remedy: &Remedy) -> Result<Kind, CloudError> {
    Kind::of(remedy.target.as_str()).ok_or_else(|| CloudError::unknown_change(&remedy.summary))
}
