"""Changes that wait for the person's yes."""

from dataclasses import replace

from starlette.responses import Response

from honcho_mcp.config.errors import UserError
from honcho_mcp.memory import approvals, changes, uploading
from honcho_mcp.model import ELSEWHERE
from honcho_mcp.results import questions
from honcho_mcp.results.changes import for_person, summary
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.web.ui.page_request import PageRequest, Routes

_OUT_OF_REACH = "A question waits in a workspace that this sign-in cannot reach. Sign in with a key that can."


async def show_approvals(request: PageRequest) -> Response:
    every = await in_thread(_questions, request)
    shown = [each for each in every if await _is_within_reach(request, each)]
    error = _OUT_OF_REACH if len(shown) < len(every) else ""
    return request.show("approvals", error=error, status=200, elsewhere=ELSEWHERE, questions=shown)


async def _is_within_reach(request: PageRequest, question: questions.ApprovalQuestion) -> bool:
    """A member's sign-in may be with a key to fewer workspaces than the app that asked."""
    names = {*question.workspaces, question.waiting.asker}
    return all([await request.may_use(name) for name in names if name])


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
    for question in await in_thread(_questions, request):
        if question.waiting.change.id == change_id and not await _is_within_reach(request, question):
            raise UserError(_OUT_OF_REACH)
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
