//! The `oci` commands for the holders that unsnag only names. Each is built from ids alone.

use unsnag_terraform::grammar::{Context, words};

use crate::kinds::region_of;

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

pub(super) fn removal(kind: &str, id: &str, context: Context<'_>) -> Option<Vec<String>> {
    OCI.iter().find(|(own, _)| *own == kind).map(|(_, command)| on(command, id, context))
}

pub(super) fn on(command: &str, id: &str, context: Context<'_>) -> Vec<String> {
    let flags = [("--region", region_of(id)), ("--profile", context.profile)];
    let flags = flags.into_iter().filter_map(|(flag, value)| Some([flag, value?])).flatten();
    words(&format!("oci {command}"), [id].into_iter().chain(flags))
}
