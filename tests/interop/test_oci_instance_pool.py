"""OpenTofu replaces an instance configuration while a pool uses it."""

from harness.product import FINDINGS_REMAIN, finding
from harness.simulator import COMPARTMENT

SCOPE = ("--oci", COMPARTMENT)


def configurations(sim):
    return [it["id"] for it in sim.resources()["oci"]["instanceConfigurations"]]


def test_a_stand_in_lets_the_replacement_through_and_goes_afterwards(sim, open_tofu, unsnag):
    tofu = open_tofu("oci", "pool")
    tofu.apply()
    old, pool = tofu.outputs()["configuration"], tofu.outputs()["pool"]
    sim.backdate(old)
    instances = sim.resources()["oci"]["instances"]
    assert len(instances) == 2

    tofu.set(shape="VM.Standard2.2")
    assert f"409-Conflict, The Instance Configuration {old} is associated" in tofu.fail_to("apply")
    assert configurations(sim) == [old]

    # A refusal is not permission.
    with sim.watch_changes() as changes:
        report = unsnag("fix", *SCOPE, "--blocked", old, "--yes", status=FINDINGS_REMAIN)
    assert changes == []
    assert [holder["id"] for holder in report["blocked"][0]["holders"]] == [pool]

    launch_details = sim.resource(old)["instanceDetails"]
    with sim.watch_changes() as changes:
        tofu.shell(finding(report, old)["command"] + " --yes")
    assert changes == [
        "POST instanceConfigurations 200",
        f"PUT instancePools/{pool} 200",
        f"DELETE instanceConfigurations/{old} 204",
    ]
    [stand_in] = configurations(sim)
    assert sim.resource(pool)["instanceConfigurationId"] == stand_in
    assert sim.resource(stand_in)["instanceDetails"] == launch_details

    tofu.apply()
    new = tofu.outputs()["configuration"]
    assert sim.resource(pool)["instanceConfigurationId"] == new
    assert sim.resource(new)["instanceDetails"]["launchDetails"]["shape"] == "VM.Standard2.2"

    unsnag("fix", *SCOPE, "--yes", "--grace", "0s")
    assert configurations(sim) == [new]
    assert sim.resources()["oci"]["instances"] == instances
    tofu.require_no_changes()
