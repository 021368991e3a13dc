"""How an entry reads in a result."""

from collections.abc import Iterable
from datetime import datetime

from honcho_mcp.model import Entry
from honcho_mcp.results.lines import flat
from honcho_mcp.scope import project_labels
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.search.excerpts import excerpt
from honcho_mcp.text import fence

HIT_WIDTH = 600


def speaker(scope: Scope, entry: Entry) -> str:
    return (scope.identity.user or entry.peer) if entry.role == "user" else entry.peer


def day(scope: Scope, entry: Entry) -> str:
    return str(datetime.fromtimestamp(entry.created_at, scope.zone).date()) if entry.created_at else "undated"


def start(scope: Scope, entry: Entry) -> str:
    return f"[{entry.public_id}] {day(scope, entry)} {speaker(scope, entry)} {entry.session or entry.kind}"


def line(scope: Scope, entry: Entry, query: str = "", width: int = HIT_WIDTH) -> str:
    return f"{start(scope, entry)}: {flat(excerpt(entry.content, query, width))}{labels(scope, entry)}"


def labels(scope: Scope, entry: Entry, *, says_core: bool = True) -> str:
    """What follows a fact's text, such as " (core, project api)"."""
    project = project_labels.label(scope, entry)
    said = ["core"] * (entry.core and says_core) + ([f"project {flat(project)}"] if project else [])
    return f" ({', '.join(said)})" if said else ""


def fenced(scope: Scope, found: Iterable[Entry], query: str = "", width: int = HIT_WIDTH) -> str:
    return fence.fence("\n".join(line(scope, entry, query, width) for entry in found))
