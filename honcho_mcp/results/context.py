"""Words a context within its budget, leaving out what the chat has already."""

from collections.abc import Sequence
from datetime import datetime

from honcho_mcp.memory.context import given
from honcho_mcp.memory.context.recall import Recalled, Worded
from honcho_mcp.model import Entry
from honcho_mcp.results import entry_lines, lines
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.search.excerpts import excerpt
from honcho_mcp.sync import remote
from honcho_mcp.text import budget, fence, ids
from honcho_mcp.text.budget import Section
from honcho_mcp.text.hidden import without_hidden

_FACT_WIDTH = 500
# The best matches get more of their text.
_BEST_MATCHES, _BEST_WIDTH, _MATCH_WIDTH = 3, 350, 220
_TURN_WIDTH = 300
# A routine has only its last result to go on from.
_RUN_WIDTH = 1_200


class _EntrySection(Section):
    """A section of entries."""

    def __init__(
        self, noun: str, heading: str, found: dict[str, Entry], share: float, beyond: int = 0
    ) -> None:
        super().__init__(noun, heading, list(found), share, beyond)
        self._entries = list(found.values())

    @property
    def shown(self) -> list[Entry]:
        return self._entries[: len(self.kept)]

    def in_order_of_time(self, *, newest_first: bool) -> None:
        pairs = sorted(
            zip(self.shown, self.kept, strict=True), key=lambda pair: (pair[0].created_at, pair[0].id)
        )
        self.kept = [line for _, line in (pairs[::-1] if newest_first else pairs)]


def worded(recalled: Recalled, receipt: Sequence[str] = ()) -> Worded:
    """Never longer than its `tokens`, headings and notes included. `receipt` comes on top of that."""
    scope = recalled.scope
    if not scope.settings.enabled:
        return Worded("\n".join([*lines.header(scope), *lines.as_notes([lines.off_notice(scope, "model")])]))
    sets = _sets_due(recalled)
    head = lines.header(scope)[: 2 if recalled.is_first else 1]
    head += [f"today: {sets[given.TODAY]}"] if given.TODAY in sets else []
    room = budget.room_for(recalled.tokens) - budget.cost("\n".join(head))
    for note in _notes(recalled, sets):
        if room > 40:
            head.append(budget.shorten(lines.as_notes([note])[0], room - 1))
            room -= budget.cost(head[-1]) + 1
    room -= len(fence.OPENING + fence.CLOSING) + 2

    parts = _Parts(recalled, sets)
    if cut := parts.fit(room):
        head.append(cut)
    parts.matches.in_order_of_time(newest_first=True)
    parts.others.in_order_of_time(newest_first=True)
    parts.personal.in_order_of_time(newest_first=True)
    parts.last_chat.in_order_of_time(newest_first=False)
    body = [line for section in parts.fenced for line in _lines_of(section)]
    text = "\n".join([*head, *receipt, *parts.pins.kept, *([fence.fence("\n".join(body))] if body else [])])
    shown = [
        entry for section in parts.fenced if isinstance(section, _EntrySection) for entry in section.shown
    ]
    # What was cut is due again in the next turn.
    whole = {name: version for name, version in sets.items() if name not in parts.cut_sets}
    return Worded(text, shown, whole)


def _pin_line(text: str) -> str:
    # An older pin may hold what the person could not see, and so did not approve.
    return f"pin: {lines.flat(without_hidden(text))}"


def _sets_due(recalled: Recalled) -> dict[str, str]:
    """The version of each set that the chat lacks."""
    scope, earlier, card = recalled.scope, recalled.earlier, recalled.remote.card
    versions = {
        given.PINS: given.version_of(recalled.pins),
        # The chat knows those that it noted itself, until a host compacts it.
        given.CORE: given.version_of(fact for fact in recalled.core if not _is_own(scope, fact)),
    }
    if recalled.is_first or recalled.look_up.texts:
        versions[given.TODAY] = (
            f"{datetime.fromtimestamp(scope.caller.runtime.clock(), scope.zone):%A %Y-%m-%d}"
        )
    if card or (recalled.is_first and not recalled.failure):
        versions[given.CARD] = given.version_of(card)
    return {name: version for name, version in versions.items() if not earlier.has(name, version)}


def _is_own(scope: Scope, entry: Entry) -> bool:
    return bool(scope.has_handle and scope.chat and entry.chat == scope.chat.mark)


def _notes(recalled: Recalled, sets: dict[str, str]) -> list[str]:
    """Adds to `sets` those that a chat is told only once."""
    scope, theirs, failure = recalled.scope, recalled.remote, recalled.failure or recalled.scope.failure
    always = [lines.OFF_RECORD] * scope.is_off_record + [lines.off_notice(scope, "model")] * scope.is_off
    cautions = lines.cautions(scope, "model", failure)
    if cautions and failure and recalled.is_first and theirs.taken_at:
        cautions.append(
            f"Honcho's part is from {lines.counted(int(recalled.remote_age // 60), 'minute')} ago."
        )
    if failure and (recalled.is_first or recalled.look_up.texts):
        always += cautions
    once = lines.limits_of(scope, "model", recalled.unclear_sessions) + cautions * (not failure)
    if scope.settings.recall_mode == "tools":
        once.append("recallMode is tools: call honcho_search when you need memory.")
    else:
        known = (
            recalled.core,
            recalled.facts,
            recalled.matches,
            recalled.last_chat.end,
            theirs.card,
            theirs.summary,
        )
        is_empty = recalled.is_first and not any((always, once, *known))
        once += [lines.CONFINED] * scope.is_confined + ["Nothing known yet that bears on this."] * is_empty
    if sets.get(given.PINS) == "" and (had := recalled.earlier.items.get(given.PINS)) and had.version:
        always.append("The pins have been removed, and no longer apply.")
    due = {f"note {ids.short_hash(note)}": note for note in once if note not in always}
    due = {item: note for item, note in due.items() if not recalled.earlier.has(item)}
    sets |= dict.fromkeys(due, "")
    return [*always, *due.values()]


class _Parts:
    """A context's sections. No entry is in two of them."""

    def __init__(self, recalled: Recalled, sets: dict[str, str]) -> None:
        self._recalled, self._scope = recalled, recalled.scope
        look_up, is_first = recalled.look_up, recalled.is_first
        card = recalled.remote.card if given.CARD in sets else []
        self._listed = set(map(remote.sameness, recalled.core))
        card = [line for line in card if remote.sameness(line) not in self._listed]
        core = [fact for fact in recalled.core if not (is_first and _is_own(self._scope, fact))]
        summary = [lines.flat(recalled.remote.summary)] if recalled.remote.summary and is_first else []

        pins = [_pin_line(pin.content) for pin in recalled.pins] if given.PINS in sets else []
        self.pins = Section("pin", "", pins, 1)
        core_lines = {self._line(fact, len(fact.content)): fact for fact in core if given.CORE in sets}
        self._core = _EntrySection("core fact", "Core facts, newest first:", core_lines, 1)
        self._card = Section(
            "card line", "About the user:", [f"- {lines.flat(it.content)}" for it in card], 0.4
        )
        changes = Section("project note", "Since the last visit:", list(map(lines.flat, recalled.changes)), 1)
        self._listed |= set(map(remote.sameness, recalled.remote.card))

        is_about_past = look_up.is_question and not look_up.resumes
        self.last_chat = self._last_chat(0.6 if look_up.resumes else 0.05 if is_about_past else 0.25)
        self.matches = self._matches(0.95 if is_about_past else 0.4)
        facts = {self._line(fact, _FACT_WIDTH): fact for fact in self._unlisted(recalled.facts)}
        self.others = others = _EntrySection(
            "fact", "Other facts, newest first:", facts, 0.3, recalled.more_facts
        )
        said = {
            self._line(each, _TURN_WIDTH, is_dated=True): each for each in self._unlisted(recalled.personal)
        }
        self.personal = _EntrySection("", "Said of themselves, newest first:", said, 0.3)
        summed_up = Section("summary", "Summary:", summary, 0.25)

        self._first = [self.pins, self._core, changes]
        by_worth = [self.matches, self.last_chat] if is_about_past else [self.last_chat, self.matches]
        self._then = [self._card, *by_worth, others, self.personal, summed_up]
        self.fenced = [
            self._core,
            self._card,
            summed_up,
            changes,
            self.last_chat,
            self.matches,
            others,
            self.personal,
        ]

    @property
    def cut_sets(self) -> list[str]:
        sections = {given.PINS: self.pins, given.CORE: self._core}
        is_narrowed = self._recalled.tokens < self._scope.settings.context_tokens
        return [name for name, each in sections.items() if is_narrowed and (each.left_out or each.shortened)]

    def fit(self, room: int) -> str:
        """Returns the note that says what was cut, for which it leaves room."""
        sections = self._first + self._then
        budget.fit(self._first, self._then, room)
        if not (cut := _what_was_cut(sections)):
            return ""
        # The notice needs room too, and taking that can lengthen it.
        for section in sections:
            section.kept, section.shortened = [], False
        budget.fit(self._first, self._then, room - min(len(_what_was_cut(sections)), len(cut) + 20) - 1)
        used = sum(budget.cost("\n".join(_lines_of(section))) + 1 for section in sections if section.kept)
        return budget.shorten(_what_was_cut(sections), free) if (free := room - used - 1) > 20 else ""

    def _last_chat(self, share: float) -> _EntrySection:
        last, is_run = self._recalled.last_chat, self._scope.place.kind == "routine"
        # The end first, then how it began, then the rest.
        by_worth = [*last.end[:2], *last.start, *last.end[2:]]
        # A match stays with the matches, where the last chat's small share cannot push it out.
        matched = (
            set() if self._recalled.look_up.resumes else {each.public_id for each in self._recalled.matches}
        )
        fresh = [
            it
            for it in by_worth
            if it.public_id not in matched and not self._recalled.earlier.has(it.public_id)
        ]
        found = {self._line(it, _RUN_WIDTH if is_run else _TURN_WIDTH): it for it in self._unlisted(fresh)}
        may_be_own = not self._scope.has_handle and any(it.session == self._scope.session for it in last.end)
        name = "Last run" if is_run else "Latest turns, maybe of this chat" if may_be_own else "Last chat"
        return _EntrySection("turn", f"{name}, {self._day(last.end[0])}:" if found else "", found, share)

    def _matches(self, share: float) -> _EntrySection:
        query, found = " ".join(self._recalled.look_up.texts), {}
        for place, entry in enumerate(self._unlisted(self._recalled.matches)):
            width = (
                _FACT_WIDTH
                if entry.kind == "fact"
                else _BEST_WIDTH
                if place < _BEST_MATCHES
                else _MATCH_WIDTH
            )
            found[self._line(entry, width, query, is_dated=True)] = entry
        return _EntrySection("match", "Matches, newest first:", found, share)

    def _unlisted(self, found: Sequence[Entry]) -> list[Entry]:
        fresh = {
            remote.sameness(entry): entry for entry in found if remote.sameness(entry) not in self._listed
        }
        self._listed |= fresh.keys()
        return list(fresh.values())

    def _line(self, entry: Entry, width: int, query: str = "", *, is_dated: bool = False) -> str:
        scope, said = self._scope, [self._day(entry)] * is_dated
        if entry.kind == "message" or entry.role != "user":
            is_own = entry.role == "agent" and entry.peer == scope.agent
            said.append("you" if is_own else entry_lines.speaker(scope, entry))
        text = lines.flat(excerpt(entry.content, query, width)) + entry_lines.labels(
            scope, entry, says_core=False
        )
        return f"[{entry.public_id}] {' '.join(said) + ': ' if said else ''}{text}"

    def _day(self, entry: Entry) -> str:
        return entry_lines.day(self._scope, entry)


def _lines_of(section: Section) -> list[str]:
    return [section.heading, *section.kept] if section.kept and section.heading else section.kept


def _what_was_cut(sections: list[Section]) -> str:
    sections = [section for section in sections if section.noun]
    parts = [lines.counted(section.left_out, section.noun) for section in sections if section.left_out]
    parts += [f"part of a {each.noun}" for each in sections if each.shortened and not each.left_out]
    cut = {section.noun for section in sections if section.left_out or section.shortened}
    # A search covers no pins.
    advice = " List the pins with honcho_pin." * ("pin" in cut) + " Search for more." * bool(cut - {"pin"})
    return f"note: Cut to fit: {', '.join(parts)}.{advice}" if parts else ""
