"""Judges how good a match is in itself, whatever else was found."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from honcho_mcp.journal.text_search import Phrase
from honcho_mcp.model import Entry
from honcho_mcp.search import exact, questions, semantic
from honcho_mcp.search.lexical import Words
from honcho_mcp.search.query import Query
from honcho_mcp.text import terms

# A hit with a lower score may well be about something else.
WEAK = 0.4
_LOOK_ALIKE = 0.3
# What all of the words give alone, and what the closest meaning does.
_ALL_WORDS = 0.6
_SAME_MEANING = 0.9
# The closeness at which meaning starts to count, and at which it counts in full.
_UNRELATED, _ALIKE = 0.25, 1.35
# A model puts a question close to any other question.
_ONLY_ASKS = 0.25
# Where the model cannot tell, meaning is taken to follow the words.
_PRESUMED = 0.7
# An entry need not hold more of a long query than would equal so many of the rarest words.
_ENOUGH_WORDS = 2.5
# In a small journal every word is rare.
_ASSUMED_ENTRIES = 200
_QUESTION = re.compile(r".{,100}[?？]\s*", re.DOTALL)


@dataclass
class Hit:
    # Of a long text, `content` may be only the part that matched, with … where it is cut.
    entry: Entry
    # From 0 to 1. Hits are not ordered by it: their order also weighs speaker, date and session.
    score: float
    # Whether it holds any of the query's words, stop words aside, or is from the day or speaker asked for.
    holds_words: bool
    # If it is there only because it stands next to a match, that entry's row id.
    neighbour_of: int | None = None
    # What the score is made of: meaning, if the model can tell, and about 1 for each very rare word held.
    closeness: float | None = None
    rare_words: float = 0.0

    @property
    def is_weak(self) -> bool:
        return self.score < WEAK

    @property
    def is_sure(self) -> bool:
        """A hit of Honcho's that we cannot judge is neither weak nor sure."""
        return self.score > WEAK


@dataclass(eq=False)
class _Word:
    # An identifier is also held by a longer one that has its parts.
    forms: list[Phrase]
    weight: float
    is_exact: bool


class Judge:
    def __init__(self, query: Query, words: Words, speakers: Collection[str] = ()) -> None:
        """`speakers` are the terms that name who spoke. Like a date, they are no part of the subject."""
        self._query, self._words = query, words
        question, self._size = words.question, words.scope.size + _ASSUMED_ENTRIES
        self._every = every = self._weighed(question.clues)
        the_user = ["user"] if questions.THE_USER.search(query.text) else []
        aside = question.dates.union(question.outcome, question.naming, speakers, the_user)
        self._wanted = [word for word in every if not aside.issuperset(word.forms[0])] or every
        self._total = sum(word.weight for word in self._wanted) or 1
        self._earlier = [self._word(match.clue, "word") for match in words.earlier]
        quotes = [[quote] for quote in question.from_source("quote")]
        is_look_up = len(self._wanted) <= exact.LOOK_UP_WORDS
        codes = [[(term,) for term in code] for code in exact.codes_in(query.text)] if is_look_up else []
        by_form = {word.forms[0]: word for word in self._wanted}
        things = [[by_form[each] for each in thing if each in by_form] for thing in quotes + codes]
        self._things = list(filter(None, things))
        self._by_first_term: defaultdict[str, list[tuple[str, _Word]]] = defaultdict(list)
        for word in (*every, *self._earlier):
            for form in word.forms:
                self._by_first_term[form[0]].append((f" {' '.join(form)} ", word))

    @property
    def is_all_exact(self) -> bool:
        return all(word.is_exact for word in self._wanted)

    def trust(self, keys: Collection[int]) -> dict[int, float]:
        """How far each one's meaning counts: less for each name or id of the query that it lacks."""
        found = dict.fromkeys(keys, 1.0)
        for word in self._wanted:
            if word.is_exact:
                for key in found.keys() - set().union(*map(self._words.holders, word.forms)):
                    found[key] -= word.weight / self._total
        return found

    def hit(self, entry: Entry, closeness: float | None, indexed: str | None = None) -> Hit:
        """`closeness` is None where the model cannot tell. `indexed` has the text's terms, if at hand."""
        words = self._held_by(entry, indexed)
        held = sum(weights := [word.weight for word in self._wanted if word in words])
        earlier = semantic.BEFORE * sum(word.weight for word in self._earlier if word in words)
        share = min((held + earlier) / min(self._total, _ENOUGH_WORDS * self._rarity(0)), 1)
        if closeness is None:
            meaning = _PRESUMED * share
        else:
            closeness -= _ONLY_ASKS * (not held and _QUESTION.fullmatch(entry.content) is not None)
            meaning = _SAME_MEANING * min(max(closeness - _UNRELATED, 0) / (_ALIKE - _UNRELATED), 1)
        score = 1 - (1 - _ALL_WORDS * share**2) * (1 - meaning)
        hit = Hit(entry, limited := self._limited(score, words), not words.isdisjoint(self._every))
        hit.rare_words = math.hypot(*weights) / self._rarity(0)
        hit.closeness = closeness and score and closeness * limited / score
        return hit

    def honchos_hit(self, entry: Entry, closeness: float | None) -> Hit:
        """Honcho found it by meaning, so lacking the words does not make it weak unless our model agrees."""
        hit = self.hit(entry, closeness)
        if closeness is None:
            hit.score = max(hit.score, self._limited(WEAK, self._held_by(entry)))
        return hit

    def _limited(self, score: float, held: set[_Word]) -> float:
        lacking = sum(word.weight for word in self._wanted if word.is_exact and word not in held)
        score *= max(1 - lacking / self._total, 0)
        is_look_alike = self._things and not any(map(held.issuperset, self._things))
        return min(score, _LOOK_ALIKE) if is_look_alike else score

    def _held_by(self, entry: Entry, indexed: str | None = None) -> set[_Word]:
        found = indexed or f" {terms.of_text(entry.content[: terms.LONGEST_WHOLE])} "
        firsts = self._by_first_term.keys() & found.split()
        return {word for term in firsts for run, word in self._by_first_term[term] if run in found}

    def _weighed(self, clues: Mapping[Phrase, questions.Source]) -> Sequence[_Word]:
        found: list[_Word] = []
        has_letters = "letter" in clues.values()
        for clue, source in clues.items():
            if source == "parts":
                if found:
                    found[-1].forms.append(clue)
            # In an unspaced script, most pairs of characters are no word.
            elif source != "word" or not has_letters or clue[0].isascii() or self._words.holders(clue):
                found.append(self._word(clue, source))
        return found

    def _word(self, clue: Phrase, source: questions.Source) -> _Word:
        is_exact = source == "quote" or clue[0] in self._query.exact_terms
        return _Word([clue], self._rarity(self._words.count(clue)), is_exact)

    def _rarity(self, holders: float) -> float:
        return math.log(1 + self._size / max(holders, 1))
