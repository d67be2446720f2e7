//! Creates a deleted resource again from its backup, under its old name.

use async_trait::async_trait;
use serde_json::Value;
use unsnag_cloud::answers::found;
use unsnag_cloud::{CloudError, ErrorKind, OperationState, Restored, Restorer, Reversal, await_restored, dns};
use unsnag_core::Remedy;
use uuid::Uuid;

use crate::change::follow;
use crate::client::Api;
use crate::error::needing;
use crate::kind::Kind;
use crate::link::Link;
use crate::{Client, disks};

/// What Google sets, and a create call must not.
const OUTPUT_ONLY: &str = "id kind creationTimestamp selfLink selfLinkWithId region zone status users usedBy size \
    fingerprint labelFingerprint warnings serviceName pscConnectionId pscConnectionStatus routeStatus routeType \
    expireTime subjectAlternativeNames connectedEndpoints pscServiceAttachmentId";
/// Only a call of their own attaches these, so what is created anew has neither.
const SECURITY_POLICIES: [&str; 2] = ["securityPolicy", "edgeSecurityPolicy"];

#[async_trait]
impl Restorer for Client {
    fn reversal(&self, remedy: &Remedy, saved: &Value) -> Option<Reversal> {
        let link = Link::parse(remedy.target.as_str())?;
        let (kind, text) = (link.kind()?, |field: &str| saved[field].as_str().unwrap_or_default());
        let (loss, possible) = match kind {
            Kind::Address if text("addressType") != "INTERNAL" => {
                (Some(format!("the address {}", text("address"))), false)
            }
            Kind::Certificate if text("type") != "MANAGED" => {
                (Some("its private key, which Google never gives out".to_owned()), false)
            }
            Kind::ForwardingRule => {
                (Some(format!("its address {}, unless that is still reserved", text("IPAddress"))), true)
            }
            Kind::EndpointGroup | Kind::InstanceGroup => {
                (Some("its members, which the controller added".to_owned()), true)
            }
            Kind::ServiceAttachment => {
                (Some("its consumers' connections, which they must make again".to_owned()), true)
            }
            _ => (None, true),
        };
        Some(Reversal {
            summary: format!("recreate {} {}", kind.word(), link.name),
            losses: loss.into_iter().chain(lost_policies(saved)).collect(),
            possible,
        })
    }

    async fn restore(&self, remedy: &Remedy, saved: &Value, token: Uuid) -> Result<Restored, CloudError> {
        let unusable = || CloudError::new(ErrorKind::Permanent, "the backup does not hold it");
        let link = Link::parse(remedy.target.as_str()).ok_or_else(unusable)?;
        let (kind, mut body) = link.kind().zip(saved.as_object().cloned()).ok_or_else(unusable)?;
        body.retain(|name, _| OUTPUT_ONLY.split_whitespace().chain(SECURITY_POLICIES).all(|field| field != name));
        if kind == Kind::Disk {
            disks::from_snapshot(&mut body)?;
        }
        let mut losses = Vec::new();
        if kind == Kind::ForwardingRule && !self.is_reserved(&link, &saved["IPAddress"]).await? {
            body.remove("IPAddress");
        }
        if let Some(Value::Array(instances)) = body.get_mut("instances") {
            for instance in std::mem::take(instances) {
                let Some(path) = instance.as_str().and_then(Link::parse) else { continue };
                match found(self.get::<Value>(Api::Compute, &path.to_string()).await)? {
                    Some(_) => instances.push(instance),
                    None => losses.push(format!("instance {}, which no longer exists", path.name)),
                }
            }
        }

        let collection = format!("projects/{}/{}/{}", link.project, link.place, link.collection);
        let accepted = self.post(Api::Compute, &collection, &body.into(), Some(token)).await;
        let accepted = accepted.map_err(needing(&kind.permission(&link.place, "create")))?;
        let operation = link.sibling("operations", accepted["name"].as_str().unwrap_or_default()).to_string().into();
        let ended =
            || async { Ok(Some(follow(self, &operation).await?).filter(|it| !matches!(it, OperationState::Running))) };
        if let OperationState::Failed(error) = await_restored(&self.platform.clock, ended).await? {
            return Err(CloudError { kind: ErrorKind::Permanent, ..error });
        }
        let new: Value = self.get(Api::Compute, &link.to_string()).await?;
        let address = |json: &Value| {
            Some(dns::normalised(json["IPAddress"].as_str().or(json["address"].as_str())?.split('/').next()?))
        };
        Ok(Restored {
            created: Some(link.id()),
            losses,
            replaced: address(saved).zip(address(&new)).into_iter().collect(),
        })
    }
}

fn lost_policies(saved: &Value) -> impl Iterator<Item = String> {
    let names = SECURITY_POLICIES.into_iter().filter_map(|field| saved[field].as_str()?.rsplit('/').next());
    let names = names.filter(|name| !name.is_empty());
    names.map(|name| format!("its Cloud Armor policy {name}: it is unprotected until you attach that again"))
}

impl Client {
    async fn is_reserved(&self, rule: &Link, number: &Value) -> Result<bool, CloudError> {
        let mut reserved = false;
        let read_request = |page: Value| {
            reserved |= page["items"].as_array().into_iter().flatten().any(|address| address["address"] == *number);
            Ok(())
        };
        self.each_page(Api::Compute, &format!("projects/{}/{}/addresses", rule.project, rule.place), read_request)
            .await?;
        Ok(reserved)
    }
}
