"""Scans of 10,000 and 100,000 resources, of which ten load balancers are orphaned."""

import json
from collections import Counter
from collections.abc import Callable

import worlds
from harness.product import FINDINGS_REMAIN
from measure import Cost, fresh, judge, measure, release, require, table

DEAD = 10
# The most memory in MiB, by the number of resources.
SIZES = {10_000: 64, 100_000: 256}


def scan(cloud: worlds.Cloud, size: int) -> tuple[Cost, int]:
    with fresh(cloud.world(DEAD, size // cloud.resources_per_balancer)) as (sim, folder):
        cost = measure([release("unsnag"), "scan", *cloud.scope, "--json"], sim.environment, folder, FINDINGS_REMAIN)
        verdicts = Counter(it["verdict"] for it in json.loads(cost.output)["findings"] if it["verdict"] != "kept")
        require(verdicts == {"orphaned": DEAD * cloud.resources_per_balancer}, f"the scan found {verdicts}")
        return cost, len(sim.calls())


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

    return row
