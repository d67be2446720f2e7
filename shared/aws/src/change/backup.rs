//! All that AWS says of a resource, and of the parts that go with it.

use std::collections::BTreeSet;

use futures::future::try_join_all;
use futures::try_join;
use serde_json::{Value, json};
use unsnag_core::Remedy;
use unsnag_engine::CloudError;
use unsnag_engine::answers::found;

use super::kind_of;
use crate::Aws;
use crate::id::{Kind, tail};
use crate::marks::Marks;
use crate::model::Group;
use crate::wire::{Api, Tree, absent, items, text};

impl Aws {
    pub(crate) async fn back_up(&self, remedy: &Remedy) -> Result<Value, CloudError> {
        let (id, kind) = (remedy.target.as_str(), kind_of(remedy)?);
        let itself = async { self.target_of(remedy).await?.ok_or_else(|| absent(id)) };
        let tags = self.tags_of(kind.api(), id);
        Ok(match kind {
            Kind::ClassicBalancer => {
                let ask = |action| Api::Elb.ask(action).with("LoadBalancerName", tail(id));
                let attributes = ask("DescribeLoadBalancerAttributes");
                let (itself, tags, Tree(attributes)) = try_join!(itself, tags, self.client.read(&attributes))?;
                let has_policies = itself["Policies"].as_object().is_some_and(|all| all.values().any(Value::is_array));
                let policies =
                    if has_policies { self.trees(ask("DescribeLoadBalancerPolicies")).await? } else { Vec::new() };
                json!({"resource": itself, "tags": tags, "attributes": attributes["LoadBalancerAttributes"],
                    "policies": policies})
            }
            Kind::Balancer => {
                let (itself, tags, attributes, listeners) =
                    try_join!(itself, tags, self.attributes(id), self.listeners(id))?;
                let parts = listeners.iter().flat_map(|it| {
                    let rules = items(&it["rules"]).iter().filter(|rule| rule["IsDefault"] != "true");
                    rules.map(|rule| &rule["RuleArn"]).chain([&it["listener"]["ListenerArn"]]).map(text)
                });
                let reads: Vec<_> = parts.map(|part| async { found(self.tags_of(Api::ElbV2, part).await) }).collect();
                let marks = try_join_all(reads).await?.iter().flatten().map(Marks::of_tree).collect();
                self.marks_of_parts.note(id, marks, self.now());
                json!({"resource": itself, "tags": tags, "attributes": attributes, "listeners": listeners})
            }
            Kind::TargetGroup => {
                let attributes = Api::ElbV2.ask("DescribeTargetGroupAttributes").with("TargetGroupArn", id);
                let (itself, tags, attributes) = try_join!(itself, tags, self.trees(attributes))?;
                json!({"resource": itself, "tags": tags, "attributes": attributes})
            }
            Kind::Group => {
                let (itself, rules, named_by) = try_join!(itself, self.rules_in(id), self.rules_naming(id))?;
                let marks = rules.iter().map(|rule| Marks::of_tree(&rule["tagSet"])).collect();
                self.marks_of_parts.note(id, marks, self.now());
                json!({"resource": itself, "rules": rules, "named_by": named_by})
            }
            _ => json!({"resource": itself.await?}),
        })
    }

    /// Each with its rules and its further certificates.
    async fn listeners(&self, balancer: &str) -> Result<Vec<Value>, CloudError> {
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

    /// Rules cannot be asked for by what they name, so the groups that have them are found first.
    async fn rules_naming(&self, group: &str) -> Result<Vec<Value>, CloudError> {
        let hosts = |filter| self.client.list::<Group>(Kind::Group.listing().filter(filter, [group]));
        let (inbound, outbound) = try_join!(hosts("ip-permission.group-id"), hosts("egress.ip-permission.group-id"))?;
        let hosts: BTreeSet<String> =
            inbound.into_iter().chain(outbound).map(|host| host.id).filter(|id| id != group).collect();
        let rules = try_join_all(hosts.iter().map(|host| self.rules_in(host)).collect::<Vec<_>>()).await?;
        Ok(rules.into_iter().flatten().filter(|rule| rule["referencedGroupInfo"]["groupId"] == group).collect())
    }
}
