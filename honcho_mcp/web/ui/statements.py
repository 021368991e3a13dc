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
from honcho_mcp.web.ui.visit import Visit


async def facts(visit: Visit, error: str = "") -> Response:
    found = await searching.list_facts(visit.caller, SessionHints(), page=visit.page_number)
    return visit.show("facts", error=error, found=found)


async def add_fact(visit: Visit) -> Response:
    try:
        saved = await remember(visit.caller, SessionHints(), _text(visit))
    except UserError as error:
        return await facts(visit, explain(error, "page"))
    outcome = "Saved." if saved.is_new else "That fact is known already."
    return visit.done(lines.with_removals(outcome, saved.removals), visit.url("/facts"))


async def delete_fact(visit: Visit) -> Response:
    gone = await forgetting.delete_fact(visit.caller, SessionHints(), visit.field("id"))
    return visit.done(describe(gone, "page"), visit.url("/facts", page=visit.field("page")))


async def pins(visit: Visit, error: str = "") -> Response:
    _, found = await memory_pins.listed(visit.caller, SessionHints())
    return visit.show("pins", error=error, pins=found)


async def add_pin(visit: Visit) -> Response:
    try:
        outcome = change_results.describe(await memory_pins.add(visit.caller, SessionHints(), _text(visit)))
    except UserError as error:
        return await pins(visit, explain(error, "page"))
    return visit.done(outcome, visit.url("/pins"))


async def delete_pin(visit: Visit) -> Response:
    removed = await memory_pins.remove(visit.caller, SessionHints(), visit.field("id"))
    return visit.done(change_results.describe(removed), visit.url("/pins"))


def _text(visit: Visit) -> str:
    if not (text := visit.field("text")):
        raise UserError("Nothing was saved: type some words first.")
    return text
