"""Finds entries by their vectors, never beyond what a `Within` admits, and compares those found.

The signs of all vectors, which each process keeps in memory, pick a few hundred candidates. Only those are
read and scored. numpy is imported on use, since it is slow to load and not installed everywhere.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from sqlalchemy import bindparam, select

from honcho_mcp.journal import entries
from honcho_mcp.journal.database import Db, many
from honcho_mcp.journal.schema import entry_vectors, vector_blocks
from honcho_mcp.journal.vector_index import Packed
from honcho_mcp.model import Within

if TYPE_CHECKING:
    from numpy.typing import NDArray

Array: TypeAlias = "NDArray[Any]"

_CANDIDATES_A_HIT = 3
_FEWEST_CANDIDATES = 150
# Of all the account's, before a scope is listed instead.
_MOST_CANDIDATES = 3_000
# Where the query is near zero, a sign is mostly noise.
_IGNORED_DIMENSIONS = 0.45
_ACCOUNTS_IN_MEMORY = 512
_BLOCKS_AT_ONCE = 64

_PARTS = select(entry_vectors.c.entry_id, entry_vectors.c.parts).where(
    entry_vectors.c.entry_id.in_(many("ids")), entry_vectors.c.model == bindparam("model")
)
_OWN_BLOCKS = vector_blocks.c.account_id == bindparam("account"), vector_blocks.c.model == bindparam("model")
_VERSIONS = select(vector_blocks.c.name, vector_blocks.c.version).where(*_OWN_BLOCKS)
_BLOCKS = select(vector_blocks).where(vector_blocks.c.name.in_(many("names")))


class Neighbour(NamedTuple):
    entry_id: int
    # Of the entry's best part.
    cosine: float
    # Where in the text that part starts, in characters.
    start: int
    # Whether the model knows that part's language. Otherwise the cosine says little.
    is_understood: bool


class _SignBlock(NamedTuple):
    version: int
    # One for each part.
    entry_ids: Array
    # A row for each 64 dimensions, and a column for each part.
    signs: Array


def nearest(db: Db, within: Within, model: str, vector: Array, limit: int) -> list[Neighbour]:
    """Best first. `model` is the identity of the embedder that made `vector`."""
    count = max(_CANDIDATES_A_HIT * limit, _FEWEST_CANDIDATES)

    def best_of(entry_ids: Sequence[int]) -> list[Neighbour]:
        return _admitted(db, within, _scored(db, model, vector, entry_ids), limit)

    # Listing a wide scope takes far longer than finding that the best of all are in it.
    tried = count
    while within.sessions is None and "message" in within.kinds:
        candidates = _by_signs(_blocks(db, within, model), vector, tried)
        if len(found := best_of(candidates)) == limit or len(candidates) < tried:
            return found
        if not found or (tried := 2 * tried * limit // len(found)) > _MOST_CANDIDATES:
            break
    members = entries.ids(db, within)
    if len(members) > count:
        members = _by_signs(_blocks(db, within, model), vector, count, members)
    return best_of(members)


def similarities(db: Db, model: str, vector: Array, entry_ids: Collection[int]) -> dict[int, Neighbour]:
    """For those of these entries that have a vector."""
    return {each.entry_id: each for each in _scored(db, model, vector, list(entry_ids))}


def cosines_among(
    db: Db, model: str, dimensions: int, entry_ids: Sequence[int]
) -> dict[int, dict[int, float]]:
    """Between those of these entries that have a vector."""
    ids, units = _first_parts(db, model, dimensions, entry_ids)
    rows = (units @ units.T).tolist()
    return {each: dict(zip(ids, row, strict=True)) for each, row in zip(ids, rows, strict=True)}


def closest_of(db: Db, model: str, examples: Array, entry_ids: Sequence[int]) -> dict[int, float]:
    """For those of these entries that have a vector, its highest cosine with a row of `examples`."""
    ids, units = _first_parts(db, model, examples.shape[1], entry_ids)
    return dict(zip(ids, (units @ examples.T).max(axis=1).tolist(), strict=True))


def _first_parts(db: Db, model: str, dimensions: int, entry_ids: Sequence[int]) -> tuple[list[int], Array]:
    import numpy as np

    rows = db.execute(_PARTS, {"ids": entry_ids, "model": model}).all() if entry_ids else []
    part = np.dtype(_part_type(dimensions))
    found = np.frombuffer(b"".join(row.parts[: part.itemsize] for row in rows), part)["vector"]
    return [row.entry_id for row in rows], found / np.linalg.norm(
        found.astype(np.float32), axis=1, keepdims=True
    )


def pack(starts: Sequence[int], vectors: Array, *, is_understood: Sequence[bool] | bool = True) -> Packed:
    """A byte for each dimension, which moves a cosine by about 0.001."""
    import numpy as np

    parts = np.empty(len(starts), _part_type(vectors.shape[1]))
    parts["start"], parts["is_understood"] = starts, is_understood
    parts["vector"] = np.rint(vectors * (127 / np.abs(vectors).max(axis=1, keepdims=True)))
    return Packed(parts.tobytes(), [_bits(vector > 0) for vector in vectors])


def _part_type(dimensions: int) -> list[Any]:
    return [("start", "<u4"), ("is_understood", "?"), ("vector", "i1", (dimensions,))]


def _bits(flags: Array) -> bytes:
    import numpy as np

    bits = np.packbits(flags).tobytes()
    return bits + bytes(-len(bits) % 8)


def _scored(db: Db, model: str, vector: Array, entry_ids: Sequence[int]) -> Iterator[Neighbour]:
    """Best first, and of equals the latest stored."""
    import numpy as np

    rows = db.execute(_PARTS, {"ids": entry_ids, "model": model}).all() if entry_ids else []
    if not rows:
        return iter(())
    ids, packed = zip(*rows, strict=True)
    parts = np.frombuffer(b"".join(packed), _part_type(len(vector)))
    owners = np.repeat(ids, [len(each) // parts.itemsize for each in packed])
    stored = parts["vector"].astype(np.float32)
    cosines = np.einsum("ij,j", stored, vector) / np.sqrt(np.einsum("ij,ij->i", stored, stored))
    order = _first_of_each(owners, np.lexsort((-owners, -cosines)))
    columns = owners, cosines, parts["start"], parts["is_understood"]
    return map(Neighbour, *(each[order].tolist() for each in columns))


def _first_of_each(entry_ids: Array, order: Array) -> Array:
    """`order` without the later parts of an entry."""
    import numpy as np

    first: Array = order[np.sort(np.unique(entry_ids[order], return_index=True)[1])]
    return first


def _admitted(db: Db, within: Within, ranked: Iterator[Neighbour], limit: int) -> list[Neighbour]:
    found: list[Neighbour] = []
    step = limit
    while len(found) < limit and (some := list(islice(ranked, step))):
        stored = entries.among(db, within, [each.entry_id for each in some])
        found += [each for each in some if each.entry_id in stored]
        step *= 2
    return found[:limit]


def _by_signs(
    blocks: Sequence[_SignBlock], vector: Array, count: int, among: Sequence[int] | None = None
) -> list[int]:
    """The `count` entries with a part that differs from `vector` in the fewest signs."""
    import numpy as np

    if not blocks:
        return []
    sizes = np.abs(vector)
    counts = sizes >= np.sort(sizes)[int(len(sizes) * _IGNORED_DIMENSIONS)]
    wanted, mask = (np.frombuffer(_bits(each), np.uint64)[:, None] for each in (vector > 0, counts))
    ids = np.concatenate([block.entry_ids for block in blocks])
    distances = np.concatenate(
        [np.add.reduce(np.bitwise_count((block.signs ^ wanted) & mask), dtype=np.uint16) for block in blocks]
    )
    if among is not None:
        is_member = np.isin(ids, among)
        ids, distances = ids[is_member], distances[is_member]
    parts = count
    while True:
        furthest = np.partition(distances, parts)[parts] if parts < len(ids) else np.inf
        near = np.flatnonzero(distances <= furthest)
        order = _first_of_each(ids, near[np.lexsort((-ids[near], distances[near]))])
        if len(order) >= count or len(near) == len(ids):
            return list(ids[order[:count]].tolist())
        parts = 2 * len(near)


def _blocks(db: Db, within: Within, model: str) -> list[_SignBlock]:
    """Asks the journal each time which are current, so that any process's changes count at once."""
    import numpy as np

    blocks: list[_SignBlock] = []
    for account_id in within.account_ids:
        kept = _in_memory(account_id, model)
        versions = dict(db.execute(_VERSIONS, {"account": account_id, "model": model}).all())
        current = {name: block for name, block in kept[0].items() if versions.get(name) == block.version}
        names = list(versions.keys() - current.keys())
        for start in range(0, len(names), _BLOCKS_AT_ONCE):
            for row in db.execute(_BLOCKS, {"names": names[start : start + _BLOCKS_AT_ONCE]}):
                signs = np.frombuffer(row.signs, np.uint64).reshape(row.size, -1).T.copy()
                current[row.name] = _SignBlock(row.version, np.frombuffer(row.entry_ids, "<i8"), signs)
        kept[0] = current
        blocks += current.values()
    return blocks


@lru_cache(maxsize=_ACCOUNTS_IN_MEMORY)
def _in_memory(account_id: int, model: str) -> list[dict[int, _SignBlock]]:
    """Holds one item: the blocks by name. That is replaced and never changed, so threads need no lock."""
    return [{}]
