"""Takes in an export's tombstones, so that no older file and no pull brings back what they name."""

from collections.abc import Sequence
from dataclasses import replace

from honcho_mcp.journal import accounts, entries, sessions
from honcho_mcp.journal.database import Db, current_time
from honcho_mcp.memory.importing.destinations import Destination
from honcho_mcp.memory.importing.records import Tombstone
from honcho_mcp.model import Entry, Visibility
from honcho_mcp.scope.session_names import infer_place
from honcho_mcp.sync.changes import forgetting
from honcho_mcp.sync.changes.records import Gone


def _copies(db: Db, destination: Destination, named: Sequence[Tombstone]) -> list[Entry]:
    ids = [each for it in named if it.of != "session" for each in (it.id, it.honcho_id) if each]
    return entries.by_ids(db, Visibility.whole(destination.account_ids(db)), ids, whole=False)


def still_held(db: Db, destination: Destination, named: Sequence[Tombstone]) -> list[Entry]:
    """With their replies and facts. A pin that is in force stays until the person removes it."""
    held = [it for it in _copies(db, destination, named) if it.kind != "pin"]
    following = entries.replies_to(db, Visibility.whole(destination.account_ids(db)), [it.id for it in held])
    return list({entry.id: entry for entry in held + following if not entry.forgotten_at}.values())


def store(db: Db, destination: Destination, named: Sequence[Tombstone], held: Sequence[Entry]) -> None:
    account, now = destination.scope.identity.account, current_time(db)
    for holder in accounts.of_owner(db, account.owner):
        forgetting.erase_everywhere(db, holder, [entry for entry in held if entry.account_id == holder.id])
    known = {each for it in _copies(db, destination, named) for each in (it.public_id, it.remote_id)}
    new: dict[str, Entry] = {}
    for each in named:
        at = min(each.forgotten_at.timestamp(), now)
        if each.of != "session":
            gone = [Gone(each.of, each.id, each.honcho_id)]
            new |= {it.public_id: it for it in forgetting.tombstones(account, gone, at, without=known)}
        # One that exists here may be another chat of the same name. Its entries have tombstones of their own.
        elif not sessions.named(db, destination.account_ids(db), each.id):
            sessions.ensure(
                db, replace(infer_place(each.id).session_row(account.id, each.id), forgotten_at=at)
            )
    entries.add(db, list(new.values()))
