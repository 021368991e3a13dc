"""The API calls that write sessions. Messages go through our delivery, and deletion through forgetting."""

import secrets
from dataclasses import dataclass, replace

from honcho_mcp.config.errors import UserError
from honcho_mcp.journal import outbox, sessions
from honcho_mcp.memory import recording
from honcho_mcp.memory.api import views
from honcho_mcp.memory.api.calls import ApiCall, live_session, with_account
from honcho_mcp.memory.forget import forgetting
from honcho_mcp.memory.forget.targets import ForgetTarget
from honcho_mcp.model import Entry, Removals
from honcho_mcp.scope.placing import stored_place
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.scope.session_names import infer_place
from honcho_mcp.sync.sender import flush
from honcho_mcp.upstream import endpoints
from honcho_mcp.upstream.endpoints import Json
from honcho_mcp.upstream.errors import HonchoFailure

_BATCH = 100


@dataclass(frozen=True)
class AddedMessages:
    scope: Scope
    removals: Removals
    # Those with nothing left after cleaning.
    skipped: int
    is_queued: bool


async def create_session(call: ApiCall, session_id: str, scopes: list[str] | None = None) -> Json:
    record = await call.api.send(endpoints.CREATE_SESSION, body={"id": session_id, "scopes": scopes})
    return {"session_id": record.id}


async def add_peers_to_session(call: ApiCall, session_id: str, peers: list[Json]) -> str:
    members = {peer.pop("peer_id"): peer for peer in peers}
    present = {item["id"] for item in await call.api.every(endpoints.MEMBERS, session_id)}
    await call.api.join(session_id, members)
    # Joining again would leave a member's flags as they were.
    for peer, flags in members.items():
        if flags and peer in present:
            await call.api.set_member_flags(session_id, peer, flags)
    return "Peers added to session successfully"


async def remove_peers_from_session(call: ApiCall, session_id: str, peer_ids: list[str]) -> str:
    scope = call.scope

    # Otherwise a removed agent's next turn would bring it back as observed.
    def drop_members() -> None:
        with scope.journal.write(scope.owner) as db:
            for row in sessions.named(db, [scope.identity.account.id], session_id):
                joined = {peer: flags for peer, flags in (row.joined or {}).items() if peer not in peer_ids}
                sessions.change(db, row.account_id, session_id, joined=joined)

    await in_thread(drop_members)
    await call.api.send(endpoints.REMOVE_MEMBERS, session_id, body=peer_ids)
    return "Peers removed from session successfully"


async def add_messages_to_session(
    call: ApiCall, session_id: str, messages: list[Json]
) -> AddedMessages | str:
    scope = call.scope
    if not scope.settings.save_messages:
        return "No message was stored, as saveMessages is off."
    worded = [message for message in messages if message["content"]]
    if not worded:
        return "No message was stored, as nothing is left once private and recalled text is removed."
    stored = await in_thread(_store, scope, session_id, worded)
    seconds = scope.caller.runtime.timings.api_message_wait if call.reachable else 0
    await flush(scope.caller.runtime, seconds, owner=scope.owner, lane=stored[0].session)
    jobs = await scope.read(lambda db: outbox.of_entries(db, [entry.id for entry in stored]))
    if rejected := {job.entry_id for job in jobs if job.state == "set_aside"}:
        raise UserError(
            f"Honcho rejected {len(rejected):,} message{'s' * (len(rejected) > 1)}, now set aside here. "
            "It takes the rest. Do not send them again: `honcho-mcp status` says more."
        )
    return AddedMessages(scope, call.removals, len(messages) - len(worded), is_queued=bool(jobs))


def _store(scope: Scope, session_id: str, messages: list[Json]) -> list[Entry]:
    with scope.journal.write(scope.owner) as db:
        # Since the call began, the account may have been merged into another, or the session forgotten.
        scope = with_account(scope)
        identity = scope.identity
        session = live_session(db, scope, session_id)
        # A name alone may not tell which group a session is of.
        place = stored_place(db, identity, scope.prefix + session_id) or infer_place(session_id)
        scope = replace(scope, place=replace(place, user_prefix=None), session=session)
        stored = []
        for message in messages:
            peer = message["peer_id"]
            entry = recording.new_message(
                scope, identity.role_of(peer), peer, message["content"], scope.caller.runtime.clock()
            )
            # With no agent, delivery leaves the members and their flags as the caller has set them.
            stored.append(replace(entry, agent=None, metadata=message.get("metadata") or None))
        recording.store(db, scope, stored)
        return stored


async def clone_session(call: ApiCall, session_id: str, message_id: str | None = None) -> Json:
    """Message by message: Honcho's own cloning also copies namesake sessions of other workspaces."""
    api, scope = call.api, call.scope
    if not scope.settings.save_messages:
        raise UserError("Nothing was copied, as saveMessages is off.")
    if not await call.delivered(session_id, call.scope.caller.runtime.timings.api_message_wait):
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
    copies = [
        views.picked(each, ("peer_id", "content", "metadata", "created_at")) | unreasoned for each in messages
    ]
    await api.send(endpoints.CREATE_SESSION, body={"id": copy, "peers": members, **settings})
    try:
        for start in range(0, len(copies), _BATCH):
            await api.add_messages(copy, copies[start : start + _BATCH])
    except HonchoFailure as failure:
        raise UserError(
            f"{failure}, so the copy {copy} may be incomplete. Delete it and try again."
        ) from None
    return {"session_id": copy}


async def delete_session(call: ApiCall, session_id: str) -> forgetting.Forgotten:
    scope = call.scope
    known = await scope.read(lambda db: sessions.named(db, scope.identity.account_ids, session_id))
    if any(session.forgotten_at for session in known):
        successor = await scope.read(lambda db: live_session(db, scope, session_id))
        raise UserError(f"That session is deleted already. Anything added since is in {successor}.")
    if not known and not await call.api.find(endpoints.SESSIONS, session_id):
        raise UserError("Nothing deleted: there is no such session. list_sessions gives the ids.")
    return await forgetting.erase(ForgetTarget(scope, session=session_id))
