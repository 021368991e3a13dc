"""Facts and pins: listing, adding and deleting."""

from starlette.responses import Response

from honcho_mcp.config.errors import UserError
from honcho_mcp.memory import pins as memory_pins
from honcho_mcp.memory import searching
from honcho_mcp.memory.facts import remember
from honcho_mcp.memory.forget import forgetting
from honcho_mcp.results import changes as change_results
from honcho_mcp.results import lines
from honcho_mcp.results.forgetting import describe
from honcho_mcp.results.refusals import explain
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.web.ui.page_request import PageRequest


async def facts(request: PageRequest, error: str = "") -> Response:
    found = await searching.list_facts(request.caller, SessionHints(), page=request.page_number)
    return request.show("facts", error=error, found=found)


async def add_fact(request: PageRequest) -> Response:
    try:
        saved = await remember(request.caller, SessionHints(), _text(request))
    except UserError as error:
        return await facts(request, explain(error, "page"))
    outcome = "Saved." if saved.is_new else "That fact is known already."
    return request.done(lines.with_removals(outcome, saved.removals), request.url("/facts"))


async def delete_fact(request: PageRequest) -> Response:
    gone = await forgetting.delete_fact(request.caller, SessionHints(), request.field("id"))
    return request.done(describe(gone, "page"), request.url("/facts", page=request.field("page")))


async def pins(request: PageRequest, error: str = "") -> Response:
    _, found = await memory_pins.listed(request.caller, SessionHints())
    return request.show("pins", error=error, pins=found)


async def add_pin(request: PageRequest) -> Response:
    try:
        pinned = await memory_pins.add(request.caller, SessionHints(), _text(request))
    except UserError as error:
        return await pins(request, explain(error, "page"))
    return request.done(change_results.describe(pinned), request.url("/pins"))


async def delete_pin(request: PageRequest) -> Response:
    removed = await memory_pins.remove(request.caller, SessionHints(), request.field("id"))
    return request.done(change_results.describe(removed), request.url("/pins"))


def _text(request: PageRequest) -> str:
    if not (text := request.field("text")):
        raise UserError("Nothing was saved: type some words first.")
    return text
