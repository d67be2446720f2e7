//! Reads from Elastic Load Balancing, which has no filters and fails a whole batch over one member that has gone.

use std::collections::{HashMap, HashSet};

use futures::future::try_join_all;
use futures::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use unsnag_cloud::CloudError;
use unsnag_cloud::answers::found;

use crate::Aws;
use crate::id::tail;
use crate::kinds::Kind;
use crate::model::TargetGroup;
use crate::wire::{Api, Query};

pub(crate) const READS_AT_ONCE: usize = 100;
const TAGS_IN_A_CALL: usize = 20;
const TAG_CALLS_AT_ONCE: usize = 16;

#[derive(Deserialize)]
struct Tagged<T> {
    #[serde(rename = "ResourceArn", alias = "LoadBalancerName")]
    owner: String,
    #[serde(rename = "Tags")]
    tags: Option<T>,
}

impl Aws {
    pub(crate) fn classic_id(&self, name: &str) -> String {
        self.arn(Api::Elb, &format!("loadbalancer/{name}"))
    }

    /// Those of them that exist, and perhaps others.
    pub(crate) async fn several<T: DeserializeOwned>(&self, kind: Kind, ids: &[&str]) -> Result<Vec<T>, CloudError> {
        self.by_page_or_singly(kind, ids.iter().map(|id| one(kind, id)).collect()).await
    }

    /// These target groups, and those of these load balancers.
    pub(crate) async fn target_groups(&self, ids: &[&str], of: &[&str]) -> Result<Vec<TargetGroup>, CloudError> {
        let by_balancer = of.iter().map(|id| Kind::TargetGroup.listing().with("LoadBalancerArn", id));
        let queries = ids.iter().map(|id| one(Kind::TargetGroup, id)).chain(by_balancer).collect();
        let mut groups: Vec<TargetGroup> = self.by_page_or_singly(Kind::TargetGroup, queries).await?;
        let mut seen = HashSet::new();
        groups.retain(|group| seen.insert(group.id.clone()));
        Ok(groups)
    }

    /// Most regions' whole list is one page, and so one call. Longer lists can skip entries while others are deleted.
    async fn by_page_or_singly<T: DeserializeOwned>(
        &self,
        kind: Kind,
        singly: Vec<Query>,
    ) -> Result<Vec<T>, CloudError> {
        if singly.len() > 1
            && let (all, None) = self.client.page(&kind.listing()).await?
        {
            return Ok(all);
        }
        let reads =
            singly.into_iter().map(|query| async { Ok(found(self.client.list(query).await)?.unwrap_or_default()) });
        stream::iter(reads).buffer_unordered(READS_AT_ONCE).try_concat().await
    }

    /// The tags of those that exist, by id.
    pub(crate) async fn tags<T: DeserializeOwned>(
        &self,
        api: Api,
        ids: &[&str],
    ) -> Result<Vec<(String, Option<T>)>, CloudError> {
        let starts = (0..ids.len()).step_by(TAGS_IN_A_CALL);
        let batches = starts.map(|start| self.tags_of_batch(api, &ids[start..ids.len().min(start + TAGS_IN_A_CALL)]));
        stream::iter(batches).buffer_unordered(TAG_CALLS_AT_ONCE).try_concat().await
    }

    async fn tags_of_batch<T: DeserializeOwned>(
        &self,
        api: Api,
        ids: &[&str],
    ) -> Result<Vec<(String, Option<T>)>, CloudError> {
        match found(self.tags_of_all(api, ids).await)? {
            Some(all) => Ok(all),
            None if ids.len() == 1 => Ok(Vec::new()),
            None => {
                let singly: Vec<_> =
                    ids.chunks(1).map(|one| async move { found(self.tags_of_all(api, one).await) }).collect();
                Ok(try_join_all(singly).await?.into_iter().flatten().flatten().collect())
            }
        }
    }

    async fn tags_of_all<T: DeserializeOwned>(
        &self,
        api: Api,
        ids: &[&str],
    ) -> Result<Vec<(String, Option<T>)>, CloudError> {
        let names: Vec<&str> = ids.iter().map(|&id| if api == Api::Elb { tail(id) } else { id }).collect();
        let query =
            api.ask("DescribeTags").each(if api == Api::Elb { "LoadBalancerNames" } else { "ResourceArns" }, &names);
        let tagged = self.client.list::<Tagged<T>>(query).await?;
        let mut tags: HashMap<_, _> = tagged.into_iter().map(|it| (it.owner, it.tags)).collect();
        Ok(ids.iter().zip(names).map(|(&id, name)| (id.to_owned(), tags.remove(name).flatten())).collect())
    }

    /// Of an application or network load balancer. Classic ones have no deletion protection.
    pub(crate) async fn attributes(&self, id: &str) -> Result<Vec<Value>, CloudError> {
        let query = Api::ElbV2.ask("DescribeLoadBalancerAttributes").with("LoadBalancerArn", id);
        let attributes = self.trees(query).await?;
        let protected =
            attributes.iter().any(|it| it["Key"] == "deletion_protection.enabled" && it["Value"] != "false");
        self.protected.note(id, protected, self.now());
        Ok(attributes)
    }
}

fn one(kind: Kind, id: &str) -> Query {
    match kind {
        Kind::ClassicBalancer => Api::Elb.ask("DescribeLoadBalancers").each("LoadBalancerNames", [tail(id)]),
        Kind::TargetGroup => Api::ElbV2.ask("DescribeTargetGroups").each("TargetGroupArns", [id]),
        _ => Api::ElbV2.ask("DescribeLoadBalancers").each("LoadBalancerArns", [id]),
    }
}
