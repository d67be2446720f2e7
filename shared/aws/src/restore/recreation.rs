//! One resource on its way back.

use serde_json::{Value, json};
use unsnag_cloud::dns::normalised;
use unsnag_cloud::{CloudError, ErrorKind, Restored, await_restored};
use unsnag_core::Remedy;
use uuid::Uuid;

use crate::Aws;
use crate::kinds::Kind;
use crate::wire::{Api, Query, Tree, items, text};

pub(crate) const TOKEN_TAG: &str = "unsnag-restored";

/// One resource on its way back.
pub(crate) struct Recreation<'a> {
    pub aws: &'a Aws,
    pub(crate) old: &'a str,
    pub(crate) saved: &'a Value,
    pub(crate) token: String,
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
        let new = await_restored(&self.aws.client.platform.clock, || self.aws.description(kind, &id)).await?;
        let address = |it: &Value| it["DNSName"].as_str().or(it["publicIp"].as_str()).map(normalised);
        let addresses = address(self.resource()).zip(address(&new));
        let created = Some(id.as_str().into());
        Ok(Restored { created, replaced: addresses.into_iter().chain([(self.old.to_owned(), id)]).collect(), losses })
    }

    pub(crate) fn resource(&self) -> &Value {
        &self.saved["resource"]
    }

    /// The old tags that anyone may write, and the token's.
    pub(crate) fn tags(&self, old: &Value) -> Value {
        let pairs = items(old).iter().map(pair).filter(|(key, _)| !key.starts_with("aws:") && *key != TOKEN_TAG);
        pairs.chain([(TOKEN_TAG, &*self.token)]).map(|(key, value)| json!({"Key": key, "Value": value})).collect()
    }

    /// Fails unless what has the name now is this restoration's own work.
    pub(crate) fn claim(&self, name: &str, its_tags: &Value) -> Result<(), CloudError> {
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
    pub(crate) async fn add(
        &self,
        what: &str,
        query: Query,
        losses: &mut Vec<String>,
    ) -> Result<Option<Value>, CloudError> {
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
pub(crate) fn pair(tag: &Value) -> (&str, &str) {
    let either = |one: &str, other: &str| tag[one].as_str().unwrap_or(text(&tag[other]));
    (either("Key", "key"), either("Value", "value"))
}

pub(crate) fn made(id: &Value) -> Result<String, CloudError> {
    id.as_str()
        .map(str::to_owned)
        .ok_or_else(|| CloudError::new(ErrorKind::Transient, "AWS's answer names nothing that was made"))
}
