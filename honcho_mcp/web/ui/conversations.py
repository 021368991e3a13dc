"""Conversations, their messages, and what was recalled."""

from starlette.responses import Response

from honcho_mcp.memory import browsing
from honcho_mcp.memory.context.recall import last_recall
from honcho_mcp.memory.review import conversations, remains
from honcho_mcp.model import TOOL_LINE
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.text import ids
from honcho_mcp.web.ui.page_request import PageRequest, Routes


async def show_sessions(request: PageRequest) -> Response:
    scope, number = request.scope, request.page_number
    # Sessions are named after their assistant, place and day.
    typed = request.field("q")
    containing = typed and ids.name_id(typed)
    listed, has_older = await scope.read(lambda db: conversations.recent(db, scope, number, containing))
    if number > 1 and not listed:
        number = 1
        listed, has_older = await scope.read(lambda db: conversations.recent(db, scope, 1, containing))
    owed = await scope.read(lambda db: remains.owed(db, scope))
    return request.show("sessions", listed=listed, number=number, has_older=has_older, owed=owed)


async def show_session(request: PageRequest) -> Response:
    scope, name, at = request.scope, request.field("name"), request.field("at")
    read = await scope.read(lambda db: conversations.transcript(db, scope, name, request.page_number, at))
    if not (read.messages or read.hides_messages):
        return request.show("gone", status=404, is_known=False)
    # Only then, so that reading never waits for Honcho.
    left = None if read.messages else await remains.find(request.caller, read.titled.dialogue.session)
    return request.show("session", read=read, left=left, tool_line=TOOL_LINE)


async def show_message(request: PageRequest) -> Response:
    found = await in_thread(browsing.entry, request.scope, request.field("id"))
    if found is None or found.kind != "message":
        return request.show("gone", status=404, is_known=False)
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
