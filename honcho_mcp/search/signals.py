"""What ranks an entry beside its text: who said it, when, and next to what. docs/search.md explains them."""

import heapq
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from honcho_mcp.journal.text_index import ASKS, BY_AGENT, FACT, entry_id
from honcho_mcp.journal.text_search import IndexReader, Position
from honcho_mcp.model import Role
from honcho_mcp.search.questions import Question
from honcho_mcp.text import terms

# Factors on an entry's score.
_AGENT = 0.5
_NAMED_SPEAKER = 2.0
_NAMED_PERIOD = 3.0
_FACT = 2.0
_QUESTION = 0.9
# Shares of a message's score that go to the two messages before it and those after, and to its session.
_TO_NEIGHBOURS = (0.15, 0.4, 0.2, 0.2)
_TO_NEIGHBOURS_OF_QUESTION = (0.15, 0.4, 0.5, 0.2)
# A decision comes a few turns after the message that names its subject.
_TO_OUTCOME = (0.15, 0.4, *[0.5] * 7)
_TO_SESSION = 0.4
# How many messages share their score, and how many of them with a possible outcome.
_SHARING = 30
_FOLLOWED = 3
# People tell of a day in the days after it.
_TOLD_WITHIN = 3 * 86_400
# Peers named after their role: "user table" names no speaker.
ROLES = frozenset(terms.of_text("user owner assistant agent bot").split())


class Loan(NamedTuple):
    """The most that one match passed to a neighbour."""

    amount: float
    share: float
    lender: int


def named_speakers(roles: Mapping[str, Role], asked: set[str], capitalised: set[str]) -> dict[str, str]:
    """The peers that these terms name, each with its term."""
    names = {peer: name for peer in roles for name in terms.of_name(peer)[:1] if name in asked - ROLES}
    # Agents are named with everyday words: "my research" is not about Research Bot.
    return {peer: name for peer, name in names.items() if roles[peer] != "agent" or name in capitalised}


def top(scores: Mapping[int, float], count: int) -> list[int]:
    """The keys with the highest scores; of equals, the latest."""
    floor = heapq.nlargest(count, scores.values())[-1] if scores else 0
    leading = sorted([(score, key) for key, score in scores.items() if score >= floor], reverse=True)
    return [key for _, key in leading[:count]]


class Signals:
    def __init__(self, scope: IndexReader, question: Question) -> None:
        self._scope = scope
        self._question = question
        self._periods = [(start, end + _TOLD_WITHIN) for start, end in question.periods]
        self._agent = 1.0 if question.asks_what_agent_said else _AGENT
        self._places: dict[int, Position] = {}
        self.speakers: dict[str, str] = {}
        self.loans: dict[int, Loan] = {}

    def rough(self, own: dict[int, float], most: int) -> dict[int, float]:
        """Scores by key, from what is known without reading an entry. `most` bounds a period's entries."""
        dated = {each for span in self._periods for each in self._scope.between(*span, most)} if own else ()
        scores = {
            key: score * (_FACT if key >= FACT else self._agent if key & BY_AGENT else 1)
            for key, score in own.items()
        }
        if dated:
            scores |= {key: score * _NAMED_PERIOD for key, score in scores.items() if entry_id(key) in dated}
        return scores

    def place(self, keys: list[int]) -> None:
        """Reads where these entries stand, and so finds out whether the question names a speaker."""
        self._places |= self._scope.places({entry_id(key) for key in keys} - self._places.keys())
        roles = {place.peer: place.role for place in self._places.values()}
        self.speakers = named_speakers(roles, self._question.terms, self._question.capitalised)
        if self.speakers:
            self._agent = 1

    def final(self, own: dict[int, float], *, with_neighbours: bool) -> dict[int, float]:
        """Scores by id, after the best messages have shared theirs with the turns around them."""
        scores = defaultdict(float, {entry_id(key): own[key] * _weight_of_kind(key) for key in own})
        places = self._places
        placed = {key: places[entry_id(key)] for key in own if key < FACT and entry_id(key) in places}
        if placed and with_neighbours:
            best = top({key: own[key] * self._factor(place) for key, place in placed.items()}, _SHARING)
            followed = _FOLLOWED if self._question.outcome else 0
            self._lend(own, scores, best[:followed], _TO_OUTCOME, _TO_OUTCOME)
            self._lend(own, scores, best[followed:], _TO_NEIGHBOURS, _TO_NEIGHBOURS_OF_QUESTION)
            places = places | self._scope.places(self.loans.keys() - places.keys())

        sessions: defaultdict[tuple[int, str | None], float] = defaultdict(float)
        for key, place in placed.items():
            where = place.account_id, place.session
            sessions[where] = max(sessions[where], own[key] * _TO_SESSION)
        return {
            each: (scores[each] + sessions[place.account_id, place.session]) * self._factor(place)
            for each, place in places.items()
        }

    def _lend(
        self,
        own: dict[int, float],
        scores: defaultdict[int, float],
        keys: list[int],
        of_statement: tuple[float, ...],
        of_question: tuple[float, ...],
    ) -> None:
        around = self._scope.around(list(map(entry_id, keys)), len(of_statement) - 2) if keys else {}
        for key in keys:
            shares = of_question if key & ASKS else of_statement
            for neighbour, share in zip(around.get(entry_id(key), ()), shares, strict=False):
                if neighbour is not None:
                    loan = Loan(own[key] * share, share, entry_id(key))
                    scores[neighbour] += loan.amount
                    self.loans[neighbour] = max(loan, self.loans.get(neighbour, loan))

    def _factor(self, place: Position) -> float:
        is_dated = any(start <= place.created_at < end for start, end in self._periods)
        voice = self._agent if place.role == "agent" and place.kind == "message" else 1
        speaker = _NAMED_SPEAKER if place.peer in self.speakers else voice
        return speaker * (_NAMED_PERIOD if is_dated else 1)


def _weight_of_kind(key: int) -> float:
    if key >= FACT:
        return _FACT
    return _QUESTION if key & ASKS else 1
