//! Listeners and their rules, which are stored inside their load balancer.

use serde_json::{Value, json};

use super::classic::is_repeat;
use super::{PAGING, batch, invalid, new_tags, shown};
use crate::aws::api::Action;
use crate::aws::error::{Error, Result};
use crate::aws::kind::Kind;
use crate::aws::links::Link;
use crate::aws::region::Region;
use crate::json::{Fields, only, push, texts_at, without};

pub(super) const ACTIONS: &[Action] = &[
    ("DescribeListeners", "LoadBalancerArn ListenerArns Marker PageSize", Region::describe_listeners),
    ("DescribeRules", "ListenerArn! Marker PageSize", Region::describe_rules),
    ("DescribeListenerCertificates", "ListenerArn! Marker PageSize", Region::describe_certificates),
    (
        "CreateListener",
        "LoadBalancerArn! Protocol! Port! DefaultActions! SslPolicy Certificates AlpnPolicy MutualAuthentication Tags",
        Region::create_listener,
    ),
    ("CreateRule", "ListenerArn! Conditions! Priority! Actions! Transforms Tags", Region::create_rule),
    ("AddListenerCertificates", "ListenerArn! Certificates!", |region, input| {
        region.update_part(input.text("ListenerArn"), |listener| {
            input.items("Certificates").iter().for_each(|it| push(&mut listener["certificates"], it.clone()));
            Ok(())
        })?;
        Ok(only(input, &["Certificates"]))
    }),
    ("DeleteListener", "ListenerArn!", |region, input| region.delete_part(input.text("ListenerArn"))),
    ("DeleteRule", "RuleArn!", |region, input| region.delete_part(input.text("RuleArn"))),
];

/// The ARN of the rule that stands for a listener's default actions ends so.
pub(super) const DEFAULT_RULE: &str = "/0000000000000000";

impl Region {
    /// The load balancer that holds a listener or a rule, and the JSON pointer to it there.
    fn locate_part(&self, arn: &str) -> Result<(&Value, String)> {
        let balancer = self.store.linked(Kind::Balancer, Link::to(arn)).next();
        let listeners = balancer.map(|it| it.items("listeners")).unwrap_or_default();
        let pointer = listeners.iter().enumerate().find_map(|(index, listener)| {
            let rule = listener.items("rules").iter().position(|rule| rule["RuleArn"] == arn);
            let within = if listener["ListenerArn"] == arn { String::new() } else { format!("/rules/{}", rule?) };
            Some(format!("/listeners/{index}{within}"))
        });
        balancer.zip(pointer).ok_or_else(|| match arn.contains(":listener-rule/") {
            true => Error::new("RuleNotFound", "One or more rules not found"),
            false => Error::new("ListenerNotFound", "One or more listeners not found"),
        })
    }

    pub(super) fn part(&self, arn: &str) -> Result<&Value> {
        self.locate_part(arn).map(|(balancer, pointer)| balancer.pointer(&pointer).unwrap_or(&Value::Null))
    }

    pub(super) fn update_part(&mut self, arn: &str, change: impl FnOnce(&mut Value) -> Result<()>) -> Result<()> {
        let (id, pointer) = self.locate_part(arn).map(|(balancer, pointer)| (balancer.id().to_owned(), pointer))?;
        self.update(Kind::Balancer, &id, |balancer| balancer.pointer_mut(&pointer).map_or(Ok(()), change))
    }

    fn delete_part(&mut self, arn: &str) -> Result {
        let (id, pointer) = self.locate_part(arn).map(|(balancer, pointer)| (balancer.id().to_owned(), pointer))?;
        let list = pointer.rsplit_once('/').unwrap_or_default().0;
        self.update(Kind::Balancer, &id, |balancer| {
            if let Some(Value::Array(parts)) = balancer.pointer_mut(list) {
                parts.retain(|part| part["ListenerArn"] != arn && part["RuleArn"] != arn);
            }
            Ok(())
        })?;
        Ok(json!({}))
    }

    fn describe_listeners(&mut self, input: &Value) -> Result {
        let listeners = match input["LoadBalancerArn"].as_str() {
            Some(arn) => self.get(Kind::Balancer, arn)?.items("listeners").iter().map(shown).collect(),
            None => batch(input, "ListenerArns")?.iter().map(|arn| self.part(arn).map(shown)).collect::<Result<_>>()?,
        };
        Ok(self.page(&PAGING, "Listeners", input)?.fill_in_order(listeners))
    }

    fn describe_rules(&mut self, input: &Value) -> Result {
        let arn = input.text("ListenerArn");
        let listener = self.part(arn)?;
        let default = json!({
            "RuleArn": arn.replacen(":listener/", ":listener-rule/", 1) + DEFAULT_RULE,
            "Priority": "default", "IsDefault": true, "Conditions": [], "Actions": listener["DefaultActions"],
        });
        let rules = listener.items("rules").iter().map(shown).chain([default]).collect();
        Ok(self.page(&PAGING, "Rules", input)?.fill_in_order(rules))
    }

    fn describe_certificates(&mut self, input: &Value) -> Result {
        let listener = self.part(input.text("ListenerArn"))?;
        let of = |field, is_default| {
            listener
                .items(field)
                .iter()
                .map(move |it| json!({"CertificateArn": it["CertificateArn"], "IsDefault": is_default}))
        };
        let certificates = of("Certificates", true).chain(of("certificates", false)).collect();
        Ok(self.page(&PAGING, "Certificates", input)?.fill_in_order(certificates))
    }

    /// A target group must exist, and serves one load balancer at most.
    fn check_actions(&self, balancer: &str, actions: &Value) -> Result<()> {
        let paths = ["TargetGroupArn", "ForwardConfig.TargetGroups.TargetGroupArn"];
        for arn in paths.iter().flat_map(|path| texts_at(actions, path)) {
            self.get(Kind::TargetGroup, &arn)?;
            if self.store.users(&arn).any(|(_, user)| user.id() != balancer) {
                return Err(Error::new("TargetGroupAssociationLimit", format!("'{arn}' serves another load balancer")));
            }
        }
        Ok(())
    }

    fn create_listener(&mut self, input: &Value) -> Result {
        let arn = input.text("LoadBalancerArn");
        let on_port = |region: &Self| -> Result<Option<Value>> {
            let listeners = region.get(Kind::Balancer, arn)?.items("listeners");
            Ok(listeners.iter().find(|listener| listener["Port"] == input["Port"]).map(shown))
        };
        match on_port(self)? {
            Some(existing) if is_repeat(&without(input.clone(), &["Tags", "DefaultActions"]), &existing) => {}
            Some(_) => return Err(Error::new("DuplicateListener", "A listener already exists on this port")),
            None if ["HTTPS", "TLS"].contains(&input.text("Protocol")) && input.items("Certificates").len() != 1 => {
                return Err(invalid("Exactly one certificate must be specified for a secure listener"));
            }
            None => {
                self.check_actions(arn, &input["DefaultActions"])?;
                new_tags(input)?;
                self.update(Kind::Balancer, arn, |balancer| {
                    push(&mut balancer["listeners"], input.clone());
                    Ok(())
                })?;
            }
        }
        Ok(json!({"Listeners": [on_port(self)?]}))
    }

    fn create_rule(&mut self, input: &Value) -> Result {
        let arn = input.text("ListenerArn");
        let priority = texts_at(input, "Priority").concat();
        if !priority.parse().is_ok_and(|priority: u16| (1..=50_000).contains(&priority)) {
            return Err(invalid("The priority must be between 1 and 50000"));
        }
        let has_both_forms = |it: &Value| {
            it["Values"].is_array() && (it["HostHeaderConfig"].is_object() || it["PathPatternConfig"].is_object())
        };
        if input.items("Conditions").iter().any(has_both_forms) {
            return Err(invalid("A condition cannot have both Values and a configuration"));
        }
        let listener = self.part(arn)?;
        if listener.items("rules").iter().any(|rule| rule["Priority"] == priority) {
            return Err(Error::new("PriorityInUse", format!("Priority '{priority}' is currently in use")));
        }
        self.check_actions(listener.text("LoadBalancerArn"), &input["Actions"])?;
        let mut rule = without(input.clone(), &["ListenerArn"]);
        (rule["Priority"], rule["Tags"]) = (priority.into(), new_tags(input)?);
        self.update_part(arn, |listener| {
            push(&mut listener["rules"], rule);
            Ok(())
        })?;
        Ok(json!({"Rules": [self.part(arn)?.items("rules").last().map(shown)]}))
    }
}
