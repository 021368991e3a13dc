"""The first page: what assistants know about the person."""

from dataclasses import replace
from typing import Any

from starlette.responses import Response

from honcho_mcp.memory import pulling
from honcho_mcp.memory.profile import listing
from honcho_mcp.memory.status import Status, from_journal
from honcho_mcp.results.problems import Problem, problems
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.web.ui.page_request import PageRequest, Routes


async def show_overview(request: PageRequest, failed: str = "") -> Response:
    state, wrong = await state_of(request)
    profile = await in_thread(listing.profile, request.scope)
    page: dict[str, Any] = {"profile": profile, "state": state, "problems": wrong}
    return request.show("overview", status=400 if failed else 200, failed=failed, **page)


async def state_of(request: PageRequest) -> tuple[Status, list[Problem]]:
    """Waits for Honcho, briefly, only where it has never been copied and there is nothing else to show."""
    caller = request.caller
    state = await in_thread(from_journal, request.scope)
    if state.copy and state.copy.age_seconds is None and not (state.messages or state.facts):
        await pulling.pull(caller, caller.runtime.timings.news_wait)
        await request.locate()
        state = await in_thread(from_journal, request.scope)
    state = replace(state, damaged=await in_thread(caller.journal.is_damaged))
    return state, problems(request.scope, state)


ROUTES = Routes(pages={"/": show_overview, "/pins": show_overview})
