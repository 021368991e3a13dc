"""What each of the memory pages shows, and what each of their forms does."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from starlette.responses import Response

from honcho_mcp.config.errors import UserError
from honcho_mcp.memory import approvals, browsing, changes, pins, searching, uploading
from honcho_mcp.memory.context.recall import last_recall
from honcho_mcp.memory.facts import remember
from honcho_mcp.memory.forget import forgetting
from honcho_mcp.memory.status import from_journal, status
from honcho_mcp.results import changes as change_results
from honcho_mcp.results import lines, rebuilding
from honcho_mcp.results.changes import summary
from honcho_mcp.results.forgetting import describe
from honcho_mcp.results.refusals import explain
from honcho_mcp.results.status import freshness, notes
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.search import questions
from honcho_mcp.search.excerpts import excerpt
from honcho_mcp.text import terms
from honcho_mcp.web.ui.page_request import PageRequest

_CHART_DAYS = 30
_RECENT_SESSIONS = 3
_HITS = 30
# One message beside a day of thousands must still show.
_LEAST_BAR_HEIGHT = 2.0
_BAR_GAP = 0.25
_EXCERPT_WIDTH = 400
_WORDS = re.compile(r"(\w+)")


async def show_overview(request: PageRequest) -> Response:
    report = await status(request.caller)
    # Asking Honcho may have settled whose account this is.
    await request.begin()
    days = await in_thread(browsing.activity, request.scope, _CHART_DAYS)
    sessions = await in_thread(browsing.sessions, request.scope, size=_RECENT_SESSIONS)
    pin_count = await in_thread(browsing.count, request.scope, "pin")
    return request.show(
        "overview",
        state=report.state,
        notes=notes(report, "page"),
        freshness=freshness,
        days=days,
        bars=_bars(days),
        sessions=sessions,
        pins=pin_count,
    )


async def show_recall(request: PageRequest) -> Response:
    return request.show("recall", recall=await in_thread(last_recall, request.caller))


async def show_backlog(request: PageRequest) -> Response:
    state = await in_thread(from_journal, request.scope)
    set_aside, waiting = await in_thread(browsing.backlog, request.scope)
    return request.show("backlog", state=state, set_aside=set_aside, waiting=waiting)


async def retry(request: PageRequest) -> Response:
    count = await in_thread(uploading.retry_set_aside, request.caller)
    await in_thread(uploading.resume, request.caller)
    request.caller.runtime.wake()
    also = f", with {lines.counted(count, 'item')} that had been set aside" if count else ""
    return request.done(f"Trying again now{also}. Reload to see how it went.", "/backlog")


async def show_approvals(request: PageRequest) -> Response:
    waiting = await in_thread(approvals.waiting, request.caller)
    upload = await in_thread(uploading.upload_change, request.caller)
    return request.show("approvals", waiting=waiting, upload=upload, summary=summary)


async def answer(request: PageRequest) -> Response:
    change_id, approve = request.field("id"), request.field("answer") == "yes"
    # The upload is on offer whether or not a model has asked for it.
    upload = await in_thread(uploading.upload_change, request.caller)
    outcome: changes.Applied | None
    if approve and upload and upload.id == change_id:
        outcome = await changes.apply(request.caller, upload, summary)
    else:
        outcome = await changes.decide(request.caller, change_id, summary, approve=approve)
    return request.done(change_results.describe(outcome), "/approvals")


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


async def search(request: PageRequest) -> Response:
    if not (query := request.field("q")):
        return request.show("search", found=None)
    after, before = request.field("after") or None, request.field("before") or None
    asked = searching.Search(query, limit=_HITS, after=after, before=before)
    try:
        found = await searching.search(request.caller, SessionHints(), asked)
    except UserError as error:
        return request.show("search", error=explain(error, "page"), found=None)
    # In a thread, because finding the matches in long hits takes a while.
    return await in_thread(request.show, "search", found=found, marked=partial(_marked_excerpt, found.query))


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


def _bars(days: Sequence[browsing.Day]) -> Iterator[dict[str, object]]:
    """The activity chart. Lengths are percentages, so that it fits any width."""
    peak = max(day.total for day in days)
    step = 100 / (len(days) - _BAR_GAP)
    for index, day in enumerate(days):
        if day.total:
            height = max(100 * day.total / peak, _LEAST_BAR_HEIGHT)
            lengths = {"x": index * step, "width": step * (1 - _BAR_GAP), "height": height}
            lengths["people_height"] = height * day.people / day.total
            yield {"day": day} | {name: round(length, 2) for name, length in lengths.items()}


def _marked_excerpt(query: str, text: str) -> list[tuple[str, bool]]:
    """The excerpt in pieces of plain text, each with whether it matched."""
    wanted = {term for clue in questions.clues_of(query) for term in clue}
    pieces = _WORDS.split(excerpt(text, query, _EXCERPT_WIDTH))
    return [(piece, not wanted.isdisjoint(terms.of_text(piece).split())) for piece in pieces if piece]
