"""Drains the backlog in the background of any running process."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial

import anyio

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.logs import log_crash
from honcho_mcp.config.settings import Settings
from honcho_mcp.journal import accounts, lanes, outbox
from honcho_mcp.journal.accounts import Account
from honcho_mcp.scope import stores
from honcho_mcp.scope.caller import MachineOwner, Owner
from honcho_mcp.scope.identity import IdentityQuery, asked_workspace
from honcho_mcp.scope.runtime import Runtime, in_thread
from honcho_mcp.sync import adopt, queueing, scrubbing
from honcho_mcp.sync.delivery import LaneDelivery
from honcho_mcp.sync.pull import schedule
from honcho_mcp.sync.routing import Router
from honcho_mcp.sync.writers import Route

# Of each kind, so that a live turn does not queue behind an import that waits for room.
_LANES_PER_ACCOUNT = 4
# Whether each lane is urgent.
_Lanes = dict[str, bool]
_FindOwner = Callable[[str], Owner | None]


def _this_machine(name: str) -> Owner | None:
    return MachineOwner() if name == MachineOwner.name else None


@asynccontextmanager
async def sending(
    runtime: Runtime, find_owner: _FindOwner = _this_machine, *, exit_wait: float | None = None
) -> AsyncIterator[Runtime]:
    """Runs with the sender. On the way out, what is being sent gets `exit_wait` to arrive."""
    async with runtime.running():
        sender = _Sender(runtime, find_owner)
        runtime.in_background("sender", sender.run)
        yield runtime
        seconds = runtime.timings.exit_wait if exit_wait is None else exit_wait
        with anyio.move_on_after(seconds), suppress(UserError):
            await sender.finish()


async def flush(
    runtime: Runtime, seconds: float, *, owner: str = MachineOwner.name, lane: str | None = None
) -> bool:
    """Waits for the sender. True once the owner's backlog, or a lane of it, has only set-aside jobs."""
    runtime.wake()
    give_up = anyio.current_time() + seconds
    # Polls, because another process may be the one that delivers.
    pause = 0.02
    while await runtime.read(lambda db: outbox.is_waiting(db, owner, lane)):
        if anyio.current_time() >= give_up:
            return False
        await anyio.sleep(pause := min(pause * 1.3, 0.5))
    return True


class _Sender:
    def __init__(self, runtime: Runtime, find_owner: _FindOwner) -> None:
        self._runtime = runtime
        self._find_owner = find_owner
        self._timings = runtime.timings
        self._router = Router(runtime)
        self._settling: dict[int, float] = {}
        self._routing: set[int] = set()
        self._active: dict[int, _Lanes] = {}
        self._step_ended = anyio.Event()
        # For each account whose Honcho is refusing: how often it has, and when to try again.
        self._paused: dict[int, tuple[int, float]] = {}

    async def run(self) -> None:
        self._runtime.in_background("warm up", self._warm_up)
        while True:
            wakeup = self._runtime.wakeup.next()
            busy = False
            try:
                busy = await self._dispatch()
            except UserError:
                pass  # The tools report a journal or a config file that cannot be used.
            except Exception as error:
                log_crash("sender crashed", error)
            with anyio.move_on_after(self._timings.busy_poll if busy else self._timings.idle_poll):
                await wakeup.wait()
                await anyio.sleep(self._timings.batch_window)

    async def finish(self) -> None:
        """Delivers what can be delivered now."""
        # Twice, because the first round may only find out whose the waiting turns are.
        for _ in range(2):
            await self._dispatch()
            while self._routing or any(self._active.values()):
                self._step_ended = anyio.Event()
                await self._step_ended.wait()

    async def _warm_up(self) -> None:
        """Finishes what a killed process left, and opens a connection before the first call needs one."""
        owner = await in_thread(self._find_owner, MachineOwner.name)
        if owner is None:
            return
        settings = await in_thread(owner.settings)
        identity = await in_thread(adopt.identify, self._runtime.journal, IdentityQuery(owner, settings))
        await scrubbing.resume(self._runtime, identity.home)
        if identity.link and settings.enabled:
            await stores.verify(self._runtime, owner.name, identity.link, asked_workspace(settings), settings)
        await adopt.release_trusted(self._runtime, owner)

    async def _dispatch(self) -> bool:
        """True if some backlog has a credential to try."""
        backlogs = await in_thread(self._backlogs)
        for owner, choices, account, due in backlogs:
            is_paused = anyio.current_time() < self._paused.get(account.id, (0, 0.0))[1]
            active = self._active.get(account.id, {})
            has_room = any(_may_start(lane, is_urgent, active) for lane, is_urgent in due.items())
            if has_room and not is_paused and account.id not in self._routing:
                self._routing.add(account.id)
                self._runtime.in_background(object(), partial(self._route, owner, choices, account, due))
        return bool(backlogs)

    def _backlogs(self) -> list[tuple[Owner, list[Settings], Account, _Lanes]]:
        with self._runtime.journal.read() as db:
            names = lanes.owners_with_jobs(db)
        found = []
        for owner in filter(None, map(self._find_owner, names)):
            choices = owner.every_settings()
            if any(map(owner.link, choices)):
                with self._runtime.journal.read() as db:
                    for account in accounts.of_owner(db, owner.name):
                        if account.kind in ("honcho", "pending"):
                            due = lanes.due(db, account.id, 3 * _LANES_PER_ACCOUNT)
                            found.append((owner, choices, account, due))
        return found

    async def _route(self, owner: Owner, choices: list[Settings], account: Account, due: _Lanes) -> None:
        try:
            route = await self._router.route(owner, account, choices)
        finally:
            self._routing.discard(account.id)
            self._step_ended.set()
        active = self._active.setdefault(account.id, {})
        for lane, is_urgent in due.items():
            if route and _may_start(lane, is_urgent, active):
                active[lane] = is_urgent
                self._runtime.in_background(object(), partial(self._deliver, route, lane, is_urgent))

    async def _deliver(self, route: Route, lane: str, is_urgent: bool) -> None:
        account_id = route.account.id
        try:
            failure = await LaneDelivery(route, lane, self._settling, is_urgent=is_urgent).run()
        finally:
            del self._active[account_id][lane]
            self._step_ended.set()
        if failure is None:
            self._paused.pop(account_id, None)
            if is_urgent and not lane.startswith("~"):
                schedule.behind_delivery(route)
        elif failure.kind in ("unreachable", "untrusted", "not_signed_in") or failure.status in (
            402,
            429,
            503,
        ):
            # These concern every lane, and a thousand lanes should not each find out.
            refusals, until = self._paused.get(account_id, (0, 0.0))
            if anyio.current_time() >= until:
                rest = self._timings.backoff(refusals + 1, failure.retry_after)
                self._paused[account_id] = refusals + 1, anyio.current_time() + rest
        self._runtime.wake()


def _may_start(lane: str, is_urgent: bool, active: _Lanes) -> bool:
    """Rebuilds are slow and wait for the log, so they must not fill the room of its lane, or of turns."""
    is_rebuild = queueing.is_rebuild_lane
    alike = [it for it in active if (active[it], is_rebuild(it)) == (is_urgent, is_rebuild(lane))]
    return lane not in active and len(alike) < _LANES_PER_ACCOUNT
