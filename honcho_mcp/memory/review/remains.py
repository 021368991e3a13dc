"""What Honcho still holds of what was forgotten, and the person's ways to take it out."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from honcho_mcp.journal import outbox, sessions
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.mirror import rebuilds
from honcho_mcp.memory.connect import connect
from honcho_mcp.memory.dialogues import Dialogue
from honcho_mcp.memory.forget import rebuilding
from honcho_mcp.memory.profile import card
from honcho_mcp.memory.review import conversations
from honcho_mcp.memory.review.conversations import Titled
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import first_failure, gather, result_or
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.sync import queueing
from honcho_mcp.text import ids

if TYPE_CHECKING:
    from honcho_mcp.sync.rebuild.cost import Cost

# Honcho is asked for the cost of each.
_MOST_SESSIONS = 20


class Owed(NamedTuple):
    """As the journal knows it."""

    # Sessions in which a forgotten message is only hidden.
    hiding: list[str]
    # How many deletions Honcho has yet to carry out.
    sessions: int
    facts: int

    def __bool__(self) -> bool:
        return any(self)


@dataclass(frozen=True)
class HidingSession:
    titled: Titled
    # None where Honcho could not be asked.
    cost: "Cost | None"
    # It will be rebuilt without another word from the person.
    is_due: bool


@dataclass(frozen=True)
class Remains:
    owed: Owed
    hiding: list[HidingSession]
    # The card's lines as Honcho has them now, by their digests. None if it was not asked.
    card: dict[str, str] | None = None


def owed(db: Db, scope: Scope) -> Owed:
    own = scope.identity.account_ids
    hiding = {name for account_id in own for name in sessions.hiding(db, account_id)}
    facts = sum(tally.jobs for tally in outbox.tallies(db, own) if tally.action == "delete_fact")
    purging = {session.name for session in scope.forgotten if session.purging}
    return Owed(sorted(hiding - scope.visibility.forgotten), len(purging), facts)


async def find(caller: Caller, session: str | None = None) -> Remains:
    """Everywhere, or only what one session hides."""
    scope = await connect(caller, SessionHints())
    before = await scope.read(lambda db: owed(db, scope))
    names = [name for name in before.hiding if session in (None, name)][:_MOST_SESSIONS]
    observers = [] if session else await card.observers(scope)
    asking = [scope.honcho.card(each, scope.identity.user_peer) for each in observers if scope.honcho]
    costs, cards = await gather(rebuilding.costs(scope, names), scope.ask(*asking))
    failure = first_failure(*cards, scope.failure)
    lines = {ids.digest_of("card", line): line for each in cards for line in result_or(each, [])}

    def read(db: Db) -> Remains:
        # A rebuild may have ended meanwhile.
        now = owed(db, scope)
        hiding = [
            HidingSession(
                conversations.titled(db, scope, Dialogue(name)),
                costs[name],
                _is_due(db, scope, name, costs[name]),
            )
            for name in names
            if name in now.hiding
        ]
        return Remains(now, hiding, lines if asking and not failure else None)

    return await scope.read(read)


def _is_due(db: Db, scope: Scope, session: str, cost: "Cost | None") -> bool:
    account_id = scope.identity.account.id
    jobs = outbox.head(db, account_id, queueing.rebuild_lane(session), _MOST_SESSIONS)
    is_by_default = bool(jobs and cost and not cost.needs_consent)
    is_under_way = any(state.session == session for state in rebuilds.under_way(db, account_id))
    return is_by_default or is_under_way or any(job.payload.get("chosen") for job in jobs)


async def rebuild(caller: Caller, names: Collection[str]) -> bool:
    """Those of them that hide a message, whatever it costs. True if that is done after a short wait."""
    scope = await connect(caller, SessionHints())
    hidden = await scope.read(lambda db: rebuilding.hidden(db, scope))
    chosen = [name for name in hidden.waiting_for_choice + hidden.rebuilding if name in names]
    await rebuilding.rebuild(caller, SessionHints(), chosen, caller.runtime.timings.forget_wait)
    caller.runtime.wake()
    return set(names).isdisjoint((await scope.read(lambda db: owed(db, scope))).hiding)
