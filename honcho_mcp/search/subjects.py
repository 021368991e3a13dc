"""Finds entries by their kind of subject, from a few example sentences. Without a model, it finds none."""

from collections.abc import Sequence
from functools import lru_cache, partial
from heapq import nlargest

from honcho_mcp.journal import entries, vectors
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.text_search import IndexReader
from honcho_mcp.journal.vectors import Array
from honcho_mcp.model import Entry, Within
from honcho_mcp.search import questions, semantic
from honcho_mcp.search.embedder import Embedder

_PAINFUL = (
    "Someone died, and I am grieving.",
    "Trauma, nightmares and therapy.",
    "Depression, suicide and self-harm.",
    "Abuse, assault and violence.",
    "A miscarriage or stillbirth.",
    "Addiction, relapse and rehab.",
    "An affair, betrayal and a painful break-up.",
    "I feel guilty and ashamed, and have told nobody.",
)
# One sentence misleads, so the closest few of the messages around an entry are averaged.
_TURNS_AROUND, _AVERAGED, _IS_PAINFUL = 4, 3, 0.53
_PERSONAL = (
    "My name is Sam and I am forty years old.",
    "I take medication every day for a medical condition.",
    "I have an allergy, and there is food that I cannot eat.",
    "I work full time at my job, on these days of the week.",
    "I live in a house in town.",
    "My partner, my children and my parents.",
)
_EACH_PERSONAL, _IS_PERSONAL, _FEWEST_WORDS = 3, 0.5, 5


def painful(db: Db, within: Within, model: Embedder, found: Sequence[Entry]) -> set[int]:
    """The row ids of those that come from a talk about grief, trauma, addiction or the like."""
    if not (ids := [each.id for each in found]):
        return set()
    around = IndexReader(db, within).around(ids, _TURNS_AROUND, _TURNS_AROUND)
    talks = {each: {each, *around.get(each, ())} for each in ids}
    every = list(filter(None, set().union(*talks.values())))
    examples = _embedded(model, _PAINFUL)
    cosines = vectors.closest_of(db, model.identity, examples, every)
    closeness = partial(semantic.closeness, model)

    def pain_of(talk: set[int | None]) -> float:
        closest = nlargest(_AVERAGED, (closeness(cosines[each]) for each in talk if each in cosines))
        return sum(closest) / (len(closest) + (len(closest) < _AVERAGED) / 2)

    return {each for each, talk in talks.items() if pain_of(talk) >= _IS_PAINFUL}


def personal(db: Db, within: Within, model: Embedder) -> list[list[Entry]]:
    """For each of name, health, work, home and family: the messages that seem to tell of it, best first."""
    found = []
    for vector in _embedded(model, _PERSONAL):
        near = vectors.nearest(db, within, model.identity, vector, 2 * _EACH_PERSONAL)
        close = [each.entry_id for each in near if semantic.closeness(model, each.cosine) >= _IS_PERSONAL]
        telling = [
            each
            for each in entries.admitted(db, within, close)
            if len(questions.words_of(each.content[:500])) >= _FEWEST_WORDS
            and semantic.knows(model, each.content)
        ]
        found.append(telling[:_EACH_PERSONAL])
    return found


@lru_cache(maxsize=2)
def _embedded(model: Embedder, examples: tuple[str, ...]) -> Array:
    import numpy as np

    return np.array(list(map(model.embed_query, examples)))
