"""Where an import's messages go: the rules for live turns, applied to another day and another folder."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import cast, get_args

from honcho_mcp.config.errors import UserError
from honcho_mcp.journal import accounts, places
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.places import Place, PlaceKind
from honcho_mcp.memory.connect import locate
from honcho_mcp.memory.importing.records import Conversation, Line
from honcho_mcp.model import Group
from honcho_mcp.scope import agents, groups, projects
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.placing import stored_place, unless_taken
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.session_names import SessionHints, infer_place, name_place
from honcho_mcp.text import ids


@dataclass(frozen=True)
class Destination:
    # What is written goes by `scope`. With `--local` that differs from `live`, where live turns go.
    scope: Scope
    live: Scope
    # How its session ids start when they are shown.
    prefix: str
    is_local: bool

    def takes_the_same(self, other: "Destination") -> bool:
        mine, theirs = self.scope, other.scope
        return (mine.identity.account, mine.settings) == (theirs.identity.account, theirs.settings)

    def account_ids(self, db: Db) -> list[int]:
        """The accounts that may hold a message already, or its tombstone."""
        identity = self.live.identity
        # Without a working credential, rows wait for the store that was last signed in to.
        owned = accounts.of_owner(db, self.live.owner) if identity.account.kind == "pending" else []
        awaited = [it.id for it in owned if it.kind == "honcho" and it.store == identity.account.store]
        return list({*self.scope.identity.account_ids, *identity.account_ids, *awaited})


class Destinations:
    def __init__(self, caller: Caller, *, local: bool) -> None:
        self._caller, self._is_local = caller, local
        self._usual = caller.settings()
        self._destinations: dict[object, Destination] = {}
        # The place that has each id as shown, in the journal or since this import named it.
        self._holders: dict[str, Place | None] = {}
        self._of_lines: dict[object, Place] = {}

    def of(self, *folders: str | None, workspace: str | None = None, local: bool = False) -> Destination:
        """Raises if a folder's policy file cannot be read."""
        key = (folders, workspace, local)
        if key not in self._destinations:
            roots = tuple(filter(None, map(_folder, folders)))
            caller = replace(self._caller, roots=roots or self._caller.roots)
            found = self._locate(caller, local=local or self._is_local)
            if workspace and (name := ids.exact_id(workspace)) != found.live.identity.workspace:
                owner = replace(caller.owner, overrides={"workspace": name, "workspace_is_one_off": True})
                # Its sessions are shown as to a server that is set to that workspace.
                found = replace(self._locate(replace(caller, owner=owner), local=found.is_local), prefix="")
            self._destinations[key] = found
        return self._destinations[key]

    def refreshed(self, destination: Destination) -> Destination:
        """Another process may have changed a setting, or found out whose a waiting account is."""
        found = self._locate(destination.live.caller, local=destination.is_local)
        return replace(found, prefix=destination.prefix)

    def of_conversation(self, chat: Conversation, destination: Destination, day: date) -> tuple[Place, str]:
        """Its place, and its agent's peer."""
        scope, project = destination.live, next(iter(chat.folders), None)
        identity, settings, folder = scope.identity, scope.settings, _folder(project)
        where = SessionHints(conversation_id=chat.id, project=folder or project, branch=chat.branch)
        with scope.journal.read() as db:
            agent = agents.peer_for(db, identity, agents.default_name(settings.ai_peer, chat.host))
        agents.refuse_collision(identity.user_peer, agent)
        place = name_place(where, agent, identity.user, settings, day, has_files=bool(folder))
        # Another system's path could not be used when the session is passed back.
        return self._settled(destination, replace(place, project=folder)), agent

    def of_line(self, line: Line, destination: Destination, day: date) -> Place:
        """The session as given, unless one of that name here has another audience or policy."""
        group = (line.group, line.group_name, line.conversation_id)
        key = (line.session or day, group, line.session_kind, line.project, line.workspace)
        if key not in self._of_lines:
            self._of_lines[key] = self._settled(destination, self._as_given(line, destination, day))
        return self._of_lines[key]

    def _as_given(self, line: Line, destination: Destination, day: date) -> Place:
        scope, project, group = destination.live, _folder(line.project), _group_of(line)
        if group and group.name and not (line.group_name or line.conversation_id):
            # A person who writes a name means the group that goes by it, whatever id its host gives it.
            with scope.journal.read() as db:
                namesakes = [it for it in places.groups(db, scope.identity.home.id) if it.name == group.name]
            group = namesakes[0] if len(namesakes) == 1 else group
        if line.session is None:
            where, user = SessionHints(project=project), scope.identity.user
            return name_place(where, scope.agent, user, scope.settings, day, group=group, has_files=True)
        name = ids.exact_id(line.session)
        known = self._known(destination, name)
        if known and not (group or line.session_kind):
            return known
        place = replace(infer_place(known.name if known else name), project=project)
        if group:
            return replace(place, kind="group", group=group, agent=None)
        if line.session_kind in get_args(PlaceKind) and line.session_kind != "group":
            return replace(place, kind=cast(PlaceKind, line.session_kind), group=None)
        return place

    def _settled(self, destination: Destination, place: Place) -> Place:
        holder_of = partial(self._known, destination)
        place = unless_taken(place, holder_of, self._caller, destination.live.settings)
        self._holders[destination.prefix + place.name] = holder_of(place.name) or place
        return place

    def _known(self, destination: Destination, name: str) -> Place | None:
        shown = destination.prefix + name
        if shown not in self._holders:
            with destination.live.journal.read() as db:
                self._holders[shown] = stored_place(db, destination.live.identity, shown)
        return self._holders[shown]

    def _locate(self, caller: Caller, *, local: bool) -> Destination:
        scope = live = locate(caller, SessionHints(), touches_memory=False)
        if local and live.identity.mode != "local":
            offline = replace(caller.owner, overrides={**caller.owner.overrides, "mode": "local"})
            scope = locate(replace(caller, owner=offline), SessionHints(), touches_memory=False)
        prefix = f"{live.identity.workspace}/" if live.settings.workspace != self._usual.workspace else ""
        return Destination(scope, live, prefix, local)


def _group_of(line: Line) -> Group | None:
    name = line.group_name or line.group
    # With a session, a name that is spelled as an id may be all that is left of `Family 🏠`.
    if name and line.session and not (line.group_name or line.conversation_id) and name == ids.name_id(name):
        return Group(name)
    return groups.named(name, line.conversation_id) if name else None


def _folder(project: str | None) -> str | None:
    """None for a path of another operating system."""
    with suppress(UserError):
        return projects.directory(project) if project else None
    return None
