//! The rules of security groups.

use async_trait::async_trait;
use serde_json::Value;
use unsnag_cloud::{CloudError, ResourceKind, Restored, Reversal};
use unsnag_core::{OperationId, Remedy};
use uuid::Uuid;

use super::spec::{Calls, Spec, paged, recreation};
use crate::Aws;
use crate::change::Detail;
use crate::id::ec2_prefix;
use crate::restore::recreation::Recreation;

pub(super) struct Rules;

static SPEC: Spec = Spec {
    name: "security-group-rule",
    plural: "security groups' rules",
    has_id: |id| ec2_prefix(id) == Some("sgr"),
    is_optional: false,
    api: Calls {
        reads: &["DescribeSecurityGroupRules"],
        changes: &[
            ("RevokeSecurityGroupIngress", &[]),
            ("RevokeSecurityGroupEgress", &[]),
            ("AuthorizeSecurityGroupIngress", &[]),
            ("AuthorizeSecurityGroupEgress", &[]),
        ],

        // The revocation is all there is to it.
        command: Some(|_| Vec::new()),
        verb: "revoke",
        // They are asked for by their group.
        ..Calls::ec2(|| paged("DescribeSecurityGroupRules"), "groupId", "group-id")
    },
};

#[async_trait]
impl ResourceKind<Aws> for Rules {
    fn spec(&self) -> &Spec {
        &SPEC
    }

    async fn delete(&self, aws: &Aws, remedy: &Remedy, _: &Value) -> Result<Option<OperationId>, CloudError> {
        aws.revoke(&Detail::of(remedy)?.rules).await.map(|()| None)
    }

    fn reversal(&self, remedy: &Remedy, _: &Value) -> Option<Reversal> {
        Some(recreation(&SPEC, remedy.target.as_str(), Vec::new()))
    }

    async fn restore(&self, aws: &Aws, remedy: &Remedy, saved: &Value, token: Uuid) -> Result<Restored, CloudError> {
        Recreation::new(aws, remedy, saved, token).rule().await
    }
}
