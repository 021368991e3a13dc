"""Gives a renamed Bot its names back, so that it finds what it said under its first one."""

from collections.abc import Sequence

from honcho_mcp.memory.importing.destinations import Destination, Destinations
from honcho_mcp.scope import agents
from honcho_mcp.sync import queueing
from honcho_mcp.text import ids


class Renames:
    def __init__(self, destinations: Destinations) -> None:
        self._destinations = destinations
        self._restored: set[object] = set()

    def restore(self, destination: Destination, peer: str, names: Sequence[str]) -> None:
        """A name that stands for the user or for an agent already keeps its meaning."""
        if (key := (destination.scope.identity.account, peer, *names)) in self._restored:
            return
        self._restored.add(key)
        with destination.scope.journal.write(destination.scope.owner) as db:
            identity = self._destinations.refreshed(destination).scope.identity
            user = ids.name_id(destination.live.identity.user_peer)
            taken = {user, *agents.renamed(db, identity)}
            new = [
                name for name in map(ids.name_id, names) if name not in taken and ids.name_id(peer) != user
            ]
            for name in new:
                agents.rename(db, identity, peer, name)
            if new and identity.account.is_for_honcho:
                payload = {"peer": peer, "key": "display_name", "value": new[-1], "overwrite": False}
                queueing.add_job(db, identity.account.id, queueing.SETUP_LANE, "annotate", None, **payload)
