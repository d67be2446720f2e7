"""A Service is deleted from an OKE cluster that lives on, and its load balancer stays. The API server is real."""

import json
import os

import pytest

from harness import kubernetes, process, tools
from harness.controller import Controller
from harness.product import FAILED, FINDINGS_REMAIN, Unsnag, finding
from harness.simulator import COMPARTMENT

CLUSTER = "ocid1.cluster.oc1.iad.shop"
SUBNET = "ocid1.subnet.oc1.iad.lb"
SCAN = ["scan", "--oci", COMPARTMENT, "--grace", "0s"]
FIX = ["fix", "--oci", COMPARTMENT, "--grace", "0s", "--yes"]


@pytest.fixture
def world(world):
    return world | {"oci": {"clusters": [{"id": CLUSTER, "name": "shop"}], "subnets": [{"id": SUBNET}]}}


@pytest.fixture
def api(sim, tmp_path):
    with kubernetes.serve(sim, CLUSTER, tmp_path / "cluster") as server:
        yield server


@pytest.fixture
def balancers(sim, api):
    """By the name of their Service, of which `old` has been deleted."""
    controller = Controller(sim)
    uids = {name: api.create_service(name) for name in ("web", "api", "old")}
    made = {name: controller.create_balancer(SUBNET, CLUSTER, uid) for name, uid in uids.items()}
    sim.backdate(*made.values())
    api.delete_service("old")
    return made


def remaining(sim):
    return {it["id"] for it in sim.resources()["oci"]["loadBalancers"]}


def test_of_three_services_only_the_deleted_ones_load_balancer_goes(sim, api, balancers, unsnag):
    [gap] = unsnag(*FIX, status=FAILED)["gaps"]
    assert "403 Forbidden" in gap["error"]
    assert remaining(sim) == set(balancers.values())

    api.grant_the_documented_role()
    api.kubectl("--namespace=shop", "patch", "service", "api", '--patch={"metadata": {"finalizers": ["a.test/b"]}}')
    api.delete_service("api")
    report = unsnag(*FIX)
    assert remaining(sim) == {balancers["web"], balancers["api"]}
    assert finding(report, balancers["old"])["verdict"] == "orphaned"
    assert "terminating" in finding(report, balancers["api"])["reason"]
    assert api.verbs_of_unsnag() == {"list"}


def test_with_the_api_server_stopped_a_saved_list_only_makes_a_suspect(sim, api, balancers, unsnag, tmp_path):
    api.grant_the_documented_role()
    assert finding(unsnag(*SCAN, status=FINDINGS_REMAIN), balancers["old"])["verdict"] == "orphaned"
    whole, partial = tmp_path / "whole.json", tmp_path / "partial.json"
    whole.write_text(api.kubectl("get", "svc,ingress,lease", "-A", "-o", "json").stdout, "utf-16", newline="\r\n")
    partial.write_text(api.kubectl("get", "svc", "-o", "json").stdout)
    api.stop()

    report = unsnag(*FIX, status=FAILED)
    assert ({it["verdict"] for it in report["findings"]}, report["steps"]) == ({"kept"}, [])
    [gap] = report["gaps"]
    assert CLUSTER in gap["what"]
    words = [tools.built("unsnag"), *FIX, "--services", f"shop={partial}"]
    assert "without -A" in process.run(words, sim.environment, tmp_path, status=2).stderr
    assert remaining(sim) == set(balancers.values())

    report = unsnag(*FIX, "--services", f"shop={whole}", status=FINDINGS_REMAIN)
    assert (finding(report, balancers["old"])["verdict"], remaining(sim)) == ("suspect", set(balancers.values()))
    unsnag(*FIX, "--services", f"shop={whole}", "--include", balancers["old"])
    assert remaining(sim) == {balancers["web"], balancers["api"]}


def test_oracles_own_kubeconfig_and_token_work_for_kubectl_and_for_unsnag(sim, tmp_path):
    """Against the simulator's API server, which shows that it reads tokens as Oracle writes them."""
    sim.control("PATCH", f"kubernetes/{CLUSTER}", {"services": [{"metadata": {"namespace": "shop", "name": "web"}}]})
    [uid] = [it["metadata"]["uid"] for it in sim.resources()["kubernetes"][CLUSTER]["services"]]
    balancer = Controller(sim).create_balancer(SUBNET, CLUSTER, uid)
    oci, file = tools.from_pypi("oci-cli", "oci"), tmp_path / "kubeconfig"
    path = f"{oci.parent}{os.pathsep}{sim.environment['PATH']}"
    environment = sim.environment | {"PATH": path, "KUBECONFIG": str(file)}
    words = ["ce", "cluster", "create-kubeconfig", "--cluster-id", CLUSTER, "--file", file]
    process.run([oci, *words], environment, tmp_path)

    listed = json.loads(kubernetes.kubectl(environment, tmp_path, "get", "--raw", "/api/v1/services").stdout)
    assert uid in [it["metadata"]["uid"] for it in listed["items"]]
    report = Unsnag(environment, tmp_path)(*SCAN, "--context", "shop=context-sim")
    assert "Service shop/web" in finding(report, balancer)["reason"]
