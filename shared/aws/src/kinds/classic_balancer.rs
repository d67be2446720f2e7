//! Classic load balancers.

use async_trait::async_trait;
use futures::try_join;
use serde_json::{Value, json};
use unsnag_cloud::{CloudError, KindClient, ResourceKind, Restored, Reversal};
use unsnag_core::{OperationId, Remedy};
use uuid::Uuid;

use super::spec::{Calls, Spec, recreation};
use crate::Aws;
use crate::id::{elb_path, tail};
use crate::marks::BALANCER_TAGS;
use crate::restore::recreation::Recreation;
use crate::wire::{Api, Tree, text};

pub(super) struct ClassicBalancers;

static SPEC: Spec = Spec {
    name: "classic-load-balancer",
    plural: "classic load balancers",
    has_id: |id| matches!(elb_path(id)[..], ["loadbalancer", _]),
    is_optional: false,
    api: Calls {
        reads: &["DescribeLoadBalancers", "DescribeTags", "DescribeLoadBalancerAttributes", "DescribeInstanceHealth"],
        changes: &[("DescribeLoadBalancerPolicies", &[]), ("DeleteLoadBalancer", &BALANCER_TAGS)],

        command: Some(|id| vec!["elb", "delete-load-balancer", "--load-balancer-name", tail(id)]),
        ..Calls::elb(Api::Elb, || Api::Elb.ask("DescribeLoadBalancers").with("PageSize", 400), "LoadBalancerName")
    },
};

#[async_trait]
impl ResourceKind<Aws> for ClassicBalancers {
    fn spec(&self) -> &Spec {
        &SPEC
    }

    async fn back_up(&self, aws: &Aws, remedy: &Remedy) -> Result<Value, CloudError> {
        let id = remedy.target.as_str();
        let ask = |action| Api::Elb.ask(action).with("LoadBalancerName", tail(id));
        let attributes = ask("DescribeLoadBalancerAttributes");
        let (itself, tags, Tree(attributes)) =
            try_join!(aws.read_existing(remedy), aws.tags_of(Api::Elb, id), aws.client.read(&attributes))?;
        let has_policies = itself["Policies"].as_object().is_some_and(|all| all.values().any(Value::is_array));
        let policies = if has_policies { aws.trees(ask("DescribeLoadBalancerPolicies")).await? } else { Vec::new() };
        Ok(json!({"resource": itself, "tags": tags, "attributes": attributes["LoadBalancerAttributes"],
            "policies": policies}))
    }

    async fn delete(&self, aws: &Aws, remedy: &Remedy, _: &Value) -> Result<Option<OperationId>, CloudError> {
        // The call takes only a name, so the creation time is compared as late as can be.
        aws.read_existing(remedy).await?;
        let name = tail(remedy.target.as_str());
        aws.client.change(&Api::Elb.ask("DeleteLoadBalancer").with("LoadBalancerName", name)).await.map(|()| None)
    }

    fn reversal(&self, _: &Remedy, saved: &Value) -> Option<Reversal> {
        let old = &saved["resource"];
        let host = format!("its DNS name {}", text(&old["DNSName"]));
        let instances = "its instances, which the controller registered".to_owned();
        Some(recreation(&SPEC, text(&old["LoadBalancerName"]), vec![host, instances]))
    }

    async fn restore(&self, aws: &Aws, remedy: &Remedy, saved: &Value, token: Uuid) -> Result<Restored, CloudError> {
        let recreating = Recreation::new(aws, remedy, saved, token);
        recreating.confirm(recreating.classic().await?).await
    }
}
