"""Oracle's own clients work against the simulator."""


def test_tofu_creates_and_destroys_a_network(sim, open_tofu):
    tofu = open_tofu("oci", "network")
    tofu.apply()
    assert sim.resource(tofu.outputs()["subnet"])["cidrBlock"] == "10.0.1.0/24"
    tofu.require_no_changes()

    tofu.run("destroy", "-auto-approve")
    assert not sim.resources()["oci"].get("vcns")
    assert sim.control("GET", "refused-hosts") == []
