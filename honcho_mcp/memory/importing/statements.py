"""Splits an assistant's notes on a person into facts, so that each can be recalled and forgotten alone."""

import re
import textwrap
from collections.abc import Iterator

from honcho_mcp.config import limits

_LABEL_CHARACTERS = 100
_FRONT_MATTER = re.compile(r"\A\s*---\r?\n.*?\n---\s*\n", re.DOTALL)
_HEADING = re.compile(r"(?m)^[ \t]*(#{1,6} .*|[*_]{1,2}[^*_\n.]{1,60}[*_]{1,2}:?|[-*_]{3,})[ \t\r]*$")
_NEXT_ITEM = re.compile(r"(?m)^[ \t]*(?:(?:[-*+•]|\d{1,2}[.)]) +(?:\[[a-z]+\] )?|\r?$)")
# Not after a title or an initial, and not before a sentence that needs the one before it.
_NEXT_SENTENCE = re.compile(
    r"(?<=[a-z0-9)\]]{3}[.!?])(?<!Prof\.)\s+(?=[A-Z])(?!(?:He|His|She|Her|It|Its|Th(?:e|is|at|ese|ose|ey|eir))\b)"
)


def of(notes: str, subject: str | None) -> Iterator[str]:
    parts = ["", *_HEADING.split(_FRONT_MATTER.sub("", notes))]
    for heading, section, following in zip(parts[::2], parts[1::2], [*parts[2::2], ""], strict=True):
        if not section.strip() and _is_only_stressed(heading, following):
            heading, section = "", heading.strip("*_")
        for item in _NEXT_ITEM.split(section):
            words = " ".join(item.split())
            # An item that is no sentence may need its heading, as "Olives" needs "Dislikes".
            topic = "" if words.endswith((".", "!", "?")) else heading.strip("#*_-: \t\r")
            start = "".join(f"{it[:_LABEL_CHARACTERS]}: " for it in (subject, topic) if it)
            for sentence in _NEXT_SENTENCE.split(words):
                yield from (start + it for it in textwrap.wrap(sentence, limits.FACT_CHARACTERS - len(start)))


def _is_only_stressed(line: str, following: str) -> bool:
    """For a bold or italic line with no text under it. A bold one may still head italic ones."""
    heads_italics = line[:2] in ("**", "__") and following[:1] in ("*", "_") and following[1] != following[0]
    return line[:1] in ("*", "_") and not heads_italics
