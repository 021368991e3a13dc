"""The facts that a model notes with a turn. They belong to its message, and go when that is forgotten."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from honcho_mcp.config import limits
from honcho_mcp.config.errors import Reason, Refusal
from honcho_mcp.journal import entries
from honcho_mcp.journal.database import Db
from honcho_mcp.memory import facts
from honcho_mcp.memory.facts import SavedFact
from honcho_mcp.model import Entry, Removals
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.text.clean import admit_statement
from honcho_mcp.text.ids import digest_of


@dataclass(frozen=True)
class Stated:
    # Each text, and whether it is core.
    texts: dict[str, bool] = field(default_factory=dict)
    removals: Removals = field(default_factory=Counter)
    # A fact that cannot be saved must not cost the message.
    refused: list[Refusal] = field(default_factory=list)


@dataclass(frozen=True)
class Noted:
    saved: list[SavedFact] = field(default_factory=list)
    refused: list[Refusal] = field(default_factory=list)
    # Earlier facts that the new ones may outdate.
    outdated: list[Entry] = field(default_factory=list)


def cleaned(scope: Scope, plain: Sequence[str], core: Sequence[str]) -> Stated:
    stated = Stated()
    given = [("core_facts", text) for text in core if text.strip()]
    given += [("facts", text) for text in plain if text.strip()]
    for name, text in given[: limits.TURN_FACTS]:
        try:
            admitted = admit_statement(name, text, scope.settings, limits.FACT_CHARACTERS)
        except Refusal as refusal:
            stated.refused.append(refusal)
        else:
            stated.texts.setdefault(admitted.text.strip(), name == "core_facts")
            stated.removals.update(admitted.removals)
    if (left_out := len(given) - limits.TURN_FACTS) > 0:
        stated.refused.append(Refusal(Reason.TOO_MANY_FACTS, most=limits.TURN_FACTS, left_out=left_out))
    return stated


def save(db: Db, scope: Scope, stated: Stated, said: Entry | None) -> Noted:
    """A fact that is known already stays with the message that first told it."""
    if said and said.forgotten_at:
        return Noted()
    if not stated.texts:
        return Noted(refused=stated.refused)
    if scope.place.group and not said:
        return Noted(refused=[Refusal(Reason.FACTS_OF_NOBODY)])
    role, peer = (said.role, said.peer) if said else ("user", scope.identity.user_peer)
    # A retry does not bring back what was deleted or replaced meanwhile.
    earlier = entries.replies_to(db, scope.visibility, [said.id] if said else [])
    deleted = {entry.digest for entry in earlier if entry.forgotten_at}
    saved = [
        facts.save(db, scope, role, peer, text, from_message=said, core=core or None)
        for text, core in stated.texts.items()
        if digest_of("fact", text) not in deleted
    ]
    return Noted(saved, stated.refused)


async def with_outdated(scope: Scope, noted: Noted) -> Noted:
    return replace(noted, outdated=await facts.outdated_by(scope, [each.fact for each in noted.saved]))
