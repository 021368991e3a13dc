"""Finds a query's words that must match as they are: to a model, ERR_4012 means what ERR_4021 does."""

import re

from honcho_mcp.search import questions, semantic
from honcho_mcp.search.embedder import Embedder
from honcho_mcp.text import dictionary, stop_words, terms

# In a longer text, no single word is what is asked for.
_TYPED_CHARACTERS = 1_000
# Up to so many words, a query with an id is about that id.
LOOK_UP_WORDS = 6
_SENTENCE_END = re.compile(r"[.!?:]\s|\n")
_OWNER = re.compile(r"\b(\w+)['’]s\b")
# A long number, letters with digits, snake_case, camelCase, or a path or an address. Not "7pm" or "2nd".
_CODE = re.compile(r"\d{5}|[A-Za-z][-_#]?\d|\d[A-Za-z]+\d|\w_\w|[a-z][A-Z]|\w\w[.@]\w*[A-Za-z]\w|`.+`")


def terms_in(text: str, model: Embedder | None) -> frozenset[str]:
    """Of names, numbers, code, and words that the model can only spell."""
    if len(text) > _TYPED_CHARACTERS:
        return frozenset()
    found = {term for code in codes_in(text) for term in code}
    names = names_in(text) - {"User"}
    if model and questions.is_heading(text):
        doubtful = sorted(names.difference(_OWNER.findall(text)))[: 2 * LOOK_UP_WORDS]
        names -= {word for word in doubtful if semantic.is_common_word(model, word)}
    for word, shape in terms.words(text):
        is_number = shape.count("0") > 2
        if word in names or is_number or (model and semantic.only_spells(model, word)):
            found.add(terms.of_word(word, shape)[0])
    if model and not model.is_multilingual:
        # "priya", and "when is priya's birthday"
        for word in _OWNER.findall(text) + re.findall(r"^\W*(\w+)\W*$", text):
            if model.spelling(word).tokens > 1 and not dictionary.count(word.lower(), "en"):
                found.update(terms.of_text(word).split()[:1])
    return frozenset(found)


def codes_in(text: str) -> list[list[str]]:
    """The terms of the words of each id or piece of code, such as INV-2024-0042."""
    chunks = dict.fromkeys(text.split() if len(text) <= _TYPED_CHARACTERS else ())
    return [words for chunk in chunks if _CODE.search(chunk) and (words := questions.words_of(chunk))]


def names_in(text: str) -> set[str]:
    """Words with a capital that is not just the start of a sentence."""
    sample = text[:_TYPED_CHARACTERS]
    sentences = list(map(terms.words, _SENTENCE_END.split(sample)))
    if sum(map(len, sentences)) == 1:
        return {word for words in sentences for word, shape in words if shape[0] == "A"}
    # German gives every noun a capital.
    if sample.isupper() or stop_words.language_of(sample) == "de":
        return set()
    inner = {word for words in sentences for word, shape in words[1:] if shape[0] == "A"}
    owners = set(filter(str.istitle, _OWNER.findall(sample))) - {"Let"}
    return (inner | owners) - stop_words.of_text(sample)
