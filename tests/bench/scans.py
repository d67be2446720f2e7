"""Scans of 10,000 and 100,000 resources, of which ten load balancers are orphaned."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import worlds
from harness.product import FINDINGS_REMAIN
from harness.simulator import COMPARTMENT, Json
from measure import Cost, fresh, judge, measure, release, require, spread, table

DEAD = 10


@dataclass(frozen=True)
class Cloud:
    world: Callable[[int, int], Json]
    resources_per_balancer: int
    scope: tuple[str, str]
    sizes: tuple[int, int] = (10_000, 100_000)


CLOUDS = {
    "AWS": Cloud(worlds.aws, 2, ("--aws", "us-east-1")),
    "GCP": Cloud(worlds.gcp, 3, ("--gcp", "sim-project")),
    "OCI": Cloud(worlds.oci, 1, ("--oci", COMPARTMENT)),
    # These take a signed call each, so 100,000 would take minutes.
    "OCI-classic": Cloud(partial(worlds.oci, is_network=False), 1, ("--oci", COMPARTMENT), (1_000, 10_000)),
}


def scan(cloud: Cloud, size: int, runs: int) -> tuple[list[Cost], int]:
    """Each run's cost, and the calls of one. Each starts with an empty store."""
    costs = []
    with fresh(cloud.world(DEAD, size // cloud.resources_per_balancer), "0ms") as (sim, folder):
        (folder / "unsnag.toml").write_text("rate_limit = false\n")
        for number in range(runs):
            environment = sim.environment | {"UNSNAG_STATE": str(folder / f"state-{number}")}
            cost = measure([release("unsnag"), "scan", *cloud.scope, "--json"], environment, folder, FINDINGS_REMAIN)
            verdicts = Counter(it["verdict"] for it in json.loads(cost.output)["findings"] if it["verdict"] != "kept")
            require(verdicts == {"orphaned": DEAD * cloud.resources_per_balancer}, f"the scan found {verdicts}")
            costs.append(Cost(cost.seconds, cost.cpu_seconds, cost.peak_mib, ""))
        return costs, len(sim.calls()) // runs


def of(name: str) -> Callable[[int], None]:
    def row(runs: int) -> None:
        sizes = CLOUDS[name].sizes
        results = [scan(CLOUDS[name], size, runs) for size in sizes]
        walls = [spread(it.seconds for it in costs) for costs, _ in results]
        cpus = [spread(it.cpu_seconds for it in costs) for costs, _ in results]
        peaks = [spread(it.peak_mib for it in costs) for costs, _ in results]
        table(
            ["Cloud", "Resources", "Wall time, s", "CPU time, s", "Peak memory, MiB", "Calls"],
            *(
                [name, f"{size:,}", f"{wall:.2f}", f"{cpu:.2f}", f"{peak:.0f}", calls]
                for size, wall, cpu, peak, (_, calls) in zip(sizes, walls, cpus, peaks, results, strict=True)
            ),
        )
        for what, (small, large) in {"wall": walls, "CPU": cpus}.items():
            growth = large.median / small.median
            judge(f"at most 12 times the {what} time", f"{growth:.1f}", growth <= 12)
        judge(f"{sizes[0]:,} in 64 MiB", f"{peaks[0].most:.0f} at most", peaks[0].most <= 64)
        per_call = (sizes[1] - sizes[0]) / max(1, results[1][1] - results[0][1])
        # The smallest batch of any of the APIs is the 20 of AWS's DescribeTags, which comes on top of the pages.
        judge("calls grow with pages and batches", f"one more for {per_call:.0f} more resources", per_call >= 15)

    return row
