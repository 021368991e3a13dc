"""Ordinary facts that may outdate a core fact. Models often leave the old one, which must not stand alone."""

from collections.abc import Sequence

from honcho_mcp.journal import cache, entries
from honcho_mcp.journal.database import Db
from honcho_mcp.model import Entry
from honcho_mcp.scope import project_labels
from honcho_mcp.scope.resolve import Scope

_KEPT_FOR_EACH = 2


def note(db: Db, scope: Scope, core: Entry, update: Entry) -> None:
    ids = dict.fromkeys([update.public_id, *_ids(db, scope, core)])
    cache.put(db, scope.identity.home.id, "updates", {core.public_id: list(ids)[:_KEPT_FOR_EACH]})


def of(db: Db, scope: Scope, core: Sequence[Entry]) -> list[Entry]:
    found = entries.by_ids(db, scope.visibility, [each for fact in core for each in _ids(db, scope, fact)])
    return [
        fact
        for fact in reversed(found)
        if not (fact.forgotten_at or fact.core or project_labels.is_of_another(scope, fact))
    ]


def _ids(db: Db, scope: Scope, core: Entry) -> list[str]:
    return cache.value(db, scope.identity.home.id, "updates", core.public_id) or []
