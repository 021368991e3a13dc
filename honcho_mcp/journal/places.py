"""What an owner's session ids stand for, whichever account holds their entries."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Row, bindparam, select

from honcho_mcp.journal.schema import group_conversations, places
from honcho_mcp.journal.sessions import Session, group_columns, group_of
from honcho_mcp.journal.statements import Db, upsert
from honcho_mcp.model import Group

PlaceKind = Literal["chat", "conversation", "group", "routine", "project"]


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

    def session_row(self, account_id: int, name: str) -> Session:
        return Session(account_id, name, self.name, self.kind, self.group, self.user_prefix)


_c = places.c
_PLAIN = [name for name in Place.__dataclass_fields__ if name != "group"]
_OWN = select(places).where(_c.account_id == bindparam("home"))
_ONE = _OWN.where(_c.shown == bindparam("shown"))
_OF_CONVERSATION = _OWN.join(group_conversations).where(
    group_conversations.c.conversation == bindparam("conversation")
)


def place_of(row: Row[Any]) -> Place:
    return Place(group=group_of(row), **{name: getattr(row, name) for name in _PLAIN})


def get(db: Db, home_id: int, shown: str) -> Place | None:
    row = db.execute(_ONE, {"home": home_id, "shown": shown}).first()
    return place_of(row) if row else None


def every(db: Db, home_id: int) -> dict[str, Place]:
    """By the session's id as results show it."""
    return {row.shown: place_of(row) for row in db.execute(_OWN, {"home": home_id})}


def workspaces(db: Db, home_id: int) -> dict[str, str | None]:
    """The workspace that each was named in."""
    return {row.shown: row.workspace for row in db.execute(_OWN, {"home": home_id})}


def drop(db: Db, home_id: int, shown: Collection[str]) -> None:
    """With their conversations and guarded calls."""
    if shown:
        chosen = places.delete().where(_c.account_id == home_id, _c.shown == bindparam("gone"))
        db.execute(chosen, [{"gone": each} for each in shown])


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
    return {row.shown: place_of(row) for row in rows}


def groups(db: Db, home_id: int) -> set[Group]:
    """Those whose exact name is known."""
    query = select(_c.group_slug, _c.group_name, _c.group_conversation).distinct()
    rows = db.execute(query.where(_c.account_id == home_id, _c.group_name.is_not(None)))
    return {Group(*row) for row in rows}
