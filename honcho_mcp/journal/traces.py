"""Removes what SQLite keeps of deleted text, in steps so short that no other writer waits for long.

`secure_delete` zeroes a deleted row and a freed page. That leaves three kinds of trace:

- The full-text index keeps deleted terms. It is built anew beside the old one, whose pages are then freed.
- A row that moves to the next page can leave a copy in the first one's unused space. So the pages around
  an erased entry are overwritten, and so are all those of the other tables that may hold text.
  Vectors are stored in no useful order, so all their pages are renewed.
- The write-ahead log keeps old pages until it is truncated, which the backend does last.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import Column, Table
from sqlalchemy.exc import OperationalError

from honcho_mcp.journal import schema, text_index
from honcho_mcp.journal.backends import Step
from honcho_mcp.journal.database import Db, current_time
from honcho_mcp.journal.text_index import NEXT, RETIRED

# Each is a few milliseconds' work.
_BYTES_INDEXED = 60_000
_PAGES_MERGED = 48
_BYTES_MOVED = 400_000
_BYTES_FREED = 1_000_000
_ROWS_AT_ONCE = 5_000
_USUAL_AUTOMERGE = 4
# How far from an erased entry pages are overwritten. At least three pages, even of tombstones.
_REACH = 128


def steps(db: Db, others: Sequence[Column[Any]]) -> Iterator[Step]:
    """Each must be committed before the next is asked for. They may be given up at any point.

    `others` has a column of each table but `entries` that text is erased from.
    """
    began = current_time(db)
    yield from _drop_index(db, RETIRED)
    yield from _renew_index(db)
    yield from _drop_index(db, RETIRED)
    yield from _overwrite(db, schema.entries.c.content, _around_erased(db))
    for column in others:
        ids = db.exec_driver_sql(f"SELECT rowid FROM {column.table.name} ORDER BY rowid").scalars().all()
        if len(ids) <= _ROWS_AT_ONCE:
            yield _refill(column.table)
        else:
            edges = [*ids[:: _REACH // 2], *[ids[-1]] * 3]
            yield from _overwrite(db, column, list(zip(edges[::2], edges[3::2], strict=False)))
    for column in (schema.entry_vectors.c.parts, schema.vector_blocks.c.signs):
        yield from _move_rows(db, column)
    # The header's spare number says up to which minute tombstones have been dealt with.
    yield [f"PRAGMA user_version={int(began // 60) - 1}"]


def _renew_index(db: Db) -> Iterator[Step]:
    # One that a killed process left may have had terms deleted from it since.
    if text_index.exists(db, NEXT):
        yield [f"ALTER TABLE {NEXT} RENAME TO {RETIRED}"]
        yield from _drop_index(db, RETIRED)
    # Left to itself, FTS5 merges hundreds of pages at once.
    yield [text_index.sqlite_table(NEXT), _command("automerge", 0)]
    copied = f"({text_index.LAST_IN_NEXT})"
    copy = f"INSERT INTO {NEXT} (rowid, terms) SELECT id, c0 FROM entry_terms_content WHERE id > {copied}"
    while last := _end_of_batch(db, "entry_terms_content", "c0", copied, _BYTES_INDEXED):
        if last == db.exec_driver_sql("SELECT max(id) FROM entry_terms_content").scalar():
            break
        yield [f"{copy} AND id <= {last}", _command("merge", _PAGES_MERGED)]
    renames = [f"ALTER TABLE entry_terms RENAME TO {RETIRED}", f"ALTER TABLE {NEXT} RENAME TO entry_terms"]
    yield [copy, _command("automerge", _USUAL_AUTOMERGE), *renames]


def _command(name: str, value: int) -> str:
    return f"INSERT INTO {NEXT} ({NEXT}, rank) VALUES ('{name}', {value})"


def _drop_index(db: Db, name: str) -> Iterator[Step]:
    """Empties FTS5's own tables first, since dropping them full would zero every page at once."""
    if text_index.exists(db, name):
        # Rows of `_data` up to 10 describe the index, and are needed to drop it.
        for table, column, kept in ((f"{name}_content", "c0", "0"), (f"{name}_data", "block", "10")):
            while _may_change(db, table) and (last := _end_of_batch(db, table, column, kept, _BYTES_FREED)):
                yield [f"DELETE FROM {table} WHERE id > {kept} AND id <= {last}"]
        yield [f"DROP TABLE {name}"]


def _may_change(db: Db, table: str) -> bool:
    """False where SQLite runs in defensive mode, which protects FTS5's tables."""
    with suppress(OperationalError):
        db.exec_driver_sql(f"EXPLAIN DELETE FROM {table}").all()
        return True
    return False


def _end_of_batch(db: Db, table: str, column: str, after: str, size: int) -> int | None:
    """The id up to which the next rows have about `size` bytes. None if there are no more."""
    rows = (
        f"SELECT rowid AS id, length({column}) AS size FROM {table} WHERE rowid > {after} "
        f"ORDER BY rowid LIMIT {size // 400}"
    )
    sums = f"SELECT id, sum(size) OVER (ORDER BY id) - size AS before FROM ({rows})"
    return db.exec_driver_sql(f"SELECT max(id) FROM ({sums}) WHERE before < {size}").scalar()


def _around_erased(db: Db) -> list[tuple[int, int]]:
    """Overlapping spans of ids, around each new tombstone and wherever rows were deleted outright."""
    since = 60 * db.exec_driver_sql("PRAGMA user_version").scalar_one()
    erased = db.exec_driver_sql(
        "SELECT id FROM entries INDEXED BY entries_of_kind WHERE forgotten_at >= ? "
        "UNION SELECT id FROM entries AS e WHERE NOT EXISTS (SELECT 1 FROM entries WHERE id = e.id + 1) "
        "UNION SELECT id FROM entries AS e WHERE NOT EXISTS (SELECT 1 FROM entries WHERE id = e.id - 1)",
        # A time in the future is from before the clock was set back.
        (since if since <= current_time(db) else 0,),
    )
    blocks = {entry_id // _REACH + side for entry_id in erased.scalars() for side in (-1, 0, 1)}
    return [(block * _REACH - _REACH // 2, (block + 1) * _REACH) for block in sorted(blocks)]


def _move_rows(db: Db, column: Column[Any]) -> Iterator[Step]:
    """Frees a large table's pages by giving its rows new numbers, after the last. Nothing may refer to those.

    The first page is refilled rather than freed, and the old last one takes the first rows that move. So
    some rows move twice, and the first are overwritten.
    """
    table = column.table.name
    highest, lowest = (f"(SELECT {edge}(rowid) FROM {table})" for edge in ("max", "min"))
    end = db.exec_driver_sql(f"SELECT {highest}").scalar_one()
    if (last := _end_of_batch(db, table, column.name, "0", _BYTES_MOVED)) == end:
        yield _refill(column.table)
        return
    while last:
        yield [f"UPDATE {table} SET rowid = rowid + {highest} - {lowest} + 1 WHERE rowid <= {last}"]
        last = _end_of_batch(db, table, column.name, "0", _BYTES_MOVED) if last <= end + _REACH else None
    if first := db.exec_driver_sql(f"SELECT {lowest}").scalar():
        yield from _overwrite(db, column, [(first, first + _REACH // 8)])


def _refill(table: Table) -> Step:
    """Frees all of a table's pages. Needs foreign keys off, or the deletion would cascade."""
    columns = ", ".join(f'"{column.name}"' for column in table.c)
    return [
        f"CREATE TEMP TABLE saved AS SELECT rowid AS row_id, {columns} FROM {table.name}",
        f"DELETE FROM {table.name}",
        f"INSERT INTO {table.name} (rowid, {columns}) SELECT * FROM temp.saved",
        "DROP TABLE temp.saved",
    ]


def _overwrite(db: Db, column: Column[Any], spans: list[tuple[int, int]]) -> Iterator[Step]:
    """Pads each row with zeros until it fills a page by itself, and then puts its text back."""
    table, page = column.table.name, db.exec_driver_sql("PRAGMA page_size").scalar_one()
    others = " + ".join(_stored_size(other.name) for other in column.table.c if other is not column)
    # A page holds up to `page - 35` bytes of a row, and each overflow page `page - 4`. The rest is leeway.
    padding = f"(({page - 48} - ({others})) % {page - 4} + {page - 4}) % {page - 4}"
    kept = f"(SELECT kept FROM temp.saved WHERE row_id = {table}.rowid)"
    for first, last in spans:
        span = f"WHERE rowid BETWEEN {first} AND {last}"
        yield [
            "CREATE TEMP TABLE saved (row_id INTEGER PRIMARY KEY, kept)",
            f"INSERT INTO temp.saved SELECT rowid, {column.name} FROM {table} {span}",
            f"UPDATE {table} SET {column.name} = zeroblob({padding}) {span}",
            f"UPDATE {table} SET {column.name} = {kept} {span}",
            "DROP TABLE temp.saved",
        ]


def _stored_size(name: str) -> str:
    """To within two bytes, with the byte that gives its type. A whole number is stored as an integer."""
    return (
        f"CASE WHEN {name} IS NULL THEN 1 "
        f"WHEN typeof({name}) IN ('text', 'blob') THEN 1 + length(CAST({name} AS BLOB)) "
        f"WHEN {name} != round({name}) OR {name} >= 1 << 47 THEN 9 WHEN {name} > 32767 THEN 4 ELSE 2 END"
    )
