"""Lets the owner say whose a session is, where its id fits several groups or projects."""

from dataclasses import dataclass, replace
from functools import partial

from honcho_mcp.config.errors import UserError
from honcho_mcp.journal import overview, places, sessions
from honcho_mcp.model import Group
from honcho_mcp.scope import groups, placing, projects
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.sync.changes import publishing

_OPENING_CHARACTERS = 80


@dataclass(frozen=True)
class Unclear:
    session: str
    messages: int
    opening: str


def unclear(scope: Scope) -> list[Unclear]:
    """The sessions that no group reads until the owner has said whose they are."""
    with scope.journal.read() as db:
        names = list(dict.fromkeys(session.name for session in groups.unclear_sessions(db, scope.identity)))
        sizes = overview.sizes(db, scope.visibility, names)
        opening = partial(overview.opening, db, scope.visibility, length=_OPENING_CHARACTERS)
        return [Unclear(name, sizes.get(name, 0), opening(name)) for name in names]


def group_meant(scope: Scope, text: str) -> Group:
    """The one group that a person means by its name, by `name (id: …)` or by one of its sessions."""
    wanted = groups.from_written(text)
    with scope.journal.read() as db:
        place = placing.stored_place(db, scope.identity, text.strip())
        known = places.groups(db, scope.identity.home.id)
    if place and place.group and place.group.name:
        return place.group
    namesakes = [group for group in known if group.name == wanted.name]
    if wanted != groups.named(text) or not namesakes:
        return wanted
    if len(namesakes) == 1:
        return namesakes[0]
    choices = "; ".join(sorted(f"{group.name} (id: {group.conversation or ''})" for group in namesakes))
    raise UserError(
        f"Nothing was changed: several groups have that name. Give one of these instead: {choices}"
    )


def assign(scope: Scope, names: list[str], *, group: Group | None = None, project: str | None = None) -> None:
    """Only for the person. A group's session goes to a group, and a project's to a project."""
    identity, kind = scope.identity, "group" if group else "project"
    key = project and projects.identify(project, scope.caller.settings(project), has_files=True).key
    with scope.journal.write(scope.owner) as db:
        for shown in names:
            place = placing.stored_place(db, identity, shown)
            if place is None or place.kind != kind:
                raise UserError(f"Nothing was changed: {shown} is no {kind}'s session.")
            workspace, _, name = shown.rpartition("/")
            place = replace(place, group=group) if group else replace(place, project=project, project_key=key)
            places.save(db, identity.home.id, shown, workspace or identity.workspace, place)
            if group:
                sessions.assign(db, identity.account_ids, name, group)
                publishing.audience(db, identity.account, name, group, is_assigned=True)
