"""Load balancers as the controllers make them: some of a cluster that is gone, the rest of one that lives."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from harness.simulator import COMPARTMENT, Json

Parts = Iterable[tuple[str, Json]]

OCI_CLUSTER = "ocid1.cluster.oc1.iad.{}"
GKE_IDS = {"dead": "0badc0de", "live": "600dc0de"}


def uid(number: int) -> str:
    return f"{number:08x}-51d4-4a08-b6e3-92c70d1f84a5"


def name(number: int) -> str:
    return "a" + uid(number).replace("-", "")[:31]


def section(parts: Parts) -> Json:
    collections = defaultdict(list)
    for collection, resource in parts:
        collections[collection].append(resource)
    return collections


def owners(dead: int, total: int) -> list[tuple[int, str]]:
    return [(number, "dead" if number < dead else "live") for number in range(total)]


def api_server(dead: int, total: int) -> Json:
    metadata = ({"namespace": "shop", "name": f"web-{number}", "uid": uid(number)} for number in range(dead, total))
    return {"services": [{"metadata": it} for it in metadata]}


def aws_parts(dead: int, total: int, live: str = "live") -> Parts:
    """Two resources for each: a network load balancer and its target group."""
    yield "clusters", {"name": live}
    yield "events", {"eventName": "DeleteCluster", "resource": "dead", "eventTime": "-1h"}
    for number, owner in owners(dead, total):
        cluster = live if owner == "live" else owner
        tags = {f"kubernetes.io/cluster/{cluster}": "owned", "kubernetes.io/service-name": f"shop/web-{number}"}
        group = f"k8s-shop-web-{number:010x}"
        yield "targetGroups", {"name": group, "Tags": tags}
        yield "loadBalancers", {"name": name(number), "Type": "network", "Tags": tags, "listeners": [{"to": group}]}


def aws(dead: int, total: int) -> Json:
    # Cloud Custodian does not wait for a target group to be let go, so nothing lingers.
    settings = {"vnicLingerSeconds": 0, "targetGroupLingerSeconds": 0}
    return {
        "aws": section(aws_parts(dead, total)),
        "kubernetes": {"live": api_server(dead, total)},
        "settings": settings,
    }


def oci(dead: int, total: int) -> Json:
    """One resource for each: a network load balancer, which holds its listener and backend set."""
    states = {"dead": "DELETED", "live": "ACTIVE"}
    clusters = [{"id": OCI_CLUSTER.format(it), "name": it, "lifecycleState": state} for it, state in states.items()]
    subnet = "ocid1.subnet.oc1.iad.lb"
    balancers = [
        {
            "id": f"ocid1.networkloadbalancer.oc1.iad.{number:060x}",
            "displayName": f"shop/web-{number}/{uid(number)}",
            "subnetId": subnet,
            "systemTags": {"orcl-containerengine": {"Cluster": OCI_CLUSTER.format(cluster)}},
            "listeners": {"TCP-80": {"port": 80, "protocol": "TCP", "defaultBackendSetName": "TCP-80"}},
            "backendSets": {"TCP-80": {"backends": [{"ipAddress": "10.0.10.5", "port": 30080}]}},
        }
        for number, cluster in owners(dead, total)
    ]
    return {
        "oci": {"clusters": clusters, "subnets": [{"id": subnet}], "networkLoadBalancers": balancers},
        "kubernetes": {OCI_CLUSTER.format("live"): api_server(dead, total)},
    }


def gcp_parts(dead: int, total: int) -> Parts:
    """Three resources for each: a forwarding rule, a target pool and a firewall rule."""
    yield "clusters", {"name": "live", "id": GKE_IDS["live"] * 8, "nodes": 2}
    for number, cluster in owners(dead, total):
        marked = {"name": name(number), "description": {"kubernetes.io/service-name": f"shop/web-{number}"}}
        yield "forwardingRules", marked | {"target": f"targetPools/{name(number)}"}
        yield "targetPools", marked | {"instances": [f"gke-{cluster}-pool-0f3a77b1-x2k9"]}
        node_tag = f"gke-{cluster}-{GKE_IDS[cluster]}-node"
        yield "firewalls", marked | {"name": f"k8s-fw-{name(number)}", "targetTags": [node_tag]}


def gcp(dead: int, total: int) -> Json:
    return {"gcp": section(gcp_parts(dead, total)), "kubernetes": {"live": api_server(dead, total)}}


@dataclass(frozen=True)
class Cloud:
    world: Callable[[int, int], Json]
    resources_per_balancer: int
    scope: tuple[str, str]


CLOUDS = {
    "AWS": Cloud(aws, 2, ("--aws", "us-east-1")),
    "GCP": Cloud(gcp, 3, ("--gcp", "sim-project")),
    "OCI": Cloud(oci, 1, ("--oci", COMPARTMENT)),
}
