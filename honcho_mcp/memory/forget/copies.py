"""Where else a message is, so that forgetting it reaches what it can and says what it cannot."""

from collections.abc import Sequence
from typing import Literal

from honcho_mcp.journal import accounts, bulk, entries, outbox
from honcho_mcp.journal.database import Db
from honcho_mcp.model import Entry, Visibility
from honcho_mcp.scope.resolve import Scope

InHoncho = Literal["yes", "maybe", "no"]


def in_other_accounts(db: Db, owner: str, messages: Sequence[Entry]) -> list[Entry]:
    """An export and an import put one message in two accounts, such as Honcho's and local mode's."""
    every = Visibility.whole([account.id for account in accounts.of_owner(db, owner)])
    own = {message.id for message in messages}
    found = entries.by_ids(db, every, [message.public_id for message in messages])
    return [copy for copy in found if copy.id not in own and copy.forgotten_at is None]


def in_forks(db: Db, scope: Scope, exchange: Sequence[Entry]) -> list[Entry]:
    """The same messages in forks, or in the session that was forked. A copy keeps its original's time."""
    said = {(entry.digest, entry.created_at, entry.peer) for entry in exchange}
    known = {entry.id for entry in exchange}
    alike = entries.by_digests(db, scope.visibility, "message", [digest for digest, _, _ in said])
    return [
        copy
        for copy in alike
        if (copy.digest, copy.created_at, copy.peer) in said
        and copy.id not in known
        and copy.forgotten_at is None
        and copy.session != exchange[0].session
    ]


def in_honcho(db: Db, owner: str, message: Entry) -> InHoncho:
    """Ask before erasing it, which drops its jobs."""
    if not message.id:
        return "yes"
    jobs = outbox.of_entries(db, [message.id])
    kinds = {account.id: account.kind for account in accounts.of_owner(db, owner)}
    if kinds.get(message.account_id) == "honcho" and all(job.payload["part"] > 0 for job in jobs):
        return "yes"
    was_tried = any(job.attempted_at is not None or job.state != "waiting" for job in jobs)
    imported_at = bulk.imported_at(db, message)
    return "maybe" if was_tried or message.created_at <= (imported_at or float("-inf")) else "no"
