"""Which tool calls matter to memory, and how each reads as a line."""

import os
import re

from honcho_mcp.hosts.hooks.events import Event, text_of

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


def describe(event: Event) -> str:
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
