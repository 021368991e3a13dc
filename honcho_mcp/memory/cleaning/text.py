"""Makes text fit to keep: no secrets, no host scaffolding, nothing that Honcho cannot store."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from honcho_mcp.config.errors import UserError
from honcho_mcp.memory.cleaning.blocks import remove_blocks
from honcho_mcp.memory.cleaning.redaction import redact
from honcho_mcp.memory.cleaning.removals import Removal, Removals
from honcho_mcp.memory.cleaning.secret_names import Secrecy, secrecy
from honcho_mcp.memory.cleaning.secret_values import REDACTED, is_secret

MAX_METADATA_DEPTH = 32
# Removing a block can join its neighbours into another. Only text built for the purpose does so this often.
_MAX_ROUNDS = 6
_TOKENIZER_MARKER = r"<\|(endoftext|endofprompt|fim_prefix|fim_middle|fim_suffix)\|>"


@dataclass(frozen=True)
class Cleaned:
    text: str
    removals: Removals = field(default_factory=Counter)

    @property
    def redactions(self) -> int:
        return self.removals[Removal.SECRET]


def clean(text: str, patterns: tuple[str, ...] = ()) -> Cleaned:
    """Redacts secrets and removes what the person did not say. `patterns` are the user's own, in RE2."""
    text = text.replace("\0", "")
    if not text.isascii():
        # Joins the halves of a pair, and replaces a half that stands alone.
        text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    removals: Removals = Counter()
    for _ in range(_MAX_ROUNDS):
        before = text
        text, blocks = remove_blocks(text)
        removals += blocks
        if "<|" in text:
            text = re.sub(_TOKENIZER_MARKER, r"<\1>", text)
        # Redacting waits for the last removal, or it could take an opening tag for part of a value.
        if text == before:
            text, secrets = redact(text, patterns)
            removals += Counter({Removal.SECRET: secrets})
        if text == before:
            return Cleaned(text if text.strip() else "", removals)
    return Cleaned(REDACTED, removals + Counter([Removal.SECRET]))


def clean_metadata(value: Any, patterns: tuple[str, ...] = ()) -> tuple[Any, Removals]:
    """A cleaned copy of a JSON value, and what went. NaN and infinity become null."""
    removals: Removals = Counter()

    def visit(item: Any, level: Secrecy, depth: int) -> Any:
        if depth > MAX_METADATA_DEPTH:
            raise UserError(f"Metadata is nested more than {MAX_METADATA_DEPTH} levels deep. Flatten it.")
        if isinstance(item, float) and not math.isfinite(item):
            return None
        if _is_named_secret(item, level):
            removals[Removal.SECRET] += 1
            return REDACTED
        if isinstance(item, str):
            cleaned = clean(item, patterns)
            removals.update(cleaned.removals)
            return cleaned.text
        if isinstance(item, list | tuple):
            return [visit(element, level, depth + 1) for element in item]
        if isinstance(item, dict):
            copy: dict[str, Any] = {}
            for key, element in item.items():
                name = visit(str(key), Secrecy.NONE, depth)
                element = visit(element, secrecy(name), depth + 1)
                # Two keys can be the same once cleaned, and neither value may be lost.
                while name in copy:
                    name = f"{name} ({len(copy)})"
                copy[name] = element
            return copy
        return item

    return visit(value, Secrecy.NONE, 0), removals


def _is_named_secret(item: Any, level: Secrecy) -> bool:
    if item is None or isinstance(item, bool) or item in ("", REDACTED, [], {}):
        return False
    return level >= Secrecy.LIKELY or (isinstance(item, str) and is_secret(level, item))
