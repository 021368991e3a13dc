"""Reads a query: which words to look for, and how much each counts. Nothing in it is syntax but quotes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import tzinfo
from functools import lru_cache
from itertools import chain
from typing import Literal

from honcho_mcp.journal.text_search import Phrase
from honcho_mcp.search import periods
from honcho_mcp.search.periods import Period
from honcho_mcp.text import small_talk, stop_words, terms

# A longer query is a pasted text, whose quotation marks are not meant for us.
_TYPED_CHARACTERS = 1_000
_MOST_CHUNKS = 2_000
_LONGEST_CHUNK = 200
_MOST_CLUES = 128
_MOST_PHRASES = 4
_LONGEST_PHRASE = 40
_SENTENCE_WORDS = 3
_SHORT_QUOTATION_WORDS = 6

# Words about the act of recalling, which the message that is wanted does not hold.
_FRAMING = frozenset(
    terms.of_text("say tell mention talk discuss remember recall remind conversation").split()
)

_LETTERS = re.compile(r"(?<![\w'’])[^\W\d_]+")
_LOWER_IN_HEADINGS = {"a", "and", "for", "in", "of", "or", "the", "to"}

QUOTED = re.compile(r'["“„«「]([^"“”„«»「」]+)["”“»」]')
# Some hosts put quotes round a whole prompt, and a backslash before those inside it.
_WRAPPED = re.compile(r'["“„«「]((?:\\"|[^"“”„«»「」])+)["”“»」]')
# How a host's model speaks of the person: "the user's job", "Where does the user work?", not "user table".
THE_USER = re.compile(
    r"\b(?:(?:the )?user(['’]s)|(?:(?<=\bdoes )|(?<=\bdid )|(?<=\bis )|(?<=\bhas ))the user)\b",
    re.IGNORECASE,
)
_TO_THE_AGENT = re.compile(
    r"\b(?:did you|you (?:had |have )?(?:said|told|gave|wrote|mentioned|suggested|recommended|provided"
    r"|explained|listed|proposed)|your (?:answer|reply|advice|suggestion|recommendation)s?)\b",
    re.IGNORECASE,
)
_OUTCOME = re.compile(
    r"\b(?:decided?|decision|agreed?|cho(?:o?se|sen|ice)|pick(?:ed)?|settled?|conclu(?:ded?|sion)|verdict"
    r"|outcome|(?:end|wind|wound|ended) up|in the end|(?:go|went) (?:with|for)|land(?:ed)? on)\b",
    re.IGNORECASE,
)
# "What's my pet called?" is about the pet, and not about whatever else was called or has a name.
_NAMING = re.compile(
    r"(?:['’]s|s['’]) (names?)\b|\b(names?) of\b|^what\b.*\b(called|named)\W*$", re.IGNORECASE
)

# word:   a word as it was typed, or two neighbouring characters of an unspaced script
# parts:  an identifier's parts in a row, which a longer identifier may hold
# letter: one character of an unspaced script, which may or may not be a word there
# quote:  a quoted phrase
Source = Literal["word", "parts", "letter", "quote"]


@dataclass(frozen=True)
class Question:
    clues: Mapping[Phrase, Source]
    periods: list[Period]
    # The terms of the words that start with a capital.
    capitalised: set[str]
    # Nothing but words to look for: whatever holds them all is what was meant.
    is_keywords: bool
    # One word, or one run of an unspaced script: if anything holds it whole, nothing else is of interest.
    is_one_thing: bool
    # Long enough that a turn next to a match may answer it without using its words.
    is_sentence: bool
    is_only_a_period: bool
    # For such a question, the phrases by which a message from another time would name that period.
    mentions: list[Phrase]
    asks_what_agent_said: bool
    # The terms with which it asks how something was settled.
    outcome: set[str]
    # The terms with which it asks for something's name.
    naming: set[str]
    # The terms that only name a period.
    dates: set[str]

    def from_source(self, source: Source) -> list[Phrase]:
        return [clue for clue, its_source in self.clues.items() if its_source == source]

    @property
    def terms(self) -> set[str]:
        return {term for clue in self.clues for term in clue}


def parse(query: str, now: float, zone: tzinfo) -> Question:
    """Quotes round the whole query only put first what holds all of it. See `quotation` for more."""
    clues, query = clues_of(query), _unwrapped(query)
    gist = _gist(query)
    words, stops = terms.words(gist), stop_words.of_text(gist)
    named = periods.named_in(gist, now, zone)
    rest = named.rest
    is_only_a_period = bool(named.periods) and not _on_topic(terms.words(rest), stop_words.of_text(rest))
    return Question(
        clues,
        named.periods,
        capitalised={terms.of_word(word, shape)[0] for word, shape in words if shape[0] == "A"},
        is_keywords=is_typed(query) and not stops,
        is_one_thing=len(words) == 1 and not gist.rstrip().endswith(("?", "？")),
        is_sentence=sum(map(_count_words, words)) >= _SENTENCE_WORDS,
        is_only_a_period=is_only_a_period,
        mentions=list(filter(None, map(_phrase, named.mentions))) if is_only_a_period else [],
        asks_what_agent_said=_TO_THE_AGENT.search(gist) is not None,
        outcome=set(terms.of_text(" ".join(_OUTCOME.findall(gist))).split()),
        naming=set(terms.of_text(" ".join(chain(*_NAMING.findall(gist)))).split()),
        dates=set(words_of(gist)).difference(terms.of_text(named.rest).split()) if named.periods else set(),
    )


def quotation(query: str, question: Question) -> Question | None:
    """The narrower question that a short phrase in quotes asks: what holds that phrase, and nothing else."""
    found = QUOTED.fullmatch(query.strip())
    if not found or found[1].rstrip().endswith(("?", "？")):
        return None
    phrase = _phrase(found[1])
    if not phrase or sum(map(_count_words, terms.words(found[1]))) > _SHORT_QUOTATION_WORDS:
        return None
    clues: Mapping[Phrase, Source] = {phrase: "quote"} if len(phrase) > 1 else question.clues
    return replace(question, clues=clues, is_sentence=False, is_only_a_period=False)


@lru_cache(maxsize=4)
def clues_of(query: str) -> Mapping[Phrase, Source]:
    """Stop words count only inside quotes, or when there is nothing else."""
    gist = _gist(query)
    words, stops = terms.words(gist), stop_words.of_text(gist)
    telling = [(word, shape) for word, shape in words if word not in stops]
    clues: dict[Phrase, Source] = {}
    # "Where did they talk?" has no other word, and in "talk slides" it is not a framing.
    for word, shape in dict.fromkeys((stops and _on_topic(words, stops)) or telling or words):
        clues |= _clues_of_word(word, shape)
    clues = _most_promising(clues)

    if is_typed(query):
        quotes = QUOTED.findall(_unwrapped(query)) or QUOTED.findall(query)
        for quote in quotes[:_MOST_PHRASES] or ([] if telling else [query]):
            if phrase := _phrase(quote):
                clues[phrase] = "quote" if len(phrase) > 1 else "word"
    return clues


def is_typed(query: str) -> bool:
    return len(query) <= _TYPED_CHARACTERS


def is_heading(query: str) -> bool:
    """Whether every word has a capital, as in "Pets" or "Food and Drink", so that none marks a name."""
    words = _LETTERS.findall(query) if is_typed(query) else []
    lower = [word for word in words if not word[0].isupper()]
    return bool(words) and words[0] not in lower and set(lower) <= _LOWER_IN_HEADINGS


def is_small_talk(text: str) -> bool:
    """Whether a message asks and tells nothing worth a look-up: "ok, thanks!", but not "my cat?"."""
    return small_talk.is_all_of(text)


def _phrase(text: str) -> Phrase:
    return tuple(terms.of_text(text).split()[:_LONGEST_PHRASE])


def _unwrapped(query: str) -> str:
    found = _WRAPPED.fullmatch(query.strip())
    return found[1].replace('\\"', '"') if found else query


def _count_words(word: tuple[str, str]) -> float:
    """In an unspaced script, a word has about two characters."""
    return max(word[1].count("u") / 2, 1)


def words_of(text: str) -> list[str]:
    """The terms of the words that say something."""
    return [clue[0] for clue, source in clues_of(text).items() if source == "word"]


def _on_topic(words: list[tuple[str, str]], stops: set[str]) -> list[tuple[str, str]]:
    return [each for each in words if each[0] not in stops and terms.of_word(*each)[0] not in _FRAMING]


def _gist(query: str) -> str:
    """A query of bounded length: of a pasted text, its distinct words from both ends."""
    if is_typed(query):
        return query
    chunks = list(dict.fromkeys(query.split()))
    if len(chunks) > _MOST_CHUNKS:
        del chunks[_MOST_CHUNKS // 2 : -_MOST_CHUNKS // 2]
    short = " ".join(_both_ends(chunk, _LONGEST_CHUNK) for chunk in chunks)
    return _both_ends(short, 10 * _MOST_CHUNKS)


def _both_ends(text: str, size: int) -> str:
    return text if len(text) <= size else f"{text[: size // 2]} {text[-size // 2 :]}"


def _clues_of_word(word: str, shape: str) -> dict[Phrase, Source]:
    found = terms.of_word(word, shape)
    if shape[0] != "u":
        return {(found[0],): "word", tuple(found[1:]): "parts"} if len(found) > 1 else {(found[0],): "word"}
    if len(word) <= 2:
        return {(word,): "word"}
    return {
        (term,): "word" if len(term) == 2 else "letter"
        for term in found
        if term not in stop_words.CHINESE and (len(term) == 2 or _may_be_a_word(term))
    }


def _may_be_a_word(character: str) -> bool:
    """Han characters and Hangul syllables may; kana and Thai letters only spell."""
    return character >= "\u3400"


def _most_promising(clues: dict[Phrase, Source]) -> dict[Phrase, Source]:
    """The request is at the start or the end of a pasted text. In between, longer words tend to be rarer."""
    if len(clues) <= _MOST_CLUES:
        return clues
    ordered, edge = list(clues), _MOST_CLUES // 4
    middle = sorted(ordered[edge:-edge], key=lambda clue: -len(clue[0]))
    return {clue: clues[clue] for clue in ordered[:edge] + middle[: 2 * edge] + ordered[-edge:]}
