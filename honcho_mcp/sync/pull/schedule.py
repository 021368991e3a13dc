"""Decides when a server pulls: only behind a call, and within a few requests for each."""

import time
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

import anyio

from honcho_mcp.journal import accounts
from honcho_mcp.journal.accounts import Account
from honcho_mcp.journal.mirror import pulls
from honcho_mcp.scope.identity import Identity
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import PullBudget, Runtime, in_thread
from honcho_mcp.sync.pull import rounds, sweep
from honcho_mcp.sync.pull.puller import Puller
from honcho_mcp.sync.routing import Router
from honcho_mcp.sync.writers import Route
from honcho_mcp.upstream.errors import HonchoFailure

# What a call adds to the budget, in requests. One that has searched Honcho has spent most of its share.
_SHARE, _SHARE_AFTER_ASKING = 2.0, 0.75
_ROUND = 4
_CALL_SECONDS = 60
_Routing = Callable[[], Awaitable[Route | None]]


def budget_of(scope: Scope) -> PullBudget:
    return scope.caller.runtime.pull_budgets[scope.identity.unheld.account.id]


def behind_call(scope: Scope, *, has_asked: bool = False) -> None:
    """Starts a round if one is due. In a process that is about to end, it does nothing."""
    identity = scope.identity.unheld
    runtime, owner = scope.caller.runtime, scope.caller.owner

    async def routing() -> Route | None:
        # The copy serves every project, so one's own settings count only where it has its own workspace.
        choices = [await in_thread(owner.settings), scope.settings]
        is_usual = choices[0].workspace == scope.settings.workspace
        return await Router(runtime).route(owner, identity.account, choices if is_usual else choices[1:])

    if identity.link and not identity.erasing and scope.settings.enabled:
        _start(runtime, identity.account, routing, [scope.agent], has_asked=has_asked)


def behind_delivery(route: Route) -> None:
    """A server that has had no call of late is sending what a hook recorded, which was a turn too."""

    async def routing() -> Route:
        return route

    if time.monotonic() - route.runtime.called_at > _CALL_SECONDS:
        _start(route.runtime, route.account, routing, (), has_asked=False)


def _start(
    runtime: Runtime, account: Account, routing: _Routing, agents: Sequence[str], *, has_asked: bool
) -> None:
    if not (runtime.is_server and account.kind == "honcho" and account.user_peer):
        return
    budget = runtime.pull_budgets[account.id]

    async def pull() -> None:
        rest = runtime.timings.longest_backoff
        try:
            await runtime.give_way()
            route = await routing()
            if route and (home := await runtime.read(lambda db: accounts.home(db, account.owner))):
                identity = Identity("honcho", account.workspace, account.user_peer, home, account, (account,))
                await _pull(Puller(route, identity), budget, agents, has_asked=has_asked)
                rest = runtime.timings.pull_pause
        except HonchoFailure as failure:
            rest = max(rest, runtime.timings.backoff(1, failure.retry_after))
        finally:
            budget.rest_until = anyio.current_time() + rest

    budget.add(_SHARE_AFTER_ASKING if has_asked else _SHARE)
    if anyio.current_time() >= budget.rest_until:
        runtime.in_background(("pull", account.id), pull)


async def _pull(unleased: Puller, budget: PullBudget, agents: Sequence[str], *, has_asked: bool) -> None:
    state, now = await unleased.state(), unleased.runtime.clock()
    is_caught_up = rounds.is_caught_up(state, unleased.settings, now)
    wants_news = not is_caught_up or budget.requests >= _ROUND
    if not wants_news and not await unleased.read(partial(pulls.unfinished, limit=1)):
        # What was forgotten elsewhere matters most, and costs one request.
        if budget.requests > 0 and not has_asked:
            budget.add(-1)
            await rounds.read_log(unleased)
        return
    async with rounds.leased(unleased.route, unleased.identity) as puller:
        if puller is None:
            return
        try:
            if wants_news:
                await rounds.read_news(puller, agents)
            if wants_news and is_caught_up:
                await sweep.step(puller)
            await rounds.read_unfinished(puller)
        finally:
            budget.add(-puller.requests * is_caught_up)
