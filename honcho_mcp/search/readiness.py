"""Whether search goes by meaning yet, and if not, why."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from honcho_mcp.config.settings import Settings
from honcho_mcp.journal import vector_index
from honcho_mcp.journal.database import Journal
from honcho_mcp.search import download, embedder
from honcho_mcp.search.embedder import ModelUnavailable, Unavailability


@dataclass(frozen=True)
class Readiness:
    # "outdated": the journal's vectors are another model's.
    state: Literal["ready", "outdated", "off", "failed"] | Unavailability
    model: str | None = None
    # Messages and facts that have yet to be embedded.
    waiting: int = 0
    problem: str | None = None


def readiness(journal: Journal, settings: Settings, account_ids: Sequence[int]) -> Readiness:
    """Loads the model, since only that shows whether it works."""
    source = embedder.configured() if settings.semantic_search else None
    if source is None:
        return Readiness("off")
    with journal.read() as db:
        in_use, waiting = vector_index.model_in_use(db), vector_index.count_waiting(db, account_ids)
    try:
        is_current = in_use in (embedder.load(source).identity, None)
    except ModelUnavailable as problem:
        failure = problem.state != "unsupported" and download.last_failure(source)
        return Readiness(
            "failed" if failure else problem.state, source.name, waiting, failure or str(problem)
        )
    return Readiness("ready" if is_current else "outdated", source.name, waiting)
