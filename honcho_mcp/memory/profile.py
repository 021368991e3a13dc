"""What is known of the user or the agent: Honcho's card and facts, and the facts that are saved here."""

from dataclasses import dataclass, replace

from honcho_mcp.journal import entries
from honcho_mcp.memory import searching
from honcho_mcp.memory.connect import connect
from honcho_mcp.model import Entry
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import attempt, first_failure, gather, in_thread, result_or
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.sync import remote
from honcho_mcp.upstream.errors import HonchoFailure

_MOST_FACTS = 100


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

    return Profile(scope, about, peer, *await in_thread(merged), first_failure(context, listed))
