"""Scans of many scopes, by unsnag and by Cloud Custodian's `c7n-org`."""

import json

import worlds
from harness import tools
from harness.product import FINDINGS_REMAIN
from harness.simulator import Json
from measure import HERE, Cost, fresh, judge, measure, release, require, spread, table

OWN_ACCOUNT = "111122223333"
ACCOUNTS = [OWN_ACCOUNT, *(str(200_000_000_000 + number) for number in range(49))]
REGIONS = [
    *("us-east-1", "us-west-2", "eu-west-1", "ap-south-1", "us-east-2", "us-west-1", "eu-west-2", "eu-west-3"),
    *("eu-north-1", "eu-central-1", "ca-central-1", "sa-east-1"),
    *("ap-southeast-1", "ap-southeast-2", "ap-northeast-1", "ap-northeast-2"),
]
DEAD, TOTAL = 1, 10


def world(accounts: list[str], regions: list[str]) -> Json:
    places = [{"account": account, "region": region} for account in accounts for region in regions]
    # An API server admits one account.
    parts = [(name, it | at) for at in places for name, it in worlds.aws_parts(DEAD, TOTAL, f"live-{at['account']}")]
    servers = {f"live-{account}": worlds.api_server(DEAD, TOTAL) for account in accounts}
    return {"aws": worlds.section(parts), "kubernetes": servers}


def unsnag(accounts: list[str], regions: list[str], *flags: str) -> tuple[Cost, int]:
    with fresh(world(accounts, regions)) as (sim, folder):
        cost = measure([release("unsnag"), "scan", *flags, "--json"], sim.environment, folder, FINDINGS_REMAIN)
        orphans = sum(it["verdict"] == "orphaned" for it in json.loads(cost.output)["findings"])
        require(orphans == 2 * DEAD * len(accounts) * len(regions), f"unsnag found {orphans} orphans")
        return cost, len(sim.calls())


def custodian(regions: list[str]) -> tuple[Cost, int]:
    with fresh(world(ACCOUNTS, regions)) as (sim, folder):
        role = "arn:aws:iam::{}:role/unsnag"
        listed = [{"account_id": it, "name": it, "regions": regions, "role": role.format(it)} for it in ACCOUNTS]
        (folder / "accounts.yml").write_text(json.dumps({"accounts": listed}))
        program = tools.TOOLS / "custodian/bin/c7n-org"
        flags = ["--config", "accounts.yml", "--output-dir", "out", "--dryrun", "--cache-path", "cache", "--use"]
        (folder / "cache").mkdir()
        cost = measure([program, "run", *flags, HERE / "policy.yml"], sim.environment, folder)
        found = sum(len(json.loads(it.read_text())) for it in folder.glob("out/**/resources.json"))
        require(found == 2 * DEAD * len(ACCOUNTS) * len(regions), f"c7n-org found {found} resources")
        require(sim.control("GET", "refused-hosts") == [], "c7n-org tried to reach another host")
        return cost, len(sim.calls())


def regions(runs: int) -> None:
    rounds = [
        [unsnag([OWN_ACCOUNT], REGIONS[:count], "--aws", "all")[0].seconds for count in (1, 16)] for _ in range(runs)
    ]
    one, many = (spread(column) for column in zip(*rounds, strict=True))
    table(["Regions", 1, 16], ["Wall time, s", f"{one:.2f}", f"{many:.2f}"])
    judge("at most 2.5 times as long", f"{many.median / one.median:.1f}", many.median <= 2.5 * one.median)


def accounts(runs: int) -> None:
    rounds = [(unsnag(ACCOUNTS, REGIONS[:4], "--aws-organization"), custodian(REGIONS[:4])) for _ in range(runs)]
    results = dict(zip(["unsnag", "c7n-org"], zip(*rounds, strict=True), strict=True))
    walls = {name: spread(cost.seconds for cost, _ in own) for name, own in results.items()}
    table(
        ["", "Wall time, s", "CPU time, s", "Calls"],
        *(
            [name, f"{walls[name]:.1f}", f"{spread(cost.cpu_seconds for cost, _ in own):.1f}", own[0][1]]
            for name, own in results.items()
        ),
    )
    gain = walls["c7n-org"].median / walls["unsnag"].median
    judge("20 times faster", f"{gain:.1f}", gain >= 20)
    judge("under a minute", f"{walls['unsnag'].most:.1f} s at most", walls["unsnag"].most < 60)
