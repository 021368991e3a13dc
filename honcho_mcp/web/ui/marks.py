"""Shows which words of a hit the query matched."""

import re

from honcho_mcp.search import questions
from honcho_mcp.search.excerpts import excerpt
from honcho_mcp.text import terms

_WIDTH = 400
_WORDS = re.compile(r"(\w+)")


def marked_excerpt(query: str, text: str) -> list[tuple[str, bool]]:
    """The excerpt in pieces of plain text, each with whether it matched."""
    wanted = {term for clue in questions.clues_of(query) for term in clue}
    pieces = _WORDS.split(excerpt(text, query, _WIDTH))
    return [(piece, not wanted.isdisjoint(terms.of_text(piece).split())) for piece in pieces if piece]
