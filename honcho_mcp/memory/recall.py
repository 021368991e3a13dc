"""Gathers the context for a turn from the journal and Honcho, side by side.

A caller gets the data from `context`, words it with results/turns.py, and hands both to `save`.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import anyio

from honcho_mcp.config import limits
from honcho_mcp.config.errors import UserError
from honcho_mcp.journal import accounts, cache, entries, places, sessions
from honcho_mcp.journal.accounts import Bindings
from honcho_mcp.journal.database import Db, JournalError
from honcho_mcp.memory import searching
from honcho_mcp.memory.connect import locate_query, reach
from honcho_mcp.model import Entry, Within
from honcho_mcp.scope import projects
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import attempt, first_failure, gather, in_thread, result_or
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.search import ranking
from honcho_mcp.search.fusion import fuse
from honcho_mcp.search.hits import Hit
from honcho_mcp.search.query import Query, prepare
from honcho_mcp.sync import remote
from honcho_mcp.sync.adopt import usual_identity
from honcho_mcp.upstream.errors import HonchoFailure

_REUSE_SECONDS = 60
_REFRESH_SECONDS = 1
# About what a fact and a match cost, with the other sections' shares.
_TOKENS_PER_FACT = 25
_TOKENS_PER_MATCH = 150
_MOST_FACTS_FROM_HONCHO = 90
_CLOSEST_FACTS = 8
# Honcho's closest facts may be far. Beyond this many, one that is among the newest stays there.
_MATCHES_IF_NEW = 3
_RECENT_TURNS = 12
# Honcho takes the facts out of this before it chooses a summary and messages.
_TOKENS_ASKED = 8_000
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


@dataclass(frozen=True)
class Recalled:
    """Lists are in order of worth: newest first, or best first."""

    scope: Scope
    # As cleaned.
    query: str
    tokens: int
    pins: list[Entry] = field(default_factory=list)
    facts: list[Entry] = field(default_factory=list)
    more_facts: int = 0
    prepared: Query = field(default_factory=lambda: Query(""))
    hits: list[Hit] = field(default_factory=list)
    matches: list[Entry] = field(default_factory=list)
    turns: list[Entry] = field(default_factory=list)
    # Where the project's repository stands if it has moved since the last visit, and how it has.
    position: list[str] | None = None
    changes: list[str] = field(default_factory=list)
    # Honcho's part: its answer if `is_fresh`, or else the last good copy.
    remote: RemoteContext = field(default_factory=lambda: RemoteContext(is_reusable=False))
    is_fresh: bool = False
    failure: HonchoFailure | None = None
    unclear_sessions: int = 0
    # The latest erasure at the time of reading. After another, none of this may be saved.
    erasure: str | None = None

    @property
    def remote_age(self) -> float:
        return abs(self.scope.caller.runtime.clock() - self.remote.taken_at)

    @property
    def most_matches(self) -> int:
        return min(max(self.tokens // _TOKENS_PER_MATCH, 5), limits.SEARCH_HITS)

    @property
    def most_new_facts(self) -> int:
        return min(max(self.tokens // (3 * _TOKENS_PER_FACT), 10), _MOST_FACTS_FROM_HONCHO)


class _Answers(NamedTuple):
    """What Honcho gave, and why the rest is missing."""

    context: RemoteContext | None = None
    messages: Sequence[Entry] = ()
    facts: Sequence[Entry] = ()
    failure: HonchoFailure | None = None


@dataclass(frozen=True)
class Request:
    message: str = ""
    query: str = ""
    tokens: int | None = None
    said: Entry | None = None


def check_tokens(tokens: int | None) -> None:
    if tokens is not None and not limits.MIN_CONTEXT_TOKENS <= tokens <= limits.MAX_CONTEXT_TOKENS:
        raise UserError(f"`tokens` must be from {limits.MIN_CONTEXT_TOKENS} to {limits.MAX_CONTEXT_TOKENS}.")


async def for_chat(scope: Scope, where: SessionHints, asked: Request) -> Recalled:
    where = replace(where, session=scope.handle)
    return await context(scope.caller, where, asked.query or asked.message, asked.tokens)


async def context(
    caller: Caller, where: SessionHints, query: str | None = None, tokens: int | None = None
) -> Recalled:
    """What a model should know before it answers. Creates nothing in Honcho."""
    check_tokens(tokens)
    scope, query = await in_thread(locate_query, caller, where, query, is_turn=True)
    if not scope.settings.enabled:
        return Recalled(scope, "", 0)
    scope = await reach(scope, where)
    asked = Recalled(
        scope, query, tokens or scope.settings.context_tokens, prepared=await prepare(scope, query)
    )

    if scope.identity.mode == "local":
        recalled = await scope.read(lambda db: _from_journal(db, asked))
    elif not scope.honcho or scope.settings.recall_mode == "tools":
        recalled = await scope.read(lambda db: _merged(db, _from_journal(db, asked), _Answers()))
    else:
        reading = scope.read(lambda db: _from_journal(db, asked))
        if query:
            answers, local = await gather(_ask_honcho(asked), reading)
        else:
            answers = await _ask_unless_recent(local := await reading)
        recalled = await scope.read(lambda db: _merged(db, local, answers))
    return await context(caller, where, query, tokens) if await searching.was_merged(scope) else recalled


def save(recalled: Recalled, text: str) -> None:
    """Keeps the text as it was given, and what the next recall can use. No call waits for that."""
    scope, home = recalled.scope, recalled.scope.identity.home.id
    link, binding = scope.identity.link, scope.identity.binding
    source = ((binding and binding.store) or link.fingerprint) if link else ""

    def change(db: Db) -> None:
        cache.put(db, home, "last recall", {source: text})
        if recalled.position and scope.place.project:
            places.save_visit(db, home, scope.place.project, recalled.position)
        if recalled.is_fresh:
            _keep(db, scope, recalled.remote)
        elif recalled.failure:
            _mark_failed(db, scope)
        remote.note_seen(db, scope, [*recalled.facts, *recalled.matches, *recalled.turns])

    if scope.settings.enabled:
        scope.caller.runtime.in_background(object(), lambda: _write(recalled, change))


def last_recall(caller: Caller) -> cache.Cached | None:
    """The exact text last given to a model, unless no credential in use yields the store that it is from."""
    home, in_use = usual_identity(caller).home, caller.owner.fingerprints()
    with caller.journal.read() as db:
        known = Bindings.of_owner(db, caller.owner.name).known
        sources = {"", *in_use, *(each.store for key, each in known.items() if key[0] in in_use)}
        found = [each for source in sources if (each := cache.get(db, home.id, "last recall", source))]
    return max(found, key=lambda each: each.updated_at, default=None)


def _from_journal(db: Db, asked: Recalled) -> Recalled:
    scope = asked.scope
    erasure, pins = accounts.state(db, scope.identity.home.id).erasure, entries.pins(db, scope.visibility)
    unclear = scope.unclear_sessions(db) if scope.is_confined or scope.is_off else 0
    always = replace(asked, erasure=erasure, unclear_sessions=unclear, pins=pins)
    if scope.settings.recall_mode == "tools":
        return always
    all_facts, most = Within(scope.visibility, ["fact"]), asked.tokens // _TOKENS_PER_FACT + 1
    this_session = Within(scope.visibility, ["message"], [scope.session])
    facts = entries.newest(db, all_facts, most)
    hits = ranking.find(db, asked.prepared, scope.within, asked.most_matches, scope.zone)
    position, changes = _since_last_visit(db, scope)
    return replace(
        always,
        facts=facts,
        more_facts=entries.count(db, all_facts) - most if len(facts) == most else 0,
        hits=hits,
        matches=[hit.entry for hit in hits],
        turns=entries.newest(db, this_session, _RECENT_TURNS, whole=False),
        position=position,
        changes=changes,
        remote=(scope.identity.mode == "honcho" and _last_good(db, scope)) or asked.remote,
    )


def _since_last_visit(db: Db, scope: Scope) -> tuple[list[str] | None, list[str]]:
    project = scope.place.project
    if not project or not scope.caller.owner.has_files or scope.is_confined:
        return None, []
    before, now = places.last_visit(db, scope.identity.home.id, project), projects.position(project)
    if not now or now == before:
        return None, []
    return now, projects.changes(project, before, now, scope.settings.redact_patterns) if before else []


async def _ask_honcho(asked: Recalled) -> _Answers:
    scope = asked.scope
    fetched, found = await gather(
        attempt(_fetch(scope, asked.most_new_facts), scope.deadline),
        searching.ask_matches(scope, asked.query, scope.within, asked.most_matches, _CLOSEST_FACTS),
    )
    messages, facts = (result_or(each, ()) for each in found)
    return _Answers(result_or(fetched, None), messages, facts, first_failure(fetched, *found))


async def _ask_unless_recent(local: Recalled) -> _Answers:
    """Without a query, a recent copy of Honcho's part will do, and is refreshed in the background."""
    scope = local.scope
    if not local.remote.is_reusable or local.remote_age >= _REUSE_SECONDS:
        return await _ask_honcho(local)
    if local.remote_age > _REFRESH_SECONDS:
        key = ("refresh", scope.identity.account.id, scope.session)
        scope.caller.runtime.in_background(key, lambda: _refresh(local))
    return _Answers()


def _merged(db: Db, local: Recalled, answers: _Answers) -> Recalled:
    """Adds Honcho's part, less what was forgotten here."""
    scope = local.scope
    theirs = _without_forgotten(db, scope, answers.context or local.remote)
    messages = remote.reconcile(db, scope, answers.messages)
    facts = searching.newest_first(local.facts, theirs.facts)
    newest = set(map(remote.sameness, facts[: local.most_new_facts]))
    closest = remote.reconcile(db, scope, answers.facts)
    older = [fact for fact in closest[_MATCHES_IF_NEW:] if remote.sameness(fact) not in newest]
    related = closest[:_MATCHES_IF_NEW] + older
    judged = ranking.judge(
        db, local.prepared, scope.within, scope.zone, remote.alternating(related, messages)
    )
    matches = [hit.entry for hit in fuse(local.hits, judged, local.most_matches)]
    turns = searching.newest_first(local.turns, theirs.turns)[:_RECENT_TURNS]
    merged = replace(local, facts=facts, matches=matches, turns=turns, remote=theirs)
    return replace(merged, is_fresh=answers.context is not None, failure=answers.failure)


async def _refresh(local: Recalled) -> None:
    scope = local.scope
    fetched = await attempt(_fetch(scope, local.most_new_facts))

    def change(db: Db) -> None:
        if isinstance(fetched, HonchoFailure):
            _mark_failed(db, scope)
        else:
            _keep(db, scope, _without_forgotten(db, scope, fetched))

    await _write(local, change)


async def _write(recalled: Recalled, change: Callable[[Db], None]) -> None:
    def unless_erased(db: Db) -> None:
        if accounts.state(db, recalled.scope.identity.home.id).erasure == recalled.erasure:
            change(db)

    # Shielded, because a hook's process ends as soon as it has its answer.
    with anyio.CancelScope(shield=True), suppress(JournalError):
        await recalled.scope.write(unless_erased, durable=False)


# Honcho's part, and the last good copy of it


async def _fetch(scope: Scope, newest: int) -> RemoteContext:
    """One request, or two side by side while a forgotten session is being purged."""
    assert scope.honcho
    user, observer = scope.identity.user_peer, _observer(scope)
    asked: dict[str, Any] = {"tokens": _TOKENS_ASKED, "summary": True}
    if not scope.is_confined:
        asked |= {"peer_target": user, "max_conclusions": newest}
        if observer != user:
            asked["peer_perspective"] = observer

    taken_at, asking = scope.caller.runtime.clock(), scope.honcho.context(scope.session, asked)
    if scope.is_purging and not scope.is_confined:
        # A representation does not say which session a fact is from. A list does.
        context, facts = await gather(asking, searching.newest_facts(scope, newest))
    else:
        context = await asking
        facts = remote.representation(scope, context.peer_representation, observer, user)
    card = [remote.statement(scope, user, line) for line in context.peer_card or []]
    turns = [remote.message(scope, item) for item in context.messages[-2 * _RECENT_TURNS :]]
    summary = context.summary.content if context.summary else ""
    return RemoteContext(card, facts[:newest], summary, turns, taken_at)


def _without_forgotten(db: Db, scope: Scope, theirs: RemoteContext) -> RemoteContext:
    # A summary may tell of a hidden message.
    rows = sessions.named(db, scope.identity.account_ids, scope.session) if theirs.summary else []
    is_tainted = any(session.hides_messages or session.forgotten_at for session in rows)
    parts = {name: remote.reconcile(db, scope, getattr(theirs, name)) for name in ("card", "facts", "turns")}
    return replace(theirs, summary="" if is_tainted else theirs.summary, **parts)  # type: ignore[arg-type]


def _observer(scope: Scope) -> str:
    return scope.observer_of(scope.identity.user_peer)


def _keep(db: Db, scope: Scope, theirs: RemoteContext) -> None:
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


def _mark_failed(db: Db, scope: Scope) -> None:
    """So that the next call asks Honcho itself, and reports what is wrong."""
    if part := cache.value(db, scope.identity.account.id, "session", scope.session):
        cache.put(db, scope.identity.account.id, "session", {scope.session: part | {"failed": True}})


def _last_good(db: Db, scope: Scope) -> RemoteContext | None:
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
