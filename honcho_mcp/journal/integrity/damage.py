"""Finds damage in a SQLite journal, and remembers it in a file beside it, where every process can see."""

from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError

REPAIR = (
    "Close your hosts, and restore it from a backup. Or save what can be read with "
    "`honcho-mcp export -o FILE`, move the journal away, and import that file."
)
# Asked of the file, whose format may be an older one. Leaves out SQLite's own and the full-text index.
OUR_TABLES = (
    "SELECT name FROM sqlite_master WHERE type = 'table' "
    "AND name NOT GLOB 'sqlite*' AND name NOT GLOB 'entry_terms*'"
)
# In SQLite's errors. The last is all it says when the full-text index cannot be opened.
_SIGNS = ("malformed", "not a database", "corrupt", "vtable constructor failed")
# About 170,000 messages, and a third of a second's work.
_QUICKLY_CHECKED_BYTES = 200_000_000


def is_sign_of_damage(cause: str) -> bool:
    return any(sign in cause for sign in _SIGNS)


class Inspector:
    def __init__(self, path: Path, engine: Engine) -> None:
        self._path, self._engine = path, engine
        self._mark = path.with_name(f"{path.name}.damaged")
        # When the file had last changed, at the last check that found nothing.
        self._sound_as_of: int | None = None

    def faults(self) -> list[str]:
        """Reads the whole file."""
        changed = self._path.stat().st_mtime_ns
        try:
            with self._engine.connect() as db:
                db.exec_driver_sql("BEGIN")
                found = _broken_pages(db) or _blanked_rows(db)
        except DBAPIError as error:
            if not is_sign_of_damage(str(error.orig)):
                raise
            found = [str(error.orig)]
        self._sound_as_of = None if found else changed
        self.note(is_damaged=bool(found))
        return found

    def is_damaged(self) -> bool:
        """Quick. A very large file is read only once something has met damage in it."""
        file = self._path.stat()
        is_worth_reading = file.st_size < _QUICKLY_CHECKED_BYTES and file.st_mtime_ns != self._sound_as_of
        return (is_worth_reading or self._mark.exists()) and bool(self.faults())

    def note(self, *, is_damaged: bool) -> None:
        with suppress(OSError):
            if is_damaged:
                self._mark.touch(mode=0o600)
            else:
                self._mark.unlink(missing_ok=True)


def _broken_pages(db: Connection) -> list[str]:
    """A table at a time. Given the whole file, a newer SQLite also reads every text for its terms."""
    tables = db.exec_driver_sql("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0")
    check = "SELECT * FROM pragma_quick_check(?) WHERE quick_check != 'ok'"
    return [
        line.splitlines()[-1]
        for name in ["sqlite_master", *tables.scalars()]
        for line in db.exec_driver_sql(check, (name,)).scalars().all()
    ]


def _blanked_rows(db: Connection) -> list[str]:
    """SQLite cannot tell that the last page of a long row was zeroed. But no text of ours ends in NUL."""
    found = []
    for table in (*db.exec_driver_sql(OUR_TABLES).scalars(), "entry_terms_content"):
        texts = "SELECT name FROM pragma_table_info(?) WHERE type IN ('TEXT', 'JSON', '')"
        columns = db.exec_driver_sql(texts, (table,)).scalars().all()
        tests = " OR ".join(f"substr(CAST(\"{name}\" AS BLOB), -1) = x'00'" for name in columns)
        if columns and db.exec_driver_sql(f"SELECT 1 FROM {table} WHERE {tests}").first():
            found.append(f"a row of {table} has lost its end")
    return found
