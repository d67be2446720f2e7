//! One account in one region, signed in to.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;
use tokio::sync::Mutex;
use unsnag_cloud::CloudError;
use unsnag_cloud::dns::ZoneCache;
use unsnag_core::Scope;
use unsnag_kubernetes::Kubernetes;
use unsnag_provider::Context;

use crate::accounts::Accounts;
use crate::auth::{Caller, SignedIn};
use crate::marks::Marks;
use crate::observe::{Recent, Target};
use crate::wire::{Api, Batcher, Client, Query, Tree};
use crate::{AccountRegion, CLOUD};

pub(crate) struct Aws {
    pub(crate) scope: Scope,
    pub(crate) partition: String,
    /// The user or role that has signed in.
    pub(crate) principal: String,
    pub(crate) client: Client,
    pub(crate) kubernetes: Arc<Kubernetes>,
    pub(crate) arguments: Vec<String>,
    /// The profile with which the `aws` command reaches this account, if it takes one.
    pub(crate) profile: Option<String>,
    pub(crate) batchers: Batchers,
    pub(crate) protected: Recent<bool>,
    pub(crate) marks_of_parts: Recent<Vec<Marks>>,
    pub(crate) targets: Recent<Vec<Target>>,
    /// By token.
    pub(crate) snapshots_begun: Recent<()>,
    pub(crate) zones: Arc<ZoneCache>,
    /// Set if it was discovered in one.
    pub(crate) organization: Option<Accounts>,
}

impl Aws {
    /// `arguments` are the command-line words that name this scope, for suggested commands.
    pub(crate) async fn sign_in(
        place: &AccountRegion,
        arguments: Vec<String>,
        context: &Context<'_>,
    ) -> Result<Self, CloudError> {
        let signed_in = SignedIn::to(place, context.platform, context.sign_ins).await?;
        let Caller { account, arn } = &signed_in.caller;
        let (root, region) = (place.root().to_owned(), Some(place.region().to_owned()));
        Ok(Self {
            scope: Scope { cloud: CLOUD.to_owned(), account: account.clone(), root, region },
            partition: signed_in.partition().to_owned(),
            principal: place.role().map_or_else(|| crate::id::principal(arn), str::to_owned),
            client: signed_in.client_in(place.region())?,
            kubernetes: Arc::clone(&context.kubernetes),
            arguments,
            profile: place.profile.clone().filter(|_| place.role.is_none()),
            batchers: Batchers::default(),
            protected: Recent::default(),
            marks_of_parts: Recent::default(),
            targets: Recent::default(),
            snapshots_begun: Recent::default(),
            zones: Arc::clone(&signed_in.zones),
            organization: None,
        })
    }

    pub(crate) fn account(&self) -> &str {
        &self.scope.account
    }

    pub(crate) fn region(&self) -> &str {
        &self.client.region
    }

    pub(crate) fn arn(&self, api: Api, path: &str) -> String {
        format!("arn:{}:{}:{}:{}:{path}", self.partition, api.name(), self.region(), self.account())
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.client.platform.clock.now()
    }

    /// A whole list, with all that AWS says of each entry.
    pub(crate) async fn trees(&self, query: Query) -> Result<Vec<Value>, CloudError> {
        Ok(self.client.list::<Tree>(query).await?.into_iter().map(|tree| tree.0).collect())
    }

    pub(crate) async fn trees_matching(
        &self,
        query: Query,
        filter: &str,
        values: &[&str],
    ) -> Result<Vec<Value>, CloudError> {
        Ok(self.client.matching::<Tree>(query, filter, values).await?.into_iter().map(|tree| tree.0).collect())
    }
}

#[derive(Default)]
pub(crate) struct Batchers {
    /// By kind.
    pub descriptions: Mutex<HashMap<&'static str, Arc<Batcher>>>,
    pub classic_tags: Batcher,
    pub tags: Batcher,
}
