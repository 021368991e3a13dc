"""What a query means to the embedding model, and how close an entry comes to that."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from statistics import mean

from honcho_mcp.journal import vectors
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.vectors import Array, Neighbour
from honcho_mcp.model import Within
from honcho_mcp.search.embedder import Embedder
from honcho_mcp.text import dictionary, stop_words

# The turn before counts this much beside the query.
BEFORE = 0.3
# The request is at the start or the end of a pasted text.
_EACH_END = 400
_SAMPLE = 200
# Without a stop word to go by, English takes fewer of an English model's tokens than this.
_TOKENS_A_WORD = 2.5
# With fewer characters to a token, a word is only spelt. A multilingual model has less of each language.
_CHARACTERS, _MULTILINGUAL_CHARACTERS = 2.6, 1.7
_LATIN = re.compile(r"[A-Za-zÀ-ɏ]")

# Questions with their answers. Models spread cosines differently: E5 puts unrelated texts at 0.75.
_PROBES = {
    "Which instrument do I play?": "I have been learning the violin since March.",
    "Why did the build fail?": "The compiler ran out of memory on the CI server.",
    "Where are we going on holiday?": "We booked two weeks on a Greek island.",
    "What does my brother do for a living?": "My brother works as an electrician.",
    "How do I make the soup?": "Fry an onion, add lentils and stock, and simmer.",
}
# The dictionaries have names too. A model puts those nearer to one of these kinds than to common nouns.
_NAMES = (
    "susan jennifer laura helen claire rachel",
    "michael robert peter daniel steve alex",
    "miller wilson taylor martinez",
    "madrid chicago vienna sydney moscow rome",
    "france brazil canada india germany",
    "microsoft honda nike samsung",
)
_NOUNS = "thing idea object activity person place animal tool feeling event woman man city country company"
# By so much closeness.
_NAME_LIKE = 0.085
# No name but one that is also a word has such a count in a dictionary.
_EVERYDAY = 60_000


def closeness(model: Embedder, cosine: float) -> float:
    """About 0 for an unrelated text and 1 for a plain answer, whatever the model."""
    unrelated, related = _usual_cosines(model)
    return (cosine - unrelated) / (related - unrelated)


@dataclass(frozen=True)
class Meaning:
    model: Embedder
    text: str
    # The messages of the turn before.
    before: Sequence[str] = ()

    @cached_property
    def vector(self) -> Array:
        """Made on first use, so that a search looks up its words while a turn's other thread embeds."""
        vector = self.model.embed_query(_both_ends(self.text))
        if earlier := [self.model.embed_query(each) for each in self.before if knows(self.model, each)]:
            vector = vector + BEFORE * _unit(sum(earlier[1:], earlier[0]))
        return _unit(vector)

    def closeness(self, cosine: float) -> float:
        return closeness(self.model, cosine)

    def closeness_of(self, texts: list[str]) -> list[float]:
        """Embeds them, which takes a few milliseconds each."""
        return [self.closeness(float(cosine)) for cosine in self.model.embed(texts) @ self.vector]


class Nearness:
    """How close the entries of one search are. No vector is read twice."""

    def __init__(self, db: Db, within: Within, meaning: Meaning | None) -> None:
        self._db, self._within, self._meaning = db, within, meaning
        # By entry id, for those with a vector.
        self.parts: dict[int, Neighbour] = {}

    def nearest(self, count: int, without: Collection[int]) -> dict[int, float]:
        """Closeness by entry id."""
        if (it := self._meaning) is None:
            return {}
        found = vectors.nearest(self._db, self._within, it.model.identity, it.vector, count + len(without))
        self.parts |= {each.entry_id: each for each in found}
        wanted = [each for each in found if each.entry_id not in without][:count]
        return {each.entry_id: it.closeness(each.cosine) for each in wanted}

    def load(self, ids: Collection[int]) -> None:
        """Of entries that the search has found otherwise."""
        if (it := self._meaning) and (unread := set(ids) - self.parts.keys()):
            self.parts |= vectors.similarities(self._db, it.model.identity, it.vector, unread)

    def closeness(self, entry_id: int) -> float | None:
        """Of a loaded entry. None if it has no vector yet, or the model does not know its language."""
        part = self.parts.get(entry_id)
        return self._meaning.closeness(part.cosine) if self._meaning and part and part.is_understood else None


def meaning(model: Embedder | None, text: str, before: Sequence[str] = ()) -> Meaning | None:
    """None where the model could only mislead."""
    return Meaning(model, text, before) if model and knows(model, text) else None


def _unit(vector: Array) -> Array:
    unit: Array = vector / (vector @ vector) ** 0.5
    return unit


def knows(model: Embedder, text: str) -> bool:
    """Whether the model knows the text's language. One that is not multilingual is taken to be English."""
    if model.is_multilingual:
        return True
    sample = text[:_SAMPLE]
    if 2 * len(_LATIN.findall(sample)) < sum(map(str.isalpha, sample)):
        return False
    if language := stop_words.language_of(sample):
        return language == "en"
    spelling = model.spelling(sample)
    return not spelling.unknown_tokens and spelling.tokens <= _TOKENS_A_WORD * spelling.words + 1


def only_spells(model: Embedder, word: str) -> bool:
    """Whether the model reads the word a letter or two at a time, and so finds only what looks like it."""
    tokens = model.spelling(word).tokens if word.isascii() else 0
    if model.is_multilingual:
        return tokens > 3 and len(word) < _MULTILINGUAL_CHARACTERS * tokens
    return tokens > 2 and len(word) < _CHARACTERS * tokens and not dictionary.count(word.lower(), "en")


def is_common_word(model: Embedder, word: str) -> bool:
    """As "Pets" is, and "Maria" or "Lisbon" is not, where the capital does not tell."""
    word = word.lower()
    count = dictionary.count(word, "en") or (dictionary.count(word, "de") if model.is_multilingual else 0)
    if not 0 < count < _EVERYDAY:
        return bool(count)
    nouns, *names = (_kinds_of_word(model) @ model.embed_query(word)).tolist()
    unrelated, related = _usual_cosines(model)
    return bool(max(names) - nouns < _NAME_LIKE * (related - unrelated))


@lru_cache(maxsize=1)
def _kinds_of_word(model: Embedder) -> Array:
    """A row for common nouns, and one for each kind of name."""
    import numpy as np

    sums = np.array([model.embed(kind.split()).sum(axis=0) for kind in (_NOUNS, *_NAMES)])
    units: Array = sums / np.linalg.norm(sums, axis=1, keepdims=True)
    return units


@lru_cache(maxsize=1)
def _usual_cosines(model: Embedder) -> tuple[float, float]:
    """Of a question with an unrelated text, and with its answer."""
    answers = model.embed(list(_PROBES.values()))
    rows = [(answers @ model.embed_query(question)).tolist() for question in _PROBES]
    related = mean(row.pop(place) for place, row in enumerate(rows))
    return mean(map(mean, rows)), related


def _both_ends(text: str) -> str:
    return text if len(text) <= 2 * _EACH_END else f"{text[:_EACH_END]} {text[-_EACH_END:]}"
