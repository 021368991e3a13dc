"""The SQLite database of OpenCode, or of Kilo, which is built on it."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from honcho_mcp.hosts.forget_calls import Unkept
from honcho_mcp.hosts.history import answers, turns, values
from honcho_mcp.hosts.history.records import parse
from honcho_mcp.hosts.history.turns import MessageTree
from honcho_mcp.hosts.history.values import Json, Unreadable, inner, label, optional, required
from honcho_mcp.memory.importing.records import Conversation, Damage, Item, LeftOut, RecordCounts, Said

# Releases differ in their tables and columns, so whole rows are read from the tables that are there.
_SESSIONS = {"session": "SELECT * FROM session", "session_v2": "SELECT * FROM session_v2"}
_MESSAGES = {
    "message": "SELECT * FROM message WHERE session_id = ?",
    "session_message": "SELECT * FROM session_message WHERE session_id = ?",
}
_SIZES = {
    "message": "SELECT session_id, count(*) FROM message GROUP BY 1",
    "session_message": "SELECT session_id, count(*) FROM session_message GROUP BY 1",
}
_OTHER_TYPES = {
    "shell": LeftOut.TOOL_USE,
    **dict.fromkeys(("synthetic", "system", "skill"), LeftOut.SCAFFOLDING),
    **dict.fromkeys(("compaction", "agent-switched", "model-switched", "idle"), LeftOut.BOOKKEEPING),
}
_UNTITLED = "New session - "


def read(path: Path, on_share: Callable[[float], None]) -> Iterator[Item]:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as db:
            db.text_factory = lambda raw: raw.decode(errors="replace")
            db.row_factory = sqlite3.Row
            tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
            if not (tables & _SESSIONS.keys() and tables & _MESSAGES.keys()):
                raise Unreadable("it is a database, but not OpenCode's or Kilo's")
            queries = (query for table, query in _SESSIONS.items() if table in tables)
            sessions = {row.get("id"): row for query in queries for row in map(dict, db.execute(query))}
            sizes: Counter[object] = Counter()
            for table in tables & _SIZES.keys():
                sizes.update(dict(map(tuple, db.execute(_SIZES[table]))))
            for number, (name, session) in enumerate(sessions.items()):
                on_share(number / len(sessions))
                size = sizes.pop(name, 0)
                if session.get("parent_id"):
                    yield RecordCounts(str(path), Counter({LeftOut.SUBAGENT: size}))
                    continue
                try:
                    yield from list(_Session(db=db, path=path, row=session).items(tables))
                except (Unreadable, sqlite3.DatabaseError) as problem:
                    yield Damage(str(path), f"session {str(name)[:40]!r}", str(problem), size)
            if sizes:
                yield Damage(str(path), "", "some messages belong to no session", sizes.total())
    except (sqlite3.Error, UnicodeDecodeError) as error:
        raise Unreadable(f"the database cannot be read: {error}") from None


@dataclass(kw_only=True)
class _Session(MessageTree):
    db: sqlite3.Connection
    path: Path
    row: Json
    # The time of each call that forgets something.
    forgot_at: list[tuple[Unkept, float]] = field(default_factory=list)

    def items(self, tables: set[str]) -> Iterator[Item]:
        if (name := label(self.row, "id")) is None:
            raise Unreadable("`id` is missing")
        file, messages = str(self.path), list[Said]()
        for table, query in _MESSAGES.items():
            # While a release writes both tables, a message is in each.
            earlier = {mark for said in messages for mark in (said.source_id, (said.role, said.text))}
            for row in map(dict, self.db.execute(query, [name]).fetchall() if table in tables else []):
                position = f"message {str(row.get('id'))[:40]!r}"
                try:
                    found = self._said_in(row, position, has_parts=table == "message")
                except Unreadable as problem:
                    yield Damage(file, position, str(problem))
                    continue
                new = [
                    it for it in found if it.source_id not in earlier and (it.role, it.text) not in earlier
                ]
                self.counts[LeftOut.REPEATED] += len(found) - len(new)
                messages += new
        if messages := self._kept(messages):
            folder, title = label(self.row, "directory"), self.row.get("title")
            is_kilo = "kilo" in self.path.name.lower() or self.path.parent.name == "kilo"
            chat = Conversation(
                "kilo" if is_kilo else "opencode", name, file, messages, [folder] if folder else []
            )
            yield self.titled(chat, None if str(title).startswith(_UNTITLED) else title)
        yield RecordCounts(file, self.counts)

    def _kept(self, messages: list[Said]) -> list[Said]:
        messages.sort(key=lambda said: (said.at.timestamp(), said.source_id))
        # Undone messages stay in the database until the next prompt. Ids rise with time.
        if undone := label(parse(optional(self.row, "revert", str) or "{}"), "messageID"):
            ids = [said.source_id for said in messages]
            later = (
                n for n, said in enumerate(messages) if said.source_id >= undone and not said.is_mid_turn
            )
            first = ids.index(undone) if undone in ids else next(later, len(messages))
            messages[first:] = [replace(said, left_out=LeftOut.UNDONE) for said in messages[first:]]
        prompts: dict[Said, Unkept] = {}
        for unkept, at in self.forgot_at:
            turns.note_call(prompts, unkept, (it for it in reversed(messages) if it.at.timestamp() <= at))
        return turns.sift(messages, prompts, self.counts)

    def _said_in(self, row: Json, position: str, *, has_parts: bool) -> list[Said]:
        """The row's own words, unless it is counted instead, and what the person typed into its tools."""
        data = parse(required(row, "data", str))
        role = label(data, "role") if has_parts else label(row, "type")
        if role not in ("user", "assistant") or data.get("summary") is True:
            fate = LeftOut.BOOKKEEPING if role in ("user", "assistant") else _OTHER_TYPES.get(role or "")
            self.counts[fate or values.unknown(role)] += 1
            return []
        source_id = label(row, "id") or position
        content = self._parts(source_id) if has_parts else data.get("text") or data.get("content")
        text, times = values.joined(values.texts(content)), inner(data, "time")
        at = values.time_of(times, "created") if times else values.time_of(row, "time_created")
        if unkept := turns.unkept_by_blocks(content):
            self.forgot_at.append((unkept, at.timestamp()))
        # A fork gives its copies new ids, and keeps their times to the millisecond.
        key = at.isoformat() if values.if_unique(source_id) else None
        found = []
        if text and not unkept:
            found.append(Said("user" if role == "user" else "agent", text, at, source_id, position, key))
        else:
            self.counts[LeftOut.ASKED_TO_FORGET if text else values.why_wordless(content)] += 1
        if answer := values.joined(map(answers.in_opencode, content if isinstance(content, list) else [])):
            found.append(Said("user", answer, at, f"{source_id} answer", position, key, is_mid_turn=True))
        return found

    def _parts(self, message: str) -> list[Json]:
        rows = map(dict, self.db.execute("SELECT * FROM part WHERE message_id = ?", [message]))
        parts = [parse(required(row, "data", str)) for row in sorted(rows, key=lambda it: str(it.get("id")))]
        return [part for part in parts if not (part.get("synthetic") or part.get("ignored"))]
