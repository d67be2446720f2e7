//! Creates a deleted resource again from its backup, under its old name and with a new id.
//!
//! None of these calls takes a token, so it goes into a tag. That tells a repeat's own work from a namesake.

mod balancers;
mod classic;
mod groups;
pub(crate) mod recreation;

use async_trait::async_trait;
use serde_json::Value;
use unsnag_cloud::{CloudError, ErrorKind, Restored, Restorer, Reversal};
use unsnag_core::Remedy;
use uuid::Uuid;

use crate::Aws;
use crate::kinds::KINDS;
use crate::wire::{items, text};

pub(crate) use groups::authorization;

#[async_trait]
impl Restorer for Aws {
    fn reversal(&self, remedy: &Remedy, saved: &Value) -> Option<Reversal> {
        KINDS.of(remedy).ok()?.reversal(remedy, saved)
    }

    async fn restore(&self, remedy: &Remedy, saved: &Value, token: Uuid) -> Result<Restored, CloudError> {
        KINDS.of(remedy)?.restore(self, remedy, saved, token).await
    }

    fn merge(&self, saved: &mut Value, earlier: &Value) {
        let is_known = |rule: &Value, rules: &[Value]| {
            rules.iter().any(|known| known["groupId"] == rule["groupId"] && groups::is_same(known, rule))
        };
        if let Some(Value::Array(rules)) = saved.get_mut("named_by") {
            let missing: Vec<Value> =
                items(&earlier["named_by"]).iter().filter(|it| !is_known(it, rules)).cloned().collect();
            rules.extend(missing);
        }
    }

    /// The rules that name a group are revoked before it is deleted.
    async fn roll_back(&self, saved: &Value) -> Result<Option<String>, CloudError> {
        let mut missing = Vec::new();
        for rule in items(&saved["named_by"]) {
            if !self.rules_in(text(&rule["groupId"])).await?.iter().any(|present| groups::is_same(present, rule)) {
                missing.push(rule);
            }
        }
        let count = missing.len();
        match &self.put_back(missing).await[..] {
            [] => Ok((count > 0).then(|| format!("got back {} naming it", unsnag_cloud::text::count(count, "rule")))),
            lost => {
                Err(CloudError::new(ErrorKind::Conflict, format!("these rules are still gone: {}", lost.join("; "))))
            }
        }
    }
}
