"""The scope of a call: its settings, account, session and audience. Every interface starts here."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import TYPE_CHECKING, TypeVar

import anyio

from honcho_mcp.config.clock import zone
from honcho_mcp.config.errors import UserError
from honcho_mcp.config.settings import Settings
from honcho_mcp.journal import places, sessions
from honcho_mcp.journal.database import Journal, JournalError
from honcho_mcp.journal.guarded_calls import GuardedCall
from honcho_mcp.journal.places import Place
from honcho_mcp.journal.sessions import Session
from honcho_mcp.journal.statements import Db
from honcho_mcp.model import Visibility, Within
from honcho_mcp.results import switches
from honcho_mcp.scope import agents, groups, guard, placing, projects, stores
from honcho_mcp.scope.identity import Identity, identify, with_user
from honcho_mcp.scope.rate_limit import let_call_pass
from honcho_mcp.scope.runtime import Caller, first_failure, in_thread, side_by_side
from honcho_mcp.scope.session_names import SessionHints, name_place
from honcho_mcp.sync import holding
from honcho_mcp.text import ids
from honcho_mcp.upstream.errors import HonchoFailure

if TYPE_CHECKING:
    from honcho_mcp.upstream.workspace import Workspace

T = TypeVar("T")


@dataclass(frozen=True)
class Scope:
    caller: Caller
    settings: Settings
    # Those whose policies apply.
    folders: tuple[str, ...]
    identity: Identity
    place: Place
    # `<workspace>/` where that is not the default.
    prefix: str
    agent: str
    # False when the call named no place, so that `place` is only the default.
    is_placed: bool
    # What it must pass first, since it may be from a guarded place. Until then it reads nothing.
    objection: str | None
    # It reads only `group_sessions`.
    is_confined: bool
    # It is from a confined group, or a project with its own settings.
    is_guarded: bool
    # The session in use: `place.name`, or its successor if that was forgotten.
    session: str = ""
    group_sessions: tuple[str, ...] = ()
    forgotten: tuple[Session, ...] = ()
    # Set by `connect`: Honcho if it can be asked now, or else why it could not be.
    honcho: "Workspace | None" = None
    failure: HonchoFailure | None = None
    deadline: float = 0.0

    @property
    def journal(self) -> Journal:
        return self.caller.journal

    @property
    def owner(self) -> str:
        return self.caller.owner.name

    @property
    def zone(self) -> tzinfo:
        return zone(self.settings)

    @property
    def visibility(self) -> Visibility:
        observer = None if self.caller.in_person else self.agent
        forgotten = frozenset(session.name for session in self.forgotten)
        allowed = self.group_sessions if self.is_confined else None
        return Visibility(self.identity.account_ids, allowed, observer, forgotten)

    @property
    def shown(self) -> str:
        """The session as results show it."""
        return self.prefix + self.session

    @property
    def off_notice(self) -> str | None:
        return switches.off_notice(self.settings, is_confined=self.is_confined)

    def require_private(self, things: str) -> None:
        """For what is the owner's alone and is no entry, such as settings."""
        if self.objection:
            raise UserError(f"Nothing was done. {self.objection}")
        if self.is_confined and not self.caller.in_person:
            raise UserError(
                f"{things} are private to the owner, so they are not shown or changed from a group. "
                "The owner can ask in a private chat."
            )

    @property
    def within(self) -> Within:
        return Within(self.visibility)

    @property
    def is_purging(self) -> bool:
        return any(session.purging for session in self.forgotten)

    async def read(self, query: Callable[[Db], T]) -> T:
        return await self.caller.runtime.read(query)

    def observer_of(self, peer: str) -> str:
        return self.agent if self.settings.observation_mode == "directional" else peer


def locate(
    caller: Caller, where: SessionHints, *, in_loop: bool = False, touches_memory: bool = True
) -> Scope:
    """Reads files and may run git, so no transaction should be open. Makes no request to Honcho.

    `in_loop` is for the two calls of a turn, which name sessions, and go on where memory is off.
    """
    if where.project:
        checked = projects.directory if caller.owner.has_files else ids.without_secret
        where = replace(where, project=checked(where.project))
    scope, holder = _resolve(caller, where)
    settings = scope.settings
    if scope.objection and settings.enabled and (in_loop or touches_memory):
        raise UserError(f"Nothing was read or stored. {scope.objection}")
    if in_loop:
        agents.refuse_collision(scope.identity.user_peer, scope.agent)
    # A read with a made-up session does not make it known, or it would later pass the guard.
    is_made_up = where.session and not (holder or scope.is_guarded)
    if not scope.objection and (in_loop or (scope.is_placed and not is_made_up)):
        # A full disk should not stop a read. A write goes on to fail by itself.
        with suppress(JournalError):
            if not _remember(scope, where, holder):
                return locate(caller, where, in_loop=in_loop, touches_memory=touches_memory)
    if not (settings.enabled or in_loop) and touches_memory:
        raise UserError(f"{scope.off_notice} Nothing was done.")
    return scope


def refreshed(scope: Scope) -> Scope:
    """For a write transaction: since it was located, its account may have merged or its session be gone."""
    fresh = _completed(replace(scope, identity=_identify(scope.caller, scope.settings, scope.folders)))
    if fresh.session != scope.session and scope.is_placed:
        with scope.journal.write(scope.owner) as db:
            places.save(db, fresh.identity.home.id, fresh.shown, fresh.identity.workspace, fresh.place)
    return fresh


def _identify(caller: Caller, settings: Settings, folders: Sequence[str]) -> Identity:
    identity = identify(caller.journal, caller.owner, settings)
    if not caller.owner.has_files:
        return identity
    return holding.apply(caller.journal, caller.owner, identity, settings, folders)


def _resolve(caller: Caller, where: SessionHints) -> tuple[Scope, Place | None]:
    """Also gives what the journal had under that session's id."""
    journal, has_files, usual = caller.journal, caller.owner.has_files, caller.settings()
    identity = _identify(caller, usual, caller.folders())
    with journal.read() as db:
        passed, is_known = (
            placing.passed_back(db, identity, where.session) if where.session else (None, False)
        )
        place, group = placing.settle_group(db, identity, where, passed, is_known=is_known)
        calls = guard.recent(db, identity.home.id)
    if group and not (place or where.project):
        where = replace(where, project=guard.project_of(group, calls))

    # A session from elsewhere does not get round the rules of the project that the call names.
    named = (place.project if place else None, where.project, *where.other_folders)
    folders, settings = caller.folders(*named), caller.settings(*named)
    if any(named):
        identity = _identify(caller, settings, folders)
    prefix = f"{identity.workspace}/" if settings.workspace != usual.workspace else ""
    has_own_rules = settings != usual

    def holder_of(name: str) -> Place | None:
        with journal.read() as db:
            return placing.stored_place(db, identity, prefix + name)

    with journal.read() as db:
        said = where.agent or (place and place.agent)
        agent = agents.peer_for(db, identity, said or agents.default_name(settings.ai_peer, caller.client))
    is_confined = group is not None and not groups.is_open(group, settings)
    is_guess = place is not None and place is passed and not is_known
    claim = guard.Claim(
        caller,
        where,
        known=place if is_known else None,
        group=None if is_guess else group,
        is_group_open=not is_confined,
        project_has_own_settings=bool(where.project) and has_own_rules,
        agent=agent if where.agent else None,
    )
    objection = guard.objection(claim, calls)
    if place is None:
        place = name_place(where, agent, identity.user, settings, group=group, has_files=has_files)
        place = placing.unless_taken(place, holder_of, caller, settings)
    elif where.project and has_own_rules and caller.settings(place.project) == usual:
        # The id that the result gives must bring the project's rules along when it is passed back alone.
        place = placing.unless_taken(replace(place, project=where.project), holder_of, caller, settings)

    scope = Scope(
        caller,
        settings,
        folders,
        identity,
        place,
        prefix,
        agent,
        is_placed=any((where.session, where.group, where.routine, where.project, where.conversation_id)),
        objection=objection,
        is_confined=is_confined or objection is not None,
        is_guarded=(is_confined or has_own_rules) and not caller.in_person,
    )
    scope = _completed(scope)
    return scope, holder_of(scope.session)


def _completed(scope: Scope) -> Scope:
    """Adds what depends on the journal's present rows."""
    identity, place = scope.identity, scope.place
    if place.user_prefix and identity.user:
        place = replace(place, name=with_user(place.name, place.user_prefix, identity.user), user_prefix=None)
    with scope.journal.read() as db:
        forgotten = tuple(sessions.forgotten(db, identity.account_ids))
        session = placing.live_session(
            db, identity, scope.prefix, place.name, {gone.name for gone in forgotten}
        )
        own: tuple[str, ...] = ()
        if place.group and scope.is_confined and not scope.objection:
            own = tuple({session, *groups.own_sessions(db, identity, place.group)})
    return replace(scope, place=place, session=session, forgotten=forgotten, group_sessions=own)


def _remember(scope: Scope, where: SessionHints, holder: Place | None) -> bool:
    """False if another call has taken the session's id meanwhile."""
    identity, place, home = scope.identity, scope.place, scope.identity.home.id
    conversation = place.group and where.conversation_id and ids.conversation_id(where.conversation_id)
    calls = []
    with scope.journal.read() as db:
        is_new = places.get(db, home, scope.shown) != place or (
            conversation and scope.shown not in places.of_conversation(db, home, conversation)
        )
        if scope.is_guarded:
            agent = scope.agent if where.agent or place.agent else ""
            call = GuardedCall(
                scope.shown, guard.client_of(scope.caller), agent, scope.caller.runtime.clock(), place
            )
            calls = guard.to_note(guard.recent(db, home), call, passes_session=bool(where.session))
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
            guard.note(db, home, call)
    return True


async def connect(
    caller: Caller, where: SessionHints, *, in_loop: bool = False, touches_memory: bool = True
) -> Scope:
    """A scope that can read Honcho. Starts the call's deadline, and creates nothing there."""
    scope = await in_thread(locate, caller, where, in_loop=in_loop, touches_memory=touches_memory)
    return await reach(scope, where)


async def reach(scope: Scope, where: SessionHints) -> Scope:
    caller, settings, link = scope.caller, scope.settings, scope.identity.link
    runtime, asked = caller.runtime, stores.asked_workspace(settings)
    if link is None or not settings.enabled:
        return scope
    # The first use loads the HTTP client, which is not Honcho being slow.
    await runtime.workspace(link, scope.identity.workspace, settings)
    deadline = anyio.current_time() + settings.recall_seconds

    age = stores.verified_age(runtime, scope.owner, link, asked)
    if age is None or scope.identity.account.kind == "pending":
        verifying = stores.verify(runtime, scope.owner, link, asked, settings)
        if failure := first_failure(await side_by_side(verifying, deadline=deadline)):
            return replace(scope, failure=failure)
        scope = await in_thread(locate, caller, where, touches_memory=False)
        runtime.wake()
    elif stores.is_stale(age):
        runtime.behind(
            (link.fingerprint, asked), lambda: stores.verify(runtime, scope.owner, link, asked, settings)
        )

    identity = scope.identity
    if not (identity.user and identity.binding and identity.binding.store) or identity.erasing:
        return replace(scope, deadline=deadline)
    runtime.behind(("call", link.fingerprint), lambda: in_thread(let_call_pass, runtime.journal, link))
    return replace(
        scope, honcho=await runtime.workspace(link, identity.workspace, settings), deadline=deadline
    )
