"""Copies all that can be read of a damaged SQLite journal into a new one, which has no search index."""

import json
import shutil
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import URL, NullPool, create_engine

from honcho_mcp.journal import schema, text_index
from honcho_mcp.journal.integrity.damage import OUR_TABLES
from honcho_mcp.journal.integrity.pages import PageReader

_TYPES: dict[str, tuple[type, ...]] = {"TEXT": (str,), "DOUBLE": (int, float), "JSON": (str, int, float)}
# All but the tables that SQLite and FTS5 make by themselves.
_DEFINITIONS = (
    "SELECT sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%' AND name NOT GLOB 'entry_terms_*' "
    "ORDER BY type DESC"
)


@dataclass(frozen=True)
class Loss:
    # How many entries of each account could not be read. None if nothing says.
    entries: Counter[int] | None
    # The tables that may lack rows.
    tables: set[str]

    @property
    def lacks_bindings(self) -> bool:
        """Which stores the credentials yield may be lost. The first format kept that in `notes`."""
        return not self.tables.isdisjoint({"workspaces", "account_states", "notes"})

    def count(self, account_ids: Sequence[int]) -> int | None:
        """The entries of these accounts that are lost. Without its account, no entry can be placed."""
        if self.entries is None or "accounts" in self.tables:
            return None
        return sum(self.entries[account_id] for account_id in account_ids)


class _Column(NamedTuple):
    name: str
    type: str
    is_required: bool
    default: str | None


def salvage(damaged: Path, target: Path) -> Loss:
    """Leaves `damaged` as it is. `target` must be in an empty folder."""
    image = target.with_name("image.db")
    _copy_pages(damaged, image)
    with closing(sqlite3.connect(image)) as old:
        # Reads a file that is shorter than its header says.
        old.execute("PRAGMA writable_schema=ON")
        _create(old, target)
        with closing(sqlite3.connect(target)) as new, new:
            names = [name for (name,) in new.execute(OUR_TABLES).fetchall() if "vector" not in name]
            incomplete = {name for name in names if not _copy_table(old, new, name)}
            _copy_from_pages(image, new, incomplete - {schema.revision.name})
            if _is_empty(new, schema.revision.name):
                new.execute(f"INSERT INTO {schema.revision.name} VALUES (?)", (schema.REVISION,))
            return Loss(_missing_entries(old, new) if "entries" in incomplete else Counter(), incomplete)


def _copy_pages(damaged: Path, image: Path) -> None:
    """A backup takes in the write-ahead log, and looks at no page but the first."""
    try:
        with closing(sqlite3.connect(damaged)) as source, closing(sqlite3.connect(image)) as copy:
            source.backup(copy)
    except sqlite3.DatabaseError:
        shutil.copyfile(damaged, image)


def _create(old: sqlite3.Connection, target: Path) -> None:
    """In the damaged journal's own format, if that can be read, so that it is upgraded like any other."""
    try:
        definitions = old.execute(_DEFINITIONS).fetchall()
    except sqlite3.DatabaseError:
        definitions = []
    if definitions:
        with closing(sqlite3.connect(target)) as new:
            for (definition,) in definitions:
                new.execute(definition)
    else:
        with create_engine(URL.create("sqlite", database=str(target)), poolclass=NullPool).begin() as db:
            schema.metadata.create_all(db)
            text_index.create(db)


def _columns(db: sqlite3.Connection, table: str) -> list[_Column]:
    query = 'SELECT name, type, "notnull", dflt_value FROM pragma_table_info(?)'
    return [_Column(*row) for row in db.execute(query, (table,))]


def _is_empty(db: sqlite3.Connection, table: str) -> bool:
    return db.execute(f"SELECT 1 FROM {table}").fetchone() is None


def _copy_table(old: sqlite3.Connection, new: sqlite3.Connection, table: str) -> bool:
    """True if all of it was read, from the table or from an index that has every column."""
    columns = _columns(new, table)
    for rows in _every_way(old, table, columns):
        with suppress(sqlite3.DatabaseError):
            if sum(not _add(new, table, columns, row) for row in rows) == 0:
                return True
    return False


def _every_way(db: sqlite3.Connection, table: str, columns: list[_Column]) -> Iterator[Iterator[Any]]:
    """The table's rows, then the same through each index of all rows. Any of these may fail on the way."""

    names = ", ".join(f'{table}."{column.name}"' for column in columns)

    def rows(way: str) -> Iterator[Any]:
        yield from db.execute(f"SELECT {names} FROM {table} {way}")

    yield rows("NOT INDEXED")
    indexes = []
    with suppress(sqlite3.DatabaseError):
        indexes = db.execute("SELECT name FROM pragma_index_list(?) WHERE NOT partial", (table,)).fetchall()
    for (index,) in indexes:
        yield rows(f"INDEXED BY {index}")


def _copy_from_pages(image: Path, new: sqlite3.Connection, tables: set[str]) -> None:
    """A page does not say whose it is, so a row goes to the table whose columns it fits."""
    shapes = {table: _columns(new, table) for table in tables}
    with image.open("rb") as file:
        for row_id, values in PageReader(file).rows() if tables else ():
            for table, columns in shapes.items():
                # A column that is the row's id is stored as NULL.
                pairs = zip(columns, values, strict=False)
                row = [row_id if (column.name, value) == ("id", None) else value for column, value in pairs]
                if len(values) <= len(columns):
                    _add(new, table, columns, row)


def _add(new: sqlite3.Connection, table: str, columns: list[_Column], row: Sequence[Any]) -> bool:
    """False if the row does not fit. It may lack the columns that were added after it was written."""
    given, absent = columns[: len(row)], columns[len(row) :]
    if not all(map(_fits, given, row)) or any(each.is_required and each.default is None for each in absent):
        return False
    names = ", ".join(f'"{column.name}"' for column in given)
    new.execute(f"INSERT OR IGNORE INTO {table} ({names}) VALUES ({', '.join('?' * len(row))})", row)
    return True


def _fits(column: _Column, value: object) -> bool:
    if value is None:
        return not column.is_required
    if isinstance(value, str) and column.type == "JSON":
        try:
            json.loads(value)
        except ValueError:
            return False
    return isinstance(value, _TYPES.get(column.type, (int,))) and "\0" not in str(value)


def _missing_entries(old: sqlite3.Connection, new: sqlite3.Connection) -> Counter[int] | None:
    live = "SELECT id, account_id FROM entries INDEXED BY entries_of_kind WHERE forgotten_at IS NULL"
    saved = {entry_id for (entry_id,) in new.execute("SELECT id FROM entries")}
    try:
        return Counter(account for entry_id, account in old.execute(live) if entry_id not in saved)
    except sqlite3.DatabaseError:
        return None
