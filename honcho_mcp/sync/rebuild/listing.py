"""Reads all that Honcho holds under one session id, or fails: what is deleted rests on these lists."""

from dataclasses import dataclass, replace
from itertools import count
from typing import Any, TypeVar

from honcho_mcp.config.errors import UserError
from honcho_mcp.sync.message_metadata import SAVED_FACTS
from honcho_mcp.upstream import endpoints
from honcho_mcp.upstream.endpoints import Conclusion, Endpoint, HonchoMessage, Json, ReplyPage, Resource
from honcho_mcp.upstream.errors import HonchoFailure
from honcho_mcp.upstream.workspace import PAGE_SIZE, Workspace

T = TypeVar("T", HonchoMessage, Resource)


@dataclass(frozen=True)
class Listing:
    id: str
    messages: list[HonchoMessage]
    saved: list[Conclusion]
    # None if there is no such session, or it is deleted. A deleted one can be read until it is purged.
    record: Resource | None

    @property
    def is_purging(self) -> bool:
        return self.record is None and bool(self.messages or self.saved)


async def read(honcho: Workspace, honcho_id: str) -> Listing:
    saved = await _saved(honcho, honcho_id)
    messages = await every(honcho, endpoints.MESSAGES, honcho_id)
    # Last, so that a session which is there now was not being purged while it was listed.
    return Listing(honcho_id, messages, saved, await honcho.find(endpoints.SESSIONS, honcho_id))


async def read_on(honcho: Workspace, earlier: Listing) -> Listing:
    """What it has gained since. This races with the purge, so it skips the pages that are known."""
    found: list[HonchoMessage] = []
    for number in count(len(earlier.messages) // PAGE_SIZE + 1):
        page = await honcho.messages(earlier.id, page=number)
        found += page.items
        if number >= page.pages:
            break
    saved = await _saved(honcho, earlier.id)
    known = {message.id for message in earlier.messages} | {fact.id for fact in earlier.saved}
    return replace(
        earlier,
        messages=[message for message in found if message.id not in known],
        saved=[fact for fact in saved if fact.id not in known],
        record=await honcho.find(endpoints.SESSIONS, earlier.id),
    )


async def is_purging(honcho: Workspace, honcho_id: str) -> bool:
    has_messages = (await honcho.messages(honcho_id, size=1)).items
    return bool(has_messages) and await honcho.find(endpoints.SESSIONS, honcho_id) is None


async def facts(honcho: Workspace, honcho_id: str, filters: Json | None = None) -> list[Conclusion]:
    """Oldest first."""
    found = await honcho.all_conclusions({"session_id": honcho_id, **(filters or {})})
    return [fact for fact in found if fact.session_id == honcho_id]


async def scopes_of(honcho: Workspace, honcho_id: str) -> list[str]:
    try:
        scopes = await every(honcho, endpoints.SCOPES, body={})
    except HonchoFailure:
        raise
    except UserError:
        return []  # This Honcho is too old to have any.
    held = {scope.id: await every(honcho, endpoints.SCOPE_SESSIONS, scope.id, body={}) for scope in scopes}
    return [scope for scope, members in held.items() if any(each.id == honcho_id for each in members)]


async def count_derived(honcho: Workspace, honcho_id: str) -> int:
    of_session = {"session_id": honcho_id}
    in_all, saved = [
        (await honcho.send(endpoints.CONCLUSIONS, body={"filters": filters}, size=1)).total
        for filters in (of_session, of_session | SAVED_FACTS)
    ]
    return in_all - saved


async def _saved(honcho: Workspace, honcho_id: str) -> list[Conclusion]:
    return await facts(honcho, honcho_id, SAVED_FACTS)


async def every(honcho: Workspace, listing: Endpoint[ReplyPage[T]], *ids: str, **options: Any) -> list[T]:
    """Fails unless the pages add up. They do not if something is deleted between two of them."""
    found: dict[str, T] = {}
    total = 0
    for number in count(1):
        page = await honcho.send(listing, *ids, page=number, size=PAGE_SIZE, **options)
        found |= {item.id: item for item in page.items}
        total = max(total, page.total)
        if number >= page.pages or not page.items:
            break
    if not len(found) == total == page.total:
        raise HonchoFailure("broken")
    return list(found.values())
