"""Writes a context: what was recalled, in order of worth, within its budget."""

from dataclasses import dataclass, field

from honcho_mcp.model import Entry
from honcho_mcp.results import entry_lines, lines
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.sync import remote
from honcho_mcp.text import budget, fence
from honcho_mcp.text.budget import Section
from honcho_mcp.text.hidden import without_hidden

_FACT_WIDTH = 500
_MATCH_WIDTH = 350
_TURN_WIDTH = 300
# What the header, the fence and a note or two take before any pin, in quarters of a token.
_FRAME = 450


@dataclass
class Recalled:
    """Lists are in order of worth: newest first, or best first."""

    notes: list[str] = field(default_factory=list)
    pins: list[Entry] = field(default_factory=list)
    card: list[Entry] = field(default_factory=list)
    facts: list[Entry] = field(default_factory=list)
    more_facts: int = 0
    summary: str = ""
    changes: list[str] = field(default_factory=list)
    matches: list[Entry] = field(default_factory=list)
    turns: list[Entry] = field(default_factory=list)


def compose(scope: Scope, material: Recalled, query: str, tokens: int) -> str:
    """Never longer than `tokens`, headings and notes included."""
    head = lines.header(scope)
    room = budget.room_for(tokens) - budget.cost("\n".join(head))
    for note in lines.as_notes(material.notes + _remarks(scope, material)):
        if room > 40:
            head.append(budget.shorten(note, room - 1))
            room -= budget.cost(head[-1]) + 1
    room -= len(fence.OPENING + fence.CLOSING) + 2

    first, then = _sections(scope, material, query)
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
    body = [
        line for section in (card, facts, summary, changes, matches, turns) for line in _lines_of(section)
    ]
    return "\n".join([*head, *pins.kept, *([fence.fence("\n".join(body))] if body else [])])


def has_room_for(pins: list[str], tokens: int) -> bool:
    """Whether a context of this size gives all of these pins whole."""
    room = budget.room_for(tokens)
    return sum(budget.cost(_pin_line(pin)) + 1 for pin in pins) <= room - min(_FRAME, room * 3 // 4)


def _pin_line(text: str) -> str:
    # An older pin may hold what the person could not see, and so did not approve.
    return f"pin: {lines.flat(without_hidden(text))}"


def _remarks(scope: Scope, material: Recalled) -> list[str]:
    if scope.settings.recall_mode == "tools":
        return ["recallMode is tools: call honcho_search or honcho_chat when you need memory."]
    remarks = [lines.CONFINED] if scope.is_confined else []
    is_empty = not (material.card or material.facts or material.summary or material.matches or material.turns)
    return remarks + (["Nothing known yet that bears on this."] if is_empty and not material.notes else [])


def _sections(scope: Scope, material: Recalled, query: str) -> tuple[list[Section], list[Section]]:
    # A fact that matches is shown with the matches, where its age cannot push it out.
    matched = {remote.sameness(entry): entry for entry in material.matches}
    on_card = {remote.sameness(entry) for entry in material.card}

    def listed(found: list[Entry], width: int) -> list[str]:
        return [
            entry_lines.line(scope, entry, width=width)
            for entry in found
            if remote.sameness(entry) not in matched
        ]

    matches = [
        entry_lines.line(scope, entry, query, _FACT_WIDTH if entry.kind == "fact" else _MATCH_WIDTH)
        for key, entry in matched.items()
        if key not in on_card
    ]
    is_dated_chat = scope.place.kind == "chat"
    turns_heading = "Earlier today, possibly in another chat:" if is_dated_chat else "Recent turns:"
    first = [
        Section("pin", "", [_pin_line(pin.content) for pin in material.pins], 1),
        Section(
            "card line", "About the user:", [f"- {lines.flat(line.content)}" for line in material.card], 1
        ),
        Section("project note", "Since the last visit:", list(map(lines.flat, material.changes)), 1),
    ]
    then = [
        Section("match", "Matches:", matches, 0.4),
        Section(
            "fact", "Facts, newest first:", listed(material.facts, _FACT_WIDTH), 0.35, material.more_facts
        ),
        Section("summary", "Summary:", [lines.flat(material.summary)] if material.summary else [], 0.25),
        Section("turn", turns_heading, listed(material.turns, _TURN_WIDTH), 0),
    ]
    return first, then


def _lines_of(section: Section) -> list[str]:
    return [section.heading, *section.kept] if section.kept and section.heading else section.kept


def _what_was_cut(sections: list[Section]) -> str:
    parts = [lines.counted(section.left_out, section.noun) for section in sections if section.left_out]
    parts += [
        f"part of a {section.noun}" for section in sections if section.shortened and not section.left_out
    ]
    cut = {section.noun for section in sections if section.left_out or section.shortened}
    # A search covers no pins.
    advice = " List the pins with honcho_pin." * ("pin" in cut) + " Search for more." * bool(cut - {"pin"})
    return f"note: Cut to fit: {', '.join(parts)}.{advice}" if parts else ""
