"""Names the session that a call belongs to."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime
from itertools import count

from honcho_mcp.config.paths import is_project
from honcho_mcp.config.settings import Settings, zone
from honcho_mcp.journal.places import Place, PlaceKind
from honcho_mcp.model import Group
from honcho_mcp.scope import groups, handles, projects
from honcho_mcp.scope.identity import UNNAMED_USER
from honcho_mcp.text import ids

_DATE = r"\d{4}-\d\d-\d\d"
_REVISION = re.compile(r"-r(?:[2-9]|[1-9]\d+)$")
_SHAPES: dict[PlaceKind, re.Pattern[str]] = {
    "group": re.compile(rf"group-(?P<group>.+?)(?:-{_DATE})?", re.IGNORECASE),
    "routine": re.compile(rf"(?P<agent>.+?)-routine-.+-{_DATE}"),
    "conversation": re.compile(r"(?P<agent>.+?)-conv-.+"),
    "chat": re.compile(rf"(?P<agent>.+)-chat-{_DATE}"),
}


@dataclass(frozen=True)
class SessionHints:
    """What a caller says about where it is, in its own words."""

    session: str | None = None
    agent: str | None = None
    conversation_id: str | None = None
    group: str | None = None
    routine: str | None = None
    project: str | None = None
    # A private chat with the owner.
    direct: bool = False
    # Further folders that the conversation works in, whose policies apply too.
    other_folders: tuple[str, ...] = ()
    # For history: the project's branch at the time, rather than now.
    branch: str | None = None
    # The mark of a handle, which is taken off `session`.
    chat: str | None = None

    def __post_init__(self) -> None:
        session, mark = handles.split(self.session or "")
        if mark:
            object.__setattr__(self, "session", session)
            object.__setattr__(self, "chat", mark)


def set_apart(place: Place, reason: str) -> Place:
    """The same place under a name of its own, for when another has the usual one."""
    suffix = ids.short_hash(reason)
    return replace(place, name=ids.join(place.name, suffix), thread=f"{place.thread}-{suffix}")


def today(now: float, settings: Settings) -> date:
    return datetime.fromtimestamp(now, zone(settings)).date()


def name_place(
    where: SessionHints,
    agent: str,
    user: str | None,
    settings: Settings,
    day: date,
    *,
    group: Group | None = None,
    has_files: bool,
) -> Place:
    """The place for `where`, leaving `where.session` aside. May run git."""
    conversation = where.conversation_id and ids.conversation_id(where.conversation_id)

    def place(kind: PlaceKind, *parts: str, dated: bool) -> Place:
        ending = [day.isoformat()] if dated else []
        name = ids.join(*parts, *ending)
        return Place(name, kind, ids.join(*parts), agent, project=where.project)

    if group:
        named = place("group", *groups.session_parts(group), dated=not group.conversation)
        return replace(named, agent=None, group=group)
    if where.routine:
        return place("routine", agent, "routine", ids.name_id(where.routine), dated=True)
    parts, key = _project_parts(where, conversation, settings, has_files)
    if parts:
        prefix = [user or UNNAMED_USER] if settings.session_peer_prefix and not settings.session_name else []
        dated = settings.session_strategy in ("per-session", "chat-instance") and parts == ["chat"]
        return replace(
            place("project", *prefix, *parts, dated=dated),
            # Hosts share a project's session, so only a name that was given stays with it.
            agent=agent if where.agent else None,
            project_key=key,
            user_prefix=UNNAMED_USER if prefix and not user else None,
        )
    if conversation:
        return place("conversation", agent, "conv", conversation, dated=False)
    return place("chat", agent, "chat", dated=True)


def _project_parts(
    where: SessionHints, conversation: str | None, settings: Settings, has_files: bool
) -> tuple[list[str], str | None]:
    """What its session is named after, and the project's key unless projects share that name on purpose."""
    folder, strategy = where.project, settings.session_strategy
    if folder and settings.session_name:
        return [ids.exact_id(settings.session_name)], None
    if not (folder and is_project(folder, has_files=has_files)):
        return [], None
    if strategy == "global":
        return ["global"], None
    if strategy in ("per-session", "chat-instance"):
        return ["chat", conversation] if conversation else ["chat"], None
    project = projects.identify(folder, settings, has_files=has_files)
    has_branch = project.is_repository and strategy == "git-branch"
    names = [project.name, (where.branch or projects.branch(folder)) if has_branch else None]
    return [ids.name_id(name) for name in names if name and name.strip()], project.key


def infer_place(name: str) -> Place:
    """For a session that this journal did not name, such as one from before a computer was wiped."""
    base = _REVISION.sub("", name)
    for kind, shape in _SHAPES.items():
        if match := shape.fullmatch(base):
            found = match.groupdict()
            group = Group(found["group"]) if kind == "group" else None
            return Place(name, kind, re.sub(f"-{_DATE}$", "", base), found.get("agent"), group)
    return Place(name, "conversation", name)


def revisions(base: str) -> Iterator[str]:
    """A session's id, then those that follow it each time that it is forgotten."""
    yield base
    for number in count(2):
        yield ids.join(base, f"r{number}")


def is_revision(session: str | None, base: str) -> bool:
    return base in (session, _REVISION.sub("", session or ""))
