"""The OpenTofu modules, planned with the real providers in each of their two forms, and with wrong inputs."""

import json
import os
import re

import pytest

from harness import tools
from harness.modules import Root, planned
from harness.simulator import COMPARTMENT

INFRA = tools.REPOSITORY / "infra"
OCI = {"tenancy_id": "ocid1.tenancy.oc1..sim", "compartment_id": COMPARTMENT, "region": "us-ashburn-1"}
IMAGE = "iad.ocir.io/acme/unsnag:1"
LAMBDA = {"ingress_url": "https://ingress.invalid/", "audience": "a", "account_id": "111122223333", "role_name": "r"}
CLOSED, OPEN = "ocid1.subnet.oc1.iad.closed", "ocid1.subnet.oc1.iad.open"
WAY_OUT = {"destination": "0.0.0.0/0", "destinationType": "CIDR_BLOCK", "networkEntityId": "ocid1.natgateway.oc1.iad.a"}
NETWORK = {
    "oci": {
        "vcns": [{"id": "ocid1.vcn.oc1.iad.tools"}],
        "natGateways": [{"id": WAY_OUT["networkEntityId"]}],
        "routeTables": [{"id": "ocid1.routetable.oc1.iad.out", "routeRules": [WAY_OUT]}],
        "subnets": [{"id": CLOSED}, {"id": OPEN, "routeTableId": "ocid1.routetable.oc1.iad.out"}],
    }
}


class Caller(Root):
    """Calls the module as a user's configuration does."""

    def __init__(self, sim, tmp_path, cloud):
        super().__init__(sim, tmp_path / "root", cloud)
        self.cloud = cloud
        self.give()
        self.tofu("fmt", "-check", "-diff", str(INFRA / cloud), str(INFRA / "start" / cloud))
        self.tofu("init")

    def give(self, **inputs):
        call = inputs | {"source": os.path.relpath(INFRA / self.cloud, self.folder)}
        root = {"module": {"unsnag": call}, "output": {"grants": {"value": "${module.unsnag.grants}"}}}
        if self.cloud == "oci":
            call["providers"] = {"oci": "oci", "oci.home": "oci.home"}
            root["terraform"] = {"required_providers": {"oci": {"source": "oracle/oci"}}}
            root["provider"] = {"oci": [{}, {"alias": "home"}]}
        (self.folder / "main.tf.json").write_text(json.dumps(root))
        return self


def grants(plan):
    return plan["planned_values"]["outputs"]["grants"]["value"]


@pytest.mark.parametrize("world", [NETWORK])
def test_oci(sim, tmp_path):
    root = Caller(sim, tmp_path, "oci")
    forwarding = root.give(**OCI, **{"lambda": {"group_id": "ocid1.group.oc1..a"}}).plan()
    assert all(it.endswith(" in tenancy") and not re.search("manage|DELETE|UPDATE", it) for it in grants(forwarding))
    assert not list(planned(forwarding, "oci_ons_subscription"))

    functions = {"image": IMAGE, "subnet_ids": [OPEN], "config": "# long\n" * 1000}
    most = OCI | {
        "mode": "fix",
        "also_allow": ["finish_deletions", "detach_security_lists", "repoint_instance_pools"],
        "network_compartment_ids": ["ocid1.compartment.oc1..network"],
    }
    more = {"secret_id": "ocid1.vaultsecret.oc1.iad.a", "operator_group_ids": ["ocid1.group.oc1..a"]}
    hosted = root.give(**most, functions=functions | more).plan()
    assert any("LOAD_BALANCER_DELETE" in it and COMPARTMENT in it for it in grants(hosted))
    in_network = " ".join(it for it in grants(hosted) if "..network" in it)
    assert "VCN_DETACH" in in_network
    assert not re.search("manage|DELETE|CREATE", in_network)
    assert not list(planned(hosted, "oci_core_vcn"))
    assert [it["name"] for it in planned(hosted, "oci_identity_policy")] == ["unsnag-us-ashburn-1"]
    resources = hosted["configuration"]["root_module"]["module_calls"]["unsnag"]["module"]["resources"]
    at_home = {it["type"] for it in resources if it["provider_config_key"].endswith(".home")}
    assert at_home == {it["type"] for it in resources if it["type"].startswith("oci_identity_")}

    crowded = {"subnet_ids": [CLOSED], "operator_group_ids": [f"ocid1.group.oc1..{n}" for n in range(20)]}
    assert f"{CLOSED} has no way out" in root.give(**most, functions=functions | crowded).refusals()
    assert "and OCI takes 50" in root.give(**most, functions=functions | crowded | {"subnet_ids": []}).refusals()


def test_google_cloud(sim, tmp_path):
    root = Caller(sim, tmp_path, "gcp")
    forwarding = root.give(project="sim-project", **{"lambda": LAMBDA}).plan()
    assert all(re.search(r"\.(get|list|connect)[A-Za-z]*$", it) for it in grants(forwarding))
    apis = {it["service"]: it["disable_on_destroy"] for it in planned(forwarding, "google_project_service")}
    assert {"sts.googleapis.com", "cloudresourcemanager.googleapis.com"} <= set(apis)
    assert not any(apis.values())
    roles = {it["role"] for it in planned(forwarding, "google_service_account_iam_member")}
    assert roles == {"roles/iam.serviceAccountTokenCreator", "roles/iam.workloadIdentityUser"}

    cloud_run = {
        "image": "unsnag:1",
        "region": "us-central1",
        "config": "",
        "subnetwork": "tools",
        "secret": "projects/p/secrets/a",
        "buttons": "projects/p/secrets/b",
        "operators": ["user:a@example.com"],
    }
    hosted = root.give(project="sim-project", service_projects=["shop-dev"], mode="fix", cloud_run=cloud_run).plan()
    assert "compute.forwardingRules.delete" in grants(hosted)
    assert {it["project"] for it in planned(hosted, "google_project_iam_custom_role")} == {"sim-project", "shop-dev"}
    assert not list(planned(hosted, "google_secret_manager_secret"))

    for level, folder, found in [("organization", None, "organizations/1"), ("folder", "2", "folders/2")]:
        organization, host = {"id": "1", "folder_id": folder}, {"image": "unsnag:1", "region": "us-central1"}
        wide = root.give(project="sim-project", organization=organization, cloud_run=host).plan()
        [role] = planned(wide, "google_organization_iam_custom_role")
        assert {"resourcemanager.projects.list", *grants(wide)} <= set(role["permissions"])
        assert [it["include_children"] for it in planned(wide, f"google_logging_{level}_sink")] == [True]
        assert len(list(planned(wide, f"google_{level}_iam_member"))) == 1
        assert not list(planned(wide, "google_logging_project_sink"))
        assert found in str(list(planned(wide, "google_cloud_run_v2_service")))

    assert "Set cloud_run.image" in root.give(project="sim-project", cloud_run={"region": "us-central1"}).refusals()


RIGHT = {
    "oci": OCI | {"functions": {"image": IMAGE}, "lambda": {"group_id": "ocid1.group.oc1..a"}},
    "gcp": {"project": "sim-project", "cloud_run": {"region": "us-central1"}, "lambda": LAMBDA},
}
WRONG = {
    "oci": [
        ("tenancy_id", "acme", "begins with ocid1.tenancy"),
        ("compartment_id", "dev", "and not its name"),
        ("network_compartment_ids", ["network"], "and not their names"),
        ("region", "IAD", "such as us-ashburn-1"),
        ("name", "a b", "begins with a letter"),
        ("lambda", {"group_id": "Ops"}, "begins with ocid1.group"),
        ("functions", {"image": "ghcr.invalid/acme/unsnag:1"}, "only images in OCI's registry"),
        ("functions", {"secret_id": "chat"}, "begins with ocid1.vaultsecret"),
        ("functions", {"emails": ["me"]}, "is one address"),
        ("functions", {"operator_group_ids": ["Ops"]}, "begins with ocid1.group"),
    ],
    "gcp": [
        ("project", "123456789012", "not its name or number"),
        ("service_projects", ["Shop Dev"], "not their names or numbers"),
        ("name", "un", "6 to 22"),
        ("cloud_run", {"operators": ["allUsers"]}, "An operator is"),
        ("cloud_run", {"operators": ["user:a@example.com,*"]}, "An operator is"),
        ("cloud_run", {"secret": "chat"}, "A secret is"),
        ("cloud_run", {"config": "#" * 33_000}, "32 KiB"),
        ("lambda", {"ingress_url": "ingress.invalid"}, "begins with https"),
        ("lambda", {"account_id": 11122223333}, "twelve digits"),
        ("lambda", {"role_name": "arn:aws:iam::111122223333:role/r"}, "not an ARN"),
    ],
}


@pytest.mark.parametrize("cloud", RIGHT)
def test_a_wrong_input_is_refused_with_its_mend(sim, tmp_path, cloud):
    root, right = Root(sim, tmp_path / "root", cloud), RIGHT[cloud]
    # The variables alone, since loading a provider takes seconds each time.
    variables = (INFRA / cloud / "variables.tf").read_text()
    (root.folder / "main.tf").write_text(variables[variables.index('variable "') :])
    given = root.folder / "terraform.tfvars.json"
    given.write_text(json.dumps(right))
    root.tofu("plan")
    for name, value, mend in WRONG[cloud]:
        given.write_text(json.dumps(right | {name: right[name] | value if isinstance(value, dict) else value}))
        assert mend in root.refusals()
