"""A load balancer outlives its cluster, and holds the subnet that OpenTofu wants to destroy."""

import json

import pytest

from harness.controller import Controller
from harness.simulator import COMPARTMENT

OTHER_VCN = "ocid1.vcn.oc1.iad.other"
OTHER_SUBNET = "ocid1.subnet.oc1.iad.other"


@pytest.fixture
def world(world):
    return world | {"oci": {"subnets": [{"id": OTHER_SUBNET, "vcnId": OTHER_VCN}]}}


def test_the_function_frees_the_subnet_from_the_audit_record_of_a_refused_destroy(sim, open_tofu, start_function):
    controller = Controller(sim)
    neighbour = controller.create_cluster("neighbour", OTHER_VCN)
    bystanders = [controller.create_balancer(OTHER_SUBNET, owner) for owner in (neighbour, None)]
    sim.backdate(neighbour, *bystanders)
    before = sim.resources()["oci"]

    tofu = open_tofu("oci", "network")
    tofu.apply()
    vcn, subnet = tofu.outputs()["vcn"], tofu.outputs()["subnet"]
    cluster = controller.create_cluster("shop", vcn)
    *removed, orphan = [controller.create_balancer(subnet, cluster) for _ in range(3)]
    sim.backdate(cluster, orphan)
    for balancer in removed:
        controller.delete_balancer(balancer)
    controller.delete_cluster(cluster)

    assert f"409-Conflict, The Subnet {subnet} references the VNIC" in tofu.fail_to("destroy")

    function = start_function(UNSNAG_MODE="fix")
    refusal = sim.last_audit_record("DeleteSubnet")
    assert (refusal["data"]["response"]["status"], refusal["data"]["compartmentId"]) == ("409", COMPARTMENT)
    with sim.watch_changes() as changes:
        report = function.invoke(refusal)
    assert changes == [f"DELETE loadBalancers/{orphan} 204"]
    assert [(it["id"], it["verdict"]) for it in report["findings"] if it["resolved"]] == [(orphan, "orphaned")]
    [message] = sim.chat()
    assert orphan in json.dumps(message)

    tofu.run("destroy", "-auto-approve")
    assert sim.resource(cluster)["lifecycleState"] == "DELETED"
    after = sim.resources()["oci"]
    after["clusters"] = [it for it in after["clusters"] if it["id"] != cluster]
    assert after == before
