"""Which of a host's tool calls ask us to forget, or to keep no more. Hooks and imports both follow them."""

import re
from enum import IntEnum


class Unkept(IntEnum):
    """What a call keeps out of memory. Each includes the one before."""

    NOTHING = 0
    # It deletes a fact, which may be a mere correction.
    MAYBE_ITS_TURN = 1
    ITS_TURN = 2
    REST_OF_CHAT = 3


def unkept_by(tool: object, arguments: object) -> Unkept:
    """Hosts put the server's name before a tool's, or pass the tool's name to a tool of their own."""
    fields = arguments if isinstance(arguments, dict) else {}
    names, command = (tool, fields.get("tool"), fields.get("toolName")), fields.get("command")

    def calls(ours: str) -> bool:
        return any(isinstance(name, str) and name.endswith(ours) for name in names)

    # Such a tool has our arguments one level down, perhaps as JSON text.
    if calls("honcho_turn") and re.search(r"""(?i)["']off_record["']: ?["']?true""", str(fields)):
        return Unkept.REST_OF_CHAT
    if calls("honcho_forget") or (isinstance(command, str) and re.search(r"honcho[-_]mcp forget\b", command)):
        return Unkept.ITS_TURN
    return Unkept.MAYBE_ITS_TURN if calls("honcho_delete_conclusion") else Unkept.NOTHING
