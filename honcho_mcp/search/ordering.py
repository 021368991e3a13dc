"""Puts entries in order for one question, by words and meaning together."""

from collections.abc import Collection

from honcho_mcp.journal.database import Db
from honcho_mcp.journal.text_index import ASKS, entry_id
from honcho_mcp.journal.text_search import IndexReader
from honcho_mcp.model import Within
from honcho_mcp.search import lexical
from honcho_mcp.search.hits import Judge
from honcho_mcp.search.query import Query
from honcho_mcp.search.questions import Question
from honcho_mcp.search.semantic import Nearness
from honcho_mcp.search.signals import Signals, top

# How many entries reach each step.
_SCORED = 200
_PLACED = 60
_NEAREST = 100
# The best match by words scores 1. So does one that is this much closer than the last of the nearest.
_CLOSER = 0.55
# A model puts a question close to any other question.
_BOTH_QUESTIONS = 0.07
# What is less close than this is found only by its words.
_FAR = 0.45


class Ordering:
    """Narrows the matches down in steps, and reads more about the entries that are left at each."""

    def __init__(self, db: Db, within: Within, scope: IndexReader, query: Query, question: Question) -> None:
        self._scope, self._query, self._question = scope, query, question
        self._words = lexical.Words(scope, question, " ".join(query.before))
        self.signals = Signals(scope, question)
        self.judge = Judge(query, self._words)
        self.nearness = Nearness(db, within, query.meaning)

    def ids(self, limit: int, without: Collection[int]) -> list[int]:
        """Best first."""
        keys, is_whole = self._by_words(max(_SCORED, limit), without)
        leading = keys[: max(_PLACED, limit)]
        self._place(leading)
        near = self._by_meaning(limit, without)
        self._words.complete([*leading, *near])

        own = self._words.scores({*keys, *near})
        if near:
            own = self._fused(own, near, leading[:limit])
            self.signals.place([key for key in top(own, max(_PLACED, limit)) if key in near])
        scores = self.signals.final(own, with_neighbours=self._question.is_sentence and not is_whole)
        ahead = {entry_id(key) for key in self._words.first(self._query.text) & own.keys()}
        ranked = sorted(scores, key=lambda each: (each in ahead, scores[each], each), reverse=True)
        return [each for each in ranked if each not in without][:limit]

    def candidates(self, by_words: int, by_meaning: int, without: Collection[int]) -> list[int]:
        """The first step alone, for a caller that goes by how good each is in itself."""
        keys, _ = self._by_words(by_words, without)
        self._place(keys)
        near = {} if self.judge.is_all_exact else self.nearness.nearest(by_meaning, without)
        return list(dict.fromkeys([*map(entry_id, keys), *near]))

    def _place(self, keys: list[int]) -> None:
        self.signals.place(keys)
        if speakers := self.signals.speakers.values():
            self._words.discount(speakers)
            self.judge = Judge(self._query, self._words, speakers)

    def _by_words(self, count: int, without: Collection[int]) -> tuple[list[int], bool]:
        """Keys, and whether the question is one thing that some hold whole."""
        first = {key for key in self._words.first(self._query.text) if entry_id(key) not in without}
        is_whole = bool(first) and self._question.is_one_thing
        among = first.union(*self._words.holders_from("parts")) if is_whole else None
        scores = self.signals.rough(self._words.scores(among), lexical.reach(self._scope, 1))
        best = top({key: scores.pop(key) for key in first}, count) + top(scores, count + len(without))
        return [key for key in best if entry_id(key) not in without][:count], is_whole

    def _by_meaning(self, limit: int, without: Collection[int]) -> dict[int, float]:
        """By key, how close the nearest entries are."""
        if self._query.meaning is None or self.judge.is_all_exact:
            return {}
        near = self.nearness.nearest(max(_NEAREST, limit), without)
        return {key: near[entry_id(key)] for key in self._scope.keys_of(near)}

    def _fused(
        self, by_words: dict[int, float], near: dict[int, float], leading: list[int]
    ) -> dict[int, float]:
        best = max(by_words.values(), default=1) / self._words.worth
        own = {key: score / best for key, score in by_words.items()}
        floor = max(min(near.values()), 0) if len(near) >= _NEAREST else 0
        trust = self.judge.trust(near)
        gains = {
            key: max(closeness - floor - _BOTH_QUESTIONS * bool(key & ASKS), 0) * trust[key] / _CLOSER
            for key, closeness in near.items()
            if key in own or closeness * trust[key] >= _FAR
        }
        # What the model cannot judge keeps the place that its words give it.
        most = max(gains.values(), default=0)
        gains |= {key: own[key] * most for key in self._beyond_model(leading)}
        return own | {key: own.get(key, 0) + gain for key, gain in gains.items()}

    def _beyond_model(self, keys: list[int]) -> list[int]:
        self.nearness.load(list(map(entry_id, keys)))
        return [key for key in keys if self.nearness.closeness(entry_id(key)) is None]
