"""What a model was given at each turn, for the person to look at. It holds row ids, and no text."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from sqlalchemy import bindparam, or_, select

from honcho_mcp.journal.database import Db, current_time, many
from honcho_mcp.journal.schema import accounts, recalls

# The sections of a context, and what hooks add about a file. A summary and a project's changes have no ids.
ContextPart = Literal["pins", "core", "card", "summary", "changes", "last", "matches", "facts", "files"]

KEPT = 20_000
_PRUNE_EVERY = 200
# Without a chat to go by, a recall that is older than this was for some other turn.
_UNMARKED_SECONDS = 3600


class Recall(NamedTuple):
    thread: str
    agent: str
    chat: str | None
    # The public id of its turn's message. None until that is saved, which hooks do after the answer.
    said: str | None
    # False where the host may not have passed it on.
    is_sure: bool
    parts: Mapping[ContextPart, Sequence[int]]


_c = recalls.c
_GIVEN = (*Recall._fields, "at")
# From a select, so that nothing is added to an account that has just been merged or erased.
_ADD = (
    recalls.insert()
    .from_select(
        ["account_id", *_GIVEN],
        select(accounts.c.id, *(bindparam(f"new_{name}", type_=_c[name].type) for name in _GIVEN)).where(
            accounts.c.id == bindparam("account")
        ),
    )
    .returning(_c.id)
)
_OWN = (_c.account_id + 0).in_(many("accounts"))
_ATTACH = (
    recalls.update()
    .where(_OWN, _c.said.is_(None), _c.thread == bindparam("of_thread"), _c.agent == bindparam("of_agent"))
    .where(or_(_c.chat == bindparam("mark"), _c.chat.is_(None) & (_c.at > bindparam("since"))))
    .values(said=bindparam("message"))
)
_OF_MESSAGES = select(*(_c[name] for name in Recall._fields)).where(_OWN, _c.said.in_(many("messages")))


def add(db: Db, account_id: int, recall: Recall) -> None:
    values = {f"new_{name}": value for name, value in zip(_GIVEN, (*recall, current_time(db)), strict=True)}
    added = db.scalar(_ADD, {"account": account_id, **values})
    if added and added % _PRUNE_EVERY == 0:
        own = _c.account_id == account_id
        first_too_old = select(_c.id).where(own).order_by(_c.id.desc()).offset(KEPT).limit(1)
        db.execute(recalls.delete().where(own, _c.id <= first_too_old.scalar_subquery()))


def attach(db: Db, account_ids: Sequence[int], thread: str, agent: str, chat: str | None, said: str) -> None:
    """Gives the message what was recalled while its turn was not saved yet."""
    whose = {"accounts": account_ids, "of_thread": thread, "of_agent": agent, "mark": chat}
    db.execute(_ATTACH, whose | {"since": current_time(db) - _UNMARKED_SECONDS, "message": said})


def of_messages(db: Db, account_ids: Sequence[int], public_ids: Sequence[str]) -> list[Recall]:
    """In the order given."""
    rows = db.execute(_OF_MESSAGES.order_by(_c.id), {"accounts": account_ids, "messages": public_ids})
    return [Recall(*row) for row in rows]


def drop(db: Db, account_ids: Sequence[int], public_ids: Sequence[str]) -> None:
    """What was recalled for a message tells what that was about."""
    chosen = recalls.delete().where(_OWN, _c.said.in_(many("messages")))
    for start in range(0, len(public_ids), 500):
        db.execute(chosen, {"accounts": account_ids, "messages": public_ids[start : start + 500]})


def drop_unattached(db: Db, account_ids: Sequence[int], chat: str | None = None) -> None:
    """Of turns that may never be saved: one that asks to forget, or goes off the record."""
    waiting = recalls.delete().where(_OWN, _c.said.is_(None))
    db.execute(waiting.where(_c.chat == chat) if chat else waiting, {"accounts": account_ids})
