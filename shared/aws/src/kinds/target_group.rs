//! Target groups.

use async_trait::async_trait;
use futures::try_join;
use serde_json::{Value, json};
use unsnag_cloud::{CloudError, KindClient, ResourceKind, Restored, Reversal};
use unsnag_core::{OperationId, Remedy};
use uuid::Uuid;

use super::spec::{Calls, Spec, recreation};
use crate::Aws;
use crate::id::elb_path;
use crate::marks::BALANCER_TAGS;
use crate::restore::recreation::Recreation;
use crate::wire::{Api, text};

pub(super) struct TargetGroups;

static SPEC: Spec = Spec {
    name: "target-group",
    plural: "target groups",
    has_id: |id| matches!(elb_path(id)[..], ["targetgroup", _, _]),
    is_optional: false,
    api: Calls {
        reads: &["DescribeTargetGroups", "DescribeTargetHealth"],
        changes: &[("DescribeTargetGroupAttributes", &[]), ("DeleteTargetGroup", &BALANCER_TAGS)],

        is_traced: true,
        command: Some(|id| vec!["elbv2", "delete-target-group", "--target-group-arn", id]),
        ..Calls::elb(Api::ElbV2, || Api::ElbV2.ask("DescribeTargetGroups").with("PageSize", 400), "TargetGroupArn")
    },
};

#[async_trait]
impl ResourceKind<Aws> for TargetGroups {
    fn spec(&self) -> &Spec {
        &SPEC
    }

    async fn back_up(&self, aws: &Aws, remedy: &Remedy) -> Result<Value, CloudError> {
        let id = remedy.target.as_str();
        let attributes = Api::ElbV2.ask("DescribeTargetGroupAttributes").with("TargetGroupArn", id);
        let (itself, tags, attributes) =
            try_join!(aws.read_existing(remedy), aws.tags_of(Api::ElbV2, id), aws.trees(attributes))?;
        Ok(json!({"resource": itself, "tags": tags, "attributes": attributes}))
    }

    async fn delete(&self, aws: &Aws, remedy: &Remedy, _: &Value) -> Result<Option<OperationId>, CloudError> {
        let deletion = Api::ElbV2.ask("DeleteTargetGroup").with("TargetGroupArn", &remedy.target);
        aws.client.change(&deletion).await.map(|()| None)
    }

    fn reversal(&self, _: &Remedy, saved: &Value) -> Option<Reversal> {
        let targets = "its targets, which the controller registered".to_owned();
        Some(recreation(&SPEC, text(&saved["resource"]["TargetGroupName"]), vec![targets]))
    }

    async fn restore(&self, aws: &Aws, remedy: &Remedy, saved: &Value, token: Uuid) -> Result<Restored, CloudError> {
        let recreating = Recreation::new(aws, remedy, saved, token);
        recreating.confirm(recreating.target_group().await?).await
    }
}
