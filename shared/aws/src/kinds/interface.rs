//! Network interfaces.

use async_trait::async_trait;
use serde_json::Value;
use unsnag_cloud::{CloudError, ResourceKind, Reversal};
use unsnag_core::{OperationId, Remedy};

use super::spec::{Calls, Spec, paged, recreation};
use crate::Aws;
use crate::id::ec2_prefix;
use crate::wire::Api;

pub(super) struct Interfaces;

static SPEC: Spec = Spec {
    name: "network-interface",
    plural: "network interfaces",
    has_id: |id| ec2_prefix(id) == Some("eni"),
    is_optional: false,
    api: Calls {
        reads: &["DescribeNetworkInterfaces"],
        changes: &[(
            "DeleteNetworkInterface",
            &["node.k8s.amazonaws.com/instance_id", "eks:eni:owner", "eks:kubernetes-cni-node-name"],
        )],

        command: Some(|id| vec!["ec2", "delete-network-interface", "--network-interface-id", id]),
        ..Calls::ec2(
            || paged("DescribeNetworkInterfaces").with("IncludeManagedResources", true),
            "networkInterfaceId",
            "network-interface-id",
        )
    },
};

#[async_trait]
impl ResourceKind<Aws> for Interfaces {
    fn spec(&self) -> &Spec {
        &SPEC
    }

    /// AWS refuses this while it is attached, and it is never detached first.
    async fn delete(&self, aws: &Aws, remedy: &Remedy, _: &Value) -> Result<Option<OperationId>, CloudError> {
        let deletion = Api::Ec2.ask("DeleteNetworkInterface").with("NetworkInterfaceId", &remedy.target);
        aws.client.change(&deletion).await.map(|()| None)
    }

    fn reversal(&self, remedy: &Remedy, _: &Value) -> Option<Reversal> {
        let losses = vec!["the interface, whose instance is gone".to_owned()];
        Some(Reversal { possible: false, ..recreation(&SPEC, remedy.target.as_str(), losses) })
    }
}
