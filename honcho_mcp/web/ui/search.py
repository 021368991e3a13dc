"""The search page."""

import re
from functools import partial

from starlette.responses import Response

from honcho_mcp.config.errors import UserError
from honcho_mcp.memory import searching
from honcho_mcp.results.refusals import explain
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.search import questions
from honcho_mcp.search.excerpts import excerpt
from honcho_mcp.text import terms
from honcho_mcp.web.ui.page_request import PageRequest, Routes

_HITS = 30
_EXCERPT_WIDTH = 400
_WORDS = re.compile(r"(\w+)")


async def search(request: PageRequest) -> Response:
    if not (query := request.field("q")):
        return request.show("search", found=None)
    after, before = request.field("after") or None, request.field("before") or None
    asked = searching.Search(query, limit=_HITS, after=after, before=before)
    try:
        found = await searching.search(request.caller, SessionHints(), asked)
    except UserError as error:
        return request.show("search", error=explain(error, "page"), found=None)
    # In a thread, because finding the matches in long hits takes a while.
    return await in_thread(request.show, "search", found=found, marked=partial(_marked_excerpt, found.query))


def _marked_excerpt(query: str, text: str) -> list[tuple[str, bool]]:
    """The excerpt in pieces of plain text, each with whether it matched."""
    wanted = {term for clue in questions.clues_of(query) for term in clue}
    pieces = _WORDS.split(excerpt(text, query, _EXCERPT_WIDTH))
    return [(piece, not wanted.isdisjoint(terms.of_text(piece).split())) for piece in pieces if piece]


ROUTES = Routes(pages={"/search": search})
