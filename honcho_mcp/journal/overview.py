"""Reads for browsing: sessions and chats in order, activity over time and the head of the backlog."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, bindparam, case, desc, func, select, tuple_

from honcho_mcp.journal.bulk import TITLE
from honcho_mcp.journal.database import Db, many
from honcho_mcp.journal.outbox import Job
from honcho_mcp.journal.places import Place
from honcho_mcp.journal.schema import chats, conversations, entries, outbox, places, sessions
from honcho_mcp.model import Entry, Role, Visibility


class SessionHead(NamedTuple):
    name: str
    kind: str
    last_at: float


class DialogueHead(NamedTuple):
    session: str
    chat: str | None
    last_at: float
    messages: int


_e, _s = entries.c, sessions.c
# `|| ''` keeps the planner on the session's index, which is the narrow one.
_IS_MESSAGE = _e.kind.concat("") == "message", _e.forgotten_at.is_(None)
_LAST_AT = (
    select(_e.created_at)
    .where(_e.account_id == _s.account_id, _e.session == _s.name, *_IS_MESSAGE)
    .order_by(_e.created_at.desc())
    .limit(1)
    .scalar_subquery()
)
# Built once, since a preview of forgetting asks for the turns around each of a thousand matches.
_BESIDE = (
    select(_e.id)
    .where(_e.account_id.in_(many("accounts")), _e.session == bindparam("of"), *_IS_MESSAGE)
    .limit(bindparam("count"))
)
_PLACE = tuple_(_e.created_at, _e.id)
_GIVEN_PLACE = tuple_(bindparam("at", type_=_e.created_at.type), bindparam("row", type_=_e.id.type))
_BEFORE = _BESIDE.where(_PLACE < _GIVEN_PLACE).order_by(_e.created_at.desc(), _e.id.desc())
_ONWARDS = _BESIDE.where(_PLACE >= _GIVEN_PLACE).order_by(_e.created_at, _e.id)


def _visible(
    visibility: Visibility,
    account: ColumnElement[int] = _e.account_id,
    session: ColumnElement[str] = _e.session,
) -> ColumnElement[bool]:
    of_accounts = account.in_(visibility.account_ids)
    return of_accounts if visibility.sessions is None else of_accounts & session.in_(visibility.sessions)


def recent_sessions(db: Db, visibility: Visibility, limit: int, *, containing: str = "") -> list[SessionHead]:
    """Of the sessions that hold a message, the last used first."""
    last_at = func.max(_LAST_AT).label("last_at")
    each = select(_s.name, func.min(_s.kind).label("kind"), last_at)
    each = each.where(_visible(visibility, _s.account_id, _s.name))
    if containing:
        each = each.where(_s.name.icontains(containing, autoescape=True))
    found = each.group_by(_s.name).subquery()
    query = select(found).where(found.c.last_at.is_not(None)).order_by(found.c.last_at.desc(), found.c.name)
    return [SessionHead(*row) for row in db.execute(query.limit(limit))]


def imported_titles(db: Db, visibility: Visibility) -> dict[str, str]:
    """By session. An import puts a conversation's title on its first message."""
    title = select(_e.metadata[TITLE].as_string())
    title = title.where(_e.account_id == _s.account_id, _e.session == _s.name, *_IS_MESSAGE)
    query = select(_s.name, title.order_by(_e.created_at, _e.id).limit(1).scalar_subquery())
    rows = db.execute(query.where(_visible(visibility, _s.account_id, _s.name)))
    return {name: str(found) for name, found in rows if found}


def latest_of_place(db: Db, visibility: Visibility, home_id: int, place: Place, limit: int) -> list[str]:
    """The sessions of a routine or a project, the last used first."""
    is_of_place = (_s.base == place.name) | _is_dated(place.thread)
    if place.kind == "project" and place.project and not place.project_key:
        # Each of its chats may have a session of its own.
        named = select(places.c.name).where(places.c.account_id == home_id, places.c.project == place.project)
        is_of_place = (_s.base == place.name) | _s.base.in_(named)
    return _latest(db, visibility, limit, (_s.kind == place.kind) | _s.pulled, is_of_place)


def latest_private(db: Db, visibility: Visibility, agent: str | None, limit: int) -> list[str]:
    """The sessions of private chats, the last used first. With `agent`, none that only others recorded."""
    tests: list[ColumnElement[bool]] = [_s.kind.in_(["chat", "conversation"]), _s.group_slug.is_(None)]
    if agent:
        thread = select(_e.thread).where(_e.account_id == _s.account_id, _e.session == _s.name).limit(1)
        recorders = select(conversations.c.agent).where(
            conversations.c.account_id == _s.account_id,
            conversations.c.thread == thread.correlate(sessions).scalar_subquery(),
        )
        tests.append(~recorders.exists() | recorders.where(conversations.c.agent == agent).exists())
    return _latest(db, visibility, limit, *tests)


def _is_dated(thread: str) -> ColumnElement[bool]:
    start = f"{thread}-"
    return (func.substr(_s.base, 1, len(start)) == start) & func.substr(_s.base, len(start) + 1).like(
        "____-__-__"
    )


def _latest(db: Db, visibility: Visibility, limit: int, *tests: ColumnElement[bool]) -> list[str]:
    each = select(_s.name, _LAST_AT.label("last_at")).where(
        _visible(visibility, _s.account_id, _s.name), *tests
    )
    found = each.subquery()
    query = select(found.c.name).where(found.c.last_at.is_not(None)).order_by(found.c.last_at.desc())
    return list(dict.fromkeys(db.scalars(query.limit(limit))))


def recent_dialogues(
    db: Db, visibility: Visibility, limit: int, *, containing: str = ""
) -> list[DialogueHead]:
    """The last used first: chats, and whole sessions where they are a group's or have messages of no chat."""
    kinds = {head.name: head.kind for head in recent_sessions(db, visibility, limit, containing=containing)}
    of_groups = [name for name, kind in kinds.items() if kind == "group"]
    chat = case((_e.session.not_in(of_groups), _e.chat)).label("mark")
    query = select(_e.session, chat, func.max(_e.created_at).label("last_at"), func.count())
    query = query.where(_visible(visibility), _e.session.in_(kinds), *_IS_MESSAGE).group_by(
        _e.session, "mark"
    )
    heads = [DialogueHead(*row) for row in db.execute(query.order_by(desc("last_at"), desc(func.max(_e.id))))]
    totals = sizes(db, visibility, list({head.session for head in heads[:limit] if head.chat is None}))
    return [head if head.chat else head._replace(messages=totals[head.session]) for head in heads[:limit]]


def _in_order(visibility: Visibility, session: str | None, chat: str | None = None) -> Select[Any]:
    """The ids of a session's or a chat's messages."""
    if not chat:
        query = select(_e.id).where(_visible(visibility), _e.session == session, *_IS_MESSAGE)
        return query.order_by(_e.created_at, _e.id)
    # In a group, a chat also has what it answered that another agent had reported first.
    own, reply, question = (entries.alias().c for _ in range(3))
    answered = select(question.id).where(
        reply.chat == chat, question.id == reply.reply_to, reply.agent != question.agent
    )
    # By the chat's index alone, since a project's session may have thousands of chats.
    query = select(_e.id).where(
        _e.id.in_(select(own.id).where(own.chat == chat).union_all(answered)),
        _visible(visibility, _e.account_id + 0, _e.session.concat("")),
        _e.session.concat("") == session,
        *_IS_MESSAGE,
    )
    return query.order_by(_e.created_at, _e.id)


def size(db: Db, visibility: Visibility, session: str, chat: str | None, before: Entry | None = None) -> int:
    """How many messages a session or a chat has: in all, or before this one."""
    query = _in_order(visibility, session, chat).order_by(None).with_only_columns(func.count(_e.id))
    if before:
        query = query.where((before.created_at, before.id) > _PLACE)
    return db.execute(query).scalar_one()


def first_time(db: Db, visibility: Visibility, session: str) -> float:
    """Of anything in the session, forgotten or not. 0 if it has nothing."""
    return db.scalar(select(func.min(_e.created_at)).where(_visible(visibility), _e.session == session)) or 0


def lengths(db: Db, visibility: Visibility, session: str, chat: str | None) -> dict[int, int]:
    """Of each message, by row id and in order."""
    return dict(db.execute(_in_order(visibility, session, chat).add_columns(func.length(_e.content))).all())


def message_ids(
    db: Db, visibility: Visibility, session: str, chat: str | None, count: int | None = None, skip: int = 0
) -> list[int]:
    """In order: all, or so many after the first `skip`."""
    return list(db.scalars(_in_order(visibility, session, chat).limit(count).offset(skip or None)))


def messages_since(db: Db, visibility: Visibility, session: str, row_id: int) -> list[int]:
    return list(db.scalars(_in_order(visibility, session).where(_e.id >= row_id)))


def around(db: Db, visibility: Visibility, message: Entry, count: int) -> list[int]:
    """In order: the message, and up to `count` of its session's on each side."""
    if not visibility.includes(message.session):
        return []
    wanted = {"accounts": visibility.account_ids, "of": message.session, "at": message.created_at}
    before = db.scalars(_BEFORE, wanted | {"row": message.id, "count": count}).all()
    return [*before[::-1], *db.scalars(_ONWARDS, wanted | {"row": message.id, "count": count + 1})]


def has_chat(db: Db, home_id: int, shown: str, mark: str) -> bool:
    query = select(chats.c.id).filter_by(account_id=home_id, shown=shown, mark=mark)
    return db.scalar(query.limit(1)) is not None


def project_of_chat(db: Db, home_id: int, mark: str) -> str | None:
    return db.execute(select(chats.c.project).filter_by(account_id=home_id, mark=mark).limit(1)).scalar()


def opening(db: Db, visibility: Visibility, session: str, length: int) -> str:
    """The start of the session's first message."""
    query = select(func.substr(_e.content, 1, length)).where(
        _visible(visibility), _e.session == session, *_IS_MESSAGE
    )
    return db.scalar(query.order_by(_e.created_at, _e.id).limit(1)) or ""


def sizes(db: Db, visibility: Visibility, names: Sequence[str]) -> dict[str, int]:
    query = select(_e.session, func.count()).where(_visible(visibility), _e.session.in_(names), *_IS_MESSAGE)
    return dict(db.execute(query.group_by(_e.session)).all())


def messages_between(db: Db, visibility: Visibility, times: Sequence[float]) -> list[dict[Role, int]]:
    """For each stretch from one time to the next, the number of messages by role."""
    query = (
        select(_e.role, func.count())
        .where(_visible(visibility), _e.kind == "message", _e.forgotten_at.is_(None))
        .where(_e.created_at >= bindparam("start"), _e.created_at < bindparam("end"))
        .group_by(_e.role)
    )
    return [dict(db.execute(query, {"start": start, "end": end}).all()) for start, end in pairwise(times)]


def waiting_jobs(db: Db, account_ids: Sequence[int], limit: int) -> list[Job]:
    """The oldest jobs that are not set aside."""
    query = select(outbox).where(outbox.c.account_id.in_(account_ids), outbox.c.state != "set_aside")
    return [Job(*row) for row in db.execute(query.order_by(outbox.c.id).limit(limit))]
