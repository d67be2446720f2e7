//! The permissions that unsnag needs on Google Cloud: those that follow from the table of kinds, and the others.

use unsnag_cloud::{Permission, Tier};

use crate::kind::Kind;
use crate::location::Location;

const OTHERS: &[Permission] = &[
    Permission::report("GET /compute/v1/projects/*(/getXpnResources)?", "compute.projects.get"),
    Permission::report("GET /compute/v1/projects/*/regions/*", "compute.regions.get"),
    Permission::report("GET /v1/projects/*/locations/-/clusters", "container.clusters.list"),
    Permission::report(
        "GET /apis?/.+",
        "container.clusters.get;container.clusters.connect;container.services.list;container.ingresses.list;container.namespaces.get;container.persistentVolumes.list;container.thirdPartyObjects.list",
    ),
    Permission::report(
        "POST /compute/v1/projects/*/zones/*/networkEndpointGroups/*/listNetworkEndpoints",
        "compute.networkEndpointGroups.get",
    ),
    Permission::report("GET /compute/v1/projects/*/global/networks/*", "compute.networks.get"),
    Permission::report("GET /compute/v1/projects/*/regions/*/subnetworks/*", "compute.subnetworks.get"),
    Permission::report("GET /compute/v1/projects/*/aggregated/networkAttachments", "compute.networkAttachments.list"),
    Permission::report("GET /compute/v1/projects/*/aggregated/vpnGateways", "compute.vpnGateways.list"),
    Permission::report("GET /compute/v1/projects/*/aggregated/targetVpnGateways", "compute.targetVpnGateways.list"),
    Permission::report("GET /compute/v1/projects/*/aggregated/vpnTunnels", "compute.vpnTunnels.list"),
    Permission::report(
        "GET /compute/v1/projects/*/aggregated/interconnectAttachments",
        "compute.interconnectAttachments.list",
    ),
    Permission::report("GET /compute/v1/projects/*/aggregated/packetMirrorings", "compute.packetMirrorings.list"),
    Permission::report("GET /compute/v1/projects/*/aggregated/targetInstances", "compute.targetInstances.list"),
    Permission::report("GET /compute/v1/projects/*/global/targetGrpcProxies", "compute.targetGrpcProxies.list"),
    Permission::report("GET /v1/projects/*/locations", "vpcaccess.locations.list"),
    Permission::report("GET /v1/projects/*/locations/*/connectors", "vpcaccess.connectors.list"),
    Permission::report("POST /compute/v1/projects/*/regions/*/targetPools/*/getHealth", "compute.targetPools.get"),
    Permission::report("POST /compute/v1/projects/*/global/backendServices/*/getHealth", "compute.backendServices.get"),
    Permission::report(
        "POST /compute/v1/projects/*/regions/*/backendServices/*/getHealth",
        "compute.regionBackendServices.get",
    ),
    Permission::fix("GET /compute/v1/projects/*/global/operations/*", "compute.globalOperations.get"),
    Permission::fix("GET /compute/v1/projects/*/regions/*/operations/*", "compute.regionOperations.get"),
    Permission::fix("GET /compute/v1/projects/*/zones/*/operations/*", "compute.zoneOperations.get"),
    Permission::new(Tier::Discovery, "GET /v3/projects", "resourcemanager.projects.list"),
    Permission::new(Tier::Discovery, "GET /v3/projects/*", "resourcemanager.projects.get"),
    Permission::new(Tier::Discovery, "GET /v3/folders", "resourcemanager.folders.list"),
    Permission::new(Tier::Discovery, "GET /v3/folders/*", "resourcemanager.folders.get"),
    Permission::report("GET /compute/v1/projects/*/getXpnHost", "compute.projects.get"),
    Permission::report("GET /dns/v1/projects/*/managedZones", "dns.managedZones.list"),
    Permission::report("GET /dns/v1/projects/*/managedZones/*/rrsets", "dns.resourceRecordSets.list"),
    Permission::fix(
        "POST /dns/v1/projects/*/managedZones/*/changes",
        "dns.changes.create;dns.resourceRecordSets.delete;dns.resourceRecordSets.create",
    ),
    Permission::fix(
        "(GET|POST) /compute/v1/projects/*/global/snapshots(/*)?",
        "compute.snapshots.get;compute.snapshots.create;compute.disks.createSnapshot",
    ),
];

pub fn permissions() -> Vec<Permission> {
    let mut all = OTHERS.to_vec();
    for kind in Kind::inventoried().chain([Kind::Disk, Kind::Instance, Kind::GroupManager, Kind::Router]) {
        for &scope in kind.listings() {
            let is_apart =
                |place: &&Location| kind.listings().len() > 1 && (**place == Location::Global) != (scope == "global");
            let places = kind.places();
            let grants = places.iter().filter(|place| !is_apart(place)).map(|place| kind.permission(place, "list"));
            all.push(row(Tier::Report, "GET", &format!("{scope}/{}", kind.collection()), grants));
        }
    }
    for kind in Kind::deletable() {
        for place in &kind.places() {
            let scope = match place {
                Location::Global => "global",
                Location::Region(_) => "regions/*",
                Location::Zone(_) => "(zones|regions)/*",
            };
            let grants = ["get", "delete"].map(|verb| kind.permission(place, verb));
            let grants = grants.into_iter().chain(kind.further_permission(place).map(str::to_owned));
            all.push(row(Tier::Fix, "(GET|DELETE)", &format!("{scope}/{}/*", kind.collection()), grants));
        }
    }
    all
}

fn row(tier: Tier, method: &str, path: &str, grants: impl Iterator<Item = String>) -> Permission {
    let call = format!("{method} /compute/v1/projects/*/{path}");
    Permission { tier, call: call.into(), grants: Vec::from_iter(grants).join(";").into(), tags: &[] }
}
