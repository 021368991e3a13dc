"""When each agent last called from a confined group, or from a project with its own settings."""

from typing import NamedTuple

from sqlalchemy import bindparam, select

from honcho_mcp.journal.places import Place, place_of
from honcho_mcp.journal.schema import guarded_calls, places
from honcho_mcp.journal.statements import Db, upsert


class GuardedCall(NamedTuple):
    shown: str
    # The host's name and the agent's peer. Empty when not known.
    client: str
    agent: str
    at: float
    place: Place


_c = guarded_calls.c
_SINCE = (
    select(places, _c.client, _c.caller, _c.at)
    .join(guarded_calls)
    .where(_c.account_id == bindparam("home"), _c.at > bindparam("since"))
)


def since(db: Db, home_id: int, moment: float) -> list[GuardedCall]:
    rows = db.execute(_SINCE, {"home": home_id, "since": moment})
    return [GuardedCall(row.shown, row.client, row.caller, row.at, place_of(row)) for row in rows]


def save(db: Db, home_id: int, call: GuardedCall, *, keep_since: float) -> None:
    db.execute(guarded_calls.delete().where(_c.account_id == home_id, _c.at <= keep_since))
    row = {"account_id": home_id, "shown": call.shown, "client": call.client, "caller": call.agent}
    upsert(db, guarded_calls, [row | {"at": call.at}], replacing=("at",))
