"""What a change and a repeated event cost, in calls."""

import subprocess

import cleanup
import worlds
from harness.product import FINDINGS_REMAIN
from measure import HERE, fresh, judge, measure, release, require, table

BYSTANDERS = (1_000, 10_000)


def further_calls(cloud: worlds.Cloud, bystanders: int) -> int:
    """Those of one load balancer's clean-up that a scan does not make."""
    world = cloud.world(1, bystanders // cloud.resources_per_balancer + 1)
    # So that the number of polls does not vary.
    world["settings"] = {"operationSeconds": 0, "vnicLingerSeconds": 0}
    with fresh(world) as (sim, folder):
        measure([release("unsnag"), "scan", *cloud.scope], sim.environment, folder, FINDINGS_REMAIN)
        of_scan = len(sim.calls())
        measure(cleanup.unsnag(folder, cloud), sim.environment, folder)
        return sum(call["service"] != "kubernetes" for call in sim.calls()[of_scan:]) - sum(
            call["service"] != "kubernetes" for call in sim.calls()[:of_scan]
        )


def rechecks(_: int) -> None:
    counts = {name: [further_calls(worlds.CLOUDS[name], it) for it in BYSTANDERS] for name in ("GCP", "OCI")}
    table(["Bystanders", *BYSTANDERS], *([name, *own] for name, own in counts.items()))
    for name, (few, many) in counts.items():
        judge(f"the same calls on {name}", f"{few} and {many}", few == many)


def repeats(_: int) -> None:
    """They take an hour, so a test plays them on a virtual clock. It fails beyond 45 invocations or 500 calls."""
    command = ["cargo", "test", "--locked", "--workspace", "--test", "e2e", "--", "twenty_repeats", "--nocapture"]
    played = subprocess.run(command, cwd=HERE, capture_output=True, text=True, check=False)
    figures = [line for line in played.stdout.splitlines() if " s apart: " in line]
    require(bool(figures), played.stderr)
    judge("45 invocations and 500 calls", "; ".join(figures), played.returncode == 0)
