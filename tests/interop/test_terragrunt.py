"""A cluster and its network are separate Terragrunt units, and the cluster's controllers leave things between them."""

import json
import re
import shutil
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from harness.controller import Controller
from harness.eks import Account, Network
from harness.gke import ZONE, Gke
from harness.process import wait_until
from harness.simulator import simulate
from harness.terragrunt import Terragrunt

DESTROY = ("run", "--all", "destroy")


@contextmanager
def copy_of(live, cloud, name):
    """The same cloud in a simulator of its own, with the same state files and an empty store."""
    folder = live.folder.parent / name
    folder.mkdir()
    with simulate(cloud | {"settings": {"operationSeconds": 0.2, "vnicLingerSeconds": 0.2}}, folder) as sim:
        terragrunt = Terragrunt(folder / "live", sim.environment, live.provider)
        for state in live.folder.glob("*.tfstate"):
            shutil.copy(state, terragrunt.folder)
        yield sim, terragrunt
        # Google's provider asks who it is signed in as, and goes on without an answer.
        assert set(sim.control("GET", "refused-hosts")) <= {"openidconnect.googleapis.com:443"}


def fails_plainly(live, cloud, refusal):
    with copy_of(live, cloud, "plain") as (_, terragrunt):
        assert refusal in " ".join(terragrunt.run(*DESTROY, status=1).stderr.split())
        assert terragrunt.resources("cluster") == []


def ends_clean(live, cloud, is_empty, name="clean"):
    with copy_of(live, cloud, name) as (sim, terragrunt):
        report = json.loads(terragrunt.under_unsnag(*DESTROY, options=["--json"]).stdout)
        assert terragrunt.resources("cluster") + terragrunt.resources("network") == []
        assert is_empty(sim.resources()), sim.resources()
        assert {(it["verdict"], it["resolved"]) for it in report["findings"]} == {("orphaned", True)}


def spares_the_neighbour(live, cloud, neighbours, leak):
    """The neighbour holds the network, so the run ends blocked."""
    with copy_of(live, cloud, "neighbour") as (sim, terragrunt):
        before = [sim.resource(it) for it in neighbours]
        terragrunt.under_unsnag(*DESTROY, options=["--timeout", "30s"], status=1)
        assert all(before)
        assert [sim.resource(it) for it in neighbours] == before
        assert [it for it in leak if sim.resource(it)] == []
        assert any("a refused deletion" in json.dumps(message) for message in sim.chat())


def side_by_side(*checks):
    """They spend most of their time waiting between a provider's polls."""
    with ThreadPoolExecutor() as pool:
        for check in [pool.submit(*it) for it in checks]:
            check.result()


def applied(sim, tmp_path, provider):
    live = Terragrunt(tmp_path / "live", sim.environment, provider)
    live.run("run", "--all", "apply")
    return live, live.outputs("network"), live.outputs("cluster")["cluster"]


def test_on_oci(sim, tmp_path):
    live, network, cluster = applied(sim, tmp_path, "oci")
    controller = Controller(sim)
    leak = [controller.create_balancer(network["subnet"], cluster) for _ in range(2)]
    sim.backdate(cluster, *leak)
    leaky = sim.resources()
    neighbour = controller.create_cluster("neighbour", network["vcn"])
    neighbours = [neighbour, controller.create_balancer(network["subnet"], neighbour)]
    sim.backdate(*neighbours)

    def is_empty(cloud):
        return not any(cloud["oci"].get(it) for it in ("loadBalancers", "subnets", "vcns"))

    side_by_side(
        (fails_plainly, live, leaky, "references the VNIC"),
        (ends_clean, live, leaky, is_empty),
        (spares_the_neighbour, live, sim.resources(), neighbours, leak),
    )


def test_on_aws(sim, tmp_path):
    live, made, cluster = applied(sim, tmp_path, "aws")
    aws, network = Account(sim.url), Network(made["vpc"], made["subnets"], made["nodes"])

    def balancers_of(name, arn):
        sim.patch(arn, {"createdAt": "-2d"})
        balancers = aws.create_load_balancers(name, network)
        for balancer in balancers:
            sim.patch(balancer, {"CreatedTime": "-1d"})
        # A copy of the cloud would stay as it is.
        wait_until("all is active", lambda: not re.search("provisioning|CREATING", json.dumps(sim.resources())))
        return balancers

    leak = balancers_of("shop", cluster)
    leaky = sim.resources()
    neighbour = aws.create_cluster("neighbour", network)
    neighbours = [neighbour, *balancers_of("neighbour", neighbour)]
    side_by_side(
        (fails_plainly, live, leaky, "DependencyViolation"),
        (ends_clean, live, leaky, lambda cloud: cloud["aws"] == {}),
        # A neighbour that cannot be read could have taken over the Ingress's, so that one is only suspect.
        (spares_the_neighbour, live, sim.resources(), neighbours, leak[:2]),
    )


def test_on_gke_whether_or_not_its_api_server_answers(sim, tmp_path):
    empty, gke = sim.resources()["gcp"], Gke(sim)
    live, network, path = applied(sim, tmp_path, "google")
    cluster = gke.adopt_cluster(path, network["network"])
    service, system = (str(uuid.uuid5(uuid.NAMESPACE_URL, it)) for it in ("web", "kube-system"))
    leak = gke.create_node_check(cluster) + gke.create_balancer(cluster, "shop/web", service)
    # Nothing on it names the cluster: only the API server, or its endpoints, can tell whose it is.
    description = {"cluster-uid": system, "namespace": "shop", "service-name": "api", "port": "80"}
    group = {"name": f"k8s1-{system[:8]}-shop-api-80-9f63cdd9", "description": json.dumps(description)}
    leak.append(gke.insert("networkEndpointGroups", group | network, zone=ZONE))
    gke.attach_endpoints(leak[-1], cluster.nodes)
    private = sim.resources()
    api = {
        "namespaces": [{"metadata": {"name": "kube-system", "uid": system}}],
        "services": [{"metadata": {"namespace": "shop", "name": "web", "uid": service}}],
    }
    neighbour = gke.create_cluster("neighbour", network["network"], network["subnetwork"])
    neighbours = [neighbour.path, *gke.create_node_check(neighbour)]
    neighbours += gke.create_balancer(neighbour, "shop/web", str(uuid.uuid5(uuid.NAMESPACE_URL, "another")))

    def is_empty(cloud):
        return cloud["gcp"] == empty

    side_by_side(
        (fails_plainly, live, private, "is already being used by"),
        (ends_clean, live, private, is_empty, "private"),
        (ends_clean, live, private | {"kubernetes": {"shop": api}}, is_empty, "public"),
        (spares_the_neighbour, live, sim.resources(), neighbours, leak),
    )
