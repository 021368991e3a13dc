"""Cleans the journal's files after an erasure, since a database leaves traces of what it deletes."""

import uuid
from contextlib import closing
from functools import partial

import anyio

from honcho_mcp.journal import accounts, erasure
from honcho_mcp.journal.accounts import Account
from honcho_mcp.journal.database import Db, JournalError
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.runtime import Runtime, in_thread

# A scrub that would take longer goes on after the answer.
_WAIT_SECONDS = 2.0
_WAIT_IN_A_TURN_SECONDS = 0.05


def want(db: Db, home: Account, *, whole: bool = False) -> None:
    """Part of the erasing transaction, so that the next process finishes the job if this one is killed.

    `whole` is for a deleted account, and keeps other writers waiting.
    """
    accounts.set_state(db, home.id, scrub=uuid.uuid4().hex)
    if whole:
        accounts.set_state(db, home.id, scrub_whole=True)


async def finish(caller: Caller, home: Account, *, in_turn: bool = False) -> bool:
    """False if traces remain for now. Only a command waits for long, since its process is about to end."""
    runtime = caller.runtime
    is_command = caller.in_person and not runtime.is_server
    patience = _WAIT_IN_A_TURN_SECONDS if in_turn and not caller.in_person else _WAIT_SECONDS
    if (is_command or await _takes_under(runtime, patience)) and await _scrub(runtime, home):
        return True
    runtime.in_background(("scrub", home.id), partial(_keep_trying, runtime, home))
    return False


async def resume(runtime: Runtime, home: Account) -> None:
    """Takes up what an earlier process left. A short scrub is finished even if this one is about to end."""
    if not await runtime.read(partial(_wanted, home=home)):
        return
    if await _takes_under(runtime, _WAIT_SECONDS):
        with anyio.move_on_after(2 * _WAIT_SECONDS, shield=True):
            if await _scrub(runtime, home):
                return
    runtime.in_background(("scrub", home.id), partial(_keep_trying, runtime, home))


async def _takes_under(runtime: Runtime, seconds: float) -> bool:
    return await runtime.read(runtime.journal.backend.seconds_to_scrub) <= seconds


async def _keep_trying(runtime: Runtime, home: Account) -> None:
    pause = runtime.timings.scrub_pause
    await anyio.sleep(pause)
    while not await _scrub(runtime, home):
        await anyio.sleep(pause := min(2 * pause, runtime.timings.longest_scrub_pause))


async def _scrub(runtime: Runtime, home: Account) -> bool:
    """False if traces may remain."""
    try:
        state = await runtime.read(lambda db: accounts.state(db, home.id))
        if state.scrub is None:
            return True
        if not state.scrub_whole:
            await _in_steps(runtime, home)
        elif not await in_thread(erasure.scrub, runtime.journal):
            return False
        return await runtime.write(home.owner, partial(_mark_done, home, state.scrub), durable=False)
    except (JournalError, TimeoutError):
        return False


async def _in_steps(runtime: Runtime, home: Account) -> None:
    with closing(erasure.scrub_in_steps(runtime.journal)) as steps:
        # Another scrub, which this one had to wait for, may have done the work.
        while await runtime.read(partial(_wanted, home=home)):
            if (pause := await in_thread(lambda: next(steps, None))) is None:
                break
            await anyio.sleep(pause)


def _mark_done(home: Account, wanted: str, db: Db) -> bool:
    if is_done := _wanted(db, home) in (wanted, None):
        accounts.set_state(db, home.id, scrub=None, scrub_whole=None)
    return is_done


def _wanted(db: Db, home: Account) -> str | None:
    return accounts.state(db, home.id).scrub
