"""The OpenTofu modules, planned with the real providers in each of their two forms."""

import csv
import json
import shutil

import pytest

from harness import process, tools
from harness.tofu import mirror

URL = "https://ingress.invalid/"
OCI = {"tenancy_id": "ocid1.tenancy.oc1..sim", "compartment_id": "ocid1.compartment.oc1..sim", "region": "us-ashburn-1"}
FORMS = {
    "oci": [
        OCI | {"lambda": {"ingress_url": URL, "password_secret_id": "ocid1.vaultsecret.oc1.iad.a", "group_id": "g"}},
        OCI | {"functions": {"image": "unsnag:1", "subnet_ids": ["s"], "config": "", "secret_id": "s"}},
    ],
    "gcp": [
        {
            "project": "sim-project",
            "lambda": {"ingress_url": URL, "audience": "a", "account_id": "1", "role_name": "r"},
        },
        {
            "project": "sim-project",
            "service_projects": ["shop-dev"],
            "cloud_run": {"image": "unsnag:1", "region": "us-central1", "config": "", "subnetwork": "tools"}
            | {
                "secret": "projects/p/secrets/a",
                "buttons": "projects/p/secrets/b",
                "operators": ["user:a@example.com"],
            },
        },
    ],
}
WORLD = {"hosting": {"secrets": {"ocid1.vaultsecret.oc1.iad.a": "EXAMPLE-SECRET-password"}}}


def grants(cloud, tiers):
    rows = csv.DictReader((tools.REPOSITORY / "infra/permissions.csv").open())
    return {it for row in rows if row["cloud"] == cloud and row["tier"] in tiers for it in row["grants"].split(";")}


def as_in_the_table(grant):
    """`manage vcns in X where request.permission = 'P'` is written `manage vcns:P` there."""
    permission = grant.split("'")[1:2]
    return ":".join([grant.partition(" in ")[0], *permission])


@pytest.mark.parametrize("world", [WORLD])
@pytest.mark.parametrize(("cloud", "provider"), [("oci", "oci"), ("gcp", "google")])
def test_each_form_validates_and_plans_and_report_mode_only_reads(sim, tmp_path, cloud, provider):
    folder = shutil.copytree(tools.REPOSITORY / "infra", tmp_path / "infra") / cloud
    clients = ["oci_secrets.SecretsClient", "oci_object_storage.ObjectStorageClient"]
    environment = sim.environment | {
        "TF_CLI_CONFIG_FILE": str(mirror(folder, provider)),
        "TF_CLI_ARGS": "-no-color",
        "OCI_REGION": "us-ashburn-1",
        "GOOGLE_OAUTH_ACCESS_TOKEN": "ya29.EXAMPLE-SECRET-fixed",
        "CLIENT_HOST_OVERRIDES": ";".join(
            [sim.environment["CLIENT_HOST_OVERRIDES"], *(f"{it}={sim.url}" for it in clients)]
        ),
    }

    def tofu(*arguments):
        return process.run([tools.installed("opentofu", "bin/tofu"), *arguments], environment, folder).stdout

    tofu("fmt", "-check", "-diff")
    tofu("init")
    tofu("validate")
    for variables, mode in zip(FORMS[cloud], ["report", "fix"], strict=True):
        (folder / "terraform.tfvars.json").write_text(json.dumps(variables | {"mode": mode}))
        assert "EXAMPLE-SECRET" not in tofu("plan", "-out=saved.plan")
        planned = json.loads(tofu("show", "-json", "saved.plan"))["planned_values"]["outputs"]["grants"]["value"]
        assert {as_in_the_table(it) for it in planned} == grants(cloud, {"report", mode})
        changing = [
            it for it in planned if it.startswith("manage") or any(v in it for v in ("delete", "pdate", "UPDATE"))
        ]
        assert bool(changing) == (mode == "fix")
