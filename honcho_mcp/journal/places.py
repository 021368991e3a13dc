"""What an owner's session ids stand for, whichever account holds their entries, and what was seen there."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sqlalchemy import Row, bindparam, exists, select

from honcho_mcp.journal.database import Db, current_time, upsert
from honcho_mcp.journal.schema import forks, group_conversations, guarded_calls, places, project_visits
from honcho_mcp.journal.sessions import Session, group_columns, group_of
from honcho_mcp.model import Group

PlaceKind = Literal["chat", "conversation", "group", "routine", "project"]
# A guarded call is written down at most this often, so it counts for that much more than its hour.
CALL_STEP_SECONDS = 30
_CALL_SECONDS = 3600 + CALL_STEP_SECONDS


@dataclass(frozen=True)
class Place:
    """A session, and what stays with it when only its id is passed back."""

    name: str
    kind: PlaceKind
    # The name without its date: one conversation, whichever side of midnight.
    thread: str
    agent: str | None = None
    group: Group | None = None
    project: str | None = None
    # The real folder or the repository that it is named after. None if projects share it on purpose.
    project_key: str | None = None
    user_prefix: str | None = None

    def session_row(self, account_id: int, name: str, *, pulled: bool = False) -> Session:
        return Session(account_id, name, self.name, self.kind, self.group, self.user_prefix, pulled=pulled)


class GuardedCall(NamedTuple):
    """When an agent last called from a confined group, or from a project with its own settings."""

    shown: str
    # The host's name and the agent's peer. Empty when not known.
    client: str
    agent: str
    at: float
    place: Place


_c, _call, _visit = places.c, guarded_calls.c, project_visits.c
_PLAIN = [name for name in Place.__dataclass_fields__ if name != "group"]
_OWN = select(places).where(_c.account_id == bindparam("home"))
_ONE = _OWN.where(_c.shown == bindparam("shown"))
_OF_CONVERSATION = _OWN.join(group_conversations).where(
    group_conversations.c.conversation == bindparam("conversation")
)
_CALLS_SINCE = (
    _OWN.join(guarded_calls)
    .add_columns(_call.client, _call.caller, _call.at)
    .where(_call.at > bindparam("since"))
)


def _place_of(row: Row[Any]) -> Place:
    return Place(group=group_of(row), **{name: getattr(row, name) for name in _PLAIN})


def get(db: Db, home_id: int, shown: str) -> Place | None:
    row = db.execute(_ONE, {"home": home_id, "shown": shown}).first()
    return _place_of(row) if row else None


def every(db: Db, home_id: int) -> dict[str, Place]:
    """By the session's id as results show it."""
    return {row.shown: _place_of(row) for row in db.execute(_OWN, {"home": home_id})}


def workspaces(db: Db, home_id: int) -> dict[str, str | None]:
    """The workspace that each was named in."""
    return {row.shown: row.workspace for row in db.execute(_OWN, {"home": home_id})}


def drop(db: Db, home_id: int, shown: Collection[str]) -> None:
    """With their conversations, forks and guarded calls, and the visits to projects that have no other."""
    if shown:
        chosen = places.delete().where(_c.account_id == home_id, _c.shown == bindparam("gone"))
        db.execute(chosen, [{"gone": each} for each in shown])
    has_place = exists().where(_c.account_id == home_id, _c.project == _visit.project)
    db.execute(project_visits.delete().where(_visit.account_id == home_id, ~has_place))


def save(db: Db, home_id: int, shown: str, workspace: str, place: Place) -> None:
    values = {name: getattr(place, name) for name in _PLAIN} | group_columns(place.group)
    values["workspace"] = workspace
    upsert(db, places, [{"account_id": home_id, "shown": shown, **values}], replacing=tuple(values))
    if place.group and place.group.conversation:
        add_conversation(db, home_id, shown, place.group.conversation)


def add_conversation(db: Db, home_id: int, shown: str, conversation: str) -> None:
    """Notes that a host's id for a chat was seen in this session of a group."""
    upsert(db, group_conversations, [{"account_id": home_id, "conversation": conversation, "shown": shown}])


def of_conversation(db: Db, home_id: int, conversation: str) -> dict[str, Place]:
    """The sessions of groups in which this id of a host's has been seen."""
    rows = db.execute(_OF_CONVERSATION, {"home": home_id, "conversation": conversation})
    return {row.shown: _place_of(row) for row in rows}


def groups(db: Db, home_id: int) -> set[Group]:
    """Those whose exact name is known."""
    query = select(_c.group_slug, _c.group_name, _c.group_conversation).distinct()
    rows = db.execute(query.where(_c.account_id == home_id, _c.group_name.is_not(None)))
    return {Group(*row) for row in rows}


def recent_calls(db: Db, home_id: int) -> list[GuardedCall]:
    now = current_time(db)
    rows = db.execute(_CALLS_SINCE, {"home": home_id, "since": now - _CALL_SECONDS})
    calls = [GuardedCall(row.shown, row.client, row.caller, row.at, _place_of(row)) for row in rows]
    # One from far ahead was written while the clock was wrong.
    return [call for call in calls if call.at < now + _CALL_SECONDS]


def save_call(db: Db, home_id: int, call: GuardedCall) -> None:
    db.execute(guarded_calls.delete().where(_call.account_id == home_id, _call.at <= call.at - _CALL_SECONDS))
    row = {"account_id": home_id, "shown": call.shown, "client": call.client, "caller": call.agent}
    upsert(db, guarded_calls, [row | {"at": call.at}], replacing=("at",))


def of_fork(db: Db, home_id: int, conversation: str) -> str | None:
    """The id of the session in which a forked conversation continues."""
    query = select(forks.c.shown).where(forks.c.account_id == home_id, forks.c.conversation == conversation)
    return db.execute(query).scalar()


def add_fork(db: Db, home_id: int, conversation: str, shown: str) -> None:
    upsert(db, forks, [{"account_id": home_id, "conversation": conversation, "shown": shown}])


def last_visit(db: Db, home_id: int, project: str) -> list[str]:
    """The commit and the branch that were checked out. Empty before the first visit."""
    query = select(_visit.head, _visit.branch).where(_visit.account_id == home_id, _visit.project == project)
    return list(db.execute(query).first() or ())


def save_visit(db: Db, home_id: int, project: str, position: Sequence[str]) -> None:
    row = {"account_id": home_id, "project": project, "head": position[0], "branch": position[1]}
    upsert(db, project_visits, [row], replacing=("head", "branch"))
