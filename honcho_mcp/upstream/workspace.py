"""Our client for one Honcho workspace. Reads here create nothing, and no write is retried.

Slow to import, so callers import it when first needed.
"""

from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from http.cookiejar import CookieJar, DefaultCookiePolicy
from itertools import count
from typing import Any, TypeVar

import anyio
import httpx
from honcho.api_types import PeerContextResponse, QueueStatusResponse, SessionContextResponse
from honcho.http import AsyncHonchoHTTPClient, exceptions

from honcho_mcp.config.errors import UserError
from honcho_mcp.text.ids import CHANGE_LOG, is_valid
from honcho_mcp.upstream import endpoints
from honcho_mcp.upstream.certificates import is_untrusted, tls_context
from honcho_mcp.upstream.endpoints import Conclusion, Endpoint, HonchoMessage, Json, ReplyPage, Resource
from honcho_mcp.upstream.errors import FailureKind, HonchoFailure, too_old, unless_missing
from honcho_mcp.upstream.links import Link

T = TypeVar("T")
PAGE_SIZE = 100
_NEVER_CONNECTED = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)
# Honcho answers 401 to a bad key and to a good key's forbidden request. Only the text differs.
_GOOD_KEY_PHRASES = ("not permissioned", "Unauthorized access to resource", "admin privileges")
_KINDS: dict[int, FailureKind] = {
    **dict.fromkeys((400, 413, 422), "rejected"),
    **dict.fromkeys((409, 429, 503), "busy"),
    401: "not_signed_in",
    402: "unpaid",
    403: "forbidden",
    404: "missing",
}
_READS_BY_POST = ("/list", "/search", "/query", "/representation", "/chat")
_MOST_RETRIES = 2


def connection_pool() -> httpx.AsyncClient:
    """Connections stay open between turns. Accounts share them, so no cookie is kept."""
    return httpx.AsyncClient(
        limits=httpx.Limits(max_connections=100, max_keepalive_connections=20, keepalive_expiry=300),
        verify=tls_context(),
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        event_hooks={"response": [_read_whole]},
    )


async def _read_whole(response: httpx.Response) -> None:
    """Its stream refers back to it, which would keep both bodies in memory until the next collection."""
    await response.aread()
    response.stream = httpx.ByteStream(response.content)


@dataclass(frozen=True)
class Workspace:
    name: str
    pool: httpx.AsyncClient
    link: Link
    timeout: float
    # Is given a 429's Retry-After. Returns the seconds until there will be room, or None if it can make none.
    make_room: Callable[[float | None], Awaitable[float | None]]

    def sibling(self, name: str) -> "Workspace":
        """Another workspace, through the same credential."""
        return replace(self, name=name)

    async def send(self, endpoint: Endpoint[T], *ids: str, **options: Any) -> T:
        """One request, with the options of `_request`."""
        return endpoint.parse(await self._request(endpoint, *ids, **options))

    async def send_json(self, endpoint: Endpoint[T], *ids: str, **options: Any) -> Any:
        """The reply is checked too, but is given as Honcho sent it, for tools that pass it on."""
        reply = await self._request(endpoint, *ids, **options)
        endpoint.parse(reply)
        return reply

    async def _request(
        self, endpoint: Endpoint[Any], *ids: str, body: Any = None, timeout: float | None = None, **query: Any
    ) -> Any:
        """Fields of `body` and `query` that are None are left out."""
        ids = self.name, *ids
        # The SDK puts them into the path unescaped.
        if not all(is_valid(part) for part in ids):
            raise UserError("An id may hold only letters, digits, `_` and `-`, at most 512 of them.")
        if isinstance(body, dict):
            body = {key: value for key, value in body.items() if value is not None}
        options = {"body": body, "query": query, "timeout": timeout or self.timeout}
        method, path = endpoint.method, endpoint.path(*ids)
        is_read = method == "GET" or (method == "POST" and path.endswith(_READS_BY_POST))
        retries = _MOST_RETRIES if is_read or endpoint is endpoints.SESSIONS_OF_PEER else 0
        while True:
            try:
                return await self._send_signed_in(method, path, options)
            except HonchoFailure as failure:
                # Honcho names an object that it lacks. Only a route that it lacks gets the bare words.
                if endpoint.since and (failure.status == 405 or failure.detail == "Not Found"):
                    raise too_old(endpoint.since) from None
                wait = await self.make_room(failure.retry_after) if failure.status == 429 else None
                if wait is None or not retries:
                    raise
            retries -= 1
            await anyio.sleep(wait)

    async def _send_signed_in(self, method: str, path: str, options: dict[str, Any]) -> Any:
        bearer = await self.link.credential.bearer()
        try:
            return await self._send(bearer, method, path, options)
        except HonchoFailure as failure:
            # A 401 did nothing, so sending again with a renewed token is not a retry.
            if failure.kind != "not_signed_in" or not bearer or not await self.link.credential.renew(bearer):
                raise
        return await self._send(await self.link.credential.bearer(), method, path, options)

    async def _send(self, bearer: str | None, method: str, path: str, options: dict[str, Any]) -> Any:
        url = self.link.url
        sdk = AsyncHonchoHTTPClient(base_url=url, api_key=bearer, http_client=self.pool, max_retries=0)
        try:
            return await sdk.request(method, path, **options)
        except exceptions.HonchoError as error:
            raise _failure(error) from None

    async def _page(self, listing: Endpoint[T], *ids: str, filters: Json | None = None, **query: Any) -> T:
        query.setdefault("size", PAGE_SIZE)
        return await self.send(listing, *ids, body={"filters": filters or None}, **query)

    async def every(
        self, listing: Endpoint[ReplyPage[T]], *ids: str, filters: Json | None = None
    ) -> list[Json]:
        """The items of all pages, as Honcho sent them."""
        items: list[Json] = []
        body = filters and {"filters": filters}
        for number in count(1):
            page = await self.send_json(listing, *ids, body=body, page=number, size=PAGE_SIZE)
            items += page["items"]
            if number >= page["pages"]:
                break
        return items

    async def find(self, listing: Endpoint[ReplyPage[Resource]], identifier: str) -> Resource | None:
        """Asking for a workspace, a peer or a session by name would create it."""
        page = await self._page(listing, filters={"id": identifier})
        return next((item for item in page.items if item.id == identifier), None)

    # The workspace itself

    async def workspaces(self) -> list[Resource]:
        """Needs a key that is not scoped to one workspace."""
        return (await self.send(endpoints.WORKSPACES, body={})).items

    async def listed(self) -> Resource | None:
        """Needs a key that is not scoped to one workspace."""
        return await self.find(endpoints.WORKSPACES, self.name)

    async def get_or_create(self) -> Resource:
        return await self.send(endpoints.CREATE_WORKSPACE, body={"id": self.name})

    async def own_record(self, *, exists: bool = False) -> Resource | None:
        """None if the workspace is missing. Without `exists`, also if only creating it would show it."""
        if self.link.scoped_workspace is None:
            try:
                return await self.listed()
            except HonchoFailure as failure:
                if not failure.is_refusal:
                    raise
        is_there = exists or await self.peers() or await self.sessions()
        return await self.get_or_create() if is_there else None

    async def set_metadata(self, metadata: Json, peer: str | None = None) -> None:
        endpoint, ids = (endpoints.UPDATE_PEER, [peer]) if peer else (endpoints.UPDATE_WORKSPACE, [])
        await self.send(endpoint, *ids, body={"metadata": metadata})

    async def queue(self) -> QueueStatusResponse:
        return await self.send(endpoints.QUEUE)

    async def delete(self) -> None:
        await unless_missing(self.send(endpoints.DELETE_WORKSPACE))

    # Peers

    async def peers(self) -> list[Resource]:
        return [peer for peer in (await self._page(endpoints.PEERS)).items if peer.id != CHANGE_LOG]

    async def peer(self, peer: str) -> Resource | None:
        return await self.find(endpoints.PEERS, peer)

    async def get_or_create_peer(self, peer: str) -> Resource:
        return await self.send(endpoints.CREATE_PEER, body={"id": peer})

    async def peer_context(
        self, observer: str, target: str, facts: int = PAGE_SIZE
    ) -> PeerContextResponse | None:
        request = self.send(endpoints.PEER_CONTEXT, observer, target=target, max_conclusions=facts)
        return await unless_missing(request)

    async def card(self, observer: str, target: str) -> list[str]:
        found = await unless_missing(self.send(endpoints.CARD, observer, target=target))
        return (found and found.peer_card) or []

    async def set_card(self, observer: str, target: str, lines: list[str]) -> None:
        await self.send(endpoints.SET_CARD, observer, body={"peer_card": lines}, target=target)

    async def chat(self, observer: str, target: str, query: str, level: str, timeout: float) -> str | None:
        """Creates `observer` if it is missing, so check that first."""
        body = {"query": query, "reasoning_level": level, "target": target if target != observer else None}
        answer = await unless_missing(self.send(endpoints.ASK_PEER, observer, body=body, timeout=timeout))
        return answer.content if answer else None

    # Sessions

    async def sessions(self, filters: Json | None = None) -> list[str]:
        return [item.id for item in (await self._page(endpoints.SESSIONS, filters=filters)).items]

    async def sessions_among(self, ids: Sequence[str]) -> list[Resource]:
        """Those of at most a page of ids that exist and are not deleted."""
        page = await self._page(endpoints.SESSIONS, filters={"id": {"in": list(ids)}})
        return [item for item in page.items if item.id in ids]

    async def count_sessions(self) -> int:
        return (await self._page(endpoints.SESSIONS, size=1)).total

    async def sessions_of(self, peer: str, filters: Json, page: int = 1) -> ReplyPage[Resource]:
        """Those that the peer is or was in, newest first. Unasked, Honcho would list deleted ones too."""
        active = filters | {"is_active": True}
        return await self._page(endpoints.SESSIONS_OF_PEER, peer, filters=active, page=page, reverse=True)

    async def summary(self, session: str) -> str:
        """The one that covers most. Empty if there is none."""
        found = await unless_missing(self.send(endpoints.SUMMARIES, session))
        both = [each for each in (found.long_summary, found.short_summary) if each] if found else []
        return max(both, key=lambda each: each.created_at).content if both else ""

    async def join(self, session: str, members: dict[str, Json]) -> None:
        """Someone who is a member already keeps their flags."""
        await self.send(endpoints.CREATE_SESSION, body={"id": session, "peers": members})

    async def leave_if_observed(self, session: str, peer: str) -> None:
        """Takes out a member whose flags for this session say `observe_me: true`."""
        flags = await unless_missing(self.send(endpoints.MEMBER_FLAGS, session, peer))
        if flags and flags.get("observe_me"):
            await self.send(endpoints.REMOVE_MEMBERS, session, body=[peer])

    async def create_session(self, session: str, **details: Json) -> None:
        """Given no details, it leaves one that exists as it is."""
        await self.send(endpoints.CREATE_SESSION, body={"id": session, **details})

    async def set_member_flags(self, session: str, peer: str, flags: Json) -> None:
        await self.send(endpoints.SET_MEMBER_FLAGS, session, peer, body=flags)

    async def context(self, session: str, query: Json) -> SessionContextResponse:
        """Empty when a peer that `query` names does not exist yet."""
        found = await unless_missing(self.send(endpoints.SESSION_CONTEXT, session, **query))
        return found or SessionContextResponse(id=session, messages=[])

    async def delete_session(self, session: str) -> None:
        await unless_missing(self.send(endpoints.DELETE_SESSION, session))

    # Messages

    async def add_messages(self, session: str, messages: Sequence[Json]) -> None:
        _expect(messages, await self.send(endpoints.CREATE_MESSAGES, session, body={"messages": messages}))

    async def messages(
        self, session: str, filters: Json | None = None, **query: Any
    ) -> ReplyPage[HonchoMessage]:
        return await self._page(endpoints.MESSAGES, session, filters=filters, **query)

    async def all_messages(self, session: str, filters: Json) -> list[HonchoMessage]:
        items = await self.every(endpoints.MESSAGES, session, filters=filters)
        return list(map(endpoints.MESSAGE.parse, items))

    async def message(self, session: str, message_id: str) -> HonchoMessage:
        return await self.send(endpoints.MESSAGE, session, message_id)

    async def set_message_metadata(self, session: str, message_id: str, metadata: Json) -> None:
        await self.send(endpoints.UPDATE_MESSAGE, session, message_id, body={"metadata": metadata})

    async def search(self, query: str, filters: Json, limit: int) -> list[HonchoMessage]:
        body = {"query": query, "limit": limit, "filters": filters or None}
        return await self.send(endpoints.SEARCH_WORKSPACE, body=body)

    # Conclusions

    async def add_conclusions(self, conclusions: Sequence[Json]) -> list[Conclusion]:
        stored = await self.send(endpoints.CREATE_CONCLUSIONS, body={"conclusions": conclusions})
        return _expect(conclusions, stored)

    async def conclusions(self, filters: Json, **query: Any) -> list[Conclusion]:
        """Newest first."""
        return (await self._page(endpoints.CONCLUSIONS, filters=filters, **query)).items

    async def all_conclusions(self, filters: Json) -> list[Conclusion]:
        """Oldest first."""
        return [item async for page in self.conclusion_pages(filters, oldest_first=True) for item in page]

    async def conclusion_pages(
        self, filters: Json, *, oldest_first: bool = False
    ) -> AsyncGenerator[list[Conclusion], None]:
        """Not by numbered pages, between which Honcho reorders those of one date."""
        dates: dict[str, datetime] = {}
        rest = filters
        while True:
            page = await self._page(endpoints.CONCLUSIONS, filters=rest, reverse=oldest_first)
            new = [item for item in page.items if item.id not in dates]
            if page.total and not new:
                raise HonchoFailure("broken")
            yield new
            if len(new) == page.total:
                return
            dates |= {item.id: item.created_at for item in new}
            last = new[-1].created_at
            onwards = {"created_at": {"gte" if oldest_first else "lte": last.isoformat()}}
            tied = [each for each, date in dates.items() if date == last]
            rest = {"AND": [filters, onwards, {"NOT": [{"id": {"in": tied}}]}]}

    async def count_conclusions(self, about: str | None) -> int:
        filters = {"observed_id": about} if about else None
        return (await self._page(endpoints.CONCLUSIONS, filters=filters, size=1)).total

    async def conclusion_page(self, filters: Json) -> ReplyPage[Conclusion]:
        return await self._page(endpoints.CONCLUSIONS, filters=filters)

    async def query_conclusions(self, query: str, filters: Json, limit: int) -> list[Conclusion]:
        body = {"query": query, "filters": filters, "top_k": limit}
        return await unless_missing(self.send(endpoints.SEARCH_CONCLUSIONS, body=body)) or []

    async def delete_conclusion(self, conclusion_id: str) -> None:
        await unless_missing(self.send(endpoints.DELETE_CONCLUSION, conclusion_id))


def _expect(sent: Sequence[Json], stored: list[T]) -> list[T]:
    if len(stored) != len(sent):
        raise HonchoFailure("broken", may_have_landed=True)
    return stored


def _failure(error: exceptions.HonchoError) -> HonchoFailure:
    if isinstance(error.__cause__, _NEVER_CONNECTED):
        return HonchoFailure("untrusted" if is_untrusted(error) else "unreachable")
    if not (status := error.status):
        slow = isinstance(error, exceptions.TimeoutError)
        return HonchoFailure("too_slow" if slow else "unreachable", may_have_landed=True)
    detail = _detail(error.message)
    kind = _KINDS.get(status, "broken")
    if kind == "not_signed_in" and any(phrase in detail for phrase in _GOOD_KEY_PHRASES):
        kind = "forbidden"
    retry_after = getattr(error, "retry_after", None)
    return HonchoFailure(kind, status, detail, may_have_landed=kind == "broken", retry_after=retry_after)


def _detail(message: object) -> str:
    if isinstance(message, list):
        # Each item also echoes the submitted text, which is left out.
        items = [item for item in message if isinstance(item, dict)]
        message = "; ".join(f"{'.'.join(map(str, item.get('loc', ())))}: {item.get('msg')}" for item in items)
    return str(message)[:300]
