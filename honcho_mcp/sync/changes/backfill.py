"""Publishes what a journal held before it had a log to write to."""

from honcho_mcp.journal import accounts, bulk, entries, sessions
from honcho_mcp.journal.accounts import Account
from honcho_mcp.journal.database import Db
from honcho_mcp.model import Visibility, Within
from honcho_mcp.sync.changes import publishing
from honcho_mcp.sync.changes.records import ForgotSession, Renamed, publish


def share(db: Db, account: Account) -> None:
    """Messages that were only hidden get their mark. Pins stay here, as was promised when they were made."""
    if not accounts.state(db, account.id).unshared:
        return
    whole, rows = Visibility.whole([account.id]), sessions.every(db, [account.id])
    for session in rows:
        if session.forgotten_at:
            publish(db, account, ForgotSession(session.name, session.forgotten_at, not session.purging))
    hiding = {session.name for session in rows if session.hides_messages and not session.forgotten_at}
    gone = list(bulk.tombstones(db, whole))
    publishing.forgot_messages(
        db, account, [it for it in gone if it.kind == "message" and it.session in hiding]
    )
    publishing.forgot(db, account, [entry for entry in gone if entry.kind == "fact"])
    for page in entries.each(db, Within(whole, ["fact"])):
        publishing.facts(db, account, [fact.id for fact in page if fact.origin == "here"])
    for name, peer in accounts.agent_peers(db, [account.id]).items():
        publish(db, account, Renamed(peer, name))
    accounts.set_state(db, account.id, unshared=None)
