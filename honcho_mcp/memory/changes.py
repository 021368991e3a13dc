"""Carries out the person's answer to a change. The use cases propose changes, so this stands above them."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from honcho_mcp.config.errors import UserError
from honcho_mcp.memory import approvals, configuring, pins, signing_in, uploading
from honcho_mcp.memory.api import writes
from honcho_mcp.memory.approvals import Change
from honcho_mcp.model import Written
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.runtime import in_thread

Applied = (
    pins.Pinned
    | pins.Unpinned
    | configuring.SavedSettings
    | configuring.SwitchedProject
    | signing_in.SignedIn
    | uploading.Uploaded
    | Written
)

_APPLY: dict[type[Change], Callable[[Caller, Any], Awaitable[Applied]]] = {
    approvals.AddPin: pins.apply_addition,
    approvals.AddSharedPin: pins.apply_addition,
    approvals.RemovePins: pins.apply_removal,
    approvals.SaveSettings: configuring.apply_settings,
    approvals.SwitchProject: configuring.apply_switch,
    approvals.SignIn: signing_in.apply_sign_in,
    approvals.UploadLocal: uploading.upload_local,
    approvals.SetWorkspaceMetadata: writes.apply_metadata,
}


class NotWaiting(UserError):
    def __init__(self) -> None:
        super().__init__("No such change is waiting. It may have been answered already, or have expired.")


async def apply(caller: Caller, change: Change, summarize: Callable[[Change], str]) -> Applied:
    """Only after the person's yes. `summarize` words a further change that this one leaves waiting."""
    applied = await approvals.propose(replace(caller, in_person=True), change, _APPLY[type(change)])
    if isinstance(change, approvals.SignIn):
        await in_thread(signing_in.offer_upload, caller, summarize)
    return applied


async def decline(caller: Caller, change: Change) -> None:
    await in_thread(approvals.drop, caller, change)
    if isinstance(change, approvals.SignIn):
        await signing_in.drop_declined(caller)


async def decide(
    caller: Caller, change_id: str, summarize: Callable[[Change], str], *, approve: bool
) -> Applied | None:
    """The person's answer to a change that waits. None if it is no."""
    # A double click must not answer twice.
    async with caller.runtime.locks["approval", caller.owner.name]:
        found = [each for each in await in_thread(approvals.waiting, caller) if each.change.id == change_id]
        if not found:
            raise NotWaiting
        caller = await in_thread(caller.as_asker, found[0].asker)
        if approve:
            return await apply(caller, found[0].change, summarize)
        await decline(caller, found[0].change)
        return None
