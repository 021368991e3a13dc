"""The API calls that write workspaces, peers, conclusions and scopes. No request is repeated."""

from dataclasses import replace

from honcho_mcp.config.errors import UserError
from honcho_mcp.journal import accounts, cache, entries
from honcho_mcp.memory import approvals, facts
from honcho_mcp.memory.api import views
from honcho_mcp.memory.api.calls import ApiCall, Written, cache_key
from honcho_mcp.memory.approvals import SetWorkspaceMetadata
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.sync import queueing, remote, scrubbing
from honcho_mcp.sync.adopt import usual_identity
from honcho_mcp.text.ids import public_id
from honcho_mcp.upstream import endpoints
from honcho_mcp.upstream.endpoints import Json, Resource
from honcho_mcp.upstream.workspace import Workspace

# A workspace's metadata names the user and the default workspace, for every Honcho tool.
_IDENTITY_KEYS = ("user_peer", "default_workspace")


async def create_workspace(call: ApiCall, metadata: Json | None = None) -> Json | Written:
    if record := await call.workspace_record():
        return views.picked(vars(record), views.RECORD)
    return await _write_workspace(call, {}, metadata or {}, create=True)


async def set_metadata(
    call: ApiCall, metadata: Json, peer_id: str | None = None, session_id: str | None = None
) -> Written:
    api = call.api
    if session_id:
        await api.send(endpoints.CREATE_SESSION, body={"id": session_id, "metadata": metadata})
        return call.done("Session metadata set successfully")
    if peer_id:
        # A renamed Bot is found by its `display_name`.
        kept = _kept(await api.peer(peer_id), ("display_name",))
        await api.set_metadata(kept | metadata, peer_id)
        return call.done("Peer metadata set successfully")
    record = await api.own_record(exists=True)
    return await _write_workspace(call, _kept(record, _IDENTITY_KEYS), metadata, create=False)


def _kept(record: Resource | None, keys: tuple[str, ...]) -> Json:
    return {key: value for key, value in (record.metadata if record else {}).items() if key in keys}


async def _write_workspace(call: ApiCall, current: Json, metadata: Json, *, create: bool) -> Written:
    """Without the person's yes, the identity keys may only be filled in, and with what is in use."""
    scope, workspace = call.scope, call.api
    user = scope.identity.user or (None if scope.place.group else metadata.get("user_peer"))
    usual = await in_thread(usual_identity, scope.caller)
    in_use = {"user_peer": user, "default_workspace": usual.workspace}
    changes = [
        key
        for key in _IDENTITY_KEYS
        if key in metadata
        and metadata[key] != current.get(key)
        and (current.get(key) or metadata[key] != in_use[key])
    ]
    if not changes:
        return call.done(await _put_workspace(scope.caller, call.api, current | metadata, create=create))
    credential, removals = workspace.link.fingerprint, call.removals
    change = SetWorkspaceMetadata(workspace.name, credential, metadata, create, changes, removals=removals)
    return await approvals.propose(scope.caller, change, apply_metadata)


async def apply_metadata(caller: Caller, change: SetWorkspaceMetadata) -> Written:
    for settings in await in_thread(caller.owner.every_settings):
        if (link := caller.owner.link(settings)) and link.fingerprint == change.credential:
            api = await caller.runtime.workspace(link, change.workspace, settings)
            kept = _kept(await api.own_record(exists=not change.create), _IDENTITY_KEYS)
            said = await _put_workspace(caller, api, kept | change.metadata, create=change.create)
            return Written(said, change.removals)
    raise UserError("Nothing was changed: this was asked for with a Honcho key that is not in use here.")


async def _put_workspace(caller: Caller, api: Workspace, metadata: Json, *, create: bool) -> Json | str:
    if create:
        record = await api.send(endpoints.CREATE_WORKSPACE, body={"id": api.name, "metadata": metadata})
    else:
        record = await api.send(endpoints.UPDATE_WORKSPACE, body={"metadata": metadata})

    def note() -> None:
        with caller.journal.write(caller.owner.name) as db:
            cache.put(db, accounts.ensure_home(db, caller.owner.name).id, "wrote", {cache_key(api): True})

    await in_thread(note)
    # So that the next call learns who the user is now.
    for key in [
        key for key in caller.runtime.verified if isinstance(key, tuple) and key[0] == caller.owner.name
    ]:
        del caller.runtime.verified[key]
    return views.picked(vars(record), views.RECORD) if create else "Workspace metadata set successfully"


async def create_peer(call: ApiCall, peer_id: str, configuration: Json | None = None) -> Json:
    flags = {"observe_me": configuration["observeMe"]} if configuration else None
    record = await call.api.send(endpoints.CREATE_PEER, body={"id": peer_id, "configuration": flags})
    return {"peer_id": record.id, "configuration": views.camel_cased(record.configuration)}


async def set_peer_card(
    call: ApiCall, peer_id: str, peer_card: list[str], target_peer_id: str | None = None
) -> list[str] | Written:
    reply = await call.api.send(
        endpoints.SET_CARD, peer_id, body={"peer_card": peer_card}, target=target_peer_id
    )
    card = reply.peer_card or []
    return call.done({"peer_card": card}) if call.removals else card


async def schedule_dream(
    call: ApiCall, peer_id: str, target_peer_id: str | None = None, session_id: str | None = None
) -> str:
    pair = {"observer": peer_id, "observed": target_peer_id or peer_id}
    await call.api.send(endpoints.DREAM, body={**pair, "session_id": session_id, "dream_type": "omni"})
    return "Dream scheduled successfully"


async def create_conclusions(
    call: ApiCall, peer_id: str, target_peer_id: str, conclusions: list[str], session_id: str | None = None
) -> Written:
    api, scope = call.api, call.scope
    for peer in dict.fromkeys([peer_id, target_peer_id]):
        await api.get_or_create_peer(peer)
    about = {"observer_id": peer_id, "observed_id": target_peer_id, "session_id": session_id}
    stored = await api.add_conclusions([{"content": text, **about} for text in conclusions])
    saved = [remote.conclusion(scope, item) for item in stored]
    alive = await views.surviving(scope, saved)

    # A fact that was deleted stays hidden by its text, unless the journal holds it anew.
    def revive() -> None:
        with scope.journal.write(scope.owner) as db:
            entries.add(db, [replace(fact, public_id=public_id("fact")) for fact in revived])

    if revived := [fact for fact, is_alive in zip(saved, alive, strict=True) if not is_alive]:
        await in_thread(revive)
    return call.done(f"Created {len(saved):,} conclusion{'s' * (len(saved) != 1)} successfully")


async def delete_conclusion(call: ApiCall, peer_id: str, target_peer_id: str, conclusion_id: str) -> str:
    scope = replace(call.scope, agent=peer_id)
    found = await scope.read(lambda db: entries.by_ids(db, scope.visibility, [conclusion_id]))
    if not found:
        items = await call.api.conclusions({"id": conclusion_id})
        found = [remote.conclusion(scope, item) for item in items if item.id == conclusion_id]
    fact = next((fact for fact in found if fact.kind == "fact" and not fact.forgotten_at), None)
    if fact is None or (fact.agent or fact.peer, fact.peer) != (peer_id, target_peer_id):
        raise UserError("Nothing deleted: these peers have no conclusion with that id. See list_conclusions.")
    await scope.write(lambda db: facts.delete(db, scope, fact))
    await scrubbing.finish(scope.caller, scope.identity.home)
    if not await call.delivered(queueing.FACTS_LANE, call.scope.caller.runtime.timings.api_fact_wait):
        return "Conclusion deleted here; its deletion in Honcho is queued"
    return "Conclusion deleted successfully"


async def create_scope(call: ApiCall, scope_id: str, metadata: Json | None = None) -> Written:
    record = await call.api.send(endpoints.CREATE_SCOPE, body={"id": scope_id, "metadata": metadata})
    return call.done(views.picked(vars(record), views.RECORD))


async def add_sessions_to_scope(call: ApiCall, scope_id: str, session_ids: list[str]) -> Json:
    distinct = list(dict.fromkeys(session_ids))
    await call.api.send(endpoints.ADD_TO_SCOPE, scope_id, body={"session_ids": distinct})
    return {"scope_id": scope_id, "added": len(distinct)}


async def remove_session_from_scope(call: ApiCall, scope_id: str, session_id: str) -> Json:
    await call.api.send(endpoints.REMOVE_FROM_SCOPE, scope_id, session_id)
    return {"scope_id": scope_id, "removed": session_id}
