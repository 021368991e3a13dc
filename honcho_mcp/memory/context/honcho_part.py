"""Honcho's part of a context: what the pull has copied, and what a turn must still ask for."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import anyio

from honcho_mcp.journal import accounts, bulk, entries, vector_index
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.mirror import copies, pulls
from honcho_mcp.memory import searching
from honcho_mcp.memory.context.matching import LookUp
from honcho_mcp.model import Entry, Within
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import first_failure, gather, in_thread, result_or
from honcho_mcp.search import indexing
from honcho_mcp.sync import remote
from honcho_mcp.sync.pull import live, rounds, schedule
from honcho_mcp.upstream.errors import HonchoFailure

_CLOSEST_FACTS = 8
# With more than this many entries still to embed, Honcho would find what we miss.
_MOST_UNEMBEDDED = 100
_EMBEDDING_SECONDS = 0.1


@dataclass(frozen=True)
class RemoteContext:
    card: list[Entry] = field(default_factory=list)
    summary: str = ""
    # When Honcho last told of its news. None if it never has.
    taken_at: float | None = None


class Answers(NamedTuple):
    """Honcho's closest facts and messages, and why anything is missing."""

    closest: Sequence[Entry] = ()
    failure: HonchoFailure | None = None


class CopyVersion(NamedTuple):
    last_row: int
    # What else news can change: the place in the log, the card and the frequent facts.
    rest: object


def copied(db: Db, scope: Scope) -> RemoteContext:
    summary = "".join(it.content for it in copies.summaries(db, scope.visibility, scope.session))
    state = pulls.state(db, scope.identity.unheld.account.id)
    return RemoteContext(_card(db, scope), summary, state.news_at or state.profile_at)


def _card(db: Db, scope: Scope) -> list[Entry]:
    observer = scope.observer_of(user := scope.identity.user_peer)
    return copies.of_kind(db, scope.visibility, "card", agent=None if observer == user else observer)


def frequent_facts(db: Db, scope: Scope) -> list[Entry]:
    """Those that Honcho has derived most often, newest first."""
    by_observer = pulls.state(db, scope.identity.unheld.account.id).frequent or {}
    row_ids = by_observer.get(scope.observer_of(scope.identity.user_peer), [])
    return searching.newest_first(entries.admitted(db, Within(scope.visibility, ["fact"]), row_ids))


def is_caught_up(db: Db, scope: Scope) -> bool:
    state = pulls.state(db, scope.identity.unheld.account.id)
    return rounds.is_caught_up(state, scope.settings, scope.caller.runtime.clock())


def is_embedded(db: Db, scope: Scope) -> bool:
    return not vector_index.has_more_waiting(db, scope.identity.account_ids, _MOST_UNEMBEDDED)


def version(db: Db, scope: Scope) -> CopyVersion:
    account_id = scope.identity.unheld.account.id
    card, frequent = _card(db, scope), pulls.state(db, account_id).frequent
    return CopyVersion(bulk.last_id(db), (accounts.state(db, account_id).log_last, card, frequent))


def has_changed(db: Db, scope: Scope, since: CopyVersion) -> bool:
    """By news from Honcho. What other chats have stored meanwhile is no reason to search again."""
    account_id = scope.identity.unheld.account.id
    return version(db, scope).rest != since.rest or copies.has_newer(db, account_id, since.last_row)


async def embed_news(scope: Scope) -> None:
    await in_thread(indexing.catch_up, scope.journal, scope.settings, _EMBEDDING_SECONDS)


def wants_news(scope: Scope, *, names_session: bool, is_caught_up: bool) -> bool:
    """For a first context. A call without a handle always gets one, though its chat may be under way."""
    budget = schedule.budget_of(scope)
    is_old = anyio.current_time() - budget.asked_at >= scope.caller.runtime.timings.news_reuse
    if scope.has_handle:
        return is_old or budget.requests > 0
    return is_old and not (names_session and is_caught_up)


async def ask(
    scope: Scope, look_up: LookUp, *, for_matches: bool, for_news: bool, is_caught_up: bool
) -> Answers:
    """Side by side. What Honcho gives is in the journal by the time that this returns."""
    if scope.honcho is None:
        return Answers()

    async def news() -> HonchoFailure | None:
        if not for_news:
            return None
        budget, now = schedule.budget_of(scope), anyio.current_time()
        budget.asked_at = now
        patience = now + scope.caller.runtime.timings.news_wait
        deadline = min(scope.deadline, patience) if is_caught_up and not for_matches else scope.deadline
        requests, failure = await live.fetch_news(scope, deadline, is_caught_up=is_caught_up)
        budget.add(-requests)
        return failure

    question = " ".join(look_up.texts) if for_matches else ""
    matching = searching.ask_matches(scope, question, scope.within, look_up.most_from_honcho, _CLOSEST_FACTS)
    failure, found = await gather(news(), matching)
    messages, facts = (result_or(each, ()) for each in found)
    return Answers(remote.alternating(facts, messages), first_failure(failure, *found))
