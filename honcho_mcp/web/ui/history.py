"""Sessions and their messages: reading, searching and forgetting."""

from functools import partial

from starlette.responses import Response

from honcho_mcp.config.errors import UserError
from honcho_mcp.memory import browsing, searching
from honcho_mcp.memory.forget import forgetting
from honcho_mcp.results.forgetting import describe
from honcho_mcp.results.refusals import explain
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.web.ui.marks import marked_excerpt
from honcho_mcp.web.ui.page_request import PageRequest

_HITS = 30


async def sessions(request: PageRequest) -> Response:
    page = await in_thread(
        browsing.sessions, request.scope, request.page_number, containing=request.field("q")
    )
    return request.show("sessions", page=page)


async def session(request: PageRequest) -> Response:
    name = request.field("name")
    around = await in_thread(browsing.entry, request.scope, request.field("at"))
    page = await in_thread(browsing.messages, request.scope, name, request.page_number, around=around)
    if not page.total:
        return request.problem(
            "No message of that session is kept here. It may have been forgotten.", status=404
        )
    return request.show("session", name=name, page=page)


async def message(request: PageRequest) -> Response:
    found = await in_thread(browsing.entry, request.scope, request.field("id"))
    if found is None or found.kind != "message":
        return request.problem("No such message is kept here. It may have been forgotten.", status=404)
    return request.show("message", message=found)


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
    return await in_thread(request.show, "search", found=found, marked=partial(marked_excerpt, found.query))


async def preview(request: PageRequest) -> Response:
    target, token = await forgetting.preview(request.caller, SessionHints(), request.field("id"))
    return request.show("forget", target=target, token=token)


async def forget(request: PageRequest) -> Response:
    gone = await forgetting.forget(
        request.caller, SessionHints(), request.field("id"), request.field("token")
    )
    name = request.field("session")
    remaining = await in_thread(browsing.messages, request.scope, name)
    return request.done(
        describe(gone, "page"),
        request.url("/session", name=name) if remaining.total else request.url("/sessions"),
    )
