//! The `gcloud` commands for the holders that unsnag only names. Each is built from ids alone.

use unsnag_terraform::grammar::words;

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

pub(super) fn peering(network: &str, peering: &str) -> Option<Vec<String>> {
    let ["projects", project, "global", "networks", network] = network.split('/').collect::<Vec<_>>()[..] else {
        return None;
    };
    Some(words("gcloud compute networks peerings delete", [peering, "--network", network, "--project", project]))
}

pub(super) fn removal(kind: &str, id: &str) -> Option<Vec<String>> {
    let segments: Vec<&str> = id.split('/').collect();
    let (project, name) = (*segments.get(1)?, *segments.last()?);
    let place = match (kind, &segments[2..]) {
        ("clusters", [_, place, ..]) => {
            return Some(words("gcloud container clusters delete", [name, "--project", project, "--location", place]));
        }
        (_, ["zones", zone, ..]) => vec!["--zone", zone],
        (_, ["regions" | "locations", region, ..]) => vec!["--region", region],
        _ => vec!["--global"],
    };
    if kind == "firewallPolicies" {
        let flags = [name, "--project", project].into_iter().chain(place);
        return Some(words("gcloud compute network-firewall-policies describe", flags));
    }
    let (_, group, wants_global) = GCLOUD.iter().find(|(collection, ..)| *collection == kind)?;
    let place = place.into_iter().filter(|flag| *wants_global || *flag != "--global");
    let command =
        words(&format!("gcloud compute {group} delete"), [name, "--project", project].into_iter().chain(place));
    Some(command)
}
