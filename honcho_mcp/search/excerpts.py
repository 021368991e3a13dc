"""Cuts a long text down to the part that a query matched."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from honcho_mcp.search import parts, questions
from honcho_mcp.text import terms

# Stretches between spaces and punctuation, short enough to place a match in minified or unspaced text.
_PIECE = re.compile(r"""[^\s!"$%&()*,\-./:;<=>?@\[\\\]^`{|}~、。，！？：；]+""")
_MOST_PER_TERM = 2_000
_LONGEST_WORD = 20
# A shorter text is shown whole nearly everywhere.
_SHORT = 400
_SENTENCES = 250


class _Hit(NamedTuple):
    start: int
    end: int
    term: str


def excerpt(text: str, query: str, width: int) -> str:
    """At most `width` characters, with … where cut. The start of the text when nothing matches."""
    if len(text) <= width:
        return text
    if width < 3:
        return "…"[: max(width, 0)]
    room = width - 2
    wanted = {term for clue in questions.clues_of(query) for term in clue}
    first, last = _densest(_hits(text, wanted) if wanted else [], room)
    # What follows a match tends to say more than what leads up to it.
    start = min(first - max(room - (last - first), 0) // 3, len(text) - width + 1)
    if start <= 1:
        start, end = 0, width - 1
    else:
        end = len(text) if start + width - 1 >= len(text) else start + room
        start = text.find(" ", start - 1, min(first, start + _LONGEST_WORD)) + 1 or start
    if end < len(text) and (space := text.rfind(" ", max(last, end - _LONGEST_WORD), end + 1)) > start:
        end = space
    before, after = "…" if start > 0 else "", "…" if end < len(text) else ""
    return before + text[start:end] + after


def is_long(text: str) -> bool:
    return len(text) > _SHORT


def from_closest(text: str, closeness: Callable[[list[str]], list[float]]) -> str:
    """The text from the few sentences of its first part that come closest to a query."""
    pieces = parts.split(text[: parts.WIDTH + 1], lambda piece: len(piece) <= _SENTENCES)
    scores = closeness([piece for _, piece in pieces])
    start = pieces[scores.index(max(scores))][0] if pieces else 0
    return "…" * (start > 0) + text[start:]


def _hits(text: str, wanted: set[str]) -> list[_Hit]:
    pieces = set(_PIECE.findall(text))
    held = {piece: found for piece in pieces if (found := wanted.intersection(terms.of_text(piece).split()))}
    hits: list[_Hit] = []
    seen: Counter[str] = Counter()
    for piece in _PIECE.finditer(text) if held else ():
        for term in held.get(piece[0], ()):
            seen[term] += 1
            if seen[term] <= _MOST_PER_TERM:
                start, end = piece.span()
                if end - start > _LONGEST_WORD and (offset := piece[0].lower().find(term)) >= 0:
                    start, end = start + offset, start + offset + len(term)
                hits.append(_Hit(start, end, term))
    return sorted(hits)


def _densest(hits: list[_Hit], room: int) -> tuple[int, int]:
    """The tightest stretch that fits and has the most distinct terms. Those rare in this text count more."""
    worth = {term: 100 + 100 // count for term, count in Counter(hit.term for hit in hits).items()}
    inside: Counter[str] = Counter()
    best, stretch = (0, 0), (0, 0)
    left = total = 0
    for right, hit in enumerate(hits):
        if not inside[hit.term]:
            total += worth[hit.term]
        inside[hit.term] += 1
        while left < right and (hit.end - hits[left].start > room or inside[hits[left].term] > 1):
            inside[hits[left].term] -= 1
            if not inside[hits[left].term]:
                total -= worth[hits[left].term]
            left += 1
        if (merit := (total, hits[left].start - hit.end)) > best:
            best, stretch = merit, (hits[left].start, hit.end)
    return stretch
