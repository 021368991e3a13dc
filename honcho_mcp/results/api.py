"""A result of the `api` toolset: Honcho's shape or its fixed words, with what we have to add."""

from honcho_mcp.memory.api.writes import AddedMessages
from honcho_mcp.memory.forget.erasing import Forgotten
from honcho_mcp.model import Written
from honcho_mcp.results import forgetting, lines
from honcho_mcp.results.lines import as_json, as_text
from honcho_mcp.upstream.errors import HonchoFailure


def describe(result: object) -> str:
    match result:
        case Written(dict(reply), removals):
            return as_json(reply | lines.removal_rows(removals))
        case Written(reply, removals):
            return lines.with_removals(f"{reply}." if removals else str(reply), removals)
        case AddedMessages():
            return _added(result)
        case Forgotten():
            return f"Session deleted successfully. {forgetting.describe([result], 'model')}"
    return as_text(result)


def _added(added: AddedMessages) -> str:
    scope, said = added.scope, "Messages added to session successfully"
    if added.is_queued:
        said = "Messages saved here and queued for Honcho; do not send them again"
    if added.skipped:
        said += f"; left out {lines.counted(added.skipped, 'message')} of only private or recalled text"
    said = describe(Written(said, added.removals))
    failure = scope.failure if scope.identity.link else HonchoFailure("not_signed_in")
    if added.is_queued and failure and failure.is_refusal:
        return f"{said}\n{failure}, so they wait. {lines.sign_in_advice(scope.caller.owner, 'model')}"
    if added.is_queued and failure and failure.remedy:
        return f"{said}\n{failure}, so they wait.{failure.remedy}"
    return said
