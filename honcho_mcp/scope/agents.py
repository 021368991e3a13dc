"""Names the agent and the speaker of a call."""

import re

from honcho_mcp.config.errors import Reason, Refusal
from honcho_mcp.journal import accounts
from honcho_mcp.journal.database import Db
from honcho_mcp.model import Role
from honcho_mcp.scope.identity import UNNAMED_USER, Identity
from honcho_mcp.text import ids

DEFAULT_AGENT = "assistant"
OWNER = "owner"
_PROXY_SUFFIX = re.compile(r"\s*\(via .*\)$")
# These hosts give the name of their MCP client. `install`, hooks and imports use the host's own.
_HOST_OF_CLIENT = {"codex-mcp-client": "codex", "gemini-cli-mcp-client": "gemini"}


def default_name(ai_peer: str | None, client: str | None) -> str:
    name = _PROXY_SUFFIX.sub("", client or "").strip()
    # To OAuth they give the same name in words.
    return ai_peer or _HOST_OF_CLIENT.get(name.lower().replace(" ", "-"), name) or DEFAULT_AGENT


def peer_for(db: Db, identity: Identity, name: str) -> str:
    """A renamed Bot keeps its peer."""
    peer = ids.name_id(name)
    return renamed(db, identity).get(peer, peer)


def renamed(db: Db, identity: Identity) -> dict[str, str]:
    in_honcho = identity.binding.renamed if identity.binding else {}
    return in_honcho | accounts.agent_peers(db, identity.account_ids)


def rename(db: Db, identity: Identity, peer: str, display_name: str) -> None:
    accounts.name_agents(db, identity.account.id, renamed(db, identity) | {ids.name_id(display_name): peer})


def refuse_collision(user: str, agent: str) -> None:
    if ids.name_id(user) == agent:
        raise Refusal(Reason.AGENT_NAMED_AS_USER, agent=agent)


def speaker_of(identity: Identity, speaker: str | None, *, in_group: bool) -> tuple[Role, str]:
    if speaker is None and in_group:
        raise Refusal(Reason.NO_SPEAKER)
    if speaker is None or speaker.strip().lower() == OWNER:
        return "user", identity.user_peer
    if not in_group:
        # Models fill in `speaker` for the only person there is. Anyone else means a group was left out.
        if ids.name_id(speaker) not in (UNNAMED_USER, ids.name_id(identity.user_peer)):
            raise Refusal(Reason.GUEST_OUTSIDE_GROUP)
        return "user", identity.user_peer
    # Results show a guest by their peer, so a model may pass that back.
    return "guest", ids.join("guest", ids.name_id(speaker.removeprefix("guest-") or speaker))
