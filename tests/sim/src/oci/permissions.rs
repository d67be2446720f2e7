//! The permissions of each call, and the compartments in which they are needed, as in Oracle's policy references.

use serde_json::Value;

use super::kind::Kind;
use super::routes::Route;
use super::{Oci, balancers, dispatch, routes};
use crate::Service;
use crate::json::Fields;
use crate::policy::{Access, Cloud};
use crate::wire::{Request, percent_decode};

const MOST_LEVELS: usize = 8;

/// By kind: how its permissions begin, and how those to list and to get end.
const KINDS: [(&str, &str, &str, &str); 39] = [
    ("Association", "CERTIFICATE_ASSOCIATION", "INSPECT", "READ"),
    ("AuditEvent", "AUDIT_EVENT", "READ", "READ"),
    ("Certificate", "CERTIFICATE", "INSPECT", "READ"),
    ("Cluster", "CLUSTER", "INSPECT", "READ"),
    ("ClusterWorkRequest", "CLUSTER_WORK_REQUEST", "INSPECT", "READ"),
    ("Compartment", "COMPARTMENT", "INSPECT", "INSPECT"),
    ("DbNode", "DB_NODE", "INSPECT", "INSPECT"),
    ("DbSystem", "DB_SYSTEM", "INSPECT", "INSPECT"),
    ("DhcpOptions", "DHCP", "READ", "READ"),
    ("DrgAttachment", "DRG_ATTACHMENT", "READ", "READ"),
    ("Export", "EXPORT_SET", "READ", "READ"),
    ("FileSystem", "FILE_SYSTEM", "INSPECT", "READ"),
    ("Instance", "INSTANCE", "READ", "READ"),
    ("InstanceConfiguration", "INSTANCE_CONFIGURATION", "INSPECT", "READ"),
    ("InstancePool", "INSTANCE_POOL", "INSPECT", "READ"),
    ("InternetGateway", "INTERNET_GATEWAY", "READ", "READ"),
    ("LoadBalancer", "LOAD_BALANCER", "INSPECT", "READ"),
    ("LoadBalancerWorkRequest", "LOAD_BALANCER", "READ", "READ"),
    ("LocalPeeringGateway", "LOCAL_PEERING_GATEWAY", "READ", "READ"),
    ("MountTarget", "MOUNT_TARGET", "INSPECT", "READ"),
    ("NatGateway", "NAT_GATEWAY", "READ", "READ"),
    ("NetworkLoadBalancer", "NETWORK_LOAD_BALANCER", "INSPECT", "READ"),
    ("NetworkSecurityGroup", "NETWORK_SECURITY_GROUP", "READ", "READ"),
    ("PrivateIp", "PRIVATE_IP", "READ", "READ"),
    ("PublicIp", "PUBLIC_IP", "READ", "READ"),
    ("RouteTable", "ROUTE_TABLE", "READ", "READ"),
    ("SecurityList", "SECURITY_LIST", "READ", "READ"),
    ("ServiceGateway", "SERVICE_GATEWAY", "READ", "READ"),
    ("Subnet", "SUBNET", "READ", "READ"),
    ("Vcn", "VCN", "READ", "READ"),
    ("Vlan", "VLAN", "READ", "READ"),
    ("Vnic", "VNIC", "READ", "READ"),
    ("VnicAttachment", "VNIC_ATTACHMENT", "READ", "READ"),
    ("Volume", "VOLUME", "INSPECT", "INSPECT"),
    ("VolumeAttachment", "VOLUME_ATTACHMENT", "INSPECT", "READ"),
    ("VolumeBackup", "VOLUME_BACKUP", "INSPECT", "INSPECT"),
    ("WebAppFirewall", "WEB_APP_FIREWALL", "INSPECT", "READ"),
    ("Zone", "DNS_ZONE", "INSPECT", "READ"),
    ("WorkRequest", "NETWORK_LOAD_BALANCER", "READ", "READ"),
];

/// By the type in a route rule's target.
const ROUTE_TARGETS: [(&str, &str); 6] = [
    ("drg", "DRG_DETACH"),
    ("internetgateway", "INTERNET_GATEWAY_DETACH"),
    ("localpeeringgateway", "LOCAL_PEERING_GATEWAY_DETACH"),
    ("natgateway", "NAT_GATEWAY_DETACH"),
    ("privateip", "PRIVATE_IP_ROUTE_TABLE_DETACH"),
    ("servicegateway", "SERVICE_GATEWAY_DETACH"),
];

/// The permissions in the resource's own compartment.
fn own(route: &Route) -> String {
    let listed = match route.name.as_str() {
        "GetTenancy" | "ListRegionSubscriptions" => "TENANCY_INSPECT",
        "ListVolumeAttachments" => "VOLUME_ATTACHMENT_INSPECT VOLUME_INSPECT INSTANCE_INSPECT",
        "ListVolumeBackups" => "VOLUME_BACKUP_INSPECT VOLUME_INSPECT",
        "CreateVolumeBackup" => "VOLUME_BACKUP_CREATE VOLUME_WRITE",
        "GetZoneRecords" => "DNS_ZONE_READ DNS_RECORD_READ",
        "PatchZoneRecords" => "DNS_ZONE_UPDATE DNS_RECORD_UPDATE",
        "CreateKubeconfig" => "CLUSTER_USE",
        "ListVnicAttachments" => "VNIC_ATTACHMENT_READ INSTANCE_INSPECT",
        "ListNetworkSecurityGroupVnics" => "NETWORK_SECURITY_GROUP_LIST_MEMBERS",
        "ListNetworkSecurityGroupSecurityRules" => "NETWORK_SECURITY_GROUP_LIST_SECURITY_RULES",
        "DeletePublicIp" => "PUBLIC_IP_DELETE PUBLIC_IP_UNASSIGN_PRIVATE_IP PRIVATE_IP_UNASSIGN_PUBLIC_IP",
        "GetPublicIpByIpAddress" | "GetPublicIpByPrivateIpId" => "PUBLIC_IP_READ",
        name if name.ends_with("SecurityRules") => "NETWORK_SECURITY_GROUP_UPDATE_SECURITY_RULES",
        _ => "",
    };
    let Some((_, stem, list, get)) = KINDS.into_iter().find(|(kind, ..)| *kind == route.kind.name()) else {
        return format!("UNLISTED_{}", route.name);
    };
    let ending = match (route.method, route.segments.len()) {
        _ if !listed.is_empty() => return listed.into(),
        ("GET", 2) => list,
        ("GET", _) => get,
        ("POST", 2) => "CREATE",
        ("DELETE", 3) => "DELETE",
        _ => "UPDATE",
    };
    format!("{stem}_{ending}")
}

/// The permissions in the compartments of other resources, each with that resource.
fn on_others<'a>(route: &Route, resource: &'a Value, body: &'a Value) -> Vec<(&'static str, &'a str)> {
    let each = |permission, ids: Vec<&'a str>| ids.into_iter().map(move |id| (permission, id));
    let (lists, wanted) = (resource.texts("securityListIds"), body.texts("securityListIds"));
    let mut needs = Vec::new();
    match (route.method, route.segments.len(), route.kind) {
        (_, _, Kind::Cluster) => {}
        ("POST", 2, _) => needs.extend(body["vcnId"].as_str().map(|vcn| ("VCN_ATTACH", vcn))),
        ("DELETE", 3, _) => needs.extend(resource["vcnId"].as_str().map(|vcn| ("VCN_DETACH", vcn))),
        _ => {}
    }
    match route.name.as_str() {
        "UpdateSubnet" if body["securityListIds"].is_array() && lists != wanted => {
            needs.extend(each("SECURITY_LIST_ATTACH", wanted).chain(each("SECURITY_LIST_DETACH", lists)));
        }
        "DeleteSubnet" => {
            needs.extend(each("SECURITY_LIST_DETACH", lists));
            needs.push(("ROUTE_TABLE_DETACH", resource.text("routeTableId")));
            needs.push(("DHCP_DETACH", resource.text("dhcpOptionsId")));
        }
        "DeleteRouteTable" => {
            for target in resource.items("routeRules").iter().map(|rule| rule.text("networkEntityId")) {
                let known = ROUTE_TARGETS.into_iter().find(|(word, _)| target.split('.').nth(1) == Some(word));
                needs.extend(known.map(|(_, permission)| (permission, target)));
            }
        }
        "DeleteMountTarget" | "TerminateInstance" => {
            for permission in ["SUBNET_DETACH", "VNIC_DELETE"] {
                needs.push((permission, resource.text("subnetId")));
            }
            if route.kind == Kind::MountTarget {
                needs.push(("PRIVATE_IP_DELETE", resource.text("subnetId")));
            }
        }
        // The references name none of these. They are assumed from those for an instance's and a cluster's VNICs.
        "DeleteLoadBalancer" | "DeleteNetworkLoadBalancer" => {
            for permission in ["SUBNET_DETACH", "VNIC_DELETE", "PRIVATE_IP_DELETE"] {
                needs.extend(each(permission, balancers::subnets_of(resource)));
            }
            needs.extend(each("NETWORK_SECURITY_GROUP_UPDATE_MEMBERS", resource.texts("networkSecurityGroupIds")));
        }
        _ => {}
    }
    needs
}

impl Oci {
    pub(crate) fn needs(&self, service: Service, request: &Request) -> Vec<Access> {
        let Ok(principal) = self.authenticate(request) else { return Vec::new() };
        let needs = match service {
            Service::Oci => self.of_route(request).unwrap_or_default(),
            Service::Hosting => Vec::from_iter(self.of_hosting(request)),
            _ => Vec::new(),
        };
        needs.into_iter().map(|access| Access { principal: principal.id.into(), ..access }).collect()
    }

    fn access(&self, operation: &str, permission: &str, compartment: &str) -> Access {
        let parent = |id: &&str| self.store.get(id)?["compartmentId"].as_str().filter(|parent| parent != id);
        let mut line = Vec::from_iter(std::iter::successors(Some(compartment), parent).take(MOST_LEVELS));
        line.reverse();
        let access = Access::new(Cloud::Oci, "", permission, &line.join("/"));
        access.with("request.operation", operation).with("target.compartment.id", compartment)
    }

    fn compartment_of(&self, id: &str) -> Option<&str> {
        let resource = self.store.get(id)?;
        resource["compartmentId"].as_str().or_else(|| self.compartment_of(resource["loadBalancerId"].as_str()?))
    }

    /// `None` for Search, which needs nothing, and for a resource that does not exist, which looks like a refusal.
    fn of_route(&self, request: &Request) -> Option<Vec<Access>> {
        let (route, names) = routes::find(request).ok().filter(|(route, _)| route.name != "SearchResources")?;
        let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        let resource = match names.first() {
            Some(id) => &self.store.find(route.kind, dispatch::region_of(request), id)?.value,
            None => &Value::Null,
        };
        let home = (self.compartment_of(resource.id()))
            .or(request.parameter("compartmentId"))
            .or(body["compartmentId"].as_str())
            .or_else(|| self.compartment_of(body["volumeId"].as_str()?))
            .or_else(|| {
                self.compartment_of(
                    self.store
                        .living(Kind::MountTarget)
                        .find(|it| it["exportSetId"].as_str() == request.parameter("exportSetId"))?
                        .id(),
                )
            })
            .or_else(|| self.compartment_of(request.parameter("subnetId").or(request.parameter("vnicId"))?))
            .unwrap_or(&self.tenancy);
        let mut own = own(route);
        let has_volumes = || self.store.living(Kind::VolumeAttachment).any(|it| it["instanceId"] == resource.id());
        if route.name == "TerminateInstance" && has_volumes() {
            own += " VOLUME_ATTACHMENT_DELETE VOLUME_WRITE INSTANCE_DETACH_VOLUME";
        }
        let others = on_others(route, resource, &body).into_iter();
        let others = others.map(|(permission, id)| (permission, self.compartment_of(id).unwrap_or(home)));
        let all = own.split(' ').map(|permission| (permission, home)).chain(others);
        Some(all.map(|(permission, compartment)| self.access(&route.name, permission, compartment)).collect())
    }

    /// Buckets, secrets and topics are in the default compartment.
    fn of_hosting(&self, request: &Request) -> Option<Access> {
        let access = |operation, permission| self.access(operation, permission, &self.defaults.compartment);
        let path = percent_decode(&request.path);
        Some(match (request.method.as_str(), &Vec::from_iter(path.split('/').skip(1))[..]) {
            (method, ["n", _, "b", bucket, "o", name @ ..]) => {
                let name = name.join("/");
                let on_object = |operation, permission| access(operation, permission).with("target.object.name", &name);
                match method {
                    _ if name.is_empty() => access("ListObjects", "OBJECT_INSPECT"),
                    "PUT" if request.header("if-match").is_some() => on_object("PutObject", "OBJECT_OVERWRITE"),
                    "PUT" => on_object("PutObject", "OBJECT_CREATE"),
                    "DELETE" => on_object("DeleteObject", "OBJECT_DELETE"),
                    _ => on_object("GetObject", "OBJECT_READ"),
                }
                .with("target.bucket.name", bucket)
            }
            (_, [_, "secretbundles", id]) => {
                access("GetSecretBundle", "SECRET_BUNDLE_READ").with("target.secret.id", id)
            }
            // Notifications has only the general variables: no condition can name a topic.
            ("GET", [_, "topics", _]) => access("GetTopic", "ONS_TOPIC_READ"),
            ("POST", [_, "topics", _, "messages"]) => access("PublishMessage", "ONS_TOPIC_PUBLISH"),
            _ => return None,
        })
    }
}
