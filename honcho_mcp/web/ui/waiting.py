"""What waits: for Honcho, and for the person's yes."""

from starlette.responses import Response

from honcho_mcp.memory import approvals, browsing, changes, uploading
from honcho_mcp.memory.status import from_journal
from honcho_mcp.results import changes as change_results
from honcho_mcp.results import lines
from honcho_mcp.results.changes import summary
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.web.ui.page_request import PageRequest, Routes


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
        outcome = await changes.decide(request.usual_caller, change_id, summary, approve=approve)
    return request.done(change_results.describe(outcome), "/approvals")


ROUTES = Routes(
    pages={"/backlog": show_backlog, "/approvals": show_approvals},
    forms={"/backlog": retry, "/approvals": answer},
)
