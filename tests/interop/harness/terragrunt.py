"""Terragrunt over two units: a network, and a cluster that depends on it."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness import process, tools
from harness.process import Environment, Finished
from harness.tofu import mirror

# Terragrunt runs each unit in a copy of its folder, so the state needs a place outside that.
_STATE = """
remote_state {
  backend  = "local"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { path = "${get_terragrunt_dir()}/../${basename(get_terragrunt_dir())}.tfstate" }
}
"""
_ON_THE_NETWORK = """
dependency "network" {
  config_path = "../network"
}

inputs = { network = dependency.network.outputs }
"""


class Terragrunt:
    def __init__(self, folder: Path, environment: Environment, provider: str) -> None:
        """Each unit has `configurations/PROVIDER/{provider,UNIT}.tf`."""
        self.folder, self.provider = folder, provider
        for unit, settings in [("network", _STATE), ("cluster", _STATE + _ON_THE_NETWORK)]:
            (folder / unit).mkdir(parents=True)
            (folder / unit / "terragrunt.hcl").write_text(settings)
            for name in ("provider", unit):
                shutil.copy(tools.INTEROP / "configurations" / provider / f"{name}.tf", folder / unit)
        self._program = tools.installed("terragrunt", "bin/terragrunt")
        self.environment = {
            **environment,
            "PATH": f"{tools.installed('opentofu', 'bin')}:{environment['PATH']}",
            "TF_CLI_CONFIG_FILE": str(mirror(folder, provider)),
            "TG_NO_COLOR": "true",
            "TG_NON_INTERACTIVE": "true",
            # Its cache would copy each provider, and it would ask a registry for them.
            "TG_NO_AUTO_PROVIDER_CACHE_DIR": "true",
            "disable_409_retry": "true",
        }

    def run(self, *arguments: str, status: int = 0) -> Finished:
        return process.run([self._program, *arguments], self.environment, self.folder, status)

    def under_unsnag(self, *arguments: str, options: Sequence[str] = (), status: int = 0) -> Finished:
        words = [str(tools.built("unsnag")), "run", *options, "--", str(self._program), *arguments]
        return process.run(words, self.environment, self.folder, status)

    def outputs(self, unit: str) -> dict[str, Any]:
        return {name: output["value"] for name, output in self._state(unit)["outputs"].items()}

    def resources(self, unit: str) -> list[str]:
        return [f"{it['type']}.{it['name']}" for it in self._state(unit)["resources"] if it["instances"]]

    def _state(self, unit: str) -> Any:
        return json.loads((self.folder / f"{unit}.tfstate").read_text())
