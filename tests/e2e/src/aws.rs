//! Pieces of AWS worlds, named and tagged as the controllers do it.

use serde_json::{Value, json};
use unsnag_sim::{AWS_REGION, Reply};

use crate::Rig;
pub use crate::gcp::{Parts, legacy_name};
pub use crate::oci::{uid, with};

/// A configuration with the default region as its scope. `more` may hold top-level keys and tables.
pub fn config(mode: &str, more: &str) -> String {
    format!("mode = {mode:?}\n{more}\n[[scope]]\naws = {AWS_REGION:?}\n")
}

pub fn world(parts: &[&Parts]) -> Value {
    let mut aws = serde_json::Map::new();
    for (collection, resource) in parts.iter().copied().flatten() {
        aws.entry(*collection).or_insert(json!([])).as_array_mut().expect("a list").push(resource.clone());
    }
    json!({"aws": aws})
}

/// What [`Rig::difference`] says once these have gone.
pub fn gone(parts: &[&Parts]) -> Vec<String> {
    let line = |(collection, it): &(&str, Value)| format!("-{collection}/{}", it["name"].as_str().expect("a name"));
    let mut lines: Vec<_> = parts.iter().copied().flatten().map(line).collect();
    lines.sort();
    lines
}

pub fn running(cluster: &str) -> Parts {
    vec![("clusters", json!({"name": cluster}))]
}

/// CloudTrail's record of its deletion, an hour ago.
pub fn deleted(cluster: &str) -> Parts {
    vec![("events", json!({"eventName": "DeleteCluster", "resource": cluster, "eventTime": "-1h"}))]
}

pub fn owned_by(cluster: &str) -> Value {
    json!({format!("kubernetes.io/cluster/{cluster}"): "owned"})
}

/// The name of the cloud controller's load balancer for the Service with this number.
pub fn lb(number: usize) -> String {
    legacy_name(&uid(number))
}

/// The Service `shop/sNUMBER`.
pub fn service(number: usize) -> Value {
    json!({"metadata": {"namespace": "shop", "name": format!("s{number}"), "uid": uid(number)}})
}

fn service_tags(cluster: &str, number: usize) -> Value {
    with(owned_by(cluster), json!({"kubernetes.io/service-name": format!("shop/s{number}")}))
}

/// The cloud controller's classic load balancer, and its group.
pub fn classic(cluster: &str, number: usize) -> Parts {
    let group = format!("k8s-elb-{}", lb(number));
    let balancer = json!({"name": lb(number), "SecurityGroups": [group], "Subnets": ["a", "b"],
        "Tags": service_tags(cluster, number)});
    vec![("loadBalancerDescriptions", balancer), ("securityGroups", json!({"name": group, "Tags": owned_by(cluster)}))]
}

/// The cloud controller's network load balancer, and its target group.
pub fn network(cluster: &str, number: usize) -> Parts {
    let (targets, tags) = (format!("k8s-shop-s{number}-0a1b2c3d4e"), service_tags(cluster, number));
    let listeners = json!([{"Port": 443, "Protocol": "TCP", "to": targets}]);
    vec![
        (
            "loadBalancers",
            json!({"name": lb(number), "Type": "network", "Subnets": ["a", "b"], "listeners": listeners, "Tags": tags}),
        ),
        ("targetGroups", json!({"name": targets, "Protocol": "TCP", "Port": 30000 + number, "Tags": tags})),
    ]
}

/// The rule with which the cloud controller lets that network load balancer reach the nodes.
pub fn node_port_rule(number: usize) -> Value {
    let (port, description) = (30000 + number, format!("kubernetes.io/rule/nlb/client={}", lb(number)));
    json!({"from": "0.0.0.0/0", "IpProtocol": "tcp", "FromPort": port, "ToPort": port, "Description": description})
}

/// The Load Balancer Controller's work for the Ingress `shop/NAME`: load balancer, target group and group.
pub fn application(cluster: &str, name: &str) -> Parts {
    let tags = json!({"elbv2.k8s.aws/cluster": cluster, "ingress.k8s.aws/stack": format!("shop/{name}")});
    let (targets, group) = (format!("k8s-shop-{name}-1a2b3c4d5e"), format!("k8s-shop-{name}-2a3b4c5d6e"));
    let balancer = json!({"name": format!("k8s-shop-{name}-0a1b2c3d4e"), "SecurityGroups": [group], "Subnets": ["a", "b"],
        "listeners": [{"Port": 80, "Protocol": "HTTP", "to": targets}], "Tags": tags});
    vec![
        ("loadBalancers", balancer),
        ("targetGroups", json!({"name": targets, "Tags": tags})),
        (
            "securityGroups",
            json!({"name": group, "Description": "[k8s] Managed SecurityGroup for LoadBalancer", "Tags": tags}),
        ),
    ]
}

/// A secondary interface that the VPC CNI made for this instance, in the group `nodes`.
pub fn pod_interface(name: &str, instance: &str, created: &str) -> (&'static str, Value) {
    let tags = json!({"node.k8s.amazonaws.com/instance_id": instance, "node.k8s.amazonaws.com/createdAt": created});
    let description = format!("aws-K8S-{instance}");
    ("networkInterfaces", json!({"name": name, "Description": description, "Groups": ["nodes"], "Tags": tags}))
}

impl Rig {
    /// Terraform's deletion of a subnet, VPC or security group, or its detaching of a gateway.
    pub fn destroy_on_aws(&self, name: &str) -> Reply {
        let id = self.sim.aws_id(name);
        let (operation, parameters) = match id.split('-').next() {
            Some("subnet") => ("ec2:DeleteSubnet", json!({"SubnetId": id})),
            Some("vpc") => ("ec2:DeleteVpc", json!({"VpcId": id})),
            Some("sg") => ("ec2:DeleteSecurityGroup", json!({"GroupId": id})),
            _ => ("ec2:DetachInternetGateway", json!({"InternetGatewayId": id, "VpcId": unsnag_sim::AWS_VPC})),
        };
        self.sim.aws_call(operation, parameters)
    }

    /// The EventBridge event of such a call, which must be refused.
    #[track_caller]
    pub fn refused_on_aws(&self, name: &str) -> Value {
        assert_eq!(self.destroy_on_aws(name).body["code"], "DependencyViolation");
        self.sim.aws_events().pop().expect("each refusal is recorded")
    }
}
