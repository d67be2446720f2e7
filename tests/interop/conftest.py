"""Fixtures for every scenario. A test picks its world by overriding or parametrising `world`."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import pytest

from harness.product import Function, Unsnag, deploy
from harness.simulator import Json, Simulator, simulate
from harness.tofu import Tofu


@pytest.fixture
def world() -> Json:
    return {"settings": {"operationSeconds": 0.2, "vnicLingerSeconds": 0.2}}


@pytest.fixture
def sim(world: Json, tmp_path: Path) -> Iterator[Simulator]:
    """Its environment replaces this process's too, so that an SDK used here can reach nothing else."""
    with simulate(world, tmp_path) as simulator:
        own = {
            name: value for name, value in os.environ.items() if name.startswith(("PYTEST_", "UNSNAG_TOOLS", "CARGO_"))
        }
        with patch.dict(os.environ, own | simulator.environment, clear=True):
            yield simulator


@pytest.fixture
def open_tofu(sim: Simulator, tmp_path: Path) -> Callable[[str, str], Tofu]:
    """`open_tofu("oci", "listener")` gives an initialised work folder with configurations/oci/listener.tf."""
    return lambda provider, configuration: Tofu(tmp_path / configuration, sim.environment, provider, configuration)


@pytest.fixture
def unsnag(sim: Simulator, tmp_path: Path) -> Unsnag:
    return Unsnag(sim.environment, tmp_path)


@pytest.fixture
def start_function(sim: Simulator, tmp_path: Path) -> Iterator[Callable[..., Function]]:
    """`start_function(UNSNAG_MODE="fix")` starts `remediate` with those settings."""
    with ExitStack() as running:
        yield lambda **settings: running.enter_context(deploy(sim, settings, tmp_path))
