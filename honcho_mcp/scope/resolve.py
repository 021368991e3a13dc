"""The scope of a call: its settings, account, session and audience. Resolving it writes nothing."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from datetime import tzinfo
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from honcho_mcp.config.errors import Reason, Refusal
from honcho_mcp.config.settings import Settings, zone
from honcho_mcp.journal import chats, places, sessions
from honcho_mcp.journal.chats import Chat
from honcho_mcp.journal.database import Db, Journal
from honcho_mcp.journal.places import Place
from honcho_mcp.journal.sessions import Session
from honcho_mcp.model import Visibility, Within
from honcho_mcp.scope import agents, groups, guard, handles, placing
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.identity import Identity, IdentityQuery, look_up, with_user
from honcho_mcp.scope.runtime import attempt, gather
from honcho_mcp.scope.session_names import SessionHints, name_place, today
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
    objection: guard.Objection | None
    # It reads only `group_sessions`.
    is_confined: bool
    # It is from a confined group, or a project with its own settings.
    is_guarded: bool
    # The session in use: `place.name`, or its successor if that was forgotten.
    session: str = ""
    group_sessions: tuple[str, ...] = ()
    forgotten: tuple[Session, ...] = ()
    # The chat, if a handle or a conversation id says which. Results show its handle only with `has_handle`.
    chat: Chat | None = None
    has_handle: bool = False
    # It names no chat that the journal knows, and one that it could be from is off the record.
    may_be_off_record: bool = False
    # The folder that the call is from. Where projects share a session, the place has only the latest one's.
    project: str | None = None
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
    def handle(self) -> str:
        """What the caller passes back as `session`."""
        return handles.join(self.shown, self.chat.mark if self.chat and self.has_handle else None)

    @property
    def is_off_record(self) -> bool:
        return self.chat is not None and self.chat.off_record

    def require_on_record(self) -> None:
        """For all that would keep something of what was said."""
        if self.is_off_record:
            raise Refusal(Reason.OFF_RECORD)
        if self.may_be_off_record:
            raise Refusal(Reason.MAY_BE_OFF_RECORD)

    @property
    def is_off(self) -> bool:
        """Whether memory is turned off, or only recording."""
        return not (self.settings.enabled and self.settings.save_messages)

    def require_private(self, things: str) -> None:
        """For what is the owner's alone and is no entry, such as settings."""
        if self.objection:
            raise Refusal(Reason.MAY_BE_GUARDED, done="done", objection=self.objection)
        if self.is_confined and not self.caller.in_person:
            raise Refusal(Reason.NOT_PRIVATE, things=things)

    @property
    def within(self) -> Within:
        return Within(self.visibility)

    @property
    def is_purging(self) -> bool:
        return any(session.purging for session in self.forgotten)

    async def read(self, query: Callable[[Db], T]) -> T:
        return await self.caller.runtime.read(query)

    async def write(self, change: Callable[[Db], T], *, durable: bool = True) -> T:
        return await self.caller.runtime.write(self.owner, change, durable=durable)

    async def ask(self, *requests: Awaitable[T]) -> tuple[T | HonchoFailure, ...]:
        """Each request's result or failure. They run side by side, until the call's deadline."""
        return await gather(*(attempt(request, self.deadline) for request in requests))

    def unclear_sessions(self, db: Db) -> int:
        """How many no group reads, since several may have written them."""
        return len(groups.unclear_sessions(db, self.identity, self.place.group if self.is_confined else None))

    def observer_of(self, peer: str) -> str:
        return self.agent if self.settings.observation_mode == "directional" else peer


def resolve(db: Db, caller: Caller, where: SessionHints) -> tuple[Scope, Place | None] | IdentityQuery:
    """The scope, and what the journal has under its session's id. Or an identity whose plan has steps."""
    has_files, usual = caller.owner.has_files, caller.settings()
    # What the arguments stand for, as the usual account knows them.
    identity, steps = look_up(db, query := IdentityQuery(caller.owner, usual, caller.folders()))
    if steps:
        return query
    passed, is_known = placing.passed_back(db, identity, where.session) if where.session else (None, False)
    place, group = placing.settle_group(db, identity, where, passed, is_known=is_known)
    calls = places.recent_calls(db, identity.home.id)
    if group and not (place or where.project):
        where = replace(where, project=guard.project_of(group, calls))

    # The settings, account and agent there. A session from elsewhere does not get round a project's rules.
    mark = where.chat or (
        where.conversation_id and handles.mark_of(ids.conversation_id(where.conversation_id))
    )
    anywhere = chats.marked(db, identity.home.id, mark) if mark else []
    marked = [chat for chat in anywhere if where.chat and place and chat.thread == place.thread]
    began_in = marked[0].project if marked else None
    named = (place.project if place else None, where.project, began_in, *where.other_folders)
    folders, settings = caller.folders(*named), caller.settings(*named) if any(named) else usual
    if any(named):
        identity, steps = look_up(db, query := IdentityQuery(caller.owner, settings, folders))
    if steps:
        return query
    said = where.agent or (marked[0].agent if marked else place and place.agent)
    agent = agents.peer_for(db, identity, said or agents.default_name(settings.ai_peer, caller.client))
    prefix = f"{identity.workspace}/" if settings.workspace != usual.workspace else ""
    has_own_rules = settings != usual

    # What it may see.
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
    objection = guard.objection(claim, calls) if calls else None

    # The session: the one that was passed back, or else a name that no other place holds.
    @cache
    def holder_of(name: str) -> Place | None:
        is_passed = is_known and not prefix and name == where.session
        return passed if is_passed else placing.stored_place(db, identity, prefix + name)

    if place is None:
        day = today(caller.runtime.clock(), settings)
        place = name_place(where, agent, identity.user, settings, day, group=group, has_files=has_files)
        place = placing.unless_taken(place, holder_of, caller, settings)
    elif where.project and has_own_rules and caller.settings(place.project) == usual:
        # The id that the result gives must bring the project's rules along when it is passed back alone.
        place = placing.unless_taken(replace(place, project=where.project), holder_of, caller, settings)

    # The chat. A mark that the journal does not know may be a garbled one.
    is_placed = any((where.session, where.group, where.routine, where.project, where.conversation_id))
    if not where.chat:
        marked = [chat for chat in anywhere if chat.thread == place.thread]
    is_unclear = not (marked or caller.in_person or (where.conversation_id and not where.chat))
    thread = place.thread if is_placed and not (is_guess or guard.is_made_up(place)) else None
    is_doubtful = is_unclear and handles.may_be_off_record(
        db, identity.home.id, thread, where.agent and agent
    )

    scope = Scope(
        caller,
        settings,
        folders,
        identity,
        place,
        prefix,
        agent,
        is_placed=is_placed,
        objection=objection,
        is_confined=is_confined or objection is not None,
        is_guarded=(is_confined or has_own_rules) and not caller.in_person,
        chat=handles.chat_of(anywhere, place.thread, mark, agent) if mark else None,
        has_handle=where.chat is not None,
        may_be_off_record=is_doubtful,
        project=where.project or (marked[0].project if marked else place.project),
    )
    scope = completed(db, scope)
    return scope, holder_of(scope.session)


def completed(db: Db, scope: Scope) -> Scope:
    """Adds what depends on the journal's present rows."""
    identity, place = scope.identity, scope.place
    if place.user_prefix and identity.user:
        place = replace(place, name=with_user(place.name, place.user_prefix, identity.user), user_prefix=None)
    forgotten = tuple(sessions.forgotten(db, identity.account_ids))
    session = placing.live_session(db, identity, scope.prefix, place.name, {gone.name for gone in forgotten})
    own: tuple[str, ...] = ()
    if place.group and scope.is_confined and not scope.objection:
        own = tuple({session, *groups.own_sessions(db, identity, place.group)})
    return replace(scope, place=place, session=session, forgotten=forgotten, group_sessions=own)
