"""Honcho's reasoning about a person: its picture of them, and its answer to a question."""

from dataclasses import replace

import anyio

from honcho_mcp.config.errors import Reason, Refusal
from honcho_mcp.journal import entries
from honcho_mcp.memory import searching
from honcho_mcp.memory.connect import connect
from honcho_mcp.memory.searching import Found, Search
from honcho_mcp.model import Entry
from honcho_mcp.results import entry_lines, lines
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import attempt, first_failure, gather, in_thread, result_or
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.sync import remote
from honcho_mcp.text import fence
from honcho_mcp.text.clean import admit_query
from honcho_mcp.upstream.errors import HonchoFailure

_MOST_FACTS = 100
_NOTHING_YET = "Honcho has nothing on the user yet"
_EVIDENCE = 10
_EVIDENCE_BESIDE_ANSWER = 3


async def representation(caller: Caller, where: SessionHints, about: str = "user") -> str:
    scope = await connect(caller, where)
    peer = scope.agent if about == "agent" else scope.identity.user_peer
    observer = scope.observer_of(peer)
    context, listed = None, None
    if scope.honcho and not scope.is_confined:
        asking = attempt(scope.honcho.peer_context(observer, peer), scope.deadline)
        if scope.is_purging:
            listing = attempt(searching.newest_facts(scope, _MOST_FACTS, peer), scope.deadline)
            context, listed = await gather(asking, listing)
        else:
            context = await asking
    picture = result_or(context, None)
    card = [remote.statement(scope, peer, line) for line in (picture and picture.peer_card) or []]
    theirs = remote.representation(scope, picture.representation if picture else None, observer, peer)
    if listed is not None:
        theirs = result_or(listed, [])

    def merged() -> tuple[list[Entry], list[Entry]]:
        with scope.journal.write(scope.owner, durable=False) if theirs else scope.journal.read() as db:
            ours = entries.newest(db, replace(scope.within, kinds=("fact",)), _MOST_FACTS)
            ours = [fact for fact in ours if fact.role == about]
            facts = searching.newest_first(ours, remote.reconcile(db, scope, theirs))[:_MOST_FACTS]
            remote.note_seen(db, scope, facts)
            return remote.reconcile(db, scope, card), facts

    card, facts = await in_thread(merged)
    said = lines.cautions(scope, lines.reader_of(scope.caller), first_failure(context, listed))
    body = [f"- {lines.flat(line.content)}" for line in card] + [
        entry_lines.line(scope, fact) for fact in facts
    ]
    if not body and not said:
        sentences = [f"Nothing known about {peer} yet."]
        if about == "agent" and not scope.settings.agent_observe_me:
            sentences.append("Honcho models an agent only with agentObserveMe on.")
        if scope.is_confined:
            sentences.append(lines.CONFINED)
        return " ".join(sentences)
    if reason := _why_no_reasoning(scope, purging_matters=False):
        said.append(f"{reason}, so these are the saved facts, not Honcho's picture.")
    return "\n".join([*lines.as_notes(said), *([fence.fence("\n".join(body))] if body else [])])


async def chat(caller: Caller, where: SessionHints, query: str, level: str | None = None) -> str:
    """Asks Honcho once: every try costs money."""
    scope = await connect(caller, where)
    question = await in_thread(admit_query, query, scope.settings)
    looking = searching.search(caller, where, Search(question, limit=_EVIDENCE))
    reason = _why_no_reasoning(scope)
    if reason or scope.honcho is None or not question:
        return _evidence(
            await looking,
            reason or ("" if lines.cautions(scope, lines.reader_of(scope.caller)) else _NOTHING_YET),
        )

    deadline = anyio.current_time() + scope.settings.chat_seconds
    found, answer = await gather(looking, attempt(_ask(scope, question, level), deadline))
    if isinstance(answer, HonchoFailure):
        if answer.kind == "too_slow":
            raise Refusal(Reason.CHAT_TOO_SLOW, seconds=scope.settings.chat_seconds)
        return _evidence(replace(found, failure=answer), "")
    if not answer:
        return _evidence(found, _NOTHING_YET)
    # Honcho reasons over new turns only after a delay, so the closest of them go with its answer.
    closest = [entry_lines.line(scope, hit, question) for hit in found.hits[:_EVIDENCE_BESIDE_ANSWER]]
    evidence = ["Closest records:", *closest] if closest else []
    return fence.fence("\n".join(["Honcho's answer:", answer, *evidence]))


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


def _why_no_reasoning(scope: Scope, *, purging_matters: bool = True) -> str:
    if scope.identity.mode == "local":
        return "This is local mode"
    if scope.is_confined:
        return "Only this group's memory may be used here"
    return "Honcho is still purging a forgotten session" if scope.is_purging and purging_matters else ""


def _evidence(found: Found, reason: str) -> str:
    said = lines.cautions(found.scope, lines.reader_of(found.scope.caller), found.failure)
    label = f"{reason}, so there is no reasoned answer." if reason else "There is no reasoned answer."
    if not found.hits:
        return "\n".join(
            [*lines.as_notes(said), f"{label} " + ("No evidence here." if said else "Nothing known.")]
        )
    hits = entry_lines.fenced(found.scope, found.hits, found.query)
    return "\n".join([*lines.as_notes(said), f"{label} The best evidence:", hits])
