"""Honcho's part of a context: the card, derived facts, a session's summary. The last good copy is kept."""

from dataclasses import dataclass, field, replace
from typing import Any

from honcho_mcp.journal import cache, sessions
from honcho_mcp.journal.database import Db
from honcho_mcp.memory import searching
from honcho_mcp.model import Entry
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import gather
from honcho_mcp.sync import remote, session_ids

# Honcho takes the facts out of this before it chooses a summary and messages.
_TOKENS_ASKED = 8_000
_TURNS_KEPT = 24
_SESSIONS_KEPT = 20
_TURN_CHARACTERS_KEPT = 1_000


@dataclass(frozen=True)
class RemoteContext:
    card: list[Entry] = field(default_factory=list)
    facts: list[Entry] = field(default_factory=list)
    summary: str = ""
    turns: list[Entry] = field(default_factory=list)
    taken_at: float = 0.0
    # False when it lacks the session's part, or a later request for it has failed.
    is_reusable: bool = True


async def fetch(scope: Scope, newest: int) -> RemoteContext:
    """One request, or two side by side while a forgotten session is being purged."""
    assert scope.honcho
    user, observer = scope.identity.user_peer, _observer(scope)
    asked: dict[str, Any] = {"tokens": _TOKENS_ASKED, "summary": True}
    if not scope.is_confined:
        asked |= {"peer_target": user, "max_conclusions": newest}
        if observer != user:
            asked["peer_perspective"] = observer

    honcho_id = await scope.read(lambda db: session_ids.present(db, scope.identity.account.id, scope.session))
    taken_at, asking = scope.caller.runtime.clock(), scope.honcho.context(honcho_id, asked)
    if scope.is_purging and not scope.is_confined:
        # A representation does not say which session a fact is from. A list does.
        context, facts = await gather(asking, searching.newest_facts(scope, newest))
    else:
        context = await asking
        facts = remote.representation(scope, context.peer_representation, observer, user)
    card = [remote.statement(scope, user, line) for line in context.peer_card or []]
    turns = [remote.message(scope, item) for item in context.messages[-_TURNS_KEPT:]]
    summary = context.summary.content if context.summary else ""
    return RemoteContext(card, facts[:newest], summary, turns, taken_at)


def without_forgotten(db: Db, scope: Scope, theirs: RemoteContext) -> RemoteContext:
    # A summary may tell of a hidden message.
    rows = sessions.named(db, scope.identity.account_ids, scope.session) if theirs.summary else []
    is_tainted = any(session.hides_messages or session.forgotten_at for session in rows)
    parts = {name: remote.reconcile(db, scope, getattr(theirs, name)) for name in ("card", "facts", "turns")}
    return replace(theirs, summary="" if is_tainted else theirs.summary, **parts)  # type: ignore[arg-type]


def _observer(scope: Scope) -> str:
    return scope.observer_of(scope.identity.user_peer)


def keep(db: Db, scope: Scope, theirs: RemoteContext) -> None:
    """Of a context without what was forgotten, keeps what the journal does not hold anyway."""
    account_id = scope.identity.account.id
    cut = [replace(turn, content=turn.content[:_TURN_CHARACTERS_KEPT]) for turn in theirs.turns]
    turns = [cache.entry_as_json(turn) for turn in cut if not turn.id]
    session = {"summary": theirs.summary, "turns": turns, "at": theirs.taken_at}
    cache.put(db, account_id, "session", {scope.session: session})
    cache.keep_newest(db, account_id, "session", _SESSIONS_KEPT)
    if not scope.is_confined:
        facts = [cache.entry_as_json(fact) for fact in theirs.facts if not fact.id]
        card = list(map(cache.entry_as_json, theirs.card))
        person = {"card": card, "facts": facts, "at": theirs.taken_at}
        cache.put(db, account_id, "person", {_observer(scope): person})


def mark_failed(db: Db, scope: Scope) -> None:
    """So that the next call asks Honcho itself, and reports what is wrong."""
    if part := cache.value(db, scope.identity.account.id, "session", scope.session):
        cache.put(db, scope.identity.account.id, "session", {scope.session: part | {"failed": True}})


def last_good(db: Db, scope: Scope) -> RemoteContext | None:
    account_id = scope.identity.account.id
    session = cache.value(db, account_id, "session", scope.session) or {}
    person = {} if scope.is_confined else cache.value(db, account_id, "person", _observer(scope)) or {}
    if not (session or person):
        return None

    def loaded(part: dict[str, Any], name: str) -> list[Entry]:
        return [cache.entry_from_json(item, account_id) for item in part.get(name, [])]

    card, facts, turns = loaded(person, "card"), loaded(person, "facts"), loaded(session, "turns")
    taken_at = min(part["at"] for part in (session, person) if part)
    is_reusable = bool(session and not session.get("failed") and (person or scope.is_confined))
    return RemoteContext(card, facts, session.get("summary", ""), turns, taken_at, is_reusable)
