"""What cleaning took out of a text, and how a result says so."""

from collections import Counter
from enum import Enum


class Removal(Enum):
    """Each value is its wording."""

    SECRET = "{count:,} secret{s}"
    PRIVATE_BLOCK = "{count:,} private block{s}"
    UNCLOSED_PRIVATE = "everything after {count:,} unclosed <private> tag{s}"
    SCAFFOLDING = "the host's scaffolding"
    RECALLED = "recalled context"
    DATA_URL = "{count:,} data URL{s}"


Removals = Counter[Removal]


def as_rows(removals: Removals) -> dict[str, str]:
    """Such as {"redacted": "2 secrets", "removed": "1 private block, recalled context"}."""
    rows: dict[str, list[str]] = {}
    for kind in Removal:
        if count := removals[kind]:
            wording = kind.value.format(count=count, s="" if count == 1 else "s")
            rows.setdefault("redacted" if kind is Removal.SECRET else "removed", []).append(wording)
    return {verb: ", ".join(parts) for verb, parts in rows.items()}


def describe(removals: Removals) -> str:
    """A sentence for what was redacted, and one for what was removed. Empty if nothing went."""
    return " ".join(f"{verb.capitalize()} {what}." for verb, what in as_rows(removals).items())


def with_removals(result: str, removals: Removals) -> str:
    return f"{result} {describe(removals)}".rstrip()
