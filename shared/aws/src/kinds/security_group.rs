//! Security groups. One goes with the rules elsewhere that name it.

use std::collections::BTreeSet;

use async_trait::async_trait;
use futures::future::try_join_all;
use futures::try_join;
use serde_json::{Value, json};
use unsnag_cloud::{CloudError, KindClient, ResourceKind, Restored, Reversal};
use unsnag_core::{OperationId, Remedy};
use uuid::Uuid;

use super::spec::{Calls, Spec, paged, recreation};
use crate::Aws;
use crate::change::Detail;
use crate::id::ec2_prefix;
use crate::marks::Marks;
use crate::model::Group;
use crate::restore::recreation::Recreation;
use crate::wire::text;

pub(super) struct SecurityGroups;

static SPEC: Spec = Spec {
    name: "security-group",
    plural: "security groups",
    has_id: |id| ec2_prefix(id) == Some("sg"),
    is_optional: false,
    api: Calls {
        reads: &["DescribeSecurityGroups"],
        changes: &[(
            "DeleteSecurityGroup",
            &["elbv2.k8s.aws/cluster", "ingress.k8s.aws/cluster", "eks:eks-cluster-name", "aws:eks:cluster-name"],
        )],

        is_traced: true,
        command: Some(|id| vec!["ec2", "delete-security-group", "--group-id", id]),
        ..Calls::ec2(|| paged("DescribeSecurityGroups"), "groupId", "group-id")
    },
};

#[async_trait]
impl ResourceKind<Aws> for SecurityGroups {
    fn spec(&self) -> &Spec {
        &SPEC
    }

    async fn back_up(&self, aws: &Aws, remedy: &Remedy) -> Result<Value, CloudError> {
        let id = remedy.target.as_str();
        let (itself, rules, named_by) = try_join!(aws.read_existing(remedy), aws.rules_in(id), aws.rules_naming(id))?;
        let marks = rules.iter().map(|rule| Marks::of_tree(&rule["tagSet"])).collect();
        aws.marks_of_parts.note(id, marks, aws.now());
        Ok(json!({"resource": itself, "rules": rules, "named_by": named_by}))
    }

    async fn delete(&self, aws: &Aws, remedy: &Remedy, saved: &Value) -> Result<Option<OperationId>, CloudError> {
        aws.delete_group(remedy.target.as_str(), &Detail::of(remedy)?.rules, saved).await.map(|()| None)
    }

    fn reversal(&self, _: &Remedy, saved: &Value) -> Option<Reversal> {
        Some(recreation(&SPEC, text(&saved["resource"]["groupName"]), Vec::new()))
    }

    async fn restore(&self, aws: &Aws, remedy: &Remedy, saved: &Value, token: Uuid) -> Result<Restored, CloudError> {
        let recreating = Recreation::new(aws, remedy, saved, token);
        recreating.confirm(recreating.group().await?).await
    }
}

impl Aws {
    /// Rules cannot be asked for by what they name, so the groups that have them are found first.
    async fn rules_naming(&self, group: &str) -> Result<Vec<Value>, CloudError> {
        let hosts = |filter| self.client.list::<Group>(SPEC.api.listing().filter(filter, [group]));
        let (inbound, outbound) = try_join!(hosts("ip-permission.group-id"), hosts("egress.ip-permission.group-id"))?;
        let hosts: BTreeSet<String> =
            inbound.into_iter().chain(outbound).map(|host| host.id).filter(|id| id != group).collect();
        let rules = try_join_all(hosts.iter().map(|host| self.rules_in(host)).collect::<Vec<_>>()).await?;
        Ok(rules.into_iter().flatten().filter(|rule| rule["referencedGroupInfo"]["groupId"] == group).collect())
    }
}
