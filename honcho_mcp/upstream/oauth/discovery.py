"""What a Honcho server says about signing in. None of it is trusted until it has been checked here."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from honcho_mcp.config.values import is_loopback
from honcho_mcp.upstream.oauth.grants import SignInRefused

DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"
# What Honcho's own clients ask for. It includes reading.
_HONCHO_SCOPE = "write"
# What RFC 3986 allows, less `#`. That leaves no space, quote or control character.
_URL = re.compile(r"[A-Za-z0-9\-._~:/?\[\]@!$&'()*+,;=%]{1,2000}")


@dataclass(frozen=True)
class Metadata:
    """Plain fields, so that `asdict` can store it. A flow that the server lacks has no endpoint."""

    # The Honcho server.
    url: str
    issuer: str
    # Whether every authorization response names its issuer (RFC 9207).
    names_issuer: bool
    scope: str
    refreshes: bool
    token_endpoint: str
    authorization_endpoint: str | None
    device_endpoint: str | None
    registration_endpoint: str | None
    revocation_endpoint: str | None


def locations(url: str) -> list[str]:
    """RFC 8414's place first. The second is where a server behind a proxy's path prefix ends up."""
    parts = urlsplit(url)
    name = "/.well-known/oauth-authorization-server"
    places = [f"{parts.scheme}://{parts.netloc}{name}{parts.path}", url + name]
    return [*dict.fromkeys(places), f"{url}/.well-known/openid-configuration"]


def read_metadata(url: str, document: Mapping[str, Any]) -> Metadata:
    def endpoint(name: str) -> str | None:
        return checked_url(document[name], url) if document.get(name) else None

    def offers(name: str, value: str) -> bool:
        listed = document.get(name)
        return not isinstance(listed, list) or value in listed

    has_code_flow = offers("grant_types_supported", "authorization_code")
    has_pkce = offers("code_challenge_methods_supported", "S256")
    return Metadata(
        url=url,
        issuer=str(document.get("issuer") or url),
        names_issuer=document.get("authorization_response_iss_parameter_supported") is True,
        scope=_scope(document.get("scopes_supported")),
        refreshes=offers("grant_types_supported", "refresh_token"),
        token_endpoint=checked_url(document["token_endpoint"], url),
        authorization_endpoint=endpoint("authorization_endpoint") if has_code_flow and has_pkce else None,
        device_endpoint=endpoint("device_authorization_endpoint"),
        registration_endpoint=endpoint("registration_endpoint"),
        revocation_endpoint=endpoint("revocation_endpoint"),
    )


def _scope(supported: object) -> str:
    if not isinstance(supported, list):
        return _HONCHO_SCOPE
    # An OpenID provider grants nothing without a scope it knows, and no refresh without `offline_access`.
    wanted = _HONCHO_SCOPE if _HONCHO_SCOPE in supported else "openid"
    return " ".join(scope for scope in (wanted, "offline_access") if scope in supported)


def checked_url(candidate: object, server: str) -> str:
    """https, or plain http on the very machine that the person already reaches by plain http."""
    if isinstance(candidate, str) and _URL.fullmatch(candidate) and _is_safe(candidate, server):
        return candidate
    raise SignInRefused("The server named a sign-in address that is not a plain https URL.")


def _is_safe(candidate: str, server: str) -> bool:
    try:
        parts, home = urlsplit(candidate), urlsplit(server)
        if not parts.hostname or parts.port == 0 or "@" in parts.netloc:
            return False
    except ValueError:
        return False
    beside = parts.hostname == home.hostname or (is_loopback(parts.hostname) and is_loopback(home.hostname))
    return parts.scheme == "https" or (parts.scheme == home.scheme == "http" and beside)
