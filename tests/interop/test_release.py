"""The commands of docs/deploy.md on a release's archives, as far as they go without an account."""

import json
import re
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


def commands(heading):
    page = (tools.REPOSITORY / "docs/deploy.md").read_text()
    block = page.split(f"\n## {heading}\n")[1].split("```")[1]
    lines = block.removeprefix("sh\n").replace("\\\n", "").splitlines()
    assert len(lines) == 3
    return lines


def init_and_plan(root, heading, **variables):
    """Runs the section's two commands for OpenTofu, with a plan in place of the apply."""
    path = f"{tools.installed('opentofu', 'bin')}:{root.environment['PATH']}"
    for line in (it for it in commands(heading) if it.startswith("tofu ")):
        line = line.replace("tofu apply", "tofu plan -out=saved.plan")
        process.run(["sh", "-uc", line], root.environment | variables | {"PATH": path}, root.folder)
    return json.loads(root.tofu("show", "-json", "saved.plan").stdout)


def scopes_of(unsnag, config):
    (unsnag.folder / "unsnag.toml").write_text(config)
    return [(it["id"], it["mode"]) for it in unsnag("scan")["scopes"]]


def test_aws(sim, tmp_path, release):
    download, deploy, _ = commands("AWS Lambda")
    process.run(["sh", "-uc", download], sim.environment | {"RELEASE": release}, tmp_path)
    load = "import json, samcli.yamlhelper as it; print(json.dumps(it.parse_yaml_file('template.yaml')))"
    folder = tmp_path / "unsnag-aws"
    template = json.loads(process.run([tools.from_pypi("sam", "python"), "-c", load], sim.environment, folder).stdout)
    assert f"--template {folder.name}/template.yaml " in deploy
    assert set(re.findall(r"(\w+)=", deploy)) <= set(template["Parameters"])
    assert all("Default" in it for it in template["Parameters"].values())
    for function in ("ingress", "remediate", "sweep"):
        packed = folder / template["Resources"][function.title()]["Properties"]["CodeUri"]
        assert packed.read_bytes() == tools.packaged(function).read_bytes()
        assert zipfile.ZipFile(packed).namelist() == ["bootstrap"]


def test_google_cloud(sim, tmp_path, release, unsnag):
    root = Root(sim, tmp_path / "root", "gcp")
    given = {"PROJECT": "sim-project", "GROUP": "sre@example.com", "WEBHOOK": "https://hooks.invalid/NEVER-STORED"}
    plan = init_and_plan(root, "Cloud Run", RELEASE=release, **given)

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
    given = {
        "TENANCY": "ocid1.tenancy.oc1..sim",
        "COMPARTMENT": COMPARTMENT,
        "REGION": "us-ashburn-1",
        "IMAGE": "ocir.us-ashburn-1.oci.oraclecloud.com/acme/unsnag:1",
        "EMAIL": "sre@example.com",
    }
    plan = init_and_plan(root, "OCI Functions", RELEASE=release, **given)

    assert [it["endpoint"] for it in planned(plan, "oci_ons_subscription")] == ["sre@example.com"]
    assert len(list(planned(plan, "oci_core_nat_gateway"))) == 1
    assert scopes_of(unsnag, plan["planned_values"]["outputs"]["config"]["value"]) == [(COMPARTMENT, "report")]
