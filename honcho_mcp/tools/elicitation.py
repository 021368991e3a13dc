"""Gets the person's answer to a change that a tool's call needs approved."""

from contextlib import suppress
from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from honcho_mcp.memory import approvals, changes
from honcho_mcp.memory.approvals import ApprovalNeeded
from honcho_mcp.results import changes as change_results
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.tools.tool import Call

# With no field, some hosts accept on the person's behalf.
_ANSWER = {
    "type": "object",
    "properties": {"approve": {"type": "boolean", "title": "Approve"}},
    "required": ["approve"],
}


async def ask_approval(
    call: Call, needed: ApprovalNeeded, answers: types.InputResponses | None
) -> str | types.InputRequiredResult:
    caller, context, change = call.caller, call.context, needed.change
    summary = needed.summary or change_results.summary(change)
    answer = (answers or {}).get(change.id)
    was_asked = (context.params or {}).get("requestState") == change.id
    if answer is None and not was_asked and _can_elicit(context):
        question = f"{summary}\n\nApprove only if you asked for this."
        if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
            # The host calls again with the answer, and the call arrives at the same change.
            form = types.ElicitRequestFormParams(message=question, requested_schema=_ANSWER)
            requests: types.InputRequests = {change.id: types.ElicitRequest(params=form)}
            return types.InputRequiredResult(input_requests=requests, request_state=change.id)
        with suppress(MCPError, ValidationError):
            answer = await context.session.elicit_form(question, _ANSWER, context.request_id)

    approved = _decision(answer)
    if approved:
        return change_results.describe(await changes.apply(caller, change, change_results.summary))
    if approved is False:
        await changes.decline(caller, change)
        return "The person declined, so nothing was changed. Do not ask again unless they do."
    await in_thread(approvals.defer, caller, change, summary)
    page = await caller.pages.approvals(caller) if caller.pages else ""
    caution = change_results.while_waiting(change)
    command = "Tell them to run `honcho-mcp approve` in a terminal; do not run it yourself."
    said = f"Nothing has changed yet: this waits for the person's approval. {page or command} {caution}"
    return said.strip()


def _can_elicit(context: ServerRequestContext[Any, Any]) -> bool:
    capabilities = context.session.client_capabilities
    offered = capabilities.elicitation if capabilities else None
    has_channel = context.protocol_version in MODERN_PROTOCOL_VERSIONS or context.session.can_send_request
    return has_channel and offered is not None and (offered.form is not None or offered.url is None)


def _decision(answer: object) -> bool | None:
    """None for all but a clear yes or no. A host may accept a form that nobody filled in."""
    if not isinstance(answer, types.ElicitResult) or answer.action == "cancel":
        return None
    approved = answer.action == "accept" and (answer.content or {}).get("approve")
    return approved if isinstance(approved, bool) else None
