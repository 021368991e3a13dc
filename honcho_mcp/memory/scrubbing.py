"""Rewrites the journal's files after an erasure, since a database leaves traces of what it deletes."""

import uuid
from functools import partial

import anyio

from honcho_mcp.journal import notes
from honcho_mcp.journal.accounts import Account
from honcho_mcp.journal.database import Journal, JournalError
from honcho_mcp.journal.statements import Db
from honcho_mcp.memory.hub import Caller, in_thread

_NOTE = "scrub pending"


def want(db: Db, home: Account) -> None:
    """Part of the erasing transaction, so that the next process finishes the job if this one is killed."""
    notes.put(db, home.id, _NOTE, uuid.uuid4().hex)


async def finish(caller: Caller, home: Account) -> str:
    """Returns what to add to the result if traces remain for now. A model is not kept waiting for long."""
    journal = caller.journal
    is_worth_waiting = caller.in_person or journal.backend.scrubs_quickly()
    if is_worth_waiting and await in_thread(scrub, journal, home):
        return ""
    caller.hub.behind(
        ("scrub", home.id), partial(_keep_trying, journal, home, caller.hub.timings.scrub_pause)
    )
    return " Its last traces leave the journal's files shortly, or else at the next start."


async def _keep_trying(journal: Journal, home: Account, pause: float) -> None:
    await anyio.sleep(pause)
    while not await in_thread(scrub, journal, home):
        await anyio.sleep(pause := 2 * pause)


def scrub(journal: Journal, home: Account) -> bool:
    """False if traces may remain."""
    with journal.read() as db:
        wanted = notes.value(db, home.id, _NOTE)
    if wanted is None:
        return True
    try:
        if not journal.scrub():
            return False
        with journal.write(home.owner, durable=False) as db:
            is_done: bool = notes.value(db, home.id, _NOTE) in (wanted, None)
            if is_done:
                notes.drop(db, home.id, _NOTE)
            return is_done
    except JournalError:
        return False
