"""The one way in for text: checked against its limit, then rid of secrets and of what nobody said."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from honcho_mcp.config import limits
from honcho_mcp.config.errors import Reason, Refusal, UserError
from honcho_mcp.config.settings import Settings
from honcho_mcp.model import Removal, Removals
from honcho_mcp.text.blocks import remove_blocks
from honcho_mcp.text.ids import digest_of
from honcho_mcp.text.secrets.redaction import is_issued, redact
from honcho_mcp.text.secrets.secret_values import REDACTED, Secrecy, is_secret, secrecy

MAX_METADATA_DEPTH = 32
# Removing a block can join its neighbours into another. Only text built for the purpose does so this often.
_MAX_ROUNDS = 6
_QUERY_CHARACTERS = 8_000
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
        removals.update(blocks)
        if "<|" in text:
            text = re.sub(_TOKENIZER_MARKER, r"<\1>", text)
        # Redacting waits for the last removal, or it could take an opening tag for part of a value.
        if text == before:
            text, secrets = redact(text, patterns)
            if secrets:
                removals[Removal.SECRET] += secrets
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


def admit(name: str, text: str | None, settings: Settings) -> Cleaned:
    text = text or ""
    if len(text.encode(errors="surrogatepass")) > limits.MESSAGE_BYTES:
        raise Refusal(Reason.TEXT_TOO_LARGE, name=name)
    cleaned = clean(text, settings.redact_patterns)
    # Not a rule of `clean`, which also judges ids: one in ten of those has a card's check digit.
    if (number := re.fullmatch(r"\s*+(\d{14,19})\.?\s*", cleaned.text)) and is_issued(number[1]):
        return Cleaned(REDACTED, cleaned.removals + Counter([Removal.SECRET]))
    return cleaned


def admit_statement(name: str, text: str, settings: Settings, most: int) -> Cleaned:
    """For a fact or a pin, which must be short and must say something."""
    cleaned = admit(name, text, settings)
    if not cleaned.text.strip():
        raise Refusal(Reason.EMPTY_STATEMENT, name=name)
    if len(cleaned.text) > most:
        raise Refusal(Reason.STATEMENT_TOO_LONG, name=name, most=most)
    return cleaned


def admit_query(text: str | None, settings: Settings) -> str:
    """Cut only once it is clean, since half a secret might not be recognised."""
    return admit("query", text, settings).text.strip()[:_QUERY_CHARACTERS]


def kept_id(given: str, settings: Settings) -> str:
    """An id that is too long or looks like a secret is not kept, yet must stay distinct from the next one."""
    is_fit = len(given) <= limits.NAME_CHARACTERS and clean(given, settings.redact_patterns).text == given
    return given if is_fit else digest_of("message", given)
