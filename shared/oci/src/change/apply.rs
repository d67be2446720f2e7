//! Saving, sending, following and reading back each change.

use reqwest::Method;
use serde_json::{Value, json};
use unsnag_cloud::answers::found;
use unsnag_cloud::{CloudError, ErrorKind, OperationState, Snapshot};
use unsnag_core::{Cause, OperationId, Presence};
use uuid::Uuid;

use super::{Change, STAND_IN_SUFFIX, STAND_IN_TAG};
use crate::Client;
use crate::balancer::{Balancer, Flavour, Part};
use crate::client::{Conditions, Route};
use crate::error::needing;
use crate::kind::Kind;
use crate::kinds::{INSTANCE_CONFIGURATION, INSTANCE_POOL, NSG, SECURITY_LIST, SUBNET};
use crate::model::Item;
use crate::work_request::WorkRequest;

impl Change {
    /// The resource that is read before and after, and whose etag covers the change.
    fn holder(&self) -> Result<(&'static Kind, Route), CloudError> {
        let (kind, id) = match self {
            Self::Delete { kind, id } => {
                (Kind::named(kind).ok_or_else(|| CloudError::unknown_change(&format!("delete a {kind}")))?, id)
            }
            Self::DeletePart { flavour, balancer, .. } | Self::CreateListener { flavour, balancer, .. } => {
                (flavour.kind(), balancer)
            }
            Self::RemoveRule { group, .. } => (&NSG, group),
            Self::Detach { subnet, .. } | Self::Swap { subnet, .. } => (&SUBNET, subnet),
            Self::CreateStandIn { configuration: list, .. } if Kind::of_id(list) == Some(&SECURITY_LIST) => {
                (&SECURITY_LIST, list)
            }
            Self::CreateStandIn { configuration, .. } => (&INSTANCE_CONFIGURATION, configuration),
            Self::Repoint { pool, .. } => (&INSTANCE_POOL, pool),
        };
        Ok((kind, kind.one(id)))
    }

    pub(crate) async fn save(&self, client: &Client) -> Result<Snapshot, CloudError> {
        let (kind, route) = self.holder()?;
        let reply = client.read(&route, &[]).await.map_err(needing(&kind.grant("read")))?;
        let mut configuration = reply.json()?;
        if let Some(group) = configuration.as_object_mut().filter(|_| *kind == NSG) {
            group.insert(
                "securityRules".to_owned(),
                client.list::<Value>(&route.join("securityRules"), &[]).await?.into(),
            );
        }
        Ok(Snapshot { configuration, version: reply.header("etag") })
    }

    pub(crate) async fn send(
        &self,
        client: &Client,
        snapshot: &Snapshot,
        token: Uuid,
    ) -> Result<Option<OperationId>, CloudError> {
        let (kind, holder) = self.holder()?;
        let unchanged = Conditions { etag: snapshot.version.as_deref(), retry_token: None };
        let once = Conditions { retry_token: Some(token), ..unchanged };
        let saved = &snapshot.configuration;
        let (method, route, body, conditions) = match self {
            Self::Delete { .. } => (Method::DELETE, holder, None, unchanged),
            Self::DeletePart { flavour, balancer, part } => {
                (Method::DELETE, part.route(*flavour, balancer), None, unchanged)
            }
            Self::CreateListener { body, .. } => (Method::POST, holder.join("listeners"), Some(body.clone()), once),
            Self::RemoveRule { rule, .. } => {
                let route = holder.join("actions").join("removeSecurityRules");
                (Method::POST, route, Some(json!({"securityRuleIds": [rule]})), Conditions::default())
            }
            Self::Detach { list, instead, added, .. } => {
                (Method::PUT, holder, Some(without(saved, list, instead, added)?), unchanged)
            }
            Self::Swap { list, stand_in: Some(stand_in), .. } => {
                let others = lists_of(saved).filter(|id| id != list && id != stand_in);
                let lists = Vec::from_iter(others.chain([stand_in.as_str()]));
                (Method::PUT, holder, Some(json!({"securityListIds": lists})), unchanged)
            }
            Self::Swap { .. } => return Err(changed("the stand-in")),
            Self::CreateStandIn { .. } => {
                (Method::POST, kind.all(), Some(stand_in(kind, saved)), Conditions { etag: None, ..once })
            }
            Self::Repoint { from, to: Some(to), .. } if saved["instanceConfigurationId"] == **from => {
                (Method::PUT, holder, Some(json!({"instanceConfigurationId": to})), unchanged)
            }
            Self::Repoint { .. } => return Err(changed("the pool")),
        };
        let reply =
            client.change(method, &route, body.as_ref(), conditions).await.map_err(needing(&kind.grant("manage")))?;
        Ok(reply.header("opc-work-request-id").filter(|_| flavour_of(kind).is_some()).map(Into::into))
    }

    pub(crate) async fn follow(&self, client: &Client, operation: &OperationId) -> Result<OperationState, CloudError> {
        let Some(flavour) = flavour_of(self.holder()?.0) else { return Ok(OperationState::Succeeded) };
        let mut request: WorkRequest = client.get(&WorkRequest::route(flavour, operation.as_str())).await?;
        if request.is_running() {
            return Ok(OperationState::Running);
        } else if request.succeeded() {
            return Ok(OperationState::Succeeded);
        }
        found(request.load_errors(client, flavour).await)?;
        let kind = if request.cause() == Cause::Passing { ErrorKind::Transient } else { ErrorKind::Permanent };
        Ok(OperationState::Failed(CloudError::new(kind, request.account())))
    }

    pub(crate) async fn is_done(&self, client: &Client) -> Result<bool, CloudError> {
        let (kind, holder) = self.holder()?;
        let has = async |part: &Part| Ok(found(client.get::<Balancer>(&holder).await)?.is_some_and(|it| it.has(part)));
        match self {
            Self::Delete { .. } => Ok(found(client.get::<Item>(&holder).await)?.is_none_or(|item| item.is_gone())),
            Self::DeletePart { part, .. } => has(part).await.map(|has| !has),
            Self::CreateListener { name, .. } => has(&Part::Listener(name.clone())).await,
            Self::RemoveRule { rule, .. } => {
                let rules = found(client.list::<Item>(&holder.clone().join("securityRules"), &[]).await)?;
                Ok(rules.iter().flatten().all(|it| it.id != *rule))
            }
            Self::Detach { list, .. } | Self::Swap { list, .. } => {
                let subnet = found(client.get::<Value>(&holder).await)?;
                Ok(subnet.is_none_or(|it| it["lifecycleState"] != "UPDATING" && !lists_of(&it).any(|id| id == list)))
            }
            Self::CreateStandIn { configuration, compartment } => {
                let all: Vec<Item> = client.list(&kind.all(), &[("compartmentId", compartment)]).await?;
                let mut ready = all.iter().filter(|it| it.presence() == Presence::Settled && !it.is_gone());
                Ok(ready.any(|it| it.tag(STAND_IN_TAG) == Some(configuration)))
            }
            Self::Repoint { from, .. } => {
                Ok(found(client.get::<Value>(&holder).await)?
                    .is_none_or(|pool| pool["instanceConfigurationId"] != **from))
            }
        }
    }
}

fn flavour_of(kind: &Kind) -> Option<Flavour> {
    Flavour::BOTH.into_iter().find(|flavour| flavour.kind() == kind)
}

fn changed(what: &str) -> CloudError {
    CloudError::new(ErrorKind::Conflict, format!("{what} changed after it was read"))
}

fn lists_of(subnet: &Value) -> impl Iterator<Item = &str> {
    subnet["securityListIds"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// The update that takes one list off the subnet as it was just read.
fn without(subnet: &Value, list: &str, instead: &Option<Vec<String>>, added: &[String]) -> Result<Value, CloudError> {
    let others: Vec<&str> = lists_of(subnet).filter(|id| *id != list).collect();
    let added = added.iter().map(String::as_str).filter(|id| !others.contains(id));
    match instead {
        _ if !others.is_empty() => Ok(json!({"securityListIds": Vec::from_iter(others.iter().copied().chain(added))})),
        Some(instead) => Ok(json!({"securityListIds": instead})),
        None => Err(changed("the subnet")),
    }
}

fn stand_in(kind: &Kind, original: &Value) -> Value {
    let name = original["displayName"].as_str().unwrap_or_default();
    // Tag defaults may require the defined tags. Oracle's own are set anew.
    let mut defined = original["definedTags"].as_object().cloned().unwrap_or_default();
    defined.remove("Oracle-Tags");
    let mut copy = json!({
        "compartmentId": original["compartmentId"],
        "displayName": format!("{}{STAND_IN_SUFFIX}", name.chars().take(200).collect::<String>()),
        "freeformTags": {STAND_IN_TAG: original["id"]},
        "definedTags": defined,
    });
    if *kind == SECURITY_LIST {
        for field in ["vcnId", "ingressSecurityRules", "egressSecurityRules"] {
            copy[field] = original[field].clone();
        }
    } else {
        (copy["source"], copy["instanceDetails"]) = ("NONE".into(), original["instanceDetails"].clone());
    }
    copy
}
