"""The commands of docs/deploy.md on a release's archives, as far as they go without an account."""

import json
import zipfile

import pytest

from harness import files, process, tools
from harness.modules import Root, planned, service_variables
from harness.simulator import COMPARTMENT

IMAGE = "registry.invalid/unsnag@sha256:" + "0" * 64


@pytest.fixture
def release(sim, tmp_path):
    with files.serve(tmp_path / "release") as url:
        process.run([tools.REPOSITORY / "infra/bundle", "release", url, IMAGE], sim.environment, tmp_path)
        yield url


def scopes_of(unsnag, config):
    (unsnag.folder / "unsnag.toml").write_text(config)
    return [(it["id"], it["mode"]) for it in unsnag("scan")["scopes"]]


def test_aws(sim, tmp_path, release):
    process.run(["sh", "-c", f"curl -fsSL {release}/unsnag-aws.tar.gz | tar -xz"], sim.environment, tmp_path)
    load = "import json, samcli.yamlhelper as it; print(json.dumps(it.parse_yaml_file('template.yaml')))"
    folder = tmp_path / "unsnag-aws"
    template = json.loads(process.run([tools.from_pypi("sam", "python"), "-c", load], sim.environment, folder).stdout)
    assert all("Default" in it for it in template["Parameters"].values())
    for function in ("ingress", "remediate", "sweep"):
        packed = folder / template["Resources"][function.title()]["Properties"]["CodeUri"]
        assert packed.read_bytes() == tools.packaged(function).read_bytes()
        assert zipfile.ZipFile(packed).namelist() == ["bootstrap"]


def test_google_cloud(sim, tmp_path, release, unsnag):
    root = Root(sim, tmp_path / "root", "gcp")
    root.tofu("init", f"-from-module={release}/unsnag-gcp.tar.gz")
    given = [
        "project=sim-project",
        "operator=group:sre@example.com",
        "slack_webhook=https://hooks.invalid/NEVER-STORED",
    ]
    plan = root.plan(*(f"-var={it}" for it in given))

    [service] = planned(plan, "google_cloud_run_v2_service")
    assert service["template"][0]["containers"][0]["image"] == IMAGE
    assert len(list(planned(plan, "google_secret_manager_secret_version"))) == 2
    with zipfile.ZipFile(root.folder / "saved.plan") as saved:
        assert not any(b"NEVER-STORED" in saved.read(name) for name in saved.namelist())
    variables = service_variables(plan)
    assert (variables["UNSNAG_OPERATORS"], variables["UNSNAG_MODE"]) == ("*", "report")
    assert scopes_of(unsnag, variables["UNSNAG_CONFIG_TEXT"]) == [("sim-project", "report")]


def test_oci(sim, tmp_path, release, unsnag):
    root = Root(sim, tmp_path / "root", "oci")
    root.tofu("init", f"-from-module={release}/unsnag-oci.tar.gz")
    given = {
        "tenancy_id": "ocid1.tenancy.oc1..sim",
        "compartment_id": COMPARTMENT,
        "region": "us-ashburn-1",
        "image": "ocir.us-ashburn-1.oci.oraclecloud.com/acme/unsnag:1",
        "email": "sre@example.com",
    }
    plan = root.plan(*(f"-var={name}={value}" for name, value in given.items()))

    assert [it["endpoint"] for it in planned(plan, "oci_ons_subscription")] == ["sre@example.com"]
    assert len(list(planned(plan, "oci_core_nat_gateway"))) == 1
    assert scopes_of(unsnag, plan["planned_values"]["outputs"]["config"]["value"]) == [(COMPARTMENT, "report")]
