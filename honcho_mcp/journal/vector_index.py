"""Keeps the vectors of messages and facts, and the queue of those that have none yet.

An entry has one row, with a vector for each of its parts. The signs of those vectors are also packed into
blocks, which a new process can read in milliseconds. All changes need the owner's write transaction.
"""

import os
import struct
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import bindparam, exists, func, or_, select

from honcho_mcp.journal.database import Db, current_time, many, upsert
from honcho_mcp.journal.schema import accounts, entries, entry_vectors, vector_blocks, vector_model
from honcho_mcp.journal.schema import vector_queue as queue
from honcho_mcp.model import Entry

# A block is written whole at each change, and scanned in one go.
_FULL_BLOCK = 1024
_IDS_AT_ONCE = 5_000
# What a killed process had claimed is free again after this.
_CLAIM_SECONDS = 20.0

_ENQUEUE = queue.insert()
_IS_FREE = or_(
    queue.c.claimed_at.is_(None),
    func.abs(queue.c.claimed_at - bindparam("now")) > _CLAIM_SECONDS,
)
_NEWEST = (
    select(queue.c.entry_id, queue.c.created_at)
    .where(_IS_FREE)
    .order_by(queue.c.created_at.desc(), queue.c.entry_id.desc())
    .limit(bindparam("limit"))
    .subquery()
)
_NEXT = (
    select(accounts.c.owner, entries.c.id, func.length(entries.c.content))
    .select_from(_NEWEST.join(entries, entries.c.id == _NEWEST.c.entry_id).join(accounts))
    .order_by(_NEWEST.c.created_at.desc(), _NEWEST.c.entry_id.desc())
)
_WAITING_AFTER = (
    select(queue.c.entry_id)
    .select_from(queue.join(entries))
    .where((entries.c.account_id + 0).in_(many("accounts")))
    .offset(bindparam("count"))
    .limit(1)
)


class QueuedEntry(NamedTuple):
    owner: str
    entry_id: int
    length: int


class ClaimedTexts(NamedTuple):
    token: int
    texts: dict[int, str]


class Packed(NamedTuple):
    """An entry's vectors as they are stored."""

    parts: bytes
    # One for each part.
    signs: Sequence[bytes]


def enqueue(db: Db, new: Sequence[Entry]) -> None:
    if new:
        db.execute(_ENQUEUE, [{"entry_id": entry.id, "created_at": entry.created_at} for entry in new])


def remove(db: Db, entry_ids: Sequence[int]) -> None:
    """Also ends any claim, so that a vector that is being made of the old text is not stored."""
    for start in range(0, len(entry_ids), _IDS_AT_ONCE):
        some = entry_ids[start : start + _IDS_AT_ONCE]
        db.execute(queue.delete().where(queue.c.entry_id.in_(some)))
        _drop_vectors(db, some)


def waiting(db: Db, limit: int) -> list[QueuedEntry]:
    """The newest that nobody has claimed."""
    return [QueuedEntry(*row) for row in db.execute(_NEXT, {"now": current_time(db), "limit": limit})]


def has_more_waiting(db: Db, account_ids: Sequence[int], count: int) -> bool:
    return db.scalar(_WAITING_AFTER, {"accounts": account_ids, "count": count}) is not None


def count_waiting(db: Db, account_ids: Sequence[int] | None = None) -> int:
    """Claimed or not. Without `account_ids`, in the whole journal."""
    query = select(func.count()).select_from(queue)
    if account_ids is not None:
        query = query.join(entries).where((entries.c.account_id + 0).in_(account_ids))
    return db.scalar(query) or 0


def claim(db: Db, entry_ids: Sequence[int]) -> ClaimedTexts:
    """Those of them that are still free."""
    token, now = _random_id(), current_time(db)
    taking = queue.update().where(queue.c.entry_id.in_(entry_ids), _IS_FREE).returning(queue.c.entry_id)
    taken = db.scalars(taking.values(claim=token, claimed_at=now), {"now": now}).all()
    rows = db.execute(select(entries.c.id, entries.c.content).where(entries.c.id.in_(taken)))
    return ClaimedTexts(token, {row.id: row.content for row in rows})


def store(db: Db, claimed: ClaimedTexts, model: str, made: Mapping[int, Packed]) -> None:
    """Leaves out what was forgotten or rewritten since the claim, and all if the model has changed."""
    ours = queue.c.entry_id.in_(claimed.texts), queue.c.claim == claimed.token
    if model_in_use(db) != model:
        db.execute(queue.update().where(*ours).values(claim=None, claimed_at=None))
        return
    done = db.scalars(queue.delete().where(*ours).returning(queue.c.entry_id)).all()
    _drop_vectors(db, done)
    by_account: dict[int, dict[int, Packed]] = {}
    for row in db.execute(select(entries.c.id, entries.c.account_id).where(entries.c.id.in_(done))).all():
        if made[row.id].signs:
            by_account.setdefault(row.account_id, {})[row.id] = made[row.id]
    for account_id, own in by_account.items():
        common = {"model": model, "block": _add_to_block(db, account_id, model, own)}
        rows = [{"entry_id": entry_id, "parts": each.parts, **common} for entry_id, each in own.items()]
        db.execute(entry_vectors.insert(), rows)


def model_in_use(db: Db) -> str | None:
    """The identity of the model that the queue is for."""
    found: str | None = db.scalar(select(vector_model.c.identity))
    return found


def use_model(db: Db, model: str, *, requeued: bool) -> None:
    row = {"id": 1, "identity": model, "requeued": requeued}
    upsert(db, vector_model, [row], replacing=("identity", "requeued"))


def is_requeued(db: Db, model: str) -> bool:
    """Whether it is the model in use, and all that another one embedded is in the queue."""
    return bool(db.scalar(select(vector_model.c.requeued).filter_by(identity=model)))


def requeue(db: Db, model: str, after: int) -> int | None:
    """Queues some more of what another model embedded. Returns the id to go on after, until the end."""
    some = select(entry_vectors.c.entry_id).where(entry_vectors.c.entry_id > after)
    ids = db.scalars(some.order_by(entry_vectors.c.entry_id).limit(_IDS_AT_ONCE)).all()
    if not ids:
        return None
    is_stale = exists().where(entry_vectors.c.entry_id == entries.c.id, entry_vectors.c.model != model)
    stale = select(entries.c.id.label("entry_id"), entries.c.created_at).where(
        entries.c.id.between(ids[0], ids[-1]), is_stale
    )
    upsert(db, queue, [dict(row) for row in db.execute(stale).mappings()])
    return int(ids[-1])


def _add_to_block(db: Db, account_id: int, model: str, new: Mapping[int, Packed]) -> int:
    with_room = select(vector_blocks).filter_by(account_id=account_id, model=model)
    block = db.execute(with_room.where(vector_blocks.c.size < _FULL_BLOCK).limit(1)).first()
    name: int = block.name if block else _random_id()
    ids = [entry_id for entry_id, each in new.items() for _ in each.signs]
    signs = b"".join(sign for each in new.values() for sign in each.signs)
    if block:
        _rewrite_block(db, name, [*_ids_in(block.entry_ids), *ids], block.signs + signs)
    else:
        row = {"name": name, "account_id": account_id, "model": model}
        db.execute(vector_blocks.insert(), row | _contents(ids, signs))
    return name


def _drop_vectors(db: Db, entry_ids: Collection[int]) -> None:
    dropping = entry_vectors.delete().where(entry_vectors.c.entry_id.in_(many("ids")))
    names = set(db.scalars(dropping.returning(entry_vectors.c.block), {"ids": list(entry_ids)}))
    gone = set(entry_ids)
    for name in names:
        block = db.execute(select(vector_blocks).filter_by(name=name)).one()
        ids, width = _ids_in(block.entry_ids), len(block.signs) // block.size
        kept = [n for n, entry_id in enumerate(ids) if entry_id not in gone]
        signs = b"".join(block.signs[n * width : (n + 1) * width] for n in kept)
        _rewrite_block(db, name, [ids[n] for n in kept], signs)


def _rewrite_block(db: Db, name: int, ids: Sequence[int], signs: bytes) -> None:
    change = vector_blocks.update().values(_contents(ids, signs)) if ids else vector_blocks.delete()
    db.execute(change.where(vector_blocks.c.name == name))


def _contents(ids: Sequence[int], signs: bytes) -> dict[str, object]:
    packed = struct.pack(f"<{len(ids)}q", *ids)
    return {"version": _random_id(), "size": len(ids), "entry_ids": packed, "signs": signs}


def _ids_in(packed: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(packed) // 8}q", packed)


def _random_id() -> int:
    return int.from_bytes(os.urandom(8)) >> 1
