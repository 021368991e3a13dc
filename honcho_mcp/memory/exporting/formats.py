"""Writes out what the journal holds: as JSON Lines that `import` reads back, or in order for reading."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime

from honcho_mcp.journal import accounts, bulk, entries, places, sessions
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.sessions import Session
from honcho_mcp.memory.exporting.selection import ExportSection, Selection
from honcho_mcp.model import Entry, Visibility, Within
from honcho_mcp.scope import agents
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.session_names import infer_place

# JSON allows these in a string, but some readers end a line at them, and some terminals obey them.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029]")


def json_lines(scope: Scope, selection: Selection) -> Iterator[str]:
    with scope.journal.read() as db:
        for section, account_ids in selection.sections.items():
            audiences = _audiences(db, scope, section, account_ids)
            renamed = agents.renamed(db, scope.identity) if section == ExportSection() else {}
            renamed |= accounts.agent_peers(db, account_ids)
            for entry, question in bulk.with_questions(db, account_ids):
                is_usual_thread = entry.session and entry.thread == infer_place(entry.session).thread
                more = {
                    "workspace": section.workspace,
                    "local": entry.account_id in selection.local,
                    "project": section.project,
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


def in_reading_order(
    scope: Scope, selection: Selection
) -> Iterator[tuple[ExportSection, Session | None, Entry]]:
    """Section by section: its pins, its facts, and each session's messages."""
    with scope.journal.read() as db:
        for section, account_ids in selection.sections.items():
            whole = Visibility.whole(account_ids)
            by_name = {session.name: session for session in sessions.every(db, account_ids)}
            for session, within in (
                (None, Within(whole, ["pin"])),
                (None, Within(whole, ["fact"])),
                *((by_name[name], Within(whole, ["message"], [name])) for name in sorted(by_name)),
            ):
                yield from ((section, session, entry) for page in entries.each(db, within) for entry in page)


def _audiences(
    db: Db, scope: Scope, section: ExportSection, account_ids: list[int]
) -> dict[str | None, dict[str, str | None]]:
    """What each session's name does not say of it. A group is always named, since privacy depends on it."""
    kept = places.every(db, scope.identity.home.id)
    workspace = section.workspace or scope.identity.workspace
    found: dict[str | None, dict[str, str | None]] = {}
    for session in sessions.every(db, account_ids):
        group, place = session.group, kept.get(f"{workspace}/{session.base}") or kept.get(session.base)
        found[session.name] = {
            "group": group.slug if group else None,
            "group_name": group.name if group else None,
            "conversation_id": group.conversation if group else None,
            "session_kind": None if session.kind == infer_place(session.name).kind else session.kind,
            "project": section.project or (place.project if place else None),
        }
    return found
