"""What the OpenTofu modules make. `tofu test` applies them with the real providers' schemas and made-up ids."""

import json
import re
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from harness import process, tools
from harness.process import Environment
from harness.simulator import Json
from harness.tofu import mirror

PROJECT = "sim-project"
FUNCTION = "ocid1.fnfunc.oc1.iad.sim"
_ACCOUNT = f"unsnag-{{}}@{PROJECT}.iam.gserviceaccount.com"
#: By type, what the cloud would fill in, with the block's label in the braces. Any other of OCI's gets an OCID.
_COMPUTED = {
    "data.google_project": {"number": "123456789012"},
    "data.oci_objectstorage_namespace": {"namespace": "acme"},
    "google_cloud_run_v2_service": {"uri": "https://{}.run.invalid"},
    "google_iam_workload_identity_pool": {"name": "projects/123456789012/locations/global/workloadIdentityPools/{}"},
    "google_logging_project_sink": {"writer_identity": "serviceAccount:{}@gcp-sa-logging.iam.gserviceaccount.com"},
    "google_project_iam_custom_role": {"name": f"projects/{PROJECT}/roles/{{}}"},
    "google_pubsub_topic": {"id": f"projects/{PROJECT}/topics/{{}}"},
    "google_secret_manager_secret": {"id": f"projects/{PROJECT}/secrets/{{}}"},
    "google_service_account": {
        "email": _ACCOUNT,
        "member": f"serviceAccount:{_ACCOUNT}",
        "name": f"projects/{PROJECT}/serviceAccounts/{_ACCOUNT}",
    },
    "oci_functions_function": {"id": FUNCTION},
    "oci_ons_notification_topic": {"id": "ocid1.onstopic.oc1.iad.{}"},
}
_PROVIDERS = {
    "gcp": 'mock_provider "google" {}',
    "oci": 'mock_provider "oci" {}\nmock_provider "oci" { alias = "home" }',
}


@dataclass(frozen=True)
class Applied:
    resources: list[Json]

    def all(self, kind: str) -> list[Json]:
        return [it["values"] for it in self.resources if it["type"] == kind and it["mode"] == "managed"]

    def one(self, kind: str, label: str) -> Json:
        [found] = [it["values"] for it in self.resources if (it["type"], it["name"]) == (kind, label)]
        return dict(found)


def apply(environment: Environment, folder: Path, cloud: str, inputs: Mapping[str, Json]) -> dict[str, Applied]:
    """Applies infra/CLOUD once for each set of inputs."""
    module = shutil.copytree(tools.REPOSITORY / "infra", folder / "infra") / cloud
    blocks = [_PROVIDERS[cloud], *_overrides(module)]
    for name, variables in inputs.items():
        lines = "\n".join(f"{key} = {json.dumps(value)}" for key, value in variables.items())
        blocks.append(f'run "{name}" {{\nvariables {{\n{lines}\n}}\n}}')
    (module / "applied.tftest.hcl").write_text("\n".join(blocks))
    settings = {
        "TF_CLI_CONFIG_FILE": str(mirror(folder, {"gcp": "google"}.get(cloud, cloud))),
        "TF_CLI_ARGS": "-no-color",
    }
    tofu = tools.installed("opentofu", "bin/tofu")
    process.run([tofu, "init"], {**environment, **settings}, module)
    printed = process.run([tofu, "test", "-verbose", "-json"], {**environment, **settings}, module, quiet=True).stdout
    states = [it for it in map(json.loads, printed.splitlines()) if it["type"] == "test_state"]
    return {it["@testrun"]: Applied(it["test_state"]["values"]["root_module"]["resources"]) for it in states}


def _overrides(module: Path) -> Iterator[str]:
    source = "".join(path.read_text() for path in sorted(module.glob("*.tf")))
    for mode, kind, label in re.findall(r'^(resource|data) "(\w+)" "(\w+)"', source, re.MULTILINE):
        target = f"data.{kind}" if mode == "data" else kind
        usual = {"id": f"ocid1.{kind.replace('_', '')}.oc1.iad.{{}}"} if target.startswith("oci_") else {}
        if values := {key: value.format(label) for key, value in _COMPUTED.get(target, usual).items()}:
            yield f"override_{mode} {{\ntarget = {target}.{label}\nvalues = {json.dumps(values)}\n}}"
