"""Honcho's reasoned answer to a question about the user, with the closest records."""

from dataclasses import dataclass

import anyio

from honcho_mcp.config.errors import Reason, Refusal
from honcho_mcp.memory import searching
from honcho_mcp.memory.connect import connect
from honcho_mcp.memory.searching import Found, Search
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import attempt, gather, in_thread
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.text.clean import admit_query
from honcho_mcp.upstream.errors import HonchoFailure

_EVIDENCE = 10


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
    return await scope.honcho.chat(
        observer, user, question, level or settings.reasoning_level, settings.chat_seconds
    )
