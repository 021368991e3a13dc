"""A conversation in ChatGPT's data export."""

import re
from collections.abc import Iterator
from datetime import datetime

from honcho_mcp.hosts.history import forgetting, values
from honcho_mcp.hosts.history.records import Record
from honcho_mcp.hosts.history.tree import MessageTree
from honcho_mcp.hosts.history.values import Json, Unreadable, inner, label, optional
from honcho_mcp.memory.importing.records import Conversation, Damage, Item, Said

_ENTITY = re.compile('\ue200entity\ue202\\["[^"\ue200]*", ?"([^"\ue200]*)"[^\ue200\ue201]*\ue201')
# Citations and widgets, which the page draws in place of these markers.
_MARKER = re.compile(" ?(?:\ue200[^\ue200\ue201]*\ue201|【\\d[\\d:]*†[^【】]*】)|[\ue203-\ue206]")


def recognises(fields: Json) -> bool:
    return "mapping" in fields


def read(file: str, record: Record) -> Iterator[Item]:
    fields = record.fields
    mapping = values.required(fields, "mapping", dict)
    nodes = {key: node for key, node in mapping.items() if isinstance(node, dict)}
    in_order = sorted(nodes, key=lambda key: _written_at(nodes[key]))
    parents = {key: str(nodes[key].get("parent") or "") or None for key in in_order}
    for key in sorted(mapping.keys() - nodes.keys()):
        yield Damage(file, f"{record.position}, node {key[:40]!r}", "it is not a JSON object")

    said: dict[str, Said] = {}
    for number, key in enumerate(MessageTree(parents).branch(label(fields, "current_node"))):
        position = f"{record.position}, message {number}"
        try:
            message = inner(nodes[key], "message")
            if text := _words(message):
                source_id = label(message, "id") or key
                at = _time(message, next(reversed(said.values()), None), fields)
                is_user = message["author"]["role"] == "user"
                key_in_forks = values.if_unique(source_id)
                said[key] = Said("user" if is_user else "agent", text, at, source_id, position, key_in_forks)
        except Unreadable as problem:
            yield Damage(file, position, str(problem))
    calls = [key for key, node in nodes.items() if _forgets(node.get("message"))]
    # Only the kept branch was read, so a call under an edited prompt must not bar the prompt before that.
    within_turns = {key: parent for key, parent in parents.items() if calls and not _is_users(nodes[key])}
    if messages := MessageTree(within_turns, said, calls).messages(said):
        name = label(fields, "conversation_id") or label(fields, "id") or f"{messages[0].at:%Y%m%d-%H%M%S}"
        yield Conversation("chatgpt", name, file, messages)


def _written_at(node: Json) -> float:
    message = node.get("message")
    time = message.get("create_time") if isinstance(message, dict) else None
    return time if isinstance(time, int | float) else 0


def _is_users(node: Json) -> bool:
    match node:
        case {"message": {"author": {"role": "user"}}}:
            return True
    return False


def _forgets(message: object) -> bool:
    match message:
        case {"recipient": str(tool), "content": dict(content)} if tool != "all":
            parts = content.get("parts")
            return forgetting.is_call(
                tool, parts[0] if parts and isinstance(parts, list) else content.get("text")
            )
    return False


def _time(message: Json, previous: Said | None, conversation: Json) -> datetime:
    if message.get("create_time"):
        return values.time_of(message, "create_time")
    return previous.at if previous else values.time_of(conversation, "create_time")


def _words(message: Json) -> str:
    role, content, metadata = (
        inner(message, "author").get("role"),
        inner(message, "content"),
        inner(message, "metadata"),
    )
    if message and role not in ("user", "assistant", "system", "developer", "tool"):
        raise Unreadable("its author's `role` is not one that ChatGPT writes")
    if (
        role not in ("user", "assistant")
        or message.get("recipient") not in (None, "all")
        or message.get("channel") == "analysis"
        or content.get("content_type") not in (None, "text", "multimodal_text")
        or metadata.get("is_visually_hidden_from_conversation")
        or metadata.get("is_user_system_message")
    ):
        return ""
    text = values.joined(map(_part, optional(content, "parts", list) or []))
    if role == "assistant" and not text.isascii():
        return _MARKER.sub("", _ENTITY.sub(r"\1", text))
    return text


def _part(part: object) -> str:
    if isinstance(part, dict) and part.get("content_type") == "audio_transcription":
        return optional(part, "text", str) or ""
    return part if isinstance(part, str) else ""
