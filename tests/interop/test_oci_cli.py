"""Each step of a plan comes with an `oci` command. Run by Oracle's own command line, those do what unsnag does."""

import json
from datetime import UTC, datetime

import pytest

from harness import process, tools
from harness.product import FINDINGS_REMAIN, Unsnag
from harness.simulator import COMPARTMENT, simulate


def ocid(kind, name="old"):
    return f"ocid1.{kind}.oc1.iad.{name}"


UID = "3f2b8c1e-5d47-4a90-b6e3-0c9d7a1f2e58"
# The twin starts later, and must still agree on this.
DELETED_AT = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
MARK = {"orcl-containerengine": {"Cluster": ocid("cluster")}}
RULE = {"direction": "INGRESS", "protocol": "6", "source": "10.0.0.0/24"}
SUBNET, NSG, LIST, TABLE, ADDRESS = map(
    ocid, ["subnet", "networksecuritygroup", "securitylist", "routetable", "publicip"]
)
CONFIGURATION, SUCCESSOR = ocid("instanceconfiguration"), ocid("instanceconfiguration", "new")
RESOURCES = {
    "clusters": [{"id": ocid("cluster"), "lifecycleState": "DELETED", "metadata": {"timeDeleted": DELETED_AT}}],
    "vcns": [{"id": ocid("vcn", "main")}, {"id": ocid("vcn")}],
    "subnets": [
        {"id": SUBNET},
        {"id": ocid("subnet", "app"), "securityListIds": [LIST, ocid("securitylist", "web")]},
    ],
    "securityLists": [{"id": LIST}, {"id": ocid("securitylist", "web")}],
    "routeTables": [{"id": TABLE}],
    "networkSecurityGroups": [
        {"id": NSG, "displayName": f"shop/web/{UID}/nsg", "freeformTags": {"CreatedBy": "CCM", "ServiceUid": UID}},
        {
            "id": ocid("networksecuritygroup", "nodes"),
            "freeformTags": {"ManagedBy": "CCM"},
            "securityRules": [RULE | {"description": f"service-uid-{UID}"}, RULE],
        },
    ],
    "loadBalancers": [
        {
            "id": ocid("loadbalancer"),
            "displayName": UID,
            "subnetIds": [SUBNET],
            "networkSecurityGroupIds": [NSG],
            "systemTags": MARK,
        }
    ],
    "networkLoadBalancers": [{"id": ocid("networkloadbalancer"), "subnetId": SUBNET, "systemTags": MARK}],
    "publicIps": [{"id": ADDRESS}],
    "instanceConfigurations": [{"id": CONFIGURATION}, {"id": SUCCESSOR}],
    "instancePools": [{"id": ocid("instancepool"), "instanceConfigurationId": CONFIGURATION}],
}
WORLD = {"oci": RESOURCES, "settings": {"operationSeconds": 0, "vnicLingerSeconds": 0}}
INCLUDED = [SUBNET, LIST, TABLE, ADDRESS, CONFIGURATION, ocid("vcn")]
ARGUMENTS = [
    f"--oci={COMPARTMENT}",
    f"--successor={CONFIGURATION}={SUCCESSOR}",
    *(f"--include={it}" for it in INCLUDED),
]


@pytest.mark.parametrize("world", [WORLD])
def test_the_printed_commands_leave_the_same_cloud_as_fix(sim, unsnag, tmp_path):
    steps = unsnag("scan", *ARGUMENTS, status=FINDINGS_REMAIN)["steps"]
    environment = sim.environment | {"PATH": f"{tools.from_pypi('oci-cli', 'oci').parent}:{sim.environment['PATH']}"}
    for step in steps:
        # Where the command line asks whether to go on, the user says yes.
        process.run(["sh", "-c", f"echo y | {step['command']}"], environment, tmp_path)

    cloud = json.dumps(sim.resources())
    gone = [*INCLUDED, NSG, UID, ocid("loadbalancer"), ocid("networkloadbalancer")]
    assert [it for it in gone if it in cloud] == []

    twin_folder = tmp_path / "twin"
    twin_folder.mkdir()
    with simulate(WORLD, twin_folder) as twin:
        Unsnag(twin.environment, twin_folder)("fix", *ARGUMENTS, "--yes")
        assert sim.resources() == twin.resources()
