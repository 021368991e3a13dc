"""Cuts a text into the parts that each get a vector, so that a long one can be found by its end too."""

import math
import re
from collections.abc import Callable
from itertools import pairwise

# In characters: about 150 words.
WIDTH = 900
# Bounds the work for one message at about a second. Its words are all indexed whatever its length.
_MOST = 64
_NARROWEST = 40
# Best first: a paragraph's end, a line's, a sentence's, a word's.
_BREAKS = tuple(map(re.compile, (r"\n\s*\n", r"\n", r"[.!?]\s|[。！？]", r"\s")))

_Span = tuple[int, int]


def split(text: str, fits: Callable[[str], bool]) -> list[tuple[int, str]]:
    """Each part with its start. `fits` says whether the model can read all of a part."""
    spans = _thinned(_cut(text, (0, len(text)), math.ceil(len(text) / WIDTH)))
    spans = _thinned([each for span in spans for each in _fitting(text, span, fits)])
    return [(start, text[start:end]) for start, end in spans if text[start:end].strip()]


def _cut(text: str, span: _Span, count: int) -> list[_Span]:
    start, end = span
    width = (end - start) / max(count, 1)
    cuts = [_break_near(text, start + round(n * width), int(width / 4)) for n in range(1, count)]
    return list(pairwise([start, *cuts, end]))


def _break_near(text: str, at: int, reach: int) -> int:
    for pattern in _BREAKS:
        if ends := [found.end() for found in pattern.finditer(text, at - reach, at + reach)]:
            return min(ends, key=lambda end: abs(end - at))
    return at


def _fitting(text: str, span: _Span, fits: Callable[[str], bool]) -> list[_Span]:
    start, end = span
    if end - start <= _NARROWEST or fits(text[start:end]):
        return [span]
    return [each for half in _cut(text, span, 2) for each in _fitting(text, half, fits)]


def _thinned(spans: list[_Span]) -> list[_Span]:
    """Of too many: the first quarter and the last, and the rest evenly from between them."""
    if len(spans) <= _MOST:
        return spans
    edge, between = _MOST // 4, _MOST // 2
    middle = spans[edge:-edge]
    return [*spans[:edge], *(middle[n * len(middle) // between] for n in range(between)), *spans[-edge:]]
