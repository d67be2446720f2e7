//! Whether deletions would be allowed, asked without making one: of IAM's simulator, and of EC2 in a dry run.

use futures::future::try_join_all;
use serde_json::json;
use unsnag_cloud::assumption::SAMPLE;
use unsnag_cloud::{CloudError, ErrorKind};
use unsnag_core::{Action, RELEASE_MARK, Remedy};

use crate::Aws;
use crate::kinds::Kind;
use crate::wire::{Api, Tree, items, text};

/// Each right, with the kind of resource that it is asked for.
const RIGHTS: [(Api, &str, &str); 11] = [
    (Api::ElbV2, "DeleteLoadBalancer", "loadbalancer/net/k8s-example/0"),
    (Api::ElbV2, "DeleteTargetGroup", "targetgroup/k8s-example/0"),
    (Api::Ec2, "DeleteSecurityGroup", "security-group/sg-0"),
    (Api::Ec2, "RevokeSecurityGroupIngress", "security-group/sg-0"),
    (Api::Ec2, "RevokeSecurityGroupEgress", "security-group/sg-0"),
    (Api::Ec2, "DeleteNetworkInterface", "network-interface/eni-0"),
    (Api::Ec2, "TerminateInstances", "instance/i-0"),
    (Api::Ec2, "DeleteLaunchTemplate", "launch-template/lt-0"),
    (Api::Ec2, "CreateSnapshot", "volume/vol-0"),
    (Api::Ec2, "DeleteVolume", "volume/vol-0"),
    (Api::Ec2, "ReleaseAddress", "elastic-ip/eipalloc-0"),
];
/// The tags of a controller's leftover, to which a policy may limit these rights.
const TAGS: [&str; 7] = [
    "kubernetes.io/service-name",
    "elbv2.k8s.aws/cluster",
    "node.k8s.amazonaws.com/instance_id",
    "karpenter.sh/nodepool",
    "karpenter.k8s.aws/cluster",
    "CSIVolumeName",
    RELEASE_MARK,
];
const TAG_KEY: &str = "aws:ResourceTag/";

pub(crate) struct Rights {
    /// The actions that IAM's simulator denies, or why it could not say.
    pub simulated: Result<Vec<String>, CloudError>,
    pub dry_runs: Vec<DryRun>,
}

pub(crate) struct DryRun {
    pub action: String,
    pub target: String,
    pub allowed: bool,
}

impl Aws {
    /// Only what the plan would delete anyway is tried in a dry run.
    pub(crate) async fn rights(&self, planned: &[&Remedy]) -> Rights {
        let denied = try_join_all(RIGHTS.map(|(api, action, resource)| self.simulate(api, action, resource))).await;
        let mut dry_runs = Vec::new();
        for remedy in planned.iter().filter(|remedy| remedy.action == Action::Delete) {
            if dry_runs.len() < SAMPLE {
                dry_runs.extend(self.dry_run(remedy.target.as_str()).await);
            }
        }
        Rights { simulated: denied.map(|denied| denied.into_iter().flatten().collect()), dry_runs }
    }

    /// The action, if it is denied.
    async fn simulate(&self, api: Api, action: &str, resource: &str) -> Result<Option<String>, CloudError> {
        let action = format!("{}:{action}", api.name());
        let tag = |key| json!({"ContextKeyName": format!("{TAG_KEY}{key}"), "ContextKeyType": "string", "ContextKeyValues": ["example"]});
        let query = (Api::Iam.ask("SimulatePrincipalPolicy").with("PolicySourceArn", &self.principal))
            .each("ActionNames", [&action])
            .each("ResourceArns", [self.arn(api, resource)])
            .tree("ContextEntries", &json!(TAGS.map(tag)));
        let Tree(answer) = self.client.read(&query).await?;
        let result = &answer["EvaluationResults"][0];
        let unknown = items(&result["MissingContextValues"]).iter().map(text).find(|key| !key.starts_with(TAG_KEY));
        match (text(&result["EvalDecision"]), unknown) {
            ("allowed", _) => Ok(None),
            ("implicitDeny" | "explicitDeny", None) => Ok(Some(action)),
            (_, key) => {
                let why = format!("{action} depends on {}", key.unwrap_or("more than IAM's simulator knows"));
                Err(CloudError::new(ErrorKind::Permanent, why))
            }
        }
    }

    /// Nothing for a kind that has no dry run, or if the answer is neither yes nor no.
    async fn dry_run(&self, id: &str) -> Option<DryRun> {
        let (action, parameter) = match Kind::of(id)? {
            Kind::Group => ("DeleteSecurityGroup", "GroupId"),
            Kind::Interface => ("DeleteNetworkInterface", "NetworkInterfaceId"),
            Kind::Address => ("ReleaseAddress", "AllocationId"),
            _ => return None,
        };
        self.client.limits.turn_to_change(Api::Ec2).await;
        let allowed = match self.client.change(&Api::Ec2.ask(action).with("DryRun", true).with(parameter, id)).await {
            Err(error) if error.kind == ErrorKind::Forbidden => false,
            Err(_) => return None,
            Ok(()) => true,
        };
        Some(DryRun { action: format!("ec2:{action}"), target: id.to_owned(), allowed })
    }
}
