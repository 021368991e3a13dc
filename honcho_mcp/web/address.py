"""The server's own address, and which Host and Origin headers may name it."""

import ipaddress
from dataclasses import dataclass

from pydantic import AnyHttpUrl, ValidationError
from starlette.requests import HTTPConnection

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.values import is_loopback

MCP_PATH = "/mcp"
UI_PATH = "/ui"
ACCOUNT_PATH = f"{UI_PATH}/account"
FINISH_PATH = f"{ACCOUNT_PATH}/finish"


def _ip(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return None


def client_ip(request: HTTPConnection) -> str | None:
    """Whom a request is from. uvicorn has put `X-Forwarded-For` here only if it trusts the proxy."""
    address = _ip(request.client.host.partition("%")[0]) if request.client else None
    return str(getattr(address, "ipv4_mapped", None) or address) if address else None


def _host_of(authority: str) -> str:
    host, colon, port = authority.lower().rpartition(":")
    return host if colon and port.isascii() and port.isdigit() else authority.lower()


def public_origin(public_url: str) -> str:
    """The origin in what someone gave as `--public-url`, which may be the URL that they give to hosts."""
    try:
        url = AnyHttpUrl(public_url.strip())
    except ValidationError:
        raise UserError("--public-url must look like https://memory.example.com.") from None
    if url.username or url.password or url.query or (url.path or "").rstrip("/") not in ("", MCP_PATH):
        raise UserError(
            "--public-url takes only a scheme, a host and a port, because hosts look for sign-in "
            "at the root. Give the server a host name of its own."
        )
    if url.scheme != "https" and not is_loopback(url.host):
        raise UserError("--public-url must start with https://, or tokens would travel unencrypted.")
    port = "" if url.port == {"http": 80, "https": 443}[url.scheme] else f":{url.port}"
    return f"{url.scheme}://{url.host}{port}"


@dataclass(frozen=True)
class Address:
    # Without one, the server is whichever loopback name and port the request used.
    public: str | None = None

    @property
    def is_secure(self) -> bool:
        return self.public is not None and self.public.startswith("https:")

    def origin(self, request: HTTPConnection) -> str:
        """Also the issuer of our tokens."""
        return self.public or f"http://{request.headers['host'].lower()}"

    def resource(self, request: HTTPConnection) -> str:
        return self.origin(request) + MCP_PATH

    def is_resource(self, request: HTTPConnection, named: str) -> bool:
        """Hosts add a query or a last slash to the URL that they were given."""
        try:
            url = AnyHttpUrl(named)
        except ValidationError:
            return False
        return str(url).partition("?")[0].rstrip("/") == str(AnyHttpUrl(self.resource(request)))

    def accepts_host(self, header: str, *, any_ip: bool = False) -> bool:
        """Loopback is accepted beside a public URL, since some tunnels put their target in Host."""
        host = _host_of(header)
        if is_loopback(host) or (any_ip and _ip(host)):
            return True
        return self.public is not None and host == _host_of(self.public.partition("://")[2])

    def accepts_origin(self, header: str) -> bool:
        scheme, _, authority = header.partition("://")
        return header == self.public or (scheme in ("http", "https") and is_loopback(_host_of(authority)))
