"""A fact that was saved, and the list of pins."""

from honcho_mcp.config import limits
from honcho_mcp.memory.facts import Remembered
from honcho_mcp.model import Entry
from honcho_mcp.results import entry_lines, lines
from honcho_mcp.results.lines import Reader
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.text.hidden import revealed


def saved_fact(saved: Remembered, reader: Reader) -> str:
    scope = saved.scope
    outcome = f"{'Saved' if saved.is_new else 'Already known'} as [{saved.fact.public_id}]"
    if saved.is_new and scope.identity.account.is_for_honcho:
        outcome += ", queued for Honcho"
    outcome = lines.with_removals(f"{outcome}.", saved.removals)
    if saved.replaced:
        outcome += f" It replaces [{saved.replaced.public_id}], which is deleted."
    rows = [outcome, *lines.as_notes(lines.cautions(scope, reader))]
    if saved.similar:
        rows.append("Similar facts; delete any that this outdates:")
        if reader == "model":
            rows.append(entry_lines.fenced(scope, saved.similar))
        else:
            rows += [entry_lines.line(scope, fact) for fact in saved.similar]
    return "\n".join(rows)


def pin_list(scope: Scope, pins: list[Entry]) -> str:
    listing = "\n".join(entry_lines.line(scope, pin, width=limits.PIN_CHARACTERS) for pin in pins)
    return revealed(listing) or "There are no pins."
