"""Fits sections of text into a budget of tokens."""

import re
from dataclasses import dataclass, field

_CHARACTERS_PER_TOKEN = 4
# CJK and emoji: about a token each.
# From U+1100 to U+11FF, and from U+2E80 on. Written as what it is not, it compiles ten times sooner.
_DENSE = re.compile("[^\x00-\u10ff\u1200-\u2e7f]")
_SHORTEST_USEFUL_CUT = 80


def cost(text: str) -> int:
    """In quarters of a token."""
    dense = 0 if text.isascii() else len(_DENSE.findall(text))
    return len(text) + (_CHARACTERS_PER_TOKEN - 1) * dense


def tokens_in(text: str) -> int:
    return -(-cost(text) // _CHARACTERS_PER_TOKEN)


def room_for(tokens: int) -> int:
    return tokens * _CHARACTERS_PER_TOKEN


def shorten(text: str, room: int) -> str:
    if cost(text) <= room:
        return text
    cut = text[: max(room - 1, 0)]
    while cut and (excess := cost(cut) + 1 - room) > 0:
        cut = cut[: -max(excess // _CHARACTERS_PER_TOKEN, 1)]
    return cut + "…"


@dataclass
class Section:
    """Lines in order of worth. `share` is how much of the room it may take before others have had any."""

    noun: str
    heading: str
    lines: list[str]
    share: float
    # How many more there are than `lines` holds.
    beyond: int = 0
    kept: list[str] = field(default_factory=list)
    shortened: bool = False

    @property
    def left_out(self) -> int:
        return len(self.lines) - len(self.kept) + self.beyond

    def take(self, room: int, *, may_shorten: bool) -> int:
        """Keeps as many further lines as fit, and returns the room used."""
        used = 0
        for line in self.lines[len(self.kept) :]:
            overhead = 1 if self.kept or not self.heading else cost(self.heading) + 2
            free = room - used - overhead
            if cost(line) > free:
                if self.kept or not may_shorten or free < _SHORTEST_USEFUL_CUT:
                    break
                line, self.shortened = shorten(line, free), True
            self.kept.append(line)
            used += cost(line) + overhead
        return used


def fit(first: list[Section], then: list[Section], room: int) -> None:
    """`first` take all they need. `then` get their shares of the rest, and then what is left, in order."""
    for section in first:
        room -= section.take(room, may_shorten=True)
    shared = room
    for section in then:
        room -= section.take(min(room, int(shared * section.share)), may_shorten=True)
    for section in then:
        room -= section.take(room, may_shorten=True)
