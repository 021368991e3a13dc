"""Takes values out of records that another program wrote, and that may hold anything."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, TypeVar

from honcho_mcp.memory.importing.records import Fate, LeftOut, Unknown

T = TypeVar("T")
Json = dict[str, Any]

_TYPE_NAMES = {str: "text", dict: "an object", list: "a list", int: "a whole number", bool: "true or false"}
# Shorter ids are counters, or too short to be unique outside their conversation.
_UNIQUE_ID_LENGTH = 20
_YEARS = range(1975, 2200)
_LONGEST_TIME = 80
_NUMBER = re.compile(r"\d{9,19}(?:\.\d+)?", re.ASCII)
_FILLER = re.compile(
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|\(.*\)$|\b(?:at|on)\b|,|(?<=\d)(?:st|nd|rd|th)\b"
)
_CLOCK = re.compile(
    r"t?(\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?) ?([ap]m)? ?(?:(?:utc|gmt)?([+-]\d\d:?\d\d)|(utc|gmt|z)\b)?",
    re.ASCII,
)
_DAYS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_TYPE = re.compile(r"[A-Za-z][\w.:/-]{0,39}", re.ASCII)
_TOOL_BLOCKS = (
    *("tool_use", "tool_result", "toolCall", "tool", "server_tool_use", "mcp_tool_use", "mcp_tool_result"),
    *("web_search_tool_result", "thinking", "redacted_thinking", "reasoning", "patch", "subtask"),
)
_WORDLESS_BLOCKS = (
    *("text", "Text", "input_text", "output_text", "voice_note", "injected_prompt_block", "token_budget"),
    *("image", "input_image", "local_image", "document", "file", "agent", "skill", "mention", "flag"),
    *("step-start", "step-finish", "snapshot", "retry", "compaction"),
)


class Unreadable(Exception):
    """Says what is wrong with one record."""


def optional(record: Json, name: str, kind: type[T]) -> T | None:
    value = record.get(name)
    if value is None or isinstance(value, kind):
        return value
    raise Unreadable(f"`{name}` is not {_TYPE_NAMES[kind]}")


def required(record: Json, name: str, kind: type[T]) -> T:
    value = optional(record, name, kind)
    if value is None:
        raise Unreadable(f"`{name}` is missing")
    return value


def inner(record: Json, name: str) -> Json:
    return optional(record, name, dict) or {}


def as_object(value: object) -> Json:
    if not isinstance(value, dict):
        raise Unreadable("it is not a JSON object")
    return value


def label(record: Json, name: str) -> str | None:
    """An id or a name, which some programs write as a number."""
    value = record.get(name)
    text = str(value) if type(value) in (str, int) else optional(record, name, str)
    return text if text and text.strip() else None


def whole_number(record: Json, name: str) -> int:
    """A conversion may have made it text, or given it a point."""
    if not (found := re.fullmatch(r"(\d{1,9})(?:\.0*)?", str(record.get(name)))):
        raise Unreadable(f"`{name}` is not a whole number")
    return int(found[1])


def is_set(record: Json, name: str) -> bool:
    """A flag, which a conversion may have made a number or text."""
    return str(record.get(name) or "false").strip().lower() not in ("false", "no", "0", "null", "")


def if_unique(source_id: str) -> str | None:
    return source_id if len(source_id) >= _UNIQUE_ID_LENGTH else None


def texts(content: object, kinds: tuple[str, ...] = ("text",)) -> list[str]:
    """The words in a string or a list of blocks, without tool calls, reasoning and images."""
    if content is None or isinstance(content, str):
        return [content or ""]
    if not isinstance(content, list):
        raise Unreadable("its content is neither text nor a list")
    return [
        block if isinstance(block, str) else optional(block, "text", str) or ""
        for block in content
        if isinstance(block, str) or (isinstance(block, dict) and block.get("type") in kinds)
    ]


def unknown(kind: object) -> Unknown:
    """A type's name is shown to the person, so it must not be anything else."""
    return Unknown(kind if isinstance(kind, str) and _TYPE.fullmatch(kind) else "(no name)")


def why_wordless(content: object) -> Fate:
    """For a message in which `texts` found nothing."""
    blocks = content if isinstance(content, list) else []
    kinds = [block.get("type") for block in blocks if isinstance(block, dict)]
    for kind in kinds:
        if kind not in _TOOL_BLOCKS and kind not in _WORDLESS_BLOCKS:
            return unknown(kind)
    return LeftOut.TOOL_USE if any(kind in _TOOL_BLOCKS for kind in kinds) else LeftOut.NO_WORDS


def joined(pieces: Iterable[str]) -> str:
    return "\n\n".join(piece for piece in pieces if piece.strip())


def time_of(record: Json, name: str, fallback: Json | None = None) -> datetime:
    if not (value := record.get(name) or (fallback or {}).get(name)):
        raise Unreadable(f"`{name}` is missing")
    try:
        readings = _readings(value)
    except (ValueError, OverflowError, OSError):
        readings = []
    if len(readings) > 1:
        raise Unreadable(f"`{name}` ({value}) could have its day or its month first: write it as YYYY-MM-DD")
    if not readings or (time := readings[0]).year not in _YEARS:
        raise Unreadable(f"`{name}` is not a date that can be read: write it like 2026-03-14T09:30:00Z")
    return time


def first_time(*places: tuple[Json, str]) -> datetime | None:
    """From the first of these members that is set."""
    return next((time_of(record, name) for record, name in places if record.get(name)), None)


def _since_epoch(number: float) -> datetime:
    # Seconds, milliseconds, microseconds and nanoseconds do not overlap within `_YEARS`.
    unit = 1 if number < 1e11 else 1e3 if number < 1e14 else 1e6 if number < 1e17 else 1e9
    return datetime.fromtimestamp(number / unit, UTC)


def _readings(value: object) -> list[datetime]:
    if not isinstance(value, str):
        return [_since_epoch(value)] if isinstance(value, int | float) else []
    if _NUMBER.fullmatch(value):
        return [_since_epoch(float(value))]
    try:
        return [datetime.fromisoformat(value.strip())]
    except ValueError:
        return list(_spelled(value)) if len(value) <= _LONGEST_TIME else []


def _spelled(text: str) -> set[datetime]:
    text = " ".join(_FILLER.sub(" ", text.lower()).split())
    clock_text = clock_format = ""
    if clock := _CLOCK.search(text):
        digits, half, offset, universal = clock.groups()
        text = text.replace(clock[0], " ")
        clock_text = digits + (half or "") + (offset or ("Z" if universal else ""))
        clock_format = "%I:%M" if half else "%H:%M"
        clock_format += ":%S" * (digits.count(":") - 1) + ".%f" * ("." in digits)
        clock_format += "%p" * bool(half) + "%z" * bool(offset or universal)
    day = " ".join(re.sub(r"[-/.]", " ", text).split())
    readings = set()
    for day_format in _DAYS:
        with suppress(ValueError):
            readings.add(datetime.strptime(f"{day}|{clock_text}", f"{day_format}|{clock_format}"))  # noqa: DTZ007
    return readings
