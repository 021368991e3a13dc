"""Reads a session's messages: first its newest page and what has arrived since, then the older pages."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

from honcho_mcp.config import limits
from honcho_mcp.journal import bulk, entries
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.mirror import copies, pulls
from honcho_mcp.journal.mirror.pulls import SessionCursor
from honcho_mcp.model import Entry, Visibility
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.sync import remade, remote, session_ids
from honcho_mcp.sync.message_metadata import DELIVERY_KEY, is_marked_forgotten
from honcho_mcp.sync.pull import listings, profile, rows
from honcho_mcp.sync.pull.puller import Puller
from honcho_mcp.sync.writers import timestamp

if TYPE_CHECKING:
    from honcho_mcp.upstream.endpoints import HonchoMessage, ReplyPage

_PAGE = 100
# We send a long message in parts, of which all but the last are at least this long.
_SHORTEST_PART = 24_000
_MOST_PARTS = limits.MESSAGE_BYTES // _SHORTEST_PART + 1
# Honcho can be set to summarise as often as this.
_MESSAGES_PER_SUMMARY = 10
_INSTANT, _SAME_MOMENT = 1e-6, 0.05


async def read_on(puller: Puller, cursor: SessionCursor) -> None:
    """One step of a session that is unfinished."""
    await (read_end(puller, cursor) if cursor.has_news else _read_older(puller, cursor))


async def read_end(puller: Puller, cursor: SessionCursor) -> None:
    """One request if nothing has arrived. If more has than it reads, the session stays unfinished."""
    name, now = session_ids.name_of(cursor.honcho_id), puller.runtime.clock()
    series = await puller.read(partial(remade.series_of, name=name))
    if series and not await puller.read(partial(remade.continued, names=[cursor.honcho_id])):
        await _look_at_forgotten(puller, cursor, series)
        return
    if series and not cursor.read_to:
        # Until now they were passed over.
        facts = await puller.ask(partial(puller.honcho.all_conclusions, {"session_id": name}))
        await listings.keep_facts(puller, facts)
    number = cursor.read_to // _PAGE + 1
    page = await _page(puller, cursor, number)
    if page.total < cursor.read_to:
        # It has been deleted, and perhaps made again.
        await _save(puller, replace(cursor, read_to=0, first_id=None, last_id=None, has_news=True))
        return
    if not cursor.read_to and page.pages > 1:
        number = page.pages
        cursor = replace(cursor, unread_pages=number - 1, read_to=(number - 1) * _PAGE)
        page = await _page(puller, cursor, number)
    new = page.items[cursor.read_to % _PAGE :]
    kept, read_to = await keep(puller, new), cursor.read_to + len(new)
    moved = replace(cursor, read_to=read_to, has_news=bool(new) and read_to < page.total, checked_at=now)
    if kept:
        moved = replace(moved, last_id=kept[-1].public_id, active_at=kept[-1].created_at)
    if kept and not cursor.first_id:
        moved = replace(moved, first_id=kept[0].public_id, oldest_at=kept[0].created_at)
    has_grown = read_to // _MESSAGES_PER_SUMMARY > cursor.summarised // _MESSAGES_PER_SUMMARY
    if has_grown and not moved.has_news:
        await profile.renew_summary(puller, cursor.honcho_id)
        moved = replace(moved, summarised=read_to)
    await _save(puller, moved, [cursor.last_id, *(row.public_id for row in kept)])


async def _look_at_forgotten(puller: Puller, cursor: SessionCursor, series: remade.Series) -> None:
    """Has it read from its start if Honcho has made it anew, and someone who stays there has written."""
    name, now, is_in_use = cursor.honcho_id, puller.runtime.clock(), False
    if name in series.names:
        listed = await puller.ask(partial(puller.honcho.sessions_of, puller.user, {"id": name}))
        if any(it.id == name and series.is_remade(it) for it in listed.items):
            newest = await puller.ask(partial(puller.honcho.messages, name, reverse=True))
            is_in_use = newest.pages > 1 or not all(map(series.is_stray, newest.items))

    def save(db: Db) -> None:
        pulls.save_session(db, replace(cursor, has_news=False, unread_pages=0, checked_at=now))
        if is_in_use:
            pulls.save_session(db, cursor.unread())
            remade.attach(db, name, series)

    await puller.write(save)


async def _read_older(puller: Puller, cursor: SessionCursor) -> None:
    kept = await keep(puller, (await _page(puller, cursor, cursor.unread_pages)).items)
    moved = replace(cursor, unread_pages=cursor.unread_pages - 1)
    if kept:
        moved = replace(moved, first_id=kept[0].public_id, oldest_at=kept[0].created_at)
    await _save(puller, moved, [*(row.public_id for row in kept), cursor.first_id])


async def _page(puller: Puller, cursor: SessionCursor, number: int) -> "ReplyPage[HonchoMessage]":
    since = (await puller.state()).since
    filters = {"created_at": {"gte": timestamp(since)}} if since else None
    return await puller.ask(lambda: puller.honcho.messages(cursor.honcho_id, filters, page=number))


async def _save(puller: Puller, cursor: SessionCursor, in_order: Sequence[str | None] = ()) -> None:
    def save(db: Db) -> None:
        _put_in_order(db, puller.account_id, [each for each in dict.fromkeys(in_order) if each])
        pulls.save_session(db, cursor)

    async with puller.between_calls():
        await puller.write(save)


def _put_in_order(db: Db, account_id: int, public_ids: list[str]) -> None:
    """Ties each reply to the message before it, and parts the times of messages that were sent together."""
    if len(public_ids) < 2:
        return
    found = entries.by_ids(db, Visibility.whole([account_id]), public_ids, whole=False)
    by_id = {row.public_id: row for row in found}
    questions, times = {}, {}
    for earlier, later in reversed(list(pairwise(filter(None, map(by_id.get, public_ids))))):
        is_reply = later.role == "agent" != earlier.role and later.chat == earlier.chat
        if is_reply and later.origin == "honcho" and not later.reply_to:
            questions[later.id] = earlier.id
        is_misplaced = (earlier.created_at, earlier.id) > (later.created_at, later.id)
        if (
            is_misplaced
            and earlier.origin == "honcho"
            and earlier.created_at - later.created_at < _SAME_MOMENT
        ):
            times[earlier.id] = earlier.created_at = later.created_at - _INSTANT
    bulk.link_replies(db, questions)
    copies.set_times(db, times)


async def keep(puller: Puller, found: Sequence["HonchoMessage"]) -> list[Entry]:
    """Each one's row or tombstone. A part of a long message of ours stands for the whole."""
    each_once: dict[str, HonchoMessage] = {}
    for message in found:
        if (public_id := remote.message_id(message)) not in each_once:
            each_once[public_id] = await _whole(puller, message) if _is_a_part(message) else message
    async with puller.between_calls():
        cleaned = await in_thread(rows.of_messages, puller, list(each_once.values()))
    return await puller.keep(cleaned)


async def keep_in_order(puller: Puller, found: Sequence["HonchoMessage"]) -> list[Entry]:
    """`keep`, for a stretch of one session."""
    kept = await keep(puller, found)
    await puller.write(lambda db: _put_in_order(db, puller.account_id, [row.public_id for row in kept]))
    return kept


def _is_a_part(message: "HonchoMessage") -> bool:
    name, _, part = str(message.metadata.get(DELIVERY_KEY, "")).partition(".")
    is_ours = name == remote.message_id(message) and not is_marked_forgotten(message)
    return is_ours and (part != "0" or len(message.content) >= _SHORTEST_PART)


async def _whole(puller: Puller, part: "HonchoMessage") -> "HonchoMessage":
    public_id = remote.message_id(part)
    held = await puller.read(lambda db, own: entries.by_ids(db, Visibility.whole([own]), [public_id]))
    if held and (held[0].origin == "here" or held[0].forgotten_at):
        return part
    keys = [f"{public_id}.{number}" for number in range(_MOST_PARTS)]
    asking = partial(puller.honcho.messages, part.session_id, {"metadata": {DELIVERY_KEY: {"in": keys}}})
    by_key = {str(it.metadata.get(DELIVERY_KEY)): it for it in (await puller.ask(asking)).items}
    parts = [by_key[key] for key in keys if key in by_key] or [part]
    whole = parts[0].model_copy(update={"content": "".join(it.content for it in parts)})
    if held:
        # Its last parts may have been on their way when it was first read.
        [longer] = await in_thread(rows.of_messages, puller, [whole])
        await puller.write(partial(_lengthen, puller.account_id, longer.entry))
    return whole


def _lengthen(account_id: int, longer: Entry, db: Db) -> None:
    for row in entries.by_ids(db, Visibility.whole([account_id]), [longer.public_id]):
        if not row.forgotten_at and len(longer.content) > len(row.content):
            entries.rewrite(db, replace(row, content=longer.content, digest=longer.digest))
