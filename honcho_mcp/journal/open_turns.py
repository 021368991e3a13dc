"""Turns whose end a hook is waiting for. No search finds them."""

from dataclasses import dataclass, field
from typing import Literal

from sqlalchemy import select

from honcho_mcp.journal.database import Db, current_time, upsert
from honcho_mcp.journal.schema import open_turns

_KEPT_SECONDS = 7 * 24 * 3600
_EARLIER_TURNS = 50

# "barred" is under way like "open", but will not be recorded.
_State = Literal["open", "barred", "finished", "dropped"]


@dataclass
class OpenTurn:
    project: str | None = None
    # Where it is bound, so that it goes if that is forgotten.
    workspace: str | None = None
    session: str | None = None
    # The host's ids for this turn, and for those before it.
    ids: list[str] = field(default_factory=list)
    earlier_ids: list[str] = field(default_factory=list)
    prompts: list[str] = field(default_factory=list)
    # Once recorded, the last prompt is known only by its id, so that forgetting it leaves no copy here.
    recorded_prompt: str | None = None
    activity: list[str] = field(default_factory=list)
    replies: list[str] = field(default_factory=list)
    # Hashes of the replies taken so far.
    seen: list[str] = field(default_factory=list)
    state: _State = "dropped"

    def restart(self, state: _State, **place: str | None) -> None:
        earlier = (self.earlier_ids + self.ids)[-_EARLIER_TURNS:]
        vars(self).update(vars(OpenTurn(earlier_ids=earlier, state=state)), **place)

    @property
    def is_under_way(self) -> bool:
        return self.state in ("open", "barred")

    def takes(self, turn_id: str) -> bool:
        if self.state == "finished":
            return not turn_id or turn_id in self.ids
        return self.state == "open" and turn_id not in self.earlier_ids


_c = open_turns.c
_FIELDS = tuple(OpenTurn.__dataclass_fields__)


def get(db: Db, home_id: int, conversation: str) -> OpenTurn | None:
    query = select(*(_c[name] for name in _FIELDS)).filter_by(account_id=home_id, conversation=conversation)
    row = db.execute(query).first()
    return OpenTurn(*row) if row else None


def of_workspace(db: Db, home_id: int, workspace: str) -> dict[str, OpenTurn]:
    """By conversation."""
    query = select(_c.conversation, *(_c[name] for name in _FIELDS))
    rows = db.execute(query.filter_by(account_id=home_id, workspace=workspace))
    return {conversation: OpenTurn(*turn) for conversation, *turn in rows}


def save(db: Db, home_id: int, conversation: str, turn: OpenTurn) -> None:
    """One that holds nothing is dropped."""
    key = {"account_id": home_id, "conversation": conversation}
    if turn == OpenTurn():
        db.execute(open_turns.delete().filter_by(**key))
    else:
        row = key | vars(turn) | {"saved_at": current_time(db)}
        upsert(db, open_turns, [row], replacing=(*_FIELDS, "saved_at"))


def drop_expired(db: Db, home_id: int) -> None:
    oldest = current_time(db) - _KEPT_SECONDS
    db.execute(open_turns.delete().where(_c.account_id == home_id, _c.saved_at < oldest))


def forget(db: Db, home_id: int, workspace: str, session: str | None = None) -> None:
    """Drops those of one session, or of the whole workspace."""
    chosen = open_turns.delete().where(_c.account_id == home_id, _c.workspace == workspace)
    db.execute(chosen if session is None else chosen.where(_c.session == session))
