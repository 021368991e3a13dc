"""Applies what another machine says of who is who: a session's group, and an agent's new name."""

from dataclasses import replace

from honcho_mcp.config.errors import UserError
from honcho_mcp.journal import accounts, places, sessions
from honcho_mcp.journal.accounts import Account
from honcho_mcp.journal.database import Db
from honcho_mcp.scope import groups
from honcho_mcp.scope.session_names import infer_place
from honcho_mcp.sync.changes.records import Audience, Renamed
from honcho_mcp.text import ids


def assign(db: Db, account: Account, record: Audience) -> None:
    """Only a session whose id is that of such a group, so a record cannot hand a group anything else."""
    name, inferred = record.session, infer_place(record.session)
    try:
        group = groups.named(record.name, record.conversation_id)
    except UserError:
        return
    if not (inferred.group and groups.may_have_named(group, name)):
        return
    sessions.ensure(db, inferred.session_row(account.id, name, pulled=True))
    [row] = sessions.named(db, [account.id], name)
    home = accounts.ensure_home(db, account.owner)
    shown = next((it for it in (f"{account.workspace}/{name}", name) if places.get(db, home.id, it)), name)
    place = places.get(db, home.id, shown)
    for known in (row.group, (place or inferred).group):
        if known is None or (known.name and known != group and not record.is_assigned):
            return
    sessions.assign(db, [account.id], name, group)
    sessions.change(db, account.id, name, shared_audience=True)
    places.save(db, home.id, shown, account.workspace, replace(place or inferred, group=group))


def rename(db: Db, account: Account, record: Renamed) -> None:
    """A name that stands for another agent here keeps its meaning."""
    peers, peer, name = accounts.agent_peers(db, [account.id]), record.peer_id, record.name_id
    is_users = account.user_peer and ids.name_id(account.user_peer) in (name, ids.name_id(peer))
    if peers.pop(name, peer) == peer and not is_users:
        accounts.name_agents(db, account.id, peers | {name: peer})
