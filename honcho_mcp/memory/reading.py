"""Reads a message or fact to its end, a session or chat in order, or the list of recent conversations."""

from dataclasses import dataclass, field
from math import ceil

from honcho_mcp.config.errors import UserError
from honcho_mcp.journal import overview
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.overview import DialogueHead
from honcho_mcp.memory import dialogues
from honcho_mcp.memory.connect import connect
from honcho_mcp.memory.dialogues import Dialogue
from honcho_mcp.model import Entry
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.sync.pull import schedule
from honcho_mcp.upstream.errors import HonchoFailure

# In characters: a page, and the most of one message that a conversation's page holds.
_PAGE = 16_000
MESSAGE_WIDTH = 4_000
_LINE_OVERHEAD = 80
_LONGEST_WORD = 200
_LAST_PAGE = 100_000
_AROUND = 4
_RECENT_PER_PAGE = 20
_IN_HONCHO_PER_PAGE = 8


@dataclass(frozen=True)
class ReadEntry:
    scope: Scope
    entry: Entry
    # This page's part of its text.
    text: str
    page: int
    pages: int
    # The turns around a message. For a fact, `before` has the message that it came from.
    before: list[Entry] = field(default_factory=list)
    after: list[Entry] = field(default_factory=list)


@dataclass(frozen=True)
class ReadDialogue:
    scope: Scope
    dialogue: Dialogue
    messages: list[Entry]
    total: int
    page: int
    pages: int


@dataclass(frozen=True)
class RecentDialogues:
    scope: Scope
    # Each with its title, or else its opening words.
    titled: list[tuple[DialogueHead, str]]
    page: int
    has_more: bool


Read = ReadEntry | ReadDialogue | RecentDialogues


async def read(caller: Caller, where: SessionHints, id: str | None = None, page: int = 1) -> Read:
    scope = await connect(caller, where)
    if not 1 <= page <= _LAST_PAGE:
        raise UserError(f"`page` starts at 1, and is at most {_LAST_PAGE:,}.")
    schedule.behind_call(scope, has_asked=True)
    if id is None:
        return await scope.read(lambda db: _recent(db, scope, page))
    found = await dialogues.look_up(scope, id, "read")
    if found.is_forgotten if isinstance(found, Dialogue) else found.forgotten_at:
        raise UserError("That has been forgotten.")
    if isinstance(found, Entry):
        return await _entry(scope, found, page)
    if found.in_honcho:
        return await _dialogue_in_honcho(scope, found, page)
    return await scope.read(lambda db: _dialogue(db, scope, found, page))


def _recent(db: Db, scope: Scope, page: int) -> RecentDialogues:
    end = page * _RECENT_PER_PAGE
    heads = overview.recent_dialogues(db, scope.visibility, end + 1)
    _check(page, ceil(len(heads) / _RECENT_PER_PAGE))
    titled = [
        (head, dialogues.title(dialogues.opening(db, scope, head.session, head.chat)))
        for head in heads[end - _RECENT_PER_PAGE : end]
    ]
    return RecentDialogues(scope, titled, page, len(heads) > end)


async def _entry(scope: Scope, entry: Entry, page: int) -> ReadEntry:
    await dialogues.copy_around(scope, entry)
    before, after = await scope.read(lambda db: _beside(db, scope, entry))
    pages = _check(page, ceil(len(entry.content) / _PAGE))
    text = entry.content[_start_of(page, entry.content) : _start_of(page + 1, entry.content)]
    return ReadEntry(scope, entry, text, page, pages, before * (page == 1), after * (page == pages))


def _start_of(page: int, text: str) -> int:
    """After white space where there is any, so that no word is split."""
    limit = (page - 1) * _PAGE
    if not 0 < limit < len(text):
        return limit
    return max(text.rfind(space, limit - _LONGEST_WORD, limit) for space in "\n ") + 1 or limit


def _beside(db: Db, scope: Scope, entry: Entry) -> tuple[list[Entry], list[Entry]]:
    if entry.kind != "message":
        return dialogues.load(db, scope, [entry.reply_to] if entry.reply_to else []), []
    # Copying its neighbours may have moved its time by an instant.
    entry = next(iter(dialogues.load(db, scope, [entry.id])), entry)
    near, own = dialogues.around(db, scope, entry, _AROUND), (entry.created_at, entry.id)
    return (
        [each for each in near if (each.created_at, each.id) < own],
        [each for each in near if (each.created_at, each.id) > own],
    )


def _dialogue(db: Db, scope: Scope, dialogue: Dialogue, page: int) -> ReadDialogue:
    lengths = overview.lengths(db, scope.visibility, dialogue.session, dialogue.chat)
    pages: list[list[int]] = [[]]
    room = _PAGE
    for row_id, length in lengths.items():
        if (size := min(length, MESSAGE_WIDTH) + _LINE_OVERHEAD) > room:
            pages.append([])
            room = _PAGE
        pages[-1].append(row_id)
        room -= size
    _check(page, len(pages))
    messages = dialogues.load(db, scope, pages[page - 1])
    if dialogue.chat:
        # In a group, another agent may report the next message before this one brings its `last_reply`.
        places = {row_id: place for place, row_id in enumerate(pages[page - 1])}
        messages.sort(key=lambda each: places.get(each.reply_to or 0, places[each.id]))
    return ReadDialogue(scope, dialogue, messages, len(lengths), page, len(pages))


async def _dialogue_in_honcho(scope: Scope, dialogue: Dialogue, page: int) -> ReadDialogue:
    pages = _check(page, ceil(dialogue.in_honcho / _IN_HONCHO_PER_PAGE))
    found = await dialogues.listed(scope, dialogue.session, page=page, size=_IN_HONCHO_PER_PAGE)
    if isinstance(found, HonchoFailure):
        raise UserError(f"Nothing was read: only Honcho holds that, and {found}. Try again later.")
    return ReadDialogue(scope, dialogue, *found, page, pages)


def _check(page: int, pages: int) -> int:
    """The number of pages. What is empty has one."""
    if page > (pages := max(pages, 1)):
        raise UserError(f"`page` must be from 1 to {pages}.")
    return pages
