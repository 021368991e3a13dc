"""A long message is indexed in passages too, so that a search reads only the one that it shows."""

import re

# A text of up to this many characters is read whole.
LONGEST_WHOLE = 8_000
_STEP = 4_000
# Passages overlap by more than the longest phrase, and end with a whole word.
_OVERLAP = 400
_LONGEST_WORD = 64
_REST_OF_WORD = re.compile(rf"\w{{0,{_LONGEST_WORD}}}")
WIDTH = _STEP + _OVERLAP + _LONGEST_WORD


def is_long(text: str) -> bool:
    return len(text) > LONGEST_WHOLE


def start_of(number: int) -> int:
    """Passage `number` lies within the `WIDTH` characters from here."""
    return number * _STEP


def split(text: str) -> list[str]:
    def edge(offset: int) -> int:
        rest = _REST_OF_WORD.match(text, offset)
        return rest.end() if rest and offset else offset

    return [text[edge(start) : edge(start + _STEP + _OVERLAP)] for start in range(0, len(text), _STEP)]
