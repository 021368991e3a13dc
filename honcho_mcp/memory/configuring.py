"""Reads and changes settings. A model may only fill in what is unset, or make things safer or cheaper."""

import json
from dataclasses import replace
from typing import Any

from honcho_mcp.config import options
from honcho_mcp.config.errors import UserError
from honcho_mcp.journal import accounts, entries
from honcho_mcp.memory import approvals
from honcho_mcp.memory.approvals import Change
from honcho_mcp.memory.connect import connect
from honcho_mcp.model import Visibility, Within
from honcho_mcp.results import lines
from honcho_mcp.results.settings import reach_of
from honcho_mcp.scope import agents
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.identity import Identity, IdentityQuery
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.scope.stores import DEFAULT_WORKSPACE
from honcho_mcp.sync import queueing
from honcho_mcp.sync.adopt import identify, usual_identity
from honcho_mcp.sync.sender import flush
from honcho_mcp.text import ids


def visible(scope: Scope) -> list[tuple[str, object, str]]:
    """The settings as a model may see them."""
    scope.require_private("Settings")
    rows = options.describe(scope.settings)
    # The user's own patterns often spell the very thing that they keep secret.
    count = len(scope.settings.redact_patterns)
    return [
        (key, lines.counted(count, "pattern") if key == "redactPatterns" and count else value, source)
        for key, value, source in rows
    ]


def describe(rows: list[tuple[str, object, str]]) -> str:
    return "\n".join(f"{key}: {shown(value)} ({source})" for key, value, source in rows)


def shown(value: object) -> str:
    if value is None:
        return "unset"
    return lines.flat(value) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


async def set_value(caller: Caller, where: SessionHints, key: str, text: str) -> str:
    if ids.without_secret(key) != key:
        raise UserError("`key` is a setting's name, and this looks like a secret. Nothing was saved.")
    name, value = options.parse_value(key, text)
    # A pattern is meant to spell out a secret.
    if name != "redactPatterns" and ids.without_secret(text) != text:
        raise UserError("`value` looks like a secret, so nothing was saved. Never pass a key here.")
    if caller.in_person:
        # Without reading the settings first, so that a bad value can be put right.
        return await apply_settings(caller, {name: value})
    return await change(await connect(caller, where, touches_memory=False), {name: value})


async def change(scope: Scope, values: dict[str, Any], *, share: bool = False) -> str:
    """With `share`, the user and workspace are also written to Honcho, for the next Bot."""
    scope.require_private("Settings")
    if name := values.get("peerName"):
        agents.refuse_collision(name, scope.agent)
    if name := values.get("aiPeer"):
        agents.refuse_collision(values.get("peerName") or scope.identity.user_peer, ids.name_id(name))
    reach = [said for key, value in values.items() if (said := reach_of(key, value))]
    if not await in_thread(_needs_approval, scope, values):
        return " ".join([await apply_settings(scope.caller, values, share=share), *reach])
    steps = [
        f"unset {key}" if value is None else f"set {key} to {shown(value)}" for key, value in values.items()
    ]
    meanings = "; ".join(f"{key}: {options.BY_KEY[key].help}" for key in values)
    summary = f"Change memory's settings: {', '.join(steps)}. ({meanings}.)"
    is_shared = share and scope.identity.mode == "honcho" and values.keys() & {"peerName", "workspace"}
    sharing = ["The user and workspace are also saved in Honcho, for your other hosts."] if is_shared else []
    summary = " ".join([summary, *sharing, *reach])
    proposed = Change("settings", summary, {"values": values, "share": share})
    return await approvals.propose(scope.caller, proposed, caution=" ".join(reach))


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
    if (user or workspace) and _is_out_of_reach(scope, identity):
        return True
    if user and identity.user not in (None, ids.exact_id(user)):
        return True
    if scope.place.group and (user or workspace):
        return True
    return (
        bool(workspace) and ids.exact_id(str(workspace)) != identity.workspace and _is_in_use(scope, identity)
    )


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
    with scope.journal.read() as db:
        return bool(
            entries.newest(db, Within(Visibility.whole([identity.account.id]), ["message", "fact", "pin"]), 1)
        )


async def apply_settings(caller: Caller, values: dict[str, Any], share: bool = False) -> str:
    await in_thread(caller.owner.save, values)
    settings = await in_thread(caller.settings)
    in_force = {key: (value, source) for key, value, source in options.describe(settings)}
    said, applied = [], {}
    for key, wanted in values.items():
        value, source = in_force[key]
        if wanted is None or value == wanted or key in ("sessions", "redactPatterns"):
            said.append(
                f"{key} is now {shown(value if wanted is None and key != 'redactPatterns' else wanted)}."
            )
            applied[key] = wanted
        else:
            said.append(f"{key} was saved, but stays {shown(value)}: {source} takes precedence.")
    if share and await in_thread(_share, caller, applied):
        is_done = await flush(
            caller.runtime, settings.recall_seconds, owner=caller.owner.name, lane=queueing.SETUP_LANE
        )
        said.append(
            "It is saved in Honcho too, for other hosts." if is_done else "It is queued for Honcho too."
        )
    caller.runtime.wake()
    return " ".join(said)


def _share(caller: Caller, values: dict[str, Any]) -> bool:
    """Only the person's own choice replaces what another Bot has written."""
    if not values.keys() & {"peerName", "workspace"}:
        return False
    with caller.journal.write(caller.owner.name) as db:
        identity = usual_identity(caller)
        if not identity.account.is_for_honcho:
            return False

        def annotate(**payload: object) -> None:
            queueing.add_job(db, identity.account.id, queueing.SETUP_LANE, "annotate", None, **payload)

        if identity.user:
            annotate(
                key="user_peer", value=identity.user, overwrite=caller.in_person and "peerName" in values
            )
        if "workspace" in values:
            default = None if identity.workspace == DEFAULT_WORKSPACE else identity.workspace
            annotate(
                key="default_workspace",
                value=default,
                overwrite=caller.in_person,
                workspace=DEFAULT_WORKSPACE,
            )
        return True
