"""Plans the deployment modules with the real providers."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import process, tools
from harness.process import Finished
from harness.simulator import Json, Simulator
from harness.tofu import mirror

_OCI_CLIENTS = ["oci_object_storage.ObjectStorageClient", "oci_identity.IdentityClient"]


class Root:
    """A folder with a root configuration for `cloud`, which is `oci` or `gcp`."""

    def __init__(self, sim: Simulator, folder: Path, cloud: str) -> None:
        self.folder = folder
        folder.mkdir()
        overrides = [sim.environment["CLIENT_HOST_OVERRIDES"], *(f"{it}={sim.url}" for it in _OCI_CLIENTS)]
        self.environment = sim.environment | {
            "TF_CLI_CONFIG_FILE": str(mirror(folder.parent, {"oci": "oci", "gcp": "google"}[cloud])),
            "TF_CLI_ARGS": "-no-color",
            "TF_INPUT": "0",
            "OCI_REGION": "us-ashburn-1",
            "GOOGLE_OAUTH_ACCESS_TOKEN": "ya29.EXAMPLE-SECRET-fixed",
            "CLIENT_HOST_OVERRIDES": ";".join(overrides),
        }

    def tofu(self, *arguments: str, status: int = 0) -> Finished:
        return process.run([tools.installed("opentofu", "bin/tofu"), *arguments], self.environment, self.folder, status)

    def plan(self, *arguments: str) -> Json:
        self.tofu("plan", "-out=saved.plan", *arguments)
        return dict(json.loads(self.tofu("show", "-json", "saved.plan").stdout))

    def refusals(self) -> str:
        """Requires that planning fails, and gives the errors on one line."""
        return " ".join(self.tofu("plan", status=1).stderr.split())


def planned(plan: Json, kind: str) -> Iterator[Any]:
    """The attributes of each resource of that type that the plan makes."""
    return (it["change"]["after"] for it in plan["resource_changes"] if it["type"] == kind and it["mode"] == "managed")


def service_variables(plan: Json) -> dict[str, str | None]:
    [worker] = [it for it in planned(plan, "google_cloud_run_v2_service") if it["name"] == "unsnag"]
    return {it["name"]: it.get("value") for it in worker["template"][0]["containers"][0]["env"]}
