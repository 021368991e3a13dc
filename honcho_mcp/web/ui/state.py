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
from honcho_mcp.web.ui.visit import Visit

_CHART_DAYS = 30
_RECENT_SESSIONS = 3


async def overview(visit: Visit) -> Response:
    report = await status(visit.caller)
    # Asking Honcho may have settled whose account this is.
    await visit.begin()
    days = await in_thread(browsing.activity, visit.scope, _CHART_DAYS)
    sessions = await in_thread(browsing.sessions, visit.scope, size=_RECENT_SESSIONS)
    pins = await in_thread(browsing.count, visit.scope, "pin")
    return visit.show(
        "overview",
        state=report.state,
        notes=notes(report, "page"),
        days=days,
        bars=chart.bars(days),
        sessions=sessions,
        pins=pins,
    )


async def recall(visit: Visit) -> Response:
    return visit.show("recall", recall=await in_thread(last_recall, visit.caller))


async def backlog(visit: Visit) -> Response:
    state = await in_thread(from_journal, visit.scope)
    set_aside, waiting = await in_thread(browsing.backlog, visit.scope)
    return visit.show("backlog", state=state, set_aside=set_aside, waiting=waiting)


async def retry(visit: Visit) -> Response:
    count = await in_thread(uploading.retry_set_aside, visit.caller)
    await in_thread(uploading.resume, visit.caller)
    visit.caller.runtime.wake()
    also = f", with {lines.counted(count, 'item')} that had been set aside" if count else ""
    return visit.done(f"Trying again now{also}. Reload to see how it went.", visit.url("/backlog"))


async def approvals(visit: Visit) -> Response:
    waiting = await in_thread(memory_approvals.waiting, visit.caller)
    upload = await in_thread(uploading.upload_change, visit.caller)
    return visit.show("approvals", waiting=waiting, upload=upload, summary=summary)


async def answer(visit: Visit) -> Response:
    change_id, approve = visit.field("id"), visit.field("answer") == "yes"
    # The upload is on offer whether or not a model has asked for it.
    upload = await in_thread(uploading.upload_change, visit.caller)
    outcome: changes.Applied | None
    if approve and upload and upload.id == change_id:
        outcome = await changes.apply(visit.caller, upload, summary)
    else:
        outcome = await changes.decide(visit.caller, change_id, summary, approve=approve)
    return visit.done(describe(outcome), visit.url("/approvals"))
