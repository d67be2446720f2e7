"""OpenTofu deletes a security list before it updates the subnet that uses it."""

import json

import pytest

from harness.product import FAILED, FINDINGS_REMAIN, finding
from harness.simulator import COMPARTMENT

FIX = ("fix", "--oci", COMPARTMENT, "--yes")


def fail_to_remove_ssh(sim, open_tofu, staying):
    """Gives the work folder, the subnet, and the security lists by name."""
    tofu = open_tofu("oci", "security_lists")
    tofu.set(ports=staying | {"ssh": [22]})
    tofu.apply()
    subnet, lists = tofu.outputs()["subnet"], tofu.outputs()["lists"]
    sim.backdate(*lists.values())
    tofu.set(ports=staying)
    assert f"409-IncorrectState, {lists['ssh']} is associated with Subnet" in tofu.fail_to("apply")
    return tofu, subnet, lists


def test_the_subnet_keeps_its_other_list(sim, open_tofu, unsnag):
    tofu, subnet, lists = fail_to_remove_ssh(sim, open_tofu, {"web": [443]})

    # A refusal is not permission.
    with sim.watch_changes() as changes:
        report = unsnag(*FIX, "--blocked", lists["ssh"], status=FINDINGS_REMAIN)
    assert changes == []
    assert [holder["id"] for holder in report["blocked"][0]["holders"]] == [subnet]

    with sim.watch_changes() as changes:
        tofu.shell(finding(report, lists["ssh"])["command"] + " --yes")
    assert changes == [f"PUT subnets/{subnet} 200", f"DELETE securityLists/{lists['ssh']} 204"]
    assert sim.resource(subnet)["securityListIds"] == [lists["web"]]

    tofu.apply()
    tofu.require_no_changes()


@pytest.mark.parametrize("world", [{"settings": {"operationSeconds": 0.2, "allowEmptySecurityLists": True}}])
def test_the_last_list_comes_off_when_the_plan_says_so_and_oci_accepts_it(sim, open_tofu, unsnag):
    tofu, subnet, lists = fail_to_remove_ssh(sim, open_tofu, {})

    # Nothing says yet what the subnet should have instead.
    with sim.watch_changes() as changes:
        unsnag(*FIX, "--include", lists["ssh"], status=FINDINGS_REMAIN)
    assert changes == []

    with sim.watch_changes() as changes:
        unsnag(*FIX, "--include", lists["ssh"], "--terraform", tofu.plan_json())
    assert changes == [f"PUT subnets/{subnet} 200", f"DELETE securityLists/{lists['ssh']} 204"]

    tofu.apply()
    tofu.require_no_changes()
    assert sim.resource(subnet)["securityListIds"] == []


def test_an_empty_set_that_oci_refuses_is_sent_once_and_the_printed_edit_works(sim, open_tofu, unsnag):
    tofu, subnet, lists = fail_to_remove_ssh(sim, open_tofu, {})

    before = sim.resources()
    with sim.watch_changes() as changes:
        report = unsnag(*FIX, "--include", lists["ssh"], "--terraform", tofu.plan_json(), status=FAILED)
    assert changes == [f"PUT subnets/{subnet} 400"]
    assert sim.resources() == before

    assert "keep this oci_core_security_list on the subnet, and remove its rules" in json.dumps(report)
    tofu.set(ports={"ssh": []})
    tofu.apply()
    tofu.require_no_changes()
    assert sim.resource(subnet)["securityListIds"] == [lists["ssh"]]
    assert sim.resource(lists["ssh"])["ingressSecurityRules"] == []
