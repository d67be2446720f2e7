"""OpenTofu in a work folder, with its providers taken from a filesystem mirror."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness import process, tools
from harness.process import Environment, Finished

# For each provider: its environment in conda/, and the source that configurations give for it.
PROVIDERS = {
    "oci": ("provider-oci", "oracle/oci"),
    "google": ("provider-google", "hashicorp/google"),
    "aws": ("provider-aws", "hashicorp/aws"),
}


class Tofu:
    def __init__(self, folder: Path, environment: Environment, provider: str, configuration: str) -> None:
        """Initialises `folder` with `configurations/PROVIDER/{provider,CONFIGURATION}.tf`."""
        self.folder = folder
        self._variables: dict[str, object] = {}
        folder.mkdir()
        for name in ("provider", configuration):
            shutil.copy(tools.INTEROP / "configurations" / provider / f"{name}.tf", folder)
        self._program = tools.installed("opentofu", "bin/tofu")
        self.environment = {
            **environment,
            "PATH": f"{self._program.parent}:{tools.built('unsnag-sim').parent}:{environment['PATH']}",
            "TF_CLI_CONFIG_FILE": str(mirror(folder, provider)),
            "TF_CLI_ARGS": "-no-color",
            "TF_IN_AUTOMATION": "1",
            "TF_INPUT": "0",
            # Oracle's provider would repeat a refused call for two to ten minutes.
            "disable_409_retry": "true",
        }
        self.run("init")

    @property
    def state_file(self) -> Path:
        return self.folder / "terraform.tfstate"

    def set(self, **variables: object) -> None:
        """Stands for an edit to the configuration: every later command sees these values."""
        self._variables |= variables
        (self.folder / "terraform.tfvars.json").write_text(json.dumps(self._variables))

    def run(self, *arguments: str, status: int | None = 0) -> Finished:
        return process.run([self._program, *arguments], self.environment, self.folder, status)

    def shell(self, line: str) -> Finished:
        """Runs a command line as a user would who pasted it into a terminal."""
        return process.run(["sh", "-c", line], self.environment, self.folder)

    def apply(self) -> None:
        self.run("apply", "-auto-approve")

    def fail_to(self, verb: str) -> str:
        """Requires that `apply` or `destroy` fails, and gives its error on one line."""
        return " ".join(self.run(verb, "-auto-approve", status=1).stderr.split())

    def under_unsnag(self, *arguments: str, options: Sequence[str] = (), status: int = 0) -> Finished:
        words = [str(tools.built("unsnag")), "run", *options, "--", "tofu", *arguments]
        return process.run(words, self.environment, self.folder, status)

    def add(self, provider: str, configuration: str) -> None:
        shutil.copy(tools.INTEROP / "configurations" / provider / f"{configuration}.tf", self.folder)

    def require_destroyed(self) -> None:
        assert self.run("state", "list").stdout == ""
        self.run("plan", "-destroy", "-detailed-exitcode")

    def require_no_changes(self) -> None:
        self.run("plan", "-detailed-exitcode")

    def outputs(self) -> dict[str, Any]:
        return {name: output["value"] for name, output in json.loads(self.state_file.read_text())["outputs"].items()}

    def show_json(self, *plan: str) -> Path:
        """A file with what `tofu show -json` prints for the state, or for a saved plan."""
        file = self.folder / "shown.json"
        file.write_text(self.run("show", "-json", *plan).stdout)
        return file

    def plan_json(self) -> Path:
        self.run("plan", "-out=saved.plan")
        return self.show_json("saved.plan")


def mirror(folder: Path, provider: str) -> Path:
    """Links conda-forge's build in at the address that OpenTofu looks for. Gives the file that names the mirror."""
    environment, source = PROVIDERS[provider]
    links = folder / ".mirror"
    for platform in tools.installed(environment, "plugins").glob(f"*/*/{provider}/*/*"):
        link = links / "registry.opentofu.org" / source / platform.parent.name / platform.name
        link.parent.mkdir(parents=True)
        link.symlink_to(platform)
    settings = folder / "tofurc"
    settings.write_text(
        f"provider_installation {{\n  filesystem_mirror {{\n    path = {json.dumps(str(links))}\n  }}\n}}\n"
    )
    return settings
