"""Writes out what the journal holds: as JSON Lines that `import` reads back, or as Markdown."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime

from honcho_mcp.journal import accounts, bulk, entries, places, sessions
from honcho_mcp.journal.statements import Db
from honcho_mcp.memory.exporting.selection import Section, Selection
from honcho_mcp.model import Entry, Visibility, Within
from honcho_mcp.results import entry_lines, lines
from honcho_mcp.scope import agents, groups
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.session_names import infer_place

_LINE_BREAK = re.compile(r"\r\n|[\r\n]")
# JSON allows these in a string, but some readers end a line at them, and some terminals obey them.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029]")


def json_lines(scope: Scope, held: Selection) -> Iterator[str]:
    with scope.journal.read() as db:
        for shelf, account_ids in held.shelves.items():
            audiences = _audiences(db, scope, shelf, account_ids)
            renamed = agents.renamed(db, scope.identity) if shelf == Section() else {}
            renamed |= accounts.agent_peers(db, account_ids)
            for entry, question in bulk.with_questions(db, account_ids):
                is_usual_thread = entry.session and entry.thread == infer_place(entry.session).thread
                more = {
                    "workspace": shelf.workspace,
                    "local": entry.account_id in held.local,
                    "project": shelf.project,
                    **audiences.get(entry.session, {}),
                    "agent": entry.agent,
                    "agent_names": [name for name, peer in renamed.items() if peer == entry.agent != name],
                    "reply_to": question,
                    "thread": None if is_usual_thread else entry.thread,
                    "metadata": entry.metadata,
                }
                text = json.dumps(
                    essentials(entry) | {k: v for k, v in more.items() if v}, ensure_ascii=False
                )
                yield _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + "\n"


def essentials(entry: Entry) -> dict[str, object]:
    return {
        "kind": entry.kind,
        "id": entry.public_id,
        "source_id": entry.source_id,
        "session": entry.session,
        "peer": entry.peer,
        "role": entry.role,
        "content": entry.content,
        "created_at": datetime.fromtimestamp(entry.created_at, UTC).isoformat(),
    }


def markdown(scope: Scope, held: Selection) -> Iterator[str]:
    """Everything that was said is quoted, so that it cannot pose as a heading or as another speaker."""
    with scope.journal.read() as db:
        for shelf, account_ids in held.shelves.items():
            whole = Visibility.whole(account_ids)
            if shelf == Section():
                yield f"# Memory of workspace {scope.identity.workspace}\n"
            elif not entries.count(db, Within(whole, ["message", "fact", "pin"])):
                continue
            elif shelf.project:
                yield f"\n# Waiting for trust in {lines.flat(shelf.project)}\n"
            else:
                yield f"\n# Memory of workspace {shelf.workspace}\n"
            yield from _section(db, scope, "Pins", Within(whole, ["pin"]))
            yield from _section(db, scope, "Facts", Within(whole, ["fact"]))
            of_groups = {session.name: session.group for session in sessions.every(db, account_ids)}
            for name, group in sorted(of_groups.items()):
                heading = f"Session {name}" + (
                    f" (group {lines.flat(groups.written(group))})" if group else ""
                )
                yield from _section(db, scope, heading, Within(whole, ["message"], [name]))


def _section(db: Db, scope: Scope, heading: str, within: Within) -> Iterator[str]:
    zone = scope.zone
    for number, page in enumerate(entries.each(db, within)):
        if number == 0:
            yield f"\n## {heading}\n"
        for entry in page:
            when = datetime.fromtimestamp(entry.created_at, zone)
            quoted = "\n".join(f"> {line}".rstrip() for line in _LINE_BREAK.split(entry.content))
            yield f"\n**{entry_lines.speaker(scope, entry)}**, {when:%Y-%m-%d %H:%M} `{entry.public_id}`\n"
            yield f"\n{quoted}\n"


def _audiences(
    db: Db, scope: Scope, shelf: Section, account_ids: list[int]
) -> dict[str | None, dict[str, str | None]]:
    """What each session's name does not say of it. A group is always named, since privacy depends on it."""
    kept = places.every(db, scope.identity.home.id)
    workspace = shelf.workspace or scope.identity.workspace
    found: dict[str | None, dict[str, str | None]] = {}
    for session in sessions.every(db, account_ids):
        group, place = session.group, kept.get(f"{workspace}/{session.base}") or kept.get(session.base)
        found[session.name] = {
            "group": group.slug if group else None,
            "group_name": group.name if group else None,
            "conversation_id": group.conversation if group else None,
            "session_kind": None if session.kind == infer_place(session.name).kind else session.kind,
            "project": shelf.project or (place.project if place else None),
        }
    return found
