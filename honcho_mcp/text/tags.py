"""Finds pairs of tags in a text that is not XML, and the code that may quote them."""

import re
from collections import defaultdict
from collections.abc import Container
from functools import cached_property
from typing import NamedTuple

from honcho_mcp.text.spans import Span, holding, pieces_around

# Patterns are compiled on first use, since most messages need none.
_TAG = r"<(/?)([A-Za-z_-]{4,40})(\s[^<>]*+(?<!/))?>"
_CODE = r"(?s)```.*?```|~~~.*?~~~|(?<!\w)`[^`\n]+`"
_OTHER_MARKUP = r"(?i)\A(?:```|~~~) ?(?:xml|html|[jt]sx|vue|svg)\b|</(?!private\b)[a-z][\w:.-]*+>"

# A tag with its name in lower case.
Tag = tuple[str, re.Match[str]]


class Block(NamedTuple):
    name: str
    opening: re.Match[str]
    closing: re.Match[str]

    @property
    def span(self) -> Span:
        return self.opening.start(), self.closing.end()

    @property
    def inside(self) -> Span:
        return self.opening.end(), self.closing.start()


class Code:
    """The code fences and inline code of a text, found only if someone asks."""

    def __init__(self, text: str) -> None:
        self._text = text

    def around(self, start: int, end: int) -> Span | None:
        """The one piece of code that holds all of this. A stray backtick then takes in no real block."""
        span = holding(self._spans, start)
        return span if span and end <= span[1] else None

    def is_just(self, start: int, end: int) -> bool:
        """Whether this is all that a piece of inline code holds."""
        return self.around(start, end) == (start - 1, end + 1)

    @cached_property
    def _spans(self) -> list[Span]:
        return [found.span() for found in re.finditer(_CODE, self._text)]

    @cached_property
    def markup(self) -> set[Span]:
        return {span for span in self._spans if re.search(_OTHER_MARKUP, self._text[slice(*span)])}


def named(text: str, names: Container[str], code: Code) -> list[Tag]:
    """The tags of these names, less those that are quoted."""
    tags = [(tag[2].lower(), tag) for tag in re.finditer(_TAG, text)]
    return [(name, tag) for name, tag in tags if name in names and not code.is_just(*tag.span())]


def pair(tags: list[Tag]) -> tuple[list[Block], defaultdict[str, list[re.Match[str]]]]:
    """The blocks in the order that they open, and by name the tags that are never closed.

    A closing tag ends the nearest open one of its name. Any other tag on its own is only a mention.
    """
    blocks = []
    opened: defaultdict[str, list[re.Match[str]]] = defaultdict(list)
    for name, tag in tags:
        if not tag[1]:
            opened[name].append(tag)
        elif opened[name]:
            blocks.append(Block(name, opened[name].pop(), tag))
    blocks.sort(key=lambda block: block.opening.start())
    return blocks, opened


def without(text: str, spans: list[Span]) -> str:
    """The text less these merged spans, and less the space that they leave at either end."""
    pieces = pieces_around(text, spans)
    text = "".join(pieces)
    if not pieces[0].strip():
        # The first line that stays keeps its indentation.
        gap = text[: len(text) - len(text.lstrip())]
        text = text[gap.rfind("\n") + 1 or len(gap) :]
    return text if pieces[-1].strip() else text.rstrip()
