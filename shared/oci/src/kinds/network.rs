//! A VCN and its parts.

use unsnag_core::Rule;

use crate::kind::{Kind, Tracer};

const NETWORK: &str = "virtual-network-family";

pub(crate) const VCN: Kind = Kind::new("vcn", "vcn", "vcns", "vcns")
    .deleted_by("network vcn delete --vcn-id")
    .finished_under(Rule::FinishDeletions)
    .traced_as(Tracer::Vcn)
    .restored_from("cidrBlocks dnsLabel ipv6PrivateCidrBlocks");

pub(crate) const SUBNET: Kind = Kind::new("subnet", "subnet", "subnets", "subnets")
    .deleted_by("network subnet delete --subnet-id")
    .finished_under(Rule::FinishDeletions)
    .traced_as(Tracer::Subnet)
    .restored_from(
        "vcnId availabilityDomain cidrBlock ipv6CidrBlocks dhcpOptionsId dnsLabel prohibitInternetIngress \
         prohibitPublicIpOnVnic routeTableId securityListIds",
    );

pub(crate) const NSG: Kind =
    Kind::new("network-security-group", "networksecuritygroup", "networkSecurityGroups", "network-security-groups")
        .deleted_by("network nsg delete --nsg-id")
        .finished_under(Rule::FinishDeletions)
        .sorted_by("TIMECREATED")
        .traced_as(Tracer::SecurityGroup)
        .restored_from("vcnId");

pub(crate) const SECURITY_LIST: Kind = Kind::new("security-list", "securitylist", "securityLists", "security-lists")
    .deleted_by("network security-list delete --security-list-id")
    .finished_under(Rule::Detach)
    .traced_as(Tracer::SecurityList)
    .restored_from("vcnId ingressSecurityRules egressSecurityRules");

pub(crate) const ROUTE_TABLE: Kind = Kind::new("route-table", "routetable", "routeTables", "route-tables")
    .deleted_by("network route-table delete --rt-id")
    .finished_under(Rule::FinishDeletions)
    .traced_as(Tracer::RouteTable)
    .restored_from("vcnId routeRules");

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
