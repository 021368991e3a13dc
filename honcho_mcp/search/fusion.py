"""Merges our hits with Honcho's, which are in order of meaning but include the nearest however far."""

from collections.abc import Container

from honcho_mcp.search.hits import Hit

# Reciprocal rank fusion. The lists are short, so the first places must stand out.
_DAMPING = 5
_REMOTE_WEIGHT = 0.8


def fuse(local: list[Hit], remote: list[Hit], limit: int, ranked_here: Container[int] = ()) -> list[Hit]:
    """`ranked_here` has row ids that our search weighed by meaning. Honcho's rank lifts none of those."""
    merged = _merged(local, [hit for hit in remote if hit.entry.id not in ranked_here], limit)
    return list(_by_id(merged + remote).values())[:limit]


def _merged(local: list[Hit], remote: list[Hit], limit: int) -> list[Hit]:
    """Places go to our best hit and Honcho's best of each kind, then to sure hits, then by rank."""
    ours, theirs = _by_id(local), _by_id(remote)
    found = theirs | ours
    scores: dict[str, float] = {}
    for hits, weight in ((ours, 1.0), (theirs, _REMOTE_WEIGHT)):
        for rank, public_id in enumerate(hits):
            scores[public_id] = scores.get(public_id, 0) + weight / (_DAMPING + rank)
    ranked = sorted(scores, key=lambda public_id: -scores[public_id])

    if remote and len(ranked) > limit:
        best_of_kind = {hit.entry.kind: hit for hit in reversed(remote)}
        heads = [hit.entry.public_id for hit in (*local[:1], remote[0], *best_of_kind.values())]
        sure = [each for each in ranked if (each in ours and each in theirs) or found[each].is_sure]
        chosen = list(dict.fromkeys(heads + sure + ranked))[:limit]
        ranked = [public_id for public_id in ranked if public_id in chosen]
    return [found[public_id] for public_id in ranked[:limit]]


def _by_id(hits: list[Hit]) -> dict[str, Hit]:
    found: dict[str, Hit] = {}
    for hit in hits:
        found.setdefault(hit.entry.public_id, hit)
    return found
