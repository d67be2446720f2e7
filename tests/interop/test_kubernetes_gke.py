"""One Service name has had eight load balancers in a GKE cluster that lives on. The API server is real."""

import pytest

from harness import kubernetes
from harness.gke import PROJECT, Gke
from harness.product import FAILED, finding

FIX = ["fix", "--gcp", PROJECT, "--grace", "0s", "--yes"]


def paths(sim):
    items = [it for items in sim.resources()["gcp"].values() if isinstance(items, list) for it in items]
    return {it["selfLink"].partition("/v1/")[2] for it in items if "selfLink" in it}


@pytest.fixture
def gke(sim):
    return Gke(sim)


@pytest.fixture
def cluster(gke):
    cluster = gke.create_cluster("shop", f"projects/{PROJECT}/global/networks/default")
    gke.create_node_check(cluster)
    return cluster


@pytest.fixture
def api(sim, cluster, tmp_path):
    with kubernetes.serve(sim, "shop", tmp_path / "cluster") as server:
        server.grant_the_documented_role()
        yield server


@pytest.fixture
def balancers(gke, cluster, api):
    """The parts of each, oldest first. Only the last one's Service lives."""
    made = []
    for _ in range(8):
        if made:
            api.delete_service("web")
        made.append(gke.create_balancer(cluster, "shop/web", api.create_service("web")))
    return made


def test_of_eight_load_balancers_with_one_service_name_the_seven_dead_go(sim, api, balancers, unsnag):
    *dead, living = balancers
    before = paths(sim)
    report = unsnag(*FIX)
    assert paths(sim) == before - {part for parts in dead for part in parts}
    assert len(before) - len(paths(sim)) == 7 * 3
    assert finding(report, living[0])["reason"] == "Service shop/web is alive in cluster shop"
    assert api.verbs_of_unsnag() == {"list", "get"}
    assert unsnag(*FIX)["steps"] == []


def test_with_the_api_server_stopped_nothing_goes(sim, api, balancers, unsnag):
    api.stop()
    before = sim.resources()
    report = unsnag(*FIX, status=FAILED)
    assert ({it["verdict"] for it in report["findings"]}, report["steps"]) == ({"kept"}, [])
    [gap] = report["gaps"]
    assert "the Services of the cluster shop" in gap["what"]
    assert sim.resources() == before
