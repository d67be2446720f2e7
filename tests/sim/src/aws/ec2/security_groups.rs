//! Security groups and their rules.

use serde_json::{Value, json};

use super::describe::rule_not_found;
use super::{done, new_tags};
use crate::aws::api::{Action, Api};
use crate::aws::error::{Error, Result};
use crate::aws::kind::Kind;
use crate::aws::links::{Link, is_default};
use crate::aws::region::Region;
use crate::aws::world::{PEERS, rules_of};
use crate::json::{Fields, only, overwrite, push, take};

const AUTHORIZE: &str = "GroupId! IpPermissions! TagSpecification";
const REVOKE: &str = "GroupId! IpPermissions SecurityGroupRuleId";

pub(super) const ACTIONS: &[Action] = &[
    ("CreateSecurityGroup", "GroupName! GroupDescription! VpcId! TagSpecification", Region::create_security_group),
    ("DeleteSecurityGroup", "GroupId!", Region::delete_security_group),
    ("AuthorizeSecurityGroupIngress", AUTHORIZE, |region, input| region.authorize(input, false)),
    ("AuthorizeSecurityGroupEgress", AUTHORIZE, |region, input| region.authorize(input, true)),
    ("RevokeSecurityGroupIngress", REVOKE, |region, input| region.revoke(input, false)),
    ("RevokeSecurityGroupEgress", REVOKE, |region, input| region.revoke(input, true)),
];

/// A group's rules as DescribeSecurityGroups gives them: gathered by protocol and ports, and without ids.
pub(in crate::aws) fn permissions(group: &Value) -> Value {
    let gather = |is_egress: bool| gathered(group.items("rules").iter().filter(|rule| rule["IsEgress"] == is_egress));
    json!({"IpPermissions": gather(false), "IpPermissionsEgress": gather(true)})
}

fn gathered<'a>(rules: impl Iterator<Item = &'a Value>) -> Vec<Value> {
    let mut permissions: Vec<(Value, Value)> = Vec::new();
    for rule in rules {
        let key = only(
            rule,
            if rule["IpProtocol"] == "-1" { &["IpProtocol"] } else { &["IpProtocol", "FromPort", "ToPort"] },
        );
        let index = permissions.iter().position(|(other, _)| *other == key).unwrap_or_else(|| {
            permissions.push((key, PEERS.iter().map(|(list, ..)| (*list, json!([]))).collect()));
            permissions.len() - 1
        });
        for (list, field, in_rule) in PEERS.into_iter().filter(|(.., in_rule)| !rule[in_rule].is_null()) {
            let mut peer = if field == "GroupId" { rule[in_rule].clone() } else { json!({field: rule[in_rule]}) };
            overwrite(&mut peer, only(rule, &["Description"]));
            push(&mut permissions[index].1[list], peer);
        }
    }
    let joined = |(mut key, peers)| {
        overwrite(&mut key, peers);
        key
    };
    permissions.into_iter().map(joined).collect()
}

/// What makes two rules the same one.
fn essence(rule: &Value) -> (Value, &Value) {
    let fields = ["IsEgress", "IpProtocol", "FromPort", "ToPort", "CidrIpv4", "CidrIpv6", "PrefixListId"];
    (only(rule, &fields), &rule["ReferencedGroupInfo"]["GroupId"])
}

fn requested_rules(input: &Value, is_egress: bool) -> Result<Vec<Value>> {
    let mut rules = Vec::new();
    for permission in input.items("IpPermissions") {
        let has_ports = permission["FromPort"].is_number() && permission["ToPort"].is_number();
        if !permission["IpProtocol"].is_string()
            || ["tcp", "udp"].contains(&permission.text("IpProtocol")) && !has_ports
        {
            return Err(Api::Ec2.invalid("A permission needs a protocol, and for TCP and UDP both ports"));
        }
        Api::Ec2.check("IpProtocol FromPort ToPort Groups IpRanges Ipv6Ranges PrefixListIds", permission)?;
        let mut permission = permission.clone();
        permission["UserIdGroupPairs"] = take(&mut permission, "Groups");
        rules.extend(rules_of(&permission, is_egress));
    }
    Ok(rules)
}

impl Region {
    fn create_security_group(&mut self, input: &Value) -> Result {
        let (name, vpc) = (input.text("GroupName"), input.text("VpcId"));
        self.get(Kind::Vpc, vpc)?;
        if name.starts_with("sg-") {
            return Err(Api::Ec2.invalid("Group names may not be in the format sg-*"));
        } else if self.store.linked(Kind::SecurityGroup, Link::Name(name.into())).any(|other| other["VpcId"] == vpc) {
            return Err(Error::new(
                "InvalidGroup.Duplicate",
                format!("The security group '{name}' already exists for VPC '{vpc}'"),
            ));
        }
        let group = json!({"GroupName": name, "Description": input["GroupDescription"], "VpcId": vpc, "rules": [{"to": "0.0.0.0/0"}]});
        let created = self.create_tagged(Kind::SecurityGroup, "security-group", input, group, "Group")?;
        Ok(only(&created["Group"], &["GroupId", "SecurityGroupArn", "Tags"]))
    }

    fn delete_security_group(&mut self, input: &Value) -> Result {
        let id = input.text("GroupId");
        if is_default(Kind::SecurityGroup, self.get(Kind::SecurityGroup, id)?) {
            return Err(Error::new(
                "CannotDelete",
                format!("the specified group: \"{id}\" name: \"default\" cannot be deleted by a user"),
            ));
        } else if self.store.users(id).any(|(_, user)| user.id() != id) {
            return Err(Error::new("DependencyViolation", format!("resource {id} has a dependent object")));
        }
        self.delete(Kind::SecurityGroup, id);
        Ok(json!({"Return": true, "GroupId": id}))
    }

    fn authorize(&mut self, input: &Value, is_egress: bool) -> Result {
        let (id, tags) = (input.text("GroupId"), new_tags(input, "security-group-rule")?);
        let mut rules = self.get(Kind::SecurityGroup, id)?.items("rules").to_vec();
        let before = rules.len();
        for mut rule in requested_rules(input, is_egress)? {
            let peer = &rule["ReferencedGroupInfo"];
            if peer.is_object() && peer["UserId"].as_str().is_none_or(|account| account == self.place.account) {
                self.get(Kind::SecurityGroup, peer.text("GroupId"))?;
            }
            if rules.iter().any(|other| essence(other) == essence(&rule)) {
                return Err(Error::new("InvalidPermission.Duplicate", "the specified rule already exists"));
            }
            rule["Tags"] = tags.clone();
            rules.push(rule);
        }
        if rules.len() == before {
            return Err(Error::new("MissingParameter", "A permission must name a range, a prefix list or a group"));
        }
        self.set(Kind::SecurityGroup, id, json!({"rules": rules}))?;
        Ok(json!({"Return": true, "SecurityGroupRules": self.get(Kind::SecurityGroup, id)?.items("rules")[before..]}))
    }

    fn revoke(&mut self, input: &Value, is_egress: bool) -> Result {
        let group = self.get(Kind::SecurityGroup, input.text("GroupId"))?;
        let (ids, described) = (input.texts("SecurityGroupRuleId"), requested_rules(input, is_egress)?);
        if ids.is_empty() == described.is_empty() {
            return Err(Error::new(
                "MissingParameter",
                "Either 'ipPermissions' or 'securityGroupRuleIds' should be provided.",
            ));
        }
        let mut rules = group.items("rules").to_vec();
        for id in ids {
            let is_meant = |rule: &mut Value| rule["SecurityGroupRuleId"] == id && rule["IsEgress"] == is_egress;
            rules.extract_if(.., is_meant).next().ok_or_else(|| rule_not_found(id))?;
        }
        let is_unknown =
            |wanted: &&Value| rules.extract_if(.., |rule| essence(rule) == essence(wanted)).next().is_none();
        let unknown = gathered(described.iter().filter(is_unknown));
        if !unknown.is_empty() && !self.is_default_vpc(group.text("VpcId")) {
            return Err(Error::new(
                "InvalidPermission.NotFound",
                "The specified rule does not exist in this security group.",
            ));
        }
        self.set(Kind::SecurityGroup, input.text("GroupId"), json!({"rules": rules}))?;
        if unknown.is_empty() { done() } else { Ok(json!({"Return": true, "UnknownIpPermissions": unknown})) }
    }
}
