"""Turns whose end a hook is waiting for. They are notes, where no search finds them."""

from honcho_mcp.journal import notes
from honcho_mcp.journal.accounts import Account
from honcho_mcp.journal.statements import Db

# Such a note names the `workspace` and the `session` that its words are for, if it holds any.
NOTE = "turn "


def forget(db: Db, home: Account, workspace: str, session: str | None = None) -> None:
    """Drops those of one session, or of the whole workspace."""
    for note in notes.starting_with(db, [home.id], NOTE):
        if note.value["workspace"] == workspace and session in (None, note.value["session"]):
            notes.drop(db, home.id, note.key)
