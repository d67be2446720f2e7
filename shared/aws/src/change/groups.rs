//! Deletes a security group with the rules elsewhere that name it: all of that, or none.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::Value;
use unsnag_cloud::answers::found;
use unsnag_cloud::{CloudError, ErrorKind};

use super::RuleRef;
use super::detail::by_call;
use crate::Aws;
use crate::restore::authorization;
use crate::wire::{Api, items, text};

/// EC2 can go on seeing a revoked rule for some seconds.
const PAUSES: [Duration; 3] = [Duration::from_millis(500), Duration::from_secs(1), Duration::from_secs(2)];

impl Aws {
    pub(crate) async fn delete_group(&self, id: &str, rules: &[RuleRef], saved: &Value) -> Result<(), CloudError> {
        let deletion = Api::Ec2.ask("DeleteSecurityGroup").with("GroupId", id);
        if rules.is_empty() {
            return self.client.change(&deletion).await;
        }
        let backup = |rule: &RuleRef| items(&saved["named_by"]).iter().find(|it| it["securityGroupRuleId"] == *rule.id);
        let backups: Option<Vec<&Value>> = rules.iter().map(backup).collect();
        let newer = || CloudError::new(ErrorKind::Conflict, "a rule that names it is newer than the backup");
        let mut backups = backups.ok_or_else(newer)?;
        self.client.change(&deletion.clone().with("DryRun", true)).await?;

        let mut revoked = HashSet::new();
        let attempt = async {
            self.revoke_noting(rules, &mut revoked).await?;
            for pause in PAUSES {
                match self.client.change(&deletion).await {
                    Err(error) if error.kind == ErrorKind::Conflict => self.client.platform.clock.sleep(pause).await,
                    result => return result,
                }
            }
            self.client.change(&deletion).await
        };
        let Err(error) = attempt.await else { return Ok(()) };
        if error.kind == ErrorKind::NotFound {
            return Err(error);
        }
        backups.retain(|rule| revoked.contains(text(&rule["securityGroupRuleId"])));
        let lost = self.put_back(backups).await;
        if lost.is_empty() {
            return Err(error);
        }
        let message = format!("{}. These rules named it, and are gone: {}", error.message, lost.join("; "));
        Err(CloudError::new(ErrorKind::Permanent, message).with_hint("`unsnag restore` puts them back"))
    }

    /// Returns those that are still missing, each with why.
    pub(crate) async fn put_back(&self, rules: Vec<&Value>) -> Vec<String> {
        let mut lost = Vec::new();
        for rule in rules {
            let query = authorization(rule);
            let send = || async {
                self.client.limits.turn_to_change(Api::Ec2).await;
                self.client.change(&query).await
            };
            match unsnag_cloud::with_retries(&self.client.platform.clock, 3, send).await {
                // It is there already, or one of its two groups has gone.
                Ok(()) | Err(CloudError { kind: ErrorKind::Conflict | ErrorKind::NotFound, .. }) => {}
                Err(error) => {
                    let (id, group) = (text(&rule["securityGroupRuleId"]), text(&rule["groupId"]));
                    lost.push(format!("{id} of {group} ({})", error.message));
                }
            }
        }
        lost
    }

    pub(crate) async fn revoke(&self, rules: &[RuleRef]) -> Result<(), CloudError> {
        self.revoke_noting(rules, &mut HashSet::new()).await
    }

    /// Adds to `revoked` the ids of those that may have gone.
    async fn revoke_noting<'a>(&self, rules: &'a [RuleRef], revoked: &mut HashSet<&'a str>) -> Result<(), CloudError> {
        for (at, ((group, egress), ids)) in by_call(rules).into_iter().enumerate() {
            if at > 0 {
                self.client.limits.turn_to_change(Api::Ec2).await;
            }
            let action = if egress { "RevokeSecurityGroupEgress" } else { "RevokeSecurityGroupIngress" };
            // By id: a rule that is given by its properties may match nothing, and still succeed.
            let query = Api::Ec2.ask(action).with("GroupId", group).each("SecurityGroupRuleId", &ids);
            let result = self.client.change(&query).await;
            if !matches!(result, Err(CloudError { kind: ErrorKind::Forbidden, .. })) {
                revoked.extend(ids);
            }
            // The other group may be going too. If a rule stayed, the deletion or the read-back shows it.
            found(result)?;
        }
        Ok(())
    }
}
