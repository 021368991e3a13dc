"""What `honcho_read` gives: whole texts, which keep their line breaks, and lists of conversations."""

import re
from datetime import datetime

from honcho_mcp.journal.overview import DialogueHead
from honcho_mcp.memory.reading import MESSAGE_WIDTH, Read, ReadDialogue, ReadEntry, RecentDialogues
from honcho_mcp.model import Entry
from honcho_mcp.results import entry_lines, lines
from honcho_mcp.results.lines import counted
from honcho_mcp.scope import handles
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.search.excerpts import excerpt
from honcho_mcp.text import fence
from honcho_mcp.text.hidden import without_hidden

_TITLE_WIDTH = 100
_SOURCE_WIDTH = 4_000
# How a result's own lines start.
_LIKE_OURS = re.compile(r"\s*(\[[\w~/-]{4,}\] |(pin|note|session|mode):)", re.IGNORECASE)


def describe(read: Read) -> str:
    match read:
        case ReadEntry():
            rows = _entry(read)
        case ReadDialogue():
            rows = _dialogue(read)
        case RecentDialogues():
            rows = _recent(read)
    has_more = read.has_more if isinstance(read, RecentDialogues) else read.page < read.pages
    return "\n".join([*rows, *[f"More on page {read.page + 1}."] * has_more])


def _entry(read: ReadEntry) -> list[str]:
    scope, entry = read.scope, read.entry
    whole = _whole(scope, entry, read.text)
    if entry.kind != "message":
        source = [
            _whole(scope, each, excerpt(each.content, entry.content, _SOURCE_WIDTH)) for each in read.before
        ]
        heading = f"The {entry.kind}{', then the message that it came from' * bool(source)}:"
        return [heading, fence.fence("\n".join([whole, *source]))]
    before, after = ([entry_lines.line(scope, each) for each in side] for side in (read.before, read.after))
    chat = scope.prefix + handles.join(entry.session or "", entry.chat)
    heading = f"The message {entry.public_id}{_page_of(read)}, among the turns of {chat}:"
    return [heading, fence.fence("\n".join([*before, whole, *after]))]


def _dialogue(read: ReadDialogue) -> list[str]:
    scope, name = read.scope, read.scope.prefix + read.dialogue.name
    if not read.messages:
        return [f"No message of {name} is kept{' on this page' * (read.pages > 1)}."]
    rows = [_whole(scope, each, excerpt(each.content, "", MESSAGE_WIDTH)) for each in read.messages]
    cut = [each.public_id for each in read.messages if len(each.content) > MESSAGE_WIDTH]
    notes = [f"Cut short: {', '.join(cut)}. Read such an id to get all of it."] * bool(cut)
    heading = f"{name} has {counted(read.total, 'message')}{_page_of(read)}:"
    return [heading, fence.fence("\n".join(rows)), *lines.as_notes(notes)]


def _recent(read: RecentDialogues) -> list[str]:
    scope = read.scope
    notes = lines.as_notes([*lines.cautions(scope, "model"), *[lines.CONFINED] * scope.is_confined])
    if not read.titled:
        return [*notes, "No conversation is kept here."]
    rows = [_head(scope, head, title) for head, title in read.titled]
    return [*notes, "Conversations, the latest first:", fence.fence("\n".join(rows))]


def _head(scope: Scope, head: DialogueHead, title: str) -> str:
    is_own = scope.chat and (head.session, head.chat) == (scope.session, scope.chat.mark)
    size = counted(head.messages, "message") + ", this chat" * bool(is_own)
    day, text = datetime.fromtimestamp(head.last_at, scope.zone).date(), excerpt(title, "", _TITLE_WIDTH)
    return f"[{scope.prefix}{handles.join(head.session, head.chat)}] {day} ({size}): {lines.flat(text)}"


def _whole(scope: Scope, entry: Entry, text: str) -> str:
    """A line of the text that could pass for one of ours is quoted."""
    first, *rest = without_hidden(text).splitlines() or [""]
    quoted = [f"> {line}" if _LIKE_OURS.match(line) else line for line in rest]
    return "\n".join([f"{entry_lines.start(scope, entry)}: {first}", *quoted]) + entry_lines.labels(
        scope, entry
    )


def _page_of(read: ReadEntry | ReadDialogue) -> str:
    return f" (page {read.page} of {read.pages})" * (read.pages > 1)
