"""Cursor's hook format."""

import re

from honcho_mcp.hosts.hooks.events import Answer, Event, Json, Kind, text_of

KINDS: dict[str, Kind] = {
    "sessionStart": "start",
    "beforeSubmitPrompt": "prompt",
    "preToolUse": "before_tool",
    "postToolUse": "after_tool",
    "postToolUseFailure": "after_tool",
    "afterAgentResponse": "reply",
    "preCompact": "compacting",
    "stop": "stop",
    "sessionEnd": "end",
}


def read(host: str, fields: Json) -> Event | None:
    name = text_of(fields, "hook_event_name")
    if name not in KINDS or fields.get("is_interrupt"):
        return None
    roots = listed if isinstance(listed := fields.get("workspace_roots"), list) else ()
    # On Windows a root is written /c:/work.
    folders = tuple(re.sub("^/(?=[A-Za-z]:)", "", root) for root in roots if root and isinstance(root, str))
    conversation = text_of(fields, "conversation_id") or text_of(fields, "session_id")
    turn = text_of(fields, "generation_id")
    return Event(
        "abort" if name == "stop" and fields.get("status") != "completed" else KINDS[name],
        host,
        conversation,
        folders,
        text_of(fields, "cwd") or next(iter(folders), ""),
        "" if turn == conversation else turn,
        text_of(fields, "prompt") or text_of(fields, "text"),
        is_subagent=bool(fields.get("subagent_id") or fields.get("parent_conversation_id")),
        takes_context=name in ("sessionStart", "beforeSubmitPrompt", "postToolUse"),
        may_drop_context=name == "beforeSubmitPrompt",
        tool=text_of(fields, "tool_name"),
        arguments=fields.get("tool_input"),
        failure=text_of(fields, "error_message") if name == "postToolUseFailure" else _failed_exit(fields),
    )


def write(fields: Json, answer: Answer) -> Json:
    if answer.refusal:
        return {"permission": "deny", "user_message": answer.refusal, "agent_message": answer.refusal}
    # Cursor can take silence at a gate for a refusal. An event that could not be read may be at either.
    name = fields.get("hook_event_name")
    output: Json = {"permission": "allow"} if name in ("preToolUse", None) else {}
    output |= {"additional_context": answer.context} if answer.context else {}
    return output | ({"continue": True} if name in ("beforeSubmitPrompt", None) else {})


def _failed_exit(fields: Json) -> str | None:
    found = re.search(r'(?<!\\)"exitCode":\s*([1-9]\d*)', text_of(fields, "tool_output"))
    return f"exit code {found[1]}" if found else None
