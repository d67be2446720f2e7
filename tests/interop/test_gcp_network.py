"""A deleted GKE cluster leaves load balancers behind, whose firewall rules hold the network that OpenTofu destroys."""

import json
import uuid

import pytest

from harness import discovery
from harness.gke import PROJECT, Gke

IN_USE = "is already being used by"


def uid(number):
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"service {number}"))


def refusal_entry(sim):
    entry = sim.control("GET", "gcp/audit")[-1]
    assert (entry["protoPayload"]["methodName"], entry["severity"]) == ("v1.compute.networks.delete", "ERROR")
    return entry


@pytest.fixture
def gke(sim):
    return Gke(sim)


@pytest.fixture
def before(sim, gke):
    """The project with only its bystanders: a living cluster whose Service has the same name, and an empty pool."""
    neighbour = gke.create_cluster("neighbour", f"projects/{PROJECT}/global/networks/default")
    gke.create_node_check(neighbour)
    gke.create_balancer(neighbour, "shop/web", uid(0))
    gke.insert("targetPools", {"name": "by-hand"}, region="us-central1")
    return sim.resources()["gcp"]


@pytest.fixture
def tofu(before, open_tofu):
    tofu = open_tofu("google", "network")
    tofu.apply()
    return tofu


@pytest.fixture
def leak(gke, tofu):
    """The paths of what a cluster with two Services leaves in OpenTofu's network."""
    cluster = gke.create_cluster("shop", tofu.outputs()["network"], tofu.outputs()["subnetwork"])
    leak = gke.create_node_check(cluster)
    leak += gke.create_balancer(cluster, "shop/web", uid(1)) + gke.create_balancer(cluster, "shop/api", uid(2))
    gke.delete_cluster(cluster)
    return leak


def test_the_function_frees_the_network_from_the_audit_entry_of_a_refused_destroy(
    sim, before, tofu, leak, start_function
):
    network = tofu.outputs()["network"]
    ids = {sim.resource(path)["id"] for path in leak}
    error = tofu.fail_to("destroy")
    assert f"The network resource '{network}' {IN_USE} 'projects/{PROJECT}/global/firewalls/k8s-" in error

    # As on Lambda: no key, only the function's AWS role.
    federation = sim.control("GET", "gcp/credentials/impersonation")
    function = start_function(UNSNAG_MODE="fix", GOOGLE_APPLICATION_CREDENTIALS=federation)
    earlier, hosts = len(sim.calls()), sim.control("GET", "refused-hosts")
    report = function.invoke(refusal_entry(sim))
    calls = [
        call for call in sim.calls()[earlier:] if call["path"].startswith(("/compute/", f"/v1/projects/{PROJECT}"))
    ]

    deletions = [(call["path"].rpartition("/")[2], call["status"]) for call in calls if call["method"] == "DELETE"]
    assert sorted(deletions) == sorted((it, 200) for it in ids)
    assert [it["verdict"] for it in report["findings"] if it["resolved"]] == ["orphaned"] * len(leak)
    assert [
        it for call in calls for it in discovery.request_mistakes(call["method"], call["path"], call["query"])
    ] == []
    assert sim.control("GET", "refused-hosts") == hosts
    [message] = sim.chat()
    assert "EXAMPLE-SECRET" not in json.dumps([message, report]) + function.log.read_text()

    tofu.run("destroy", "-auto-approve")
    assert sim.resources()["gcp"] == before
