"""Fetches a client ID metadata document. A stranger chose its URL, so only the public internet is asked."""

import re
import socket
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from ipaddress import IPv6Address, ip_address, ip_network
from typing import Any

import anyio
import httpx
from pydantic_core import from_json

from honcho_mcp.config.errors import UserError
from honcho_mcp.upstream.certificates import tls_context
from honcho_mcp.web.oauth.redirects import has_dot_segments

_MOST_BYTES = 32 * 1024
_SECONDS = 5.0
_USUAL_AGE, _LONGEST_AGE = 3600, 86_400
# A host name, the usual port and a path.
_URL = re.compile(
    r"https://(?:[A-Za-z0-9-]{1,63}\.)+[A-Za-z][A-Za-z0-9-]{0,62}/[\w\-.~%/?=&:@+]{1,500}", re.A
)
# NAT64, mapped and compatible addresses all lie outside it.
_IPV6_UNICAST = ip_network("2000::/3")
# Public by `ipaddress` in some Python versions, yet they lead elsewhere.
_INDIRECT = [
    ip_network("2001::/23"),  # Teredo
    ip_network("2002::/16"),  # 6to4
    ip_network("192.0.0.0/24"),  # protocol assignments, and one cloud's metadata
    ip_network("192.88.99.0/24"),  # 6to4 relays
    ip_network("168.63.129.16/32"),  # Azure's host
]
_ISATAP = (b"\x00\x00\x5e\xfe", b"\x02\x00\x5e\xfe")


class DocumentError(UserError):
    def __init__(self, problem: str) -> None:
        super().__init__(
            f"This app cannot be connected: the description that it publishes of itself (its client ID "
            f"metadata document) {problem}. Try again later, or tell the app's makers."
        )


def is_public(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address) and (address not in _IPV6_UNICAST or address.packed[8:12] in _ISATAP):
        return False
    return address.is_global and not address.is_multicast and not any(address in net for net in _INDIRECT)


async def _resolve(host: str) -> list[str]:
    return [found[4][0] for found in await anyio.getaddrinfo(host, 443, type=socket.SOCK_STREAM)]


@dataclass(frozen=True)
class Fetcher:
    resolve: Callable[[str], Awaitable[list[str]]] = _resolve
    transport: httpx.AsyncBaseTransport | None = None

    async def fetch(self, url: str) -> tuple[dict[str, Any], int]:
        """The document, and for how many seconds it may be kept. Follows no redirect."""
        if not _URL.fullmatch(url) or has_dot_segments(url.partition("?")[0]):
            raise DocumentError("must be at an https URL with a host name and a path")
        try:
            with anyio.fail_after(_SECONDS):
                body, headers = await self._get(httpx.URL(url))
        except (OSError, httpx.HTTPError, httpx.InvalidURL, UnicodeError):
            # One answer for every cause, so that nobody learns which internal names exist.
            raise DocumentError("could not be fetched from the public internet") from None
        try:
            document = from_json(body)
        except ValueError:
            document = None
        if not isinstance(document, dict) or document.get("client_id") != url:
            raise DocumentError("is not JSON that names its own URL as client_id")
        return document, _age(headers.get("cache-control", "").lower())

    async def _get(self, url: httpx.URL) -> tuple[bytes, httpx.Headers]:
        addresses = await self.resolve(url.raw_host.decode())
        if not addresses or not all(map(is_public, addresses)):
            raise PermissionError
        async with httpx.AsyncClient(
            transport=self.transport, verify=tls_context(), trust_env=False
        ) as client:
            for address in addresses[:-1]:
                try:
                    return await _get_from(client, url, address)
                except (httpx.ConnectError, httpx.ConnectTimeout):
                    continue
            return await _get_from(client, url, addresses[-1])


async def _get_from(client: httpx.AsyncClient, url: httpx.URL, address: str) -> tuple[bytes, httpx.Headers]:
    """Connects to the address that was checked, since a second lookup could give another."""
    host = url.raw_host.decode()
    async with client.stream(
        "GET",
        url.copy_with(host=address),
        headers={"Host": host, "Accept": "application/json", "Accept-Encoding": "identity"},
        extensions={"sni_hostname": host},
        timeout=httpx.Timeout(_SECONDS, connect=2.0),
    ) as response:
        if response.status_code != 200:
            raise DocumentError("is not served at the address that the app gave")
        body = b""
        async for chunk in response.aiter_raw():
            body += chunk
            if len(body) > _MOST_BYTES:
                raise DocumentError(f"is larger than {_MOST_BYTES // 1024} KiB")
        return body, response.headers


def _age(cache_control: str) -> int:
    if "no-store" in cache_control or "no-cache" in cache_control:
        return 0
    stated = re.search(r"max-age=([0-9]{1,10})", cache_control)
    return min(int(stated[1]), _LONGEST_AGE) if stated else _USUAL_AGE
