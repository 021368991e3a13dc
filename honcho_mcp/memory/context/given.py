"""What a chat has been given already, so that nothing is given twice."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from honcho_mcp.journal import chats, recalls
from honcho_mcp.journal.chats import Chat, Given
from honcho_mcp.journal.database import Db, current_time
from honcho_mcp.journal.recalls import ContextPart, Recall
from honcho_mcp.memory.connect import with_chat
from honcho_mcp.model import Entry
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.text import ids

# Hosts compact a long chat, so after this many contexts the model may no longer have it.
_KEPT_FOR = 20
# What is given as a set, and again when it changes.
PINS, CORE, CARD, TODAY = "pins", "core", "card", "today"
# Before an item that a host may not have passed on. Only a context that goes the same way counts it.
_UNSURE = "?"


@dataclass(frozen=True)
class Earlier:
    """The contexts before this one. The default is for a call that names no chat, and so gets everything."""

    # This context's. A retry has the same number, so it does not count what its lost result held.
    number: int = 1
    asked: str | None = None
    items: Mapping[str, Given] = field(default_factory=dict)

    def has(self, item: str, version: str | None = None) -> bool:
        found = self.items.get(item)
        return bool(
            found and 0 < self.number - found.context < _KEPT_FOR and version in (None, found.version)
        )


def earlier(db: Db, chat: Chat, *asked_with: object) -> Earlier:
    # Off the record, not even a hash of the words is kept.
    asked = None if chat.off_record else ids.short_hash(repr((chat.said_at, *asked_with)))
    is_retry = asked is not None and asked == chat.asked
    return Earlier(chat.contexts + (not is_retry), asked, chats.given(db, chat))


def so_far(db: Db, chat: Chat) -> Earlier:
    """With what a host may not have passed on."""
    items = sorted(chats.given(db, chat).items(), key=lambda item: item[1].context)
    # A chat's start may be under way beside this, and that is its first context.
    return Earlier(max(chat.contexts, 1) + 1, None, {item.removeprefix(_UNSURE): it for item, it in items})


def start_afresh(db: Db, scope: Scope) -> Scope:
    scope = with_chat(db, scope, contexts=0, asked=None, started_at=current_time(db))
    assert scope.chat
    chats.drop_given(db, scope.chat)
    return scope


def item_of(entry: Entry) -> str:
    """Honcho may hold one fact under several ids."""
    return entry.digest if entry.kind == "fact" and entry.origin == "honcho" else entry.public_id


def version_of(members: Iterable[Entry]) -> str:
    """Empty for an empty set."""
    items = sorted(map(item_of, members))
    return ids.short_hash(" ".join(items)) if items else ""


def note(
    db: Db,
    scope: Scope,
    before: Earlier,
    sets: Mapping[str, str],
    shown: Iterable[Entry],
    *,
    is_sure: bool = True,
) -> None:
    """Needs a refreshed scope. Off the record, what was recalled would tell what was asked."""
    chat = with_chat(db, scope, contexts=before.number, asked=before.asked).chat
    assert chat
    items = {**sets, **dict.fromkeys(() if chat.off_record else map(item_of, shown), "")}
    mark = "" if is_sure else _UNSURE
    chats.note_given(
        db, chat, {mark + item: Given(before.number, version) for item, version in items.items()}
    )


def note_within_turn(db: Db, scope: Scope, shown: Iterable[Entry]) -> None:
    """Adds to the latest context. Needs a refreshed scope."""
    chat = with_chat(db, scope).chat
    assert chat
    chats.note_given(db, chat, dict.fromkeys(map(item_of, shown), Given(chat.contexts)))


def note_for_person(
    db: Db, scope: Scope, parts: Mapping[ContextPart, Sequence[Entry]], *, is_sure: bool = True
) -> None:
    """So that the pages can show it under its turn."""
    if parts and not (scope.is_off or scope.is_off_record or scope.may_be_off_record):
        chat, row_ids = scope.chat, {part: [it.id for it in found] for part, found in parts.items()}
        said = chat.said if chat and chat.takes_turns else None
        recall = Recall(scope.place.thread, scope.agent, chat.mark if chat else None, said, is_sure, row_ids)
        recalls.add(db, scope.identity.account.id, recall)
