"""Measures the release binaries. docs/performance.md gives the method and the latest figures."""

import argparse
import os

import cleanup
import fleet
import organization
import reactions
import scans
import worlds

ROWS = {
    "start": cleanup.start,
    "neighbour": cleanup.neighbour,
    **{f"cleanup-{name.lower()}": cleanup.of(name) for name in worlds.CLOUDS},
    "rechecks": reactions.rechecks,
    "repeats": reactions.repeats,
    "regions": organization.regions,
    "organization": organization.accounts,
    **{f"scan-{name.lower()}": scans.of(name) for name in worlds.CLOUDS},
    "fleet": fleet.row,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)}; by default, all")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    if not set(arguments.rows) <= set(ROWS) or arguments.runs < 1:
        parser.error(f"the rows are {', '.join(ROWS)}, and there is at least one run")
    print(f"{os.cpu_count()} cores. Each figure is the median of {arguments.runs} runs, then the least and the most.")
    for name in arguments.rows or ROWS:
        print(f"\n## {name}", flush=True)
        load = os.getloadavg()[0]
        ROWS[name](arguments.runs)
        print(f"Load average: {load:.1f} before, {os.getloadavg()[0]:.1f} after", flush=True)


if __name__ == "__main__":
    main()
