"""Searches the journal and Honcho side by side, and lists facts from both."""

from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from typing import Any

from honcho_mcp.config import limits
from honcho_mcp.config.errors import Reason, Refusal, UserError
from honcho_mcp.journal import accounts, entries
from honcho_mcp.journal.database import Db, JournalError
from honcho_mcp.memory.connect import connect, locate, reach
from honcho_mcp.model import Entry, Within
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import attempt, first_failure, gather, in_thread, result_or
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.search import lexical
from honcho_mcp.search.fusion import fuse
from honcho_mcp.sync import remote
from honcho_mcp.sync.writers import timestamp
from honcho_mcp.text.clean import admit_query
from honcho_mcp.upstream.errors import HonchoFailure

DEFAULT_HITS = 10
FACTS_PER_PAGE = 25
_HONCHO_PAGE = 100
_LAST_PAGE = 400


@dataclass(frozen=True)
class Found:
    scope: Scope
    hits: list[Entry]
    # As cleaned.
    query: str = ""
    # Why Honcho's part is missing.
    failure: HonchoFailure | None = None
    has_more: bool = False


@dataclass(frozen=True)
class Search:
    query: str
    only_session: bool = False
    limit: int = DEFAULT_HITS
    after: str | None = None
    before: str | None = None
    only_facts: bool = False
    # Otherwise a long hit has only the part that matched.
    whole_text: bool = False


async def search(caller: Caller, where: SessionHints, asked: Search) -> Found:
    if not 1 <= asked.limit <= limits.SEARCH_HITS:
        raise UserError(f"`limit` must be from 1 to {limits.SEARCH_HITS}.")
    scope = await in_thread(locate, caller, where)
    if asked.only_session and not scope.is_placed:
        raise Refusal(Reason.NO_SESSION_TO_SEARCH)
    query = await in_thread(admit_query, asked.query, scope.settings)
    if not query:
        raise Refusal(Reason.EMPTY_QUERY)
    scope = await reach(scope, where)
    within = Within(
        scope.visibility,
        ("fact",) if asked.only_facts else ("message", "fact"),
        [scope.session] if asked.only_session else None,
        _moment("after", asked.after, scope.zone),
        _moment("before", asked.before, scope.zone),
    )
    requests = []
    if scope.honcho and not asked.only_facts:
        requests.append(matching_messages(scope, query, within, asked.limit))
    if scope.honcho and not scope.is_confined:
        requests.append(matching_facts(scope, query, within, asked.limit))

    def here(db: Db) -> list[Entry]:
        return lexical.find(db, query, within, asked.limit, scope.zone)

    local, lists, failure = await _from_both(scope, here, requests)
    if await was_merged(scope):
        return await search(caller, where, asked)
    theirs = [entry for entry in remote.alternating(*lists) if within.admits(entry)]
    hits = fuse(query, local, theirs, asked.limit)
    if asked.whole_text:
        ours = await scope.read(lambda db: entries.by_row_ids(db, scope.visibility, [hit.id for hit in hits]))
        hits = list(filter(within.admits, (ours.get(hit.id, hit) for hit in hits)))
    return Found(scope, await _shown(scope, hits), query, failure)


async def list_facts(caller: Caller, where: SessionHints, query: str | None = None, page: int = 1) -> Found:
    """Newest first, or best first for a query."""
    last_page = limits.SEARCH_HITS // FACTS_PER_PAGE if query else _LAST_PAGE
    if not 1 <= page <= last_page:
        raise Refusal(Reason.NO_SUCH_PAGE, last=last_page)
    end = page * FACTS_PER_PAGE
    if query:
        found = await search(
            caller, where, Search(query, limit=min(end + 1, limits.SEARCH_HITS), only_facts=True)
        )
        return replace(found, hits=found.hits[end - FACTS_PER_PAGE : end], has_more=len(found.hits) > end)

    scope = await connect(caller, where)
    within = replace(scope.within, kinds=("fact",))
    requests = [newest_facts(scope, end + 1)] if scope.honcho and not scope.is_confined else []
    local, lists, failure = await _from_both(scope, lambda db: entries.newest(db, within, end + 1), requests)
    if await was_merged(scope):
        return await list_facts(caller, where, page=page)
    facts = newest_first(local, *lists)
    return Found(scope, await _shown(scope, facts[end - FACTS_PER_PAGE : end]), "", failure, len(facts) > end)


async def was_merged(scope: Scope) -> bool:
    """Whether turns that were waiting have moved to another account, so that a read may have missed them."""
    waiting = {account.id for account in scope.identity.readable if account.kind == "pending"}
    stored = await scope.read(lambda db: accounts.of_owner(db, scope.owner)) if waiting else []
    return not waiting <= {account.id for account in stored}


def newest_first(*lists: list[Entry]) -> list[Entry]:
    """Each once; the first list's copy wins."""
    merged = {remote.sameness(entry): entry for found in reversed(lists) for entry in reversed(found)}
    return sorted(merged.values(), key=lambda entry: (entry.created_at, entry.id), reverse=True)


async def matching_messages(scope: Scope, query: str, within: Within, limit: int) -> list[Entry]:
    assert scope.honcho
    found = await scope.honcho.search(remote.question(query), _filters(within), limit)
    return [remote.message(scope, item) for item in found]


async def matching_facts(scope: Scope, query: str, within: Within, limit: int) -> list[Entry]:
    """Closest first. A representation would give the same facts in order of date."""
    assert scope.honcho
    found = await scope.honcho.query_conclusions(
        remote.question(query), _pair(scope) | _filters(within), limit
    )
    return [remote.conclusion(scope, item) for item in found]


async def newest_facts(scope: Scope, count: int, peer: str | None = None) -> list[Entry]:
    """At least `count` that differ, if Honcho has so many."""
    assert scope.honcho
    facts: list[Entry] = []
    while len({fact.digest for fact in facts}) < count:
        page = await scope.honcho.conclusions(_pair(scope, peer), page=len(facts) // _HONCHO_PAGE + 1)
        facts += [remote.conclusion(scope, item) for item in page]
        if len(page) < _HONCHO_PAGE:
            break
    return facts


def _pair(scope: Scope, peer: str | None = None) -> dict[str, Any]:
    peer = peer or scope.identity.user_peer
    return {"observer_id": scope.observer_of(peer), "observed_id": peer}


def _filters(within: Within) -> dict[str, Any]:
    bounds = {"gte": within.after, "lt": within.before}
    period = {name: timestamp(seconds) for name, seconds in bounds.items() if seconds is not None}
    filters = {"session_id": within.sessions and list(within.sessions), "created_at": period}
    return {name: value for name, value in filters.items() if value}


async def _from_both(
    scope: Scope, here: Callable[[Db], list[Entry]], requests: list[Coroutine[Any, Any, list[Entry]]]
) -> tuple[list[Entry], list[list[Entry]], HonchoFailure | None]:
    def read_here() -> list[Entry]:
        with scope.journal.read() as db:
            return list({remote.sameness(entry): entry for entry in here(db)}.values())

    def reconciled() -> list[list[Entry]]:
        with scope.journal.read() as db:
            return [remote.reconcile(db, scope, result_or(result, [])) for result in results]

    if not requests:
        return await in_thread(read_here), [], scope.failure
    results, local = await gather(
        gather(*(attempt(request, scope.deadline) for request in requests)), in_thread(read_here)
    )
    return local, await in_thread(reconciled), first_failure(*results)


async def _shown(scope: Scope, hits: list[Entry]) -> list[Entry]:
    def note() -> None:
        with suppress(JournalError), scope.journal.write(scope.owner, durable=False) as db:
            remote.note_seen(db, scope, hits)

    if not all(hit.id for hit in hits):
        await in_thread(note)
    return hits


def _moment(name: str, text: str | None, zone: tzinfo) -> float | None:
    if text is None:
        return None
    try:
        moment = datetime.fromisoformat(text.strip())
        seconds = moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
        timestamp(seconds)
    except (ValueError, OverflowError, OSError):
        raise UserError(
            f"`{name}` must be a date such as 2026-03-31, or a time such as 2026-03-31T14:00."
        ) from None
    return seconds
