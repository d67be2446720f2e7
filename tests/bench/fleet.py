"""200 accounts through the queue: `sweep` fills it, and 20 `remediate` processes empty it."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, Popen

import worlds
from harness.simulator import Json, Simulator
from measure import fresh, judge, release, require, spread, table

ACCOUNTS = [str(100_000_000_000 + number) for number in range(200)]
WORKERS = 20
DEAD, TOTAL = 1, 2
# The first in the queue, so that every other comes after it.
FAILING = ACCOUNTS[0]


@dataclass(frozen=True)
class Delivery:
    is_taken: bool
    began: float
    ended: float


def world() -> Json:
    parts = [(name, it | {"account": account}) for account in ACCOUNTS for name, it in worlds.aws_parts(DEAD, TOTAL)]
    return {"aws": worlds.section(parts)}


def start(stack: ExitStack, function: str, sim: Simulator, folder: Path) -> None:
    settings = {
        "UNSNAG_CONFIG": str(folder / "unsnag.toml"),
        "UNSNAG_QUEUE": f"{sim.url}/111122223333/work",
        "UNSNAG_STATE": "s3://journal/unsnag",
    }
    environment = sim.environment | sim.control("GET", "environment/lambda") | settings
    del environment["UNSNAG_SLACK_WEBHOOK"]
    stack.callback(stack.enter_context(Popen([release(function)], env=environment, stdout=DEVNULL)).kill)


def deliver(sim: Simulator, message: Json) -> Delivery:
    batch = {"Records": [{"messageId": "1", "eventSource": "aws:sqs", "body": message["body"]}]}
    began = time.monotonic()
    result = sim.control("POST", "invoke?timeout=5m", batch)
    return Delivery(result == {"response": {"batchItemFailures": []}}, began, time.monotonic())


def run(failing: str | None) -> tuple[float, float, float, float]:
    """Seconds until the healthy scopes are done, for the median and the slowest of them, and for the first scope."""
    with fresh(world()) as (sim, folder), ExitStack() as workers:
        scopes = (f'[[scope]]\naws = "us-east-1"\nrole = "arn:aws:iam::{it}:role/unsnag"\n' for it in ACCOUNTS)
        (folder / "unsnag.toml").write_text(f'mode = "fix"\ncaps.per_run = {len(ACCOUNTS)}\n' + "".join(scopes))
        with ExitStack() as sweeper:
            start(sweeper, "sweep", sim, folder)
            sim.control("POST", "invoke", {})
        messages = sim.control("POST", "queue")
        queue = {account: message for message in messages for account in ACCOUNTS if account in message["body"]}
        require(len(messages) == len(queue) == len(ACCOUNTS), f"the sweep queued {len(messages)} messages")
        if failing:
            sim.add_fault({"match": "^(elb|elbv2|ec2|eks):", "account": failing, "status": 503})

        began = time.monotonic()
        for _ in range(WORKERS):
            start(workers, "remediate", sim, folder)
        with ThreadPoolExecutor(WORKERS) as pool:
            deliveries = dict(zip(ACCOUNTS, pool.map(lambda it: deliver(sim, queue[it]), ACCOUNTS), strict=True))

        healthy = {account: delivery for account, delivery in deliveries.items() if account != failing}
        require(all(it.is_taken for it in healthy.values()), "a healthy scope's message was handed back")
        later = [it["body"] for it in sim.control("POST", "queue")]
        require(all(failing and failing in body for body in later), f"healthy scopes are unfinished: {later}")
        deletions = Counter(
            it["account"] for it in sim.calls() if ":Delete" in it.get("operation", "") and it["status"] == 200
        )
        require(deletions == dict.fromkeys(healthy, 2 * DEAD), "a deletion was made twice, or not at all")
        left = Counter(
            it["account"] for name in ("loadBalancers", "targetGroups") for it in sim.resources()["aws"][name]
        )
        require(left == {it: 2 * (TOTAL - DEAD * (it in healthy)) for it in ACCOUNTS}, "the wrong resources are left")
        each, first = spread(it.ended - it.began for it in healthy.values()), deliveries[FAILING]
        return max(it.ended for it in healthy.values()) - began, each.median, each.most, first.ended - first.began


def row(runs: int) -> None:
    rounds = [(run(None), run(FAILING)) for _ in range(runs)]
    calm, troubled = (
        [spread(figures) for figures in zip(*column, strict=True)] for column in zip(*rounds, strict=True)
    )
    table(
        ["", "All healthy scopes, s", "The median one, s", "The slowest, s", "The first scope, s"],
        ["None fails", *(f"{it:.1f}" for it in calm)],
        ["The first fails", *(f"{it:.1f}" for it in troubled)],
    )
    # The whole may take a little longer, since the failing scope holds one worker while it retries.
    delay = troubled[1].median / calm[1].median
    judge("one failing scope delays no other", f"a scope takes {delay:.2f} times as long", delay <= 1.05)
