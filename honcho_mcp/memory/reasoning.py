"""Honcho's reasoning, beside what the journal holds: a peer's profile, and the answer to a question."""

from contextlib import suppress
from dataclasses import dataclass

import anyio

from honcho_mcp.config.errors import Reason, Refusal
from honcho_mcp.journal.database import Db, JournalError
from honcho_mcp.memory import searching
from honcho_mcp.memory.connect import connect
from honcho_mcp.memory.context import honcho_part
from honcho_mcp.memory.searching import Found, Search
from honcho_mcp.model import Entry, Within
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import attempt, first_failure, gather, in_thread, result_or
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.sync import remote
from honcho_mcp.sync.pull import live, profile, rows, schedule
from honcho_mcp.text.clean import admit_query
from honcho_mcp.upstream.errors import HonchoFailure

_MOST_FACTS = 100
_EVIDENCE = 10


@dataclass(frozen=True)
class Profile:
    scope: Scope
    # "user" or "agent", and their peer.
    about: str
    peer: str
    card: list[Entry]
    facts: list[Entry]
    # Why Honcho's part is missing.
    failure: HonchoFailure | None


async def representation(caller: Caller, where: SessionHints, about: str = "user") -> Profile:
    scope = await connect(caller, where)
    peer = scope.agent if about == "agent" else scope.identity.user_peer
    observer = scope.observer_of(peer)
    context, listed = None, None
    if scope.honcho and scope.is_confined:
        listed = await attempt(searching.newest_facts(scope, _MOST_FACTS, peer), scope.deadline)
    elif scope.honcho:
        asking = scope.honcho.peer_context(observer, peer, 2 * profile.FREQUENT)
        listing = searching.newest_facts(scope, _MOST_FACTS, peer)
        context, listed, _ = await gather(
            attempt(asking, scope.deadline), attempt(listing, scope.deadline), live.read_log(scope)
        )
        if about == "user" and not isinstance(context, HonchoFailure):
            with suppress(JournalError):
                await profile.keep(live.puller_of(scope), observer, context)
    schedule.behind_call(scope, has_asked=True)

    def read(db: Db) -> Profile:
        within = Within(scope.visibility, ["fact"], role="agent" if about == "agent" else "user")
        facts = searching.newest_distinct(db, within, _MOST_FACTS)
        if about == "agent":
            # Only the user's card is kept.
            lines = (picture.peer_card if (picture := result_or(context, None)) else None) or []
            card = remote.reconcile(
                db, scope, [rows.cleaned(scope, remote.statement(scope, peer, it)) for it in lines]
            )
            facts = [fact for fact in facts if fact.peer == peer]
        else:
            card, facts = honcho_part.copied(db, scope).card, honcho_part.frequent_facts(db, scope) + facts
        chosen = searching.newest_first(
            list({remote.sameness(it): it for it in facts}.values())[:_MOST_FACTS]
        )
        return Profile(scope, about, peer, card, chosen, first_failure(context, listed))

    return await scope.read(read)


@dataclass(frozen=True)
class ChatAnswer:
    scope: Scope
    evidence: Found
    # None if Honcho could not be asked, knows nothing yet, or failed.
    text: str | None = None
    failure: HonchoFailure | None = None


async def chat(caller: Caller, where: SessionHints, query: str, level: str | None = None) -> ChatAnswer:
    """Asks Honcho once: every try costs money."""
    scope = await connect(caller, where)
    question = await in_thread(admit_query, query, scope.settings)
    looking = searching.search(caller, where, Search(question, limit=_EVIDENCE))
    # Honcho would reason over what a group may not see, or over what was forgotten.
    if scope.honcho is None or scope.is_confined or scope.is_purging or not question:
        return ChatAnswer(scope, await looking)

    deadline = anyio.current_time() + scope.settings.chat_seconds
    found, answer = await gather(looking, attempt(_ask(scope, question, level), deadline))
    if not isinstance(answer, HonchoFailure):
        return ChatAnswer(scope, found, answer)
    if answer.kind == "too_slow":
        raise Refusal(Reason.CHAT_TOO_SLOW, seconds=scope.settings.chat_seconds)
    return ChatAnswer(scope, found, failure=answer)


async def _ask(scope: Scope, question: str, level: str | None) -> str | None:
    assert scope.honcho
    user, settings = scope.identity.user_peer, scope.settings
    observer = scope.observer_of(user)
    # Honcho would create an observer that it does not know.
    if not await scope.honcho.peer(observer):
        return None
    level = level or settings.reasoning_level
    return await scope.honcho.chat(observer, user, question, level, settings.chat_seconds)
