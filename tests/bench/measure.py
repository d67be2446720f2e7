"""What one run costs, and how several are summed up."""

import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from harness import tools
from harness.process import Command, Environment
from harness.simulator import Json, Simulator, simulate

HERE = Path(__file__).parent
LATENCY = "50ms"

Result = TypeVar("Result")


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mib: float
    output: str


@dataclass(frozen=True)
class Spread:
    median: float
    least: float
    most: float

    def __format__(self, spec: str) -> str:
        return f"{self.median:{spec}} ({self.least:{spec}} to {self.most:{spec}})"


def spread(values: Iterable[float]) -> Spread:
    ordered = sorted(values)
    return Spread(statistics.median(ordered), ordered[0], ordered[-1])


def release(name: str) -> Path:
    return tools.built(name, "release")


@contextmanager
def fresh(world: Json, latency: str = LATENCY) -> Iterator[tuple[Simulator, Path]]:
    """A simulator with an empty store, and an empty folder to work in."""
    with (
        tempfile.TemporaryDirectory(prefix="unsnag-bench-") as folder,
        simulate(world, Path(folder), [release("unsnag-sim"), "--latency", latency]) as simulator,
    ):
        yield simulator, Path(folder)


def measure(command: Command, environment: Environment, folder: Path, status: int = 0) -> Cost:
    report, output = folder / "cost", folder / "output"
    with output.open("w") as file:
        launcher: Command = [sys.executable, "-I", "-S", HERE / "launch.py", report, *command]
        errors = subprocess.run(
            launcher, env=environment, cwd=folder, stdout=file, stderr=subprocess.PIPE, text=True, check=True
        ).stderr
    exited, seconds, cpu_seconds, peak_kib = map(float, report.read_text().split())
    require(exited == status, f"{command} exited with {exited:.0f}:\n{errors}\n{output.read_text()[-2000:]}")
    return Cost(seconds, cpu_seconds, peak_kib / 1024, output.read_text())


def side_by_side(runs: int, run: Callable[[], Result]) -> list[Result]:
    """For runs that mostly sleep. Each must have a simulator of its own."""
    with ThreadPoolExecutor(runs) as pool:
        return list(pool.map(lambda _: run(), range(runs)))


def require(holds: bool, otherwise: str) -> None:
    """A run that did the wrong work has no figure."""
    if not holds:
        raise SystemExit(otherwise)


def table(*rows: Iterable[object]) -> None:
    lines = [[str(cell) for cell in row] for row in rows]
    lines.insert(1, ["---"] * len(lines[0]))
    print("", *(f"| {' | '.join(line)} |" for line in lines), "", sep="\n", flush=True)


def judge(target: str, figure: str, is_met: bool) -> None:
    print(f"{'met   ' if is_met else 'MISSED'}  {target}: {figure}", flush=True)
