"""Which of a host's tool calls ask us to forget. Neither hooks nor imports keep the turn of such a call."""

import re

_TOOLS = ("honcho_forget", "honcho_delete_conclusion")


def is_forgetting(tool: object, arguments: object) -> bool:
    """Hosts put the server's name before a tool's, or pass the tool's name to a tool of their own."""
    fields = arguments if isinstance(arguments, dict) else {}
    names, command = (tool, fields.get("tool"), fields.get("toolName")), fields.get("command")
    return any(isinstance(name, str) and name.endswith(_TOOLS) for name in names) or (
        isinstance(command, str) and bool(re.search(r"honcho[-_]mcp forget\b", command))
    )
