"""Facts and pins."""

from starlette.responses import Response

from honcho_mcp.config.errors import UserError
from honcho_mcp.memory import browsing, pins, searching
from honcho_mcp.memory.facts import remember
from honcho_mcp.memory.forget import forgetting
from honcho_mcp.results import changes as change_results
from honcho_mcp.results import lines
from honcho_mcp.results.forgetting import describe
from honcho_mcp.results.refusals import explain
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.web.ui.page_request import PageRequest, Routes


async def show_facts(request: PageRequest, error: str = "") -> Response:
    found = await searching.list_facts(request.caller, SessionHints(), page=request.page_number)
    card = await in_thread(browsing.card, request.scope) if request.page_number == 1 else []
    return request.show("facts", error=error, found=found, card=card)


async def add_fact(request: PageRequest) -> Response:
    try:
        saved = await remember(request.caller, SessionHints(), _text(request))
    except UserError as error:
        return await show_facts(request, explain(error, "page"))
    outcome = "Saved." if saved.saved.is_new else "That fact is known already."
    return request.done(lines.with_removals(outcome, saved.removals), "/facts")


async def delete_fact(request: PageRequest) -> Response:
    gone = await forgetting.delete_fact(request.caller, SessionHints(), request.field("id"))
    return request.done(describe(gone.parts, "page"), "/facts", page=request.field("page"))


async def show_pins(request: PageRequest, error: str = "") -> Response:
    _, found = await pins.listed(request.caller, SessionHints())
    return request.show("pins", error=error, pins=found)


async def add_pin(request: PageRequest) -> Response:
    try:
        pinned = await pins.add(request.caller, SessionHints(), _text(request))
    except UserError as error:
        return await show_pins(request, explain(error, "page"))
    return request.done(change_results.describe(pinned), "/pins")


async def delete_pin(request: PageRequest) -> Response:
    removed = await pins.remove(request.caller, SessionHints(), request.field("id"))
    return request.done(change_results.describe(removed), "/pins")


def _text(request: PageRequest) -> str:
    if not (text := request.field("text")):
        raise UserError("Nothing was saved: type some words first.")
    return text


ROUTES = Routes(
    pages={"/facts": show_facts, "/pins": show_pins},
    forms={"/facts": add_fact, "/facts/delete": delete_fact, "/pins": add_pin, "/pins/delete": delete_pin},
)
