"""Checks and cleans the arguments of an API call, each by what its name says that it is."""

from collections import Counter
from typing import Any

from honcho_mcp.config import limits
from honcho_mcp.config.errors import UserError
from honcho_mcp.config.settings import Settings
from honcho_mcp.model import Removals
from honcho_mcp.sync import remote
from honcho_mcp.sync.writers import DELIVERY_KEY
from honcho_mcp.text import ids
from honcho_mcp.text.clean import admit, admit_query, admit_statement, clean, clean_metadata
from honcho_mcp.upstream.endpoints import Json

_OTHER_IDS = ("scope", "scopes", "sessions", "peer_target", "peer_perspective")
_STATEMENTS = ("conclusions", "peer_card")
# Honcho's limits. One key is kept free for ours.
_METADATA_KEYS = 99
_METADATA_DEPTH = 5
_QUERY_BYTES = 8_000
_QUERY_BYTES_IN_URL = 1_500


def admit_all(given: Json, settings: Settings) -> tuple[Json, Removals]:
    """The arguments as they may be stored and sent, and what cleaning took out."""
    removals: Removals = Counter()

    def admitted(name: str, value: Any) -> Any:
        if isinstance(value, list):
            return [admitted(name, item) for item in value]
        if name in ("messages", "peers"):
            return {key: admitted(key, item) for key, item in value.items()}
        if name.endswith(("_id", "_ids")) or name in _OTHER_IDS:
            return _id(name, value, settings)
        if name.endswith("query"):
            return _query(name, value, settings)
        if name.endswith(("metadata", "filters")):
            value, found = _object(name, value, settings)
            removals.update(found)
        elif name == "content" or name in _STATEMENTS:
            cleaned = (
                admit(name, value, settings)
                if name == "content"
                else admit_statement(name, value, settings, limits.FACT_CHARACTERS)
            )
            value = cleaned.text
            removals.update(cleaned.removals)
        return value

    return {name: admitted(name, value) for name, value in given.items()}, removals


def _id(name: str, value: str, settings: Settings) -> str:
    if not ids.is_valid(value):
        raise UserError(
            f"`{name}` may hold only letters, digits, `_` and `-`, 1 to 512 of them. Nothing was done."
        )
    if clean(value, settings.redact_patterns).redactions:
        raise UserError(f"`{name}` looks like a secret, so it was not sent. Nothing was done.")
    return value


def _query(name: str, value: str, settings: Settings) -> str | None:
    text = remote.question(
        admit_query(value, settings), _QUERY_BYTES if name == "query" else _QUERY_BYTES_IN_URL
    )
    if name == "query" and not text:
        raise UserError("`query` is empty once private blocks and recalled text are removed.")
    return text or None


def _object(name: str, value: Json, settings: Settings) -> tuple[Json, Removals]:
    if len(str(value)) > limits.MESSAGE_BYTES:
        raise UserError(f"`{name}` is over the limit of 1 MB. Nothing was done.")
    cleaned, removals = clean_metadata(value, settings.redact_patterns)
    if name == "metadata":
        if DELIVERY_KEY in cleaned:
            raise UserError(f"The metadata key `{DELIVERY_KEY}` is reserved. Nothing was done.")
        if len(cleaned) > _METADATA_KEYS or _depth(cleaned) > _METADATA_DEPTH:
            raise UserError(
                f"`metadata` may have {_METADATA_KEYS} top-level keys and {_METADATA_DEPTH} levels at most. "
                "Nothing was done."
            )
    return cleaned, removals


def _depth(value: object) -> int:
    """As Honcho counts it: not inside lists."""
    return 1 + max(map(_depth, value.values()), default=0) if isinstance(value, dict) else 0
