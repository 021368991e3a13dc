"""What can be had again from Honcho, or done without. It may be emptied at any time."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from sqlalchemy import bindparam, select

from honcho_mcp.journal.database import Db, current_time, upsert
from honcho_mcp.journal.schema import cache

# The last context given, by store; the workspaces that a key has written to; and, without its text, what was
# previewed for forgetting, and the facts that may outdate a core fact.
CacheKind = Literal["last recall", "wrote", "preview", "updates"]
_WITHOUT_TEXT = ("preview", "updates")


class Cached(NamedTuple):
    value: Any
    updated_at: float


_c = cache.c
_OF_KIND = _c.account_id == bindparam("account"), _c.kind == bindparam("wanted")
_ONE = select(_c.value, _c.updated_at).where(*_OF_KIND, _c.key == bindparam("key"))
_DROP_OLDER = cache.delete().where(*_OF_KIND, _c.updated_at < bindparam("before"))


def get(db: Db, account_id: int, kind: CacheKind, key: str) -> Cached | None:
    row = db.execute(_ONE, {"account": account_id, "wanted": kind, "key": key}).first()
    return Cached(*row) if row else None


def value(db: Db, account_id: int, kind: CacheKind, key: str) -> Any:
    found = get(db, account_id, kind, key)
    return found.value if found else None


def put(db: Db, account_id: int, kind: CacheKind, values: Mapping[str, object]) -> None:
    common = {"account_id": account_id, "kind": kind, "updated_at": current_time(db)}
    rows = [{"key": key, "value": each, **common} for key, each in values.items()]
    upsert(db, cache, rows, replacing=("value", "updated_at"))


def drop_older(db: Db, account_id: int, kind: CacheKind, seconds: float) -> None:
    db.execute(_DROP_OLDER, {"account": account_id, "wanted": kind, "before": current_time(db) - seconds})


def drop_text(db: Db, account_ids: Sequence[int]) -> None:
    db.execute(cache.delete().where(_c.account_id.in_(account_ids), _c.kind.not_in(_WITHOUT_TEXT)))
