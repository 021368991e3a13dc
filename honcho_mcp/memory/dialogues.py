"""Finds what an id stands for, here or in Honcho, and the messages around one. For reading and forgetting."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from honcho_mcp.config.errors import Reason, Refusal, UserError
from honcho_mcp.journal import entries, overview, sessions
from honcho_mcp.journal.bulk import TITLE
from honcho_mcp.journal.database import Db, current_time
from honcho_mcp.model import Entry, Within
from honcho_mcp.scope import handles
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import attempt, gather, result_or
from honcho_mcp.sync import session_ids
from honcho_mcp.sync.pull import live
from honcho_mcp.sync.writers import timestamp
from honcho_mcp.text import ids
from honcho_mcp.text.ids import PUBLIC_ID
from honcho_mcp.upstream.errors import HonchoFailure

ENDING = 4
_IDS_AT_ONCE = 500


@dataclass(frozen=True)
class Dialogue:
    """A session, or the chat with this mark in it."""

    session: str
    chat: str | None = None
    is_forgotten: bool = False
    # Where the journal may lack some of its messages: how many, and the last few.
    in_honcho: int = 0
    ending: Sequence[Entry] = ()

    @property
    def name(self) -> str:
        return handles.join(self.session, self.chat)


async def look_up(scope: Scope, identifier: str, done: Literal["read", "forgotten"]) -> Entry | Dialogue:
    """What was forgotten is found too."""
    name, mark = handles.split(identifier.strip("[] ").removeprefix(f"{scope.identity.workspace}/"))
    if not ids.is_valid(name):
        raise Refusal(Reason.ID_OF_ANOTHER_WORKSPACE if "/" in name else Reason.UNKNOWN_ID, done=done)
    found = await scope.read(lambda db: _find_here(db, scope, name, mark))
    if isinstance(found, Dialogue) and not (mark or found.is_forgotten) and await _is_partial(scope, name):
        ending, total = result_or(await listed(scope, name, size=ENDING, reverse=True), ([], 0))
        return Dialogue(name, in_honcho=total, ending=ending)
    if found:
        return found
    if mark or not scope.visibility.includes(name):
        raise Refusal(Reason.UNKNOWN_ID, done=done)
    is_known = await scope.read(lambda db: sessions.named(db, scope.identity.account_ids, name))
    if PUBLIC_ID.fullmatch(name) or (not is_known and ids.without_secret(name) != name):
        raise Refusal(Reason.UNKNOWN_ID, done=done, scope=scope)

    page = await listed(scope, name, size=ENDING, reverse=True)
    ending, total = result_or(page, ([], 0))
    if total or is_known:
        return Dialogue(name, in_honcho=total, ending=ending)
    if isinstance(page, HonchoFailure):
        raise UserError(f"Nothing was {done}: the journal has no such id, and {page}. Try again later.")
    if fact := await fact_in_honcho(scope, name):
        return fact
    raise Refusal(Reason.UNKNOWN_ID, done=done, scope=scope)


def _find_here(db: Db, scope: Scope, name: str, mark: str | None) -> Entry | Dialogue | None:
    visibility = scope.visibility
    if not mark and (entry := known_entry(db, scope, name)):
        return entry
    if not visibility.includes(name):
        return None
    if name in visibility.forgotten:
        return Dialogue(name, mark, is_forgotten=True)
    if entries.newest(db, Within(visibility, ["message"], [name], chat=mark), 1, whole=False):
        return Dialogue(name, mark)
    # A chat that was off the record, or has been forgotten, has no messages.
    if not (mark and overview.has_chat(db, scope.identity.home.id, scope.prefix + name, mark)):
        return None
    if not sessions.named(db, scope.identity.account_ids, name):
        # A project's session is renamed once the user's name is known.
        moved = entries.newest(db, Within(visibility, ["message"], chat=mark), 1, whole=False)
        name = next((message.session for message in moved if message.session), name)
    return Dialogue(name, mark)


def known_entry(db: Db, scope: Scope, identifier: str) -> Entry | None:
    """A stored entry or its tombstone."""
    found = entries.by_ids(db, scope.visibility, [identifier])
    entry = next((each for each in found if each.kind not in ("card", "summary")), None)
    if entry is None or not scope.visibility.includes(entry.session):
        return None
    if entry.session in scope.visibility.forgotten:
        return replace(entry, forgotten_at=current_time(db))
    return entry if entry.forgotten_at or scope.visibility.admits(entry) else None


def load(db: Db, scope: Scope, row_ids: Sequence[int]) -> list[Entry]:
    """In the same order, without tombstones. Of a long text, only its start."""
    found: dict[int, Entry] = {}
    for start in range(0, len(row_ids), _IDS_AT_ONCE):
        found |= entries.by_row_ids(db, scope.visibility, row_ids[start : start + _IDS_AT_ONCE], whole=False)
    return [entry for entry in map(found.get, row_ids) if entry and not entry.forgotten_at]


def opening(db: Db, scope: Scope, session: str, chat: str | None) -> list[Entry]:
    return load(db, scope, overview.message_ids(db, scope.visibility, session, chat, 3))


def title(start: Sequence[Entry]) -> str:
    """The one that a conversation was imported with, or else its opening words."""
    titles = [given for each in start if isinstance(given := (each.metadata or {}).get(TITLE), str)]
    openings = [each.content for each in sorted(start, key=lambda each: each.role == "agent")]
    return next(filter(str.strip, titles + openings), "")


def following(db: Db, scope: Scope, messages: Sequence[Entry]) -> list[Entry]:
    """Their replies, and the facts that were taken from them."""
    stored = [message.id for message in messages]
    return [
        entry
        for start in range(0, len(stored), _IDS_AT_ONCE)
        for entry in entries.replies_to(db, scope.visibility, stored[start : start + _IDS_AT_ONCE])
        if not entry.forgotten_at
    ]


def around(db: Db, scope: Scope, message: Entry, count: int) -> list[Entry]:
    """The message, in order with up to `count` of its chat's on each side. A group's chats count as one."""
    near = load(db, scope, overview.around(db, scope.visibility, message, count))
    if all(each.chat == message.chat for each in near):
        return near
    if not any(each.group for each in sessions.named(db, [message.account_id], message.session or "")):
        # Other chats are mixed in, so its own turns lie further out.
        near = load(db, scope, overview.around(db, scope.visibility, message, 4 * count))
        marks = linked_chats(near, message.chat)
        near = [each for each in near if each.chat in marks]
    at = next((index for index, each in enumerate(near) if each.id == message.id), 0)
    return near[max(at - count, 0) : at + count + 1]


def linked_chats(messages: Sequence[Entry], mark: str | None) -> set[str | None]:
    """A model that leaves out its handle starts a chat each turn, which holds the reply to the one before."""
    questions, marks = {each.id: each for each in messages}, {mark}
    links = [
        {reply.chat, question.chat}
        for reply in messages
        if (question := questions.get(reply.reply_to or 0)) and question.agent == reply.agent
    ]
    for link in [*links, *reversed(links)]:
        marks |= link if link & marks else set()
    return marks


async def _is_partial(scope: Scope, session: str) -> bool:
    """Whether it is from elsewhere, and the pull has yet to read all of it."""

    def read(db: Db) -> bool:
        is_pulled = any(row.pulled for row in sessions.named(db, scope.identity.account_ids, session))
        return is_pulled and not live.is_whole(db, scope, session)

    return scope.honcho is not None and await scope.read(read)


async def copy_around(scope: Scope, message: Entry) -> None:
    """A search copies only its hit. This copies the turns on each side, and so the reply."""
    session, at = message.session or "", message.created_at
    if message.kind != "message" or message.origin == "here" or scope.honcho is None:
        return
    if not await scope.read(lambda db: live.is_whole(db, scope, session)):
        since, until = {"gte": timestamp(at - 0.001)}, {"lt": timestamp(at - 0.001)}
        await gather(
            listed(scope, session, filters={"created_at": since}),
            listed(scope, session, filters={"created_at": until}, size=ENDING, reverse=True),
        )


async def fact_in_honcho(scope: Scope, identifier: str) -> Entry | None:
    if scope.honcho is None or scope.is_confined:
        return None
    found = result_or(await attempt(scope.honcho.conclusions({"id": identifier}), scope.deadline), [])
    return next(iter(await live.facts(scope, [item for item in found if item.id == identifier])), None)


async def listed(scope: Scope, session: str, **query: Any) -> tuple[list[Entry], int] | HonchoFailure:
    """A page of the session's messages in Honcho, oldest first, and how many there are."""
    if scope.honcho is None or session == ids.CHANGE_LOG:
        return scope.failure or ([], 0)
    honcho_id = await scope.read(lambda db: session_ids.present(db, scope.identity.account.id, session))
    page = await attempt(scope.honcho.messages(honcho_id, **query), scope.deadline)
    if isinstance(page, HonchoFailure):
        return page
    in_order = page.items[::-1] if query.get("reverse") else page.items
    found = await attempt(live.listed(scope, in_order), scope.deadline)
    if isinstance(found, HonchoFailure):
        return found
    return ([], 0) if found is None else (found, page.total)
