"""Forgetting, after a preview."""

from starlette.responses import Response

from honcho_mcp.memory import browsing
from honcho_mcp.memory.forget import forgetting
from honcho_mcp.results import rebuilding
from honcho_mcp.results.forgetting import describe
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.web.ui.page_request import PageRequest, Routes


async def preview(request: PageRequest) -> Response:
    shown = await forgetting.preview(request.caller, SessionHints(), forgetting.Wanted(request.field("id")))
    return _show_preview(request, shown)


def _show_preview(request: PageRequest, shown: forgetting.Preview) -> Response:
    said, has_choice = rebuilding.preview(shown.costs, "page"), bool(rebuilding.to_choose(shown.costs))
    return request.show("forget", shown=shown, rebuilding=said, has_choice=has_choice)


async def forget(request: PageRequest) -> Response:
    name = request.field("session")
    wanted = forgetting.Wanted(request.field("id"), rebuild=request.field("rebuild") == "yes")
    outcome = await forgetting.forget(request.caller, SessionHints(), wanted, request.field("token"))
    if isinstance(outcome, forgetting.Preview):
        return _show_preview(request, outcome)
    said = describe(outcome.parts, "page")
    remaining = await in_thread(browsing.messages, request.scope, name)
    return request.done(said, "/session", name=name) if remaining.total else request.done(said, "/sessions")


ROUTES = Routes(pages={"/forget": preview}, forms={"/forget": forget})
