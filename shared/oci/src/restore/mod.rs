//! Undoes each change from its backup.

mod details;

use async_trait::async_trait;
use reqwest::Method;
use serde_json::{Value, json};
use unsnag_cloud::{CloudError, ErrorKind, Restored, Restorer, Reversal, await_restored, half_restored};
use unsnag_core::Remedy;
use uuid::Uuid;

use crate::Client;
use crate::balancer::{Flavour, Part};
use crate::change::Change;
use crate::client::{Conditions, Reply, Route};
use crate::error::needing;
use crate::kind::Kind;
use crate::kinds::{FIREWALL, INSTANCE_POOL, NSG, SUBNET};
use crate::work_request::WorkRequest;

/// The most that one call adds to a network security group.
const RULES_AT_ONCE: usize = 25;

#[async_trait]
impl Restorer for Client {
    fn reversal(&self, remedy: &Remedy, saved: &Value) -> Option<Reversal> {
        let name = saved["displayName"].as_str().unwrap_or(remedy.target.as_str());
        let whole = |summary| Some(Reversal { summary, losses: Vec::new(), possible: true });
        match Change::of(remedy).ok()? {
            Change::Delete { kind, .. } => {
                let losses = details::of(Kind::named(&kind)?, saved).map(|(_, losses)| losses);
                let whole = || match saved["ipAddress"].as_str() {
                    Some(address) => vec![format!("the address {address}")],
                    None => vec![format!("the {kind}, and all that was on it")],
                };
                let (summary, possible) = (format!("recreate {kind} {name}"), losses.is_some());
                Some(Reversal { summary, possible, losses: losses.unwrap_or_else(whole) })
            }
            Change::DeletePart { part, .. } => whole(format!("recreate {} {} of {name}", part.kind(), part.name())),
            Change::RemoveRule { rule, .. } => whole(format!("give rule {rule} back to {name}")),
            Change::Detach { .. } | Change::Swap { .. } => {
                whole(format!("put the security list back on subnet {name}"))
            }
            Change::Repoint { .. } => whole(format!("point instance-pool {name} back at its configuration")),
            Change::CreateListener { .. } | Change::CreateStandIn { .. } => None,
        }
    }

    fn comes_last(&self, remedy: &Remedy) -> bool {
        Kind::of_id(remedy.target.as_str()) == Some(&FIREWALL)
    }

    async fn restore(&self, remedy: &Remedy, saved: &Value, token: Uuid) -> Result<Restored, CloudError> {
        let unusable = || CloudError::new(ErrorKind::Permanent, "the backup does not hold it");
        match Change::of(remedy)? {
            Change::Delete { kind, id } => {
                let kind = Kind::named(&kind).ok_or_else(unusable)?;
                let (new, made) = self.recreate(kind, &details::of(kind, saved).ok_or_else(unusable)?.0, token).await?;
                let address = |it: &Value| Some(it["ipAddresses"][0]["ipAddress"].as_str()?.to_owned());
                // A group's rules may name the group itself.
                let rules = saved["securityRules"].to_string().replace(&id, &new);
                let rules: Vec<Value> = serde_json::from_str(&rules).unwrap_or_default();
                self.add_rules(&new, &rules).await.map_err(half_restored)?;
                return Ok(Restored {
                    created: Some(new.as_str().into()),
                    replaced: address(saved).zip(address(&made)).into_iter().chain([(id, new)]).collect(),
                    losses: Vec::new(),
                });
            }
            Change::DeletePart { flavour, balancer, part } => {
                let (body, holder) = (details::of_part(flavour, &part, saved), flavour.kind().one(&balancer));
                let route = match &part {
                    Part::Listener(_) => holder.join("listeners"),
                    Part::BackendSet(_) => holder.join("backendSets"),
                    Part::Backend { set, .. } => holder.join("backendSets").join(set).join("backends"),
                };
                let reply = self.create(flavour.kind(), &route, &body.ok_or_else(unusable)?, token).await?;
                self.await_work(flavour, &reply).await?;
            }
            Change::RemoveRule { group, rule } => {
                let rule = saved["securityRules"].as_array().into_iter().flatten().find(|it| it["id"] == *rule);
                self.add_rules(&group, std::slice::from_ref(rule.ok_or_else(unusable)?)).await?;
            }
            Change::Detach { subnet, list, .. } => {
                let with_list = |subnet: &Value| {
                    let others = subnet["securityListIds"].as_array().into_iter().flatten().filter(|id| **id != *list);
                    json!({"securityListIds": others.cloned().chain([list.as_str().into()]).collect::<Vec<Value>>()})
                };
                self.update(&SUBNET, &subnet, with_list).await?;
            }
            Change::Swap { subnet, list, stand_in } => {
                let swapped_back = |subnet: &Value| {
                    let lists = subnet["securityListIds"].as_array().into_iter().flatten().filter_map(Value::as_str);
                    let others = lists.filter(|id| *id != list && Some(*id) != stand_in.as_deref());
                    json!({"securityListIds": Vec::from_iter(others.chain([list.as_str()]))})
                };
                self.update(&SUBNET, &subnet, swapped_back).await?;
            }
            Change::Repoint { pool, from, .. } => {
                self.update(&INSTANCE_POOL, &pool, |_| json!({"instanceConfigurationId": from})).await?;
            }
            Change::CreateListener { .. } | Change::CreateStandIn { .. } => {}
        }
        Ok(Restored::default())
    }
}

impl Client {
    async fn create(&self, kind: &Kind, route: &Route, body: &Value, token: Uuid) -> Result<Reply, CloudError> {
        let once = Conditions { etag: None, retry_token: Some(token) };
        self.change(Method::POST, route, Some(body), once).await.map_err(needing(&kind.grant("manage")))
    }

    /// Gives the new OCID, and the resource.
    async fn recreate(&self, kind: &Kind, body: &Value, token: Uuid) -> Result<(String, Value), CloudError> {
        let reply = self.create(kind, &kind.all(), body, token).await?;
        // A classic load balancer's id is only in its work request.
        let work = match Flavour::BOTH.into_iter().find(|flavour| flavour.kind() == kind) {
            Some(flavour) => self.await_work(flavour, &reply).await?,
            None => Value::Null,
        };
        let created = reply.json().unwrap_or_default();
        let id = work["loadBalancerId"].as_str().or(created["id"].as_str());
        let id = id.ok_or_else(|| CloudError::new(ErrorKind::Conflict, "OCI's answer names no new resource"))?;
        Ok((id.to_owned(), self.await_settled(kind, id).await?))
    }

    async fn await_work(&self, flavour: Flavour, accepted: &Reply) -> Result<Value, CloudError> {
        let route = WorkRequest::route(flavour, &accepted.header("opc-work-request-id").unwrap_or_default());
        let ended = || async {
            let reply = self.read(&route, &[]).await?;
            let request: WorkRequest = reply.parse()?;
            Ok((!request.is_running()).then_some((request, reply.json()?)))
        };
        match await_restored(&self.platform.clock, ended).await? {
            (request, json) if request.succeeded() => Ok(json),
            (request, _) => Err(CloudError::new(ErrorKind::Permanent, request.account())),
        }
    }

    async fn await_settled(&self, kind: &Kind, id: &str) -> Result<Value, CloudError> {
        let settled = || async {
            let resource: Value = self.get(&kind.one(id)).await?;
            let changing =
                matches!(resource["lifecycleState"].as_str(), Some("PROVISIONING" | "CREATING" | "UPDATING"));
            Ok((!changing).then_some(resource))
        };
        await_restored(&self.platform.clock, settled).await
    }

    /// The change is made from a fresh read, and only if nothing has changed since.
    async fn update(&self, kind: &Kind, id: &str, change: impl Fn(&Value) -> Value) -> Result<(), CloudError> {
        let read = self.read(&kind.one(id), &[]).await?;
        let (etag, body) = (read.header("etag"), change(&read.json()?));
        let unchanged = Conditions { etag: etag.as_deref(), retry_token: None };
        self.change(Method::PUT, &kind.one(id), Some(&body), unchanged)
            .await
            .map_err(needing(&kind.grant("manage")))?;
        self.await_settled(kind, id).await.map(drop)
    }

    /// The call takes no retry token, so rules that the group has already are left out.
    async fn add_rules(&self, group: &str, rules: &[Value]) -> Result<(), CloudError> {
        if rules.is_empty() {
            return Ok(());
        }
        let present: Vec<Value> = self.list(&NSG.one(group).join("securityRules"), &[]).await?;
        let present: Vec<Value> = present.iter().map(details::rule).collect();
        let missing: Vec<Value> = rules.iter().map(details::rule).filter(|rule| !present.contains(rule)).collect();
        let route = NSG.one(group).join("actions").join("addSecurityRules");
        for some in missing.chunks(RULES_AT_ONCE) {
            self.change(Method::POST, &route, Some(&json!({"securityRules": some})), Conditions::default()).await?;
        }
        Ok(())
    }
}
