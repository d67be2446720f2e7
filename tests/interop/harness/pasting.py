"""What happens to an error on its way from a terminal to a paste."""

import random
from pathlib import Path

from harness.product import Unsnag

_PREFIXES = ["2026-01-02T03:04:{n:02}.1234567Z ", "[12:00:{n:02}] ", "destroy\tRun terraform\t", "infra-1  | "]


def mangle(text: str, chance: random.Random) -> str:
    width = chance.choice([10_000, *range(40, 140, 7)])
    gutter = chance.choice(["", "│ ", "│ │ ", "Γöé ", "\x1b[31m│\x1b[0m ", "[31m│[0m "])
    prefix = "".join(chance.sample(_PREFIXES, chance.randrange(3)))
    ending = chance.choice(["\n", "\r\n", "^M\n"])
    lines = [line[at : at + width] for line in text.splitlines() for at in range(0, len(line), width)]
    return "".join(f"{prefix.format(n=n % 60)}{gutter}{line}{ending}" for n, line in enumerate(lines))


def require_explained(unsnag: Unsnag, error: str, blocked: str, folder: Path) -> None:
    """However the error is pasted, `explain` must find that one resource in it."""
    file = folder / "pasted.txt"
    for text in [error, *(mangle(error, random.Random(seed)) for seed in range(20))]:
        file.write_text(text, newline="")
        assert [it["id"] for it in unsnag("explain", "--offline", file)["blocked"]] == [blocked], text
