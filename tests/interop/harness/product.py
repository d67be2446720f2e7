"""The built `unsnag` command and `remediate` function."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import process, tools
from harness.process import Environment
from harness.simulator import Json, Simulator

CLEAN = 0
FAILED = 1
FINDINGS_REMAIN = 3


@dataclass(frozen=True)
class Unsnag:
    environment: Environment
    folder: Path

    def __call__(self, *arguments: str | Path, status: int | None = CLEAN) -> Json:
        """Runs the command, requires that exit status, and gives its `--json` report."""
        finished = process.run([tools.built("unsnag"), *arguments, "--json"], self.environment, self.folder, status)
        return dict(json.loads(finished.stdout))


def finding(report: Json, resource_id: str) -> Json:
    [found] = [it for it in report["findings"] if it["id"] == resource_id]
    return dict(found)


@dataclass(frozen=True)
class Function:
    simulator: Simulator
    log: Path

    def invoke(self, event: object) -> Json:
        """Hands an event over through the Lambda Runtime API, and gives the function's response."""
        result = self.simulator.control("POST", f"invoke?timeout={process.PATIENCE_SECONDS}s", event)
        if "error" in result:
            raise AssertionError(f"the function failed: {result['error']}")
        return dict(result["response"])


@contextmanager
def deploy(simulator: Simulator, settings: Environment, folder: Path) -> Iterator[Function]:
    environment = {**simulator.environment, **simulator.control("GET", "environment/lambda"), **settings}
    log = folder / "function.log"
    with process.background([tools.built("remediate")], environment, log):
        yield Function(simulator, log)
