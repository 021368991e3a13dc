"""Changes settings. A model may only fill in what is unset, or make things safer or cheaper."""

import json
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from honcho_mcp.config import options, project_switches
from honcho_mcp.config.errors import Reason, Refusal, UserError
from honcho_mcp.config.paths import is_project
from honcho_mcp.config.project_switches import PROJECT_LISTS
from honcho_mcp.journal import accounts, entries
from honcho_mcp.journal.database import Db
from honcho_mcp.memory import approvals
from honcho_mcp.memory.approvals import SaveSettings, SwitchProject
from honcho_mcp.memory.connect import connect, locate
from honcho_mcp.model import Visibility, Within
from honcho_mcp.scope import agents, projects
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.identity import DEFAULT_WORKSPACE, Identity, IdentityQuery
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.sync import queueing
from honcho_mcp.sync.adopt import identify, usual_identity
from honcho_mcp.sync.sender import flush
from honcho_mcp.text import ids

# These are also written to Honcho, for the next Bot.
SHARED_KEYS = ("peerName", "workspace")


@dataclass(frozen=True)
class SavedSettings:
    # Each one's value now, and the source that takes precedence where that is not the saved one.
    values: dict[str, tuple[object, str | None]]
    # Whether Honcho has the user and workspace yet. None if they are not for it.
    is_shared: bool | None
    # What was set without an approval, whose summary would have said how far it reaches.
    unapproved: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class SwitchedProject:
    change: SwitchProject
    # What keeps it off although it was to be on: a listed folder above it, or else a setting's source.
    off_with: str | None
    off_by: str | None


async def set_value(
    caller: Caller, where: SessionHints, key: str, text: str
) -> SavedSettings | SwitchedProject:
    """With `where.project`, the two switches are set for that project alone."""
    if ids.without_secret(key) != key:
        raise Refusal(Reason.SECRET_AS_SETTING)
    name, value = options.parse_value(key, text)
    # A pattern is meant to spell out a secret.
    if name != "redactPatterns" and ids.without_secret(text) != text:
        raise Refusal(Reason.SECRET_AS_VALUE, name="value")
    if name == "embeddingModel" and not (caller.in_person and caller.owner.has_files):
        raise UserError("embeddingModel is set only with `honcho-mcp config`, on the server's own machine.")
    if where.project and name in PROJECT_LISTS:
        has_files = caller.owner.has_files
        project = projects.directory(where.project) if has_files else ids.without_secret(where.project)
        if is_project(project, has_files=has_files):
            return await _switch_project(caller, where, SwitchProject(name, project, on=value is not False))
        # A model passes the home folder to say that it is in no project.
        if caller.in_person:
            raise UserError(
                f"Nothing was changed: that folder is no project. Without one, {name} is for all."
            )
    if caller.in_person:
        # Without reading the settings first, so that a bad value can be put right.
        return await apply_settings(caller, SaveSettings({name: value}))
    return await change(await connect(caller, where, touches_memory=False), {name: value})


async def _switch_project(caller: Caller, where: SessionHints, wanted: SwitchProject) -> SwitchedProject:
    key, project, has_files = wanted.key, wanted.project, caller.owner.has_files
    # It refuses what the settings could not hold as it is.
    options.parse_value(PROJECT_LISTS[key], json.dumps([project]))
    if not caller.in_person:
        scope = await in_thread(locate, caller, where, touches_memory=False)
        scope.require_private("Settings")
        usual = await in_thread(caller.owner.settings)
        if wanted.on and any(project_switches.covering(usual, key, project, has_files=has_files).values()):
            scope.require_on_record()
            return await approvals.propose(caller, wanted, apply_switch)
        if wanted.on:
            return await in_thread(_switched, caller, wanted)
    return await apply_switch(caller, wanted)


async def apply_switch(caller: Caller, change: SwitchProject) -> SwitchedProject:
    def save() -> SwitchedProject:
        owner, key = caller.owner, change.key
        usual = owner.settings()
        is_it = project_switches.covering(usual, key, change.project, has_files=owner.has_files)
        others = [folder for folder in project_switches.listed(usual, key) if not is_it.get(folder)]
        owner.save({PROJECT_LISTS[key]: others + [change.project] * (not change.on) or None})
        return _switched(caller, change)

    async with caller.runtime.locks["project switches", caller.owner.name]:
        return await in_thread(save)


def _switched(caller: Caller, change: SwitchProject) -> SwitchedProject:
    owner, key = caller.owner, change.key
    settings = owner.settings_in([change.project])
    if not change.on or getattr(settings, options.BY_KEY[key].field):
        return SwitchedProject(change, None, None)
    above = project_switches.covering(settings, key, change.project, has_files=owner.has_files)
    parent = next((folder for folder, is_it in above.items() if not is_it), None)
    return SwitchedProject(change, parent, settings.sources.get(PROJECT_LISTS[key] if above else key))


async def change(scope: Scope, values: dict[str, Any], *, share: bool = False) -> SavedSettings:
    scope.require_private("Settings")
    if name := values.get("peerName"):
        agents.refuse_collision(name, scope.agent)
    if name := values.get("aiPeer"):
        agents.refuse_collision(values.get("peerName") or scope.identity.user_peer, ids.name_id(name))
    wanted = SaveSettings(values, share, uses_honcho=scope.identity.mode == "honcho")
    needs_approval = await in_thread(_needs_approval, scope, values)
    # A change that waits is kept in the journal, and a name is something that was said.
    if needs_approval or not values.keys().isdisjoint((*SHARED_KEYS, "aiPeer")):
        scope.require_on_record()
    if needs_approval:
        return await approvals.propose(scope.caller, wanted, apply_settings)
    return replace(await apply_settings(scope.caller, wanted), unapproved=values)


def _needs_approval(scope: Scope, values: dict[str, Any]) -> bool:
    # A change is saved for every project, so it is judged against the settings of none.
    settings = scope.caller.owner.settings()
    identity = identify(scope.journal, IdentityQuery(scope.caller.owner, settings))
    user, workspace = values.get("peerName"), values.get("workspace")
    if user and identity.user is None and identity.binding and user == identity.binding.user_peer:
        # The workspace and the shared file disagree, so no user is set, and this settles it.
        settings = replace(settings, shared_peer_name=None)
    if any(options.needs_approval(key, value, settings) for key, value in values.items()):
        return True
    # A user or workspace that no setting names may be in use all the same.
    if (user or workspace) and (scope.place.group or _is_out_of_reach(scope, identity)):
        return True
    if user and identity.user not in (None, ids.exact_id(user)):
        return True
    return bool(workspace and ids.exact_id(workspace) != identity.workspace and _is_in_use(scope, identity))


def _is_out_of_reach(scope: Scope, identity: Identity) -> bool:
    """Honcho has had a user before, and cannot be asked now whether it still has."""
    if identity.mode == "local" or identity.user or (identity.binding and not identity.binding.refused):
        return False
    with scope.journal.read() as db:
        return any(each.kind == "honcho" and each.user_peer for each in accounts.of_owner(db, scope.owner))


def _is_in_use(scope: Scope, identity: Identity) -> bool:
    if identity.workspace != DEFAULT_WORKSPACE or (identity.binding and identity.binding.user_peer):
        return True
    if identity.mode == "honcho" and identity.user is None:
        return False
    everything = Within(Visibility.whole([identity.account.id]), ["message", "fact", "pin"])
    with scope.journal.read() as db:
        return bool(entries.newest(db, everything, 1))


async def apply_settings(caller: Caller, change: SaveSettings) -> SavedSettings:
    await in_thread(caller.owner.save, change.values)
    settings = await in_thread(caller.settings)
    in_force = {key: (value, source) for key, value, source in options.describe(settings)}
    values: dict[str, tuple[object, str | None]] = {}
    for key, wanted in change.values.items():
        value, _ = in_force[key]
        if wanted is None or value == wanted or key in ("sessions", "redactPatterns"):
            values[key] = value if wanted is None and key != "redactPatterns" else wanted, None
        else:
            values[key] = in_force[key]
    applied, is_shared = {key for key, (_, outranked_by) in values.items() if not outranked_by}, None
    runtime, owner = caller.runtime, caller.owner.name
    to_share = change.share and not applied.isdisjoint(SHARED_KEYS)
    if to_share and await runtime.write(owner, lambda db: _share(db, caller, applied)):
        is_shared = await flush(runtime, settings.recall_seconds, owner=owner, lane=queueing.SETUP_LANE)
    caller.runtime.wake()
    return SavedSettings(values, is_shared)


def _share(db: Db, caller: Caller, keys: set[str]) -> bool:
    """Only the person's own choice replaces what another Bot has written."""
    identity = usual_identity(caller)
    if not identity.account.is_for_honcho:
        return False
    annotate = partial(queueing.annotate, db, identity.account.id)
    if identity.user:
        annotate("user_peer", identity.user, overwrite=caller.in_person and "peerName" in keys)
    if "workspace" in keys:
        default = None if identity.workspace == DEFAULT_WORKSPACE else identity.workspace
        annotate("default_workspace", default, overwrite=caller.in_person, workspace=DEFAULT_WORKSPACE)
    return True
