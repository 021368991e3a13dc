"""Finds the workspaces and peers of the person's other Honcho tools, to offer them. It switches nothing."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from honcho_mcp.config.other_tools import OtherTool, other_tools
from honcho_mcp.config.paths import config_file
from honcho_mcp.config.settings import CLOUD_URL, Settings
from honcho_mcp.scope.identity import DEFAULT_WORKSPACE, asked_workspace, user_of
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import gather, in_thread, result_or
from honcho_mcp.text import ids

if TYPE_CHECKING:
    from honcho_mcp.upstream.workspace import Workspace

_MOST_OFFERS = 10


@dataclass(frozen=True)
class Contents:
    sessions: int
    # About the peer, where one is named.
    facts: int


@dataclass(frozen=True)
class Offer:
    workspace: str
    peer: str | None
    tools: list[OtherTool]
    # The server to sign in to first. None if it is the one in use.
    sign_in_to: str | None
    # None where Honcho did not say.
    contents: Contents | None = None

    @property
    def is_guess(self) -> bool:
        return all(tool.is_guess for tool in self.tools)


@dataclass(frozen=True)
class Offers:
    # The one in use.
    workspace: str
    # The fullest first.
    others: list[Offer] = field(default_factory=list)
    # The person chose `workspace` for us, and so is not asked again.
    is_chosen: bool = False
    contents: Contents | None = None


def from_settings(settings: Settings) -> Offers:
    """Opens no journal, and does not ask Honcho."""
    found = _offers(settings, asked_workspace(settings) or DEFAULT_WORKSPACE, user_of(settings, None))
    return replace(found, others=[offer for offer in found.others if not offer.is_guess])


async def find(scope: Scope) -> Offers:
    """None for a group, for a project with its own settings, or for a caller on another machine."""
    identity, settings = scope.identity, scope.settings
    if scope.place.group or scope.objection or scope.is_guarded or not scope.caller.owner.has_files:
        return Offers(identity.workspace)
    found = await in_thread(_offers, settings, identity.workspace, identity.user)
    offers, ours = found.others, None
    if offers and identity.link and settings.enabled and not scope.failure:
        honcho = await scope.caller.runtime.workspace(identity.link, identity.workspace, settings)
        counting = (_contents(scope, honcho.sibling(it.workspace), it.peer, it.sign_in_to) for it in offers)
        ours, *theirs = await gather(_contents(scope, honcho, identity.user, None), *counting)
        offers = [replace(offer, contents=held) for offer, held in zip(offers, theirs, strict=True)]
    offers = sorted((it for it in offers if _size(it) or not it.is_guess), key=_size, reverse=True)
    return replace(found, others=offers, contents=ours)


def _offers(settings: Settings, workspace: str, user: str | None) -> Offers:
    url = settings.url or CLOUD_URL
    tools = defaultdict(list)
    for tool in other_tools():
        sign_in_to = None if settings.names_honcho and tool.url in (None, url) else tool.url or url
        theirs, peer = ids.exact_id(tool.workspace), tool.peer and ids.exact_id(tool.peer)
        if sign_in_to or theirs != workspace or peer not in (None, user):
            tools[theirs, peer, sign_in_to].append(tool)
    offers = [Offer(name, peer, users, server) for (name, peer, server), users in tools.items()]
    source = settings.sources.get("workspace")
    # The root's workspace is for any tool. Without a setting, only Honcho's metadata can have named another.
    is_chosen = source != str(config_file()) if source else workspace != DEFAULT_WORKSPACE
    return Offers(workspace, offers[:_MOST_OFFERS], is_chosen)


async def _contents(
    scope: Scope, honcho: "Workspace", peer: str | None, server: str | None
) -> Contents | None:
    if server:
        return None
    counts = await scope.ask(honcho.count_sessions(), honcho.count_conclusions(peer))
    sessions, facts = (result_or(count, None) for count in counts)
    return None if sessions is None or facts is None else Contents(sessions, facts)


def _size(offer: Offer) -> int:
    return offer.contents.sessions + offer.contents.facts if offer.contents else 0
