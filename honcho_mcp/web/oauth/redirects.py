"""Where a client may have the browser sent with a code."""

import re
from urllib.parse import unquote, urlencode, urlsplit

from pydantic import AnyUrl

from honcho_mcp.config.values import is_loopback

# What RFC 3986 allows, less `#` and `*`. That leaves nothing that browsers and Python read differently.
_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:/[A-Za-z0-9\-._~:/?\[\]@!$&'()+,;=%]{0,1000}")
# Any other scheme is taken for an app's own, such as cursor://.
_BROWSERS_OWN = {
    *("javascript", "data", "file", "vbscript", "blob", "about", "filesystem", "view-source", "jar"),
    *("ftp", "ws", "wss", "intent", "smb"),
}


def fault(uri: object) -> str | None:
    """Completes "A redirect URI ...", if there is something wrong with it."""
    if not isinstance(uri, str) or not _PLAIN.fullmatch(uri):
        return "must be a plain absolute URL, without a fragment or a wildcard"
    try:
        parts, parsed = urlsplit(uri), AnyUrl(uri)
    except ValueError:
        return "must be a valid URL"
    if parts.scheme in _BROWSERS_OWN:
        return f"may not use {parts.scheme}:"
    if "@" in parts.netloc:
        return "may not hold a user name"
    if has_dot_segments(parts.path):
        return "may not hold dot segments"
    if parts.scheme in ("http", "https") and not parts.hostname:
        return "must name a host"
    if parts.scheme == "http" and not is_loopback(parsed.host):
        return "must use https, unless it is on loopback"
    return None


def has_dot_segments(path: str) -> bool:
    return not {".", ".."}.isdisjoint(unquote(path).split("/"))


def choose(asked: str | None, registered: list[str]) -> str | None:
    """The URI to use, if the client may. An app on loopback takes whichever port is free (RFC 8252)."""
    if asked is None:
        return registered[0] if len(registered) == 1 else None
    return asked if fault(asked) is None and _identity(asked) in map(_identity, registered) else None


def _identity(uri: str) -> object:
    url = AnyUrl(uri)
    return url.scheme, url.host, None if is_loopback(url.host) else url.port, url.path, url.query


def destination(uri: str) -> str:
    """What the person needs to see of it, which for the web is the host."""
    url = AnyUrl(uri)
    return str(url.host) if url.scheme == "https" else f"{url.scheme}://{urlsplit(uri).netloc}"


def without_port(place: str) -> str:
    return re.sub(r":\d+$", "", place)


def is_on_device(uri: str) -> bool:
    url = AnyUrl(uri)
    return url.scheme != "https" or is_loopback(url.host)


def with_query(uri: str, **added: str | None) -> str:
    query = urlencode({name: value for name, value in added.items() if value is not None})
    return f"{uri}{'&' if '?' in uri else '?'}{query}"
