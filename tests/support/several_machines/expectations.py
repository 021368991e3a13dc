"""What each text must have become, going by what the tools answered and when.

Every text holds a marker, a word that is in no other, so that it can be looked for anywhere.
"""

import re
import threading
import time
from dataclasses import dataclass, field

_LETTERS = "bcdfghjkmnpqrvwz"
_MARKER = re.compile(rf"zq[{_LETTERS}]{{9}}")
# More than Honcho takes in one message.
_LONG_WORDS = 6000
_OPENING = "Lately "
_ROW_LABEL = re.compile(r"^\[[\w-]+\] .*?: ")


def markers_in(text):
    return _MARKER.findall(text)


def is_derived(text):
    """A deriver's stand-in quotes a text after some words of its own."""
    return text.find(_OPENING) > 0


@dataclass(eq=False)
class Said:
    kind: str
    text: str
    # The chat that it was said in. A forgotten session's successor is the same place.
    place: str | None
    # The message that it answers, or was taken from.
    source: "Said | None" = None
    session: str | None = None
    began: float = field(default_factory=time.monotonic)
    is_acknowledged: bool = False
    is_forgotten: bool = False
    # It crossed a deletion, so it may stay or go, but everywhere alike.
    is_in_doubt: bool = False

    @property
    def marker(self):
        return markers_in(self.text)[0]


class Expectations:
    def __init__(self):
        self._said = {}
        # When a session of each place was last forgotten.
        self._cleared_at = {}
        self._lock = threading.Lock()
        # The session and the text of each.
        self.deleted_derived = set()

    def new(self, chance, kind, place, source=None, *, is_long=False):
        first, last = ("zq" + "".join(chance.choices(_LETTERS, k=9)) for _ in range(2))
        ending = f"{' and on' * _LONG_WORDS} to {last}" if is_long else ""
        said = Said(kind, f"{_OPENING}{first} came up{ending}.", place, source)
        with self._lock:
            self._said[first] = said
        return said

    def every(self):
        with self._lock:
            return list(self._said.values())

    def named_in(self, text):
        """Not by a derived fact, which may go while its message stays."""
        rows = [markers_in(row) for row in text.splitlines() if not is_derived(_ROW_LABEL.sub("", row))]
        return [self._said[row[0]] for row in rows if row and row[0] in self._said]

    def clear(self, place):
        self._cleared_at[place] = time.monotonic()

    def fate(self, said):
        """One of "kept", "gone" and "either"."""
        of_source = self.fate(said.source) if said.source else "kept"
        if said.is_forgotten or (of_source == "gone" and said.kind == "fact"):
            return "gone"
        crossed = said.is_in_doubt or said.began <= self._cleared_at.get(said.place, 0)
        return "kept" if said.is_acknowledged and of_source == "kept" and not crossed else "either"
