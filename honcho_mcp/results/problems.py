"""What is wrong with memory, for the top of a page: each with a next step."""

from typing import Literal, NamedTuple

from honcho_mcp.memory.status import Status
from honcho_mcp.results import lines
from honcho_mcp.results.refusals import for_page
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.upstream.errors import HonchoFailure, unpaid_from

_KEPT = "New messages are kept here, and sent once that is put right."


class Problem(NamedTuple):
    tone: Literal["warn", "bad"]
    text: str
    # Whether the status page has more on it.
    has_details: bool = False


def problems(scope: Scope, state: Status, failure: HonchoFailure | None = None) -> list[Problem]:
    """`failure` is from asking Honcho just now. Without that, the last one that the journal noted counts."""
    found = []
    if state.damaged:
        damaged = "The file that holds this memory is damaged, and part of it may be lost."
        found.append(Problem("bad", f"{damaged} Run `honcho-mcp doctor` to see how to save the rest."))
    if scope.is_off:
        found.append(Problem("warn", lines.off_notice(scope, "page")))
    if scope.settings.enabled and state.mode == "honcho" and (obstacle := _obstacle(scope, state, failure)):
        found.append(obstacle)
    if state.set_aside:
        rejected = f"Honcho would not take {lines.counted(state.set_aside, 'item')}. Nothing is lost here."
        found.append(Problem("bad", rejected, has_details=True))
    return found


def _obstacle(scope: Scope, state: Status, failure: HonchoFailure | None) -> Problem | None:
    identity = scope.identity
    noted = (state.last_error if state.backlog else None) or (state.copy and state.copy.error)
    error = for_page(failure or (state.connection is None and noted) or "")
    advice = lines.sign_in_advice(scope.caller.owner, "page")
    if identity.link is None or error == for_page(HonchoFailure("not_signed_in")):
        return Problem("warn", f"Not signed in to Honcho. {_KEPT} {advice}")
    if identity.binding and identity.binding.refused and state.connection != "ok":
        return Problem("warn", f"Honcho does not accept this key or sign-in here. {_KEPT} {advice}")
    if error:
        known = failure or unpaid_from(error)
        only = "This is only what is kept here, and new messages are sent once Honcho answers."
        return Problem("warn", f"{error}. {only}{known.remedy if known else ''}", has_details=True)
    if identity.erasing:
        return Problem("warn", "Honcho is still erasing this workspace. New messages wait until it has.")
    if identity.user is None and identity.binding:
        step = "Ask your assistant to set up Honcho, or run `honcho-mcp setup --user NAME`."
        return Problem("warn", f"New messages wait here until memory knows your name. {step}")
    return None
