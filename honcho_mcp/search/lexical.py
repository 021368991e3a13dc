"""Finds what answers a question by its words, best first. docs/search.md explains the signals."""

import heapq
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo

from honcho_mcp.journal import entries, text_index
from honcho_mcp.journal.database import Db, current_time
from honcho_mcp.journal.text_index import ASKS, BY_AGENT, FACT, TRAITS, entry_id
from honcho_mcp.journal.text_search import IndexReader, Phrase, Position
from honcho_mcp.model import Entry, Role, Within
from honcho_mcp.search import questions
from honcho_mcp.search.questions import Question, Source
from honcho_mcp.text import terms

# How many matches one search reads: this many, or this share of a larger scope.
_BUDGET = 16_000
_BUDGET_SHARE = 0.16
_MOST_CLUES = 24
_COMBINED = 200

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
    for clue in clues:
        if keys := scope.holding([clue], most):
            count: float = len(keys)
            if is_partial := count == most:
                count /= scope.share_since(text_index.entry_id(keys[-1]))
            rarity = math.log(1 + (max(scope.size - count, 0) + 0.5) / (count + 0.5))
            matches.append(Match(clue, set(keys), rarity, is_partial))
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


def top(scores: dict[int, float], count: int) -> list[int]:
    """The keys with the highest scores; of equals, the latest."""
    floor = heapq.nlargest(count, scores.values())[-1] if scores else 0
    leading = sorted([(score, key) for key, score in scores.items() if score >= floor], reverse=True)
    return [key for _, key in leading[:count]]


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


# Factors on an entry's score.
_AGENT = 0.6
_NAMED_SPEAKER = 2.0
_NAMED_PERIOD = 3.0
_FACT = 2.0
_QUESTION = 0.9
# Factors on a clue's weight.
_FRAGMENT = 0.5
_SPEAKERS_NAME = 0.2
# Shares of a message's score that go to the two turns before it and the two after, and to its session.
_TO_NEIGHBOURS = (0.2, 0.3, 0.3, 0.2)
_TO_NEIGHBOURS_OF_QUESTION = (0.2, 0.3, 0.6, 0.2)
_TO_SESSION = 0.5

# How many entries reach each step.
_SCORED = 200
_PLACED = 60
_SHARING = 30
# People tell of a day in the days after it.
_TOLD_WITHIN = 3 * 86_400
# Peers named after their role: "user table" names no speaker.
_ROLES = frozenset(terms.of_text("user owner assistant agent bot").split())


def find(db: Db, query: str, within: Within, limit: int, zone: tzinfo) -> list[Entry]:
    """Messages and facts that match, and the turns around them. Of a long message, only its best passage."""
    question = questions.parse(query, current_time(db), zone)
    if limit <= 0 or not question.clues:
        return []
    scope = IndexReader(db, within)
    if exact := questions.quotation(query, question):
        found = _load(db, within, _Search(scope, exact).ranked(limit))
        # A host that quotes its prompts may have recorded this very one.
        if any(entry.content.strip() != query.strip() for entry in found):
            return _narrowed(db, within, scope, exact, found)
    ids = (_of_period if question.is_only_a_period else _by_words)(scope, question, limit)
    return _narrowed(db, within, scope, question, _load(db, within, list(dict.fromkeys(ids))[:limit]))


def _narrowed(db: Db, within: Within, scope: IndexReader, asked: Question, hits: list[Entry]) -> list[Entry]:
    if long := {hit.id: hit for hit in hits if hit.kind == "message" and terms.is_long(hit.content)}:
        clues = asked.mentions or list(asked.clues)
        for each, number in best_passages(scope, clues, list(long)).items():
            long[each].content = entries.passage(db, within.visibility, long[each], number)
    return [hit for hit in hits if hit.content]


def _by_words(scope: IndexReader, question: Question, limit: int) -> list[int]:
    ids = _Search(scope, question).ranked(limit)
    if len(words := question.from_source("word")) == 1 and len(ids) < limit:
        # "What did Lee say?"
        ids += map(entry_id, scope.holding([(text_index.guest_term(words[0][0]),)], limit))
    return ids


def _of_period(scope: IndexReader, question: Question, limit: int) -> list[int]:
    """What was said then, and in up to half of the places what names that date."""
    then = [each for start, end in question.periods for each in scope.between(start, end, limit)]
    if question.is_one_thing and (question.mentions or not then):
        # "June" or "2024" may be no date at all.
        return _by_words(scope, question, limit) + then
    keys = [key for phrase in question.mentions for key in scope.holding([phrase], limit)]
    naming = list(dict.fromkeys(map(entry_id, keys)))
    return then[: limit - min(len(naming), limit // 2)] + naming + then


def similar(db: Db, text: str, within: Within, limit: int) -> list[Entry]:
    """Facts that `text` may outdate: those that share a third of the words of the shorter of the two."""
    words = questions.words_of(text)
    found = look_up(IndexReader(db, replace(within, kinds=("fact",))), [(word,) for word in words])
    scores = {key: total * BREVITY[key & TRAITS] for key, total in weights(found).items()}
    facts = _load(db, within, [entry_id(key) for key in top(scores, limit + _SHARING)])
    return [fact for fact in facts if _is_alike(fact, set(words))][:limit]


def _is_alike(fact: Entry, words: set[str]) -> bool:
    # Facts about one person may all begin with the name.
    subject = _ROLES.union(terms.of_name(fact.peer))
    old, new = set(questions.words_of(fact.content)) - subject, words - subject
    return 3 * len(old & new) >= max(min(len(old), len(new)), 1)


def _load(db: Db, within: Within, ids: list[int]) -> list[Entry]:
    """A search is not one snapshot, so what it found may have been forgotten or moved since."""
    found = entries.by_row_ids(db, within.visibility, ids, whole=False) if ids else {}
    return [entry for entry in filter(None, map(found.get, ids)) if within.admits(entry)]


class _Search:
    """Narrows the matches down in steps, and reads more about the entries that are left at each."""

    def __init__(self, scope: IndexReader, question: Question) -> None:
        self._scope = scope
        self._question = question
        self._periods = [(start, end + _TOLD_WITHIN) for start, end in question.periods]
        self._speakers: set[str] = set()
        self._agent = 1.0 if question.asks_what_agent_said else _AGENT
        self._matches = look_up(scope, list(question.clues))
        for match in self._matches:
            if question.clues[match.clue] in ("parts", "letter"):
                match.weight *= _FRAGMENT

    def ranked(self, limit: int) -> list[int]:
        """Entry ids, best first."""
        if not (keys := self._candidates(max(_SCORED, limit))):
            return []
        leading = keys[: max(_PLACED, limit)]
        complete(self._scope, self._matches, leading)
        places = self._scope.places([entry_id(key) for key in leading])
        self._notice_speakers({place.peer: place.role for place in places.values()})

        sums = weights(self._matches, among=set(keys))
        own = {key: total * BREVITY[key & TRAITS] for key, total in sums.items()}
        scores = self._shared(own, places)
        exact = {entry_id(key) for key in self._exact() & own.keys()}
        return sorted(scores, key=lambda each: (each in exact, scores[each], each), reverse=True)[:limit]

    def _candidates(self, count: int) -> list[int]:
        """The best keys, by all that is known without reading an entry."""
        exact = self._exact()
        among = exact.union(*self._holders("parts")) if exact and self._question.is_one_thing else None
        by_traits = [each * (self._agent if traits & BY_AGENT else 1) for traits, each in enumerate(BREVITY)]
        scores = {
            key: total * by_traits[key & TRAITS] * (_FACT if key >= FACT else 1)
            for key, total in weights(self._matches, among).items()
        }
        if scores and self._periods:
            most = reach(self._scope, 1)
            dated = {each for span in self._periods for each in self._scope.between(*span, most)}
            scores |= {key: score * _NAMED_PERIOD for key, score in scores.items() if entry_id(key) in dated}
        first = top({key: scores.pop(key) for key in exact}, count)
        return (first + top(scores, count))[:count]

    def _exact(self) -> set[int]:
        """What goes first whatever its score: a quoted phrase, or else all of a list of keywords."""
        if quoted := self._holders("quote"):
            return set.intersection(*quoted) or set.union(*quoted)
        words = self._holders("word")
        wanted = len(self._question.from_source("word"))
        is_complete = len(words) == wanted and (self._question.is_keywords or wanted == 1)
        return set.intersection(*words) if words and is_complete else set()

    def _holders(self, source: Source) -> list[set[int]]:
        return [match.keys for match in self._matches if self._question.clues[match.clue] == source]

    def _notice_speakers(self, roles: dict[str, Role]) -> None:
        """A name in the question says who spoke. In a message it mostly says who is spoken to."""
        asked = self._question.terms - _ROLES
        # Agents are named with everyday words: "my research" is not about Research Bot.
        as_names = asked & self._question.capitalised
        names = {peer: terms.of_name(peer)[:1] for peer in roles}
        for peer, name in names.items():
            if name and name[0] in (as_names if roles[peer] == "agent" else asked):
                self._speakers.add(peer)
        if self._speakers:
            self._agent = 1
        for match in self._matches:
            if any(list(match.clue) == names[peer] for peer in self._speakers):
                match.weight *= _SPEAKERS_NAME

    def _shared(self, own: dict[int, float], places: dict[int, Position]) -> dict[int, float]:
        """Final scores by id, after the best messages have shared theirs with the turns around them."""
        scores = defaultdict(float, {entry_id(key): own[key] * _weight_of_kind(key) for key in own})
        placed = {key: places[entry_id(key)] for key in own if key < FACT and entry_id(key) in places}
        best = top({key: own[key] * self._factor(place) for key, place in placed.items()}, _SHARING)

        if best and self._question.is_sentence and not (self._question.is_one_thing and self._exact()):
            around = self._scope.around([entry_id(key) for key in best])
            for key in best:
                shares = _TO_NEIGHBOURS_OF_QUESTION if key & ASKS else _TO_NEIGHBOURS
                for neighbour, share in zip(around.get(entry_id(key), ()), shares, strict=False):
                    if neighbour is not None:
                        scores[neighbour] += own[key] * share
            reached = {each for ids in around.values() for each in ids if each is not None}
            places = places | self._scope.places(reached - places.keys())

        sessions: defaultdict[tuple[int, str | None], float] = defaultdict(float)
        for key, place in placed.items():
            where = place.account_id, place.session
            sessions[where] = max(sessions[where], own[key] * _TO_SESSION)
        return {
            each: (scores[each] + sessions[place.account_id, place.session]) * self._factor(place)
            for each, place in places.items()
        }

    def _factor(self, place: Position) -> float:
        is_dated = any(start <= place.created_at < end for start, end in self._periods)
        voice = self._agent if place.role == "agent" and place.kind == "message" else 1
        speaker = _NAMED_SPEAKER if place.peer in self._speakers else voice
        return speaker * (_NAMED_PERIOD if is_dated else 1)


def _weight_of_kind(key: int) -> float:
    if key >= FACT:
        return _FACT
    return _QUESTION if key & ASKS else 1
