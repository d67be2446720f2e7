//! Replies in the query protocols. Values are named as in the service models, which EC2 renames on the wire.

use quick_xml::escape::escape;
use serde_json::Value;

use super::api::Api;
use super::error::Error;
use super::lower_camel;

/// A member (within one parent, if named), and its element. Any other only loses its capital.
const EC2_ELEMENTS: [(&str, &str, &str); 55] = [
    ("", "Addresses", "addressesSet"),
    ("", "Associations", "associationSet"),
    ("", "Attachments", "attachmentSet"),
    ("LaunchTemplateData", "BlockDeviceMappings", "blockDeviceMappingSet"),
    ("LaunchTemplateData", "SecurityGroupIds", "securityGroupIdSet"),
    ("LaunchTemplateData", "TagSpecifications", "tagSpecificationSet"),
    ("", "LaunchTemplateVersions", "launchTemplateVersionSet"),
    ("", "Snapshots", "snapshotSet"),
    ("Snapshots", "State", "status"),
    ("", "BlockDeviceMappings", "blockDeviceMapping"),
    ("", "CarrierGateways", "carrierGatewaySet"),
    ("", "EgressOnlyInternetGateways", "egressOnlyInternetGatewaySet"),
    ("", "VpcAttachments", "attachments"),
    ("", "VpcPeeringConnections", "vpcPeeringConnectionSet"),
    ("", "VpnGateways", "vpnGatewaySet"),
    ("TransitGatewayVpcAttachments", "SubnetIds", "subnetIds"),
    ("", "DnsEntries", "dnsEntrySet"),
    ("", "Entries", "entrySet"),
    ("", "GatewayLoadBalancerArns", "gatewayLoadBalancerArnSet"),
    ("", "Groups", "groupSet"),
    ("", "Instances", "instancesSet"),
    ("", "InternetGateways", "internetGatewaySet"),
    ("", "Ipv4Prefixes", "ipv4PrefixSet"),
    ("", "Ipv6Addresses", "ipv6AddressesSet"),
    ("", "NatGatewayAddresses", "natGatewayAddressSet"),
    ("", "NatGateways", "natGatewaySet"),
    ("", "NetworkAcls", "networkAclSet"),
    ("", "NetworkInterfaceIds", "networkInterfaceIdSet"),
    ("", "NetworkInterfaces", "networkInterfaceSet"),
    ("", "NetworkLoadBalancerArns", "networkLoadBalancerArnSet"),
    ("", "PrivateIpAddresses", "privateIpAddressesSet"),
    ("", "Reservations", "reservationSet"),
    ("", "RouteTableIds", "routeTableIdSet"),
    ("", "RouteTables", "routeTableSet"),
    ("", "Routes", "routeSet"),
    ("", "SecurityGroupRules", "securityGroupRuleSet"),
    ("", "ServiceConfigurations", "serviceConfigurationSet"),
    ("", "SubnetIds", "subnetIdSet"),
    ("", "Subnets", "subnetSet"),
    ("", "Tags", "tagSet"),
    ("", "UnknownIpPermissions", "unknownIpPermissionSet"),
    ("", "UserIdGroupPairs", "groups"),
    ("", "Volumes", "volumeSet"),
    ("", "VpcEndpoints", "vpcEndpointSet"),
    ("", "Vpcs", "vpcSet"),
    ("", "Regions", "regionInfo"),
    ("Instances", "PublicDnsName", "dnsName"),
    ("Instances", "PublicIpAddress", "ipAddress"),
    ("Instances", "SecurityGroups", "groupSet"),
    ("Instances", "State", "instanceState"),
    ("NetworkAcls", "IsDefault", "default"),
    ("SecurityGroups", "Description", "groupDescription"),
    ("Volumes", "State", "status"),
    ("Volumes.Attachments", "State", "status"),
    ("", "SecurityGroups", "securityGroupInfo"),
];

pub(super) fn reply(api: Api, action: &str, request_id: &str, result: &Value) -> String {
    let mut body = String::new();
    write(api, "", result, &mut body);
    let inner = match api {
        Api::Ec2 => format!("<requestId>{request_id}</requestId>{body}"),
        Api::Route53 => body,
        _ => format!(
            "<{action}Result>{body}</{action}Result><ResponseMetadata><RequestId>{request_id}</RequestId></ResponseMetadata>"
        ),
    };
    format!(r#"{}<{action}Response xmlns="{}">{inner}</{action}Response>"#, declaration(api), namespace(api))
}

pub(super) fn refusal(api: Api, request_id: &str, error: &Error) -> String {
    let what = format!("<Code>{}</Code><Message>{}</Message>", escape(&error.code), escape(&error.message));
    let party = if error.status < 500 { "Sender" } else { "Receiver" };
    match api {
        Api::Ec2 => format!(
            "{}<Response><Errors><Error>{what}</Error></Errors><RequestID>{request_id}</RequestID></Response>",
            declaration(api)
        ),
        _ => format!(
            r#"<ErrorResponse xmlns="{}"><Error><Type>{party}</Type>{what}</Error><RequestId>{request_id}</RequestId></ErrorResponse>"#,
            namespace(api)
        ),
    }
}

fn declaration(api: Api) -> &'static str {
    if api == Api::Ec2 { "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n" } else { "" }
}

fn namespace(api: Api) -> String {
    let scheme = if api == Api::Sts { "https" } else { "http" };
    format!("{scheme}://{}.amazonaws.com/doc/{}/", api.signing_name(), api.version().unwrap_or_default())
}

fn write(api: Api, path: &str, value: &Value, out: &mut String) {
    match value {
        Value::Object(fields) => {
            let served = fields.iter().filter(|(name, value)| name.starts_with(char::is_uppercase) && !value.is_null());
            for (name, value) in served {
                let is_nested = value.is_object() || value.is_array();
                let within = if is_nested { format!("{path}.{name}") } else { String::new() };
                match api {
                    Api::Ec2 => element(api, &ec2_element(path, name), &within, value, out),
                    _ => element(api, name, &within, value, out),
                }
            }
        }
        Value::Array(items) => {
            let name = match api {
                Api::Ec2 if path.ends_with("LaunchTemplateData.NetworkInterfaces.Groups") => "groupId",
                Api::Ec2 => "item",
                Api::Route53 => path.rsplit('.').next().unwrap_or_default().trim_end_matches('s'),
                _ => "member",
            };
            items.iter().for_each(|item| element(api, name, path, item, out));
        }
        Value::String(text) => out.push_str(&escape(text)),
        other => out.push_str(&other.to_string()),
    }
}

fn element(api: Api, name: &str, path: &str, value: &Value, out: &mut String) {
    if value == "" || value.as_array().is_some_and(Vec::is_empty) {
        return out.extend(["<", name, "/>"]);
    }
    out.extend(["<", name, ">"]);
    write(api, path, value, out);
    out.extend(["</", name, ">"]);
}

fn ec2_element(path: &str, member: &str) -> String {
    let renamed = EC2_ELEMENTS.iter().find(|(parent, name, _)| *name == member && path.ends_with(parent));
    renamed.map_or_else(|| lower_camel(member), |(.., element)| (*element).into())
}
