"""Chats, of which several can share a session, and what each has been given. They hold no text."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from sqlalchemy import bindparam, select

from honcho_mcp.journal.database import Db, current_time, upsert
from honcho_mcp.journal.schema import chats, context_given

# A chat that goes on after this long is given things anew.
_GIVEN_SECONDS = 30 * 86_400


@dataclass(frozen=True)
class Chat:
    """One agent's side of one conversation: what its model has seen and said."""

    thread: str
    mark: str
    agent: str
    off_record: bool = False
    # When its model last started afresh. Its own turns from before then are as another chat's.
    started_at: float = 0.0
    active_at: float = 0.0
    # Of its latest turn: the time, the message's public id, and a hash of the `last_reply` that came with it.
    # That is empty if none came, and None if the turn was saved after its answer.
    said_at: float = 0.0
    said: str | None = None
    said_with: str | None = None
    # How many contexts it has had, and a hash of what the last was asked with. A retry is not counted.
    contexts: int = 0
    asked: str | None = None
    # The folder that it began in.
    project: str | None = None
    # 0 until it is stored.
    id: int = 0

    @property
    def takes_turns(self) -> bool:
        """Whether its latest turn was saved before the answer."""
        return self.said_with is not None


class Given(NamedTuple):
    # The number of the context that last held it.
    context: int
    # For what is given as a set, such as the pins: a hash of its members.
    version: str = ""


_c, _given = chats.c, context_given.c
_OWN = select(*(_c[name] for name in Chat.__dataclass_fields__)).where(_c.account_id == bindparam("home"))
_MARKED = _OWN.where(_c.mark == bindparam("mark")).order_by(_c.id)
_ACTIVE = _OWN.where(_c.active_at >= bindparam("since")).order_by(_c.active_at.desc(), _c.id.desc())
_OFF_RECORD = _ACTIVE.where(_c.off_record)
_OF_THREAD = _ACTIVE.where(_c.thread == bindparam("thread"), _c.agent == bindparam("agent")).limit(20)
_CHANGE = chats.update().where(_c.id == bindparam("chat"))
_GIVEN = select(_given.item, _given.context, _given.version).where(_given.chat_id == bindparam("chat"))


def marked(db: Db, home_id: int, mark: str) -> list[Chat]:
    """One for each agent and thread that has used this mark, the first first."""
    return [Chat(*row) for row in db.execute(_MARKED, {"home": home_id, "mark": mark})]


def latest(db: Db, home_id: int, thread: str, agent: str, seconds: float) -> list[Chat]:
    """This agent's chats here that were active of late, the last first."""
    wanted = {"home": home_id, "thread": thread, "agent": agent, "since": current_time(db) - seconds}
    return [Chat(*row) for row in db.execute(_OF_THREAD, wanted)]


def active(db: Db, home_id: int, seconds: float) -> list[Chat]:
    """Every agent's, the last first."""
    return [Chat(*row) for row in db.execute(_ACTIVE, {"home": home_id, "since": current_time(db) - seconds})]


def off_the_record(db: Db, home_id: int, seconds: float) -> list[Chat]:
    rows = db.execute(_OFF_RECORD, {"home": home_id, "since": current_time(db) - seconds})
    return [Chat(*row) for row in rows]


def add(db: Db, home_id: int, shown: str, chat: Chat) -> Chat:
    """`shown` is a stored place, with which the chat is deleted."""
    chat = replace(chat, active_at=current_time(db))
    idle = select(_c.id).where(_c.account_id == home_id, _c.active_at < chat.active_at - _GIVEN_SECONDS)
    db.execute(context_given.delete().where(_given.chat_id.in_(idle)))
    row = {name: value for name, value in vars(chat).items() if name != "id"}
    added = db.execute(chats.insert().returning(_c.id), row | {"account_id": home_id, "shown": shown})
    return replace(chat, id=added.scalar_one())


def change(db: Db, chat: Chat, **values: object) -> Chat:
    values["active_at"] = current_time(db)
    db.execute(_CHANGE, {"chat": chat.id, **values})
    return replace(chat, **values)  # type: ignore[arg-type]


def given(db: Db, chat: Chat) -> dict[str, Given]:
    """By an entry's id, or the name of a set."""
    rows = db.execute(_GIVEN, {"chat": chat.id}) if chat.id else ()
    return {item: Given(context, version) for item, context, version in rows}


def note_given(db: Db, chat: Chat, items: Mapping[str, Given]) -> None:
    rows = [{"chat_id": chat.id, "item": item, **each._asdict()} for item, each in items.items()]
    upsert(db, context_given, rows, replacing=Given._fields)


def drop_given(db: Db, chat: Chat) -> None:
    db.execute(context_given.delete().where(_given.chat_id == chat.id))
