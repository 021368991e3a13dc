"""First-run set-up: says what is missing, and fills it in."""

from dataclasses import dataclass, field

from honcho_mcp.config import options
from honcho_mcp.config.errors import Reason, Refusal, UserError
from honcho_mcp.journal.database import Db
from honcho_mcp.memory import assigning
from honcho_mcp.memory.configuring import SavedSettings, change
from honcho_mcp.memory.connect import connect
from honcho_mcp.scope import agents, groups, offers
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.offers import Offers
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import in_thread, result_or
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.sync import queueing
from honcho_mcp.sync.changes.records import Renamed, publish
from honcho_mcp.sync.sender import flush
from honcho_mcp.text import ids
from honcho_mcp.text.clean import admit

_CHOICES_SHOWN = 20


@dataclass(frozen=True)
class SetupChoices:
    user_peer: str | None = None
    workspace: str | None = None
    timezone: str | None = None
    # The new name of the agent that the call names.
    display_name: str | None = None
    open_group: str | None = None


@dataclass(frozen=True)
class Survey:
    scope: Scope
    offers: Offers
    # The names to choose from, where Honcho could be asked and this caller may see them.
    peers: list[str] = field(default_factory=list)
    workspaces: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class SetupDone:
    agent: str
    display_name: str | None
    saved: SavedSettings | None


async def set_up(caller: Caller, where: SessionHints, chosen: SetupChoices) -> Survey | SetupDone:
    scope = await connect(caller, where, touches_memory=False)
    if chosen == SetupChoices():
        return await _survey(scope)
    scope.require_private("Settings")
    for name, text in vars(chosen).items():
        if text and (await in_thread(admit, name, text, scope.settings)).redactions:
            raise Refusal(Reason.SECRET_AS_VALUE, name=name)
    if chosen.display_name and not where.agent:
        raise Refusal(Reason.RENAME_WITHOUT_AGENT)

    names = {"peerName": chosen.user_peer, "workspace": chosen.workspace}
    texts = {key: ids.exact_id(name) for key, name in names.items() if name} | {"timezone": chosen.timezone}
    values = dict(options.parse_value(key, text) for key, text in texts.items() if text)
    if chosen.open_group:
        opened = (await in_thread(caller.owner.settings)).open_groups
        group = await in_thread(assigning.group_meant, scope, chosen.open_group)
        values["openGroups"] = list(dict.fromkeys([*opened, groups.written(group)]))
    if chosen.display_name:
        await _rename(scope, chosen.display_name)
    saved = await change(scope, values, share=True) if values else None
    return SetupDone(scope.agent, chosen.display_name, saved)


async def _rename(scope: Scope, name: str) -> None:
    identity, peer, runtime = scope.identity, scope.agent, scope.caller.runtime
    scope.require_on_record()
    agents.refuse_collision(identity.user_peer, peer)
    agents.refuse_collision(identity.user_peer, ids.name_id(name))

    def write(db: Db) -> None:
        if (other := agents.renamed(db, identity).get(ids.name_id(name), peer)) != peer:
            raise UserError(f"That name already stands for the agent `{other}`. Choose another.")
        agents.rename(db, identity, peer, name)
        publish(db, identity.account, Renamed(peer, ids.name_id(name)))
        if identity.account.is_for_honcho:
            queueing.annotate(db, identity.account.id, "display_name", name, overwrite=True, peer=peer)

    await scope.write(write)
    if scope.honcho:
        await flush(runtime, scope.settings.recall_seconds, owner=scope.owner, lane=queueing.SETUP_LANE)


async def _survey(scope: Scope) -> Survey:
    identity, settings = scope.identity, scope.settings
    offered = await offers.find(scope)
    is_reachable = identity.mode == "honcho" and not (scope.failure or identity.erasing)
    if not (identity.link and is_reachable and settings.enabled) or scope.is_confined:
        return Survey(scope, offered)
    honcho = await scope.caller.runtime.workspace(identity.link, identity.workspace, settings)
    listings = await scope.ask(honcho.peers(), honcho.workspaces())
    names = ([item.id for item in result_or(each, [])][:_CHOICES_SHOWN] for each in listings)
    return Survey(scope, offered, *names)
