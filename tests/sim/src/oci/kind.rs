//! The kinds of resource, and how each API names and places them.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Api {
    pub base: &'static str,
    /// As Audit spells it.
    pub source: &'static str,
}

const CORE: &str = "20160918";
const IDENTITY: Api = Api { base: CORE, source: "identityControlPlane" };
const NETWORK: Api = Api { base: CORE, source: "virtualNetwork" };
const COMPUTE: Api = Api { base: CORE, source: "ComputeApi" };
const POOLS: Api = Api { base: CORE, source: "ComputeManagement" };
const DATABASE: Api = Api { base: CORE, source: "DatabaseService" };
const FILES: Api = Api { base: "20171215", source: "FileStorage" };
const LB: Api = Api { base: "20170115", source: "loadBalancer" };
const NLB: Api = Api { base: "20200501", source: "networkLoadBalancer" };
const OKE: Api = Api { base: "20180222", source: "ClustersAPI" };
const CERTIFICATES: Api = Api { base: "20210224", source: "certificatesmanagement" };
const SEARCH: Api = Api { base: "20180409", source: "ResourceQueryService" };
const VOLUMES: Api = Api { base: CORE, source: "BlockVolumes" };
const DNS: Api = Api { base: "20180115", source: "DNS" };
const WAF: Api = Api { base: "20210930", source: "waf" };
const AUDIT: Api = Api { base: "20190901", source: "Audit" };

macro_rules! kinds {
    ($($kind:ident: $api:ident, $collection:literal, $ocid_type:literal, $state:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(super) enum Kind { $($kind),* }

        impl Kind {
            pub(super) const ALL: &[Self] = &[$(Self::$kind),*];

            pub(super) fn name(self) -> &'static str {
                match self { $(Self::$kind => stringify!($kind)),* }
            }

            pub(super) fn api(self) -> Api {
                match self { $(Self::$kind => $api),* }
            }

            /// Its name in a world.
            pub(super) fn collection(self) -> &'static str {
                match self { $(Self::$kind => $collection),* }
            }

            pub(super) fn ocid_type(self) -> &'static str {
                match self { $(Self::$kind => $ocid_type),* }
            }

            /// The `lifecycleState` of one that is ready, or empty if it has none.
            pub(super) fn ready_state(self) -> &'static str {
                match self { $(Self::$kind => $state),* }
            }
        }
    };
}

// A world is loaded in this order, so a kind's defaults may rely on those above it.
kinds! {
    Compartment: IDENTITY, "compartments", "compartment", "ACTIVE";
    Vcn: NETWORK, "vcns", "vcn", "AVAILABLE";
    SecurityList: NETWORK, "securityLists", "securitylist", "AVAILABLE";
    RouteTable: NETWORK, "routeTables", "routetable", "AVAILABLE";
    DhcpOptions: NETWORK, "dhcpOptions", "dhcpoptions", "AVAILABLE";
    Subnet: NETWORK, "subnets", "subnet", "AVAILABLE";
    NetworkSecurityGroup: NETWORK, "networkSecurityGroups", "networksecuritygroup", "AVAILABLE";
    InternetGateway: NETWORK, "internetGateways", "internetgateway", "AVAILABLE";
    NatGateway: NETWORK, "natGateways", "natgateway", "AVAILABLE";
    ServiceGateway: NETWORK, "serviceGateways", "servicegateway", "AVAILABLE";
    LocalPeeringGateway: NETWORK, "localPeeringGateways", "localpeeringgateway", "AVAILABLE";
    DrgAttachment: NETWORK, "drgAttachments", "drgattachment", "ATTACHED";
    Vlan: NETWORK, "vlans", "vlan", "AVAILABLE";
    Certificate: CERTIFICATES, "certificates", "certificate", "ACTIVE";
    Association: CERTIFICATES, "associations", "certificatesassociation", "ACTIVE";
    // Of any kind that only Search shows here.
    Resource: SEARCH, "resources", "resource", "AVAILABLE";
    Cluster: OKE, "clusters", "cluster", "ACTIVE";
    Vnic: NETWORK, "vnics", "vnic", "AVAILABLE";
    PrivateIp: NETWORK, "privateIps", "privateip", "";
    PublicIp: NETWORK, "publicIps", "publicip", "AVAILABLE";
    InstanceConfiguration: POOLS, "instanceConfigurations", "instanceconfiguration", "";
    InstancePool: POOLS, "instancePools", "instancepool", "RUNNING";
    VnicAttachment: COMPUTE, "vnicAttachments", "vnicattachment", "ATTACHED";
    Instance: COMPUTE, "instances", "instance", "RUNNING";
    Volume: VOLUMES, "volumes", "volume", "AVAILABLE";
    VolumeAttachment: COMPUTE, "volumeAttachments", "volumeattachment", "ATTACHED";
    VolumeBackup: VOLUMES, "volumeBackups", "volumebackup", "AVAILABLE";
    FileSystem: FILES, "fileSystems", "filesystem", "ACTIVE";
    Export: FILES, "exports", "export", "ACTIVE";
    Zone: DNS, "zones", "dns-zone", "ACTIVE";
    WebAppFirewall: WAF, "webAppFirewalls", "webappfirewall", "ACTIVE";
    MountTarget: FILES, "mountTargets", "mounttarget", "ACTIVE";
    DbNode: DATABASE, "dbNodes", "dbnode", "AVAILABLE";
    DbSystem: DATABASE, "dbSystems", "dbsystem", "AVAILABLE";
    LoadBalancer: LB, "loadBalancers", "loadbalancer", "ACTIVE";
    NetworkLoadBalancer: NLB, "networkLoadBalancers", "networkloadbalancer", "ACTIVE";
    LoadBalancerWorkRequest: LB, "loadBalancerWorkRequests", "loadbalancerworkrequest", "";
    WorkRequest: NLB, "workRequests", "networkloadbalancerworkrequest", "";
    ClusterWorkRequest: OKE, "clusterWorkRequests", "clustersworkrequest", "";
    AuditEvent: AUDIT, "auditEvents", "auditevent", "";
}

impl Kind {
    pub(super) const GATEWAYS: [Self; 5] =
        [Self::InternetGateway, Self::NatGateway, Self::ServiceGateway, Self::LocalPeeringGateway, Self::DrgAttachment];
    pub(super) const BALANCERS: [Self; 2] = [Self::LoadBalancer, Self::NetworkLoadBalancer];
    pub(super) const WORK_REQUESTS: [Self; 3] =
        [Self::LoadBalancerWorkRequest, Self::WorkRequest, Self::ClusterWorkRequest];

    pub(super) fn from_collection(name: &str) -> Result<Self, String> {
        Self::ALL.iter().copied().find(|kind| kind.collection() == name).ok_or_else(|| {
            let known: Vec<_> = Self::ALL.iter().map(|kind| kind.collection()).collect();
            format!("unknown collection oci.{name}; known are {}", known.join(", "))
        })
    }

    /// Its name in a URL.
    pub(super) fn path(self) -> &'static str {
        match self {
            Self::DhcpOptions => "dhcps",
            Self::ClusterWorkRequest => "workRequests",
            _ => self.collection(),
        }
    }

    /// Fields that a world may hold and the API never shows.
    pub(super) fn hidden_fields(self) -> &'static [&'static str] {
        match self {
            Self::Instance => &["goneAfter", "instancePoolId", "subnetId", "nsgIds"],
            Self::LoadBalancer | Self::NetworkLoadBalancer => &["region", "goneAfter", "health"],
            Self::NetworkSecurityGroup => &["region", "securityRules"],
            Self::WorkRequest => &["region", "errors"],
            Self::Zone => &["region", "records"],
            Self::Volume => &["region", "goneAfter", "backupFails"],
            Self::VnicAttachment => &["region", "goneAfter", "freeformTags", "definedTags"],
            Self::DbNode => &["region", "goneAfter", "compartmentId", "displayName"],
            _ => &["region", "goneAfter"],
        }
    }
}
