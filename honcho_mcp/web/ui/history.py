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
from honcho_mcp.web.ui.visit import Visit

_HITS = 30


async def sessions(visit: Visit) -> Response:
    page = await in_thread(browsing.sessions, visit.scope, visit.page_number, containing=visit.field("q"))
    return visit.show("sessions", page=page)


async def session(visit: Visit) -> Response:
    name = visit.field("name")
    around = await in_thread(browsing.entry, visit.scope, visit.field("at"))
    page = await in_thread(browsing.messages, visit.scope, name, visit.page_number, around=around)
    if not page.total:
        return visit.problem(
            "No message of that session is kept here. It may have been forgotten.", status=404
        )
    return visit.show("session", name=name, page=page)


async def message(visit: Visit) -> Response:
    found = await in_thread(browsing.entry, visit.scope, visit.field("id"))
    if found is None or found.kind != "message":
        return visit.problem("No such message is kept here. It may have been forgotten.", status=404)
    return visit.show("message", message=found)


async def search(visit: Visit) -> Response:
    if not (query := visit.field("q")):
        return visit.show("search", found=None)
    after, before = visit.field("after") or None, visit.field("before") or None
    asked = searching.Search(query, limit=_HITS, after=after, before=before)
    try:
        found = await searching.search(visit.caller, SessionHints(), asked)
    except UserError as error:
        return visit.show("search", error=explain(error, "page"), found=None)
    # In a thread, because finding the matches in long hits takes a while.
    return await in_thread(visit.show, "search", found=found, marked=partial(marked_excerpt, found.query))


async def preview(visit: Visit) -> Response:
    target, token = await forgetting.preview(visit.caller, SessionHints(), visit.field("id"))
    return visit.show("forget", target=target, token=token)


async def forget(visit: Visit) -> Response:
    gone = await forgetting.forget(visit.caller, SessionHints(), visit.field("id"), visit.field("token"))
    name = visit.field("session")
    remaining = await in_thread(browsing.messages, visit.scope, name)
    return visit.done(
        describe(gone, "page"),
        visit.url("/session", name=name) if remaining.total else visit.url("/sessions"),
    )
