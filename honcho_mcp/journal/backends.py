"""Where SQLite and PostgreSQL differ: connecting, locking, durability and erasing."""

import sqlite3
import threading
import time
import zlib
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Protocol

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url, text
from sqlalchemy.engine.interfaces import DBAPIConnection
from sqlalchemy.exc import ArgumentError, OperationalError

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.files import private_dir
from honcho_mcp.journal.integrity.damage import Inspector

# Long enough to outlast another process's scrub of a million messages.
_BUSY_SECONDS = 120
# Writers queue behind a checkpoint, so it gives up early on a reader that is in its way.
_CHECKPOINT_SECONDS = 2
_BRIEF_CHECKPOINT_SECONDS = 0.02
_LOCK_POLL_SECONDS = 0.05
_BYTES_SCRUBBED_A_SECOND = 12_500_000
_LOCK = text(
    "SELECT set_config('synchronous_commit', :wait, true), set_config('application_name', :name, true), "
    "set_config('idle_in_transaction_session_timeout', :silent, true), "
    "set_config('lock_timeout', :queue, true), pg_advisory_xact_lock(:key), "
    "set_config('lock_timeout', NULL, true)"
)
_LOCK_NOT_AVAILABLE = "55P03"

# The statements of one transaction.
Step = list[str]
Steps = Callable[[Connection], Iterator[Step]]
# Works a little each time that it is asked, and gives the seconds to pause.
Scrubbing = Generator[float, None, None]


class Backend(Protocol):
    name: str
    engine: Engine
    # PostgreSQL has no such check built in. It reports damage when it reads it.
    inspector: Inspector | None

    def prepare(self) -> None: ...
    def writing(self, owner: str, *, durable: bool) -> AbstractContextManager[Connection]: ...
    def changing_schema(self) -> AbstractContextManager[Connection]: ...
    def scrub(self, tables: Sequence[str]) -> bool: ...
    def scrub_in_steps(self, tables: Sequence[str], steps: Steps) -> Scrubbing: ...
    def seconds_to_scrub(self, db: Connection) -> float: ...


class Sqlite:
    def __init__(self, path: Path) -> None:
        self.name = str(path)
        self.engine = create_engine(
            URL.create("sqlite", database=self.name),
            connect_args={"isolation_level": None, "timeout": _BUSY_SECONDS},
            hide_parameters=True,
            pool_use_lifo=True,
            max_overflow=-1,
        )
        event.listen(self.engine, "connect", _configure_sqlite)
        self.inspector: Inspector | None = Inspector(path, self.engine)
        self._path = path
        # Threads queue here, because SQLite's own waiting polls and is unfair.
        self._writer = threading.Lock()

    def prepare(self) -> None:
        private_dir(self._path.parent)
        # The WAL gets this file's mode. An existing file is not opened: closing it would drop our locks.
        with suppress(FileExistsError):
            self._path.touch(mode=0o600, exist_ok=False)

    @contextmanager
    def writing(self, owner: str, *, durable: bool) -> Iterator[Connection]:
        with self._writer, self.engine.connect() as db:
            if db.info.get("durable") != durable:
                db.exec_driver_sql(f"PRAGMA synchronous={'FULL' if durable else 'NORMAL'}")
                db.info["durable"] = durable
            db.exec_driver_sql("BEGIN IMMEDIATE")
            yield db
            db.commit()

    @contextmanager
    def changing_schema(self) -> Iterator[Connection]:
        from filelock import FileLock

        # Switching to WAL fails at once, rather than waiting, when two processes try it together.
        with FileLock(f"{self.name}.lock", mode=0o600):
            with self.engine.connect() as db:
                db.exec_driver_sql("PRAGMA journal_mode=WAL")
            with self.writing("", durable=True) as db:
                yield db

    def scrub(self, tables: Sequence[str]) -> bool:
        with self._writer, self.engine.connect() as db:
            db.exec_driver_sql("VACUUM")
            return _truncate_log(db, _CHECKPOINT_SECONDS)

    def scrub_in_steps(self, tables: Sequence[str], steps: Steps) -> Scrubbing:
        from filelock import FileLock, Timeout

        only_one = FileLock(f"{self.name}.scrub.lock", mode=0o600, thread_local=False)
        while not only_one.is_locked:
            try:
                only_one.acquire(blocking=False)
            except Timeout:
                yield _LOCK_POLL_SECONDS
        try:
            with self.engine.connect() as db:
                # No other work may get a connection with these settings.
                db.detach()
                for setting in ("foreign_keys=OFF", "temp_store=MEMORY", "synchronous=NORMAL"):
                    db.exec_driver_sql(f"PRAGMA {setting}")
                for step in steps(db):
                    # Other processes poll for the lock, and must find it free more often than not.
                    yield 2 * self._take_step(db, step)
                give_up = time.monotonic() + _CHECKPOINT_SECONDS
                while not _truncate_log(db, _BRIEF_CHECKPOINT_SECONDS):
                    if time.monotonic() >= give_up:
                        raise TimeoutError
                    yield _LOCK_POLL_SECONDS
        finally:
            only_one.release()

    def _take_step(self, db: Connection, step: Step) -> float:
        """Returns how long it held the lock."""
        with self._writer:
            db.exec_driver_sql("BEGIN IMMEDIATE")
            began = time.monotonic()
            try:
                for statement in step:
                    db.exec_driver_sql(statement)
                db.commit()
            finally:
                db.rollback()
            held = time.monotonic() - began
        # Or else a turn's commit would have to move these pages.
        db.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").all()
        return held

    def seconds_to_scrub(self, db: Connection) -> float:
        size: int = db.exec_driver_sql(
            "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        ).scalar_one()
        return size / _BYTES_SCRUBBED_A_SECOND


def _truncate_log(db: Connection, patience: float) -> bool:
    db.exec_driver_sql(f"PRAGMA busy_timeout={patience * 1000:.0f}")
    try:
        return not db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
    finally:
        db.exec_driver_sql(f"PRAGMA busy_timeout={_BUSY_SECONDS * 1000}")


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA foreign_keys=ON")
    connection.execute("PRAGMA secure_delete=ON")
    # On macOS a plain fsync stops at the drive's cache. Other systems ignore these.
    connection.execute("PRAGMA fullfsync=ON")
    connection.execute("PRAGMA checkpoint_fullfsync=ON")


def _configure_postgres(connection: DBAPIConnection, _record: object) -> None:
    # It overrates a look-up of many words, and would compile that for longer than it takes to run.
    connection.cursor().execute("SET jit = off")
    connection.commit()


class Postgres:
    inspector: Inspector | None = None

    def __init__(self, address: str) -> None:
        try:
            url = make_url(address)
        except (ArgumentError, ValueError):
            url = URL.create("unreadable")
        if url.get_backend_name() not in ("postgres", "postgresql"):
            raise UserError("The database URL must look like postgresql://user:password@host/database.")
        self.name = url.set(query={}).render_as_string(hide_password=True)
        try:
            self.engine = create_engine(
                url.set(drivername="postgresql+psycopg"),
                hide_parameters=True,
                pool_pre_ping=True,
                pool_size=10,
            )
        except ImportError:
            raise UserError("PostgreSQL needs honcho-mcp's `postgres` extra. Install it with that.") from None
        from honcho_mcp.journal.liveness import Watchdog

        event.listen(self.engine, "do_connect", Watchdog().connect)
        event.listen(self.engine, "connect", _configure_postgres)

    def prepare(self) -> None:
        """The database is the operator's to create."""

    @contextmanager
    def writing(self, owner: str, *, durable: bool) -> Iterator[Connection]:
        from honcho_mcp.journal import liveness

        values = {
            "key": zlib.crc32(f"honcho-mcp {owner}".encode()),
            "wait": "on" if durable else "off",
            "name": liveness.WRITER,
            "silent": f"{liveness.SILENT_SECONDS}s",
            # Shorter, so that a silent replica's waiters have left the queue when its lock is freed.
            "queue": f"{liveness.SILENT_SECONDS * 600}ms",
        }
        with self.engine.connect() as db:
            while not _takes_lock(db, values):
                db.rollback()
            with liveness.heartbeat(db.connection.driver_connection):
                yield db
            db.commit()

    def changing_schema(self) -> AbstractContextManager[Connection]:
        return self.writing("schema", durable=True)

    def scrub(self, tables: Sequence[str]) -> bool:
        with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as db:
            db.exec_driver_sql(f"VACUUM {', '.join(tables)}")
        return True

    def scrub_in_steps(self, tables: Sequence[str], steps: Steps) -> Scrubbing:
        """Its vacuum keeps no writer waiting."""
        self.scrub(tables)
        yield 0.0

    def seconds_to_scrub(self, db: Connection) -> float:
        return 1.0


def _takes_lock(db: Connection, values: Mapping[str, object]) -> bool:
    try:
        db.execute(_LOCK, values)
    except OperationalError as error:
        if getattr(error.orig, "sqlstate", None) != _LOCK_NOT_AVAILABLE:
            raise
        return False
    return True
