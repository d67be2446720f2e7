"""Where the programs are. One that is missing fails the run: no test is skipped."""

import os
from pathlib import Path

INTEROP = Path(__file__).resolve().parents[1]
REPOSITORY = INTEROP.parents[1]
TOOLS = Path(os.environ.get("UNSNAG_TOOLS") or REPOSITORY / ".tools")
#: What cargo needs to find its toolchain once HOME is a test's own folder.
RUST = {
    name: os.environ.get(name, str(Path.home() / folder))
    for name, folder in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")]
}


def built(name: str, profile: str = "debug") -> Path:
    path = REPOSITORY / os.environ.get("CARGO_TARGET_DIR", "target") / profile / name
    return _existing(path, "cargo build --workspace --bins" + (" --release" if profile == "release" else ""))


def installed(environment: str, path: str) -> Path:
    """A file or folder of the environment that `conda/ENVIRONMENT.txt` lists."""
    return _existing(TOOLS / "conda" / environment / path, "tests/interop/install")


def from_pypi(environment: str, program: str) -> Path:
    return _existing(TOOLS / environment / "bin" / program, "tests/interop/install")


def packaged(function: str) -> Path:
    return _existing(REPOSITORY / "target/lambda" / function / "bootstrap.zip", "make interop")


def _existing(path: Path, mend: str) -> Path:
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing. Run `{mend}`.")
    return path
