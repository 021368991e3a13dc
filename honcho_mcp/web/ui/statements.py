"""Facts and pins: listing, adding and deleting."""

from starlette.responses import Response

from honcho_mcp.config.errors import UserError
from honcho_mcp.memory import forgetting, searching
from honcho_mcp.memory import pins as memory_pins
from honcho_mcp.memory.cleaning.removals import with_removals
from honcho_mcp.memory.facts import remember
from honcho_mcp.memory.places import Where
from honcho_mcp.web.ui.visit import Visit


async def facts(visit: Visit, error: str = "") -> Response:
    found = await searching.list_facts(visit.caller, Where(), page=visit.page_number)
    return visit.show("facts", error=error, found=found)


async def add_fact(visit: Visit) -> Response:
    try:
        saved = await remember(visit.caller, Where(), _text(visit))
    except UserError as error:
        return await facts(visit, str(error))
    outcome = "Saved." if saved.is_new else "That fact is known already."
    return visit.done(with_removals(outcome, saved.removals), visit.url("/facts"))


async def delete_fact(visit: Visit) -> Response:
    outcome = await forgetting.delete_fact(visit.caller, Where(), visit.field("id"))
    return visit.done(outcome, visit.url("/facts", page=visit.field("page")))


async def pins(visit: Visit, error: str = "") -> Response:
    _, found = await memory_pins.listed(visit.caller, Where())
    return visit.show("pins", error=error, pins=found)


async def add_pin(visit: Visit) -> Response:
    try:
        outcome = await memory_pins.add(visit.caller, Where(), _text(visit))
    except UserError as error:
        return await pins(visit, str(error))
    return visit.done(outcome, visit.url("/pins"))


async def delete_pin(visit: Visit) -> Response:
    return visit.done(await memory_pins.remove(visit.caller, Where(), visit.field("id")), visit.url("/pins"))


def _text(visit: Visit) -> str:
    if not (text := visit.field("text")):
        raise UserError("Nothing was saved: type some words first.")
    return text
