"""A session keeps its name through a rebuild, and gets a new id in Honcho. This maps one to the other."""

import re
import secrets
from collections.abc import Sequence

from honcho_mcp.journal.database import Db
from honcho_mcp.journal.mirror import rebuilds

# On the copy of another tool's message: Honcho's id for the original, by which every journal knows it.
ORIGINAL_KEY = "honcho_mcp_original"
_SUFFIX = re.compile(r"(?<=.)--rebuilt-[0-9a-f]{10}\Z")


def new(name: str) -> str:
    return f"{name}--rebuilt-{secrets.token_hex(5)}"


def name_of(honcho_id: str) -> str:
    """The id spells it, since a reader may meet a copy before the change log has told of it."""
    return _SUFFIX.sub("", honcho_id)


def present(db: Db, account_id: int, name: str) -> str:
    """Where to write."""
    return rebuilds.of_session(db, account_id, name).present


def every(db: Db, account_id: int, names: Sequence[str]) -> list[str]:
    """Where to look: a tool or a machine that has not heard of a rebuild writes to an earlier id."""
    return [each for state in rebuilds.of_sessions(db, account_id, names) for each in state.ids]
