//! Load balancers of both kinds, and the reserved addresses that they are lent.

use unsnag_cloud::Permission;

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
    )
    .needing(
        const {
            &[
                Permission::report("GET /20170115/.+", "read load-balancers"),
                Permission::fix(
                    "DELETE /20170115/loadBalancers/*",
                    "LOAD_BALANCER_DELETE;use subnets;use vnics;use private-ips;use network-security-groups",
                ),
                Permission::fix("(POST|DELETE) /20170115/loadBalancers/*/.+", "LOAD_BALANCER_UPDATE"),
            ]
        },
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
)
.needing(
    const {
        &[
            Permission::report("GET /20200501/.+", "read network-load-balancers"),
            Permission::fix(
                "DELETE /20200501/networkLoadBalancers/*",
                "NETWORK_LOAD_BALANCER_DELETE;use subnets;use vnics;use private-ips;use network-security-groups",
            ),
            Permission::fix("(POST|DELETE) /20200501/networkLoadBalancers/*/.+", "NETWORK_LOAD_BALANCER_UPDATE"),
        ]
    },
);

pub(crate) const PUBLIC_IP: Kind = Kind::new("public-ip", "publicip", "publicIps", "public-ips")
    .deleted_by("network public-ip delete --public-ip-id")
    .traced_as(Tracer::Listed)
    .needing(
        const {
            &[Permission::fix(
                "DELETE /20160918/publicIps/*",
                "PUBLIC_IP_DELETE;PUBLIC_IP_UNASSIGN_PRIVATE_IP;use private-ips",
            )]
        },
    );
