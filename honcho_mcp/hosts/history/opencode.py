"""The SQLite database of OpenCode, or of Kilo, which is built on it."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from honcho_mcp.hosts.forget_calls import Unkept
from honcho_mcp.hosts.history import turns, values
from honcho_mcp.hosts.history.records import parse
from honcho_mcp.hosts.history.values import Json, Unreadable, inner, label, optional, required
from honcho_mcp.memory.importing.records import Conversation, Damage, Item, Said

# Releases differ in their tables and columns, so whole rows are read from the tables that are there.
_SESSIONS = {"session": "SELECT * FROM session", "session_v2": "SELECT * FROM session_v2"}
_MESSAGES = {
    "message": "SELECT * FROM message WHERE session_id = ?",
    "session_message": "SELECT * FROM session_message WHERE session_id = ? AND type IN ('user', 'assistant')",
}


def read(path: Path, on_share: Callable[[float], None]) -> Iterator[Item]:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as db:
            db.text_factory = lambda raw: raw.decode(errors="replace")
            db.row_factory = sqlite3.Row
            tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
            if not (tables & _SESSIONS.keys() and tables & _MESSAGES.keys()):
                raise Unreadable("it is a database, but not OpenCode's or Kilo's")
            queries = (query for table, query in _SESSIONS.items() if table in tables)
            rows = (dict(row) for query in queries for row in db.execute(query))
            # A session with a parent is a subagent's.
            sessions = {str(row.get("id")): row for row in rows if not row.get("parent_id")}
            for number, (name, session) in enumerate(sessions.items()):
                on_share(number / len(sessions))
                try:
                    yield from _conversation(db, tables, path, session)
                except (Unreadable, sqlite3.DatabaseError) as problem:
                    yield Damage(str(path), f"session {name[:40]!r}", str(problem))
    except (sqlite3.Error, UnicodeDecodeError) as error:
        raise Unreadable(f"the database cannot be read: {error}") from None


def _conversation(db: sqlite3.Connection, tables: set[str], path: Path, session: Json) -> Iterator[Item]:
    if (name := label(session, "id")) is None:
        raise Unreadable("`id` is missing")
    messages: list[Said] = []
    forgot_at: list[tuple[Unkept, float]] = []
    for table, query in _MESSAGES.items():
        # While a release writes both tables, a message is in each.
        earlier = {mark for said in messages for mark in (said.source_id, (said.role, said.text))}
        for row in map(dict, db.execute(query, [name]).fetchall() if table in tables else []):
            position = f"message {str(row.get('id'))[:40]!r}"
            try:
                said = _said(db, row, position, forgot_at, has_parts=table == "message")
            except Unreadable as problem:
                yield Damage(str(path), position, str(problem))
                continue
            if said and said.source_id not in earlier and (said.role, said.text) not in earlier:
                messages.append(said)
    messages.sort(key=lambda said: (said.at.timestamp(), said.source_id))
    asked = [said for said in reversed(messages) if said.role == "user"]
    prompts = {
        said: unkept
        for unkept, at in sorted(forgot_at)
        for said in islice((s for s in asked if s.at.timestamp() <= at), 1)
    }
    # Undone messages stay in the database until the next prompt. Ids rise with time.
    if undone := label(parse(optional(session, "revert", str) or "{}"), "messageID"):
        first = next((said.at.timestamp() for said in messages if said.source_id == undone), None)
        messages = [
            said for said in messages if (said.at.timestamp() < first if first else said.source_id < undone)
        ]
    if messages := list(turns.without_turns(messages, prompts)):
        folder = label(session, "directory")
        host = "kilo" if "kilo" in path.name.lower() else "opencode"
        yield Conversation(host, name, str(path), messages, [folder] if folder else [])


def _said(
    db: sqlite3.Connection,
    row: Json,
    position: str,
    forgot_at: list[tuple[Unkept, float]],
    *,
    has_parts: bool,
) -> Said | None:
    """Adds its time to `forgot_at` if it has a call that forgets something."""
    data = parse(required(row, "data", str))
    role = data.get("role") if has_parts else row["type"]
    if role not in ("user", "assistant") or data.get("summary") is True:
        return None
    source_id = label(row, "id") or position
    if has_parts:
        rows = map(dict, db.execute("SELECT * FROM part WHERE message_id = ?", [source_id]))
        parts = [parse(required(part, "data", str)) for part in sorted(rows, key=lambda r: str(r.get("id")))]
        content: object = [part for part in parts if not (part.get("synthetic") or part.get("ignored"))]
    else:
        content = data.get("text") or data.get("content")
    text, unkept = values.joined(values.texts(content)), turns.unkept_by_blocks(content)
    if not (text or unkept):
        return None
    times = inner(data, "time")
    at = values.time_of(times, "created") if times else values.time_of(row, "time_created")
    if unkept:
        forgot_at.append((unkept, at.timestamp()))
        return None
    # A fork gives its copies new ids, and keeps their times to the millisecond.
    key = at.isoformat() if values.if_unique(source_id) else None
    return Said("user" if role == "user" else "agent", text, at, source_id, position, key)
