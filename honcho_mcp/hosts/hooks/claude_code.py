"""Claude Code's hook format, which our plugins speak too."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from honcho_mcp.config.paths import variable
from honcho_mcp.hosts.hooks import cursor
from honcho_mcp.hosts.hooks.events import Answer, Event, Json, Kind, text_of

KINDS: dict[str, Kind] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before_tool",
    "PermissionRequest": "permission",
    "PostToolUse": "after_tool",
    "PostToolUseFailure": "after_tool",
    "Stop": "stop",
    "StopFailure": "abort",
    "SessionEnd": "end",
    # From plugins only.
    "Send": "send",
}
_TYPED_SOURCES = ("", "user", "sdk")
_TAIL_BYTES = 1024 * 1024


def read(host: str, fields: Json, kinds: Mapping[str, Kind] = KINDS) -> Event | None:
    name, source, cwd = (text_of(fields, key) for key in ("hook_event_name", "source", "cwd"))
    kind = kinds.get(name)
    if kind is None or source == "poll_event" or fields.get("is_interrupt"):
        return None
    # Cursor runs Claude Code's hooks as well as its own, and a host has one recorder.
    if "cursor_version" in fields:
        return None
    is_claude = host == "claude-code"
    # `cwd` follows the agent's `cd`.
    project = variable("CLAUDE_PROJECT_DIR") if is_claude else None
    event = Event(
        kind,
        host,
        text_of(fields, "session_id"),
        tuple(dict.fromkeys(filter(None, (project, cwd)))),
        cwd,
        text_of(fields, "prompt_id"),
        is_subagent=bool(fields.get("agent_id")),
        takes_context=kind in ("start", "prompt", "before_tool"),
        tool=text_of(fields, "tool_name"),
        arguments=fields.get("tool_input"),
        failure=text_of(fields, "error") if name == "PostToolUseFailure" else None,
    )
    transcript = text_of(fields, "transcript_path")
    if kind == "start":
        is_fork = source == "fork" and not is_claude
        return event._replace(is_mid_turn=source == "compact", fork_transcript=transcript if is_fork else "")
    if kind == "prompt":
        prompt = text_of(fields, "prompt") if source in _TYPED_SOURCES else ""
        is_mid_turn = _is_using_tools(transcript) if is_claude else bool(fields.get("mid_turn"))
        return event._replace(text=prompt, is_mid_turn=is_mid_turn)
    return event._replace(text=text_of(fields, "last_assistant_message"))


def write(fields: Json, answer: Answer) -> Json:
    if "cursor_version" in fields:
        return cursor.write(fields, answer)
    # Never "allow", which would skip the host's own permission prompt.
    if answer.refusal:
        output = {"permissionDecision": "deny", "permissionDecisionReason": answer.refusal}
    elif answer.context:
        output = {"additionalContext": answer.context}
    else:
        return {}
    return {"hookSpecificOutput": {"hookEventName": fields["hook_event_name"], **output}}


def _is_using_tools(transcript: str) -> bool:
    """No event marks an interrupt, so only this tells whether a prompt steers a turn or replaces it."""
    with suppress(OSError, ValueError, LookupError, TypeError), Path(transcript).open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        for line in reversed(file.read().splitlines()):
            record = json.loads(line)
            if record["type"] in ("user", "assistant") and not record.get("isSidechain"):
                return record["message"]["content"][-1]["type"] in ("tool_use", "tool_result")
    return False
