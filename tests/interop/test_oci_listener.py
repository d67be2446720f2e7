"""A listener's work request fails, and OpenTofu's state records a listener that was never made."""

import pytest

from harness.product import finding
from harness.simulator import COMPARTMENT
from harness.tofu import Tofu

SOURCES = {"state": lambda tofu: tofu.state_file, "shown-state": Tofu.show_json, "shown-plan": Tofu.plan_json}


@pytest.fixture
def world(world):
    return world | {"operationFaults": [{"match": "CreateListener", "outcome": "INTERNAL_ERROR", "times": 1}]}


def mend_the_state(sim, tofu, advice):
    commands = [line for line in advice if line.startswith("tofu ")]
    assert commands
    # Without the commands, this apply would delete the listener and make it again, or fail on its name.
    with sim.watch_changes() as changes:
        for command in commands:
            tofu.shell(command)
        tofu.apply()
    assert changes == []
    tofu.require_no_changes()


@pytest.mark.parametrize("source", SOURCES)
def test_the_listener_is_made_from_its_spec_and_the_printed_commands_mend_the_state(sim, open_tofu, unsnag, source):
    tofu = open_tofu("oci", "listener")
    assert "WorkRequest FAILED" in tofu.fail_to("apply")
    [balancer] = sim.resources()["oci"]["loadBalancers"]
    listener = f"loadBalancers/{balancer['id']}/listeners/https"
    assert balancer["listeners"] == {}
    assert listener in tofu.state_file.read_text()

    spec = SOURCES[source](tofu)
    with sim.watch_changes() as changes:
        report = unsnag("fix", "--oci", COMPARTMENT, "--terraform", spec, "--yes")
    assert changes == [f"POST loadBalancers/{balancer['id']}/listeners 204"]
    made = sim.resource(balancer["id"])["listeners"]["https"]
    assert (made["port"], made["connectionConfiguration"]["idleTimeout"]) == (443, 120)
    assert made["sslConfiguration"]["certificateIds"] == ["ocid1.certificate.oc1.iad.web"]

    mend_the_state(sim, tofu, finding(report, listener)["advice"])


def test_so_is_a_network_load_balancers(sim, open_tofu, unsnag):
    tofu = open_tofu("oci", "network_listener")
    assert "work request did not succeed" in tofu.fail_to("apply")
    [balancer] = sim.resources()["oci"]["networkLoadBalancers"]
    assert balancer["listeners"] == {}

    with sim.watch_changes() as changes:
        report = unsnag("fix", "--oci", COMPARTMENT, "--terraform", tofu.state_file, "--yes")
    assert changes == [f"POST networkLoadBalancers/{balancer['id']}/listeners 202"]
    made = sim.resource(balancer["id"])["listeners"]["dns"]
    assert (made["port"], made["protocol"], made["udpIdleTimeout"]) == (53, "UDP", 60)

    mend_the_state(sim, tofu, finding(report, f"networkLoadBalancers/{balancer['id']}/listeners/dns")["advice"])
