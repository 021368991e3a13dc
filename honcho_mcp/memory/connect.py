"""Gives a call its scope, and makes the writes and the request that `scope/resolve.py` may not."""

import math
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial

import anyio

from honcho_mcp.config.errors import Reason, Refusal
from honcho_mcp.journal import chats, places, sessions
from honcho_mcp.journal.database import Db, JournalError
from honcho_mcp.journal.places import GuardedCall, Place
from honcho_mcp.scope import agents, guard, handles, placing, projects, stores
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.identity import IdentityQuery, asked_workspace
from honcho_mcp.scope.rate_limit import let_call_pass
from honcho_mcp.scope.resolve import Scope, completed, resolve
from honcho_mcp.scope.runtime import attempt, in_thread
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.sync.adopt import identify
from honcho_mcp.text import ids
from honcho_mcp.text.clean import admit_query


async def connect(
    caller: Caller, where: SessionHints, *, is_turn: bool = False, touches_memory: bool = True
) -> Scope:
    """A scope that can read Honcho. Starts the call's deadline, and creates nothing there."""
    scope = await in_thread(locate, caller, where, is_turn=is_turn, touches_memory=touches_memory)
    return await reach(scope, where)


def locate(
    caller: Caller, where: SessionHints, *, is_turn: bool = False, touches_memory: bool = True
) -> Scope:
    """Reads files and may run git, so no transaction should be open. Makes no request to Honcho.

    `is_turn` is for the calls of a turn, which name sessions, and go on where memory is off.
    """
    caller.runtime.called_at = time.monotonic()
    if where.project:
        checked = projects.directory if caller.owner.has_files else ids.without_secret
        where = replace(where, project=checked(where.project))
    with caller.journal.read() as db:
        resolved = resolve(db, caller, where)
    if isinstance(resolved, IdentityQuery):
        identify(caller.journal, resolved)
        return locate(caller, where, is_turn=is_turn, touches_memory=touches_memory)
    scope, holder = resolved
    settings = scope.settings
    if scope.objection and settings.enabled and (is_turn or touches_memory):
        raise Refusal(Reason.MAY_BE_GUARDED, done="read or stored", objection=scope.objection)
    if is_turn:
        agents.refuse_collision(scope.identity.user_peer, scope.agent)
    # A read with a made-up session does not make it known, or it would later pass the guard.
    is_made_up = where.session and not (holder or scope.is_guarded)
    if not scope.objection and (is_turn or (scope.is_placed and not is_made_up)):
        # A full disk should not stop a read. A write goes on to fail by itself.
        with suppress(JournalError):
            if not _remember(scope, where, holder):
                return locate(caller, where, is_turn=is_turn, touches_memory=touches_memory)
    if not (settings.enabled or is_turn) and touches_memory:
        raise Refusal(Reason.TURNED_OFF, off_notice=scope)
    return scope


def locate_query(
    caller: Caller, where: SessionHints, query: str | None, *, is_turn: bool = False
) -> tuple[Scope, str]:
    """The scope, and the query as its settings clean it."""
    scope = locate(caller, where, is_turn=is_turn)
    return scope, admit_query(query, scope.settings) if query and scope.settings.enabled else ""


async def reach(scope: Scope, where: SessionHints, seconds: float = math.inf) -> Scope:
    """The scope's deadline is `recallSeconds` from now, or `seconds` if that is sooner."""
    caller, settings, link = scope.caller, scope.settings, scope.identity.link
    runtime, asked = caller.runtime, asked_workspace(settings)
    if link is None or not settings.enabled:
        return scope
    # The first use loads the HTTP client, which is not Honcho being slow.
    await runtime.workspace(link, scope.identity.workspace, settings)
    deadline = anyio.current_time() + min(settings.recall_seconds, seconds)

    age = stores.verified_age(runtime, scope.owner, link, asked)
    verify = partial(stores.verify, runtime, scope.owner, link, asked, settings)
    if age is None or scope.identity.account.kind == "pending":
        if failure := await attempt(verify(), deadline):
            return replace(scope, failure=failure)
        scope = await in_thread(locate, caller, where, touches_memory=False)
        runtime.wake()
    elif stores.is_stale(age):
        runtime.in_background((link.fingerprint, asked), verify)

    identity = scope.identity
    if not (identity.user and identity.binding and identity.binding.store) or identity.erasing:
        return replace(scope, deadline=deadline)
    runtime.in_background(("call", link.fingerprint), lambda: in_thread(let_call_pass, runtime.journal, link))
    honcho = await runtime.workspace(link, identity.workspace, settings)
    return replace(scope, honcho=honcho, deadline=deadline)


def refreshed(db: Db, scope: Scope) -> Scope:
    """For a write transaction: since it was located, its account may have merged or its session be gone."""
    identity = identify(scope.journal, IdentityQuery(scope.caller.owner, scope.settings, scope.folders))
    fresh = with_fresh_chat(db, completed(db, replace(scope, identity=identity)))
    if fresh.session != scope.session and scope.is_placed:
        places.save(db, fresh.identity.home.id, fresh.shown, fresh.identity.workspace, fresh.place)
    return fresh


def with_fresh_chat(db: Db, scope: Scope) -> Scope:
    if (chat := scope.chat) is None:
        return scope
    marked = chats.marked(db, scope.identity.home.id, chat.mark)
    return replace(scope, chat=handles.chat_of(marked, chat.thread, chat.mark, chat.agent))


def with_chat(db: Db, scope: Scope, **changes: object) -> Scope:
    """Stores the scope's chat, with these changes. Needs a write transaction and a refreshed scope."""
    assert scope.chat
    if scope.chat.id:
        return replace(scope, chat=chats.change(db, scope.chat, **changes))
    home, changes = scope.identity.home.id, changes | {"project": scope.project}
    places.save(db, home, scope.shown, scope.identity.workspace, scope.place)
    return replace(scope, chat=chats.add(db, home, scope.shown, replace(scope.chat, **changes)))  # type: ignore[arg-type]


def _remember(scope: Scope, where: SessionHints, holder: Place | None) -> bool:
    """False if another call has taken the session's id meanwhile."""
    identity, place, home = scope.identity, scope.place, scope.identity.home.id
    conversation = place.group and where.conversation_id and ids.conversation_id(where.conversation_id)
    is_new, calls = holder != place, []
    if conversation or scope.is_guarded:
        with scope.journal.read() as db:
            is_new |= bool(conversation and scope.shown not in places.of_conversation(db, home, conversation))
            if scope.is_guarded:
                agent, now = scope.agent if where.agent or place.agent else "", scope.caller.runtime.clock()
                call = GuardedCall(scope.shown, guard.client_of(scope.caller), agent, now, place)
                calls = guard.to_note(places.recent_calls(db, home), call, passes_session=bool(where.session))
    if not (is_new or calls):
        return True
    with scope.journal.write(scope.owner) as db:
        if placing.stored_place(db, identity, scope.shown) not in (holder, place):
            return False
        places.save(db, home, scope.shown, identity.workspace, place)
        if conversation:
            places.add_conversation(db, home, scope.shown, conversation)
        if place.group and holder and holder.group != place.group:
            sessions.assign(db, identity.account_ids, scope.session, place.group)
        for call in calls:
            places.save_call(db, home, call)
    return True
