//! Reads one resource in full. Steps that run side by side share their calls.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;
use unsnag_cloud::CloudError;
use unsnag_core::Remedy;

use super::{Detail, kind_of};
use crate::Aws;
use crate::kinds::Kind;
use crate::wire::{Api, Tree, absent, items, text};

impl Aws {
    /// A namesake, and a terminated instance, count as nothing.
    pub(crate) async fn target_of(&self, remedy: &Remedy) -> Result<Option<Value>, CloudError> {
        let (id, kind) = (remedy.target.as_str(), kind_of(remedy)?);
        if kind == Kind::Rule {
            let group =
                Detail::of(remedy)?.rules.pop().ok_or_else(|| CloudError::unknown_change(&remedy.summary))?.group;
            return Ok(self.rules_in(&group).await?.into_iter().find(|rule| rule["securityGroupRuleId"] == id));
        }
        let is_namesake = |found: &Value| {
            let times = remedy
                .qualifier
                .as_deref()
                .map(|ours| [ours, text(&found["CreatedTime"])].map(str::parse::<Timestamp>));
            matches!(times, Some([Ok(ours), Ok(its)]) if ours != its)
        };
        Ok(self
            .description(kind, id)
            .await?
            .filter(|it| !is_namesake(it) && it["instanceState"]["name"] != "terminated"))
    }

    /// Whether the resource is in this account and region.
    pub(crate) async fn shows(&self, id: &str) -> Result<bool, CloudError> {
        match Kind::of(id) {
            Some(kind) if kind.api() != Api::Ec2 && !id.starts_with(&self.arn(kind.api(), "")) => Ok(false),
            Some(Kind::Rule) | None => Ok(false),
            Some(kind) => Ok(self.description(kind, id).await?.is_some()),
        }
    }

    pub(crate) async fn description(&self, kind: Kind, id: &str) -> Result<Option<Value>, CloudError> {
        let batcher = Arc::clone(self.batchers.descriptions.lock().await.entry(kind.word()).or_default());
        batcher.ask(id, |ids| self.descriptions(kind, ids)).await
    }

    pub(crate) async fn rules_in(&self, group: &str) -> Result<Vec<Value>, CloudError> {
        Ok(items(&self.description(Kind::Rule, group).await?.unwrap_or_default()).to_vec())
    }

    /// Of a load balancer or a target group. EC2's come with the description.
    pub(crate) async fn tags_of(&self, api: Api, id: &str) -> Result<Value, CloudError> {
        let fetch = |ids: Vec<String>| async move {
            let tagged = self.tags::<Tree>(api, &Vec::from_iter(ids.iter().map(String::as_str))).await?;
            Ok(tagged.into_iter().map(|(id, tags)| (id, tags.map(|tree| tree.0).unwrap_or_default())).collect())
        };
        let batcher = if api == Api::Elb { &self.batchers.classic_tags } else { &self.batchers.tags };
        batcher.ask(id, fetch).await?.ok_or_else(|| absent(id))
    }

    /// Rules are asked for by their group, and come as a list.
    async fn descriptions(&self, kind: Kind, ids: Vec<String>) -> Result<HashMap<String, Value>, CloudError> {
        let ids = Vec::from_iter(ids.iter().map(String::as_str));
        let (field, filter) = kind.spec().api.id;
        let mut entries = match filter {
            Some(filter) => self.trees_matching(kind.listing(), filter, &ids).await?,
            None if kind.api() == Api::Ec2 => self.trees(kind.listing()).await?,
            None => self.several::<Tree>(kind, &ids).await?.into_iter().map(|tree| tree.0).collect(),
        };
        if kind == Kind::Instance {
            entries = entries.iter().flat_map(|reservation| items(&reservation["instancesSet"])).cloned().collect();
        }
        let mut found = HashMap::new();
        for entry in entries {
            let id = text(&entry[field]);
            let id = if kind == Kind::ClassicBalancer { self.classic_id(id) } else { id.to_owned() };
            match found.entry(id).or_insert(Value::Array(Vec::new())) {
                Value::Array(rules) if kind == Kind::Rule => rules.push(entry),
                slot => *slot = entry,
            }
        }
        Ok(found)
    }
}
