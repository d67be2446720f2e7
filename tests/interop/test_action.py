"""The workflow and the GitHub Action, linted; and the action's steps, run against a release on loopback."""

import hashlib
import json
import re
import shutil
import tarfile

import pytest

from harness import files, process, tools

ACTION = tools.REPOSITORY / "action.yml"
ARCHIVE = "unsnag-x86_64-unknown-linux-gnu.tar.gz"
CALLER = """on: push
jobs:
  destroy:
    runs-on: ubuntu-24.04
    steps:
      - uses: ./
        with: {%s: terraform destroy, options: --retries 2, working-directory: dev, version: v0.1.0}
"""


@pytest.fixture
def steps(sim, tmp_path):
    load = "import json, sys, yaml; print(json.dumps(yaml.safe_load(open(sys.argv[1]))['runs']['steps']))"
    loaded = process.run([tools.from_pypi("sam", "python"), "-c", load, ACTION], sim.environment, tmp_path)
    return json.loads(loaded.stdout)


def test_the_linters_pass(sim, tmp_path, steps):
    programs = tools.installed("actionlint", "bin")
    environment = sim.environment | {"PATH": f"{programs}:{sim.environment['PATH']}"}
    shutil.copytree(tools.REPOSITORY / ".github", tmp_path / ".github")
    shutil.copy(ACTION, tmp_path)
    (tmp_path / ".git").mkdir()
    # actionlint reads an action's metadata and inputs, but not its steps. So those become a workflow's.
    inputs = {name: {"type": "string"} for name in re.findall(r"^  ([a-z-]+):\n    desc", ACTION.read_text(), re.M)}
    inlined = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"a": {"runs-on": "ubuntu-24.04", "steps": steps}}}
    (tmp_path / ".github/workflows/steps.yml").write_text(json.dumps(inlined))
    caller = tmp_path / ".github/workflows/caller.yml"
    caller.write_text(CALLER % "command")
    process.run([programs / "actionlint"], environment, tmp_path)
    caller.write_text(CALLER % "comand")
    assert "comand" in process.run([programs / "actionlint"], environment, tmp_path, status=1).stdout

    scripts = ["infra/bundle", "tests/interop/install", "tests/interop/run"]
    process.run([programs / "shellcheck", *scripts], environment, tools.REPOSITORY)


def test_it_installs_only_what_the_checksums_name_and_wraps_one_command(sim, tmp_path, steps):
    version = process.run([tools.built("unsnag"), "--version"], sim.environment, tmp_path).stdout.split()[1]
    release = tmp_path / "site/acme/unsnag/releases/download" / f"v{version}"
    release.mkdir(parents=True)
    with tarfile.open(release / ARCHIVE, "w:gz", compresslevel=0) as archive:
        archive.add(tools.built("unsnag"), "unsnag")
    runner = sim.environment | {
        "RUNNER_OS": "Linux",
        "RUNNER_ARCH": "X64",
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_ACTION_PATH": str(tools.REPOSITORY),
        "GITHUB_PATH": str(tmp_path / "path"),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md"),
    }

    def run(step, status=0, **variables):
        return process.run(["bash", "-eo", "pipefail", "-c", step["run"]], runner | variables, tmp_path, status)

    install, wrap = steps
    with files.serve(tmp_path / "site") as url:
        runner |= {"GITHUB_SERVER_URL": url, "REPOSITORY": "acme/unsnag", "VERSION": ""}
        (release / "SHA256SUMS").write_text(f"{'0' * 64}  {ARCHIVE}\n")
        assert "does not match" in run(install, status=1).stdout
        assert "no release for Windows" in run(install, status=1, RUNNER_OS="Windows").stdout
        assert not (tmp_path / "path").exists()
        digest = hashlib.sha256((release / ARCHIVE).read_bytes()).hexdigest()
        (release / "SHA256SUMS").write_text(f"{digest}  {ARCHIVE}\n")
        run(install)

    tofu = tools.installed("opentofu", "bin")
    runner["PATH"] = f"{(tmp_path / 'path').read_text().strip()}:{tofu}:{runner['PATH']}"
    (tmp_path / "main.tf").write_text('variable "note" {}\noutput "note" { value = var.note }\n')
    run(wrap, INPUT_OPTIONS="--retries 1", INPUT_COMMAND="tofu apply -auto-approve\n  -var 'note=two words'\n")
    assert json.loads((tmp_path / "terraform.tfstate").read_text())["outputs"]["note"]["value"] == "two words"
    assert (tmp_path / "summary.md").exists()
    assert run(wrap, status=None, INPUT_OPTIONS="", INPUT_COMMAND="tofu version && touch unwatched").returncode
    assert not (tmp_path / "unwatched").exists()
