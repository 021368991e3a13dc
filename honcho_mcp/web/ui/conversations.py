"""Conversations, their messages, and what was recalled."""

from starlette.responses import Response

from honcho_mcp.memory import browsing
from honcho_mcp.memory.context.recall import last_recall
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.web.ui.page_request import PageRequest, Routes


async def show_sessions(request: PageRequest) -> Response:
    containing = request.field("q")
    page = await in_thread(browsing.sessions, request.scope, request.page_number, containing=containing)
    return request.show("sessions", page=page)


async def show_session(request: PageRequest) -> Response:
    name = request.field("name")
    around = await in_thread(browsing.entry, request.scope, request.field("at"))
    page = await in_thread(browsing.messages, request.scope, name, request.page_number, around=around)
    if not page.total:
        return request.problem("No message of that session is kept here. It may have been forgotten.", 404)
    summaries = await in_thread(browsing.summaries, request.scope, name)
    return request.show("session", name=name, page=page, summaries=summaries)


async def show_message(request: PageRequest) -> Response:
    found = await in_thread(browsing.entry, request.scope, request.field("id"))
    if found is None or found.kind != "message":
        return request.problem("No such message is kept here. It may have been forgotten.", 404)
    return request.show("message", message=found)


async def show_recall(request: PageRequest) -> Response:
    return request.show("recall", recall=await in_thread(last_recall, request.caller))


ROUTES = Routes(
    pages={
        "/sessions": show_sessions,
        "/session": show_session,
        "/message": show_message,
        "/recall": show_recall,
    }
)
