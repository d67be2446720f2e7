//! A VPC with some of all that can be in one. The printed commands themselves are run.

use fastrand::Rng;
use serde_json::{Value, json};
use unsnag_app::IDS;
use unsnag_e2e::Rig;
use unsnag_e2e::aws::*;
use unsnag_sim::AWS_VPC;
use unsnag_terraform::Context;

use super::{Ground, section, some};

/// The simulator has no call for these, and nothing in it can hold what they remove.
const UNSIMULATED: [&str; 8] = [
    "terminate-instances",
    "delete-nat-gateway",
    "delete-vpc-endpoints",
    "delete-vpc-peering-connection",
    "detach-vpn-gateway",
    "delete-egress-only-internet-gateway",
    "delete-carrier-gateway",
    "delete-transit-gateway-vpc-attachment",
];

pub(super) struct Aws;

impl Ground for Aws {
    const READS: &[&str] = &[
        "DescribeNetworkInterfaces",
        "DescribeSecurityGroupRules",
        "DescribeRouteTables",
        "DescribeVpcPeeringConnections",
        "DescribeVpnGateways",
        "DescribeLoadBalancers",
    ];

    fn world(chance: &mut Rng) -> (Value, Vec<String>) {
        let one = |collection, part| vec![(collection, part)];
        let group = |name: &str, peer: &str| ("securityGroups", json!({"name": name, "rules": [{"to": peer}]}));
        let (likelihood, subnet) = (chance.f64().powi(2) * 0.6, if chance.bool() { "a" } else { "b" });
        let in_subnets = vec![
            one("instances", json!({"name": "web", "SubnetId": subnet, "SecurityGroups": ["front"]})),
            one("instances", json!({"name": "jump", "SubnetId": "a", "PublicIpAddress": "198.51.100.7"})),
            one("natGateways", json!({"name": "nat", "SubnetId": subnet})),
            one("vpcEndpoints", json!({"name": "sts", "SubnetIds": ["b"], "Groups": ["back"]})),
            one("networkInterfaces", json!({"name": "spare", "SubnetId": subnet, "Groups": ["back"]})),
            one("transitGatewayVpcAttachments", json!({"name": "hub", "SubnetIds": [subnet]})),
            one("routeTables", json!({"name": "private", "Associations": [subnet]})),
            one("networkAcls", json!({"name": "strict", "Associations": ["a"]})),
            classic("blue", 1),
            network("blue", 2),
        ];
        let in_the_vpc = vec![
            one("internetGateways", json!({"name": "out"})),
            one("vpcEndpoints", json!({"name": "s3", "VpcEndpointType": "Gateway"})),
            one("vpcPeeringConnections", json!({"name": "peer"})),
            one("vpnGateways", json!({"name": "vpn"})),
            one("egressOnlyInternetGateways", json!({"name": "v6"})),
            one("carrierGateways", json!({"name": "edge"})),
        ];
        let mut parts =
            [one("vpcs", json!({"id": AWS_VPC})), deleted("blue"), some(chance, likelihood, in_the_vpc)].concat();
        if chance.u8(..4) > 0 {
            parts.extend([("subnets", json!({"name": "a"})), ("subnets", json!({"name": "b"}))]);
            parts.extend([group("front", if chance.bool() { "back" } else { "front" }), group("back", "front")]);
            parts.extend(some(chance, likelihood, in_subnets));
        }
        let traced = parts
            .iter()
            .filter(|(collection, _)| ["subnets", "securityGroups", "internetGateways"].contains(collection));
        let names = traced.map(|(collection, part)| format!("{collection}/{}", part["name"].as_str().unwrap()));
        (json!({"aws": section(&parts)}), [AWS_VPC.to_owned()].into_iter().chain(names).collect())
    }

    fn id(rig: &Rig, name: &str) -> String {
        rig.sim.aws_id(name)
    }

    async fn delete(rig: &Rig, id: &str, command: Option<&str>) -> bool {
        let accepted = match command {
            Some(line) => line.split(" || ").any(|line| line.split(" && ").all(|command| run(rig, id, command))),
            None if id.starts_with("igw-") => {
                rig.destroy_on_aws(id).status == 200
                    && run(rig, id, &format!("aws ec2 delete-internet-gateway --internet-gateway-id {id}"))
            }
            None if ["vpc-", "subnet-", "sg-"].iter().any(|prefix| id.starts_with(prefix)) => {
                rig.destroy_on_aws(id).status == 200
            }
            // A holder that could stay is given no command.
            None => {
                let (commands, _) =
                    IDS.removal(id, Context { kind: "network-interface", ..Context::default() }).unwrap();
                run(rig, id, &commands[0].join(" "))
            }
        };
        rig.wait("20m");
        accepted
    }
}

fn run(rig: &Rig, id: &str, command: &str) -> bool {
    let capitalised = |word: &str| -> String {
        word.split('-').filter(|it| !it.is_empty()).map(|it| it[..1].to_uppercase() + &it[1..]).collect()
    };
    let (head, flags) = command.split_once(" --").unwrap();
    let ["aws", api, action] = head.split(' ').collect::<Vec<_>>()[..] else { panic!("{command}") };
    if UNSIMULATED.contains(&action) {
        assert!(flags.contains(id), "{command}");
        rig.sim.remove(id);
        return true;
    }
    let mut parameters = json!({});
    for (flag, value) in
        flags.split(" --").filter_map(|flag| flag.split_once(' ')).filter(|(flag, _)| *flag != "region")
    {
        match flag.strip_suffix("ids") {
            Some(list) => parameters[capitalised(list) + "Id"] = value.split(' ').collect(),
            None => parameters[capitalised(flag)] = value.trim_matches('\'').into(),
        }
    }
    rig.sim.aws_call(&format!("{api}:{}", capitalised(action)), parameters).status == 200
}
