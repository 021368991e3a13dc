"""Words a context within its budget, leaving out what the chat has already."""

from collections.abc import Sequence
from datetime import datetime

from honcho_mcp.memory.context import given
from honcho_mcp.memory.context.recall import Recalled, Worded
from honcho_mcp.results import lines
from honcho_mcp.results.context_sections import Sections
from honcho_mcp.text import budget, fence, ids


def worded(recalled: Recalled, receipt: Sequence[str] = ()) -> Worded:
    """Never longer than its `tokens`, unless `receipt` leaves no room for the pins and core facts."""
    scope = recalled.scope
    if not scope.settings.enabled:
        return Worded("\n".join([*lines.header(scope), *lines.as_notes([lines.off_notice(scope, "model")])]))
    sets, always = _sets_due(recalled), _notes_of_this_turn(recalled)
    once = {f"note {ids.short_hash(note)}": note for note in _lasting_notes(recalled, always)}
    once = {item: note for item, note in once.items() if not recalled.earlier.has(item)}
    if sets.get(given.PINS) == "" and (had := recalled.earlier.items.get(given.PINS)) and had.version:
        always.append("The pins have been removed, and no longer apply.")

    head = lines.header(scope)[: 2 if recalled.is_first else 1]
    head += [f"today: {sets[given.TODAY]}"] if given.TODAY in sets else []
    room = budget.room_for(recalled.tokens) - budget.cost("\n".join(head))
    for note in lines.as_notes([*always, *once.values()]):
        if room > 40:
            head.append(budget.shorten(note, room - 1))
            room -= budget.cost(head[-1]) + 1
    room -= len(fence.OPENING + fence.CLOSING) + 2

    sections = Sections(recalled, sets)
    if cut := sections.fit(room, reserved=sum(budget.cost(line) + 1 for line in receipt)):
        head.append(cut)
    fenced = [fence.fence("\n".join(body))] if (body := sections.body) else []
    text = "\n".join([*head, *receipt, *sections.pins.kept, *fenced])
    # What was cut is due again in the next turn.
    whole = {name: version for name, version in sets.items() if name not in sections.cut_sets}
    return Worded(text, sections.shown, whole | dict.fromkeys(once, ""), sections.parts)


def _sets_due(recalled: Recalled) -> dict[str, str]:
    """The version of each set that the chat lacks."""
    scope, earlier, card = recalled.scope, recalled.earlier, recalled.remote.card
    # The chat knows those that it noted with a turn, until a host compacts it.
    core = [fact for fact in recalled.core if not (fact.reply_to and recalled.is_own(fact))]
    versions = {given.PINS: given.version_of(recalled.pins), given.CORE: given.version_of(core)}
    if recalled.is_first or recalled.look_up.texts:
        now = datetime.fromtimestamp(scope.caller.runtime.clock(), scope.zone)
        versions[given.TODAY] = f"{now:%A %Y-%m-%d}"
    if card or (recalled.is_first and not recalled.failure):
        versions[given.CARD] = given.version_of(card)
    return {name: version for name, version in versions.items() if not earlier.has(name, version)}


def _notes_of_this_turn(recalled: Recalled) -> list[str]:
    scope = recalled.scope
    notes = [lines.OFF_RECORD] * scope.is_off_record + [lines.off_notice(scope, "model")] * scope.is_off
    if (recalled.failure or scope.failure) and (recalled.is_first or recalled.look_up.texts):
        notes += _cautions(recalled)
    return notes


def _lasting_notes(recalled: Recalled, others: list[str]) -> list[str]:
    """Those that a chat is told only once."""
    scope, theirs = recalled.scope, recalled.remote
    notes = lines.limits_of(scope, "model", recalled.unclear_sessions)
    if not (recalled.failure or scope.failure):
        notes += _cautions(recalled)
        if unpaid := recalled.unpaid:
            notes.append(f"{unpaid}. Tell the person. Keep recording: turns wait here.{unpaid.remedy}")
    if scope.settings.recall_mode == "tools":
        notes.append("recallMode is tools: call honcho_search when you need memory.")
    else:
        ours = (recalled.core, recalled.facts, recalled.matches, recalled.personal, recalled.last_chat.end)
        is_empty = recalled.is_first and not any((others, notes, *ours, theirs.card, theirs.summary))
        notes += [lines.CONFINED] * scope.is_confined + ["Nothing known yet that bears on this."] * is_empty
    return [note for note in notes if note not in others]


def _cautions(recalled: Recalled) -> list[str]:
    failure = recalled.failure or recalled.scope.failure
    cautions = lines.cautions(recalled.scope, "model", failure)
    if cautions and failure and recalled.is_first and recalled.remote.taken_at:
        cautions.append(f"Honcho's part is from {lines.duration(recalled.remote_age)} ago.")
    return cautions
