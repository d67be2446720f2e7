"""Makes the calls that GKE and its controllers make, with Google's Python client."""

import json
import uuid
from dataclasses import dataclass
from typing import Any

from google.oauth2.credentials import Credentials
from googleapiclient.discovery import build

from harness.process import wait_until
from harness.simulator import Json, Simulator

PROJECT = "sim-project"
REGION = "us-central1"
ZONE = "us-central1-a"
TOKEN = "ya29.EXAMPLE-SECRET-fixed"


@dataclass(frozen=True)
class Cluster:
    path: str
    network: str
    node_tag: str
    nodes: list[str]
    #: The controller's own id for the cluster, which has nothing to do with GKE's.
    naming_id: str


def client(simulator: Simulator, api: str) -> Any:
    """A client of `compute` or `container`, built from the discovery document that the library ships."""
    endpoint = {"compute": f"{simulator.url}/compute/v1/", "container": f"{simulator.url}/"}[api]
    options = {"api_endpoint": endpoint}
    return build(api, "v1", credentials=Credentials(TOKEN), static_discovery=True, client_options=options)


class Gke:
    """What it creates is made to look a day old, since unsnag deletes nothing younger than five minutes."""

    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator
        self.compute = client(simulator, "compute")
        self._locations = client(simulator, "container").projects().locations()

    def create_cluster(self, name: str, network: str, subnetwork: str | None = None) -> Cluster:
        parent = f"projects/{PROJECT}/locations/{ZONE}"
        path = f"{parent}/clusters/{name}"
        body = {"cluster": {"name": name, "network": network, "subnetwork": subnetwork, "initialNodeCount": 2}}
        self._await_gke(self._locations.clusters().create(parent=parent, body=body).execute())
        return self.adopt_cluster(path, network)

    def adopt_cluster(self, path: str, network: str) -> Cluster:
        """For one that exists."""
        self._simulator.patch(path, {"createTime": "-2d"})
        cluster_id = self._locations.clusters().get(name=path).execute()["id"]
        tag = f"gke-{path.rpartition('/')[2]}-{cluster_id[:8]}-node"
        instances = self.compute.instances().list(project=PROJECT, zone=ZONE).execute()["items"]
        nodes = [instance["selfLink"] for instance in instances if tag in instance["tags"]["items"]]
        return Cluster(path, network, tag, nodes, uuid.uuid5(uuid.NAMESPACE_URL, tag).hex[:16])

    def delete_cluster(self, cluster: Cluster) -> None:
        self._await_gke(self._locations.clusters().delete(name=cluster.path).execute())

    def create_node_check(self, cluster: Cluster) -> list[str]:
        """The health check that all of a cluster's load balancers share, and its firewall rule."""
        name = f"k8s-{cluster.naming_id}-node"
        check = self.insert("httpHealthChecks", {"name": name, "port": 10256, "requestPath": "/healthz"})
        description = {"kubernetes.io/cluster-id": cluster.naming_id}
        return [check, self._open_port(cluster, f"{name}-http-hc", description, "10256")]

    def create_balancer(self, cluster: Cluster, service: str, uid: str) -> list[str]:
        """The forwarding rule, target pool and firewall rule of a Service, once the node check exists."""
        description = {"kubernetes.io/service-name": service}
        common = {"name": "a" + uid.replace("-", "")[:31], "description": json.dumps(description)}
        check = f"global/httpHealthChecks/k8s-{cluster.naming_id}-node"
        firewall = self._open_port(cluster, f"k8s-fw-{common['name']}", description, "80")
        pool = self.insert("targetPools", common | {"instances": cluster.nodes, "healthChecks": [check]}, region=REGION)
        listener = {"target": pool, "IPProtocol": "TCP", "portRange": "80-80"}
        return [self.insert("forwardingRules", common | listener, region=REGION), pool, firewall]

    def attach_endpoints(self, group: str, nodes: list[str]) -> None:
        """One pod's endpoint on each node."""
        endpoints = [{"instance": node.rpartition("/")[2], "port": 8080} for node in nodes]
        where = {"project": PROJECT, "zone": ZONE}
        attach = self.compute.networkEndpointGroups().attachNetworkEndpoints(
            networkEndpointGroup=group.rpartition("/")[2], body={"networkEndpoints": endpoints}, **where
        )
        _succeeded(self.compute.zoneOperations().wait(operation=attach.execute()["name"], **where))

    def _open_port(self, cluster: Cluster, name: str, description: Json, port: str) -> str:
        rule = {"name": name, "description": json.dumps(description), "network": cluster.network}
        allowed = [{"IPProtocol": "tcp", "ports": [port]}]
        return self.insert("firewalls", rule | {"targetTags": [cluster.node_tag], "allowed": allowed})

    def insert(self, collection: str, body: Json, **scope: str) -> str:
        """Creates a resource, and gives its path."""
        operation = getattr(self.compute, collection)().insert(project=PROJECT, body=body, **scope).execute()
        operations = getattr(self.compute, f"{next(iter(scope), 'global')}Operations")()
        _succeeded(operations.wait(project=PROJECT, operation=operation["name"], **scope))
        path = str(operation["targetLink"]).partition("/v1/")[2]
        self._simulator.patch(path, {"creationTimestamp": "-1d"})
        return path

    def _await_gke(self, operation: Json) -> None:
        name = f"projects/{PROJECT}/locations/{ZONE}/operations/{operation['name']}"
        _succeeded(self._locations.operations().get(name=name))


def _succeeded(request: Any) -> None:
    def ended() -> Any:
        operation = request.execute()
        return operation if operation["status"] == "DONE" else None

    operation = wait_until("the operation has ended", ended)
    if "error" in operation:
        raise AssertionError(f"the operation failed: {operation['error']}")
