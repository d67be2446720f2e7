//! Application, network and gateway load balancers.

use async_trait::async_trait;
use futures::future::try_join_all;
use futures::try_join;
use serde_json::{Value, json};
use unsnag_cloud::answers::found;
use unsnag_cloud::{CloudError, KindClient, ResourceKind, Restored, Reversal};
use unsnag_core::{OperationId, Remedy};
use uuid::Uuid;

use super::spec::{Calls, Spec, recreation};
use crate::Aws;
use crate::id::elb_path;
use crate::marks::{BALANCER_TAGS, Marks};
use crate::restore::recreation::Recreation;
use crate::wire::{Api, items, text};

pub(super) struct Balancers;

static SPEC: Spec = Spec {
    name: "load-balancer",
    plural: "load balancers",
    has_id: |id| matches!(elb_path(id)[..], ["loadbalancer", _, _, _]),
    is_optional: false,
    api: Calls {
        reads: &[
            "DescribeLoadBalancers",
            "DescribeTags",
            "DescribeLoadBalancerAttributes",
            "DescribeListeners",
            "DescribeListenerCertificates",
            "DescribeRules",
        ],
        changes: &[("DeleteLoadBalancer", &BALANCER_TAGS)],

        command: Some(|id| vec!["elbv2", "delete-load-balancer", "--load-balancer-arn", id]),
        if_refused: Some("If its deletion protection is on, only you can turn that off"),
        ..Calls::elb(Api::ElbV2, || Api::ElbV2.ask("DescribeLoadBalancers").with("PageSize", 400), "LoadBalancerArn")
    },
};

#[async_trait]
impl ResourceKind<Aws> for Balancers {
    fn spec(&self) -> &Spec {
        &SPEC
    }

    async fn back_up(&self, aws: &Aws, remedy: &Remedy) -> Result<Value, CloudError> {
        let id = remedy.target.as_str();
        let (itself, tags, attributes, listeners) =
            try_join!(aws.read_existing(remedy), aws.tags_of(Api::ElbV2, id), aws.attributes(id), aws.listeners(id))?;
        let parts = listeners.iter().flat_map(|it| {
            let rules = items(&it["rules"]).iter().filter(|rule| rule["IsDefault"] != "true");
            rules.map(|rule| &rule["RuleArn"]).chain([&it["listener"]["ListenerArn"]]).map(text)
        });
        let reads: Vec<_> = parts.map(|part| async { found(aws.tags_of(Api::ElbV2, part).await) }).collect();
        let marks = try_join_all(reads).await?.iter().flatten().map(Marks::of_tree).collect();
        aws.marks_of_parts.note(id, marks, aws.now());
        Ok(json!({"resource": itself, "tags": tags, "attributes": attributes, "listeners": listeners}))
    }

    async fn delete(&self, aws: &Aws, remedy: &Remedy, _: &Value) -> Result<Option<OperationId>, CloudError> {
        let deletion = Api::ElbV2.ask("DeleteLoadBalancer").with("LoadBalancerArn", &remedy.target);
        aws.client.change(&deletion).await.map(|()| None)
    }

    fn reversal(&self, _: &Remedy, saved: &Value) -> Option<Reversal> {
        let old = &saved["resource"];
        let host = format!("its DNS name {}", text(&old["DNSName"]));
        Some(recreation(&SPEC, text(&old["LoadBalancerName"]), vec![host]))
    }

    async fn restore(&self, aws: &Aws, remedy: &Remedy, saved: &Value, token: Uuid) -> Result<Restored, CloudError> {
        let recreating = Recreation::new(aws, remedy, saved, token);
        recreating.confirm(recreating.balancer().await?).await
    }
}

impl Aws {
    /// Each with its rules and its further certificates.
    pub(crate) async fn listeners(&self, balancer: &str) -> Result<Vec<Value>, CloudError> {
        let complete = |listener: Value| async move {
            let (id, protocol) = (text(&listener["ListenerArn"]), text(&listener["Protocol"]));
            let list = |action, protocols: [&str; 2]| {
                let query = protocols.contains(&protocol).then(|| Api::ElbV2.ask(action).with("ListenerArn", id));
                async move {
                    match query {
                        Some(query) => self.trees(query).await,
                        None => Ok(Vec::new()),
                    }
                }
            };
            let (rules, certificates) = try_join!(
                list("DescribeRules", ["HTTP", "HTTPS"]),
                list("DescribeListenerCertificates", ["TLS", "HTTPS"])
            )?;
            Ok(json!({"listener": listener, "rules": rules, "certificates": certificates}))
        };
        let listeners = self.trees(Api::ElbV2.ask("DescribeListeners").with("LoadBalancerArn", balancer)).await?;
        try_join_all(listeners.into_iter().map(complete)).await
    }
}
