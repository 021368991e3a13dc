"""The sessions in which Honcho still holds a forgotten message, and the person's choice to rebuild them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import anyio

from honcho_mcp.config.errors import UserError
from honcho_mcp.journal import accounts, outbox, sessions
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.mirror import rebuilds
from honcho_mcp.memory.connect import connect
from honcho_mcp.memory.forget import targets
from honcho_mcp.memory.forget.targets import ForgetTarget
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import attempt, gather, result_or
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.sync import queueing
from honcho_mcp.sync.sender import flush
from honcho_mcp.sync.writers import Route

if TYPE_CHECKING:
    from honcho_mcp.sync.rebuild.cost import Cost

# By session. None where Honcho could not be asked.
Costs = dict[str, "Cost | None"]
_SESSIONS_AT_ONCE = 4
_LISTING_SECONDS = 60
_JOBS_READ = 100


@dataclass(frozen=True)
class Hidden:
    """Sessions with a forgotten message that is only hidden."""

    rebuilding: list[str]
    waiting_for_choice: list[str]


def hidden(db: Db, scope: Scope) -> Hidden:
    account = scope.identity.account
    names = sessions.hiding(db, account.id) if account.is_for_honcho and not scope.objection else []
    names = list(filter(scope.visibility.includes, names))
    busy = {state.session for state in rebuilds.under_way(db, account.id)}
    busy |= {name for name in names if outbox.head(db, account.id, queueing.rebuild_lane(name), 1)}
    return Hidden([name for name in names if name in busy], [name for name in names if name not in busy])


def queue(
    db: Db, scope: Scope, kept: Collection[tuple[int, str]], *, chosen: bool, is_in_flight: bool
) -> None:
    """`kept` are the accounts and sessions in which Honcho may have a message that is being forgotten."""
    for_honcho = {account.id for account in accounts.of_owner(db, scope.owner) if account.is_for_honcho}
    watch, pause = scope.settings.settle_seconds * is_in_flight, scope.caller.runtime.timings.rebuild_pause
    for account_id, session in kept:
        if account_id in for_honcho:
            queueing.rebuild(db, account_id, session, chosen=chosen, watch=watch, pause=pause)


async def costs(
    scope: Scope, names: Sequence[str], doomed: Collection[str] = (), seconds: float = 0
) -> Costs:
    if scope.honcho is None:
        return dict.fromkeys(names)
    from honcho_mcp.sync.rebuild.cost import estimate  # Loads Honcho's types.

    route = Route(scope.caller.runtime, scope.identity.account, scope.honcho, scope.settings)
    deadline, found = anyio.current_time() + (seconds or 2 * scope.settings.recall_seconds), Costs()
    for start in range(0, len(names), _SESSIONS_AT_ONCE):
        some = names[start : start + _SESSIONS_AT_ONCE]
        results = await gather(*(attempt(estimate(route, name, doomed), deadline) for name in some))
        found |= {name: result_or(result, None) for name, result in zip(some, results, strict=True)}
    return found


async def costs_of(target: ForgetTarget) -> Costs:
    """Of the sessions that forgetting it would leave to rebuild."""
    scope = target.scope
    wholly = {whole.dialogue.session for whole in target.wholes if whole.dialogue.chat is None}
    named = [*target.entries, *target.asking, *(entry for whole in target.wholes for entry in whole.entries)]
    messages = [entry for entry in named if entry.kind == "message" and entry.session not in wholly]

    def in_honcho(db: Db) -> set[str]:
        return {it.session or "" for it in messages if targets.in_honcho(db, scope.owner, it) != "no"}

    names = await scope.read(in_honcho) if scope.identity.account.is_for_honcho else ()
    return await costs(scope, sorted(names), {message.public_id for message in messages})


async def choices(caller: Caller, where: SessionHints, named: Sequence[str]) -> tuple[Costs, list[str]]:
    """Of the sessions named, or else of all that hide a message. With those that need no choice any more."""
    scope = await connect(caller, where)
    if not scope.identity.account.is_for_honcho:
        raise UserError("Only sessions in Honcho are rebuilt, and Honcho is not in use here.")
    found = await scope.read(lambda db: hidden(db, scope))
    every = sorted(found.waiting_for_choice + found.rebuilding)
    names = [name.removeprefix(scope.prefix) for name in dict.fromkeys(named)]
    if unknown := [name for name in names if name not in every]:
        raise UserError(f"Nothing was rebuilt: {unknown[0]} is not a session that hides a forgotten message.")
    priced = await costs(scope, names or every, seconds=_LISTING_SECONDS)
    account_id = scope.identity.account.id
    return priced, await scope.read(
        lambda db: [it for it in priced if _is_due(db, account_id, it, priced[it])]
    )


def _is_due(db: Db, account_id: int, name: str, cost: "Cost | None") -> bool:
    """A job that waits may only look, or find that the person must choose."""
    jobs = [job.payload for job in outbox.head(db, account_id, queueing.rebuild_lane(name), _JOBS_READ)]
    is_by_default = cost and not cost.needs_consent and any(not it.get("follows_up") for it in jobs)
    is_chosen = any(it.get("chosen") for it in jobs)
    return bool(is_by_default or is_chosen or rebuilds.of_session(db, account_id, name).claim)


async def rebuild(caller: Caller, where: SessionHints, names: Sequence[str], seconds: float) -> Hidden:
    """Whatever it costs. Returns those of them that are not done after `seconds`."""
    scope = await connect(caller, where)

    def write(db: Db) -> None:
        for name in names:
            queueing.rebuild(db, scope.identity.account.id, name, chosen=True)

    await scope.write(write)
    give_up = anyio.current_time() + (seconds if scope.identity.link else 0)
    for name in names:
        left = give_up - anyio.current_time()
        await flush(caller.runtime, left, owner=scope.owner, lane=queueing.rebuild_lane(name))
    found = await scope.read(lambda db: hidden(db, scope))
    return Hidden(*([name for name in each if name in names] for each in vars(found).values()))
