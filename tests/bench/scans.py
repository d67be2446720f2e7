"""Scans of 10,000 and 100,000 resources, of which ten load balancers are orphaned."""

import json
from collections import Counter
from collections.abc import Callable

import worlds
from harness.process import Command
from harness.product import FINDINGS_REMAIN
from measure import Cost, fresh, judge, measure, release, require, table

DEAD = 10
# The most memory in MiB, by the number of resources.
SIZES = {10_000: 64, 100_000: 256}
FUNCTIONS_MIB = 1024


def scan(cloud: worlds.Cloud, size: int) -> tuple[Cost, int]:
    with fresh(cloud.world(DEAD, size // cloud.resources_per_balancer)) as (sim, folder):
        cost = measure([release("unsnag"), "scan", *cloud.scope, "--json"], sim.environment, folder, FINDINGS_REMAIN)
        verdicts = Counter(it["verdict"] for it in json.loads(cost.output)["findings"] if it["verdict"] != "kept")
        require(verdicts == {"orphaned": DEAD * cloud.resources_per_balancer}, f"the scan found {verdicts}")
        return cost, len(sim.calls())


def sweep(cloud: worlds.Cloud, size: int) -> Cost:
    """A function's work, with the clean-up, the journal and the message."""
    with fresh(cloud.world(DEAD, size // cloud.resources_per_balancer)) as (sim, folder):
        (folder / "sweep.json").write_text('{"action": "sweep"}')
        command: Command = [release("unsnag"), "handle", "sweep.json", *cloud.scope, "--mode", "fix", "--json"]
        cost = measure(command, sim.environment, folder)
        outcomes = Counter(step["outcome"] for step in json.loads(cost.output)["steps"])
        require(outcomes == {"done": DEAD * cloud.resources_per_balancer}, f"the sweep's steps ended as {outcomes}")
        return cost


def of(name: str) -> Callable[[int], None]:
    def row(_: int) -> None:
        """One run of each size: they take minutes, and memory hardly varies."""
        results = {size: scan(worlds.CLOUDS[name], size) for size in SIZES}
        table(
            ["Cloud", "Resources", "Wall time, s", "CPU time, s", "Peak memory, MiB", "Calls"],
            *(
                [name, f"{size:,}", f"{cost.seconds:.1f}", f"{cost.cpu_seconds:.1f}", f"{cost.peak_mib:.0f}", calls]
                for size, (cost, calls) in results.items()
            ),
        )
        for size, (cost, _calls) in results.items():
            judge(f"{size:,} in {SIZES[size]} MiB", f"{cost.peak_mib:.0f}", cost.peak_mib <= SIZES[size])
        swept = sweep(worlds.CLOUDS[name], max(SIZES))
        figure = f"{swept.peak_mib:.0f} MiB, in {swept.seconds:.0f} s"
        judge(f"a sweep of {max(SIZES):,} in a function's {FUNCTIONS_MIB} MiB", figure, swept.peak_mib <= FUNCTIONS_MIB)

    return row
