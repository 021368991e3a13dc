"""Our own JSON Lines."""

import dataclasses
from collections import Counter
from collections.abc import Iterator
from typing import Any

from honcho_mcp.hosts.history import values
from honcho_mcp.hosts.history.records import Record, Source
from honcho_mcp.hosts.history.values import Json, Unreadable, label, optional
from honcho_mcp.memory.importing.records import (
    Item,
    LeftOut,
    Line,
    RecordCounts,
    Tombstone,
)
from honcho_mcp.model import Kind, Role
from honcho_mcp.text import ids

_KINDS: dict[str, Kind] = {"message": "message", "fact": "fact", "pin": "pin"}
_ROLES: dict[str, Role] = {"user": "user", "agent": "agent", "assistant": "agent", "guest": "guest"}
# The members of a line that hold an id or a name.
_LABELS = [field.name for field in dataclasses.fields(Line) if field.type == str | None]


def recognises(fields: Json) -> bool:
    return "content" in fields and ("kind" in fields or ("role" in fields and "type" not in fields))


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


def read(source: Source, record: Record) -> Iterator[Item]:
    """As `export` writes it, or as a person makes it from another source."""
    file, fields = source.file, record.fields
    name = (label(fields, "kind") or "message").strip().lower()
    if name == "tombstone":
        yield _tombstone(file, record)
        return
    # The card and summaries are Honcho's work, which it does again from the messages.
    if name in ("card", "summary"):
        yield RecordCounts(file, Counter([LeftOut.DERIVED]))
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
