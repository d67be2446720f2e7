//! The defaults of security groups, whose rules are stored one peer apiece.

use serde_json::{Value, json};

use super::{Result, each};
use crate::aws::digits;
use crate::aws::kind::Kind;
use crate::aws::region::Region;
use crate::json::{Fields, fill, only, overwrite, take};

/// Each sort of peer: its list in a permission, its field there, and its field in a rule.
pub(in crate::aws) const PEERS: [(&str, &str, &str); 4] = [
    ("IpRanges", "CidrIp", "CidrIpv4"),
    ("Ipv6Ranges", "CidrIpv6", "CidrIpv6"),
    ("PrefixListIds", "PrefixListId", "PrefixListId"),
    ("UserIdGroupPairs", "GroupId", "ReferencedGroupInfo"),
];

pub(in crate::aws) fn rules_of(permission: &Value, is_egress: bool) -> Vec<Value> {
    let mut rules = Vec::new();
    for (list, field, in_rule) in PEERS {
        for peer in permission.items(list) {
            let mut rule = only(permission, &["IpProtocol", "FromPort", "ToPort"]);
            overwrite(&mut rule, only(peer, &["Description"]));
            rule[in_rule] = if field == "GroupId" { only(peer, &["GroupId", "UserId"]) } else { peer[field].clone() };
            rule["IsEgress"] = is_egress.into();
            if rule["IpProtocol"] == "-1" {
                overwrite(&mut rule, json!({"FromPort": -1, "ToPort": -1}));
            }
            rules.push(rule);
        }
    }
    rules
}

impl Region {
    pub(super) fn complete_security_group(&mut self, group: &mut Value) -> Result {
        self.in_vpc(group, None)?;
        let arn = self.place.arn("ec2", &format!("security-group/{}", group.id()));
        let defaults =
            json!({"Description": group["name"], "OwnerId": self.place.account, "SecurityGroupArn": arn, "rules": []});
        fill(group, defaults)?;
        let mut rules = group.items("rules").to_vec();
        for (field, is_egress) in [("IpPermissions", false), ("IpPermissionsEgress", true)] {
            rules.extend(take(group, field).as_array().into_iter().flatten().flat_map(|it| rules_of(it, is_egress)));
        }
        group["rules"] = rules.into();
        let owner = only(group, &["id", "VpcId"]);
        each(group, "rules", |rule| self.complete_rule(&owner, rule))
    }

    fn complete_rule(&mut self, group: &Value, rule: &mut Value) -> Result {
        fill(rule, json!({"IpProtocol": "-1", "IsEgress": rule.get("to").is_some()}))?;
        if let Some(peer) = ["from", "to"].map(|field| take(rule, field)).iter().find_map(Value::as_str) {
            overwrite(
                rule,
                match (peer.contains('/'), peer.contains(':')) {
                    (true, true) => json!({"CidrIpv6": peer}),
                    (true, false) => json!({"CidrIpv4": peer}),
                    (false, _) => json!({"ReferencedGroupInfo": {"GroupId": peer}}),
                },
            );
        }
        if PEERS.iter().all(|(.., field)| rule[field].is_null()) {
            return Err("a rule needs `from`, `to`, a CIDR or a group".into());
        }
        // A rule outlives a group that a test removed.
        let is_new = rule["GroupId"].is_null();
        if let Some(peer) = rule.get_mut("ReferencedGroupInfo").filter(|_| is_new) {
            fill(peer, json!({"UserId": self.place.account}))?;
            if peer["UserId"] == self.place.account {
                self.imply(Kind::SecurityGroup, &mut peer["GroupId"], &group["VpcId"])?;
            }
        }
        let port = if rule["IpProtocol"] == "-1" { -1 } else { rule["FromPort"].as_i64().unwrap_or(443) };
        fill(
            rule,
            json!({"FromPort": port, "ToPort": port, "GroupId": group.id(), "GroupOwnerId": self.place.account}),
        )?;
        rule["Tags"] = crate::aws::tags::as_list(&rule["Tags"]);
        if rule["SecurityGroupRuleId"].is_null() {
            rule["SecurityGroupRuleId"] = format!("sgr-0{}", digits(&rule.to_string(), 16)).into();
        }
        Ok(())
    }
}
