"""Exports, in which each record stands alone: a conversation of ChatGPT or claude.ai, or a line of ours."""

import dataclasses
import re
from collections.abc import Callable, Iterator
from typing import Any

from honcho_mcp.hosts.forget_calls import Unkept
from honcho_mcp.hosts.history import turns, values
from honcho_mcp.hosts.history.records import Record
from honcho_mcp.hosts.history.turns import MessageTree
from honcho_mcp.hosts.history.values import Json, Unreadable, inner, label, optional
from honcho_mcp.memory.importing.records import Conversation, Damage, Item, Line, Said, Tombstone
from honcho_mcp.model import Kind, Role
from honcho_mcp.text import ids

_ENTITY = re.compile('\ue200entity\ue202\\["[^"\ue200]*", ?"([^"\ue200]*)"[^\ue200\ue201]*\ue201')
# Citations and widgets, which ChatGPT's page draws in place of these markers.
_MARKER = re.compile(" ?(?:\ue200[^\ue200\ue201]*\ue201|【\\d[\\d:]*†[^【】]*】)|[\ue203-\ue206]")

_CLAUDE_AI_ROOT = "00000000-0000-4000-8000-000000000000"

_KINDS: dict[str, Kind] = {"message": "message", "fact": "fact", "pin": "pin"}
_ROLES: dict[str, Role] = {"user": "user", "agent": "agent", "assistant": "agent", "guest": "guest"}
# The members of a line that hold an id or a name.
_LABELS = [field.name for field in dataclasses.fields(Line) if field.type == str | None]


def reader_of(fields: Json) -> Callable[[str, Record], Iterator[Item]] | None:
    if "mapping" in fields:
        return _chatgpt
    if "chat_messages" in fields:
        return _claude_ai
    is_ours = "content" in fields and ("kind" in fields or ("role" in fields and "type" not in fields))
    return _own_line if is_ours else None


def _chatgpt(file: str, record: Record) -> Iterator[Item]:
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
            if text := _chatgpt_words(message):
                source_id = label(message, "id") or key
                previous = None if message.get("create_time") else next(reversed(said.values()), None)
                at = previous.at if previous else values.time_of(message, "create_time", fields)
                is_user = message["author"]["role"] == "user"
                key_in_forks = values.if_unique(source_id)
                said[key] = Said("user" if is_user else "agent", text, at, source_id, position, key_in_forks)
        except Unreadable as problem:
            yield Damage(file, position, str(problem))
    calls = {key: unkept for key, node in nodes.items() if (unkept := _unkept_by(node.get("message")))}
    # Only the kept branch was read, so a call under an edited prompt must not bar the prompt before that.
    within_turns = {key: parent for key, parent in parents.items() if calls and not _is_users(nodes[key])}
    if messages := MessageTree(within_turns, said, calls).messages(said):
        name = label(fields, "conversation_id") or label(fields, "id") or turns.name_by_time(messages)
        yield Conversation("chatgpt", name, file, messages, title=_title(fields.get("title"), calls))


def _written_at(node: Json) -> float:
    message = node.get("message")
    time = message.get("create_time") if isinstance(message, dict) else None
    return time if isinstance(time, int | float) else 0


def _is_users(node: Json) -> bool:
    match node:
        case {"message": {"author": {"role": "user"}}}:
            return True
    return False


def _unkept_by(message: object) -> Unkept:
    match message:
        case {"recipient": str(tool), "content": dict(content)} if tool != "all":
            parts = content.get("parts")
            arguments = parts[0] if parts and isinstance(parts, list) else content.get("text")
            return turns.unkept_by_call(tool, arguments)
    return Unkept.NOTHING


def _chatgpt_words(message: Json) -> str:
    role = inner(message, "author").get("role")
    content, metadata = inner(message, "content"), inner(message, "metadata")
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
    text = values.joined(map(_chatgpt_part, optional(content, "parts", list) or []))
    if role == "assistant" and not text.isascii():
        return _MARKER.sub("", _ENTITY.sub(r"\1", text))
    return text


def _chatgpt_part(part: object) -> str:
    if isinstance(part, dict) and part.get("content_type") == "audio_transcription":
        return optional(part, "text", str) or ""
    return part if isinstance(part, str) else ""


def _claude_ai(file: str, record: Record) -> Iterator[Item]:
    fields = record.fields
    tree = MessageTree()
    for number, listed in enumerate(values.required(fields, "chat_messages", list), 1):
        position = f"{record.position}, message {number}"
        try:
            message = values.as_object(listed)
            source_id = label(message, "uuid") or str(number)
            parent = label(message, "parent_message_uuid")
            tree.parents[source_id] = None if parent == _CLAUDE_AI_ROOT else parent or tree.last
            if message.get("sender") not in ("human", "assistant"):
                raise Unreadable("`sender` is neither human nor assistant")
            if unkept := turns.unkept_by_blocks(message.get("content")):
                tree.forgetting_calls[source_id] = unkept
            if text := _claude_ai_words(message):
                at = values.time_of(message, "created_at", fields)
                role: Role = "user" if message["sender"] == "human" else "agent"
                key = values.if_unique(source_id)
                tree.said[source_id] = Said(role, text, at, source_id, position, key)
        except Unreadable as problem:
            yield Damage(file, position, str(problem))
    if messages := tree.messages(tree.branch(label(fields, "current_leaf_message_uuid"))):
        name = label(fields, "uuid") or turns.name_by_time(messages)
        yield Conversation(
            "claude-ai", name, file, messages, title=_title(fields.get("name"), tree.forgetting_calls)
        )


def _title(given: object, forgetting_calls: dict[str, Unkept]) -> str | None:
    """The host made it from what was said, which may have been a request to forget."""
    return given if isinstance(given, str) and not forgetting_calls else None


def _claude_ai_words(message: Json) -> str:
    blocks = message.get("content") or []
    pieces = values.texts(blocks, ("text", "voice_note"))
    # Where there are other blocks, `text` also holds the reasoning and a placeholder for each tool call.
    is_all_speech = len(pieces) == len(blocks)
    return values.joined(pieces) or values.joined([optional(message, "text", str) or ""] * is_all_speech)


def _tombstone(file: str, record: Record) -> Tombstone:
    fields = record.fields
    of: Any = label(fields, "of")
    identifier, honcho_id = label(fields, "id") or "", label(fields, "honcho_id")
    if of not in (*_KINDS, "session"):
        raise Unreadable("`of` must be message, fact, pin or session")
    if not (ids.is_valid(identifier) and ids.is_valid(honcho_id or identifier)):
        raise Unreadable("a tombstone's id may hold only letters, digits, `_` and `-`")
    at, local = values.time_of(fields, "forgotten_at"), bool(optional(fields, "local", bool))
    project, workspace = label(fields, "project"), label(fields, "workspace")
    return Tombstone(file, record.position, of, identifier, at, honcho_id, project, workspace, local)


def _own_line(file: str, record: Record) -> Iterator[Item]:
    """As `export` writes it, or as a person makes it from another source."""
    fields = record.fields
    name = (label(fields, "kind") or "message").strip().lower()
    if name == "tombstone":
        yield _tombstone(file, record)
    # The card and summaries are Honcho's work, which it does again from the messages.
    if name in ("tombstone", "card", "summary"):
        return
    if (kind := _KINDS.get(name)) is None:
        raise Unreadable("`kind` must be message, fact or pin")
    role = _ROLES.get((label(fields, "role") or ("" if kind == "message" else "user")).strip().lower())
    if role is None:
        raise Unreadable("`role` must be user, agent or guest")
    others: Json = {name: label(fields, name) for name in _LABELS if name in fields}
    agent_names = values.optional(fields, "agent_names", list) or []
    if not all(isinstance(name, str) and name.strip() for name in agent_names):
        raise Unreadable("`agent_names` is not a list of names")
    content = values.required(fields, "content", str)
    at = values.time_of(fields, "created_at") if kind == "message" or fields.get("created_at") else None
    metadata = optional(fields, "metadata", dict)
    others |= {"agent_names": tuple(agent_names), "local": bool(optional(fields, "local", bool))}
    others["core"] = bool(optional(fields, "core", bool))
    if "project_key" in fields:
        others["project_key"] = others["project_key"] or ""
    yield Line(file, record.position, kind, role, content, at, metadata, **others)
