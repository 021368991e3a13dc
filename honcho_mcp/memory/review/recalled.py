"""What assistants were given at some turns, as far as it is still remembered."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from honcho_mcp.journal import recalls
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.recalls import ContextPart
from honcho_mcp.memory import dialogues
from honcho_mcp.model import Entry
from honcho_mcp.scope.resolve import Scope


@dataclass
class TurnRecall:
    """All that one assistant was given in one turn, each thing once."""

    agent: str
    parts: dict[ContextPart, list[Entry]] = field(default_factory=dict)
    # How many more have been forgotten or replaced since.
    gone: int = 0
    # False if the host may not have passed some of it on.
    is_sure: bool = True

    @property
    def size(self) -> int:
        """A summary, or a project's changes, count as one."""
        return self.gone + sum(len(found) or 1 for found in self.parts.values())


def of_turns(db: Db, scope: Scope, messages: Sequence[Entry]) -> dict[str, list[TurnRecall]]:
    """By a message's public id. In a group, several assistants may have heard it."""
    stored = recalls.of_messages(db, scope.identity.account_ids, [it.public_id for it in messages])
    row_ids = {row_id for recall in stored for given in recall.parts.values() for row_id in given}
    kept = {entry.id: entry for entry in dialogues.load(db, scope, list(row_ids))}
    turns: defaultdict[str, dict[str, TurnRecall]] = defaultdict(dict)
    seen: defaultdict[object, set[int]] = defaultdict(set)
    for recall in stored:
        turn = turns[recall.said or ""].setdefault(recall.agent, TurnRecall(recall.agent))
        turn.is_sure &= recall.is_sure
        for part, given in recall.parts.items():
            new = [each for each in given if each not in seen[recall.said, recall.agent]]
            seen[recall.said, recall.agent].update(new)
            found = [kept[each] for each in new if each in kept]
            # Every erasure drops our copy of the card, whose lines then come back with new row ids.
            is_unknown = not given or (part == "card" and bool(new))
            turn.gone += 0 if is_unknown else len(new) - len(found)
            if found or is_unknown:
                turn.parts.setdefault(part, []).extend(found)
    return {said: list(by_agent.values()) for said, by_agent in turns.items()}
