"""The sections of a context: their lines, their shares of the room, and their order."""

from collections.abc import Collection, Sequence

from honcho_mcp.journal.recalls import ContextPart
from honcho_mcp.memory.context import given
from honcho_mcp.memory.context.recall import Recalled
from honcho_mcp.model import Entry
from honcho_mcp.results import entry_lines, lines
from honcho_mcp.search.excerpts import excerpt
from honcho_mcp.sync import remote
from honcho_mcp.text import budget
from honcho_mcp.text.budget import Section
from honcho_mcp.text.hidden import without_hidden

_FACT_WIDTH = 500
# The best matches get more of their text.
_BEST_MATCHES, _BEST_WIDTH, _MATCH_WIDTH = 3, 350, 220
_TURN_WIDTH = 300
# A routine has only its last result to go on from.
_RUN_WIDTH = 1_200
# For the note that says what was cut.
_NOTE_ROOM = 120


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


class Sections:
    """No entry is in two of them. `due` names the sets that the chat lacks."""

    def __init__(self, recalled: Recalled, due: Collection[str]) -> None:
        self._recalled, self._scope = recalled, recalled.scope
        self._listed = set(map(remote.sameness, recalled.core))
        look_up, theirs = recalled.look_up, recalled.remote
        is_about_past = look_up.is_question and not look_up.resumes

        # In the order in which they claim an entry.
        self.pins = Section("pin", "", [_pin_line(pin) for pin in recalled.pins if given.PINS in due], 1)
        self._core = self._standing("core fact", "Core facts, newest first:", recalled.core, due)
        updates = self._unlisted(recalled.updates) if given.CORE in due else []
        newer = self._standing("fact", "Newer than a core fact:", updates, due, 0.2)
        card_lines = self._unlisted(theirs.card)
        about = [f"- {lines.flat(line.content)}" for line in card_lines]
        card = Section("card line", "About the user:", about if given.CARD in due else [], 0.4)
        self._last = self._last_chat(0.6 if look_up.resumes else 0.05 if is_about_past else 0.25)
        self._matches = self._best(0.95 if is_about_past else 0.4)
        facts = {self._line(fact, _FACT_WIDTH): fact for fact in self._unlisted(recalled.facts)}
        self._others = _EntrySection("fact", "Other facts, newest first:", facts, 0.3, recalled.more_facts)
        said = {self._line(it, _TURN_WIDTH, is_dated=True): it for it in self._unlisted(recalled.personal)}
        self._personal = _EntrySection("", "Said of themselves, newest first:", said, 0.3)
        summed_up = [lines.flat(theirs.summary)] if theirs.summary and recalled.is_first else []
        summary = Section("summary", "Summary:", summed_up, 0.25)
        changes = Section("project note", "Since the last visit:", list(map(lines.flat, recalled.changes)), 1)

        # In the order in which they take room, and then as they are shown.
        self._first = [self.pins, self._core, changes]
        by_worth = [self._matches, self._last] if is_about_past else [self._last, self._matches]
        self._then = [newer, card, *by_worth, self._others, self._personal, summary]
        known = [newer, self._core, card, summary, changes]
        self._fenced = [*known, self._last, self._matches, self._others, self._personal]
        self._newer = newer
        self._plain: dict[ContextPart, tuple[Section, Sequence[Entry]]] = {
            "pins": (self.pins, recalled.pins),
            "card": (card, card_lines),
            "summary": (summary, ()),
            "changes": (changes, ()),
        }

    @property
    def body(self) -> list[str]:
        return [line for section in self._fenced for line in _lines_of(section)]

    @property
    def shown(self) -> list[Entry]:
        return [entry for each in self._fenced if isinstance(each, _EntrySection) for entry in each.shown]

    @property
    def parts(self) -> dict[ContextPart, Sequence[Entry]]:
        """Those of which anything is shown."""
        listed: dict[ContextPart, list[Entry]] = {
            "core": self._core.shown,
            "last": self._last.shown,
            "matches": self._matches.shown,
            "facts": self._newer.shown + self._others.shown + self._personal.shown,
        }
        plain = {part: found[: len(it.kept)] for part, (it, found) in self._plain.items() if it.kept}
        return plain | {part: found for part, found in listed.items() if found}

    @property
    def cut_sets(self) -> list[str]:
        sections = {given.PINS: self.pins, given.CORE: self._core}
        is_narrowed = self._recalled.tokens < self._scope.settings.context_tokens
        return [name for name, each in sections.items() if is_narrowed and (each.left_out or each.shortened)]

    def fit(self, room: int, reserved: int) -> str:
        """Returns the note that says what was cut. Only pins and core facts may take what is `reserved`."""
        needed = sum(budget.cost("\n".join([it.heading, *it.lines])) + 1 for it in self._first if it.lines)
        note = self._fit(max(room - reserved, min(room, needed + _NOTE_ROOM)))
        for section in (self._matches, self._others, self._personal):
            section.in_order_of_time(newest_first=True)
        self._last.in_order_of_time(newest_first=False)
        return note

    def _fit(self, room: int) -> str:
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

    def _standing(
        self, noun: str, heading: str, facts: Sequence[Entry], due: Collection[str], share: float = 1
    ) -> _EntrySection:
        """On its first turn, a chat has just written its own."""
        recalled = self._recalled
        wanted = [it for it in facts if given.CORE in due and not (recalled.is_first and recalled.is_own(it))]
        return _EntrySection(noun, heading, {self._line(it, len(it.content)): it for it in wanted}, share)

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

    def _best(self, share: float) -> _EntrySection:
        query, found = " ".join(self._recalled.look_up.texts), {}
        for place, entry in enumerate(self._unlisted(self._recalled.matches)):
            width = (
                _FACT_WIDTH
                if entry.kind == "fact"
                else _BEST_WIDTH
                if place < _BEST_MATCHES
                else _MATCH_WIDTH
            )
            caveat = " (you have had a newer statement)" * (entry.public_id in self._recalled.overtaken)
            found[self._line(entry, width, query, is_dated=True) + caveat] = entry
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


def _pin_line(pin: Entry) -> str:
    # An older pin may hold what the person could not see, and so did not approve.
    return f"pin: {lines.flat(without_hidden(pin.content))}"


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
