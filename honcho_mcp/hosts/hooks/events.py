"""What a host's event means, whatever its format, and what we answer."""

import re
import time
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from honcho_mcp.config.paths import variable

Json = dict[str, Any]
Kind = Literal[
    "start",
    "prompt",
    "before_tool",
    "permission",
    "after_tool",
    "reply",
    "stop",
    "abort",
    "compacting",
    "send",
    "end",
]

DEFAULT_SECONDS = 8
# About when this process started.
STARTED = time.monotonic()


class Event(NamedTuple):
    kind: Kind
    host: str
    conversation: str
    # The project, then any other folder whose policy must be respected.
    folders: tuple[str, ...] = ()
    # What a tool's relative paths start from.
    cwd: str = ""
    turn: str = ""
    # The prompt or the reply. Empty for a prompt that no person wrote.
    text: str = ""
    is_subagent: bool = False
    # A prompt that joins the turn under way, or a start that follows compaction.
    is_mid_turn: bool = False
    # The host can pass our answer's context on to the model.
    takes_context: bool = False
    # Some versions of the host drop that context without a word.
    may_drop_context: bool = False
    # At the start of a fork: the file that holds its history so far.
    fork_transcript: str = ""
    tool: str = ""
    arguments: object = None
    # None if the tool succeeded.
    failure: str | None = None


class Answer(NamedTuple):
    context: str = ""
    refusal: str = ""


Respond = Callable[[Answer], None]


def time_limit() -> float:
    """In seconds. The default is within the shortest timeout that `install --hooks` gives a host."""
    given = variable("HONCHO_MCP_HOOK_SECONDS") or ""
    return (re.fullmatch(r"\d{1,4}(\.\d+)?", given) and float(given)) or DEFAULT_SECONDS


def text_of(fields: Json, name: str) -> str:
    value = fields.get(name)
    return value if isinstance(value, str) else ""
