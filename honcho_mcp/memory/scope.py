"""The scope of a call: its settings, account, session and audience. Every interface starts here."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import tzinfo
from typing import TYPE_CHECKING, TypeVar

import anyio

from honcho_mcp.config.clock import zone
from honcho_mcp.config.errors import UserError
from honcho_mcp.config.settings import Settings
from honcho_mcp.journal import notes, sessions
from honcho_mcp.journal.database import Journal, JournalError
from honcho_mcp.journal.records import Visibility, Within
from honcho_mcp.journal.sessions import Session
from honcho_mcp.journal.statements import Db, current_time
from honcho_mcp.memory import agents, holding, ids, projects, stores
from honcho_mcp.memory.hub import Caller, in_thread
from honcho_mcp.memory.identity import Identity, identify, with_user
from honcho_mcp.memory.places import Place, Where, infer_place, live_session, name_place, without_revision
from honcho_mcp.memory.together import first_failure, side_by_side
from honcho_mcp.upstream.errors import HonchoFailure

if TYPE_CHECKING:
    from honcho_mcp.upstream.workspace import Workspace

T = TypeVar("T")

_GUARD_NOTE = "guarded"
_GUARD_SECONDS = 3600
_GUARD_STEP_SECONDS = 30


@dataclass(frozen=True)
class Scope:
    caller: Caller
    settings: Settings
    identity: Identity
    place: Place
    # False when the call said nothing of where it is, so that `place` is only the default.
    is_placed: bool
    # The session in use: `place.name`, or its successor if that was forgotten.
    session: str
    # The session as results show it, with its workspace if that is not the default.
    shown: str
    agent: str
    # In a confined group, its own sessions. Reads go by `visibility`.
    group_sessions: tuple[str, ...] | None
    forgotten: tuple[Session, ...]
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
        return Visibility(self.identity.account_ids, self.group_sessions, observer, forgotten)

    @property
    def is_confined(self) -> bool:
        return self.group_sessions is not None

    @property
    def within(self) -> Within:
        return Within(self.visibility)

    @property
    def is_purging(self) -> bool:
        return any(session.purging for session in self.forgotten)

    async def read(self, query: Callable[[Db], T]) -> T:
        return await self.caller.hub.read(query)

    def observer_of(self, peer: str) -> str:
        return self.agent if self.settings.observation_mode == "directional" else peer


def locate(caller: Caller, where: Where, *, in_loop: bool = False, touches_memory: bool = True) -> Scope:
    """Makes no request to Honcho. `in_loop` is for the two calls of a turn, which name sessions."""
    journal, owner = caller.journal, caller.owner
    if where.project:
        checked = projects.directory if owner.has_files else ids.without_secret
        where = replace(where, project=checked(where.project))
    usual = caller.settings()
    identity = identify(journal, owner, usual)

    with journal.read() as db:
        place = _passed_back(db, identity, where) if where.session else None
    project = (place and place.project) or where.project
    # A session from elsewhere does not get round the rules of the project that the call names.
    named = (project, where.project, *where.other_folders)
    settings = caller.settings(*named) if any(named) else usual
    if settings != usual:
        identity = identify(journal, owner, settings)
    if owner.has_files:
        identity = holding.apply(journal, owner, identity, settings, caller.folders(*named))
    prefix = f"{identity.workspace}/" if settings.workspace != usual.workspace else ""
    if place and prefix:
        # Passed back alone, the id that shows this workspace must lead to it again.
        place = replace(place, project=project)

    with journal.read() as db:
        given = where.agent or (place and place.agent) or agents.default_name(settings.ai_peer, caller.client)
        agent = agents.peer_for(db, identity, given)
        if place is None:
            place = name_place(where, agent, identity.user, settings, has_files=owner.has_files)
            place = unless_taken(place, stored_place(db, identity, prefix + place.name), caller, settings)
        elif place.user_prefix and identity.user:
            place = replace(
                place, name=with_user(place.name, place.user_prefix, identity.user), user_prefix=None
            )
        forgotten = tuple(sessions.forgotten(db, identity.account_ids))
        session = live_session(place.name, {gone.name for gone in forgotten})
        group_sessions = None
        if place.group and place.group not in map(ids.name_id, settings.open_groups):
            group_sessions = tuple({session, *sessions.of_group(db, identity.account_ids, place.group)})

    is_placed = bool(where.session or where.group or where.routine or where.project or where.conversation_id)
    scope = Scope(
        caller,
        settings,
        identity,
        place,
        is_placed,
        session,
        prefix + session,
        agent,
        group_sessions,
        forgotten,
    )
    if in_loop:
        agents.refuse_collision(identity.user_peer, agent)
    elif touches_memory and not settings.enabled:
        raise UserError(
            "Memory is turned off here, by the `enabled` setting or a project's policy. Nothing was done."
        )
    elif touches_memory and may_be_guarded(scope):
        raise UserError(
            "Pass `session`, as honcho_get_context gave it in this conversation. "
            "A group or a project with its own rules was active in the last hour, and this could be it."
        )
    if in_loop or is_placed:
        # A full disk should not stop a read. A write is in a transaction already, and fails whole.
        with suppress(JournalError):
            _remember(scope, guard=(group_sessions is not None or settings != usual) and not caller.in_person)
    return scope


async def connect(
    caller: Caller, where: Where, *, in_loop: bool = False, touches_memory: bool = True
) -> Scope:
    """A scope that can read Honcho. Starts the call's deadline, and creates nothing there."""
    scope = await in_thread(locate, caller, where, in_loop=in_loop, touches_memory=touches_memory)
    return await reach(scope, where)


async def reach(scope: Scope, where: Where) -> Scope:
    caller, settings, link = scope.caller, scope.settings, scope.identity.link
    hub, asked = caller.hub, stores.asked_workspace(settings)
    if link is None or not settings.enabled:
        return scope
    # The first use loads the HTTP client, which is not Honcho being slow.
    await hub.workspace(link, scope.identity.workspace, settings)
    deadline = anyio.current_time() + settings.recall_seconds

    age = stores.verified_age(hub, scope.owner, link, asked)
    if age is None or scope.identity.account.kind == "pending":
        verifying = stores.verify(hub, scope.owner, link, asked, settings)
        if failure := first_failure(await side_by_side(verifying, deadline=deadline)):
            return replace(scope, failure=failure)
        scope = await in_thread(locate, caller, where, touches_memory=False)
        hub.wake()
    elif stores.is_stale(age):
        hub.behind((link.fingerprint, asked), lambda: stores.verify(hub, scope.owner, link, asked, settings))

    identity = scope.identity
    if not (identity.user and identity.binding and identity.binding.store) or identity.erasing:
        return replace(scope, deadline=deadline)
    return replace(scope, honcho=await hub.workspace(link, identity.workspace, settings), deadline=deadline)


def place_key(shown: str) -> str:
    """The key of the note that keeps a session's place."""
    return f"place {shown}"


def stored_place(db: Db, identity: Identity, shown: str) -> Place | None:
    value = notes.value(db, identity.home.id, place_key(shown))
    return Place(**value) if value else None


def _passed_back(db: Db, identity: Identity, where: Where) -> Place:
    assert where.session is not None
    workspace, _, name = where.session.strip().rpartition("/")
    name = ids.exact_id(name)
    known = stored_place(db, identity, f"{workspace}/{name}" if workspace else name)
    if known is None and workspace:
        if workspace != identity.workspace:
            raise UserError(
                "No such session is known here. Pass `session` exactly as honcho_get_context gave it."
            )
        known = stored_place(db, identity, name)
    if known is None and ids.without_secret(name) != name:
        name = ids.name_id(name)
    place = known or infer_place(name)
    if where.group:
        group = ids.name_id(where.group)
        if known is None and f"{without_revision(name)}-".startswith(f"group-{group}-"):
            return replace(place, group=group)
        if place.group != group:
            raise UserError(
                f"That `session` is not one of the group `{group}`. "
                "Pass the session that honcho_get_context gave in this group, or leave `session` out."
            )
    return place


def unless_taken(place: Place, other: Place | None, caller: Caller, settings: Settings) -> Place:
    """Two places that spell the same name share it only if they have the same audience and rules."""
    if other is None:
        return place
    if other.group != place.group or (other.kind == "routine") != (place.kind == "routine"):
        return place.set_apart(f"{place.kind} {place.group}")
    if other.project != place.project:
        with suppress(UserError):
            if caller.settings(other.project) == settings:
                return place
        return place.set_apart(place.project or "")
    return place


def _remember(scope: Scope, *, guard: bool) -> None:
    home = scope.identity.home.id
    changes: dict[str, object] = {}
    with scope.journal.read() as db:
        if stored_place(db, scope.identity, scope.shown) != scope.place:
            changes[place_key(scope.shown)] = asdict(scope.place)
        if guard and not 0 <= _guard_age(db, home) < _GUARD_STEP_SECONDS:
            changes[_GUARD_NOTE] = True
    if changes:
        with scope.journal.write(scope.owner) as db:
            for key, value in changes.items():
                notes.put(db, home, key, value)


def _guard_age(db: Db, home_id: int) -> float:
    note = notes.get(db, home_id, _GUARD_NOTE)
    return current_time(db) - note.updated_at if note else float("inf")


def may_be_guarded(scope: Scope) -> bool:
    """A call that names no place could be from a confined group or a project with its own rules."""
    if scope.is_placed or scope.caller.in_person:
        return False
    with scope.journal.read() as db:
        return abs(_guard_age(db, scope.identity.home.id)) < _GUARD_SECONDS + _GUARD_STEP_SECONDS
