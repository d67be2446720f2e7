//! The grants that unsnag needs on OCI: each kind's own, and those of the calls that are about several or none.

use unsnag_cloud::{Permission, Tier};

use crate::kinds::ALL;

const GENERAL: &[Permission] = &[
    Permission::new(Tier::Discovery, "GET /20160918/tenancies/*/regionSubscriptions", "inspect tenancies"),
    Permission::report("GET /20160918/(compartments|availabilityDomains)", "inspect compartments"),
    Permission::report("GET /20190901/auditEvents", "read audit-events"),
    Permission::report(
        "GET /20160918/(vcns|subnets|securityLists|routeTables|dhcps|networkSecurityGroups|vnics|privateIps|publicIps|[a-zA-Z]+Gateways|drgAttachments|vlans)(/.+)?",
        "read virtual-network-family",
    ),
    Permission::report("GET /20160918/vnicAttachments", "read virtual-network-family;read instances"),
    Permission::report("GET /20180115/zones(/*/records)?", "read dns"),
    Permission::fix("PATCH /20180115/zones/*/records", "DNS_ZONE_UPDATE;DNS_RECORD_UPDATE"),
];

pub fn permissions() -> Vec<Permission> {
    GENERAL.iter().chain(ALL.iter().flat_map(|kind| kind.permissions)).cloned().collect()
}
