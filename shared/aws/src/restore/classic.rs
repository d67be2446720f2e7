//! A classic load balancer, with its health check, attributes and policies.

use serde_json::Value;
use unsnag_cloud::answers::found;

use super::recreation::{Recreated, Recreation};
use crate::id::tail;
use crate::wire::{Api, items, text};

impl Recreation<'_> {
    pub(crate) async fn classic(&self) -> Recreated {
        let (old, name, mut losses) = (self.resource(), tail(self.old), Vec::new());
        let ask = |action| Api::Elb.ask(action).with("LoadBalancerName", name);
        let listeners = items(&old["ListenerDescriptions"]);
        match found(self.aws.tags_of(Api::Elb, self.old).await)? {
            Some(tags) => self.claim(name, &tags)?,
            None => {
                let plain: Value = listeners.iter().map(|it| it["Listener"].clone()).collect();
                let create =
                    ask("CreateLoadBalancer").copy(old, "Subnets SecurityGroups Scheme").tree("Listeners", &plain);
                self.make(create.tree("Tags", &self.tags(&self.saved["tags"]))).await?;
            }
        }

        let mut parts = Vec::new();
        if old["HealthCheck"]["Target"].is_string() {
            parts.push(("its health check".to_owned(), ask("ConfigureHealthCheck").copy(old, "HealthCheck")));
        }
        let attributes = ask("ModifyLoadBalancerAttributes").tree("LoadBalancerAttributes", &self.saved["attributes"]);
        parts.push(("its attributes".to_owned(), attributes));
        for policy in items(&self.saved["policies"]) {
            let create = ask("CreateLoadBalancerPolicy").copy(policy, "PolicyName PolicyTypeName");
            let create = create.tree("PolicyAttributes", &own_attributes(policy));
            parts.push((format!("its policy {}", text(&policy["PolicyName"])), create));
        }
        for listener in listeners.iter().filter(|it| it["PolicyNames"].is_array()) {
            let set = ask("SetLoadBalancerPoliciesOfListener").copy(&listener["Listener"], "LoadBalancerPort");
            parts.push(("a listener's policies".to_owned(), set.copy(listener, "PolicyNames")));
        }
        for backend in items(&old["BackendServerDescriptions"]).iter().filter(|it| it["PolicyNames"].is_array()) {
            let set = ask("SetLoadBalancerPoliciesForBackendServer").copy(backend, "InstancePort PolicyNames");
            parts.push(("a backend port's policies".to_owned(), set));
        }
        for (what, query) in parts {
            self.add(&what, query, &mut losses).await?;
        }
        Ok((self.old.to_owned(), losses))
    }
}

/// A policy that refers to one of AWS's is described with all of that one's attributes too.
fn own_attributes(policy: &Value) -> Value {
    let all = items(&policy["PolicyAttributeDescriptions"]);
    all.iter().find(|it| it["AttributeName"] == "Reference-Security-Policy").map_or(all, std::slice::from_ref).into()
}
