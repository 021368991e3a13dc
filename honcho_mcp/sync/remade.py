"""A forgotten session that another tool has made anew. What it writes there belongs to the successor.

The old session can be read until it is purged, and a message can have any date. So the two are told apart
by the session's own date: Honcho made the old one before the log had the forgetting, and the new one after.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from honcho_mcp.journal import entries, sessions
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.mirror import pulls, rebuilds
from honcho_mcp.journal.sessions import Session
from honcho_mcp.model import Visibility
from honcho_mcp.scope.session_names import is_revision, revisions
from honcho_mcp.sync import remote
from honcho_mcp.sync.message_metadata import is_foreign
from honcho_mcp.sync.session_ids import name_of
from honcho_mcp.sync.writers import timestamp

if TYPE_CHECKING:
    from honcho_mcp.upstream.endpoints import Conclusion, HonchoMessage, Resource
    from honcho_mcp.upstream.workspace import Workspace

# What is written in a session within this time of its forgetting was on its way before the news.
NEWS_SECONDS = 600


@dataclass(frozen=True)
class Series:
    """A forgotten session, its successors that were forgotten in turn, and the one that follows them."""

    forgotten: list[Session]
    successor: Session

    @property
    def names(self) -> list[str]:
        return [row.name for row in self.forgotten]

    @property
    def forgotten_at(self) -> float:
        return max(row.forgotten_at or 0 for row in self.forgotten)

    @property
    def unlogged(self) -> list[Session]:
        """Those that are to be deleted from here, and of which the log has yet to be seen to tell."""
        return [row for row in self.forgotten if row.purging and row.logged_at is None]

    @property
    def logged_at(self) -> float:
        # One that an import or local mode forgot has no record.
        return max(row.logged_at or row.forgotten_at or 0 for row in self.forgotten)

    def is_remade(self, session: "Resource") -> bool:
        return not self.unlogged and remote.created_at(session) > self.logged_at

    def is_stray(self, message: "HonchoMessage") -> bool:
        """From a machine that had not heard. It is forgotten, or that machine sends it to the successor."""
        return (
            not is_foreign(message) and remote.seconds(message.created_at) <= self.forgotten_at + NEWS_SECONDS
        )


def series_of(db: Db, account_id: int, name: str) -> Series | None:
    """None unless it is forgotten. It goes by names alone, so that all machines agree."""
    if not any(row.forgotten_at for row in sessions.named(db, [account_id], name)):
        return None
    gone = {row.name: row for row in sessions.forgotten(db, [account_id])}
    base = min((each for each in gone if is_revision(name, each)), key=len)
    following = next(each for each in revisions(base) if each not in gone)
    first = gone[base]
    return Series(
        [row for row in gone.values() if is_revision(row.name, base)],
        Session(account_id, following, base, first.kind, first.group, first.user_prefix, pulled=first.pulled),
    )


def continued(db: Db, account_id: int, names: Collection[str]) -> dict[str, Series]:
    """Those of these ids in Honcho that are known to hold a part of their successor."""
    return {
        name: series
        for name in names
        if (series := series_of(db, account_id, name))
        and name in rebuilds.of_session(db, account_id, series.successor.name).ids
    }


def predecessors(db: Db, account_id: int, name: str) -> dict[str, Series]:
    """The forgotten ids that are known to hold a part of this session."""
    ids = rebuilds.of_session(db, account_id, name).ids
    return continued(db, account_id, [it for it in ids if name_of(it) != name])


def unnoticed(db: Db, account_id: int, facts: Sequence["Conclusion"]) -> dict[str, Series]:
    """The forgotten ids that these facts suggest are in use again, and that are not known to be."""
    names = {fact.session_id for fact in facts if fact.session_id}
    gone = {row.name for row in sessions.named(db, [account_id], *names) if row.forgotten_at}
    found = {}
    for name in gone - continued(db, account_id, gone).keys():
        if series := series_of(db, account_id, name):
            own = [it for it in facts if it.session_id == name]
            late = [it.id for it in own if remote.seconds(it.created_at) > series.logged_at]
            held = entries.by_ids(db, Visibility.whole([account_id]), late, whole=False)
            if set(late) - {each for it in held for each in (it.public_id, it.remote_id)}:
                found[name] = series
    return found


async def has_strays(honcho: "Workspace", honcho_id: str, series: Series) -> bool:
    """Its summary may then tell of what was forgotten."""
    early = {"created_at": {"lte": timestamp(series.forgotten_at + NEWS_SECONDS)}}
    return any(map(series.is_stray, await honcho.all_messages(honcho_id, early)))


def attach(db: Db, name: str, series: Series) -> None:
    """As an earlier id of the successor, it is searched, marked, rebuilt and deleted with that."""
    successor = series.successor
    state = rebuilds.of_session(db, successor.account_id, successor.name)
    # More may have been forgotten since Honcho was asked.
    now = series_of(db, successor.account_id, name)
    if name not in state.ids and now and now.successor.name == successor.name:
        sessions.ensure(db, successor)
        rebuilds.save(db, replace(state, ids=[name, *state.ids]))
        for cursor in pulls.sessions(db, successor.account_id, [name]).values():
            pulls.save_session(db, cursor.unread())
