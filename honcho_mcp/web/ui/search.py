"""The search page."""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import groupby

from starlette.responses import Response

from honcho_mcp.config.errors import UserError
from honcho_mcp.memory.review import conversations, matches, remains
from honcho_mcp.memory.review.paging import Paging
from honcho_mcp.model import Entry
from honcho_mcp.results.refusals import explain
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.search import questions
from honcho_mcp.search.excerpts import excerpt
from honcho_mcp.text import terms
from honcho_mcp.web.ui.page_request import PageRequest, Routes

_HITS = 30
_EXCERPT_WIDTH = 400
_WORDS = re.compile(r"(\w+)")


def sought(request: PageRequest) -> matches.Sought:
    return matches.Sought(*map(request.field, ("q", "after", "before")))


async def search(request: PageRequest) -> Response:
    if not request.field("q"):
        return request.show("search", found=None)
    try:
        found = await matches.find(request.caller, sought(request))
    except UserError as error:
        return request.show("search", error=explain(error, "page"), found=None)
    scope, paging = found.scope, Paging(request.page_number, len(found.sure), _HITS)
    hits, loose = found.sure[paging.skip : paging.end], found.loose if paging.number == paging.last else []
    # Ticks travel from page to page in the address.
    picks = set(request.fields("pick")).intersection(hit.public_id for hit in found.sure + found.loose)
    elsewhere = sorted(picks.difference(hit.public_id for hit in hits + loose))
    owed = await scope.read(lambda db: remains.owed(db, scope))
    page = {"found": found, "paging": paging, "hits": hits, "loose": loose, "owed": owed}
    return await show_entries(
        request, "search", found.query, hits + loose, picks=picks, elsewhere=elsewhere, **page
    )


async def show_entries(
    request: PageRequest, template: str, query: str, listed: Sequence[Entry], /, **context: object
) -> Response:
    """A page that gives the conversation of each listed message, and marks the query's words."""
    scope, wanted = request.scope, {term for clue in questions.clues_of(query) for term in clue}
    titled = await scope.read(lambda db: conversations.of_messages(db, scope, listed))
    is_wanted = cache(lambda word: not wanted.isdisjoint(terms.of_text(word).split()))
    context |= {"titled": titled, "marked": partial(_marked_excerpt, query, is_wanted)}
    # In a thread, because finding the matches in long hits takes a while.
    return await in_thread(lambda: request.show(template, error="", status=0, **context))


def _marked_excerpt(query: str, is_wanted: Callable[[str], bool], text: str) -> list[tuple[str, bool]]:
    """The excerpt in pieces of plain text, each with whether it matched."""
    pieces = _WORDS.split(excerpt(text, query, _EXCERPT_WIDTH))
    return [("".join(run), is_match) for is_match, run in groupby(pieces, is_wanted)]


ROUTES = Routes(pages={"/search": search})
