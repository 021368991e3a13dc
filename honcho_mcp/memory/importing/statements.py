"""Splits an assistant's notes on a person into facts, so that each can be recalled and forgotten alone."""

import re
import textwrap
from collections.abc import Iterator

from honcho_mcp.config import limits

_FRONT_MATTER = re.compile(r"\A\s*---\r?\n.*?\n---\s*\n", re.DOTALL)
_HEADING = re.compile(r"(?m)^[ \t]*(?:#{1,6} .*|([*_]{1,2})[^*_\n.]{1,60}\1:?|[-*_]{3,})[ \t\r]*$")
_NEXT_ITEM = re.compile(r"(?m)^[ \t]*(?:(?:[-*+•]|\d{1,2}[.)]) +(?:\[[a-z]+\] )?|\r?$)")
# Not after a title or an initial, and not before a sentence that needs the one before it.
_NEXT_SENTENCE = re.compile(
    r"(?<=[a-z0-9)\]]{3}[.!?])(?<!Prof\.)\s+(?=[A-Z])(?!(?:He|His|She|Her|It|Its|Th(?:e|is|at|ese|ose|ey|eir))\b)"
)


def of(notes: str, subject: str | None) -> Iterator[str]:
    start = f"{subject[: limits.NAME_CHARACTERS]}: " if subject else ""
    for item in _NEXT_ITEM.split(_HEADING.sub("", _FRONT_MATTER.sub("", notes))):
        for sentence in _NEXT_SENTENCE.split(" ".join(item.split())):
            yield from (start + part for part in textwrap.wrap(sentence, limits.FACT_CHARACTERS - len(start)))
