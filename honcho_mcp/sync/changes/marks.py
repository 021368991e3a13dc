"""Keeps what was forgotten from every reader of ours, where Honcho does not delete it."""

from typing import TYPE_CHECKING

from honcho_mcp.journal.bulk import IMPORTED_FROM, TITLE
from honcho_mcp.model import Entry
from honcho_mcp.sync import session_ids
from honcho_mcp.sync.message_metadata import DELIVERY_KEY, FORGOTTEN, MOST_KEYS, is_marked_forgotten
from honcho_mcp.sync.writers import Route, pair_of
from honcho_mcp.text.ids import PUBLIC_ID, digest_of
from honcho_mcp.upstream.errors import unless_missing

if TYPE_CHECKING:
    from honcho_mcp.upstream.endpoints import HonchoMessage

# More than the longest message has.
_MOST_PARTS = 50


async def mark(route: Route, session: str, ids: list[str]) -> None:
    """By their public ids."""
    for honcho_id in await route.every_id(session):
        await mark_under(route, honcho_id, ids)


async def mark_under(route: Route, honcho_id: str, ids: list[str]) -> None:
    """Honcho replaces metadata whole, so this merges."""
    for message in await _find(route, honcho_id, ids):
        metadata = message.metadata | {FORGOTTEN: True}
        if IMPORTED_FROM in metadata:
            # It may tell what was said.
            metadata.pop(TITLE, None)
        # Without room for the mark, the log alone hides it.
        if not is_marked_forgotten(message) and len(metadata) <= MOST_KEYS:
            await unless_missing(route.honcho.set_message_metadata(honcho_id, message.id, metadata))


async def strip_card(route: Route, tombstone: Entry) -> None:
    """Takes a deleted fact off the card, where a machine that never held the fact could not tell it."""
    observer, target = pair_of(tombstone).values()
    lines = await route.honcho.card(observer, target)
    if (kept := [line for line in lines if digest_of("fact", line) != tombstone.digest]) != lines:
        await route.honcho.set_card(observer, target, kept)


async def _find(route: Route, session: str, ids: list[str]) -> list["HonchoMessage"]:
    ours = list(filter(PUBLIC_ID.fullmatch, ids))
    found = await _having(
        route, session, DELIVERY_KEY, [f"{each}.{part}" for each in ours for part in (0, 1)]
    )
    keys = {message.metadata[DELIVERY_KEY] for message in found}
    for long in (each for each in ours if f"{each}.1" in keys):
        found += await _having(route, session, DELIVERY_KEY, [f"{long}.{n}" for n in range(2, _MOST_PARTS)])
    others = [each for each in ids if each not in ours]
    found += await _having(route, session, session_ids.ORIGINAL_KEY, others)
    for each in others:
        found += filter(None, [await unless_missing(route.honcho.message(session, each))])
    return found


async def _having(route: Route, session: str, key: str, values: list[str]) -> list["HonchoMessage"]:
    found = await route.honcho.all_messages(session, {"metadata": {key: {"in": values}}}) if values else []
    # A filter that Honcho does not understand matches everything.
    return [message for message in found if message.metadata.get(key) in values]
