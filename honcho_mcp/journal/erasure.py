"""Takes text out of the journal: its rows, index, caches and backlog."""

import uuid
from collections.abc import Sequence

from honcho_mcp.journal import accounts, entries, notes, outbox
from honcho_mcp.journal.accounts import Account
from honcho_mcp.journal.outbox import Job
from honcho_mcp.journal.statements import Db, current_time
from honcho_mcp.model import Entry

# Every note that may hold recalled text has a key that starts so.
CACHE = "cache "


def erase(db: Db, home: Account, doomed: Sequence[Entry]) -> list[Job]:
    """Leaves tombstones, also of what only Honcho holds. Returns the jobs that were waiting to send them."""
    entries.add(db, [_tombstone(entry, current_time(db)) for entry in doomed if not entry.id])
    stored = [entry.id for entry in doomed if entry.id]
    jobs = [
        job
        for start in range(0, len(stored), 500)
        for job in outbox.of_entries(db, stored[start : start + 500])
    ]
    for start in range(0, len(jobs), 500):
        outbox.finish(db, jobs[start : start + 500])
    entries.erase(db, stored)
    notes.drop_starting_with(db, [account.id for account in accounts.of_owner(db, home.owner)], CACHE)
    accounts.set_state(db, home.id, erasure=uuid.uuid4().hex)
    return jobs


def _tombstone(entry: Entry, now: float) -> Entry:
    entry.content, entry.metadata, entry.forgotten_at = "", None, now
    return entry
