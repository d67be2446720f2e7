//! Classic load balancers, which are known by name alone.

use serde_json::{Value, json};

use super::{batch, check_name, invalid, new_tags};
use crate::aws::api::{Action, Api};
use crate::aws::error::{Error, Result};
use crate::aws::kind::Kind;
use crate::aws::region::Region;
use crate::aws::tags;
use crate::json::{Fields, only, overwrite, push};

const KIND: Kind = Kind::ClassicBalancer;

pub(in crate::aws) const ACTIONS: &[Action] = &[
    ("DescribeLoadBalancers", "LoadBalancerNames Marker PageSize", |region, input| {
        region.describe_balancing(KIND, "LoadBalancerDescriptions", input, "", "LoadBalancerNames")
    }),
    ("DescribeTags", "LoadBalancerNames!", Region::describe_classic_tags),
    ("DescribeInstanceHealth", "LoadBalancerName!", Region::describe_instance_health),
    ("DescribeLoadBalancerAttributes", "LoadBalancerName!", |region, input| {
        Ok(json!({"LoadBalancerAttributes": region.classic(input)?["attributes"]}))
    }),
    ("DescribeLoadBalancerPolicies", "LoadBalancerName!", |region, input| {
        Ok(json!({"PolicyDescriptions": region.classic(input)?["policies"]}))
    }),
    ("CreateLoadBalancer", "LoadBalancerName! Listeners! Subnets! SecurityGroups Scheme Tags", Region::create_classic),
    ("DeleteLoadBalancer", "LoadBalancerName!", |region, input| {
        if let Ok(id) = region.classic(input).map(|balancer| balancer.id().to_owned()) {
            region.delete(KIND, &id);
        }
        Ok(json!({}))
    }),
    ("AddTags", "LoadBalancerNames! Tags!", |region, input| {
        region.retag_classic(input, |old| tags::with(Api::Elb, old, &input["Tags"]))
    }),
    ("RemoveTags", "LoadBalancerNames! Tags!", |region, input| {
        let keys: Vec<_> = input.items("Tags").iter().map(|tag| tag.text("Key")).collect();
        region.retag_classic(input, |old| Ok(tags::without(old, &keys)))
    }),
    ("ConfigureHealthCheck", "LoadBalancerName! HealthCheck!", |region, input| {
        Api::Elb.check("Target! Interval! Timeout! UnhealthyThreshold! HealthyThreshold!", &input["HealthCheck"])?;
        region.set_classic(input, only(input, &["HealthCheck"])).map(|()| only(input, &["HealthCheck"]))
    }),
    ("ModifyLoadBalancerAttributes", "LoadBalancerName! LoadBalancerAttributes!", |region, input| {
        region.set_classic(input, json!({"attributes": input["LoadBalancerAttributes"]})).map(|()| input.clone())
    }),
    ("RegisterInstancesWithLoadBalancer", "LoadBalancerName! Instances!", Region::register_instances),
    (
        "CreateLoadBalancerPolicy",
        "LoadBalancerName! PolicyName! PolicyTypeName! PolicyAttributes",
        Region::create_policy,
    ),
    (
        "SetLoadBalancerPoliciesOfListener",
        "LoadBalancerName! LoadBalancerPort! PolicyNames",
        Region::set_listener_policies,
    ),
    (
        "SetLoadBalancerPoliciesForBackendServer",
        "LoadBalancerName! InstancePort! PolicyNames",
        Region::set_backend_policies,
    ),
];

impl Region {
    fn classic(&self, input: &Value) -> Result<&Value> {
        self.by_name(KIND, input.text("LoadBalancerName"))
    }

    fn set_classic(&mut self, input: &Value, fields: Value) -> Result<()> {
        let id = self.classic(input)?.id().to_owned();
        self.set(KIND, &id, fields)
    }

    fn describe_classic_tags(&mut self, input: &Value) -> Result {
        let describe = |name| Ok(only(self.by_name(KIND, name)?, &["LoadBalancerName", "Tags"]));
        Ok(
            json!({"TagDescriptions": batch(input, "LoadBalancerNames")?.into_iter().map(describe).collect::<Result>()?}),
        )
    }

    fn retag_classic(&mut self, input: &Value, change: impl Fn(&Value) -> Result) -> Result {
        let [name] = input.texts("LoadBalancerNames")[..] else {
            return Err(invalid("Only one load balancer can be named"));
        };
        let balancer = self.by_name(KIND, name)?;
        let (id, tags) = (balancer.id().to_owned(), change(&balancer["Tags"])?);
        self.set(KIND, &id, json!({"Tags": tags})).map(|()| json!({}))
    }

    fn describe_instance_health(&mut self, input: &Value) -> Result {
        let balancer = self.classic(input)?;
        let state = |instance: &Value| {
            let is_healthy = match (balancer["health"].as_str(), self.instance_state(instance.text("InstanceId"))) {
                (Some(health), _) => health == "healthy",
                (None, None | Some("terminated")) => return None,
                (None, Some(state)) => state == "running",
            };
            let (state, reason) = if is_healthy { ("InService", "N/A") } else { ("OutOfService", "Instance") };
            Some(json!({"InstanceId": instance["InstanceId"], "State": state, "ReasonCode": reason}))
        };
        Ok(json!({"InstanceStates": balancer.items("Instances").iter().filter_map(state).collect::<Value>()}))
    }

    fn create_classic(&mut self, input: &Value) -> Result {
        check_name(input.text("LoadBalancerName"))?;
        self.check_network(&input.texts("Subnets"), input)?;
        let mut balancer = only(input, &["LoadBalancerName", "Subnets", "SecurityGroups", "Scheme"]);
        if let Ok(existing) = self.classic(input) {
            return match is_repeat(&balancer, existing) {
                true => Ok(only(existing, &["DNSName"])),
                false => Err(Error::new("DuplicateLoadBalancerName", "The name is in use with other settings")),
            };
        }
        for listener in input.items("Listeners") {
            Api::Elb.check("Protocol! LoadBalancerPort! InstancePort! InstanceProtocol SSLCertificateId", listener)?;
            push(&mut balancer["ListenerDescriptions"], json!({"Listener": listener}));
        }
        overwrite(&mut balancer, json!({"Tags": new_tags(input)?, "CreatedTime": "now"}));
        self.create(KIND, balancer)?;
        Ok(only(self.classic(input)?, &["DNSName"]))
    }

    fn register_instances(&mut self, input: &Value) -> Result {
        let mut instances = self.classic(input)?.items("Instances").to_vec();
        for instance in input.items("Instances") {
            if self.instance_state(instance.text("InstanceId")).is_none_or(|state| state == "terminated") {
                return Err(Error::new(
                    "InvalidInstance",
                    format!("The instance {} is not valid", instance["InstanceId"]),
                ));
            }
            instances.extend((!instances.contains(instance)).then(|| instance.clone()));
        }
        self.set_classic(input, json!({"Instances": instances})).map(|()| json!({"Instances": instances}))
    }

    fn create_policy(&mut self, input: &Value) -> Result {
        let mut policies = self.classic(input)?.items("policies").to_vec();
        if policies.iter().any(|policy| policy["PolicyName"] == input["PolicyName"]) {
            return Err(Error::new("DuplicatePolicyName", "A policy with this name exists already"));
        }
        let mut policy = only(input, &["PolicyName", "PolicyTypeName"]);
        policy["PolicyAttributeDescriptions"] = input.items("PolicyAttributes").into();
        policies.push(policy);
        self.set_classic(input, json!({"policies": policies})).map(|()| json!({}))
    }

    fn policy_names(&self, input: &Value) -> Result {
        let policies = self.classic(input)?.items("policies");
        match input.items("PolicyNames").iter().find(|name| policies.iter().all(|it| it["PolicyName"] != **name)) {
            Some(unknown) => Err(Error::new("PolicyNotFound", format!("There is no policy named {unknown}"))),
            None => Ok(input.items("PolicyNames").into()),
        }
    }

    fn set_listener_policies(&mut self, input: &Value) -> Result {
        let mut listeners = self.classic(input)?.items("ListenerDescriptions").to_vec();
        let listener = listeners.iter_mut().find(|it| it["Listener"]["LoadBalancerPort"] == input["LoadBalancerPort"]);
        let listener = listener.ok_or_else(|| Error::new("ListenerNotFound", "There is no listener on that port"))?;
        listener["PolicyNames"] = self.policy_names(input)?;
        self.set_classic(input, json!({"ListenerDescriptions": listeners})).map(|()| json!({}))
    }

    fn set_backend_policies(&mut self, input: &Value) -> Result {
        let mut backends = self.classic(input)?.items("BackendServerDescriptions").to_vec();
        backends.retain(|backend| backend["InstancePort"] != input["InstancePort"]);
        backends.push(json!({"InstancePort": input["InstancePort"], "PolicyNames": self.policy_names(input)?}));
        self.set_classic(input, json!({"BackendServerDescriptions": backends})).map(|()| json!({}))
    }
}

/// Creating what exists succeeds, if it has every setting that is asked for.
pub(super) fn is_repeat(wanted: &Value, existing: &Value) -> bool {
    wanted.as_object().into_iter().flatten().all(|(field, value)| existing[field] == *value)
}
