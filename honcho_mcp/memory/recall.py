"""Gathers the context for a turn from the journal and Honcho, side by side.

A caller gets the data from `context`, words it with results/turns.py, and hands both to `save`.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import anyio

from honcho_mcp.config import limits
from honcho_mcp.config.errors import UserError
from honcho_mcp.journal import accounts, cache, entries, places
from honcho_mcp.journal.accounts import Bindings
from honcho_mcp.journal.database import Db, JournalError
from honcho_mcp.memory import pins, remote_context, searching
from honcho_mcp.memory.connect import connect
from honcho_mcp.memory.remote_context import RECENT_TURNS, RemoteContext
from honcho_mcp.model import Entry, Within
from honcho_mcp.scope import projects
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import attempt, first_failure, gather, in_thread, result_or
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.search import lexical
from honcho_mcp.search.fusion import fuse
from honcho_mcp.sync import remote
from honcho_mcp.sync.adopt import usual_identity
from honcho_mcp.text.clean import admit_query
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


async def context(
    caller: Caller, where: SessionHints, query: str | None = None, tokens: int | None = None
) -> Recalled:
    """What a model should know before it answers. Creates nothing in Honcho."""
    if tokens is not None and not limits.MIN_CONTEXT_TOKENS <= tokens <= limits.MAX_CONTEXT_TOKENS:
        raise UserError(f"`tokens` must be from {limits.MIN_CONTEXT_TOKENS} to {limits.MAX_CONTEXT_TOKENS}.")
    scope = await connect(caller, where, in_loop=True)
    if not scope.settings.enabled:
        return Recalled(scope, "", 0)
    query = await in_thread(admit_query, query, scope.settings) if query else ""
    asked = Recalled(scope, query, tokens or scope.settings.context_tokens)

    reading = scope.read(lambda db: _from_journal(db, asked))
    if not scope.honcho or scope.settings.recall_mode == "tools":
        answers, local = _Answers(), await reading
    elif query:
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
            remote_context.keep(db, scope, recalled.remote)
        elif recalled.failure:
            remote_context.mark_failed(db, scope)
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
    scope, query = asked.scope, asked.query
    erasure = accounts.state(db, scope.identity.home.id).erasure
    unclear = scope.unclear_sessions(db) if scope.is_confined or scope.is_off else 0
    always = replace(asked, erasure=erasure, unclear_sessions=unclear, pins=pins.stored(db, scope))
    if scope.settings.recall_mode == "tools":
        return always
    all_facts, most = Within(scope.visibility, ["fact"]), asked.tokens // _TOKENS_PER_FACT + 1
    this_session = Within(scope.visibility, ["message"], [scope.session])
    facts = entries.newest(db, all_facts, most)
    position, changes = _since_last_visit(db, scope)
    return replace(
        always,
        facts=facts,
        more_facts=entries.count(db, all_facts) - most if len(facts) == most else 0,
        matches=lexical.find(db, query, scope.within, asked.most_matches, scope.zone) if query else [],
        turns=entries.newest(db, this_session, RECENT_TURNS, whole=False),
        position=position,
        changes=changes,
        remote=(scope.identity.mode == "honcho" and remote_context.last_good(db, scope)) or asked.remote,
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
        attempt(remote_context.fetch(scope, asked.most_new_facts), scope.deadline),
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
    theirs = remote_context.without_forgotten(db, scope, answers.context or local.remote)
    messages = remote.reconcile(db, scope, answers.messages)
    facts = searching.newest_first(local.facts, theirs.facts)
    newest = set(map(remote.sameness, facts[: local.most_new_facts]))
    closest = remote.reconcile(db, scope, answers.facts)
    older = [fact for fact in closest[_MATCHES_IF_NEW:] if remote.sameness(fact) not in newest]
    related = closest[:_MATCHES_IF_NEW] + older
    return replace(
        local,
        facts=facts,
        matches=fuse(local.query, local.matches, remote.alternating(related, messages), local.most_matches),
        turns=searching.newest_first(local.turns, theirs.turns)[:RECENT_TURNS],
        remote=theirs,
        is_fresh=answers.context is not None,
        failure=answers.failure,
    )


async def _refresh(local: Recalled) -> None:
    scope = local.scope
    fetched = await attempt(remote_context.fetch(scope, local.most_new_facts))

    def change(db: Db) -> None:
        if isinstance(fetched, HonchoFailure):
            remote_context.mark_failed(db, scope)
        else:
            remote_context.keep(db, scope, remote_context.without_forgotten(db, scope, fetched))

    await _write(local, change)


async def _write(recalled: Recalled, change: Callable[[Db], None]) -> None:
    def unless_erased(db: Db) -> None:
        if accounts.state(db, recalled.scope.identity.home.id).erasure == recalled.erasure:
            change(db)

    # Shielded, because a hook's process ends as soon as it has its answer.
    with anyio.CancelScope(shield=True), suppress(JournalError):
        await recalled.scope.write(unless_erased, durable=False)
