"""Makes one reply of those that Honcho gives for each of a session's ids."""

from collections.abc import Awaitable, Callable
from math import ceil
from typing import Any

from honcho_mcp.sync import remote
from honcho_mcp.upstream import endpoints
from honcho_mcp.upstream.endpoints import Endpoint, Json
from honcho_mcp.upstream.errors import HonchoFailure

# Honcho's defaults.
_PAGE_SIZE, _HITS = 50, 10
# Takes an id and the request's options.
Send = Callable[..., Awaitable[Any]]


async def joined(endpoint: Endpoint[Any], send: Send, ids: list[str], options: Json) -> Any:
    """Where the replies cannot be joined, the first one's."""
    if len(ids) == 1:
        return await send(ids[0], **options)
    if endpoint in (endpoints.MESSAGES, endpoints.MEMBERS):
        return await _page(send, ids[::-1] if options.get("reverse") else ids, options)
    replies = await _each(send, ids, options)
    if endpoint is endpoints.SEARCH_SESSION:
        return remote.alternating(*replies)[: options["body"].get("limit") or _HITS]
    if endpoint is endpoints.SUMMARIES:
        return replies[0] | {kind: _newest(replies, kind) for kind in ("short_summary", "long_summary")}
    if endpoint is endpoints.SESSION_CONTEXT:
        return _context(replies, options.get("tokens"))
    return replies[0]


async def _each(send: Send, ids: list[str], options: Json) -> list[Any]:
    """A message or a member is missing only if every id lacks it."""
    replies = []
    for each in ids:
        try:
            replies.append(await send(each, **options))
        except HonchoFailure as failure:
            if failure.kind != "missing" or (each == ids[-1] and not replies):
                raise
    return replies


async def _page(send: Send, ids: list[str], options: Json) -> Json:
    """A page of the lists put end to end."""
    number, size = options.get("page") or 1, options.get("size") or _PAGE_SIZE
    items, total = list[Json](), 0
    for each in ids:
        before, skip = divmod(max((number - 1) * size - total, 0), size)
        page = await send(each, **options | {"page": before + 1, "size": size})
        items += page["items"][skip:]
        if len(items) < size and before + 1 < page["pages"]:
            items += (await send(each, **options | {"page": before + 2, "size": size}))["items"]
        total += page["total"]
    return {"items": items[:size], "total": total, "page": number, "size": size, "pages": ceil(total / size)}


def _newest(replies: list[Json], key: str) -> Json | None:
    found: list[Json] = [reply[key] for reply in replies if reply.get(key)]
    return max(found, key=lambda summary: summary["created_at"], default=None)


def _context(replies: list[Json], tokens: int | None) -> Json:
    summary = _newest(replies, "summary")
    messages = sorted((it for reply in replies for it in reply["messages"]), key=lambda it: it["created_at"])
    used = sum(it["token_count"] for it in (*messages, summary) if it)
    while tokens and messages and used > tokens:
        used -= messages.pop(0)["token_count"]
    return replies[0] | {"summary": summary, "messages": messages}
