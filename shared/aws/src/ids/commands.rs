//! The `aws` commands for the holders that unsnag only names. Each is built from ids alone.

use unsnag_terraform::grammar::{Commands, Context, words};

/// An id's prefix, and the command under `aws ec2` up to the id.
const EC2: [(&str, &str); 19] = [
    ("vpc", "delete-vpc --vpc-id"),
    ("subnet", "delete-subnet --subnet-id"),
    ("sg", "delete-security-group --group-id"),
    ("rtb", "delete-route-table --route-table-id"),
    ("acl", "delete-network-acl --network-acl-id"),
    ("igw", "delete-internet-gateway --internet-gateway-id"),
    ("eigw", "delete-egress-only-internet-gateway --egress-only-internet-gateway-id"),
    ("cagw", "delete-carrier-gateway --carrier-gateway-id"),
    ("nat", "delete-nat-gateway --nat-gateway-id"),
    ("pcx", "delete-vpc-peering-connection --vpc-peering-connection-id"),
    ("tgw-attach", "delete-transit-gateway-vpc-attachment --transit-gateway-attachment-id"),
    ("vpce", "delete-vpc-endpoints --vpc-endpoint-ids"),
    ("vpce-svc", "delete-vpc-endpoint-service-configurations --service-ids"),
    ("eni", "delete-network-interface --network-interface-id"),
    ("eipalloc", "release-address --allocation-id"),
    ("i", "terminate-instances --instance-ids"),
    ("snap", "delete-snapshot --snapshot-id"),
    ("lt", "delete-launch-template --launch-template-id"),
    ("vol", "delete-volume --volume-id"),
];

pub(super) fn removal(kind: &str, name: &str, context: Context<'_>) -> Option<Commands> {
    let tail = name.split_once('/').map_or("", |(_, tail)| tail);
    let vpc = context.holds.filter(|held| held.starts_with("vpc-"));
    let ec2 = |command: &str, values: &[&str]| words(&format!("aws ec2 {command}"), values.iter().copied());
    let deletion = EC2.iter().find(|(prefix, _)| *prefix == kind).map(|(_, command)| ec2(command, &[name]));
    let (mut commands, operator) = match (name.split(':').nth(2), kind) {
        (Some("eks"), "cluster") => (vec![words("aws eks delete-cluster --name", [tail])], "&&"),
        (Some("elasticloadbalancing"), kind) => {
            let command = match kind {
                "targetgroup" => words("aws elbv2 delete-target-group --target-group-arn", [name]),
                "listener" => words("aws elbv2 delete-listener --listener-arn", [name]),
                "loadbalancer" if tail.contains('/') => {
                    words("aws elbv2 delete-load-balancer --load-balancer-arn", [name])
                }
                "loadbalancer" => words("aws elb delete-load-balancer --load-balancer-name", [tail]),
                _ => return None,
            };
            (vec![command], "&&")
        }
        (Some(_), _) => return None,
        (None, "igw") => {
            let detach = vpc.map(|vpc| ec2("detach-internet-gateway --internet-gateway-id", &[name, "--vpc-id", vpc]));
            (detach.into_iter().chain(deletion).collect(), "&&")
        }
        (None, "vgw") => (vec![ec2("detach-vpn-gateway --vpn-gateway-id", &[name, "--vpc-id", vpc?])], "&&"),
        // The id does not say which way the rule goes.
        (None, "sgr") => {
            let rule = ["--group-id", context.part_of?, "--security-group-rule-ids", name];
            (vec![ec2("revoke-security-group-ingress", &rule), ec2("revoke-security-group-egress", &rule)], "||")
        }
        // Another service's interface goes only with the function, database or mount target that it serves.
        (None, "eni") if context.kind != "network-interface" => {
            (vec![ec2("describe-network-interfaces --network-interface-ids", &[name])], "&&")
        }
        _ => (vec![deletion?], "&&"),
    };
    for (flag, value) in [("--region", context.region), ("--profile", context.profile)] {
        commands.iter_mut().for_each(|command| command.extend(value.into_iter().flat_map(|it| words(flag, [it]))));
    }
    Some((commands, operator))
}
