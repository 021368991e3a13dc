"""Codex's hook format: Claude Code's, with events and a few fields of its own."""

from honcho_mcp.hosts.hooks import claude_code
from honcho_mcp.hosts.hooks.events import Event, Json, Kind, text_of

KINDS: dict[str, Kind] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before_tool",
    "PermissionRequest": "permission",
    "PostToolUse": "after_tool",
    "Stop": "stop",
    "Interrupt": "abort",
    "SessionEnd": "end",
}

write = claude_code.write


def read(host: str, fields: Json) -> Event | None:
    if (event := claude_code.read(host, fields, KINDS)) is None:
        return None
    arguments = event.arguments
    if event.tool == "apply_patch" and isinstance(arguments, dict):
        # It is called `command`, but no shell sees it.
        arguments = {"patchText": text_of(arguments, "command")}
    # A prompt that steers a turn has that turn's id.
    return event._replace(turn=text_of(fields, "turn_id"), arguments=arguments, fork_transcript="")
