"""Our own JSON Lines, as `export` writes them or as a person makes them from another source."""

from collections.abc import Iterator

from honcho_mcp.hosts.history import values
from honcho_mcp.hosts.history.records import Record
from honcho_mcp.hosts.history.values import Json, Unreadable, label
from honcho_mcp.memory.importing.records import Item, Line
from honcho_mcp.model import Kind, Role

_KINDS: dict[str, Kind] = {"message": "message", "fact": "fact", "pin": "pin"}
_ROLES: dict[str, Role] = {"user": "user", "agent": "agent", "assistant": "agent", "guest": "guest"}
_LABELS = (
    "id",
    "source_id",
    "session",
    "peer",
    "agent",
    "reply_to",
    "thread",
    "session_kind",
    "group",
    "group_name",
    "conversation_id",
    "project",
    "workspace",
)


def recognises(fields: Json) -> bool:
    return "content" in fields and ("kind" in fields or ("role" in fields and "type" not in fields))


def read(file: str, record: Record) -> Iterator[Item]:
    fields = record.fields
    kind = _KINDS.get((label(fields, "kind") or "message").strip().lower())
    if kind is None:
        raise Unreadable("`kind` must be message, fact or pin")
    role = _ROLES.get((label(fields, "role") or ("" if kind == "message" else "user")).strip().lower())
    if role is None:
        raise Unreadable("`role` must be user, agent or guest")
    labels: Json = {name: label(fields, name) for name in _LABELS if name in fields}
    agent_names = values.optional(fields, "agent_names", list) or []
    if not all(isinstance(name, str) and name.strip() for name in agent_names):
        raise Unreadable("`agent_names` is not a list of names")
    yield Line(
        file,
        record.position,
        kind,
        role,
        values.required(fields, "content", str),
        values.time_of(fields, "created_at") if kind == "message" or fields.get("created_at") else None,
        values.optional(fields, "metadata", dict),
        agent_names=tuple(agent_names),
        local=bool(values.optional(fields, "local", bool)),
        **labels,
    )
