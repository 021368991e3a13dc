"""Finds the facts that a new one may outdate."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice

from honcho_mcp.journal import entries, vectors
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.text_index import TRAITS, entry_id
from honcho_mcp.journal.text_search import IndexReader
from honcho_mcp.model import Entry, Within
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.search import embedder, exact, lexical, questions, semantic
from honcho_mcp.search.embedder import Embedder
from honcho_mcp.search.query import Query
from honcho_mcp.search.semantic import Meaning
from honcho_mcp.search.signals import ROLES, top
from honcho_mcp.text import terms

# The facts that are compared: by words in common, the nearest, and the newest that have no vector yet.
_BY_WORDS = 8
_NEAREST = 8
_NEWEST = 20
# How close two facts must be, by the words of the shorter: longer ones have more in common by chance.
_CLOSE = (0.6, 0.6, 0.6, 0.7, 0.8, 0.9)
# That much less will do if they share a third of their words.
_WITH_WORDS = 0.25
# More is needed if they share only these, or "Has a dog called Rex" would outdate "Is called Dana".
_NAMING, _ONLY_NAMING = set(terms.of_text("called named").split()), -0.15
# Of a search's hits: how many are checked for a newer one, by how much of their text, and how close it is.
_MAY_BE_OUTDATED = 4
_COMPARED = 300
_SAME_SUBJECT = 0.9
# A name goes with its preposition, or any two texts that are left ending in "in" would be close.
_WORD = re.compile(r"(?:\b(?:in|at|to|from|with|of|for|on) )?(\w+)(?:['’]s\b)?")
_SUBJECT = re.compile(
    r"^(?:(?:the )?(?:user|owner)|she|he|they|her|his|their|I|my)\b(?:['’]s\b)?", re.IGNORECASE
)


async def facts(scope: Scope, new: Entry) -> list[Entry]:
    """Those about the same person, closest first."""

    def run() -> list[Entry]:
        model = embedder.for_settings(scope.settings)
        meaning = semantic.meaning(model, _without(new.content, _subject(new) | _leading_name(new.content)))
        with scope.caller.journal.read() as db:
            found = candidates(db, scope.within, new, meaning)
            known = stored_closeness(db, meaning, found) if meaning else {}
        return alike(new, found, meaning.model if meaning else None, known)

    return await in_thread(run)


def newer_statements(
    db: Db, query: Query, best: Sequence[Entry], hits: Sequence[Entry]
) -> dict[str, list[Entry]]:
    """For the first of `best` that a person stated, by public id: the newest hit that is much like it."""
    stated = [hit for hit in hits if hit.role != "agent" and not hit.content.rstrip().endswith("?")]
    meaning, ids = query.meaning, [hit.id for hit in stated]
    cosines = vectors.cosines_among(db, meaning.model.identity, len(meaning.vector), ids) if meaning else {}

    words_of = cache(_words)

    def is_alike(old: Entry, new: Entry) -> bool:
        if meaning and (cosine := cosines.get(old.id, {}).get(new.id)) is not None:
            return meaning.closeness(cosine) >= _SAME_SUBJECT
        return 2 * _share(words_of(old.content[:_COMPARED]), words_of(new.content[:_COMPARED])) >= 1

    found = {}
    for old in [each for each in best if each in stated][:_MAY_BE_OUTDATED]:
        later = [
            new
            for new in stated
            if new.created_at > old.created_at and (new.role, new.peer) == (old.role, old.peer)
        ]
        later.sort(key=lambda new: -new.created_at)
        found[old.public_id] = list(islice((new for new in later if is_alike(old, new)), 1))
    return found


def candidates(db: Db, within: Within, new: Entry, meaning: Meaning | None) -> list[Entry]:
    within = replace(within, kinds=("fact",))
    words = [(word,) for word in questions.words_of(new.content) if word not in _subject(new)]
    weights = lexical.weights(lexical.look_up(IndexReader(db, within), words))
    scores = {key: total * lexical.BREVITY[key & TRAITS] for key, total in weights.items()}
    ids = list(map(entry_id, top(scores, _BY_WORDS + 1)))
    if meaning:
        model, newest = meaning.model.identity, [fact.id for fact in entries.newest(db, within, _NEWEST)]
        embedded = vectors.similarities(db, model, meaning.vector, newest)
        ids += [each.entry_id for each in vectors.nearest(db, within, model, meaning.vector, _NEAREST)]
        ids += [each for each in newest if each not in embedded]
    return [
        fact
        for fact in entries.admitted(db, within, list(dict.fromkeys(ids)))
        if fact.digest != new.digest
        and fact.role == new.role
        and (new.role == "user" or fact.peer == new.peer)
    ]


def stored_closeness(db: Db, meaning: Meaning, found: list[Entry]) -> dict[tuple[str, str], float]:
    """By the two texts. It saves a run of the model for each fact that has no name to cut."""
    near = vectors.similarities(db, meaning.model.identity, meaning.vector, [fact.id for fact in found])
    return {
        (meaning.text, it.content): meaning.closeness(near[it.id].cosine) for it in found if it.id in near
    }


def alike(
    new: Entry, found: list[Entry], model: Embedder | None, known: Mapping[tuple[str, str], float] = {}
) -> list[Entry]:
    """Names that both have are cut first: to a model, any two facts about Ana are close."""
    meanings: dict[str, Meaning | None] = {}
    scores = {}
    for place, old in enumerate(found):
        names = _subject(new) | _subject(old) | (_names(new.content) & _names(old.content))
        if not all(leading := (_leading_name(new.content), _leading_name(old.content))):
            # One calls the person by name, and the other "the user" or nothing.
            names = names.union(*leading)
        ours, theirs = _without(new.content, names), _without(old.content, names)
        if ours not in meanings:
            meanings[ours] = semantic.meaning(model, ours)
        shared = _share(_words(ours), _words(theirs))
        if (meaning := meanings[ours]) and semantic.knows(meaning.model, old.content):
            closeness = known.get((ours, theirs)) or meaning.closeness_of([theirs])[0]
            length = min(len(questions.words_of(ours)), len(questions.words_of(theirs)), len(_CLOSE) - 1)
            common = _words(ours) & _words(theirs)
            ease = _ONLY_NAMING if common and common <= _NAMING else _WITH_WORDS * (3 * shared >= 1)
            if closeness >= _CLOSE[length] - ease:
                scores[place] = closeness
        elif 3 * shared >= 1:
            scores[place] = shared
    return [found[place] for place in sorted(scores, key=lambda place: -scores[place])]


def _subject(fact: Entry) -> set[str]:
    return set(ROLES.union(terms.of_name(fact.peer)))


def _names(text: str) -> set[str]:
    return set(terms.of_text(" ".join(exact.names_in(text))).split()) | _leading_name(text)


def _leading_name(text: str) -> set[str]:
    """The first word of "Ana lives in Porto" or "Tess is 41", but not of "Lives in Porto"."""
    words = [word for word, _ in terms.words(text)[:2]]
    if len(words) < 2 or not words[0].istitle() or _SUBJECT.match(text):
        return set()
    is_verb = words[0].endswith(("s", "ed")) and not words[1].endswith(("s", "ed"))
    return set() if is_verb else set(terms.of_text(words[0]).split())


def _without(text: str, names: set[str]) -> str:
    def unless_name(word: re.Match[str]) -> str:
        return "" if terms.of_text(word[1]).partition(" ")[0] in names else word[0]

    return _WORD.sub(unless_name, _SUBJECT.sub("", text)).strip()


def _words(text: str) -> set[str]:
    return set(questions.words_of(text))


def _share(first: set[str], second: set[str]) -> float:
    """Of the smaller of the two."""
    return len(first & second) / max(min(len(first), len(second)), 1)
