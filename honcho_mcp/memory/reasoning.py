"""Honcho's reasoning, beside what the journal holds: a peer's profile, and the answer to a question."""

from dataclasses import dataclass

import anyio

from honcho_mcp.config.errors import Reason, Refusal
from honcho_mcp.journal import entries
from honcho_mcp.journal.database import Db
from honcho_mcp.memory import searching
from honcho_mcp.memory.connect import connect
from honcho_mcp.memory.searching import Found, Search
from honcho_mcp.model import Entry, Within
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import attempt, first_failure, gather, in_thread, result_or
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.sync import remote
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
    context = None
    listed: searching.Replies = ()
    if scope.honcho and not scope.is_confined:
        # A representation does not say which session a fact is from. A list does.
        listing = [searching.newest_facts(scope, _MOST_FACTS, peer)] if scope.is_purging else []
        asking = attempt(scope.honcho.peer_context(observer, peer), scope.deadline)
        context, listed = await gather(asking, scope.ask(*listing))
    picture = result_or(context, None)
    card = [remote.statement(scope, peer, line) for line in (picture and picture.peer_card) or []]
    theirs = remote.representation(scope, picture.representation if picture else None, observer, peer)
    theirs = result_or(listed[0], []) if listed else theirs

    def merged(db: Db) -> Profile:
        ours = entries.newest(db, Within(scope.visibility, ["fact"]), _MOST_FACTS)
        ours = [fact for fact in ours if fact.role == about]
        facts = searching.newest_first(ours, remote.reconcile(db, scope, theirs))[:_MOST_FACTS]
        remote.note_seen(db, scope, facts)
        failure = first_failure(context, *listed)
        return Profile(scope, about, peer, remote.reconcile(db, scope, card), facts, failure)

    return await (scope.write(merged, durable=False) if theirs else scope.read(merged))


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
