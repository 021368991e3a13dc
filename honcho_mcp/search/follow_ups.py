"""Tells whether a message goes on about the same thing as the turn next to it, though it does not name it."""

import re
from collections.abc import Collection

from honcho_mcp.search import exact, questions
from honcho_mcp.text import stop_words, terms

_SAMPLE = 1_000
_SHORT_WORDS = 8
# Most people have one of each, so the word alone can stand for a name.
_ONE_OF_A_KIND = (
    "ex|husband|wife|partner|boyfriend|girlfriend|fianc[eé]e?|m[ou]m|mother|dad|father|boss|landlord"
)
_PEOPLE = (
    f"{_ONE_OF_A_KIND}|brother|sister|son|daughter|kid|child|baby|aunt|uncle|cousin|niece|nephew|grand(?:ma|pa|"
    "mother|father|son|daughter)|friend|mate|flatmate|roommate|neighbou?r|colleague|coworker|manager|client|"
    "teacher|coach|doctor|dentist|therapist|lawyer|vet|plumber|mechanic|guy|man|woman|dog|puppy|cat|kitten"
)
_PERSON = re.compile(rf"\b({_PEOPLE})\b", re.IGNORECASE)
_PRONOUNS = {
    language: re.compile(rf"\b({words})\b", re.IGNORECASE)
    for language, words in {
        "en": "he|him|his|himself|hes|she|her|hers|herself|shes",
        "de": "er|ihn|ihm|seine[mnrs]?|sie|ihr|ihre[mnrs]?",
        "fr": "il(?! (y|fait|faut))|lui|elle",
        "es": "él|ella|le",
        "it": "lui|lei",
        "pt": "d?el[ea]",
        "nl": "hij|hem|zij|haar",
        "sv": "han|hans|honom|hon|henne|hennes",
    }.items()
}
_NEW_SUBJECT = re.compile(
    r"\b(anyway|unrelated|by the way|btw|moving on|(different|separate|other|another|new) "
    r"(topic|subject|question|note|thing|matter)|change of (topic|subject)|something else)\b",
    re.IGNORECASE,
)
_LEANS_BACK = re.compile(r"\W*(and|but|so|because|it|that|they|their|then|why|what if)\b", re.IGNORECASE)
_NOT_A_PERSON = re.compile(r"\b(?i:in|on|at|to|from|since|last|next|this|the) [A-Z]\w*|\b[A-Z][a-z]+day\b")
_OPENING_NAME = re.compile(r"([A-Z][a-z]+) (is|was|has|had|and|said|says|told|wants|called|asked)\b")


def is_about_the_same_person(text: str, topic: Collection[str]) -> bool:
    """Whether it says "he" or "she" before it has brought up anyone else. `topic` has terms."""
    text = text[:_SAMPLE]
    pronoun = _PRONOUNS.get(stop_words.language_of(text) or "en", _PRONOUNS["en"]).search(text)
    return pronoun is not None and not brings_up_someone(text[: pronoun.end()], topic)


def brings_up_someone(text: str, topic: Collection[str]) -> bool:
    text = text[:_SAMPLE]
    opening = _OPENING_NAME.match(text)
    names = exact.names_in(_NOT_A_PERSON.sub("", text) + " said") | ({opening[1]} if opening else set())
    people = {*(names - stop_words.of_text(text)), *_PERSON.findall(text)}
    return any(terms.of_text(person) not in topic for person in people)


def goes_on(text: str, said: str, reply: str) -> bool:
    """Whether it takes up the turn next to it: by how it starts, by its words, or as a short answer."""
    text = text[:_SAMPLE]
    if _NEW_SUBJECT.search(text):
        return False
    own = set(questions.words_of(text))
    shared = own.intersection(terms.of_text(f"{said[:_SAMPLE]} {reply[:_SAMPLE]}").split())
    is_answer = reply.rstrip().endswith("?") and "?" not in text and len(text.split()) <= _SHORT_WORDS
    has_no_subject = questions.is_small_talk(text) or len(stop_words.of_text(text)) == len(
        set(terms.words(text))
    )
    takes_up_words = len(shared) > 1 or 0 < len(own) <= 3 * len(shared)
    return bool(_LEANS_BACK.match(text)) or is_answer or has_no_subject or takes_up_words


def is_beyond_these_rules(text: str) -> bool:
    """Many languages leave the pronoun out."""
    letters = [letter for letter in text[:_SAMPLE] if letter.isalpha()]
    is_latin = 2 * sum(map(str.isascii, letters)) >= len(letters)
    return not is_latin or stop_words.language_of(text[:_SAMPLE]) not in (None, "en")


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
