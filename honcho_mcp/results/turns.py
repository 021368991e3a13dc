"""The results of a turn's two calls: the receipt, and the context within its budget."""

from honcho_mcp.memory.recall import Recalled
from honcho_mcp.memory.recording import Receipt, Skip
from honcho_mcp.model import Entry
from honcho_mcp.results import entry_lines, lines
from honcho_mcp.sync import remote
from honcho_mcp.text import budget, fence
from honcho_mcp.text.budget import Section
from honcho_mcp.text.hidden import without_hidden

_FACT_WIDTH = 500
_MATCH_WIDTH = 350
_TURN_WIDTH = 300
# What the header, the fence and a note or two take before any pin, in quarters of a token.
_FRAME = 450
_SKIPPED = {
    Skip.MEMORY_OFF: "the turn, as memory is off",
    Skip.RECORDING_OFF: "the turn, as saveMessages is off",
    Skip.OFF_RECORD: "the turn, as this chat is off the record",
    Skip.FORGOTTEN_TURN: "reply, as the message that it answers was forgotten",
    Skip.ROUTINE_PROMPT: "user_message, as a routine's prompt is not the user's words",
    Skip.EMPTY_MESSAGE: "user_message, as nothing is left once private and recalled text is removed",
    Skip.EMPTY_REPLY: "reply, as nothing is left once private and recalled text is removed",
}


def receipt(saved: Receipt) -> str:
    """What was stored, skipped, redacted and removed."""
    scope = saved.scope
    rows = {
        "stored": ", ".join(map(_part, saved.stored)),
        "skipped as already recorded": ", ".join(map(_part, saved.repeated)),
        "skipped": "; ".join(_SKIPPED[each] for each in saved.skipped),
        **lines.removal_rows(saved.removals),
        "Honcho": "queued" if saved.queued else None,
    }
    notes = [lines.off_notice(scope, "model")] if scope.is_off else lines.cautions(scope, "model")
    said = [f"{name}: {value}" for name, value in rows.items() if value]
    return "\n".join([*lines.header(scope), *said, *lines.as_notes(notes)])


def _part(entry: Entry) -> str:
    name = {"agent": "reply", "guest": f"user_message by {entry.peer}"}.get(entry.role, "user_message")
    if entry.forgotten_at:
        name = "which was forgotten and stays so"
    elif entry.kind == "fact":
        name = "fact"
    return f"[{entry.public_id}] {name}"


def context(recalled: Recalled) -> str:
    """Never longer than its `tokens`, headings and notes included."""
    scope, head = recalled.scope, lines.header(recalled.scope)
    if not scope.settings.enabled:
        return "\n".join([*head, *lines.as_notes([lines.off_notice(scope, "model")])])
    room = budget.room_for(recalled.tokens) - budget.cost("\n".join(head))
    for note in lines.as_notes(_notes(recalled)):
        if room > 40:
            head.append(budget.shorten(note, room - 1))
            room -= budget.cost(head[-1]) + 1
    room -= len(fence.OPENING + fence.CLOSING) + 2

    first, then = _sections(recalled)
    budget.fit(first, then, room)
    if cut := _what_was_cut(first + then):
        # The notice needs room too, and taking that can lengthen it.
        for section in first + then:
            section.kept, section.shortened = [], False
        longest = _what_was_cut(first + then)
        budget.fit(first, then, room - min(len(longest), len(cut) + 20) - 1)
        used = sum(budget.cost("\n".join(_lines_of(section))) + 1 for section in first + then if section.kept)
        if (free := room - used - 1) > 20:
            head.append(budget.shorten(_what_was_cut(first + then), free))

    pins, card, changes = first
    matches, facts, summary, turns = then
    turns.kept.reverse()
    body = [line for part in (card, facts, summary, changes, matches, turns) for line in _lines_of(part)]
    return "\n".join([*head, *pins.kept, *([fence.fence("\n".join(body))] if body else [])])


def has_room_for(pins: list[str], tokens: int) -> bool:
    """Whether a context of this size gives all of these pins whole."""
    room = budget.room_for(tokens)
    return sum(budget.cost(_pin_line(pin)) + 1 for pin in pins) <= room - min(_FRAME, room * 3 // 4)


def _pin_line(text: str) -> str:
    # An older pin may hold what the person could not see, and so did not approve.
    return f"pin: {lines.flat(without_hidden(text))}"


def _notes(recalled: Recalled) -> list[str]:
    scope, theirs = recalled.scope, recalled.remote
    cautions = lines.cautions(scope, "model", recalled.failure)
    if cautions and not recalled.is_fresh and (theirs.card or theirs.facts or theirs.summary or theirs.turns):
        age = lines.counted(int(recalled.remote_age // 60), "minute")
        cautions.append(f"Honcho's part is from {age} ago.")
    notes = lines.limits_of(scope, "model", recalled.unclear_sessions) + cautions
    if scope.settings.recall_mode == "tools":
        return [*notes, "recallMode is tools: call honcho_search or honcho_chat when you need memory."]
    is_empty = not any((notes, theirs.card, theirs.summary, recalled.facts, recalled.matches, recalled.turns))
    return notes + [lines.CONFINED] * scope.is_confined + ["Nothing known yet that bears on this."] * is_empty


def _sections(recalled: Recalled) -> tuple[list[Section], list[Section]]:
    scope, query, summary = recalled.scope, recalled.query, recalled.remote.summary
    # A fact that matches is shown with the matches, where its age cannot push it out.
    matched = {remote.sameness(entry): entry for entry in recalled.matches}
    on_card = {remote.sameness(entry) for entry in recalled.remote.card}

    def listed(found: list[Entry], width: int) -> list[str]:
        unmatched = [entry for entry in found if remote.sameness(entry) not in matched]
        return [entry_lines.line(scope, entry, width=width) for entry in unmatched]

    matches = [
        entry_lines.line(scope, entry, query, _FACT_WIDTH if entry.kind == "fact" else _MATCH_WIDTH)
        for key, entry in matched.items()
        if key not in on_card
    ]
    card = [f"- {lines.flat(line.content)}" for line in recalled.remote.card]
    facts = listed(recalled.facts, _FACT_WIDTH)
    is_dated_chat = scope.place.kind == "chat"
    turns_heading = "Earlier today, possibly in another chat:" if is_dated_chat else "Recent turns:"
    first = [
        Section("pin", "", [_pin_line(pin.content) for pin in recalled.pins], 1),
        Section("card line", "About the user:", card, 1),
        Section("project note", "Since the last visit:", list(map(lines.flat, recalled.changes)), 1),
    ]
    then = [
        Section("match", "Matches:", matches, 0.4),
        Section("fact", "Facts, newest first:", facts, 0.35, recalled.more_facts),
        Section("summary", "Summary:", [lines.flat(summary)] if summary else [], 0.25),
        Section("turn", turns_heading, listed(recalled.turns, _TURN_WIDTH), 0),
    ]
    return first, then


def _lines_of(section: Section) -> list[str]:
    return [section.heading, *section.kept] if section.kept and section.heading else section.kept


def _what_was_cut(sections: list[Section]) -> str:
    parts = [lines.counted(section.left_out, section.noun) for section in sections if section.left_out]
    parts += [f"part of a {each.noun}" for each in sections if each.shortened and not each.left_out]
    cut = {section.noun for section in sections if section.left_out or section.shortened}
    # A search covers no pins.
    advice = " List the pins with honcho_pin." * ("pin" in cut) + " Search for more." * bool(cut - {"pin"})
    return f"note: Cut to fit: {', '.join(parts)}.{advice}" if parts else ""
