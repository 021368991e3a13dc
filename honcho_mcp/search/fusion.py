"""Merges our hits with Honcho's, which are in order of meaning but include the nearest however far."""

from honcho_mcp.model import Entry
from honcho_mcp.search import questions
from honcho_mcp.text import terms

# Reciprocal rank fusion. The lists are short, so the first places must stand out.
_DAMPING = 5
_REMOTE_WEIGHT = 0.8
# A hit is sure when it holds half of the question's words, or this many.
_ENOUGH_WORDS = 3


def fuse(query: str, local: list[Entry], remote: list[Entry], limit: int) -> list[Entry]:
    """Places go to our best hit and Honcho's best of each kind, then to sure hits, then by rank."""
    found: dict[str, Entry] = {}
    scores: dict[str, float] = {}
    in_both = {entry.public_id for entry in local} & {entry.public_id for entry in remote}
    for hits, weight in ((local, 1.0), (remote, _REMOTE_WEIGHT)):
        for rank, public_id in enumerate(dict.fromkeys(entry.public_id for entry in hits)):
            scores[public_id] = scores.get(public_id, 0) + weight / (_DAMPING + rank)
        found = {entry.public_id: entry for entry in hits} | found
    ranked = sorted(scores, key=lambda public_id: -scores[public_id])

    if remote and len(ranked) > limit:
        wanted = set(questions.words_of(query))
        best_of_kind = {entry.kind: entry for entry in reversed(remote)}
        heads = [entry.public_id for entry in (*local[:1], remote[0], *best_of_kind.values())]
        sure = [each for each in ranked if each in in_both or _holds_enough(found[each], wanted)]
        chosen = list(dict.fromkeys(heads + sure + ranked))[:limit]
        ranked = [public_id for public_id in ranked if public_id in chosen]
    return [found[public_id] for public_id in ranked[:limit]]


def _holds_enough(entry: Entry, wanted: set[str]) -> bool:
    held = len(wanted.intersection(terms.of_text(entry.content).split()))
    return held > 0 and held >= min(len(wanted) / 2, _ENOUGH_WORDS)
