"""The facts that a model notes with a turn. They belong to its message, and go when that is forgotten."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from honcho_mcp.config import limits
from honcho_mcp.config.errors import Refusal
from honcho_mcp.journal.database import Db
from honcho_mcp.memory import facts
from honcho_mcp.model import Entry, Removals
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.text.clean import admit_statement


@dataclass(frozen=True)
class Stated:
    # Each text, and whether it is core.
    texts: dict[str, bool] = field(default_factory=dict)
    removals: Removals = field(default_factory=Counter)
    # A fact that cannot be saved must not cost the message.
    refused: list[Refusal] = field(default_factory=list)


@dataclass(frozen=True)
class Noted:
    saved: list[Entry] = field(default_factory=list)
    refused: list[Refusal] = field(default_factory=list)
    # Earlier facts that the new ones may outdate.
    outdated: list[Entry] = field(default_factory=list)


def cleaned(scope: Scope, plain: Sequence[str], core: Sequence[str]) -> Stated:
    stated = Stated()
    for name, texts in (("facts", plain), ("core_facts", core)):
        for text in filter(str.strip, texts):
            try:
                admitted = admit_statement(name, text, scope.settings, limits.FACT_CHARACTERS)
            except Refusal as refusal:
                stated.refused.append(refusal)
            else:
                stated.texts[admitted.text.strip()] = name == "core_facts"
                stated.removals.update(admitted.removals)
    return stated


def save(db: Db, scope: Scope, stated: Stated, said: Entry | None) -> Noted:
    if said and said.forgotten_at:
        return Noted()
    role, peer = (said.role, said.peer) if said else ("user", scope.identity.user_peer)
    saved = [
        facts.save(db, scope, role, peer, text, from_message=said, core=core and role == "user")[0]
        for text, core in stated.texts.items()
    ]
    return Noted(saved, stated.refused)


async def with_outdated(scope: Scope, noted: Noted) -> Noted:
    return noted
