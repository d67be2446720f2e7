//! Creates a deleted resource again from its backup, under its old name and with a new id.
//!
//! None of these calls takes a token, so it goes into a tag. That tells a repeat's own work from a namesake.

mod balancers;
mod classic;
mod groups;

use std::collections::BTreeMap;

use async_trait::async_trait;
use serde_json::{Value, json};
use unsnag_cloud::{CloudError, ErrorKind, Restored, Restorer, Reversal, await_restored};
use unsnag_core::Remedy;
use uuid::Uuid;

use crate::Aws;
use crate::kinds::{KINDS, Kind};
use crate::wire::{Api, Query, Tree, items, text};
pub(crate) use groups::authorization;

const TOKEN_TAG: &str = "unsnag-restored";

/// One resource on its way back.
pub(crate) struct Recreation<'a> {
    pub aws: &'a Aws,
    old: &'a str,
    saved: &'a Value,
    token: String,
}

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

/// The new id, and what could not be brought back.
pub(crate) type Recreated = Result<(String, Vec<String>), CloudError>;

impl<'a> Recreation<'a> {
    pub(crate) fn new(aws: &'a Aws, remedy: &'a Remedy, saved: &'a Value, token: Uuid) -> Self {
        Self { aws, old: remedy.target.as_str(), saved, token: token.to_string() }
    }

    /// Waits until a read shows what was made.
    pub(crate) async fn confirm(&self, (id, losses): (String, Vec<String>)) -> Result<Restored, CloudError> {
        let kind = Kind::of(self.old).ok_or_else(|| CloudError::unknown_change("restore it"))?;
        await_restored(&self.aws.client.platform.clock, || self.aws.description(kind, &id)).await?;
        let created = Some(id.as_str().into());
        Ok(Restored { created, replaced: BTreeMap::from([(self.old.to_owned(), id)]), losses })
    }

    pub(crate) fn resource(&self) -> &Value {
        &self.saved["resource"]
    }

    /// The old tags that anyone may write, and the token's.
    fn tags(&self, old: &Value) -> Value {
        let pairs = items(old).iter().map(pair).filter(|(key, _)| !key.starts_with("aws:") && *key != TOKEN_TAG);
        pairs.chain([(TOKEN_TAG, &*self.token)]).map(|(key, value)| json!({"Key": key, "Value": value})).collect()
    }

    /// Fails unless what has the name now is this restoration's own work.
    fn claim(&self, name: &str, its_tags: &Value) -> Result<(), CloudError> {
        if items(its_tags).iter().map(pair).any(|tag| tag == (TOKEN_TAG, &self.token)) {
            return Ok(());
        }
        Err(CloudError::new(
            ErrorKind::Permanent,
            format!("something else has the name {name} now, and is left as it is"),
        ))
    }

    pub(crate) async fn make(&self, query: Query) -> Result<Value, CloudError> {
        self.aws.client.limits.turn_to_change(Kind::of(self.old).map_or(Api::Ec2, Kind::api)).await;
        Ok(self.aws.client.send::<Tree>(&query).await?.0)
    }

    /// Adds a part. What AWS will never take is a loss, and the rest of the resource still comes back.
    async fn add(&self, what: &str, query: Query, losses: &mut Vec<String>) -> Result<Option<Value>, CloudError> {
        match self.make(query).await {
            Ok(answer) => Ok(Some(answer)),
            // An earlier attempt added it.
            Err(error) if error.kind == ErrorKind::Conflict => Ok(None),
            Err(error) if matches!(error.kind, ErrorKind::Permanent | ErrorKind::NotFound) => {
                losses.push(format!("{what}: {error}"));
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }
}

/// A tag as either service spells it.
fn pair(tag: &Value) -> (&str, &str) {
    let either = |one: &str, other: &str| tag[one].as_str().unwrap_or(text(&tag[other]));
    (either("Key", "key"), either("Value", "value"))
}

pub(crate) fn made(id: &Value) -> Result<String, CloudError> {
    id.as_str()
        .map(str::to_owned)
        .ok_or_else(|| CloudError::new(ErrorKind::Transient, "AWS's answer names nothing that was made"))
}
