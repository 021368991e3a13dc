"""Finds the entries that hold a question's words, and weighs those words."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from honcho_mcp.journal import text_index
from honcho_mcp.journal.text_index import TRAITS
from honcho_mcp.journal.text_search import IndexReader, Phrase
from honcho_mcp.search import exact, questions, semantic
from honcho_mcp.search.questions import Question, Source

# How many matches one search reads: this many, or this share of a larger scope.
_BUDGET = 16_000
_BUDGET_SHARE = 0.16
_MOST_CLUES = 24
_COMBINED = 200
_EARLIER_CLUES = 8
# Factors on a clue's weight.
_LESSER = 0.5
_SPEAKERS_NAME = 0.2

_SATURATION = 1.2
_LENGTH_EFFECT = 0.5
_USUAL_LENGTH = 40
# BM25's weight for one occurrence of a term, by a key's traits. Counting occurrences found no more.
BREVITY = [
    (_SATURATION + 1)
    / (1 + _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * text_index.length(traits) / _USUAL_LENGTH))
    for traits in range(text_index.TRAITS + 1)
]


@dataclass
class Match:
    clue: Phrase
    keys: set[int]
    # About how many entries hold it.
    count: float
    # BM25's inverse document frequency.
    weight: float
    # The clue is so common that only its latest holders were read.
    is_partial: bool


def reach(scope: IndexReader, clues: int) -> int:
    """How many matches are read for each of so many clues."""
    return int(max(_BUDGET, scope.size * _BUDGET_SHARE) / max(clues, 4))


def look_up(scope: IndexReader, clues: Sequence[Phrase]) -> list[Match]:
    """The rarest of the clues that anything holds, rarest first."""
    most = reach(scope, len(clues))
    matches = []
    for clue, keys in scope.holding_each(clues, most).items():
        if keys:
            count: float = len(keys)
            if is_partial := count == most:
                count /= scope.share_since(text_index.entry_id(keys[-1]))
            rarity = math.log(1 + (max(scope.size - count, 0) + 0.5) / (count + 0.5))
            matches.append(Match(clue, set(keys), count, rarity, is_partial))
    matches = sorted(matches, key=lambda match: -match.weight)[:_MOST_CLUES]
    _add_combinations(scope, matches)
    return matches


def _add_combinations(scope: IndexReader, matches: Sequence[Match]) -> None:
    """An old entry may hold nothing rare, and yet be the only one with these common words together."""
    for size in {2, 3, len(matches)}:
        together = matches[:size]
        if 1 < size <= len(matches) and any(match.is_partial for match in together):
            keys = scope.holding([match.clue for match in together], _COMBINED)
            for match in together:
                match.keys.update(keys)


def complete(scope: IndexReader, matches: Sequence[Match], keys: Sequence[int]) -> None:
    """Fills in what the partial matches miss about these entries."""
    if partial := [match for match in matches if match.is_partial]:
        held = scope.terms_of(keys)
        for match in partial:
            run = f" {' '.join(match.clue)} "
            match.keys.update(key for key, terms in held if run in terms)


def weights(matches: Sequence[Match], among: set[int] | None = None) -> dict[int, float]:
    """For each key, the sum of the weights of the clues that it holds."""
    sums: dict[int, float] = {}
    for match in matches:
        keys = match.keys if among is None else match.keys & among
        again = {key: sums[key] + match.weight for key in sums.keys() & keys}
        sums.update(dict.fromkeys(keys, match.weight))
        sums.update(again)
    return sums


def best_passages(scope: IndexReader, clues: Sequence[Phrase], entry_ids: Sequence[int]) -> dict[int, int]:
    """By entry id, the first passage with the most clues. Those rare in that message count more."""
    merits: defaultdict[int, defaultdict[int, float]] = defaultdict(lambda: defaultdict(float))
    for clue in clues:
        for row, numbers in scope.passages_holding(clue, entry_ids).items():
            merit, worth = merits[row], len(clue) + 1 / len(numbers)
            for number in numbers:
                merit[number] += worth
    return {row: max(sorted(merit), key=merit.__getitem__) for row, merit in merits.items()}


class Words:
    """A question's clues with their holders, and the rarest words of the turn before it."""

    def __init__(self, scope: IndexReader, question: Question, before: str = "") -> None:
        self.scope = scope
        self.question = question
        self._own = look_up(scope, list(question.clues))
        asking = question.outcome | question.naming
        for match in self._own:
            if question.clues[match.clue] in ("parts", "letter") or asking.issuperset(match.clue):
                match.weight *= _LESSER
        other = [(word,) for word in questions.words_of(before) if (word,) not in question.clues]
        self.earlier = look_up(scope, other[:_MOST_CLUES])[:_EARLIER_CLUES]
        for match in self.earlier:
            match.weight *= semantic.BEFORE
        self._matches = self._own + self.earlier
        self._by_clue = {match.clue: match for match in self._matches}

    @property
    def worth(self) -> float:
        """Of the best match: less if nothing holds more than the "called" of "What's my pet called?"."""
        return _LESSER**2 if all(self.question.naming.issuperset(each.clue) for each in self._matches) else 1

    def holders(self, clue: Phrase) -> set[int]:
        return self._by_clue[clue].keys if clue in self._by_clue else set()

    def count(self, clue: Phrase) -> float:
        if clue in self._by_clue:
            return self._by_clue[clue].count
        # Of a long question, only the rarest clues are kept.
        return self._own[-1].count if len(self._own) == _MOST_CLUES else 0

    def scores(self, among: set[int] | None = None) -> dict[int, float]:
        """BM25, by key."""
        return {key: total * BREVITY[key & TRAITS] for key, total in weights(self._matches, among).items()}

    def complete(self, keys: Sequence[int]) -> None:
        complete(self.scope, self._matches, keys)

    def discount(self, speakers: Collection[str]) -> None:
        """A name in the question says who spoke. In a message it mostly says who is spoken to."""
        for name in {(name,) for name in speakers} & self._by_clue.keys():
            self._by_clue[name].weight *= _SPEAKERS_NAME

    def first(self, query: str) -> set[int]:
        """What goes first whatever its score: a quoted phrase, all of a list of keywords, or else an id."""
        if quoted := self.holders_from("quote"):
            return set.intersection(*quoted) or set.union(*quoted)
        words = self.holders_from("word")
        wanted = len(self.question.from_source("word"))
        is_complete = len(words) == wanted and (self.question.is_keywords or wanted == 1)
        if words and is_complete and (holding_all := set.intersection(*words)):
            return holding_all
        codes = exact.codes_in(query) if wanted <= exact.LOOK_UP_WORDS else []
        return set().union(*(set.intersection(*(self.holders((term,)) for term in code)) for code in codes))

    def holders_from(self, source: Source) -> list[set[int]]:
        return [match.keys for match in self._own if self.question.clues[match.clue] == source]
