"""What an account knows about each of its sessions, and the conversations that run through them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Row, Select, bindparam, select

from honcho_mcp.journal.database import Db, many, upsert
from honcho_mcp.journal.schema import conversations, sessions
from honcho_mcp.model import Group


@dataclass(frozen=True)
class Session:
    account_id: int
    name: str
    # The name of the first in its line: a forgotten session is followed by `<base>-r2`.
    base: str
    kind: str
    group: Group | None = None
    # The stand-in that the name starts with while the user's peer is not known.
    user_prefix: str | None = None
    # The members that Honcho has been told of, with their flags.
    joined: dict[str, Any] | None = None
    # Honcho holds a forgotten message of this session, so its summary is not shown.
    hides_messages: bool = False
    forgotten_at: float | None = None
    purging: bool = False
    # When the change log first had its forgetting, by Honcho's clock.
    logged_at: float | None = None
    # The change log has been told which group it is.
    shared_audience: bool = False
    # It was first met in Honcho, so a slug alone gives it to no group.
    pulled: bool = False


class Activity(NamedTuple):
    """What one agent has last reported in one conversation. Messages are named by their public ids."""

    exchanged_at: float | None
    reported_at: float | None
    exchange: list[str] | None
    # The last from each person, and those that another agent had stored first.
    reported: dict[str, str] | None
    joined: list[str] | None


_c = sessions.c
_PLAIN = [name for name in Session.__dataclass_fields__ if name != "group"]
_VISIBLE = select(sessions).where(_c.account_id.in_(many("accounts")))
_FORGOTTEN = _VISIBLE.where(_c.forgotten_at.is_not(None))
_NAMED = _VISIBLE.where(_c.name.in_(many("names")))
_OF_GROUPS = _VISIBLE.where(_c.group_slug.is_not(None))
_OF_GROUP = (
    _OF_GROUPS.with_only_columns(_c.name)
    .where(_c.group_name == bindparam("name"))
    .where(_c.group_conversation.is_not_distinct_from(bindparam("conversation")))
)
_UNASSIGNED = _OF_GROUPS.where(_c.group_name.is_(None)).order_by(_c.name)
_ACTIVITY = select(*(conversations.c[name] for name in Activity._fields)).where(
    conversations.c.account_id.in_(many("accounts")),
    conversations.c.thread == bindparam("thread"),
    conversations.c.agent == bindparam("agent"),
)


def group_columns(group: Group | None) -> dict[str, str | None]:
    return {f"group_{name}": getattr(group, name, None) for name in Group.__dataclass_fields__}


def group_of(row: Row[Any]) -> Group | None:
    return Group(row.group_slug, row.group_name, row.group_conversation) if row.group_slug else None


def _load(db: Db, query: Select[Any], **parameters: object) -> list[Session]:
    return [
        Session(group=group_of(row), **{name: getattr(row, name) for name in _PLAIN})
        for row in db.execute(query, parameters)
    ]


def ensure(db: Db, *new: Session) -> None:
    rows = [{name: getattr(each, name) for name in _PLAIN} | group_columns(each.group) for each in new]
    upsert(db, sessions, rows)


def change(db: Db, account_id: int, name: str, /, **values: object) -> None:
    db.execute(sessions.update().where(_c.account_id == account_id, _c.name == name).values(**values))


def assign(db: Db, account_ids: Sequence[int], name: str, group: Group) -> None:
    chosen = sessions.update().where(_c.account_id.in_(account_ids), _c.name == name)
    db.execute(chosen.values(**group_columns(group)))


def named(db: Db, account_ids: Sequence[int], *names: str) -> list[Session]:
    return _load(db, _NAMED, accounts=account_ids, names=names)


def every(db: Db, account_ids: Sequence[int]) -> list[Session]:
    return _load(db, _VISIBLE, accounts=account_ids)


def forgotten(db: Db, account_ids: Sequence[int]) -> list[Session]:
    return _load(db, _FORGOTTEN, accounts=account_ids)


def hiding(db: Db, account_id: int) -> list[str]:
    """Those of which Honcho holds a forgotten message."""
    query = select(_c.name).where(_c.account_id == account_id, _c.hides_messages, _c.forgotten_at.is_(None))
    return list(db.scalars(query.order_by(_c.name)))


def of_group(db: Db, account_ids: Sequence[int], group: Group) -> list[str]:
    wanted = {"accounts": account_ids, "name": group.name, "conversation": group.conversation}
    return list(db.scalars(_OF_GROUP, wanted))


def unassigned(db: Db, account_ids: Sequence[int], slugs: Sequence[str] | None = None) -> list[Session]:
    """Sessions of groups of which only the slug is known: all, or those with one of these."""
    query = _UNASSIGNED if slugs is None else _UNASSIGNED.where(_c.group_slug.in_(slugs))
    return _load(db, query, accounts=account_ids)


def activity(db: Db, account_ids: Sequence[int], thread: str, agent: str) -> list[Activity]:
    rows = db.execute(_ACTIVITY, {"accounts": account_ids, "thread": thread, "agent": agent})
    return [Activity(*row) for row in rows]


def note_activity(db: Db, account_id: int, thread: str, agent: str, **values: object) -> None:
    row = {"account_id": account_id, "thread": thread, "agent": agent, **values}
    upsert(db, conversations, [row], replacing=tuple(values))
