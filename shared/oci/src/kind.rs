//! The kinds of resource that unsnag reads: where each lives, and what may be done to it.

use unsnag_core::Rule;

use crate::client::Route;
use crate::endpoint::Service;

#[derive(Debug, PartialEq)]
pub(crate) struct Kind {
    pub name: &'static str,
    /// The second part of its OCIDs.
    ocid_type: &'static str,
    pub service: Service,
    pub collection: &'static str,
    /// The resource type in policy statements.
    family: &'static str,
    /// The `oci` command that deletes it, up to the id. Without one, unsnag never deletes this kind.
    pub delete_command: Option<&'static str>,
    pub finished_under: Option<Rule>,
    /// Without one, unsnag does not say what holds this kind.
    pub tracer: Option<Tracer>,
}

/// How the holders of a kind are found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tracer {
    Subnet,
    SecurityGroup,
    SecurityList,
    RouteTable,
    Vcn,
    InstanceConfiguration,
    Gateway,
    Compartment,
    Certificate,
    /// Each reading lists all of this kind in the scope, with what uses them.
    Listed,
}

impl Kind {
    const fn new(name: &'static str, ocid_type: &'static str, collection: &'static str, family: &'static str) -> Self {
        Self {
            name,
            ocid_type,
            service: Service::Core,
            collection,
            family,
            delete_command: None,
            finished_under: None,
            tracer: None,
        }
    }

    const fn of(self, service: Service) -> Self {
        Self { service, ..self }
    }

    const fn deleted_by(self, command: &'static str) -> Self {
        Self { delete_command: Some(command), ..self }
    }

    const fn finished_under(self, rule: Rule) -> Self {
        Self { finished_under: Some(rule), ..self }
    }

    const fn traced_as(self, tracer: Tracer) -> Self {
        Self { tracer: Some(tracer), ..self }
    }

    pub(crate) fn of_id(id: &str) -> Option<&'static Self> {
        ALL.iter().copied().find(|kind| ocid_type(id) == Some(kind.ocid_type))
    }

    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        ALL.iter().copied().find(|kind| kind.name == name)
    }

    /// Whether an Audit record of its refused deletion starts a run.
    pub(crate) fn can_be_blocked(&self) -> bool {
        self.finished_under.is_some() || GATEWAYS.contains(&self)
    }

    pub(crate) fn all(&self) -> Route {
        Route::new(self.service, self.collection)
    }

    pub(crate) fn one(&self, id: &str) -> Route {
        self.all().join(id)
    }

    pub(crate) fn grant(&self, verb: &str) -> String {
        format!("{verb} {}", self.family)
    }
}

fn ocid_type(id: &str) -> Option<&str> {
    id.strip_prefix("ocid1.")?.split('.').next()
}

/// The region that an OCID names. The oldest regions are written by their airport code.
pub fn region_of(id: &str) -> Option<&str> {
    match id.split('.').nth(3)? {
        "iad" => Some("us-ashburn-1"),
        "phx" => Some("us-phoenix-1"),
        "fra" => Some("eu-frankfurt-1"),
        "lhr" => Some("uk-london-1"),
        name => name.contains('-').then_some(name),
    }
}

/// Whether an inventory says what holds the resource with this id.
pub fn is_traced(id: &str) -> bool {
    Kind::of_id(id).is_some_and(|kind| kind.tracer.is_some())
}

/// Whether the text is the OCID of a compartment or a tenancy.
pub fn is_compartment(id: &str) -> bool {
    matches!(ocid_type(id), Some("compartment" | "tenancy"))
}

const NETWORK: &str = "virtual-network-family";

pub(crate) const LOAD_BALANCER: Kind = Kind::new("load-balancer", "loadbalancer", "loadBalancers", "load-balancers")
    .of(Service::LoadBalancer)
    .deleted_by("lb load-balancer delete --load-balancer-id")
    .traced_as(Tracer::Listed);
pub(crate) const NETWORK_LOAD_BALANCER: Kind =
    Kind::new("network-load-balancer", "networkloadbalancer", "networkLoadBalancers", "network-load-balancers")
        .of(Service::NetworkLoadBalancer)
        .deleted_by("nlb network-load-balancer delete --network-load-balancer-id")
        .traced_as(Tracer::Listed);
pub(crate) const SUBNET: Kind = Kind::new("subnet", "subnet", "subnets", "subnets")
    .deleted_by("network subnet delete --subnet-id")
    .finished_under(Rule::FinishDeletions)
    .traced_as(Tracer::Subnet);
pub(crate) const NSG: Kind =
    Kind::new("network-security-group", "networksecuritygroup", "networkSecurityGroups", "network-security-groups")
        .deleted_by("network nsg delete --nsg-id")
        .finished_under(Rule::FinishDeletions)
        .traced_as(Tracer::SecurityGroup);
pub(crate) const SECURITY_LIST: Kind = Kind::new("security-list", "securitylist", "securityLists", "security-lists")
    .deleted_by("network security-list delete --security-list-id")
    .finished_under(Rule::Detach)
    .traced_as(Tracer::SecurityList);
pub(crate) const ROUTE_TABLE: Kind = Kind::new("route-table", "routetable", "routeTables", "route-tables")
    .deleted_by("network route-table delete --rt-id")
    .finished_under(Rule::FinishDeletions)
    .traced_as(Tracer::RouteTable);
pub(crate) const VCN: Kind = Kind::new("vcn", "vcn", "vcns", "vcns")
    .deleted_by("network vcn delete --vcn-id")
    .finished_under(Rule::FinishDeletions)
    .traced_as(Tracer::Vcn);
pub(crate) const INSTANCE_CONFIGURATION: Kind =
    Kind::new("instance-configuration", "instanceconfiguration", "instanceConfigurations", "instance-configurations")
        .deleted_by("compute-management instance-configuration delete --instance-configuration-id")
        .finished_under(Rule::Repoint)
        .traced_as(Tracer::InstanceConfiguration);
pub(crate) const PUBLIC_IP: Kind = Kind::new("public-ip", "publicip", "publicIps", "public-ips")
    .deleted_by("network public-ip delete --public-ip-id")
    .traced_as(Tracer::Listed);
pub(crate) const INSTANCE_POOL: Kind = Kind::new("instance-pool", "instancepool", "instancePools", "instance-pools");
pub(crate) const INSTANCE: Kind = Kind::new("instance", "instance", "instances", "instances");
pub(crate) const VNIC: Kind = Kind::new("vnic", "vnic", "vnics", "vnics");
pub(crate) const VNIC_ATTACHMENT: Kind =
    Kind::new("vnic-attachment", "vnicattachment", "vnicAttachments", "vnic-attachments");
pub(crate) const PRIVATE_IP: Kind = Kind::new("private-ip", "privateip", "privateIps", "private-ips");
pub(crate) const DHCP_OPTIONS: Kind = Kind::new("dhcp-options", "dhcpoptions", "dhcps", NETWORK);
pub(crate) const MOUNT_TARGET: Kind =
    Kind::new("mount-target", "mounttarget", "mountTargets", "mount-targets").of(Service::FileStorage);
pub(crate) const DATABASE: Kind = Kind::new("database", "dbsystem", "dbSystems", "db-systems").of(Service::Database);
pub(crate) const CLUSTER: Kind = Kind::new("cluster", "cluster", "clusters", "clusters").of(Service::Kubernetes);
pub(crate) const COMPARTMENT: Kind = Kind::new("compartment", "compartment", "compartments", "compartments")
    .of(Service::Identity)
    .traced_as(Tracer::Compartment);
pub(crate) const VLAN: Kind = Kind::new("vlan", "vlan", "vlans", "vlans");
pub(crate) const CERTIFICATE: Kind = Kind::new("certificate", "certificate", "certificates", "leaf-certificates")
    .of(Service::Certificates)
    .traced_as(Tracer::Certificate);

pub(crate) const GATEWAYS: [&Kind; 5] = [
    &Kind::new("internet-gateway", "internetgateway", "internetGateways", NETWORK).traced_as(Tracer::Gateway),
    &Kind::new("nat-gateway", "natgateway", "natGateways", NETWORK).traced_as(Tracer::Gateway),
    &Kind::new("service-gateway", "servicegateway", "serviceGateways", NETWORK).traced_as(Tracer::Gateway),
    &Kind::new("local-peering-gateway", "localpeeringgateway", "localPeeringGateways", NETWORK)
        .traced_as(Tracer::Gateway),
    &Kind::new("drg-attachment", "drgattachment", "drgAttachments", NETWORK).traced_as(Tracer::Gateway),
];

const ALL: &[&Kind] = &[
    &LOAD_BALANCER,
    &NETWORK_LOAD_BALANCER,
    &SUBNET,
    &NSG,
    &SECURITY_LIST,
    &ROUTE_TABLE,
    &VCN,
    &INSTANCE_CONFIGURATION,
    &PUBLIC_IP,
    &INSTANCE_POOL,
    &INSTANCE,
    &VNIC,
    &PRIVATE_IP,
    &DHCP_OPTIONS,
    &MOUNT_TARGET,
    &DATABASE,
    &CLUSTER,
    &COMPARTMENT,
    &VLAN,
    &CERTIFICATE,
    GATEWAYS[0],
    GATEWAYS[1],
    GATEWAYS[2],
    GATEWAYS[3],
    GATEWAYS[4],
];
