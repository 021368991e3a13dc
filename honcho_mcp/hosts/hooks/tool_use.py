"""What a tool call does, read from its name and arguments in any host's spelling."""

import os
import re

from honcho_mcp.hosts.hooks.events import Event, Json, text_of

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
_WORD = r""""([^"]+)"|'([^']+)'|([^\s;&|()<>"']+)"""
_COMMAND_CHARACTERS = 2_000
_MOST_FILES = 5


def describe(event: Event) -> str:
    """Empty for a call that only looks at things. Not yet cleaned. Holds nothing of the tool's output."""
    tool, subject = event.tool.lower(), _subject(event)
    about = subject and f": {subject}"
    if event.kind == "permission":
        return f"Asked permission for {event.tool}{about}" if tool else ""
    if tool in _SHELLS:
        # Quoted text may hold separators.
        steps = re.split(r"&&|[;|\n]", re.sub(r""""[^"]*"|'[^']*'""", "''", subject))
        if all(re.match(_ONLY_LOOKS, step) for step in steps):
            return ""
    elif tool not in _CHANGES:
        if event.failure is None or "honcho_" in tool:
            return ""
        about = ""
    if event.failure is None:
        return f"{_CHANGES.get(tool, 'Ran')} {subject}" if subject else ""
    code = re.search(r"(?i)\bexit(?:ed with)? code:? (\d{1,3})\b", event.failure)
    return f"{event.tool} failed" + (f" (exit code {code[1]})" if code else "") + about


def files(event: Event) -> list[str]:
    """The absolute paths that it reads or changes. Of a command, those of its words that name a file."""
    tool = event.tool.lower()
    if tool in _SHELLS:
        names = list(map("".join, re.findall(_WORD, _subject(event)[:_COMMAND_CHARACTERS])))
    else:
        names = _paths(event) if tool == "read" or tool in _CHANGES else []
    folder = os.path.join(event.cwd, text_of(_arguments(event), "workdir"))  # noqa: PTH118
    paths = dict.fromkeys(os.path.normpath(os.path.join(folder, name)) for name in names)  # noqa: PTH118
    # Unlike Path's, it raises nothing for a long name.
    return [path for path in paths if tool not in _SHELLS or os.path.isfile(path)][:_MOST_FILES]  # noqa: PTH113


def _arguments(event: Event) -> Json:
    return event.arguments if isinstance(event.arguments, dict) else {}


def _paths(event: Event) -> list[str]:
    named = (text_of(_arguments(event), key) for key in _PATH_KEYS)
    return [*filter(None, named), *re.findall(PATCHED_FILE, text_of(_arguments(event), "patchText"))]


def _subject(event: Event) -> str:
    if event.tool.lower() in _SHELLS:
        return text_of(_arguments(event), "command").strip()
    project = event.folders[0] + os.sep if event.folders else ""
    return ", ".join(path.removeprefix(project) for path in _paths(event))
