"""Changes that wait for the person's yes."""

from dataclasses import replace

from starlette.responses import Response

from honcho_mcp.memory import approvals, changes, uploading
from honcho_mcp.model import ELSEWHERE
from honcho_mcp.results import questions
from honcho_mcp.results.changes import for_person, summary
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.web.ui.page_request import PageRequest, Routes


async def show_approvals(request: PageRequest) -> Response:
    return request.show("approvals", elsewhere=ELSEWHERE, questions=await in_thread(_questions, request))


def _questions(request: PageRequest) -> list[questions.ApprovalQuestion]:
    """Those of every workspace, so that none is overlooked."""
    caller = request.usual_caller
    waiting = {each.change.id: each for each in approvals.waiting(caller)}
    if upload := uploading.upload_change(request.caller):
        # It is on offer whether or not a model has asked for it, and its count may have grown since.
        waiting[upload.id] = replace(
            waiting.get(upload.id, approvals.Waiting(upload, "")), summary=summary(upload)
        )
    return [questions.question(caller, each) for each in waiting.values()]


async def answer(request: PageRequest) -> Response:
    change_id, approve = request.field("id"), request.field("answer") == "yes"
    upload = await in_thread(uploading.upload_change, request.caller)
    outcome: changes.Applied | None
    try:
        if approve and upload and upload.id == change_id:
            outcome = await changes.apply(request.caller, upload, summary)
        else:
            outcome = await changes.decide(request.usual_caller, change_id, summary, approve=approve)
    except changes.NotWaiting:
        said = "That was answered already, or has lapsed. Nothing more was changed."
        return request.done(said, "/approvals")
    return request.done(for_person(outcome), "/approvals")


ROUTES = Routes(pages={"/approvals": show_approvals}, forms={"/approvals": answer})
