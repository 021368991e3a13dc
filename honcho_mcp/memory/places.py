"""Names the session that a call belongs to."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import PureWindowsPath
from typing import Literal

from honcho_mcp.config.clock import zone
from honcho_mcp.config.settings import Settings
from honcho_mcp.journal.sessions import Session
from honcho_mcp.memory import ids, projects
from honcho_mcp.memory.identity import UNNAMED_USER

PlaceKind = Literal["chat", "conversation", "group", "routine", "project"]

_DATE = r"\d{4}-\d\d-\d\d"
_REVISION = re.compile(r"-r(?:[2-9]|[1-9]\d+)$")
_SHAPES: dict[PlaceKind, re.Pattern[str]] = {
    "group": re.compile(rf"group-(?P<group>.+?)(?:-{_DATE})?"),
    "routine": re.compile(rf"(?P<agent>.+?)-routine-.+-{_DATE}"),
    "conversation": re.compile(r"(?P<agent>.+?)-conv-.+"),
    "chat": re.compile(rf"(?P<agent>.+)-chat-{_DATE}"),
}


@dataclass(frozen=True)
class Where:
    """What a caller says about where it is, in its own words."""

    session: str | None = None
    agent: str | None = None
    conversation_id: str | None = None
    group: str | None = None
    routine: str | None = None
    project: str | None = None
    # Further folders that the conversation works in, whose policies apply too.
    other_folders: tuple[str, ...] = ()
    # For history: the project's branch at the time, rather than now.
    branch: str | None = None


@dataclass(frozen=True)
class Place:
    """A session, and what stays with it when only its id is passed back."""

    name: str
    kind: PlaceKind
    # The name without its date: one conversation, whichever side of midnight.
    thread: str
    agent: str | None = None
    group: str | None = None
    project: str | None = None
    user_prefix: str | None = None

    def session_row(self, account_id: int, name: str) -> Session:
        return Session(account_id, name, self.kind, self.group, self.user_prefix)

    def set_apart(self, reason: str) -> "Place":
        """The same place under a name of its own, for when another has the usual one."""
        suffix = ids.short_hash(reason)
        return replace(self, name=ids.join(self.name, suffix), thread=f"{self.thread}-{suffix}")


def name_place(
    where: Where,
    agent: str,
    user: str | None,
    settings: Settings,
    day: date | None = None,
    *,
    has_files: bool,
) -> Place:
    """The place for `where`, leaving `where.session` aside. Without `day`, it is today's."""
    conversation = where.conversation_id and ids.conversation_id(where.conversation_id)

    def place(kind: PlaceKind, *parts: str, dated: bool) -> Place:
        ending = [(day or datetime.now(zone(settings)).date()).isoformat()] if dated else []
        name = ids.join(*parts, *ending)
        return Place(name, kind, ids.join(*parts), agent, project=where.project)

    if where.group:
        group = ids.name_id(where.group)
        parts = ("group", group, conversation) if conversation else ("group", group)
        return replace(place("group", *parts, dated=not conversation), agent=None, group=group)
    if where.routine:
        return place("routine", agent, "routine", ids.name_id(where.routine), dated=True)
    if where.project and (project_parts := _project_parts(where, conversation, settings, has_files)):
        prefix = [user or UNNAMED_USER] if settings.session_peer_prefix and not settings.session_name else []
        dated = settings.session_strategy in ("per-session", "chat-instance") and project_parts == ["chat"]
        return replace(
            place("project", *prefix, *project_parts, dated=dated),
            # Hosts share a project's session, so only a name that was given stays with it.
            agent=agent if where.agent else None,
            user_prefix=UNNAMED_USER if prefix and not user else None,
        )
    if conversation:
        return place("conversation", agent, "conv", conversation, dated=False)
    return place("chat", agent, "chat", dated=True)


def _project_parts(where: Where, conversation: str | None, settings: Settings, has_files: bool) -> list[str]:
    project, strategy = where.project or "", settings.session_strategy
    if settings.session_name:
        return [ids.exact_id(settings.session_name)]
    if strategy == "global":
        return ["global"]
    if strategy in ("per-session", "chat-instance"):
        return ["chat", conversation] if conversation else ["chat"]
    # Windows rules accept both separators, and over HTTP the path is another machine's.
    names: list[str | None] = [PureWindowsPath(project).name]
    if has_files and strategy != "per-directory" and (repository := projects.repository_name(project)):
        names = [repository, (where.branch or projects.branch(project)) if strategy == "git-branch" else None]
    return [ids.name_id(name) for name in names if name and name.strip()]


def infer_place(name: str) -> Place:
    """For a session that this journal did not name, such as one from before a computer was wiped."""
    base = without_revision(name)
    for kind, shape in _SHAPES.items():
        if match := shape.fullmatch(base):
            found = match.groupdict()
            return Place(name, kind, re.sub(f"-{_DATE}$", "", base), found.get("agent"), found.get("group"))
    return Place(name, "conversation", name)


def without_revision(session: str) -> str:
    return _REVISION.sub("", session)


def live_session(name: str, forgotten: Collection[str]) -> str:
    """A forgotten session's id is never used again: its later turns go to `<id>-r2`, then `-r3`."""
    session, revision = name, 1
    while session in forgotten:
        revision += 1
        session = ids.join(name, f"r{revision}")
    return session
