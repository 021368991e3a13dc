"""The page of all facts, and the forms that change a fact, a pin or a line of Honcho's card."""

from collections.abc import Awaitable, Callable
from typing import Any

from starlette.responses import Response

from honcho_mcp.config.errors import Reason, Refusal, UserError
from honcho_mcp.memory import browsing, pins
from honcho_mcp.memory.approvals import RemovePins
from honcho_mcp.memory.forget import forgetting
from honcho_mcp.memory.profile import card, editing, listing
from honcho_mcp.memory.profile.editing import Edited
from honcho_mcp.results import lines
from honcho_mcp.results.changes import NO_ROOM_FOR_PIN
from honcho_mcp.results.refusals import explain
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.web.ui import overview
from honcho_mcp.web.ui.page_request import PageRequest, Routes, View

_NO_ROOM_FOR_FACT = (
    "It is kept as an ordinary fact, since the core facts and pins fill the room that every chat has for "
    "them. Shorten or unmark one, then mark this one again."
)

# Gives what to say, and the id of the entry to come back to.
_Change = Callable[[PageRequest], Awaitable[tuple[str, str]]]


async def show_facts(request: PageRequest, failed: str = "") -> Response:
    state, problems = await overview.state_of(request)
    scope, wanted = request.scope, request.page_number
    facts, number, has_older = await scope.read(lambda db: listing.page_of_facts(db, scope, wanted))
    page: dict[str, Any] = {
        "facts": facts,
        "number": number,
        "has_older": has_older,
        "state": state,
        "problems": problems,
    }
    return request.show("facts", status=400 if failed else 200, failed=failed, **page)


def _form(change: _Change) -> View:
    """Leads back to the place that the form was sent from. If it fails, what was typed is still there."""

    async def view(request: PageRequest) -> Response:
        is_from_facts = request.field("from") == "/facts"
        card_shown = [] if is_from_facts else await in_thread(browsing.card, request.scope)
        try:
            outcome, anchor = await change(request)
        except UserError as error:
            show = show_facts if is_from_facts else overview.show_overview
            return await show(request, explain(error, "page"))
        if card_shown and not await in_thread(browsing.card, request.scope):
            await card.bring_back(request.caller)
        if not is_from_facts:
            return request.done(outcome, "/", anchor=anchor or request.field("near"))
        if request.page_number > 1 and anchor != request.field("id"):
            # New words make it the newest, so it is on the first page now.
            outcome, anchor = lines.sentences(outcome, "It is now at the top of page 1." * bool(anchor)), ""
        return request.done(
            outcome, "/facts", anchor=anchor or request.field("near"), page=request.field("page")
        )

    return view


async def add_fact(request: PageRequest) -> tuple[str, str]:
    edited = await editing.add_fact(request.caller, _text(request), core=bool(request.field("core")))
    return _saved(edited, _NO_ROOM_FOR_FACT)


async def edit_fact(request: PageRequest) -> tuple[str, str]:
    is_core = bool(request.field("core"))
    edited = await editing.edit_fact(request.caller, request.field("id"), _text(request), core=is_core)
    return _saved(edited, _NO_ROOM_FOR_FACT)


async def delete_fact(request: PageRequest) -> tuple[str, str]:
    try:
        gone = await forgetting.delete_fact(request.caller, SessionHints(), _id(request))
    except Refusal as refusal:
        if refusal.reason is not Reason.UNKNOWN_FACT:
            raise
        return "That fact is deleted.", ""
    (part,) = gone.parts
    in_honcho = {
        None: "",
        True: " It is gone from Honcho too.",
        False: " Honcho will be told as soon as it answers.",
    }
    source = "The message that it came from is kept: to remove that too, find it under Search."
    said = f"That fact is deleted.{in_honcho[part.is_done_in_honcho]}"
    return lines.sentences(said, source * bool(gone.source), lines.traces(part.is_scrubbed)), ""


async def add_pin(request: PageRequest) -> tuple[str, str]:
    pinned = await pins.add(request.caller, SessionHints(), _text(request))
    return _saved(Edited(pinned.pin, pinned.removals, pinned.too_few_tokens is not None), NO_ROOM_FOR_PIN)


async def edit_pin(request: PageRequest) -> tuple[str, str]:
    return _saved(
        await editing.edit_pin(request.caller, request.field("id"), _text(request)), NO_ROOM_FOR_PIN
    )


async def delete_pin(request: PageRequest) -> tuple[str, str]:
    removed = await pins.apply_removal(request.caller, RemovePins([_id(request)]))
    request.caller.runtime.wake()
    return lines.sentences("That pin is deleted.", lines.traces(removed.is_scrubbed)), ""


async def edit_card(request: PageRequest) -> tuple[str, str]:
    removals = await card.change_line(request.caller, _id(request), _text(request))
    return lines.with_removals("Saved in Honcho.", removals), "card"


async def delete_from_card(request: PageRequest) -> tuple[str, str]:
    await card.change_line(request.caller, _id(request))
    return "That line is off Honcho's card.", ""


def _saved(edited: Edited, if_no_room: str) -> tuple[str, str]:
    said = lines.sentences(lines.with_removals("Saved.", edited.removals), if_no_room * edited.lacks_room)
    return said, edited.entry.public_id


def _text(request: PageRequest) -> str:
    if not (text := request.field("text")):
        raise UserError("Nothing was saved: type some words first.")
    return text


def _id(request: PageRequest) -> str:
    if not (named := request.field("id")):
        raise UserError("Nothing was changed. Choose Edit beside what you want to change.")
    return named


_CHANGES = {
    "/facts": add_fact,
    "/facts/edit": edit_fact,
    "/facts/delete": delete_fact,
    "/pins": add_pin,
    "/pins/edit": edit_pin,
    "/pins/delete": delete_pin,
    "/card/edit": edit_card,
    "/card/delete": delete_from_card,
}
ROUTES = Routes(pages={"/facts": show_facts}, forms={path: _form(each) for path, each in _CHANGES.items()})
