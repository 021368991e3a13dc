"""Corrects a query's misspelt words to words that something in scope holds.

Spellings are made from the typed word and then looked up, so no list of anyone's words is kept, and nothing
out of scope has a say.
"""

import math
import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

from honcho_mcp.journal import entries, text_index
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.text_search import IndexReader
from honcho_mcp.model import Within
from honcho_mcp.search import questions
from honcho_mcp.text import dictionary, edits, stop_words, terms

# Letters between spaces and a sentence's punctuation. What has a digit, dot, slash or hyphen may be an id,
# and three letters are more often an abbreviation than a typo.
_WORD = re.compile(r"(?<!\S)[(¿¡]?(?:[^\W\d_]{1,2}['’])?([^\W\d_]{4,30})(?:['’]s)?[.,;:!?)]*(?!\S)")
_VERBATIM = re.compile(rf"{questions.QUOTED.pattern}|`+[^`]*`+|(?<!\S)['‘][^'‘’]+['’](?!\w)")
_SENTENCE_START = re.compile(r"(?:^|[.!?:\n¿¡])\W*\Z")
_MOST_CORRECTED = 5
# Each looks up some 500 spellings.
_MOST_WIDE_SEARCHES = 2
_SAMPLE = 10
# The shortest word that may have two slips, or be any slip away from what no dictionary has.
_LONG = 8
# The shortest that may be a swap away from that or from a name, and any slip away from a name.
_SWAPPED, _LONG_NAME = 6, 9
# A spelling that nothing holds is what was meant, if it is this much likelier than any that is held.
_HELD = 1.5
# The dictionaries give names and rare words a lower count.
_COMMON = 1_000


@dataclass(frozen=True)
class Corrected:
    text: str
    # What was typed, and what stands in its place.
    changes: dict[str, str]


def suspects(query: str) -> list[re.Match[str]]:
    """The words that may be typos, as far as can be told without the journal. Mostly there are none."""
    if not questions.is_typed(query):
        return []
    verbatim = [found.span() for found in _VERBATIM.finditer(query)]
    unknown = [
        found
        for found in _WORD.finditer(query)
        if not _is_english(found[1].lower())
        and _is_plain(found[1])
        and not any(start < found.start(1) < end for start, end in verbatim)
    ]
    # German gives every noun a capital.
    if unknown and (stop_words.language_of(query) == "de" or questions.is_heading(query)):
        return unknown
    return [each for each in unknown if each[1].islower() or _starts_sentence(each)]


def correct(db: Db, query: str, within: Within, by_meaning: bool = False) -> Corrected:
    """A search `by_meaning` also has a use for a word that nothing holds."""
    if not (found := suspects(query)):
        return Corrected(query, {})
    changes = _Speller(db, within, query, by_meaning).changes([each[1] for each in found])
    for each in reversed(found):
        query = query[: each.start(1)] + changes.get(each[1], each[1]) + query[each.end(1) :]
    return Corrected(query, changes)


class _Speller:
    def __init__(self, db: Db, within: Within, query: str, by_meaning: bool) -> None:
        self._db, self._within, self._query, self._by_meaning = db, within, query, by_meaning
        self._scope = IndexReader(db, within)
        self._wide_searches = _MOST_WIDE_SEARCHES

    def changes(self, words: list[str]) -> dict[str, str]:
        of_word = {word: terms.of_plain_word(word) for word in words}
        held = self._scope.held([*of_word.values(), *map(text_index.guest_term, of_word.values())])
        absent = [word for word, term in of_word.items() if not held & {term, text_index.guest_term(term)}]
        unknown = [word for word in absent if not self._count(word.lower())]
        meant = {word: self._meant(word) for word in unknown[:_MOST_CORRECTED]}
        return {word: new.capitalize() if word.istitle() else new for word, new in meant.items() if new}

    @cached_property
    def _language(self) -> str:
        """Keywords show none, and are likely in that of the latest entries."""
        if language := stop_words.language_of(self._query):
            return language
        # Only one account's entries of one kind are in the order of an index.
        visibility = self._within.visibility
        views = [replace(visibility, account_ids=[each]) for each in visibility.account_ids]
        parts = [Within(view, [kind]) for view in views for kind in self._within.kinds]
        latest = [entry for part in parts for entry in entries.newest(self._db, part, _SAMPLE, whole=False)]
        return stop_words.language_of("\n".join(entry.content[:200] for entry in latest)) or "en"

    def _count(self, word: str) -> int:
        """People mix English into every language."""
        if self._language == "en":
            return dictionary.count(word, "en")
        return dictionary.count(word, self._language) or dictionary.count(word, "en") or self._is_stop(word)

    def _is_stop(self, word: str) -> bool:
        return terms.folded(word) in stop_words.of_language(self._language)

    def _meant(self, typed: str) -> str | None:
        word = typed.lower()
        costs = edits.of_one_slip(word, self._language)
        real = self._real(costs) or (self._real(edits.of_two_slips(word)) if len(word) >= _LONG else {})
        # Leaving out an accent is no typo, since the index has none.
        if any(not each.isascii() and _unaccented(each) == _unaccented(word) for each in real):
            return None
        held = self._held(list(real)) | set(filter(self._is_stop, real))
        likeliest = sorted(real, key=lambda each: real[each] + _HELD * (each in held), reverse=True)
        for each in takewhile(held.__contains__, likeliest):
            if self._is_stop(each):
                return each
            if not self._is_another_name(each, typed, costs.get(each)):
                return None if each in costs and self._is_another_word(each, word) else each
        if meant := self._jargon(typed, costs):
            return meant
        best = next((each for each in likeliest[:1] if each not in held), None)
        return best if best and self._by_meaning and self._is_plainly(best, word, costs.get(best)) else None

    def _is_plainly(self, word: str, typed: str, cost: float | None) -> bool:
        """Whether the slip is so clear that nothing in memory needs to back it, as in "bicylce"."""
        if self._count(word) < _COMMON:
            return False
        if cost is None or cost <= edits.DOUBLING:
            return len(typed) >= _SWAPPED
        return len(typed) > _SWAPPED and edits.is_usual(typed, word)

    def _is_another_word(self, word: str, typed: str) -> bool:
        """As "match" is for "matcha", unless something holds it with another word of the query."""
        if len(typed) > _LONG or edits.is_usual(typed, word):
            return False
        term = terms.of_plain_word(word)
        others = [each for each in questions.words_of(self._query) if each != term][:_SAMPLE]
        if any(self._scope.holding([(term,), (other,)], 1) for other in others):
            return False
        return any(dictionary.could_be_a_word(typed, each) for each in {self._language, "en"})

    def _jargon(self, typed: str, costs: dict[str, float]) -> str | None:
        word = typed.lower()
        others = {each: cost for each, cost in costs.items() if _is_safe(word, cost, _LONG)}
        likely = {each: cost for each, cost in others.items() if cost <= edits.DOUBLING}
        if (meant := self._unlisted(typed, likely)) or others == likely or not self._wide_searches:
            return meant
        self._wide_searches -= 1
        return self._unlisted(typed, others)

    def _unlisted(self, typed: str, costs: dict[str, float]) -> str | None:
        """Jargon, or a word of a language without a dictionary. Only the text tells a word from its stem."""
        for each in sorted(self._held(list(costs)), key=lambda each: (costs[each], each))[:_SAMPLE]:
            if self._written(each) and not (
                self._is_another_name(each, typed, costs[each]) or self._is_another_word(each, typed.lower())
            ):
                return each
        return None

    def _real(self, costs: dict[str, float]) -> dict[str, float]:
        """The spellings that are words, with how likely each is."""
        counts = {each: self._count(each) for each in costs}
        return {each: math.log10(count) / 2 - costs[each] for each, count in counts.items() if count}

    def _held(self, spellings: list[str]) -> set[str]:
        of_spelling = {each: terms.of_plain_word(each) for each in spellings}
        held = self._scope.held(set(of_spelling.values()))
        return {each for each, term in of_spelling.items() if term in held}

    def _is_another_name(self, word: str, typed: str, cost: float | None) -> bool:
        """As "Marta" is for "marja". A name is always written with a capital, also inside a sentence."""
        written = [] if _is_safe(typed, cost, _LONG_NAME) else self._written(word)
        if not written or any(each[0].islower() for each in written):
            return False
        if self._language == "de" and self._count(word):
            # Its nouns look like names. Names are much the same in English, and nouns are not.
            return bool(dictionary.count(word, "en"))
        is_doubtful = typed.istitle() or (len(typed) < _SWAPPED and cost != edits.SWAP)
        return is_doubtful or not all(map(_starts_sentence, written))

    def _written(self, word: str) -> list[re.Match[str]]:
        """Where the latest entries with its term have this very word."""
        phrase = (terms.of_plain_word(word),)
        ids = list(map(text_index.entry_id, self._scope.holding([phrase], _SAMPLE)))
        holders = entries.by_row_ids(self._db, self._within.visibility, ids, whole=False)
        texts = {row: entry.content for row, entry in holders.items()}
        if long := [row for row, text in texts.items() if terms.is_long(text)]:
            for row, numbers in self._scope.passages_holding(phrase, long[:1]).items():
                texts[row] = entries.passage(self._db, self._within.visibility, holders[row], numbers[0])
        pattern = re.compile(rf"\b({word})\b", re.IGNORECASE)
        return [found for text in texts.values() for found in pattern.finditer(text)]


def _is_english(word: str) -> bool:
    """Also without its apostrophe: "dont" is no donut."""
    spellings = (word, f"{word[:-1]}'{word[-1]}", f"{word[:-2]}'{word[-2:]}")
    return any(dictionary.count(each, "en") for each in spellings)


def _is_plain(word: str) -> bool:
    """Whether it is one word of a script with capitals, and has none after its first letter."""
    shapes = [shape for _, shape in terms.words(word)]
    return word[1:].islower() and len(shapes) == 1 and set(shapes[0]) <= {"A", "a"}


def _is_safe(word: str, cost: float | None, length: int) -> bool:
    """Whether it is unlikely that this is another name or term, which only looks alike."""
    return len(word) >= (_SWAPPED if cost == edits.SWAP else length)


def _unaccented(word: str) -> str:
    return "".join(terms.folded(each) for each, _ in terms.words(word))


def _starts_sentence(word: re.Match[str]) -> bool:
    return bool(_SENTENCE_START.search(word.string[max(word.start(1) - 20, 0) : word.start(1)]))
