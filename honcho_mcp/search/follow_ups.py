"""Tells whether a message goes on about the same thing as the turn next to it, though it does not name it."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from honcho_mcp.search import exact, questions, semantic
from honcho_mcp.search.embedder import Embedder
from honcho_mcp.text import stop_words, terms

if TYPE_CHECKING:
    from honcho_mcp.journal.vectors import Array

_SAMPLE = 1_000
_SHORT_WORDS = 8
# Of two turns. About one pair of unrelated turns in ten is close, and half are far.
_CLOSE, _NEAR, _FAR = 0.45, 0.3, 0.1
# Most people have one of each, so the word alone can stand for a name.
_ONE_OF_A_KIND = (
    "ex|husband|wife|partner|boyfriend|girlfriend|fianc[eé]e?|m[ou]m|mother|dad|father|boss|landlord"
)
_PEOPLE = (
    f"{_ONE_OF_A_KIND}|brother|sister|son|daughter|kid|child|baby|aunt|uncle|cousin|niece|nephew|grand(?:ma|pa|"
    "mother|father|son|daughter)|friend|mate|flatmate|roommate|neighbou?r|colleague|coworker|manager|client|"
    "teacher|coach|doctor|dentist|therapist|lawyer|vet|plumber|mechanic|guy|man|woman|dog|puppy|cat|kitten"
)
_PERSON = re.compile(rf"\b({_PEOPLE})s?\b", re.IGNORECASE)
_PRONOUN_WORDS = {
    "en": "he|him|his|himself|hes|she|her|hers|herself|shes",
    "de": "er|ihn|ihm|seine[mnrs]?|sie|ihr|ihre[mnrs]?",
    "fr": "il(?! (y|fait|faut))|lui|elle",
    "es": "él|ella|le",
    "it": "lui|lei",
    "pt": "d?el[ea]",
    "nl": "hij|hem|zij|haar",
    "sv": "han|hans|honom|hon|henne|hennes",
}
_PRONOUNS = {language: re.compile(rf"\b({words})\b", re.I) for language, words in _PRONOUN_WORDS.items()}
_ANY_PRONOUN = re.compile(rf"\b({'|'.join(_PRONOUN_WORDS.values())})\b", re.I)
_NEW_SUBJECT = re.compile(
    r"\b(anyway|unrelated|by the way|btw|moving on|(different|separate|other|another|new) "
    r"(topic|subject|question|note|thing|matter)|change of (topic|subject)|something else)\b",
    re.IGNORECASE,
)
_LEANS_BACK = re.compile(r"\W*(and|but|so|because|it|that|they|their|then|why|what if)\b", re.IGNORECASE)
_POINTS_BACK = re.compile(r"\b(it|that|this|those|them|again|afterwards|since then)\b", re.IGNORECASE)
_REQUEST = re.compile(
    r"\?|^\W*(please|what|which|how|when|where|who|can you|could you|give|tell|show|find|write|draft"
    r"|make|help|remind|add|book|plan|list|explain|translate|recommend|suggest|i need|i want)\b",
    re.IGNORECASE,
)
_INTRODUCTION = re.compile(r"\W*(my|our) \w+ (\w+ )?(is|are|has|needs)\b", re.IGNORECASE)
_NOT_A_PERSON = re.compile(r"\b(?i:in|on|at|to|from|since|last|next|this|the) [A-Z]\w*|\b[A-Z][a-z]+day\b")
_OPENING_NAME = re.compile(
    r"(?:^|[.!?] )([A-Z][a-z]+) (?:is|was|has|had|and|said|says|told|wants|came|gave|got|went|took|\w+ed)\b"
)


@dataclass(frozen=True)
class Spoken:
    """A person's message and the reply, each cut to its start."""

    said: str
    reply: str

    @classmethod
    def of(cls, said: str, reply: str = "") -> "Spoken":
        return cls(said[:_SAMPLE], reply[:_SAMPLE])

    @property
    def text(self) -> str:
        return f"{self.said} {self.reply}"


@dataclass(frozen=True)
class Subject:
    """A topic, by the terms of the words that name it."""

    names: frozenset[str]
    model: Embedder | None
    # A turn is compared with the one before it and the one after.
    _vectors: dict[str, "Array"] = field(default_factory=dict, init=False, compare=False)

    def says_he_or_she(self, turn: Spoken) -> bool:
        """Before it has brought up anyone else."""
        if not has_pronoun(turn.said):
            return False
        pronoun = _PRONOUNS.get(stop_words.language_of(turn.said) or "en", _PRONOUNS["en"]).search(turn.said)
        return pronoun is not None and not self.has_someone_else(turn.said[: pronoun.end()])

    def has_someone_else(self, text: str) -> bool:
        # A name does not count as one where it is a text's only word.
        names = exact.names_in(_NOT_A_PERSON.sub("", text) + " said") | set(_OPENING_NAME.findall(text))
        people = {*(names - stop_words.of_text(text)), *_PERSON.findall(text)}
        return any(terms.of_text(person) not in self.names for person in people)

    def goes_on(self, earlier: Spoken, later: Spoken, *, is_presumed: bool) -> bool:
        """With `is_presumed`, whatever does not show a subject of its own does."""
        said = later.said
        if _NEW_SUBJECT.search(said):
            return False
        is_all_grammar = stop_words.of_text(said).issuperset(word for word, _ in terms.words(said))
        if is_all_grammar or questions.is_small_talk(said) or _LEANS_BACK.match(said):
            return True
        if _share_words(earlier, later):
            return True
        closeness = self._closeness(earlier, later)
        if (closeness or 0) >= _CLOSE:
            return True
        if _REQUEST.search(said) or _INTRODUCTION.match(said) or (closeness is not None and closeness < _FAR):
            return False
        is_short, answers = len(said.split()) <= _SHORT_WORDS, earlier.reply.rstrip().endswith("?")
        is_near = closeness is not None and closeness >= _NEAR
        return (
            is_presumed or (is_short and answers) or bool((is_short or is_near) and _POINTS_BACK.search(said))
        )

    def leads_up(self, earlier: Spoken, later: Spoken) -> bool:
        if _NEW_SUBJECT.search(later.said):
            return False
        return _share_words(earlier, later) and (self._closeness(earlier, later) or _CLOSE) >= _CLOSE

    def _closeness(self, one: Spoken, other: Spoken) -> float | None:
        if self.model is None or not all(semantic.knows(self.model, turn.text) for turn in (one, other)):
            return None
        for text in {one.text, other.text} - self._vectors.keys():
            [self._vectors[text]] = self.model.embed([text])
        return semantic.closeness(self.model, float(self._vectors[one.text] @ self._vectors[other.text]))


def has_pronoun(text: str) -> bool:
    """Of any language, which is quicker than telling the text's."""
    return _ANY_PRONOUN.search(text) is not None


def _share_words(earlier: Spoken, later: Spoken) -> bool:
    own = set(questions.words_of(later.said))
    shared = own.intersection(terms.of_text(earlier.text).split())
    return len(shared) > 1 or 0 < len(own) <= 3 * len(shared)


def other_names(topic: str, text: str) -> set[str]:
    """Where the text says "my ex, Tom" or "Tom is her ex": "Tom" for the topic "ex", and "ex" for "Tom"."""
    role, name, owner = (
        rf"(?P<role>(?i:{_PEOPLE}))(?:-\w+)?",
        r"(?P<name>[A-Z][a-z]+)",
        r"(?i:my|her|his|\w+['’]s)",
    )
    patterns = (
        rf"\b{role}(?:['’]s name)?,? (?:is |was )?(?:called |named |\()?{name}\b",
        rf"\b{name},? (?:is |was |\()?(?:the )?{owner} {role}\b",
    )
    asked, found = set(terms.of_text(topic).split()), set()
    for pair in (match for pattern in patterns for match in re.finditer(pattern, text)):
        if stop_words.of_text(pair["name"].lower()):
            continue
        if terms.of_text(pair["role"]) in asked:
            found.add(pair["name"])
        elif terms.of_text(pair["name"]) in asked and re.fullmatch(_ONE_OF_A_KIND, pair["role"].lower()):
            found.add(pair["role"].lower())
    return {each for each in found if terms.of_text(each) not in asked}
