"""Finds, from the index alone, the passage of a long message that a question is about."""

from collections import defaultdict
from collections.abc import Sequence

from honcho_mcp.journal.text_search import Phrase, Scope


def best_passages(scope: Scope, clues: Sequence[Phrase], entry_ids: Sequence[int]) -> dict[int, int]:
    """By entry id, the first passage with the most clues. Those rare in that message count more."""
    merits: defaultdict[int, defaultdict[int, float]] = defaultdict(lambda: defaultdict(float))
    for clue in clues:
        for entry_id, numbers in scope.passages_holding(clue, entry_ids).items():
            merit, worth = merits[entry_id], len(clue) + 1 / len(numbers)
            for number in numbers:
                merit[number] += worth
    return {entry_id: max(sorted(merit), key=merit.__getitem__) for entry_id, merit in merits.items()}
