"""How memory is doing, and what waits for Honcho or for the person."""

from starlette.responses import Response

from honcho_mcp.memory import approvals as memory_approvals
from honcho_mcp.memory import browsing, changes, uploading
from honcho_mcp.memory.recall import last_recall
from honcho_mcp.memory.status import from_journal, status
from honcho_mcp.results import lines
from honcho_mcp.results.changes import describe, summary
from honcho_mcp.results.status import notes
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.web.ui import chart
from honcho_mcp.web.ui.page_request import PageRequest

_CHART_DAYS = 30
_RECENT_SESSIONS = 3


async def overview(request: PageRequest) -> Response:
    report = await status(request.caller)
    # Asking Honcho may have settled whose account this is.
    await request.begin()
    days = await in_thread(browsing.activity, request.scope, _CHART_DAYS)
    sessions = await in_thread(browsing.sessions, request.scope, size=_RECENT_SESSIONS)
    pins = await in_thread(browsing.count, request.scope, "pin")
    return request.show(
        "overview",
        state=report.state,
        notes=notes(report, "page"),
        days=days,
        bars=chart.bars(days),
        sessions=sessions,
        pins=pins,
    )


async def recall(request: PageRequest) -> Response:
    return request.show("recall", recall=await in_thread(last_recall, request.caller))


async def backlog(request: PageRequest) -> Response:
    state = await in_thread(from_journal, request.scope)
    set_aside, waiting = await in_thread(browsing.backlog, request.scope)
    return request.show("backlog", state=state, set_aside=set_aside, waiting=waiting)


async def retry(request: PageRequest) -> Response:
    count = await in_thread(uploading.retry_set_aside, request.caller)
    await in_thread(uploading.resume, request.caller)
    request.caller.runtime.wake()
    also = f", with {lines.counted(count, 'item')} that had been set aside" if count else ""
    return request.done(f"Trying again now{also}. Reload to see how it went.", request.url("/backlog"))


async def approvals(request: PageRequest) -> Response:
    waiting = await in_thread(memory_approvals.waiting, request.caller)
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
    return request.done(describe(outcome), request.url("/approvals"))
