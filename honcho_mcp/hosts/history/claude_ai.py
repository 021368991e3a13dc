"""A conversation in claude.ai's data export."""

from collections.abc import Iterator

from honcho_mcp.hosts.history import forgetting, values
from honcho_mcp.hosts.history.records import Record
from honcho_mcp.hosts.history.tree import MessageTree
from honcho_mcp.hosts.history.values import Json, Unreadable, label, optional
from honcho_mcp.memory.importing.records import Conversation, Damage, Item, Said
from honcho_mcp.model import Role

_ROOT = "00000000-0000-4000-8000-000000000000"


def recognises(fields: Json) -> bool:
    return "chat_messages" in fields


def read(file: str, record: Record) -> Iterator[Item]:
    fields = record.fields
    tree = MessageTree()
    for number, listed in enumerate(values.required(fields, "chat_messages", list), 1):
        position = f"{record.position}, message {number}"
        try:
            message = values.as_object(listed)
            source_id = label(message, "uuid") or str(number)
            parent = label(message, "parent_message_uuid")
            tree.parents[source_id] = None if parent == _ROOT else parent or tree.last
            if message.get("sender") not in ("human", "assistant"):
                raise Unreadable("`sender` is neither human nor assistant")
            if forgetting.has_call(message.get("content")):
                tree.forgetting_calls.append(source_id)
            if text := _words(message):
                at = values.time_of(message if message.get("created_at") else fields, "created_at")
                role: Role = "user" if message["sender"] == "human" else "agent"
                key = values.if_unique(source_id)
                tree.said[source_id] = Said(role, text, at, source_id, position, key)
        except Unreadable as problem:
            yield Damage(file, position, str(problem))
    if messages := tree.messages(tree.branch(label(fields, "current_leaf_message_uuid"))):
        yield Conversation(
            "claude-ai", label(fields, "uuid") or f"{messages[0].at:%Y%m%d-%H%M%S}", file, messages
        )


def _words(message: Json) -> str:
    blocks = message.get("content") or []
    pieces = values.texts(blocks, ("text", "voice_note"))
    # Where there are other blocks, `text` also holds the reasoning and a placeholder for each tool call.
    is_all_speech = len(pieces) == len(blocks)
    return values.joined(pieces) or values.joined([optional(message, "text", str) or ""] * is_all_speech)
