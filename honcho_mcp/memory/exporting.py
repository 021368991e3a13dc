"""Writes out what the journal holds: as JSON Lines that `import` reads back, or in order for reading."""

import json
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from honcho_mcp.journal import accounts, bulk, entries, places, sessions
from honcho_mcp.journal.accounts import Account, Bindings
from honcho_mcp.journal.database import Db, Journal
from honcho_mcp.journal.integrity.salvage import Loss, salvage
from honcho_mcp.journal.sessions import Session
from honcho_mcp.model import Entry, Kind, Visibility, Within
from honcho_mcp.scope import agents
from honcho_mcp.scope.identity import ANY_USER, user_of
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import Runtime
from honcho_mcp.scope.session_names import infer_place
from honcho_mcp.sync.writers import timestamp
from honcho_mcp.text import ids

# JSON allows these in a string, but some readers end a line at them, and some terminals obey them.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029]")


_LISTED: tuple[Kind, ...] = ("pin", "card", "fact", "summary")


@dataclass(frozen=True)
class ExportSection:
    """Where entries lie. The default is the workspace in use."""

    workspace: str | None = None
    # The project whose policy file they wait for.
    project: str | None = None


PlacedEntry = tuple[ExportSection, Session | None, Entry]


@dataclass(frozen=True)
class Selection:
    sections: dict[ExportSection, list[int]]
    # Accounts that are kept from Honcho although it is in use.
    local: set[int]
    # How many entries another sign-in or another user has, by workspace.
    left_out: Counter[str]

    @property
    def account_ids(self) -> list[int]:
        return [account_id for section in self.sections.values() for account_id in section]


def select(scope: Scope, *, everywhere: bool, any_store: bool = False) -> Selection:
    """All that is the person's, or only what `scope` reads.

    A store needs a credential that yields it, unless `any_store` says that the record of those may be lost.
    """
    identity = scope.identity
    sections: defaultdict[ExportSection, list[int]] = defaultdict(list, {ExportSection(): []})
    left_out: Counter[str] = Counter()
    with scope.journal.read() as db:
        owned = [account for account in accounts.of_owner(db, scope.owner) if account.kind != "home"]
        is_theirs = _ownership(db, scope, any_store)
        for account in owned:
            if account.kind == "held" and (everywhere or account in identity.readable):
                sections[ExportSection(project=account.folders[0])].append(account.id)
            elif account in identity.readable:
                sections[ExportSection()].append(account.id)
            elif everywhere and is_theirs(account):
                is_usual = account.workspace in ("", identity.workspace)
                sections[ExportSection(None if is_usual else account.workspace)].append(account.id)
            elif everywhere:
                count = entries.count(db, Within(Visibility.whole([account.id]), ["message", "fact", "pin"]))
                left_out[account.workspace or identity.workspace] += count
    uses_honcho = identity.mode == "honcho"
    local = {account.id for account in owned if uses_honcho and "local" in (account.kind, account.store)}
    return Selection(dict(sections), local, +left_out)


def _ownership(db: Db, scope: Scope, any_store: bool) -> Callable[[Account], bool]:
    """Tells whether an account is of a user, a store and a credential that are in use here."""
    choices, keys = scope.caller.owner.every_settings(), scope.caller.owner.fingerprints()
    bindings = [each for (key, _), each in Bindings.of_owner(db, scope.owner).known.items() if key in keys]
    named = {user_of(settings, binding) for settings in choices for binding in (None, *bindings)}
    users = {user.lower() for user in named if user}
    return lambda account: (
        (not users or account.user_peer.lower() in ("", ANY_USER, *users))
        and (any_store or account.store in ("", *(binding.store for binding in bindings)))
        and account.claim in ("", *keys)
    )


def json_lines(scope: Scope, selection: Selection) -> Iterator[str]:
    with scope.journal.read() as db:
        stores = {account.id: account.store for account in accounts.of_owner(db, scope.owner)}
        for section, account_ids in selection.sections.items():
            yield from map(_line, _tombstones(db, selection, section))
            audiences = _audiences(db, scope, section, account_ids)
            renamed = agents.renamed(db, scope.identity) if section == ExportSection() else {}
            renamed |= accounts.agent_peers(db, account_ids)
            for entry, question in bulk.with_questions(db, Visibility.whole(account_ids)):
                is_usual_thread = entry.session and entry.thread == infer_place(entry.session).thread
                more = {
                    **_whereabouts(selection, section, entry.account_id),
                    **audiences.get(entry.session or "", {}),
                    "agent": entry.agent,
                    "agent_names": [name for name, peer in renamed.items() if peer == entry.agent != name],
                    "reply_to": question,
                    "thread": None if is_usual_thread else entry.thread,
                    "chat": entry.chat,
                    "metadata": entry.metadata,
                    "pulled_from": entry.origin == "honcho" and ids.short_hash(stores[entry.account_id]),
                    "honcho_id": entry.origin == "honcho" and entry.remote_id,
                }
                record = essentials(entry) | {key: value for key, value in more.items() if value}
                if entry.kind == "fact" and (entry.project or "project" in record):
                    # Without it, an import labels a fact with its session's project.
                    record["project_key"] = entry.project
                yield _line(record)


def _line(record: dict[str, object]) -> str:
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(record, ensure_ascii=False)) + "\n"


def _whereabouts(selection: Selection, section: ExportSection, account_id: int) -> dict[str, object]:
    return {
        "workspace": section.workspace,
        "local": account_id in selection.local,
        "project": section.project,
    }


def _tombstones(db: Db, selection: Selection, section: ExportSection) -> Iterator[dict[str, object]]:
    """Ids and times only: a digest would let anyone test a guess at the text."""

    def line(
        of: str, identifier: str, account_id: int, at: float | None, **more: object
    ) -> dict[str, object]:
        more |= _whereabouts(selection, section, account_id)
        record = {
            "kind": "tombstone",
            "of": of,
            "id": identifier,
            "content": "",
            "forgotten_at": timestamp(at or 0),
        }
        return {**record, **{key: value for key, value in more.items() if value}}

    account_ids = selection.sections[section]
    for session in sessions.forgotten(db, account_ids):
        yield line("session", session.name, session.account_id, session.forgotten_at)
    for gone in bulk.tombstones(db, Visibility.whole(account_ids)):
        if gone.kind in ("message", "fact", "pin"):
            yield line(
                gone.kind, gone.public_id, gone.account_id, gone.forgotten_at, honcho_id=gone.remote_id
            )


def essentials(entry: Entry) -> dict[str, object]:
    return {
        "kind": entry.kind,
        "id": entry.public_id,
        "source_id": entry.source_id,
        "session": entry.session,
        "peer": entry.peer,
        "role": entry.role,
        "content": entry.content,
        "created_at": timestamp(entry.created_at),
    } | ({"core": True} if entry.core else {})


def in_reading_order(scope: Scope, selection: Selection) -> Iterator[PlacedEntry]:
    """Section by section: its pins, card, facts and summaries, and each session's messages."""
    with scope.journal.read() as db:
        for section, account_ids in selection.sections.items():
            whole = Visibility.whole(account_ids)
            by_name = {session.name: session for session in sessions.every(db, account_ids)}
            chats = [(by_name[name], Within(whole, ["message"], [name])) for name in sorted(by_name)]
            for session, within in [*((None, Within(whole, [kind])) for kind in _LISTED), *chats]:
                yield from ((section, session, entry) for page in entries.each(db, within) for entry in page)


def _audiences(db: Db, scope: Scope, section: ExportSection, account_ids: list[int]) -> dict[str, Any]:
    """What each session's name does not say of it. A group is always named, since privacy depends on it."""
    kept = places.every(db, scope.identity.home.id)
    workspace = section.workspace or scope.identity.workspace
    found = {}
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


@contextmanager
def readable_journal(runtime: Runtime) -> Iterator[Loss | None]:
    """Meanwhile, a damaged journal is replaced by a copy of all that is left of it. None if it is whole."""
    own = runtime.journal
    with closing(own):
        if not own.faults():
            yield None
            return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "journal.db")
        loss = salvage(Path(own.backend.name), path)
        with closing(Journal(path, runtime.clock)) as copy:
            with copy.write("", durable=False) as db:
                for account_id, name in bulk.unlisted_sessions(db):
                    sessions.ensure(db, infer_place(name).session_row(account_id, name))
            runtime.journal = copy
            try:
                yield loss
            finally:
                runtime.journal = own
