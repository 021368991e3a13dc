"""A Pi session: a header, then a tree of entries."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from honcho_mcp.hosts.history import forgetting, values
from honcho_mcp.hosts.history.records import Record, Records, each
from honcho_mcp.hosts.history.tree import MessageTree
from honcho_mcp.hosts.history.values import Json, inner, label
from honcho_mcp.memory.importing.records import Conversation, Damage, Item, Said

# `/skill:name` puts the skill's whole text before the person's words.
_SKILL = re.compile(r'\A<skill name="[^"\n]*" location="[^"\n]*">\n.*?\n</skill>\s*', re.DOTALL)


def recognises(fields: Json) -> bool:
    return "type" in fields and ("parentId" in fields or (fields["type"] == "session" and "id" in fields))


def read(file: str, records: Records) -> Iterator[Item]:
    session = _PiTranscript()
    yield from each(file, records, session.take)
    messages = session.messages(session.branch())
    if messages and session.id is None:
        yield Damage(file, "", "its first record is lost, so its project's memory policy cannot be checked")
    elif messages and session.id:
        yield Conversation("pi", session.id, file, messages, [session.folder] if session.folder else [])


@dataclass
class _PiTranscript(MessageTree):
    id: str | None = None
    folder: str | None = None

    def take(self, record: Record) -> None:
        fields = record.fields
        if fields.get("type") == "session":
            self.id, self.folder = label(fields, "id"), label(fields, "cwd")
            return
        node = label(fields, "id") or f"#{len(self.parents)}"
        self.parents[node] = label(fields, "parentId") if "parentId" in fields else self.last
        message = inner(fields, "message") if fields.get("type") == "message" else {}
        if message.get("role") not in ("user", "assistant"):
            return
        if forgetting.has_call(message.get("content")):
            self.forgetting_calls.append(node)
        is_user, text = message["role"] == "user", values.joined(values.texts(message.get("content")))
        if text := _SKILL.sub("", text) if is_user else text:
            at = values.time_of(fields if fields.get("timestamp") else message, "timestamp")
            # A fork keeps both the id, which is short, and the time.
            key = f"{node} {at.isoformat()}" if len(node) >= 8 else None
            self.said[node] = Said("user" if is_user else "agent", text, at, node, record.position, key)
