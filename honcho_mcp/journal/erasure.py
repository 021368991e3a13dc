"""Takes text out of the journal: its rows, index, caches and backlog, and then its files."""

import uuid
from collections.abc import Sequence

from honcho_mcp.journal import accounts, bulk, cache, entries, outbox, recalls, schema, traces
from honcho_mcp.journal.accounts import Account
from honcho_mcp.journal.backends import Scrubbing
from honcho_mcp.journal.database import Db, Journal
from honcho_mcp.journal.mirror import copies, pulls
from honcho_mcp.journal.outbox import Job
from honcho_mcp.model import Entry

# Where else than in `entries` and its index an erasure deletes what was said: one column of each table.
_QUOTING_COLUMNS = (
    schema.outbox.c.payload,
    schema.cache.c.value,
    schema.open_turns.c.prompts,
    schema.approvals.c.summary,
    schema.account_states.c.error,
)
# Every table that holds what was said, or anything made from it. Names go only with a whole account.
TABLES = (
    *("entries", "entry_terms", *(column.table.name for column in _QUOTING_COLUMNS)),
    *("entry_vectors", "vector_blocks"),
    *("sessions", "rebuilds", "lanes", "conversations", "imported_threads", "agent_names"),
    *("places", "group_conversations", "guarded_calls", "forks", "project_visits", "chats", "context_given"),
    *("recalls", "pulls", "pulled_sessions"),
    *("accounts", "workspaces", "owners"),
)
# These hold secrets and bookkeeping, and nothing of anyone's memory.
EXEMPT_TABLES = (
    "alembic_version",
    "vector_queue",
    "vector_model",
    "import_paces",
    "pull_cursors",
    "credentials",
    "clients",
    "grants",
    "tokens",
    "tickets",
)


def erase(db: Db, home: Account, doomed: Sequence[Entry]) -> list[Job]:
    """Leaves tombstones. Returns the jobs that were waiting to send them."""
    stored = [entry.id for entry in doomed]
    jobs = [
        job
        for start in range(0, len(stored), 500)
        for job in outbox.of_entries(db, stored[start : start + 500])
    ]
    for start in range(0, len(jobs), 500):
        outbox.finish(db, jobs[start : start + 500])
    entries.erase(db, stored)
    bulk.drop_titles(db, doomed)
    owned = accounts.ids_of(db, home.owner)
    cache.drop_text(db, owned)
    if messages := [entry.public_id for entry in doomed if entry.kind == "message"]:
        recalls.drop(db, owned, messages)
        recalls.drop_unattached(db, owned)
    copies.drop_derived(db, owned, {entry.session for entry in doomed if entry.session})
    said_in = {it.session for it in doomed if it.session and it.kind == "message"}
    if inferred := copies.inferred(db, owned, said_in):
        copies.delete(db, inferred)
    pulls.want_profiles(db, owned)
    accounts.set_state(db, home.id, erasure=uuid.uuid4().hex)
    return jobs


def delete_copies(db: Db, home: Account, row_ids: Sequence[int]) -> None:
    """Of what Honcho no longer holds. They leave no tombstone, and no saved recall may go on quoting them."""
    copies.delete(db, row_ids)
    cache.drop_text(db, accounts.ids_of(db, home.owner))
    accounts.set_state(db, home.id, erasure=uuid.uuid4().hex)


def scrub(journal: Journal) -> bool:
    return journal.scrub(TABLES)


def scrub_in_steps(journal: Journal) -> Scrubbing:
    return journal.scrub_in_steps(TABLES, lambda db: traces.steps(db, _QUOTING_COLUMNS))
