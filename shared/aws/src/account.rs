//! One account in one region, signed in to.

use std::sync::Arc;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use unsnag_cloud::dns::ZoneCache;
use unsnag_cloud::{CloudError, ErrorKind, Platform};
use unsnag_core::Scope;
use unsnag_kubernetes::Kubernetes;

use crate::auth::Identity;
use crate::kinds::Kind;
use crate::marks::Marks;
use crate::observe::{Recent, Target};
use crate::place::is_account;
use crate::wire::{Api, Batcher, Client, Query, Tree};
use crate::{AccountRegion, CLOUD};

pub struct Aws {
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
}

pub struct Settings {
    pub kubernetes: Arc<Kubernetes>,
    /// The command-line words that name this scope, for suggested commands.
    pub arguments: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Caller {
    pub(crate) account: String,
    pub(crate) arn: String,
}

impl Aws {
    /// Asks whose the credentials are, since a cluster's absence from the wrong account would prove nothing.
    pub async fn sign_in(platform: &Platform, place: &AccountRegion, settings: Settings) -> Result<Self, CloudError> {
        let Settings { kubernetes, arguments } = settings;
        let client = Client::new(platform, place.region(), Identity::find(platform, place).await?);
        let Caller { account, arn } = client.read(&Api::Sts.ask("GetCallerIdentity")).await?;
        if !is_account(&account) || place.account().is_some_and(|named| named != account) {
            let why = format!("the AWS credentials are of account {account}, and the scope is {}", place.root());
            return Err(
                CloudError::new(ErrorKind::Credentials, why).with_hint("Give the scope its profile or its role")
            );
        }
        let (root, region) = (place.root().to_owned(), Some(place.region().to_owned()));
        Ok(Self {
            scope: Scope { cloud: CLOUD.to_owned(), account, root, region },
            partition: arn.split(':').nth(1).unwrap_or("aws").to_owned(),
            principal: place.role().map_or_else(|| crate::id::principal(&arn), str::to_owned),
            client,
            kubernetes,
            arguments,
            profile: place.profile.clone().filter(|_| place.role.is_none()),
            batchers: Batchers::default(),
            protected: Recent::default(),
            marks_of_parts: Recent::default(),
            targets: Recent::default(),
            snapshots_begun: Recent::default(),
            zones: Arc::default(),
        })
    }

    pub fn account(&self) -> &str {
        &self.scope.account
    }

    pub fn region(&self) -> &str {
        &self.client.region
    }

    /// Whether the resource is in this account and region.
    pub async fn shows(&self, id: &str) -> Result<bool, CloudError> {
        match Kind::of(id) {
            Some(kind) if kind.api() != Api::Ec2 && !id.starts_with(&self.arn(kind.api(), "")) => Ok(false),
            Some(Kind::Rule) | None => Ok(false),
            Some(kind) => Ok(self.description(kind, id).await?.is_some()),
        }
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
    pub descriptions: [Batcher; crate::kinds::ALL.len()],
    pub classic_tags: Batcher,
    pub tags: Batcher,
}
