//! Creates a deleted resource again from its backup, under its old name and with a new id.
//!
//! None of these calls takes a token, so it goes into a tag. That tells a repeat's own work from a namesake.

mod balancers;
mod classic;
mod groups;

use std::collections::BTreeMap;

use async_trait::async_trait;
use serde_json::{Value, json};
use unsnag_core::Remedy;
use unsnag_engine::{CloudError, ErrorKind, Restored, Restorer, Reversal, await_restored};
use uuid::Uuid;

use crate::Aws;
use crate::change::kind_of;
use crate::id::Kind;
use crate::wire::{Api, Query, Tree, items, text};
pub(crate) use groups::authorization;

const TOKEN_TAG: &str = "unsnag-restored";

/// One resource on its way back.
struct Revival<'a> {
    aws: &'a Aws,
    old: &'a str,
    saved: &'a Value,
    token: String,
}

#[async_trait]
impl Restorer for Aws {
    fn reversal(&self, remedy: &Remedy, saved: &Value) -> Option<Reversal> {
        let (kind, resource) = (Kind::of(remedy.target.as_str())?, &saved["resource"]);
        let names = ["LoadBalancerName", "TargetGroupName", "groupName", "publicIp"];
        let name = names.iter().find_map(|field| resource[field].as_str()).unwrap_or(remedy.target.as_str());
        let host = format!("its DNS name {}", text(&resource["DNSName"]));
        let losses = match kind {
            Kind::ClassicBalancer => vec![host, "its instances, which the controller registered".to_owned()],
            Kind::Balancer => vec![host],
            Kind::TargetGroup => vec!["its targets, which the controller registered".to_owned()],
            Kind::Interface => vec!["the interface, whose instance is gone".to_owned()],
            Kind::Address => vec![format!("the address {name}, if another account has been given it")],
            _ => Vec::new(),
        };
        Some(Reversal {
            summary: format!("recreate {} {name}", kind.word()),
            losses,
            possible: kind != Kind::Interface,
        })
    }

    async fn restore(&self, remedy: &Remedy, saved: &Value, token: Uuid) -> Result<Restored, CloudError> {
        let (kind, old) = (kind_of(remedy)?, remedy.target.as_str());
        let revival = Revival { aws: self, old, saved, token: token.to_string() };
        let (id, losses) = match kind {
            Kind::ClassicBalancer => revival.classic().await?,
            Kind::Balancer => revival.balancer().await?,
            Kind::TargetGroup => revival.target_group().await?,
            Kind::Group => revival.group().await?,
            Kind::Rule => return revival.rule().await,
            Kind::Address => revival.address().await?,
            _ => return Err(CloudError::new(ErrorKind::Lasting, "it cannot come back")),
        };
        await_restored(&self.client.platform.clock, || self.description(kind, &id)).await?;
        Ok(Restored { created: Some(id.as_str().into()), replaced: BTreeMap::from([(old.to_owned(), id)]), losses })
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
            [] => Ok((count > 0).then(|| format!("got back {} naming it", unsnag_engine::text::count(count, "rule")))),
            lost => {
                Err(CloudError::new(ErrorKind::Conflict, format!("these rules are still gone: {}", lost.join("; "))))
            }
        }
    }
}

/// The new id, and what could not be brought back.
type Revived = Result<(String, Vec<String>), CloudError>;

impl Revival<'_> {
    fn resource(&self) -> &Value {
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
            ErrorKind::Lasting,
            format!("something else has the name {name} now, and is left as it is"),
        ))
    }

    async fn make(&self, query: Query) -> Result<Value, CloudError> {
        self.aws.client.limits.turn_to_change(Kind::of(self.old).map_or(Api::Ec2, Kind::api)).await;
        Ok(self.aws.client.send::<Tree>(&query).await?.0)
    }

    /// Adds a part. What AWS will never take is a loss, and the rest of the resource still comes back.
    async fn add(&self, what: &str, query: Query, losses: &mut Vec<String>) -> Result<Option<Value>, CloudError> {
        match self.make(query).await {
            Ok(answer) => Ok(Some(answer)),
            // An earlier attempt added it.
            Err(error) if error.kind == ErrorKind::Conflict => Ok(None),
            Err(error) if matches!(error.kind, ErrorKind::Lasting | ErrorKind::NotFound) => {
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

fn made(id: &Value) -> Result<String, CloudError> {
    id.as_str()
        .map(str::to_owned)
        .ok_or_else(|| CloudError::new(ErrorKind::Passing, "AWS's answer names nothing that was made"))
}
