"""Ends PostgreSQL connections that have gone silent, on either side, and spares those that are only slow.

TCP's own keepalive cannot do it: a proxy or a frozen process goes on answering that.
"""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from weakref import WeakSet

import psycopg

SILENT_SECONDS = 5
# The `application_name` of a write transaction. No other session is ever ended.
WRITER = "honcho-mcp writer"
_CHECK_SECONDS = 1.0

_IS_SILENT = (
    "coalesce(wait_event, '') IN ('ClientRead', 'ClientWrite') "
    "AND state_change < clock_timestamp() - make_interval(secs => %(silent)s)"
)
# PostgreSQL's own timeout misses a client that falls silent in the middle of a statement.
_END_SILENT_WRITERS = (
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() "
    f"AND usename = current_user AND application_name = %(writer)s AND {_IS_SILENT}"
)
_AT_WORK = f"SELECT pg_backend_pid(), array_agg(pid) FROM pg_stat_activity WHERE ({_IS_SILENT}) IS NOT TRUE"


class _Connection(psycopg.Connection[Any]):
    # When the server was asked what it has yet to answer.
    asked_at: float | None = None

    def wait(self, *arguments: Any, **options: Any) -> Any:
        self.asked_at = time.monotonic()
        try:
            return super().wait(*arguments, **options)
        finally:
            self.asked_at = None

    def waited(self) -> float:
        asked_at = self.asked_at
        return 0.0 if asked_at is None else time.monotonic() - asked_at

    def cut(self) -> None:
        """Makes the thread that waits on it fail."""
        with (
            suppress(OSError, psycopg.Error),
            socket.fromfd(self.fileno(), socket.AF_INET, socket.SOCK_STREAM) as line,
        ):
            line.shutdown(socket.SHUT_RDWR)


class Watchdog:
    """Opens a journal's connections. While one waits, it asks the server why, over a new one."""

    def __init__(self) -> None:
        self._connections: WeakSet[_Connection] = WeakSet()
        self._lock = threading.Lock()
        self._is_watching = False
        self._arguments: list[Any] = []
        self._options: dict[str, Any] = {}

    def connect(self, _dialect: object, _record: object, arguments: Any, options: Any) -> _Connection:
        """SQLAlchemy's `do_connect`."""
        self._arguments, self._options = arguments, {"connect_timeout": SILENT_SECONDS, **options}
        connection = _Connection.connect(*self._arguments, **self._options)
        with self._lock:
            self._connections.add(connection)
            if not self._is_watching:
                self._is_watching = True
                threading.Thread(target=self._watch, daemon=True).start()
        return connection

    def _watch(self) -> None:
        while connections := self._still_open():
            if any(connection.waited() >= _CHECK_SECONDS for connection in connections):
                with suppress(psycopg.Error):
                    self._check(connections)
            time.sleep(_CHECK_SECONDS)

    def _still_open(self) -> list[_Connection]:
        with self._lock:
            connections = [connection for connection in self._connections if not connection.closed]
            self._is_watching = bool(connections)
            return connections

    def _check(self, connections: list[_Connection]) -> None:
        if (at_work := self._ask_server()) is not None:
            for connection in connections:
                if connection.waited() >= SILENT_SECONDS and connection.info.backend_pid not in at_work:
                    connection.cut()

    def _ask_server(self) -> list[int] | None:
        """Its sessions that are not silent. None behind a pooler, which shows other process ids."""
        try:
            probe = _Connection.connect(*self._arguments, autocommit=True, **self._options)
        except psycopg.errors.ConnectionTimeout:
            return []
        deadline = threading.Timer(SILENT_SECONDS, probe.cut)
        deadline.daemon = True
        deadline.start()
        try:
            values = {"silent": SILENT_SECONDS, "writer": WRITER}
            probe.execute(_END_SILENT_WRITERS, values)
            ((own, at_work),) = probe.execute(_AT_WORK, values)
            return list(at_work) if own == probe.info.backend_pid else None
        finally:
            deadline.cancel()
            probe.close()


@contextmanager
def heartbeat(connection: Any) -> Iterator[None]:
    """Shows the server that a transaction's client is there, however long it works between statements."""
    is_over = threading.Event()

    def beat() -> None:
        try:
            while not is_over.wait(_CHECK_SECONDS):
                connection.execute("SELECT 1", prepare=False)
        except psycopg.Error:
            # The transaction is aborted, and its commit must fail rather than quietly roll back.
            connection.cut()

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()
