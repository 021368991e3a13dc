"""One request to Honcho. No write is retried. Slow to import, so callers import it when first needed."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any

import anyio
import httpx
from honcho.http import AsyncHonchoHTTPClient, exceptions

from honcho_mcp.config.errors import UserError
from honcho_mcp.text.ids import is_valid
from honcho_mcp.upstream.endpoints import Endpoint
from honcho_mcp.upstream.errors import FailureKind, HonchoFailure, too_old
from honcho_mcp.upstream.links import Link

_NEVER_CONNECTED = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)
# Honcho answers 401 to a bad key and to a good key's forbidden request. Only the text differs.
_GOOD_KEY_PHRASES = ("not permissioned", "Unauthorized access to resource", "admin privileges")
_KINDS: dict[int, FailureKind] = {
    **dict.fromkeys((400, 413, 422), "rejected"),
    **dict.fromkeys((409, 429, 503), "busy"),
    401: "not_signed_in",
    403: "forbidden",
    404: "missing",
}
_READS_BY_POST = ("/list", "/search", "/query", "/representation", "/chat")
_MOST_RETRIES = 2


def connection_pool() -> httpx.AsyncClient:
    """Connections stay open between turns. Accounts share them, so no cookie is kept."""
    return httpx.AsyncClient(
        limits=httpx.Limits(max_connections=100, max_keepalive_connections=20, keepalive_expiry=300),
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
    )


@dataclass(frozen=True)
class HonchoClient:
    pool: httpx.AsyncClient
    link: Link
    timeout: float
    # Is given a 429's Retry-After. Returns the seconds until there will be room, or None if it can make none.
    make_room: Callable[[float | None], Awaitable[float | None]]

    async def request(
        self, endpoint: Endpoint[Any], *ids: str, body: Any = None, timeout: float | None = None, **query: Any
    ) -> Any:
        """Fields of `body` and `query` that are None are left out."""
        # The SDK puts them into the path unescaped.
        if not all(is_valid(part) for part in ids):
            raise UserError("An id may hold only letters, digits, `_` and `-`, at most 512 of them.")
        if isinstance(body, dict):
            body = {key: value for key, value in body.items() if value is not None}
        options = {"body": body, "query": query, "timeout": timeout or self.timeout}
        method, path = endpoint.method, endpoint.path(*ids)
        is_read = method == "GET" or (method == "POST" and path.endswith(_READS_BY_POST))
        retries = _MOST_RETRIES if is_read else 0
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


def _failure(error: exceptions.HonchoError) -> HonchoFailure:
    if isinstance(error.__cause__, _NEVER_CONNECTED):
        return HonchoFailure("unreachable")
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
