"""Searches the journal and Honcho side by side, and lists facts from both."""

from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from typing import Any

from honcho_mcp.config import limits
from honcho_mcp.config.errors import Reason, Refusal
from honcho_mcp.journal import accounts, bulk, entries
from honcho_mcp.journal.database import Db
from honcho_mcp.memory.connect import connect, locate_query, reach
from honcho_mcp.model import Entry, Role, Within
from honcho_mcp.scope import project_sessions
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import first_failure, gather, in_thread, result_or
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.search import ranking
from honcho_mcp.search.fusion import fuse
from honcho_mcp.search.hits import Hit
from honcho_mcp.search.query import Query, prepare
from honcho_mcp.search.semantic import Nearness
from honcho_mcp.sync import remote, session_ids
from honcho_mcp.sync.pull import live, schedule
from honcho_mcp.sync.writers import timestamp
from honcho_mcp.upstream.errors import HonchoFailure

DEFAULT_HITS = 10
FACTS_PER_PAGE = 25
_LAST_PAGE = 400

Replies = Sequence[list[Entry] | HonchoFailure]


@dataclass(frozen=True)
class Found:
    scope: Scope
    hits: list[Entry]
    # As cleaned and corrected.
    query: str = ""
    # Why Honcho's part is missing.
    failure: HonchoFailure | None = None
    has_more: bool = False
    # The public ids of the hits that may well be about something else.
    weak: frozenset[str] = frozenset()
    lacks_words: bool = False
    corrections: dict[str, str] = field(default_factory=dict)
    is_of_one_project: bool = False


@dataclass(frozen=True)
class Search:
    query: str
    only_session: bool = False
    limit: int = DEFAULT_HITS
    after: str | None = None
    before: str | None = None
    only_facts: bool = False
    # Only messages of this role; of the call's project; and of its chat, if it names one.
    role: Role | None = None
    only_project: bool = False
    only_chat: bool = False
    # Otherwise a long hit has only the part that matched.
    whole_text: bool = False


async def search(caller: Caller, where: SessionHints, asked: Search) -> Found:
    if not 1 <= asked.limit <= limits.SEARCH_HITS:
        raise Refusal(Reason.LIMIT_OUT_OF_RANGE, most=limits.SEARCH_HITS)
    scope, query = await in_thread(locate_query, caller, where, asked.query)
    if asked.only_session and not scope.is_placed:
        raise Refusal(Reason.NO_SESSION_TO_SEARCH)
    if not query:
        raise Refusal(Reason.EMPTY_QUERY)
    scope = await reach(scope, where)
    project = where.project if asked.only_project else None
    of_project = await in_thread(project_sessions.of_project, scope, project) if project else None
    within = Within(
        scope.visibility,
        ("fact",) if asked.only_facts else ("message",) if asked.role else ("message", "fact"),
        [scope.session] if asked.only_session else of_project,
        moment("after", asked.after, scope.zone),
        moment("before", asked.before, scope.zone),
        chat=where.chat if asked.only_chat else None,
        role=asked.role,
    )
    (meant, ranked, failure), _ = await gather(
        matches(scope, query, within, asked.limit), live.read_log(scope)
    )
    # Honcho may just have told that one was forgotten elsewhere.
    kept = await scope.read(lambda db: entries.among(db, within, [hit.entry.id for hit in ranked]))
    ranked = [hit for hit in ranked if hit.entry.id in kept]
    schedule.behind_call(scope, has_asked=True)
    if await was_merged(scope):
        return await search(caller, where, asked)
    hits = [hit.entry for hit in ranked]
    if asked.whole_text:
        ours = await scope.read(lambda db: entries.by_row_ids(db, scope.visibility, [hit.id for hit in hits]))
        hits = list(filter(within.admits, (ours[hit.id] for hit in hits if hit.id in ours)))
    weak = frozenset(hit.entry.public_id for hit in ranked if hit.is_weak)
    lacks_words = not any(hit.holds_words for hit in ranked)
    found = Found(scope, hits, meant.text, failure, corrections=meant.corrections)
    is_of_one_project = of_project is not None and not asked.only_session
    return replace(found, weak=weak, lacks_words=lacks_words, is_of_one_project=is_of_one_project)


async def matches(
    scope: Scope, text: str, within: Within, limit: int
) -> tuple[Query, list[Hit], HonchoFailure | None]:
    async def search_here() -> tuple[Query, int, list[Hit]]:
        query = await prepare(scope, text)
        return query, await scope.read(bulk.last_id), await ranking.search(scope, query, within, limit)

    there = ask_matches(scope, text, within, limit if "message" in within.kinds else 0, limit)
    (query, last_id, ours), replies = await gather(search_here(), there)
    theirs = list(filter(within.admits, remote.alternating(*(result_or(it, []) for it in replies))))
    each_once = list({remote.sameness(hit.entry): hit for hit in ours}.values())
    # Honcho may hold a fact several times.
    first = {remote.sameness(entry): entry for entry in (*theirs[::-1], *(hit.entry for hit in each_once))}
    theirs = [first[same] for same in dict.fromkeys(map(remote.sameness, theirs))]
    held = [entry.id for entry in theirs if entry.id <= last_id]
    ranked = await scope.read(lambda db: _understood(db, query, within, held)) if held else set()
    hits = fuse(each_once, await ranking.judged(scope, query, within, theirs), limit, ranked)
    return query, hits, first_failure(*replies, scope.failure)


def _understood(db: Db, query: Query, within: Within, row_ids: list[int]) -> set[int]:
    """Those whose meaning our model can compare with the query's."""
    nearness = Nearness(db, within, query.meaning)
    nearness.load(row_ids)
    return {each for each in row_ids if nearness.closeness(each) is not None}


async def list_facts(caller: Caller, where: SessionHints, query: str | None = None, page: int = 1) -> Found:
    """Newest first, or best first for a query."""
    last_page = limits.SEARCH_HITS // FACTS_PER_PAGE if query else _LAST_PAGE
    if not 1 <= page <= last_page:
        raise Refusal(Reason.NO_SUCH_PAGE, last=last_page)
    end = page * FACTS_PER_PAGE
    if query:
        limit = min(end + 1, limits.SEARCH_HITS)
        found = await search(caller, where, Search(query, limit=limit, only_facts=True))
        return replace(found, hits=found.hits[end - FACTS_PER_PAGE : end], has_more=len(found.hits) > end)

    scope = await connect(caller, where)
    listing = [newest_facts(scope, end + 1)] if scope.honcho else []
    replies, _ = await gather(scope.ask(*listing), live.read_log(scope))
    failure = first_failure(*replies, scope.failure)
    facts = await scope.read(lambda db: newest_distinct(db, Within(scope.visibility, ["fact"]), end + 1))
    schedule.behind_call(scope, has_asked=True)
    if await was_merged(scope):
        return await list_facts(caller, where, page=page)
    return Found(scope, facts[end - FACTS_PER_PAGE : end], "", failure, len(facts) > end)


async def was_merged(scope: Scope) -> bool:
    """Whether turns that were waiting have moved to another account, so that a read may have missed them."""
    waiting = {account.id for account in scope.identity.readable if account.kind == "pending"}
    return bool(waiting and waiting.difference(await scope.read(lambda db: accounts.ids_of(db, scope.owner))))


def newest_distinct(db: Db, within: Within, count: int) -> list[Entry]:
    """At least `count` facts that differ, if there are so many."""
    found: list[Entry] = []
    while True:
        found += (page := entries.newest(db, within, count, skip=len(found)))
        if len(distinct := newest_first(found)) >= count or len(page) < count:
            return distinct


def newest_first(*lists: list[Entry]) -> list[Entry]:
    """Each once; the first list's copy wins."""
    merged = {remote.sameness(entry): entry for found in reversed(lists) for entry in reversed(found)}
    return sorted(merged.values(), key=lambda entry: (entry.created_at, entry.id), reverse=True)


async def ask_matches(scope: Scope, query: str, within: Within, messages: int, facts: int) -> Replies:
    """Honcho's closest messages and facts, at most so many. A representation would give facts by date."""
    honcho, question, filters = scope.honcho, remote.question(query), _filters(within)
    if honcho is None or not query:
        return [], []
    if names := within.sessions:
        account_id = scope.identity.account.id
        filters["session_id"] = await scope.read(lambda db: session_ids.every(db, account_id, names))

    async def closest_messages() -> list[Entry]:
        found = await honcho.search(question, filters | _by_role(scope, within), messages) if messages else []
        return await live.hits(scope, found)

    async def closest_facts() -> list[Entry]:
        of_user = _pair(scope) | filters
        is_wanted = "fact" in within.kinds
        found = await honcho.query_conclusions(question, of_user, facts) if is_wanted else []
        return await live.facts(scope, found)

    return await scope.ask(closest_messages(), closest_facts())


async def newest_facts(scope: Scope, count: int, peer: str | None = None) -> None:
    """Copies at least `count` that differ and are visible, if Honcho has so many."""
    assert scope.honcho
    filters, digests = _pair(scope, peer), set[str]()
    if (names := scope.visibility.sessions) is not None:
        filters["session_id"] = await scope.read(
            lambda db: session_ids.every(db, scope.identity.account.id, names)
        )
    if names == ():
        return
    async with aclosing(scope.honcho.conclusion_pages(filters)) as pages:
        async for page in pages:
            digests |= {fact.digest for fact in await live.facts(scope, page)}
            if len(digests) >= count:
                break


def _pair(scope: Scope, peer: str | None = None) -> dict[str, Any]:
    peer = peer or scope.identity.user_peer
    return {"observer_id": scope.observer_of(peer), "observed_id": peer}


def _filters(within: Within) -> dict[str, Any]:
    bounds = {"gte": within.after, "lt": within.before}
    period = {name: timestamp(seconds) for name, seconds in bounds.items() if seconds is not None}
    return {"created_at": period} if period else {}


def _by_role(scope: Scope, within: Within) -> dict[str, Any]:
    """Honcho knows no roles, so agents and guests are told apart afterwards."""
    user = scope.identity.user_peer
    return {"peer_id": user if within.role == "user" else {"ne": user}} if within.role else {}


def moment(name: str, text: str | None, zone: tzinfo) -> float | None:
    if text is None:
        return None
    try:
        given = datetime.fromisoformat(text.strip())
        seconds = given.replace(tzinfo=given.tzinfo or zone).timestamp()
        timestamp(seconds)
    except (ValueError, OverflowError, OSError):
        raise Refusal(Reason.NOT_A_DATE, argument=name) from None
    return seconds
