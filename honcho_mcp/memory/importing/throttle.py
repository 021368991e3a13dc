"""Keeps an import out of the way of live turns, which have to wait while it holds the journal."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Thread

from honcho_mcp.journal import bulk
from honcho_mcp.journal.database import Db, Journal, JournalError

ENTRIES_ALONE = 1_000
_ENTRIES_IN_COMPANY = 50
_CHARACTERS_PER_ENTRY = 600
_COMPANY_SECONDS = 30
# SQLite keeps no queue. A writer that waits looks again every few milliseconds, and must find a gap.
_GAP_SECONDS = 0.02


class Throttle:
    def __init__(self, journal: Journal, owner: str) -> None:
        self._journal, self._owner = journal, owner
        self._last_id: int | None = None
        self._company_until = self._rest_until = float("-inf")
        self._checkpoint: Thread | None = None

    def fullness(self, entries: int, characters: int) -> float:
        """1 for a batch that is as large as one transaction should be."""
        most = _ENTRIES_IN_COMPANY if self._rest_until < self._company_until else ENTRIES_ALONE
        return max(entries, characters / _CHARACTERS_PER_ENTRY) / most

    @contextmanager
    def writing(self) -> Iterator[Db]:
        self.settle()
        time.sleep(max(self._rest_until - time.monotonic(), 0))
        with self._journal.write(self._owner, durable=False) as db:
            if self._last_id not in (None, bulk.last_id(db)):
                self._company_until = time.monotonic() + _COMPANY_SECONDS
            began = time.monotonic()
            bulk.expect_batches(db)
            yield db
            self._last_id = bulk.last_id(db)
        now = time.monotonic()
        self._rest_until = now + min(now - began, _GAP_SECONDS)
        # The disk catches up while the next batch is read.
        self._checkpoint = Thread(target=self._catch_up)
        self._checkpoint.start()

    def settle(self) -> None:
        if self._checkpoint:
            self._checkpoint.join()

    def _catch_up(self) -> None:
        # The log keeps what could not be moved, and the next write reports the cause.
        with suppress(JournalError), self._journal.read() as db:
            bulk.checkpoint(db)
