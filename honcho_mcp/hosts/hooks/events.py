"""What a host's event means, whatever its format, and what we answer."""

import os
import re
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from honcho_mcp.config.paths import variable

Json = dict[str, Any]
Kind = Literal[
    "start", "prompt", "before_tool", "after_tool", "reply", "stop", "abort", "compacting", "send", "end"
]

DEFAULT_SECONDS = 8

_SHELLS = ("bash", "shell", "powershell")
_CHANGES = {
    **dict.fromkeys(("edit", "multiedit", "notebookedit", "strreplace", "editnotebook"), "Edited"),
    "apply_patch": "Edited",
    "write": "Wrote",
    "delete": "Deleted",
}
_PATH_KEYS = ("file_path", "filePath", "path", "notebook_path", "target_notebook")
PATCHED_FILE = r"(?m)^\*\*\* (?:\w+ File|Move to): (.+?)\r?$"
_ONLY_LOOKS = (
    r"\s*(?:$|(?:cd|ls|dir|pwd|cat|head|tail|less|echo|printf|wc|which|type|file|stat|tree|find|fd|grep|rg|sort"
    r"|uniq|diff|env|date|sleep|true|sed -n|git (?:status|diff|log|show|blame|grep|rev-parse))(?:\s|$))"
)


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


def describe_tool_use(event: Event) -> str:
    """Empty for a call that only looks at things. Not yet cleaned. Holds nothing of the tool's output."""
    arguments = event.arguments if isinstance(event.arguments, dict) else {}
    tool = event.tool.lower()
    if tool in _SHELLS:
        command = text_of(arguments, "command").strip()
        # Quoted text may hold separators.
        steps = re.split(r"&&|[;|\n]", re.sub(r""""[^"]*"|'[^']*'""", "''", command))
        if all(re.match(_ONLY_LOOKS, step) for step in steps):
            return ""
        verb, subject = "Ran", command
    elif tool in _CHANGES:
        paths = [text_of(arguments, key) for key in _PATH_KEYS]
        paths += re.findall(PATCHED_FILE, text_of(arguments, "patchText"))
        project = event.folders[0] + os.sep if event.folders else ""
        verb, subject = _CHANGES[tool], ", ".join(path.removeprefix(project) for path in paths if path)
    elif event.failure is None or "honcho_" in tool:
        return ""
    else:
        verb = subject = ""
    if event.failure is None:
        return f"{verb} {subject}" if subject else ""
    code = re.search(r"(?i)\bexit(?:ed with)? code:? (\d{1,3})\b", event.failure)
    return f"{event.tool} failed" + (f" (exit code {code[1]})" if code else "") + (subject and f": {subject}")
