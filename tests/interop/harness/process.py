"""Child processes. What they print is printed again, so that pytest shows it when a test fails."""

import os
import shlex
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

Command = Sequence[str | Path]
Environment = Mapping[str, str]
Finished = subprocess.CompletedProcess[str]
T = TypeVar("T")

# Only a hang reaches this, even on a busy machine.
PATIENCE_SECONDS = 300


def run(
    command: Command, environment: Environment, folder: Path, status: int | None = 0, *, quiet: bool = False
) -> Finished:
    """Runs a command to its end, and requires the exit status `status` unless that is None.

    With `quiet`, its output is printed only if it fails.
    """
    words = [str(word) for word in command]
    print("$", shlex.join(words))
    pipe = subprocess.PIPE
    with _started(words, environment, folder, stdout=pipe, stderr=pipe) as process:
        stdout, stderr = process.communicate(timeout=PATIENCE_SECONDS)
    has_failed = status is not None and process.returncode != status
    if has_failed or not quiet:
        print(stdout + stderr)
    if has_failed:
        raise AssertionError(f"{shlex.join(words)} exited with {process.returncode}, not {status}:\n{stderr}")
    return Finished(words, process.returncode, stdout, stderr)


@contextmanager
def background(command: Command, environment: Environment, log: Path) -> Iterator[subprocess.Popen[str]]:
    """Keeps a server running in the log's folder until the block ends."""
    try:
        with (
            log.open("w") as file,
            _started(command, environment, log.parent, stdout=file.fileno(), stderr=file.fileno()) as process,
        ):
            yield process
    finally:
        print(f"{log}:\n{log.read_text()[-20_000:]}")


@contextmanager
def _started(
    command: Command, environment: Environment, folder: Path, stdout: int, stderr: int
) -> Iterator[subprocess.Popen[str]]:
    # A group of its own, so that its children (a provider, for one) end with it.
    with subprocess.Popen(
        command,
        env=environment,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=stdout,
        stderr=stderr,
        text=True,
        process_group=0,
    ) as process:
        try:
            yield process
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        return [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def await_port(port: int) -> None:
    def listens() -> bool:
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    wait_until(f"port {port} listens", listens)


def wait_until(what: str, probe: Callable[[], T | None]) -> T:
    """The first true value that `probe` gives."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        if value := probe():
            return value
        time.sleep(0.1)
    raise TimeoutError(f"gave up waiting until {what}")
