"""Each incident fails under plain OpenTofu, and ends well in one command under `unsnag run`."""

import json
import shlex
import uuid

import pytest

from harness import kubernetes, tools
from harness.controller import Controller
from harness.gke import Gke
from harness.pasting import require_explained
from harness.product import FINDINGS_REMAIN

DESTROY = ("destroy", "-auto-approve")
APPLY = ("apply", "-auto-approve")
RETRIED = "Planning again"


@pytest.fixture
def fails(unsnag, tmp_path):
    def plainly(tofu, command, blocked):
        finished = tofu.run(*command, status=1)
        require_explained(unsnag, finished.stdout + finished.stderr, blocked, tmp_path)

    return plainly


@pytest.fixture
def network(open_tofu):
    tofu = open_tofu("oci", "network")
    tofu.apply()
    return tofu


def test_a_leftover_load_balancer_goes_while_the_provider_retries(sim, network, fails):
    controller, subnet = Controller(sim), network.outputs()["subnet"]
    cluster = controller.create_cluster("shop", network.outputs()["vcn"])
    sim.backdate(cluster, controller.create_balancer(subnet, cluster))
    controller.delete_cluster(cluster)
    fails(network, DESTROY, subnet)
    fails(network, (*DESTROY, "-json"), subnet)

    del network.environment["disable_409_retry"]
    assert RETRIED not in network.under_unsnag(*DESTROY).stderr
    network.require_destroyed()
    assert sim.resources()["oci"]["loadBalancers"] == []


def test_a_living_service_stops_the_destroy_until_that_same_destroy_deletes_it(sim, network, fails, tmp_path):
    controller, subnet = Controller(sim), network.outputs()["subnet"]
    elsewhere = controller.network.create_vcn(
        {"compartmentId": sim.resource(subnet)["compartmentId"], "cidrBlock": "10.9.0.0/16"}
    )
    cluster = controller.create_cluster("shop", elsewhere.data.id)
    with kubernetes.serve(sim, cluster, tmp_path / "cluster") as api:
        api.grant_the_documented_role()
        balancer = controller.create_balancer(subnet, cluster, api.create_service("web"))
        sim.backdate(cluster, balancer)

        with sim.watch_changes() as changes:
            refused = network.under_unsnag(*DESTROY, status=1).stderr
        assert "of Service shop/web in cluster shop (kept)" in " ".join(refused.split())
        assert [it for it in changes if "kubeconfig" not in it] == [f"DELETE subnets/{subnet} 409"]

        kubectl = [str(tools.installed("kubernetes", "bin/kubectl")), f"--kubeconfig={api.kubeconfig}"]
        network.add("oci", "service")
        network.set(delete_service=shlex.join([*kubectl, "--namespace=shop", "delete", "service", "web"]))
        network.apply()
        fails(network, DESTROY, subnet)

        sim.backdate(again := controller.create_balancer(subnet, cluster, api.create_service("web")))
        controller.delete_balancer(balancer)
        network.apply()
        with sim.watch_changes() as changes:
            network.under_unsnag(*DESTROY, options=["--grace", "5s"])
    assert f"DELETE loadBalancers/{again} 204" in changes
    assert sim.resource(cluster)["lifecycleState"] == "ACTIVE"
    network.require_destroyed()


def test_an_instance_configuration_is_replaced_under_its_pool(sim, open_tofu, unsnag, fails):
    tofu = open_tofu("oci", "pool")
    tofu.apply()
    old, instances = tofu.outputs()["configuration"], sim.resources()["oci"]["instances"]
    tofu.set(shape="VM.Standard2.2")
    fails(tofu, APPLY, old)
    [blocked] = unsnag("preflight", tofu.plan_json(), "--grace", "0s", status=FINDINGS_REMAIN)["blocked"]
    assert "create_before_destroy" in blocked["forecast"]["mends"][0]

    tofu.under_unsnag(*APPLY, options=["--grace", "0s"])
    tofu.require_no_changes()
    assert [it["id"] for it in sim.resources()["oci"]["instanceConfigurations"]] == [tofu.outputs()["configuration"]]
    assert sim.resources()["oci"]["instances"] == instances


@pytest.fixture
def lists(sim, open_tofu):
    tofu = open_tofu("oci", "security_lists")
    tofu.set(ports={"web": [443], "ssh": [22]})
    tofu.apply()
    sim.backdate(*tofu.outputs()["lists"].values())
    return tofu


def test_a_security_list_comes_off_its_subnet_under_a_saved_plan_with_its_own_variables(sim, lists, fails):
    subnet, ids = lists.outputs()["subnet"], lists.outputs()["lists"]
    variable = f"-var=ports={json.dumps({'web': [443]})}"
    fails(lists, (*APPLY, variable), ids["ssh"])

    (lists.folder / "terraform.tfvars.json").unlink()
    lists.run("plan", variable, "-out=saved.plan")
    assert RETRIED in lists.under_unsnag("apply", "saved.plan").stderr
    lists.run("plan", variable, "-detailed-exitcode")
    assert sim.resource(subnet)["securityListIds"] == [ids["web"]]


def test_a_foreseen_ordering_is_mended_while_the_provider_retries(sim, lists, open_tofu):
    pool = open_tofu("oci", "pool")
    pool.apply()
    pool.set(shape="VM.Standard2.2")
    lists.set(ports={"web": [443]})
    for tofu in (lists, pool):
        del tofu.environment["disable_409_retry"]
        assert RETRIED not in tofu.under_unsnag(*APPLY, options=["--grace", "0s"]).stderr
        tofu.require_no_changes()
    assert [it["id"] for it in sim.resources()["oci"]["instanceConfigurations"]] == [pool.outputs()["configuration"]]


def test_the_lasting_mend_for_a_security_list_works_without_unsnag(lists, unsnag):
    lists.set(ports={"web": [443]})
    [blocked] = unsnag("preflight", lists.plan_json(), status=FINDINGS_REMAIN)["blocked"]
    assert "apply that while it still exists" in blocked["forecast"]["mends"][0]

    file, flag = lists.folder / "security_lists.tf", "lifecycle { create_before_destroy = true }"
    file.write_text(file.read_text().replace("for_each = var.ports", f"for_each = var.ports\n{flag}"))
    for ports in [{"web": [443], "ssh": [22]}, {"web": [443]}]:
        lists.set(ports=ports)
        lists.apply()
    lists.require_no_changes()


def test_what_gke_left_in_a_network_goes(sim, open_tofu, fails):
    before, gke, tofu = sim.resources()["gcp"], Gke(sim), open_tofu("google", "network")
    tofu.apply()
    cluster = gke.create_cluster("shop", tofu.outputs()["network"], tofu.outputs()["subnetwork"])
    gke.create_node_check(cluster)
    gke.create_balancer(cluster, "shop/web", str(uuid.uuid5(uuid.NAMESPACE_URL, "web")))
    gke.delete_cluster(cluster)
    fails(tofu, DESTROY, tofu.outputs()["network"])

    tofu.under_unsnag(*DESTROY)
    tofu.require_destroyed()
    assert sim.resources()["gcp"] == before


def failing_once(outcome):
    fault = {"match": "CreateListener", "outcome": outcome, "times": 1}
    return {"settings": {"operationSeconds": 0.2}, "operationFaults": [fault]}


@pytest.mark.parametrize("world", [failing_once("INTERNAL_ERROR")])
def test_a_listener_that_failed_by_chance_is_made_again_by_opentofu_itself(sim, open_tofu):
    tofu = open_tofu("oci", "listener")
    assert "WorkRequest FAILED" in " ".join(tofu.under_unsnag(*APPLY).stderr.split())
    assert sim.resource(tofu.outputs()["balancer"])["listeners"]["https"]["port"] == 443
    tofu.require_no_changes()


@pytest.mark.parametrize("world", [failing_once("BAD_INPUT")])
def test_a_listener_with_bad_input_is_not_tried_again(open_tofu):
    said = open_tofu("oci", "listener").under_unsnag(*APPLY, status=1).stderr
    assert "warning: listener https of web" in said
    assert RETRIED not in said
