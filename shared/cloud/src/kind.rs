//! One kind of resource, and the driver that hands each piece of work to its kind.

use async_trait::async_trait;
use futures::future::join_all;
use serde_json::{Value, json};
use unsnag_core::{Action, OperationId, Remedy, Resource, ResourceId};
use uuid::Uuid;

use crate::{CloudError, DataSnapshot, ErrorKind, Gaps, ReadRequest, Restored, Reversal};

/// A cloud's client, as its kinds see it.
#[async_trait]
pub trait KindClient: Sync + 'static {
    /// What the client needs to know of a kind in order to read it.
    type Api: Sync;
    /// What on a resource says whose it is.
    type Marks: Send;

    /// All that the cloud says of the remedy's target. Nothing once it has gone.
    async fn read(&self, remedy: &Remedy) -> Result<Option<Value>, CloudError>;

    async fn read_existing(&self, remedy: &Remedy) -> Result<Value, CloudError> {
        let gone = || CloudError::new(ErrorKind::NotFound, format!("{} no longer exists", remedy.target));
        self.read(remedy).await?.ok_or_else(gone)
    }
}

pub struct KindSpec<Api> {
    /// In reports.
    pub name: &'static str,
    /// In sentences.
    pub plural: &'static str,
    pub has_id: fn(&str) -> bool,
    /// A deployment that may not list it does the rest of its work, and says what it left out.
    pub is_optional: bool,
    pub api: Api,
}

pub struct Described<Marks> {
    pub resource: Resource,
    /// Set where they may make it a cluster's.
    pub marks: Option<Marks>,
}

/// Only `spec` is required: such a kind can be named, and is never changed.
#[async_trait]
pub trait ResourceKind<Client: KindClient>: Sync {
    fn spec(&self) -> &KindSpec<Client::Api>;

    /// The whole list, or an error. Kinds that their cloud reads together have none of their own.
    async fn list(&self, _client: &Client) -> Result<Vec<Described<Client::Marks>>, CloudError> {
        Ok(Vec::new())
    }

    /// All that `restore` needs.
    async fn back_up(&self, client: &Client, remedy: &Remedy) -> Result<Value, CloudError> {
        Ok(json!({"resource": client.read_existing(remedy).await?}))
    }

    /// As [`crate::Cloud::snapshot_data`].
    async fn snapshot(
        &self,
        _client: &Client,
        remedy: &Remedy,
        _saved: &Value,
        _token: Uuid,
    ) -> Result<Option<DataSnapshot>, CloudError> {
        Err(CloudError::unknown_change(&remedy.summary))
    }

    /// Sends the deletion once.
    async fn delete(
        &self,
        _client: &Client,
        remedy: &Remedy,
        _saved: &Value,
    ) -> Result<Option<OperationId>, CloudError> {
        Err(CloudError::unknown_change(&remedy.summary))
    }

    fn reversal(&self, _remedy: &Remedy, _saved: &Value) -> Option<Reversal> {
        None
    }

    /// As [`crate::Restorer::restore`].
    async fn restore(
        &self,
        _client: &Client,
        _remedy: &Remedy,
        _saved: &Value,
        _token: Uuid,
    ) -> Result<Restored, CloudError> {
        Err(CloudError::new(ErrorKind::Permanent, "it cannot come back"))
    }
}

/// All the kinds of one cloud.
pub struct Kinds<Client: KindClient>(pub &'static [&'static dyn ResourceKind<Client>]);

impl<Client: KindClient> Kinds<Client> {
    pub fn of(&self, remedy: &Remedy) -> Result<&'static dyn ResourceKind<Client>, CloudError> {
        let kind = self.0.iter().copied().find(|kind| (kind.spec().has_id)(remedy.target.as_str()));
        kind.ok_or_else(|| CloudError::unknown_change(&remedy.summary))
    }

    /// Lists the kinds side by side. The reading before a change lists only its targets' kinds, and keeps only them.
    pub async fn list(
        &self,
        client: &Client,
        read_request: ReadRequest<'_>,
        gaps: &Gaps,
    ) -> Vec<Described<Client::Marks>> {
        let is_wanted = |id: &ResourceId| read_request.earlier.is_none() || read_request.about.contains(id);
        let has_target = |spec: &KindSpec<_>| read_request.about.iter().any(|id| (spec.has_id)(id.as_str()));
        let kinds =
            Vec::from_iter(self.0.iter().filter(|kind| read_request.earlier.is_none() || has_target(kind.spec())));
        let lists = join_all(Vec::from_iter(kinds.iter().map(|kind| kind.list(client)))).await;
        let mut all = Vec::new();
        for (kind, list) in kinds.into_iter().zip(lists) {
            let what = format!("the {}", kind.spec().plural);
            // A target that can no longer be listed must not pass for gone.
            let may_omit = kind.spec().is_optional && read_request.earlier.is_none();
            let listed = if may_omit { gaps.list_if_allowed(&what, list) } else { gaps.list(&what, list) };
            all.extend(listed.all.into_iter().filter(|it| is_wanted(&it.resource.id)));
        }
        all
    }

    pub async fn delete(
        &self,
        client: &Client,
        remedy: &Remedy,
        saved: &Value,
    ) -> Result<Option<OperationId>, CloudError> {
        match remedy.action {
            Action::Delete => self.of(remedy)?.delete(client, remedy, saved).await,
            _ => Err(CloudError::unknown_change(&remedy.summary)),
        }
    }
}
