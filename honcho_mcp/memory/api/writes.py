"""The API calls that write. Messages go through our delivery; no other request is repeated."""

import secrets
from dataclasses import dataclass, replace

from honcho_mcp.config.errors import UserError
from honcho_mcp.journal import accounts, cache, entries, outbox, sessions
from honcho_mcp.journal.database import Db
from honcho_mcp.memory import approvals, facts, recording
from honcho_mcp.memory.api import views
from honcho_mcp.memory.api.calls import ApiCall, cache_key, live_session, with_account
from honcho_mcp.memory.approvals import SetWorkspaceMetadata
from honcho_mcp.memory.forget import erasing
from honcho_mcp.model import Entry, Removals, Visibility, Written
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.placing import stored_place
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.scope.session_names import infer_place
from honcho_mcp.sync import queueing, remote, scrubbing
from honcho_mcp.sync.adopt import usual_identity
from honcho_mcp.sync.sender import flush
from honcho_mcp.text.ids import public_id
from honcho_mcp.upstream import endpoints
from honcho_mcp.upstream.endpoints import Json, Resource
from honcho_mcp.upstream.errors import HonchoFailure
from honcho_mcp.upstream.workspace import Workspace

# A workspace's metadata names the user and the default workspace, for every Honcho tool.
_IDENTITY_KEYS = ("user_peer", "default_workspace")
_BATCH = 100


@dataclass(frozen=True)
class AddedMessages:
    scope: Scope
    removals: Removals
    # Those with nothing left after cleaning.
    skipped: int
    is_queued: bool


class Writes(ApiCall):
    writes = True

    async def create_workspace(self, metadata: Json | None) -> Json | Written:
        if record := await self.workspace_record():
            return views.picked(vars(record), views.RECORD)
        return await self._write_workspace({}, metadata or {}, create=True)

    async def set_metadata(self, metadata: Json, peer_id: str | None, session_id: str | None) -> Written:
        api = self.api
        if session_id:
            await api.send(endpoints.CREATE_SESSION, body={"id": session_id, "metadata": metadata})
            return self.done("Session metadata set successfully")
        if peer_id:
            # A renamed Bot is found by its `display_name`.
            kept = _kept(await api.peer(peer_id), ("display_name",))
            await api.set_metadata(kept | metadata, peer_id)
            return self.done("Peer metadata set successfully")
        record = await api.own_record(exists=True)
        return await self._write_workspace(_kept(record, _IDENTITY_KEYS), metadata, create=False)

    async def _write_workspace(self, current: Json, metadata: Json, *, create: bool) -> Written:
        """Without the person's yes, the identity keys may only be filled in, and with what is in use."""
        scope, workspace = self.scope, self.api
        user = scope.identity.user or (None if scope.place.group else metadata.get("user_peer"))
        usual = await in_thread(usual_identity, scope.caller)
        in_use = {"user_peer": user, "default_workspace": usual.workspace}
        differing = [key for key in _IDENTITY_KEYS if key in metadata and metadata[key] != current.get(key)]
        changes = [key for key in differing if current.get(key) or metadata[key] != in_use[key]]
        if not changes:
            return self.done(await _put_workspace(scope.caller, self.api, current | metadata, create=create))
        name, credential = workspace.name, workspace.link.fingerprint
        change = SetWorkspaceMetadata(name, credential, metadata, create, changes, removals=self.removals)
        return await approvals.propose(scope.caller, change, apply_metadata)

    async def create_peer(self, peer_id: str, configuration: Json | None) -> Json:
        flags = {"observe_me": configuration["observeMe"]} if configuration else None
        record = await self.api.send(endpoints.CREATE_PEER, body={"id": peer_id, "configuration": flags})
        return {"peer_id": record.id, "configuration": views.camel_cased(record.configuration)}

    async def set_peer_card(self, peer_id: str, lines: list[str], target: str | None) -> list[str] | Written:
        setting = self.api.send(endpoints.SET_CARD, peer_id, body={"peer_card": lines}, target=target)
        card = (await setting).peer_card or []
        return self.done({"peer_card": card}) if self.removals else card

    async def schedule_dream(self, peer_id: str, target_peer_id: str | None, session_id: str | None) -> str:
        pair = {"observer": peer_id, "observed": target_peer_id or peer_id}
        await self.api.send(endpoints.DREAM, body={**pair, "session_id": session_id, "dream_type": "omni"})
        return "Dream scheduled successfully"

    async def create_conclusions(
        self, peer_id: str, target_peer_id: str, conclusions: list[str], session_id: str | None
    ) -> Written:
        api, scope = self.api, self.scope
        for peer in dict.fromkeys([peer_id, target_peer_id]):
            await api.get_or_create_peer(peer)
        about = {"observer_id": peer_id, "observed_id": target_peer_id, "session_id": session_id}
        stored = await api.add_conclusions([{"content": text, **about} for text in conclusions])
        saved = [remote.conclusion(scope, item) for item in stored]
        alive = await views.surviving(scope, saved)
        # A fact that was deleted stays hidden by its text, unless the journal holds it anew.
        if hidden := [fact for fact, is_alive in zip(saved, alive, strict=True) if not is_alive]:
            revived = [replace(fact, public_id=public_id("fact")) for fact in hidden]
            await scope.write(lambda db: entries.add(db, revived))
        return self.done(f"Created {len(saved):,} conclusion{'s' * (len(saved) != 1)} successfully")

    async def delete_conclusion(self, peer_id: str, target_peer_id: str, conclusion_id: str) -> str:
        scope = replace(self.scope, agent=peer_id)
        found = await scope.read(lambda db: entries.by_ids(db, scope.visibility, [conclusion_id]))
        if not found:
            items = await self.api.conclusions({"id": conclusion_id})
            found = [remote.conclusion(scope, item) for item in items if item.id == conclusion_id]
        fact = next((fact for fact in found if fact.kind == "fact" and not fact.forgotten_at), None)
        if fact is None or (fact.agent or fact.peer, fact.peer) != (peer_id, target_peer_id):
            raise UserError(
                "Nothing deleted: these peers have no conclusion with that id. See list_conclusions."
            )

        def delete(db: Db) -> None:
            # One that the journal does not hold needs a row for its tombstone, but not its text.
            held = entries.by_ids(db, Visibility.whole(scope.identity.account_ids), [fact.public_id])
            if not held:
                entries.add(db, held := [replace(fact, content="", origin="honcho")])
            facts.delete(db, scope, held[0])

        await scope.write(delete)
        await scrubbing.finish(scope.caller, scope.identity.home)
        if not await self.delivered(queueing.FACTS_LANE, scope.caller.runtime.timings.api_fact_wait):
            return "Conclusion deleted here; its deletion in Honcho is queued"
        return "Conclusion deleted successfully"

    async def create_scope(self, scope_id: str, metadata: Json | None) -> Written:
        record = await self.api.send(endpoints.CREATE_SCOPE, body={"id": scope_id, "metadata": metadata})
        return self.done(views.picked(vars(record), views.RECORD))

    async def add_sessions_to_scope(self, scope_id: str, session_ids: list[str]) -> Json:
        distinct = list(dict.fromkeys(session_ids))
        await self.api.send(endpoints.ADD_TO_SCOPE, scope_id, body={"session_ids": distinct})
        return {"scope_id": scope_id, "added": len(distinct)}

    async def remove_session_from_scope(self, scope_id: str, session_id: str) -> Json:
        await self.api.send(endpoints.REMOVE_FROM_SCOPE, scope_id, session_id)
        return {"scope_id": scope_id, "removed": session_id}

    # Sessions

    async def create_session(self, session_id: str, scopes: list[str] | None) -> Json:
        record = await self.api.send(endpoints.CREATE_SESSION, body={"id": session_id, "scopes": scopes})
        return {"session_id": record.id}

    async def add_peers_to_session(self, session_id: str, peers: list[Json]) -> str:
        members = {peer.pop("peer_id"): peer for peer in peers}
        present = {item["id"] for item in await self.api.every(endpoints.MEMBERS, session_id)}
        await self.api.join(session_id, members)
        # Joining again would leave a member's flags as they were.
        for peer, flags in members.items():
            if flags and peer in present:
                await self.api.set_member_flags(session_id, peer, flags)
        return "Peers added to session successfully"

    async def remove_peers_from_session(self, session_id: str, peer_ids: list[str]) -> str:
        scope = self.scope

        # Otherwise a removed agent's next turn would bring it back as observed.
        def drop_members(db: Db) -> None:
            for row in sessions.named(db, [scope.identity.account.id], session_id):
                joined = {peer: flags for peer, flags in (row.joined or {}).items() if peer not in peer_ids}
                sessions.change(db, row.account_id, session_id, joined=joined)

        await scope.write(drop_members)
        await self.api.send(endpoints.REMOVE_MEMBERS, session_id, body=peer_ids)
        return "Peers removed from session successfully"

    async def add_messages_to_session(self, session_id: str, messages: list[Json]) -> AddedMessages | str:
        scope = self.scope
        if not scope.settings.save_messages:
            return "No message was stored, as saveMessages is off."
        worded = [message for message in messages if message["content"]]
        if not worded:
            return "No message was stored, as nothing is left once private and recalled text is removed."
        stored = await scope.write(lambda db: _store(db, scope, session_id, worded))
        seconds = scope.caller.runtime.timings.api_message_wait if self.reachable else 0
        await flush(scope.caller.runtime, seconds, owner=scope.owner, lane=stored[0].session)
        jobs = await scope.read(lambda db: outbox.of_entries(db, [entry.id for entry in stored]))
        if rejected := {job.entry_id for job in jobs if job.state == "set_aside"}:
            raise UserError(
                f"Honcho rejected {len(rejected):,} message{'s' * (len(rejected) > 1)}, now set aside here. "
                "It takes the rest. Do not send them again: `honcho-mcp status` says more."
            )
        return AddedMessages(scope, self.removals, len(messages) - len(worded), is_queued=bool(jobs))

    async def clone_session(self, session_id: str, message_id: str | None) -> Json:
        """Message by message: Honcho's own cloning also copies namesake sessions of other workspaces."""
        api, scope = self.api, self.scope
        if not scope.settings.save_messages:
            raise UserError("Nothing was copied, as saveMessages is off.")
        if not await self.delivered(session_id, scope.caller.runtime.timings.api_message_wait):
            raise UserError("Nothing was copied: some of its messages are still queued. Try again later.")
        if not (original := await api.find(endpoints.SESSIONS, session_id)):
            raise UserError("Nothing was copied: there is no such session. list_sessions gives the ids.")
        messages = await views.messages(scope, await api.every(endpoints.MESSAGES, session_id))
        if message_id:
            message_ids = [message["id"] for message in messages]
            if message_id not in message_ids:
                raise UserError("Nothing was copied: that session has no message with that id.")
            del messages[message_ids.index(message_id) + 1 :]
        members = {
            item["id"]: await api.send_json(endpoints.MEMBER_FLAGS, session_id, item["id"])
            for item in await api.every(endpoints.MEMBERS, session_id)
        }
        copy = f"clone-{secrets.token_hex(8)}"
        settings = {"metadata": original.metadata, "configuration": original.configuration}
        # Honcho has reasoned over these words once, and bills each time.
        unreasoned = {"configuration": {"reasoning": {"enabled": False}}}
        kept = ("peer_id", "content", "metadata", "created_at")
        copies = [views.picked(message, kept) | unreasoned for message in messages]
        await api.send(endpoints.CREATE_SESSION, body={"id": copy, "peers": members, **settings})
        try:
            for start in range(0, len(copies), _BATCH):
                await api.add_messages(copy, copies[start : start + _BATCH])
        except HonchoFailure as failure:
            problem = f"{failure}, so the copy {copy} may be incomplete"
            raise UserError(f"{problem}. Delete it and try again.") from None
        return {"session_id": copy}

    async def delete_session(self, session_id: str) -> erasing.Forgotten:
        scope = self.scope
        known = await scope.read(lambda db: sessions.named(db, scope.identity.account_ids, session_id))
        if any(session.forgotten_at for session in known):
            successor = await scope.read(lambda db: live_session(db, scope, session_id))
            raise UserError(f"That session is deleted already. Anything added since is in {successor}.")
        if not known and not await self.api.find(endpoints.SESSIONS, session_id):
            raise UserError("Nothing deleted: there is no such session. list_sessions gives the ids.")
        return await erasing.erase_session(scope, session_id)


def _kept(record: Resource | None, keys: tuple[str, ...]) -> Json:
    return {key: value for key, value in (record.metadata if record else {}).items() if key in keys}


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

    owner, verified = caller.owner.name, caller.runtime.verified

    def note(db: Db) -> None:
        cache.put(db, accounts.ensure_home(db, owner).id, "wrote", {cache_key(api): True})

    await caller.runtime.write(owner, note)
    # So that the next call learns who the user is now.
    for key in [key for key in verified if isinstance(key, tuple) and key[0] == owner]:
        del verified[key]
    return views.picked(vars(record), views.RECORD) if create else "Workspace metadata set successfully"


def _store(db: Db, scope: Scope, session_id: str, messages: list[Json]) -> list[Entry]:
    # Since the call began, the account may have been merged into another, or the session forgotten.
    scope = with_account(scope)
    # A name alone may not tell which group a session is of.
    place = stored_place(db, scope.identity, scope.prefix + session_id) or infer_place(session_id)
    session = live_session(db, scope, session_id)
    scope = replace(scope, place=replace(place, user_prefix=None), session=session)
    stored = []
    for message in messages:
        peer, now = message["peer_id"], scope.caller.runtime.clock()
        entry = recording.new_message(scope, scope.identity.role_of(peer), peer, message["content"], now)
        # With no agent, delivery leaves the members and their flags as the caller has set them.
        stored.append(replace(entry, agent=None, metadata=message.get("metadata") or None))
    recording.store(db, scope, stored)
    return stored
