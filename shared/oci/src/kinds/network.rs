//! A VCN and its parts.

use unsnag_cloud::{Permission, Tier};
use unsnag_core::Rule;

use crate::kind::{Kind, Tracer};

const NETWORK: &str = "virtual-network-family";

pub(crate) const VCN: Kind = Kind::new("vcn", "vcn", "vcns", "vcns")
    .deleted_by("network vcn delete --vcn-id")
    .finished_under(Rule::FinishDeletions)
    .traced_as(Tracer::Vcn)
    .restored_from("cidrBlocks dnsLabel ipv6PrivateCidrBlocks")
    .needing(const { &[Permission::new(Tier::Under(Rule::FinishDeletions), "DELETE /20160918/vcns/*", "VCN_DELETE")] });

pub(crate) const SUBNET: Kind = Kind::new("subnet", "subnet", "subnets", "subnets")
    .deleted_by("network subnet delete --subnet-id")
    .finished_under(Rule::FinishDeletions)
    .traced_as(Tracer::Subnet)
    .restored_from(
        "vcnId availabilityDomain cidrBlock ipv6CidrBlocks dhcpOptionsId dnsLabel prohibitInternetIngress \
         prohibitPublicIpOnVnic routeTableId securityListIds",
    )
    .needing(
        const {
            &[
                Permission::new(
                    Tier::Under(Rule::FinishDeletions),
                    "DELETE /20160918/subnets/*",
                    "SUBNET_DELETE;VCN_DETACH;ROUTE_TABLE_DETACH;SECURITY_LIST_DETACH;DHCP_DETACH",
                ),
                Permission::new(
                    Tier::Under(Rule::Detach),
                    "PUT /20160918/subnets/*",
                    "SUBNET_UPDATE;SECURITY_LIST_ATTACH;SECURITY_LIST_DETACH",
                ),
            ]
        },
    );

pub(crate) const NSG: Kind =
    Kind::new("network-security-group", "networksecuritygroup", "networkSecurityGroups", "network-security-groups")
        .deleted_by("network nsg delete --nsg-id")
        .finished_under(Rule::FinishDeletions)
        .sorted_by("TIMECREATED")
        .traced_as(Tracer::SecurityGroup)
        .restored_from("vcnId")
        .needing(
            const {
                &[
                    Permission::report(
                        "GET /20160918/networkSecurityGroups/*/securityRules",
                        "NETWORK_SECURITY_GROUP_LIST_SECURITY_RULES",
                    ),
                    Permission::report(
                        "GET /20160918/networkSecurityGroups/*/vnics",
                        "NETWORK_SECURITY_GROUP_LIST_MEMBERS",
                    ),
                    Permission::fix(
                        "DELETE /20160918/networkSecurityGroups/*",
                        "NETWORK_SECURITY_GROUP_DELETE;VCN_DETACH",
                    ),
                    Permission::fix(
                        "POST /20160918/networkSecurityGroups/*/actions/removeSecurityRules",
                        "NETWORK_SECURITY_GROUP_UPDATE_SECURITY_RULES",
                    ),
                ]
            },
        );

pub(crate) const SECURITY_LIST: Kind = Kind::new("security-list", "securitylist", "securityLists", "security-lists")
    .deleted_by("network security-list delete --security-list-id")
    .finished_under(Rule::Detach)
    .traced_as(Tracer::SecurityList)
    .restored_from("vcnId ingressSecurityRules egressSecurityRules")
    .needing(
        const {
            &[
                Permission::new(
                    Tier::Under(Rule::Detach),
                    "POST /20160918/securityLists",
                    "SECURITY_LIST_CREATE;VCN_ATTACH",
                ),
                Permission::new(
                    Tier::Under(Rule::Detach),
                    "DELETE /20160918/securityLists/*",
                    "SECURITY_LIST_DELETE;VCN_DETACH",
                ),
            ]
        },
    );

pub(crate) const ROUTE_TABLE: Kind = Kind::new("route-table", "routetable", "routeTables", "route-tables")
    .deleted_by("network route-table delete --rt-id")
    .finished_under(Rule::FinishDeletions)
    .traced_as(Tracer::RouteTable)
    .restored_from("vcnId routeRules")
    .needing(
        const {
            &[Permission::new(
                Tier::Under(Rule::FinishDeletions),
                "DELETE /20160918/routeTables/*",
                "ROUTE_TABLE_DELETE;VCN_DETACH;DRG_DETACH;INTERNET_GATEWAY_DETACH;LOCAL_PEERING_GATEWAY_DETACH;\
                 NAT_GATEWAY_DETACH;PRIVATE_IP_ROUTE_TABLE_DETACH;SERVICE_GATEWAY_DETACH",
            )]
        },
    );

pub(crate) const DHCP_OPTIONS: Kind = Kind::new("dhcp-options", "dhcpoptions", "dhcps", NETWORK);

pub(crate) const VLAN: Kind = Kind::new("vlan", "vlan", "vlans", "vlans");

pub(crate) const VNIC: Kind = Kind::new("vnic", "vnic", "vnics", "vnics");

pub(crate) const VNIC_ATTACHMENT: Kind =
    Kind::new("vnic-attachment", "vnicattachment", "vnicAttachments", "vnic-attachments");

pub(crate) const PRIVATE_IP: Kind = Kind::new("private-ip", "privateip", "privateIps", "private-ips");

pub(crate) const GATEWAYS: [&Kind; 5] = [
    &Kind::new("internet-gateway", "internetgateway", "internetGateways", NETWORK).traced_as(Tracer::Gateway),
    &Kind::new("nat-gateway", "natgateway", "natGateways", NETWORK).traced_as(Tracer::Gateway),
    &Kind::new("service-gateway", "servicegateway", "serviceGateways", NETWORK).traced_as(Tracer::Gateway),
    &Kind::new("local-peering-gateway", "localpeeringgateway", "localPeeringGateways", NETWORK)
        .traced_as(Tracer::Gateway),
    &Kind::new("drg-attachment", "drgattachment", "drgAttachments", NETWORK).traced_as(Tracer::Gateway),
];
