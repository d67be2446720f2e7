"""A running `unsnag-sim`, and its control routes."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import ProxyHandler, Request, build_opener

from harness import tools
from harness.process import PATIENCE_SECONDS, Command

Json = dict[str, Any]

COMPARTMENT = "ocid1.compartment.oc1..sim"

# The simulator lives as long as its command. This one hands over its environment, then waits for its input to close.
_HOLD_OPEN = "import json, os, sys; print(json.dumps(dict(os.environ)), flush=True); sys.stdin.read()"


@dataclass(frozen=True)
class Simulator:
    #: All that a client's process gets: loopback endpoints, throw-away credentials, and a proxy that refuses.
    environment: dict[str, str]

    @property
    def url(self) -> str:
        return self.environment["UNSNAG_SIM_URL"]

    def control(self, method: str, route: str, body: object = None) -> Any:
        """Calls one of the routes under `/_sim/` that tests/sim/README.md lists."""
        data = None if body is None else json.dumps(body).encode()
        request = Request(f"{self.url}/_sim/{route}", data, method=method)
        try:
            with build_opener(ProxyHandler({})).open(request, timeout=2 * PATIENCE_SECONDS) as response:
                return json.load(response)
        except HTTPError as refusal:
            raise AssertionError(f"{method} {route}: {refusal.read().decode()}") from None

    def resources(self) -> Json:
        """The whole cloud, without its history."""
        return dict(self.control("GET", "resources"))

    def resource(self, resource_id: str) -> Any:
        return self.control("GET", f"resources/{quote(resource_id, safe='')}")

    def patch(self, resource_id: str, patch: Json) -> None:
        self.control("PATCH", f"resources/{quote(resource_id, safe='')}", patch)

    def add_fault(self, fault: Json) -> None:
        self.control("POST", "faults", fault)

    def calls(self) -> list[Json]:
        return list(self.control("GET", "calls"))

    def audit(self) -> list[Json]:
        return list(self.control("GET", "audit?shape=logging"))

    def last_audit_record(self, operation: str) -> Json:
        return [record for record in self.audit() if record["data"]["eventName"] == operation][-1]

    def backdate(self, *resource_ids: str) -> None:
        """Makes OCI resources a day old, since unsnag deletes nothing that is younger than five minutes."""
        for resource_id in resource_ids:
            self.control("PATCH", f"resources/{resource_id}", {"timeCreated": "-1d"})

    @contextmanager
    def watch_changes(self) -> Iterator[list[str]]:
        """Once the block ends, the list holds its calls to OCI other than reads, as `METHOD path status`."""
        changes: list[str] = []
        earlier = len(self.calls())
        yield changes
        for call in self.calls()[earlier:]:
            if call["service"] == "oci" and call["method"] != "GET":
                below_api_version = call["path"].split("/", 2)[2]
                changes.append(f"{call['method']} {below_api_version} {call['status']}")

    def chat(self) -> list[Json]:
        return list(self.control("GET", "chat")["messages"])


@contextmanager
def simulate(world: Json, folder: Path, program: Command | None = None) -> Iterator[Simulator]:
    """`program` is the simulator with its options; by default, the debug build."""
    file = folder / "world.json"
    file.write_text(json.dumps(world))
    # Nothing else is inherited, so no client can find the user's credentials, endpoints or proxy.
    bare = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    command = [*(program or [tools.built("unsnag-sim")]), file, "--", sys.executable, "-c", _HOLD_OPEN]
    with subprocess.Popen(command, env=bare, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        line = process.stdout.readline() if process.stdout else b""
        if not line:
            raise RuntimeError(f"unsnag-sim did not start with {file}; its error is on stderr")
        environment = json.loads(line)
        yield Simulator(environment | dict.fromkeys(["HTTP_PROXY", "http_proxy"], environment["HTTPS_PROXY"]))
