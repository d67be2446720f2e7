//! A security group with its rules and those that named it, and a lone rule.

use serde_json::{Value, json};
use unsnag_cloud::{CloudError, ErrorKind, Restored, await_restored};

use super::recreation::{Recreated, Recreation, made};
use crate::kinds::Kind;
use crate::wire::{Api, Query, items, text};

/// What makes two rules the same rule to EC2.
const IDENTITY: [&str; 8] = [
    "/isEgress",
    "/ipProtocol",
    "/fromPort",
    "/toPort",
    "/cidrIpv4",
    "/cidrIpv6",
    "/prefixListId",
    "/referencedGroupInfo/groupId",
];

impl Recreation<'_> {
    pub(crate) async fn group(&self) -> Recreated {
        let (old, mut losses) = (self.resource(), Vec::new());
        let (name, vpc) = (text(&old["groupName"]), text(&old["vpcId"]));
        let present =
            self.aws.trees(Kind::Group.listing().filter("vpc-id", [vpc]).filter("group-name", [name])).await?;
        let id = match present.iter().find(|group| group["groupName"] == name) {
            Some(present) => self.claim(name, &present["tagSet"]).and_then(|()| made(&present["groupId"]))?,
            None => {
                let create = Api::Ec2.ask("CreateSecurityGroup").with("GroupName", name).with("VpcId", vpc);
                let create = self.tagged(create.tree("GroupDescription", &old["groupDescription"]), "security-group");
                made(&self.make(create).await?["groupId"])?
            }
        };
        await_restored(&self.aws.client.platform.clock, || self.aws.description(Kind::Group, &id)).await?;

        let mut rules = [items(&self.saved["rules"]), items(&self.saved["named_by"])].concat();
        for rule in &mut rules {
            for field in ["/groupId", "/referencedGroupInfo/groupId"] {
                rule.pointer_mut(field)
                    .filter(|it| *it == self.old)
                    .into_iter()
                    .for_each(|it| *it = id.as_str().into());
            }
        }
        // A new group lets all traffic out.
        let was_there = |usual: &Value| rules.iter().any(|rule| rule["groupId"] == *id && is_same(rule, usual));
        for usual in self
            .aws
            .rules_in(&id)
            .await?
            .iter()
            .filter(|it| it["isEgress"] == "true" && it["referencedGroupInfo"].is_null() && !was_there(it))
        {
            let revoke = Api::Ec2.ask("RevokeSecurityGroupEgress").with("GroupId", &id);
            let revoke = revoke.each("SecurityGroupRuleId", [text(&usual["securityGroupRuleId"])]);
            self.add("its limits on outbound traffic", revoke, &mut losses).await?;
        }
        for rule in &rules {
            let what = format!("the rule {} of {}", text(&rule["securityGroupRuleId"]), text(&rule["groupId"]));
            self.add(&what, authorization(rule), &mut losses).await?;
        }
        Ok((id, losses))
    }

    pub(crate) async fn rule(&self) -> Result<Restored, CloudError> {
        let old = self.resource();
        match self.make(authorization(old)).await {
            Err(error) if error.kind != ErrorKind::Conflict => return Err(error),
            _ => {}
        }
        let present =
            || async { Ok(self.aws.rules_in(text(&old["groupId"])).await?.into_iter().find(|it| is_same(it, old))) };
        let new = await_restored(&self.aws.client.platform.clock, present).await?;
        Ok(Restored { created: Some(made(&new["securityGroupRuleId"])?.into()), ..Restored::default() })
    }

    pub(crate) fn tagged(&self, query: Query, kind: &str) -> Query {
        query.tree("TagSpecification", &json!([{"ResourceType": kind, "Tag": self.tags(&self.resource()["tagSet"])}]))
    }
}

pub(super) fn is_same(one: &Value, other: &Value) -> bool {
    // A rule for all ports may give them as -1, or not at all.
    let field =
        |rule: &Value, path| rule.pointer(path).and_then(Value::as_str).filter(|it| *it != "-1").map(str::to_owned);
    IDENTITY.iter().all(|path| field(one, path) == field(other, path))
}

pub(crate) fn authorization(rule: &Value) -> Query {
    let peer = &rule["referencedGroupInfo"];
    let (list, mut source) = if rule["cidrIpv4"].is_string() {
        ("IpRanges", json!({"CidrIp": rule["cidrIpv4"]}))
    } else if rule["cidrIpv6"].is_string() {
        ("Ipv6Ranges", json!({"CidrIpv6": rule["cidrIpv6"]}))
    } else if rule["prefixListId"].is_string() {
        ("PrefixListIds", json!({"PrefixListId": rule["prefixListId"]}))
    } else {
        ("Groups", json!({"GroupId": peer["groupId"], "UserId": peer["userId"]}))
    };
    source["Description"] = rule["description"].clone();
    let permission = json!([{"IpProtocol": rule["ipProtocol"], "FromPort": rule["fromPort"],
        "ToPort": rule["toPort"], list: [source]}]);
    let action =
        if rule["isEgress"] == "true" { "AuthorizeSecurityGroupEgress" } else { "AuthorizeSecurityGroupIngress" };
    Api::Ec2.ask(action).tree("GroupId", &rule["groupId"]).tree("IpPermissions", &permission)
}
