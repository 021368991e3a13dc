"""Honcho's OAuth, as a client. Reads no file and no setting. Slow to import, so import it when needed.

A no from the server raises `SignInRefused`; no answer raises `HonchoFailure`.
"""

import math
import re
import secrets
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import anyio
import httpx2
from authlib.integrations.httpx_client import AsyncOAuth2Client

from honcho_mcp import __version__
from honcho_mcp.upstream.certificates import is_untrusted, tls_context
from honcho_mcp.upstream.errors import HonchoFailure
from honcho_mcp.upstream.oauth.discovery import DEVICE_GRANT, Metadata, checked_url, locations, read_metadata
from honcho_mcp.upstream.oauth.grants import HonchoGrant, Registration, SignInRefused

CLIENT_NAME = "honcho-mcp"
# Below the 15 s for which other processes wait for the lock that a refresh holds.
_REQUEST_SECONDS = 10.0
_LONGEST_DEVICE_SECONDS = 1800.0
_SECRET_METHODS = ("client_secret_basic", "client_secret_post")
_REFUSALS = {
    "access_denied": "The sign-in was declined.",
    "expired_token": "The sign-in code expired before it was used. Start the sign-in again.",
    # All that OAuth says of a browser's code that came too late, as when it is pasted.
    "invalid_grant": "The sign-in has expired, or was used already. Start the sign-in again.",
}


@dataclass(frozen=True)
class Authorization:
    """A code flow under way. Send the browser to `url`, and keep the rest for `exchange`."""

    url: str
    state: str = field(repr=False)
    verifier: str = field(repr=False)
    redirect_uri: str


@dataclass(frozen=True)
class DeviceCode:
    # For the person.
    link: str
    user_code: str
    seconds: float
    # For `await_device`.
    secret: str = field(repr=False)
    interval: float


async def discover(url: str) -> Metadata | None:
    """None if the Honcho server at `url` has no OAuth."""
    async with _session() as session:
        for location in locations(url):
            response = await session.request("GET", location, withhold_token=True)
            if response.status_code == 200 and (document := _body(response)).get("token_endpoint"):
                return read_metadata(url, document)
    return None


async def register(metadata: Metadata, redirect_uris: Sequence[str], *, native: bool = True) -> Registration:
    """Registers a client of our own (RFC 7591). A server with a public callback is not `native`."""
    if (endpoint := metadata.registration_endpoint) is None:
        raise SignInRefused("The server does not register new OAuth clients.")
    # Honcho's own clients register for the code flow alone. Their device clients are set up by Honcho.
    flow = "authorization_code" if metadata.authorization_endpoint else DEVICE_GRANT
    request = {
        "client_name": CLIENT_NAME,
        "software_version": __version__,
        "application_type": "native" if native else "web",
        "redirect_uris": list(redirect_uris),
        "grant_types": [flow, "refresh_token"] if metadata.refreshes else [flow],
        "response_types": ["code"] if metadata.authorization_endpoint else [],
        "token_endpoint_auth_method": "none",
        **({"scope": metadata.scope} if metadata.scope else {}),
    }
    async with _session() as session:
        reply = _accepted(await session.request("POST", endpoint, withhold_token=True, json=request))
    method = reply.get("token_endpoint_auth_method", _SECRET_METHODS[0])
    if reply.get("client_secret") and method in _SECRET_METHODS:
        return Registration(_text(reply, "client_id"), _text(reply, "client_secret"), method)
    return Registration(_text(reply, "client_id"))


async def authorization(metadata: Metadata, client: Registration, redirect_uri: str) -> Authorization:
    """Begins the code flow with PKCE. Sends nothing."""
    if (endpoint := metadata.authorization_endpoint) is None:
        raise SignInRefused("The server has no browser sign-in with PKCE.")
    verifier = secrets.token_urlsafe(48)
    query = {"redirect_uri": redirect_uri, "scope": metadata.scope, "source": CLIENT_NAME}
    if "offline_access" in metadata.scope:
        query["prompt"] = "consent"  # Or OpenID providers ignore that scope.
    async with _session(client) as session:
        url, state = session.create_authorization_url(endpoint, code_verifier=verifier, **query)
    return Authorization(url, state, verifier, redirect_uri)


async def exchange(
    metadata: Metadata, client: Registration, begun: Authorization, callback: Mapping[str, str]
) -> HonchoGrant:
    """Finishes the code flow. `callback` is the query that the browser came back with."""
    if not secrets.compare_digest(callback.get("state", "").encode(), begun.state.encode()):
        raise SignInRefused("The answer belongs to another sign-in.")
    if callback.get("iss", None if metadata.names_issuer else metadata.issuer) != metadata.issuer:
        raise SignInRefused("The answer came from another server than the one that was asked.")
    if "error" in callback or not callback.get("code"):
        raise _refusal(callback.get("error"))
    form = {"code": callback["code"], "code_verifier": begun.verifier, "redirect_uri": begun.redirect_uri}
    return await _new_grant(metadata, client, grant_type="authorization_code", **form)


async def start_device(metadata: Metadata, client: Registration) -> DeviceCode:
    """Begins the device flow (RFC 8628)."""
    if metadata.device_endpoint is None:
        raise SignInRefused("The server has no device sign-in.")
    async with _session(client) as session:
        form = {"scope": metadata.scope, "source": CLIENT_NAME}
        auth = session.client_auth(client.auth_method)
        reply = _accepted(await session.post(metadata.device_endpoint, data=form, auth=auth))
    link = reply.get("verification_uri_complete") or reply.get("verification_uri")
    return DeviceCode(
        link=checked_url(link, metadata.url),
        # A model reads the code, so it has no room for a sentence.
        user_code=_text(reply, "user_code", r"[A-Za-z0-9 -]{1,24}"),
        seconds=min(_seconds(reply, "expires_in") or 600, _LONGEST_DEVICE_SECONDS),
        secret=_text(reply, "device_code"),
        interval=max(_seconds(reply, "interval") or 5, 0.1),
    )


async def await_device(metadata: Metadata, client: Registration, code: DeviceCode) -> HonchoGrant:
    """Polls until the person has answered, or the code has expired."""
    interval = code.interval
    deadline = anyio.current_time() + code.seconds
    while (left := deadline - anyio.current_time()) > 0:
        await anyio.sleep(min(interval, left))
        try:
            return await _new_grant(metadata, client, grant_type=DEVICE_GRANT, device_code=code.secret)
        except HonchoFailure:
            interval *= 2
        except SignInRefused as refusal:
            if refusal.code == "slow_down":
                interval += 5
            elif refusal.code != "authorization_pending":
                raise
    raise _refusal("expired_token")


async def refresh(grant: HonchoGrant) -> HonchoGrant:
    """Spends the refresh token. Go through `GrantCredential`, which makes sure that happens once."""
    async with _session(grant.client) as session:
        reply = await session.refresh_token(grant.token_endpoint, refresh_token=grant.refresh_token)
    return replace(grant, **_tokens(reply))


async def revoke(grant: HonchoGrant) -> None:
    """Ends the grant at the server (RFC 7009)."""
    if grant.revocation_endpoint is None:
        raise SignInRefused("The server has no way to revoke a sign-in.")
    tokens = {"refresh_token": grant.refresh_token, "access_token": grant.access_token}
    async with _session(grant.client) as session:
        responses = [
            await session.revoke_token(grant.revocation_endpoint, token, token_type_hint=hint)
            for hint, token in tokens.items()
            if token
        ]
    # The second is for servers that leave a revoked grant's access token alive. Others may refuse it.
    _accepted(responses[0])


async def _new_grant(metadata: Metadata, client: Registration, **form: str) -> HonchoGrant:
    async with _session(client) as session:
        reply = await session.fetch_token(metadata.token_endpoint, **form)
    endpoints = metadata.token_endpoint, metadata.revocation_endpoint
    return HonchoGrant(secrets.token_hex(16), metadata.url, client, *endpoints, **_tokens(reply))


def _tokens(reply: Mapping[str, Any]) -> dict[str, Any]:
    """Honcho may add a `config` fragment. It is dropped: a server does not change this machine's settings."""
    now = round(time.time(), 3)
    lifetime = _seconds(reply, "expires_in")
    return {
        "access_token": _text(reply, "access_token"),
        "refresh_token": _text(reply, "refresh_token") if reply.get("refresh_token") else None,
        "issued_at": now,
        "expires_at": None if lifetime is None else now + lifetime,
    }


@asynccontextmanager
async def _session(client: Registration | None = None) -> AsyncIterator[Any]:
    """Follows no redirect, which could carry a code or a token to an address that was never checked."""
    client = client or Registration("")
    session = AsyncOAuth2Client(
        client.client_id,
        client.client_secret,
        token_endpoint_auth_method=client.auth_method,
        revocation_endpoint_auth_method=client.auth_method,
        code_challenge_method="S256",
        timeout=_REQUEST_SECONDS,
        verify=tls_context(),
    )
    for hook in ("access_token_response", "refresh_token_response"):
        session.register_compliance_hook(hook, _with_token)
    try:
        with anyio.fail_after(_REQUEST_SECONDS):
            async with session:
                yield session
    except (TimeoutError, httpx2.TimeoutException):
        raise HonchoFailure("too_slow") from None
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise HonchoFailure("untrusted" if is_untrusted(error) else "unreachable") from None


def _with_token(response: httpx2.Response) -> httpx2.Response:
    if "access_token" not in _accepted(response):
        raise HonchoFailure("unreachable", response.status_code)
    return response


def _accepted(response: httpx2.Response) -> dict[str, Any]:
    """Only OAuth's own errors are refusals. A proxy's error page must not end a grant."""
    status, reply = response.status_code, _body(response)
    # FastAPI wraps an error in `detail`.
    error = (reply["detail"] if isinstance(reply.get("detail"), dict) else reply).get("error")
    is_busy = status in (429, 503) or error in ("temporarily_unavailable", "server_error")
    if is_busy and error != "slow_down":
        raise HonchoFailure("busy", status)
    if status == 402:
        raise HonchoFailure("unpaid", status)
    if error and status < 500:
        raise _refusal(error)
    if not response.is_success:
        raise HonchoFailure("unreachable", status)
    return reply


def _body(response: httpx2.Response) -> dict[str, Any]:
    try:
        body = response.json()
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}


def _refusal(error: object) -> SignInRefused:
    """The server's own description is left out: it would reach a terminal or a model as our words."""
    code = error if isinstance(error, str) and re.fullmatch("[a-z_]{1,40}", error) else "no reason given"
    return SignInRefused(_REFUSALS.get(code, f"The server refused the sign-in ({code})."), code)


def _text(reply: Mapping[str, Any], name: str, pattern: str = "[!-~]{1,16000}") -> str:
    value = reply.get(name)
    if not isinstance(value, str) or not re.fullmatch(pattern, value):
        raise SignInRefused(f"The server's answer has no usable {name}.")
    return value


def _seconds(reply: Mapping[str, Any], name: str) -> float | None:
    try:
        seconds = float(reply[name])
    except (KeyError, TypeError, ValueError):
        return None
    return seconds if math.isfinite(seconds) and seconds >= 0 else None
