//! Load balancers of both kinds, and the reserved addresses that they are lent.

use crate::endpoint::Service;
use crate::kind::{Kind, Tracer};

pub(crate) const LOAD_BALANCER: Kind = Kind::new("load-balancer", "loadbalancer", "loadBalancers", "load-balancers")
    .of(Service::LoadBalancer)
    .sorted_by("TIMECREATED")
    .deleted_by("lb load-balancer delete --load-balancer-id")
    .traced_as(Tracer::Listed)
    .restored_from(
        "shapeName shapeDetails isPrivate ipMode isRequestIdEnabled requestIdHeader subnetIds networkSecurityGroupIds \
         listeners backendSets hostnames pathRouteSets ruleSets sslCipherSuites",
    );

pub(crate) const NETWORK_LOAD_BALANCER: Kind = Kind::new(
    "network-load-balancer",
    "networkloadbalancer",
    "networkLoadBalancers",
    "network-load-balancers",
)
.of(Service::NetworkLoadBalancer)
.sorted_by("timeCreated")
.deleted_by("nlb network-load-balancer delete --network-load-balancer-id")
.traced_as(Tracer::Listed)
.restored_from(
    "isPrivate isPreserveSourceDestination isSymmetricHashEnabled nlbIpVersion subnetId networkSecurityGroupIds \
         listeners backendSets",
);

pub(crate) const PUBLIC_IP: Kind = Kind::new("public-ip", "publicip", "publicIps", "public-ips")
    .deleted_by("network public-ip delete --public-ip-id")
    .traced_as(Tracer::Listed);
