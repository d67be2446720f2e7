//! The vendors' commands for the holders that unsnag only names. Each is built from ids alone.

use crate::{CloudId, oci_region};

/// An OCID's type, and the command up to the id.
const OCI: [(&str, &str); 32] = [
    ("vcn", "network vcn delete --vcn-id"),
    ("subnet", "network subnet delete --subnet-id"),
    ("vlan", "network vlan delete --vlan-id"),
    ("securitylist", "network security-list delete --security-list-id"),
    ("routetable", "network route-table delete --rt-id"),
    ("dhcpoptions", "network dhcp-options delete --dhcp-id"),
    ("networksecuritygroup", "network nsg delete --nsg-id"),
    ("internetgateway", "network internet-gateway delete --ig-id"),
    ("natgateway", "network nat-gateway delete --nat-gateway-id"),
    ("servicegateway", "network service-gateway delete --service-gateway-id"),
    ("localpeeringgateway", "network local-peering-gateway delete --local-peering-gateway-id"),
    ("drgattachment", "network drg-attachment delete --drg-attachment-id"),
    ("drg", "network drg delete --drg-id"),
    ("privateip", "network private-ip delete --private-ip-id"),
    ("publicip", "network public-ip delete --public-ip-id"),
    ("vnic", "network vnic get --vnic-id"),
    ("loadbalancer", "lb load-balancer delete --load-balancer-id"),
    ("networkloadbalancer", "nlb network-load-balancer delete --network-load-balancer-id"),
    ("instance", "compute instance terminate --instance-id"),
    ("instancepool", "compute-management instance-pool terminate --instance-pool-id"),
    ("instanceconfiguration", "compute-management instance-configuration delete --instance-configuration-id"),
    ("cluster", "ce cluster delete --cluster-id"),
    ("nodepool", "ce node-pool delete --node-pool-id"),
    ("volume", "bv volume delete --volume-id"),
    ("bootvolume", "bv boot-volume delete --boot-volume-id"),
    ("volumegroup", "bv volume-group delete --volume-group-id"),
    ("mounttarget", "fs mount-target delete --mount-target-id"),
    ("filesystem", "fs file-system delete --file-system-id"),
    ("dbsystem", "db system terminate --db-system-id"),
    ("certificate", "certs-mgmt certificate schedule-deletion --certificate-id"),
    ("policy", "iam policy delete --policy-id"),
    ("compartment", "iam compartment delete --compartment-id"),
];

/// A collection, its group under `gcloud compute`, and whether that wants `--global` for a global resource.
const GCLOUD: [(&str, &str, bool); 32] = [
    ("networks", "networks", false),
    ("subnetworks", "networks subnets", false),
    ("connectors", "networks vpc-access connectors", false),
    ("firewalls", "firewall-rules", false),
    ("routes", "routes", false),
    ("routers", "routers", false),
    ("addresses", "addresses", true),
    ("instances", "instances", false),
    ("disks", "disks", false),
    ("instanceGroups", "instance-groups unmanaged", false),
    ("instanceGroupManagers", "instance-groups managed", false),
    ("networkEndpointGroups", "network-endpoint-groups", true),
    ("forwardingRules", "forwarding-rules", true),
    ("targetPools", "target-pools", false),
    ("targetInstances", "target-instances", false),
    ("backendServices", "backend-services", true),
    ("urlMaps", "url-maps", true),
    ("targetHttpProxies", "target-http-proxies", true),
    ("targetHttpsProxies", "target-https-proxies", true),
    ("targetTcpProxies", "target-tcp-proxies", true),
    ("targetSslProxies", "target-ssl-proxies", false),
    ("targetGrpcProxies", "target-grpc-proxies", false),
    ("sslCertificates", "ssl-certificates", true),
    ("healthChecks", "health-checks", true),
    ("httpHealthChecks", "http-health-checks", false),
    ("serviceAttachments", "service-attachments", false),
    ("networkAttachments", "network-attachments", false),
    ("interconnectAttachments", "interconnects attachments", false),
    ("packetMirrorings", "packet-mirrorings", false),
    ("vpnGateways", "vpn-gateways", false),
    ("targetVpnGateways", "target-vpn-gateways", false),
    ("vpnTunnels", "vpn-tunnels", false),
];

/// An id's prefix, and the command under `aws ec2` up to the id.
const EC2: [(&str, &str); 17] = [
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
    ("vol", "delete-volume --volume-id"),
];

/// What is known of a resource besides its id.
#[derive(Clone, Copy, Default)]
pub struct Context<'a> {
    /// As reports name it.
    pub kind: &'a str,
    pub holds: Option<&'a str>,
    pub part_of: Option<&'a str>,
    pub region: Option<&'a str>,
    pub profile: Option<&'a str>,
}

/// One command.
type Words = Vec<String>;

fn words<'a>(fixed: &str, values: impl IntoIterator<Item = &'a str>) -> Words {
    fixed.split(' ').map(str::to_owned).chain(values.into_iter().map(str::to_owned)).collect()
}

/// The commands that take the resource out of the way, and the shell operator that goes between them. For what
/// only goes with something else, a command that shows what that is.
pub fn removal_commands(id: &str, context: Context<'_>) -> Option<(Vec<Words>, &'static str)> {
    let one = |command| (vec![command], "&&");
    if let Some((network, peering)) = id.split_once("/peerings/") {
        let ["projects", project, "global", "networks", network] = network.split('/').collect::<Vec<_>>()[..] else {
            return None;
        };
        return Some(one(words(
            "gcloud compute networks peerings delete",
            [peering, "--network", network, "--project", project],
        )));
    }
    if let Some((table, _)) = id.split_once("/routeRules/") {
        return Some(one(oci("network route-table get --rt-id", table, context)));
    }
    let id = CloudId::parse(id)?;
    match id.cloud {
        "oci" => OCI.iter().find(|(kind, _)| *kind == id.kind()).map(|(_, command)| one(oci(command, &id.id, context))),
        "gcp" => gcloud(&id).map(one),
        _ => aws(&id, context),
    }
}

fn oci(command: &str, id: &str, context: Context<'_>) -> Words {
    let flags = [("--region", oci_region(id)), ("--profile", context.profile)];
    let flags = flags.into_iter().filter_map(|(flag, value)| Some([flag, value?])).flatten();
    words(&format!("oci {command}"), [id].into_iter().chain(flags))
}

fn gcloud(id: &CloudId) -> Option<Words> {
    let segments: Vec<&str> = id.id.split('/').collect();
    let (project, name) = (*segments.get(1)?, *segments.last()?);
    let place = match (id.kind(), &segments[2..]) {
        ("clusters", [_, place, ..]) => {
            return Some(words("gcloud container clusters delete", [name, "--project", project, "--location", place]));
        }
        (_, ["zones", zone, ..]) => vec!["--zone", zone],
        (_, ["regions" | "locations", region, ..]) => vec!["--region", region],
        _ => vec!["--global"],
    };
    if id.kind() == "firewallPolicies" {
        let flags = [name, "--project", project].into_iter().chain(place);
        return Some(words("gcloud compute network-firewall-policies describe", flags));
    }
    let (_, group, wants_global) = GCLOUD.iter().find(|(collection, ..)| *collection == id.kind())?;
    let place = place.into_iter().filter(|flag| *wants_global || *flag != "--global");
    let command =
        words(&format!("gcloud compute {group} delete"), [name, "--project", project].into_iter().chain(place));
    Some(command).filter(|_| id.advice_as_holder().is_none())
}

fn aws(id: &CloudId, context: Context<'_>) -> Option<(Vec<Words>, &'static str)> {
    let (name, tail) = (id.id.as_str(), id.id.split_once('/').map_or("", |(_, tail)| tail));
    let vpc = context.holds.filter(|held| held.starts_with("vpc-"));
    let ec2 = |command: &str, values: &[&str]| words(&format!("aws ec2 {command}"), values.iter().copied());
    let deletion = EC2.iter().find(|(prefix, _)| *prefix == id.kind()).map(|(_, command)| ec2(command, &[name]));
    let (mut commands, operator) = match (name.split(':').nth(2), id.kind()) {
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
    let region = id.place.as_deref().and_then(|place| place.rsplit('/').next()).or(context.region);
    for (flag, value) in [("--region", region), ("--profile", context.profile)] {
        commands.iter_mut().for_each(|command| command.extend(value.into_iter().flat_map(|it| words(flag, [it]))));
    }
    Some((commands, operator))
}
