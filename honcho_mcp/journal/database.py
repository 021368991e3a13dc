"""Opens the journal and hands out transactions, with the few helpers that its statements share."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import BindParameter, Connection, Table, bindparam, inspect, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from honcho_mcp.config.errors import UserError
from honcho_mcp.journal import schema, text_index
from honcho_mcp.journal.backends import Backend, Postgres, Scrubbing, Sqlite, Steps
from honcho_mcp.journal.integrity.damage import REPAIR, is_sign_of_damage

MIGRATIONS = Path(__file__).with_name("migrations")

Db = Connection
# Seconds since 1970.
Clock = Callable[[], float]


class JournalError(UserError):
    """The database failed. The transaction was rolled back, so nothing was acknowledged."""


class Journal:
    """A SQLite file or a PostgreSQL URL. Opens on first use; safe across threads and processes."""

    def __init__(self, location: Path | str, clock: Clock = time.time) -> None:
        self.backend: Backend = Sqlite(location) if isinstance(location, Path) else Postgres(location)
        self.backend.engine.update_execution_options(clock=clock)
        self._opening = threading.Lock()
        self._is_open = False
        self._thread = threading.local()
        # Since when each thread has been waiting to write.
        self._waiting: dict[int, float] = {}

    @contextmanager
    def read(self) -> Iterator[Db]:
        """A connection for reading: the one that this thread is writing on, if there is one."""
        if (writer := getattr(self._thread, "writer", None)) is not None:
            yield writer
            return
        with self._explaining_failures():
            self._open()
            with self.backend.engine.connect() as db:
                yield db

    @contextmanager
    def write(self, owner: str, *, durable: bool = True) -> Iterator[Db]:
        """A transaction that excludes every other writer for `owner`. An inner one joins the outer.

        Without `durable` the commit does not wait for the disk, so a power cut may undo it.
        """
        if (writer := getattr(self._thread, "writer", None)) is not None:
            yield writer
            return
        with self._explaining_failures():
            self._open()
            thread = threading.get_ident()
            self._waiting[thread] = time.monotonic()
            try:
                with self.backend.writing(owner, durable=durable) as db:
                    del self._waiting[thread]
                    self._thread.writer = db
                    yield db
            finally:
                self._waiting.pop(thread, None)
                self._thread.writer = None

    def longest_wait(self) -> float:
        """For how many seconds a write of this process has been waiting for its turn."""
        now = time.monotonic()
        return now - min(self._waiting.copy().values(), default=now)

    def scrub(self, tables: Sequence[str]) -> bool:
        """Rewrites the files whole, while writers wait. For a deleted account, whose names are in indexes.

        False if a reader was in the way.
        """
        with self.write("") as db:
            text_index.scrub(db)
        with self._explaining_failures():
            return self.backend.scrub(tables)

    def scrub_in_steps(self, tables: Sequence[str], steps: Steps) -> Scrubbing:
        """Removes every trace of erased text from the files, while others go on writing.

        Raises TimeoutError if a reader stays in the way.
        """
        with self._explaining_failures():
            self._open()
            yield from self.backend.scrub_in_steps(tables, steps)

    def faults(self) -> list[str]:
        """What a check of the whole journal finds, even if it is too damaged to open."""
        inspector = self.backend.inspector
        with self._explaining_failures():
            try:
                self._open()
            except (DBAPIError, sqlite3.Error, ValueError):
                if inspector and (found := inspector.faults()):
                    return found
                raise
            return inspector.faults() if inspector else []

    def is_damaged(self) -> bool:
        """As far as can be told in a moment."""
        inspector = self.backend.inspector
        with self._explaining_failures():
            self._open()
            return inspector is not None and inspector.is_damaged()

    def close(self) -> None:
        self.backend.engine.dispose()

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, PoolTimeout, sqlite3.Error) as error:
            # Later lines can quote the row that failed.
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            if "readonly" in cause:
                # A connection that was opened read-only stays so after the permissions are put right.
                self.backend.engine.dispose()
            raise self._failure(cause) from None

    def _failure(self, cause: str) -> JournalError:
        advice = "Nothing was changed. Fix that (disk space, permissions, connection), then call again."
        if self.backend.inspector and is_sign_of_damage(cause):
            self.backend.inspector.note(is_damaged=True)
            advice = f"It is left as it is. {REPAIR}"
        return JournalError(f"The journal at {self.backend.name} cannot be used: {cause}. {advice}")

    def _open(self) -> None:
        if self._is_open:
            return
        with self._opening:
            try:
                self.backend.prepare()
                with self.backend.engine.connect() as db:
                    is_current = _revision(db) == schema.REVISION
                if not is_current:
                    with self.backend.changing_schema() as db:
                        self._bring_up_to_date(db)
            except OSError as error:
                raise self._failure(error.strerror or type(error).__name__) from None
            self._is_open = True

    def _bring_up_to_date(self, db: Db) -> None:
        found = _revision(db)
        if found is None:
            schema.metadata.create_all(db)
            text_index.create(db)
            db.execute(schema.revision.insert().values(version_num=schema.REVISION))
        elif found > schema.REVISION:
            raise JournalError(
                f"The journal at {self.backend.name} was written by a newer honcho-mcp. "
                "It is left as it is: upgrade honcho-mcp."
            )
        elif found < schema.REVISION:
            from alembic import command, config

            settings = config.Config(attributes={"connection": db})
            settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(settings, schema.REVISION)


def _revision(db: Db) -> str | None:
    if not inspect(db).has_table(schema.revision.name):
        return None
    found: str | None = db.scalar(select(schema.revision.c.version_num))
    return found


def current_time(db: Db) -> float:
    """By the clock that the journal was given."""
    clock: Clock = db.get_execution_options()["clock"]
    return clock()


def many(name: str) -> BindParameter[Any]:
    """The right side of an IN whose values come with each call."""
    return bindparam(name, expanding=True)


def upsert(db: Db, table: Table, rows: Sequence[dict[str, Any]], *, replacing: tuple[str, ...] = ()) -> None:
    """Inserts rows. Where the primary key is taken, changes only the columns in `replacing`."""
    if rows:
        db.execute(_upsert(db.dialect.name, table, replacing), rows)


@cache
def _upsert(dialect: str, table: Table, replacing: tuple[str, ...]) -> Any:
    statement: Any
    if dialect == "sqlite":
        from sqlalchemy.dialects import sqlite

        statement = sqlite.insert(table)
    else:
        from sqlalchemy.dialects import postgresql

        statement = postgresql.insert(table)
    changes = {name: statement.excluded[name] for name in replacing}
    return (
        statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes)
        if changes
        else statement.on_conflict_do_nothing()
    )
