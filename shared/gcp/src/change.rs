//! The one change that unsnag makes on Google Cloud: deleting a resource, and never its namesake.

use serde::Deserialize;
use serde_json::Value;
use unsnag_cloud::answers::found;
use unsnag_cloud::{CloudError, ErrorKind, OperationState, Snapshot, text};
use unsnag_core::{Action, OperationId, Remedy};
use uuid::Uuid;

use crate::Client;
use crate::client::Api;
use crate::error::{Cause, needing};
use crate::item::Item;
use crate::kind::Kind;
use crate::link::Link;
use crate::location::{Location, is_segment};

pub(crate) struct Deletion {
    kind: Kind,
    link: Link,
    /// The numeric id. Only a wait can lack it.
    id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Operation {
    name: String,
    status: String,
    error: Option<Causes>,
    http_error_status_code: u16,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Causes {
    errors: Vec<Cause>,
}

/// Nothing for the kinds that unsnag only reports.
pub(crate) fn offer(item: &Item) -> Option<Remedy> {
    let Link { project, place, name, .. } = &item.link;
    let place = match place {
        _ if item.kind.is_only_global() => vec![],
        Location::Global => vec!["--global"],
        Location::Region(region) => vec!["--region", region],
        Location::Zone(zone) => vec!["--zone", zone],
    };
    let words = ["gcloud", "compute"].into_iter().chain(item.kind.gcloud_group()?.split(' '));
    let snapshot_first = item.kind == Kind::Disk;
    let summary = format!("{}delete {} {name}", if snapshot_first { "snapshot and " } else { "" }, item.kind.word());
    Some(Remedy {
        qualifier: Some(item.fields.id.to_string()),
        // The plain command would take no snapshot.
        command: (!snapshot_first)
            .then(|| text::command(words.chain(["delete", name, "--project", project]).chain(place))),
        snapshot_first,
        ..Remedy::new(Action::Delete, item.id.clone(), summary)
    })
}

impl Deletion {
    pub(crate) fn of(remedy: &Remedy) -> Result<Self, CloudError> {
        let link =
            Link::parse(remedy.target.as_str()).filter(|_| matches!(remedy.action, Action::Delete | Action::Wait));
        let deletion = link.and_then(|link| Some(Self { kind: link.kind()?, link, id: remedy.qualifier.clone() }));
        deletion.ok_or_else(|| CloudError::unknown_change(&remedy.summary))
    }

    pub(crate) async fn save(&self, client: &Client) -> Result<Snapshot, CloudError> {
        Ok(Snapshot { configuration: self.read(client).await?, version: self.id.clone() })
    }

    pub(crate) async fn send(&self, client: &Client, token: Uuid) -> Result<OperationId, CloudError> {
        let id = self.id.as_deref().filter(|id| is_segment(id) && self.kind.gcloud_group().is_some());
        let id = id.ok_or_else(|| CloudError::unknown_change(&format!("delete {}", self.link)))?;
        let target = if self.kind.answers_to_its_id() {
            self.link.sibling(self.kind.collection(), id)
        } else {
            // The call takes only a name, so the id is compared as late as can be.
            self.read(client).await?;
            self.link.clone()
        };
        let permission = self.kind.permission(&self.link.place, "delete");
        let operation: Operation = client.delete(&target.to_string(), token).await.map_err(needing(&permission))?;
        if !is_segment(&operation.name) {
            return Err(CloudError::new(ErrorKind::Transient, "Google's answer names no operation"));
        }
        Ok(self.link.sibling("operations", &operation.name).to_string().into())
    }

    pub(crate) async fn is_done(&self, client: &Client) -> Result<bool, CloudError> {
        Ok(found(self.read(client).await)?.is_none())
    }

    /// A namesake counts as "not found".
    async fn read(&self, client: &Client) -> Result<Value, CloudError> {
        let permission = self.kind.permission(&self.link.place, "get");
        let json: Value = client.get(Api::Compute, &self.link.to_string()).await.map_err(needing(&permission))?;
        match (json["id"].as_str(), &self.id) {
            (None, _) => {
                Err(CloudError::new(ErrorKind::Transient, format!("Google's answer on {} has no id", self.link)))
            }
            (Some(found), Some(id)) if found != id => {
                Err(CloudError::new(ErrorKind::NotFound, format!("{} has been replaced by a namesake", self.link)))
            }
            _ => Ok(json),
        }
    }
}

pub(crate) async fn follow(client: &Client, operation: &OperationId) -> Result<OperationState, CloudError> {
    let link =
        Link::parse(operation.as_str()).ok_or_else(|| CloudError::unknown_change(&format!("follow {operation}")))?;
    let operation: Operation = client.get(Api::Compute, &link.to_string()).await?;
    if operation.status != "DONE" {
        return Ok(OperationState::Running);
    }
    let Some(Causes { errors }) = operation.error else { return Ok(OperationState::Succeeded) };
    let error = errors.into_iter().next().unwrap_or_default().into_error(operation.http_error_status_code);
    // Someone else got there first; the read-back confirms it.
    Ok(if error.kind == ErrorKind::NotFound { OperationState::Succeeded } else { OperationState::Failed(error) })
}
