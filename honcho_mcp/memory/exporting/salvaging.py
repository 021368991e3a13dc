"""Lets an export read a damaged journal, through a copy of all that is left of it."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from honcho_mcp.journal import bulk, sessions
from honcho_mcp.journal.database import Journal
from honcho_mcp.journal.integrity.salvage import Loss, salvage
from honcho_mcp.scope.runtime import Runtime
from honcho_mcp.scope.session_names import infer_place


@contextmanager
def readable(runtime: Runtime) -> Iterator[Loss | None]:
    """Meanwhile, the runtime's journal is one that can be read. Gives None if it is not damaged."""
    own = runtime.journal
    with closing(own):
        if not own.faults():
            yield None
            return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "journal.db")
        loss = salvage(Path(own.backend.name), path)
        with closing(Journal(path, runtime.clock)) as copy:
            with copy.write("", durable=False) as db:
                for account_id, name in bulk.unlisted_sessions(db):
                    sessions.ensure(db, infer_place(name).session_row(account_id, name))
            runtime.journal = copy
            try:
                yield loss
            finally:
                runtime.journal = own
