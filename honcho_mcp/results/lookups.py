"""Results that list entries: a search's hits, a profile, an answer with its evidence, pins."""

from honcho_mcp.config import limits
from honcho_mcp.memory.reasoning import ChatAnswer, Profile
from honcho_mcp.memory.searching import Found
from honcho_mcp.model import Entry
from honcho_mcp.results import entry_lines, lines
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.text import fence
from honcho_mcp.text.hidden import revealed

_EVIDENCE_BESIDE_ANSWER = 3
_ONE_PROJECT = "Only that project was searched. To search everywhere, pass `session` and no `project`."


def hits(found: Found) -> str:
    cautions = lines.cautions(found.scope, "model", found.failure)
    if found.hits:
        listed = entry_lines.fenced(found.scope, found.hits, found.query)
        return _after_notes(cautions, listed, *lines.as_notes(doubts(found)))
    nothing = "No match in what is kept here." if cautions else "Nothing known that matches."
    limits_met = [lines.CONFINED] * found.scope.is_confined + [_ONE_PROJECT] * found.is_of_one_project
    return _after_notes(cautions, nothing, *lines.as_notes(limits_met))


def doubts(found: Found) -> list[str]:
    """What was taken for a typo, whether no hit holds the query's words, and which hits are weak."""
    weak = [hit.public_id for hit in found.hits if hit.public_id in found.weak]
    said = [f'Searched for "{meant}" instead of "{typed}".' for typed, meant in found.corrections.items()]
    said += ["Nothing holds these words; the hits are the closest in meaning."] * found.lacks_words
    if len(weak) == len(found.hits):
        said.append("Only weak matches, which may be about something else.")
        said += [_ONE_PROJECT] * found.is_of_one_project
    elif weak:
        said.append(f"Weak matches, which may be about something else: {', '.join(weak)}.")
    return said if found.hits else []


def profile(known: Profile) -> str:
    scope = known.scope
    said = lines.cautions(scope, "model", known.failure)
    body = [f"- {lines.flat(line.content)}" for line in known.card]
    body += [entry_lines.line(scope, fact) for fact in known.facts]
    if not body and not said:
        is_unobserved = known.about == "agent" and not scope.settings.agent_observe_me
        return lines.sentences(
            f"Nothing known about {known.peer} yet.",
            "Honcho models an agent only with agentObserveMe on." * is_unobserved,
            lines.CONFINED * scope.is_confined,
        )
    if reason := _why_no_reasoning(scope):
        said.append(f"{reason}, so these are the saved facts, not Honcho's picture.")
    return _after_notes(said, fence.fence("\n".join(body)) if body else "")


def answer(chat: ChatAnswer) -> str:
    scope, found = chat.scope, chat.evidence
    if chat.text:
        # Honcho reasons over new turns only after a delay, so the closest of them go with its answer.
        closest = [entry_lines.line(scope, hit, found.query) for hit in found.hits[:_EVIDENCE_BESIDE_ANSWER]]
        evidence = ["Closest records:", *closest] if closest else []
        return fence.fence("\n".join(["Honcho's answer:", chat.text, *evidence]))
    notes = lines.cautions(found.scope, "model", chat.failure or found.failure)
    reason = _why_no_reasoning(scope) or "Honcho is still purging a forgotten session" * scope.is_purging
    if not (reason or chat.failure or (scope.honcho is None and lines.cautions(scope, "model"))):
        reason = "Honcho has nothing on the user yet"
    label = f"{reason}, so there is no reasoned answer." if reason else "There is no reasoned answer."
    if not found.hits:
        return _after_notes(notes, f"{label} {'No evidence here.' if notes else 'Nothing known.'}")
    records = entry_lines.fenced(found.scope, found.hits, found.query)
    return _after_notes(notes, f"{label} The best evidence:", records)


def _why_no_reasoning(scope: Scope) -> str:
    if scope.identity.mode == "local":
        return "This is local mode"
    return "Only this group's memory may be used here" if scope.is_confined else ""


def _after_notes(notes: list[str], *rows: str) -> str:
    return "\n".join([*lines.as_notes(notes), *filter(None, rows)])


def pin_list(scope: Scope, pins: list[Entry]) -> str:
    listing = "\n".join(entry_lines.line(scope, pin, width=limits.PIN_CHARACTERS) for pin in pins)
    return revealed(listing) or "There are no pins."
