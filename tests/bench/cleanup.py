"""Deleting load balancers with their parts, by unsnag and on AWS also by Cloud Custodian."""

import json
import socket
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import worlds
from harness import tools
from harness.process import PATIENCE_SECONDS, Command
from harness.simulator import Json, Simulator
from measure import HERE, Cost, fresh, judge, measure, release, require, side_by_side, spread, table
from shares import least_seconds
from worlds import Cloud

DEAD, TOTAL = 100, 200
NEIGHBOURS_CALLS_A_SECOND = 2

Tool = Callable[[Path, Cloud], Command]


def unsnag(folder: Path, cloud: Cloud) -> Command:
    (folder / "unsnag.toml").write_text(f"[caps]\nper_run = {TOTAL}\nper_day = {TOTAL}\n")
    return [release("unsnag"), "fix", *cloud.scope, "--yes", "--json"]


def custodian(folder: Path, cloud: Cloud) -> Command:
    program = tools.TOOLS / "custodian/bin/custodian"
    return [program, "run", "--region", cloud.scope[1], "--output-dir", folder / "out", HERE / "policy.yml"]


TOOLS: dict[str, Tool] = {"unsnag": unsnag, "Cloud Custodian": custodian}


@dataclass(frozen=True)
class Run:
    cost: Cost
    calls: list[Json]
    throttled: int
    # Whether each of the neighbour's calls got through.
    neighbours: list[bool]


@contextmanager
def beside_neighbour(sim: Simulator, is_there: bool) -> Iterator[list[bool]]:
    """A living cluster's controller, which reads from ELB at a steady rate."""
    answers: list[bool] = []
    ended = threading.Event()

    def call() -> None:
        while is_there and not ended.wait(1 / NEIGHBOURS_CALLS_A_SECOND):
            answers.append(sim.control("POST", "aws/neighbour"))

    thread = threading.Thread(target=call)
    thread.start()
    try:
        yield answers
    finally:
        ended.set()
        thread.join()


def held(sim: Simulator, cloud: Cloud) -> list[str]:
    section = sim.resources()[cloud.scope[0].removeprefix("--")]
    kinds = ["loadBalancers", "targetGroups", "forwardingRules", "targetPools", "firewalls", "networkLoadBalancers"]
    living = (it for kind in kinds for it in section.get(kind, []) if it.get("lifecycleState") != "DELETED")
    return [it.get("name") or it["displayName"] for it in living]


def run(tool: Tool, cloud: Cloud, dead: int, total: int, has_neighbour: bool = False) -> Run:
    with fresh(cloud.world(dead, total)) as (sim, folder):
        marks = [mark for it in range(dead) for mark in (worlds.name(it), worlds.uid(it), f"web-{it:010x}")]
        before, steps = held(sim, cloud), dead * cloud.resources_per_balancer
        expected = [name for name in before if not any(mark in name for mark in marks)]
        require(len(before) - len(expected) == steps, "a wrong world")
        with beside_neighbour(sim, has_neighbour) as neighbours:
            cost = measure(tool(folder, cloud), sim.environment, folder)
        require(held(sim, cloud) == expected, f"{tool.__name__} left the scope in the wrong state")
        require(sim.control("GET", "refused-hosts") == [], f"{tool.__name__} tried to reach another host")
        if tool is unsnag:
            outcomes = Counter(step["outcome"] for step in json.loads(cost.output)["steps"])
            require(outcomes == {"done": steps}, f"unsnag's steps ended as {outcomes}")
            backups = list(Path(sim.environment["UNSNAG_STATE"]).glob("backups/*/*.json"))
            require(len(backups) >= steps, f"unsnag made {len(backups)} backups")
        calls = sim.calls()
        refused = sum(it["status"] in {403, 429} for it in calls)
        return Run(cost, calls, refused + sim.control("GET", "aws/throttled"), neighbours)


def show(results: dict[str, list[Run]]) -> None:
    table(
        ["", "Wall time, s", "CPU time, s", "Peak memory, MiB", "Calls", "Of those, throttled"],
        *(
            [
                name,
                f"{spread(it.cost.seconds for it in own):.1f}",
                f"{spread(it.cost.cpu_seconds for it in own):.2f}",
                f"{spread(it.cost.peak_mib for it in own):.0f}",
                f"{spread(len(it.calls) for it in own):.0f}",
                f"{spread(it.throttled for it in own):.0f}",
            ]
            for name, own in results.items()
        ),
    )


def compare(runs: int, rivals: dict[str, Tool], one: Callable[[Tool], Run]) -> dict[str, list[Run]]:
    rounds = side_by_side(runs, lambda: [one(tool) for tool in rivals.values()])
    results = dict(zip(rivals, map(list, zip(*rounds, strict=True)), strict=True))
    show(results)
    return results


def of(name: str) -> Callable[[int], None]:
    def row(runs: int) -> None:
        rivals = TOOLS if name == "AWS" else {"unsnag": TOOLS["unsnag"]}
        ours = compare(runs, rivals, partial(run, cloud=worlds.CLOUDS[name], dead=DEAD, total=TOTAL))["unsnag"]
        print(
            f"unsnag's share of the buckets allows its calls in {spread(least_seconds(it.calls) for it in ours):.1f} s."
        )
        ratio = spread(it.cost.seconds / least_seconds(it.calls) for it in ours)
        judge("within 1.2 times that", f"{ratio:.2f}", ratio.median <= 1.2)

    return row


def neighbour(runs: int) -> None:
    """20 of 100, beside a controller."""
    results = compare(runs, TOOLS, partial(run, cloud=worlds.CLOUDS["AWS"], dead=20, total=100, has_neighbour=True))
    shares = {
        name: spread(it.neighbours.count(False) / len(it.neighbours) for it in own) for name, own in results.items()
    }
    to_elb = spread(sum(call.get("operation", "").startswith("elb") for call in it.calls) for it in results["unsnag"])
    judge("190 calls to ELB", f"{to_elb:.0f}", to_elb.most <= 190)
    judge("at most 1% of the neighbour's calls throttled", f"{shares['unsnag']:.1%}", shares["unsnag"].most <= 0.01)
    print(f"Beside Cloud Custodian: {shares['Cloud Custodian']:.1%}")


def first_call_seconds(tool: Tool) -> float:
    """Until the first byte of a request reaches a socket that stands in for the endpoint."""
    with fresh({}, "0ms") as (sim, folder), socket.create_server(("127.0.0.1", 0)) as endpoint:
        endpoint.settimeout(PATIENCE_SECONDS)
        environment = sim.environment | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{endpoint.getsockname()[1]}"}
        command, nowhere = tool(folder, worlds.CLOUDS["AWS"]), subprocess.DEVNULL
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
