"""What saving facts did, for honcho_remember and for a turn."""

from honcho_mcp.config import limits
from honcho_mcp.config.errors import Reason, Refusal
from honcho_mcp.memory.facts import NotCore, Remembered, SavedFact
from honcho_mcp.memory.turn_facts import Noted
from honcho_mcp.results import entry_lines, lines
from honcho_mcp.results.lines import Reader
from honcho_mcp.results.refusals import explain
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.search.excerpts import excerpt
from honcho_mcp.text import fence

_OUTDATED_WIDTH = 160
_REPLACE = "If one no longer holds, call honcho_remember with the new fact, and that id as `replaces`:"
# A refusal's own words say that nothing was saved, but a turn's message was.
_REFUSED = {
    Reason.EMPTY_STATEMENT: "A fact was left out: it is empty once private and recalled text is removed.",
    **dict.fromkeys(
        (Reason.STATEMENT_TOO_LONG, Reason.TEXT_TOO_LARGE),
        f"A fact over {limits.FACT_CHARACTERS:,} characters was left out. Shorten it for honcho_remember.",
    ),
}


def remembered(result: Remembered, reader: Reader) -> str:
    scope, saved = result.scope, result.saved
    outcome = f"{'Saved' if saved.is_new else 'Already known'} as [{saved.fact.public_id}]"
    if saved.fact.core or saved.was_core:
        now = "now " * (not saved.is_new and saved.fact.core != saved.was_core)
        outcome += f", {now}{'a core' if saved.fact.core else 'an ordinary'} fact"
    if saved.is_new and scope.identity.account.is_for_honcho:
        outcome += ", queued for Honcho"
    outcome = lines.with_removals(f"{outcome}.", result.removals)
    if result.replaced:
        outcome += f" It replaces [{result.replaced.public_id}], which is deleted."
    rows = [outcome, *lines.as_notes([*_not_core([saved], reader), *lines.cautions(scope, reader)])]
    if result.similar:
        similar = "\n".join(entry_lines.line(scope, fact) for fact in result.similar)
        if reader == "model":
            rows += [f"Similar facts. {_REPLACE}", fence.fence(similar)]
        else:
            rows += ["Similar facts; delete any that this outdates:", similar]
    return "\n".join(rows)


def noted(scope: Scope, result: Noted) -> list[str]:
    """The lines for a turn's result, outside its fence. None if it came without facts."""
    ids = dict.fromkeys(f"[{each.fact.public_id}]{' (core)' * each.fact.core}" for each in result.saved)
    rows = [f"noted: {', '.join(ids)}"] if ids else []
    rows += lines.as_notes([*dict.fromkeys(map(_refused, result.refused)), *_not_core(result.saved, "model")])
    if result.outdated:
        older = "\n".join(
            f"[{fact.public_id}] {lines.flat(excerpt(fact.content, '', _OUTDATED_WIDTH))}"
            + entry_lines.labels(scope, fact)
            for fact in result.outdated
        )
        rows += [f"note: That may outdate these. {_REPLACE}", fence.fence(older)]
    return rows


def _refused(refusal: Refusal) -> str:
    return _REFUSED.get(refusal.reason) or explain(refusal, "model")


def _not_core(saved: list[SavedFact], reader: Reader) -> list[str]:
    step = "save another again with --no-core"
    if reader == "model":
        step = "call honcho_remember with a less vital one and `core: false`"
    reasons = {
        NotCore.OF_A_GUEST: "only facts about the owner can be core.",
        NotCore.FROM_A_GROUP: "this group cannot add to the owner's every chat. The owner can, in private.",
        NotCore.NO_ROOM: "it does not fit beside the pins and core facts that every chat is given. "
        f"Shorten it, or raise contextTokens, or {step}. Then save it as core again.",
    }
    return [
        f"Kept as ordinary, not core, {', '.join(ids)}: {words}"
        for reason, words in reasons.items()
        if (ids := [f"[{each.fact.public_id}]" for each in saved if each.not_core is reason])
    ]
