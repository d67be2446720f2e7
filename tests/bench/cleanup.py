"""Deleting 100 of 200 load balancers with their target groups, by unsnag and by Cloud Custodian."""

import json
import socket
import subprocess
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import worlds
from harness import tools
from harness.process import PATIENCE_SECONDS, Command
from harness.simulator import Json
from measure import HERE, Cost, fresh, judge, measure, release, require, spread, table

DEAD, TOTAL, LATENCY = 100, 200, "50ms"
# The size and the refill of each of the simulator's buckets: for reads, and for changes.
BUCKETS = {
    "elb": [(40, 10), (20, 3)],
    "elbv2": [(40, 10), (20, 3)],
    "ec2": [(100, 20), (50, 5)],
    "eks": [(20, 10)],
    "cloudtrail": [(2, 2)],
}

Tool = Callable[[Path, bool], Command]


def unsnag(folder: Path, throttled: bool) -> Command:
    limiter = "" if throttled else "rate_limit = false\n"
    (folder / "unsnag.toml").write_text(f"{limiter}[caps]\nper_run = {TOTAL}\nper_day = {TOTAL}\n")
    return [release("unsnag"), "fix", "--aws", "us-east-1", "--yes", "--json"]


def custodian(folder: Path, throttled: bool) -> Command:
    program = tools.TOOLS / "custodian/bin/custodian"
    return [program, "run", "--region", "us-east-1", "--output-dir", folder / "out", HERE / "policy.yml"]


TOOLS: dict[str, Tool] = {"unsnag": unsnag, "Cloud Custodian": custodian}


@dataclass(frozen=True)
class Run:
    cost: Cost
    calls: list[Json]
    throttled: int


def run(tool: Tool, throttled: bool) -> Run:
    with fresh(worlds.aws(DEAD, TOTAL, throttled), LATENCY) as (sim, folder):
        is_dead = {"Key": "kubernetes.io/cluster/dead", "Value": "owned"}
        before = sim.resources()["aws"]
        expected = {name: [it for it in items if is_dead not in it.get("Tags", [])] for name, items in before.items()}
        require(len(expected["loadBalancers"]) == len(expected["targetGroups"]) == TOTAL - DEAD, "a wrong world")
        cost = measure(tool(folder, throttled), sim.environment, folder)
        require(sim.resources()["aws"] == expected, f"{tool.__name__} left the account in the wrong state")
        require(sim.control("GET", "refused-hosts") == [], f"{tool.__name__} tried to reach another host")
        if tool is unsnag:
            outcomes = Counter(step["outcome"] for step in json.loads(cost.output)["steps"])
            require(outcomes == {"done": 2 * DEAD}, f"unsnag's steps ended as {outcomes}")
            backups = list(Path(sim.environment["UNSNAG_STATE"]).glob("backups/*/*.json"))
            require(len(backups) >= 2 * DEAD, f"unsnag made {len(backups)} backups")
        return Run(cost, sim.calls(), sim.control("GET", "aws/throttled"))


def compare(runs: int, throttled: bool) -> list[list[Run]]:
    """The tools take turns, so that a change in the machine's load falls on both."""
    # Throttled runs mostly sleep, so they go side by side, each with a simulator of its own.
    with ThreadPoolExecutor(runs if throttled else 1) as pool:
        rounds = list(pool.map(lambda _: [run(tool, throttled) for tool in TOOLS.values()], range(runs)))
    results = [list(column) for column in zip(*rounds, strict=True)]
    table(
        ["", "Wall time, s", "CPU time, s", "Peak memory, MiB", "Calls", "Of those, throttled"],
        *(
            [
                name,
                f"{spread(it.cost.seconds for it in own):.2f}",
                f"{spread(it.cost.cpu_seconds for it in own):.2f}",
                f"{spread(it.cost.peak_mib for it in own):.1f}",
                f"{spread(len(it.calls) for it in own):.0f}",
                f"{spread(it.throttled for it in own):.0f}",
            ]
            for name, own in zip(TOOLS, results, strict=True)
        ),
    )
    print("unsnag's calls:", dict(Counter(it.get("operation", it["service"]) for it in results[0][0].calls)))
    return results


def unthrottled(runs: int) -> None:
    ours, theirs = compare(runs, throttled=False)

    def gain(figure: Callable[[Cost], float]) -> float:
        return spread(figure(it.cost) for it in theirs).median / spread(figure(it.cost) for it in ours).median

    wall, cpu, memory = gain(lambda it: it.seconds), gain(lambda it: it.cpu_seconds), gain(lambda it: it.peak_mib)
    peak = max(it.cost.peak_mib for it in ours)
    judge("10 times less wall time", f"{wall:.1f}", wall >= 10)
    judge("10 times less CPU time", f"{cpu:.1f}", cpu >= 10)
    judge("4 times less memory", f"{memory:.1f}", memory >= 4)
    judge("under 32 MiB", f"{peak:.1f} at most", peak < 32)


def least_seconds(operations: list[str]) -> float:
    """How long the emptiest bucket takes to give a token for each of these calls."""
    counts = Counter((api, action.startswith("Delete")) for api, _, action in (it.partition(":") for it in operations))
    buckets = ((count, *BUCKETS[api][is_change]) for (api, is_change), count in counts.items() if api in BUCKETS)
    return max((count - size) / refill for count, size, refill in buckets)


def throttled(runs: int) -> None:
    ours, _ = compare(runs, throttled=True)
    wall = spread(it.cost.seconds for it in ours).median
    deletions = least_seconds(["elbv2:Delete"] * 2 * DEAD)
    own = spread(least_seconds([it.get("operation", "") for it in run.calls]) for run in ours)
    print(f"The limits allow the deletions alone in {deletions:.1f} s, and all of unsnag's calls in {own:.1f} s.")
    judge("within 1.2 times the least time for the deletions", f"{wall / deletions:.2f}", wall <= 1.2 * deletions)


def first_call_seconds(tool: Tool) -> float:
    """Until the first byte of a request reaches a socket that stands in for the endpoint."""
    with fresh({}, "0ms") as (sim, folder), socket.create_server(("127.0.0.1", 0)) as endpoint:
        endpoint.settimeout(PATIENCE_SECONDS)
        environment = sim.environment | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{endpoint.getsockname()[1]}"}
        command, nowhere = tool(folder, False), subprocess.DEVNULL
        began = time.monotonic()
        with subprocess.Popen(command, env=environment, cwd=folder, stdout=nowhere, stderr=nowhere) as process:
            try:
                with endpoint.accept()[0] as connection:
                    require(connection.recv(1) != b"", f"{tool.__name__} sent nothing")
                    return time.monotonic() - began
            finally:
                process.kill()


def start(runs: int) -> None:
    # The first round only fills the page cache.
    rounds = [[1000 * first_call_seconds(tool) for tool in TOOLS.values()] for _ in range(runs + 1)][1:]
    ours, theirs = (spread(column) for column in zip(*rounds, strict=True))
    table(["", *TOOLS], ["Process start to first call, ms", f"{ours:.1f}", f"{theirs:.0f}"])
    judge("20 times faster", f"{theirs.median / ours.median:.0f}", theirs.median >= 20 * ours.median)
