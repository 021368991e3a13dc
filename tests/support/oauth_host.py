"""A host and its user's browser, going through our OAuth by hand over any HTTP client."""

import base64
import hashlib
import html
import re
import secrets
from urllib.parse import parse_qsl, urlsplit

CALLBACK = "https://host.test/callback"
ACCEPT = {"Accept": "application/json, text/event-stream"}


def query_of(response):
    return dict(parse_qsl(urlsplit(response.headers["location"]).query))


def fields_of(page):
    """What the page's inputs would send, untouched."""
    return {
        name: html.unescape(value)
        for name, value in re.findall(r'<input [^>]*name="(\w+)" value="([^"]*)"', page.text)
    }


def submit(http, page, headers=None, **typed):
    """Posts the page's first form."""
    action = html.unescape(re.search(r'<form method="post" action="([^"]*)"', page.text)[1])
    return at_confirmation(http, http.post(action, data=fields_of(page) | typed, headers=headers))


def at_confirmation(http, answer):
    """Follows a redirect to the page that confirms a workspace, and no other."""
    location = answer.headers.get("location", "")
    return http.get(location) if location.startswith("/sign-in/confirm") else answer


def rpc(http, token, method, params=None, headers=None):
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
    bearer = {"Authorization": f"Bearer {token}"} if token else {}
    return http.post("/mcp", json=body, headers=ACCEPT | bearer | (headers or {}))


def call(http, token, tool="honcho_status", /, headers=None, **arguments):
    return rpc(http, token, "tools/call", {"name": tool, "arguments": arguments}, headers)


def text_of(response):
    assert response.status_code == 200, response.text
    return response.json()["result"]["content"][0]["text"]


class OAuthHost:
    def __init__(self, http, client_id=None, **metadata):
        """Registers, unless it is given a `client_id`."""
        self.http = http
        metadata = {
            "client_name": "Miso",
            "redirect_uris": [CALLBACK],
            "token_endpoint_auth_method": "none",
        } | metadata
        self.registration = (
            {"client_id": client_id} if client_id else http.post("/register", json=metadata).json()
        )
        self.id = self.registration["client_id"]
        self.redirect_uri = metadata["redirect_uris"][0]
        self.verifier = secrets.token_urlsafe(40)

    def ask(self, **changes):
        """The consent page. None leaves a parameter out."""
        challenge = base64.urlsafe_b64encode(hashlib.sha256(self.verifier.encode()).digest()).decode()
        query = {
            "response_type": "code",
            "client_id": self.id,
            "redirect_uri": self.redirect_uri,
            "code_challenge": challenge.rstrip("="),
            "code_challenge_method": "S256",
            "state": "a state & more",
            # No two of a real host's requests are the same.
            "nonce": secrets.token_hex(8),
        } | changes
        return self.http.get(
            "/authorize", params={name: value for name, value in query.items() if value is not None}
        )

    def code(self, passcode, **changes):
        return query_of(submit(self.http, self.ask(**changes), passcode=passcode))["code"]

    def exchange(self, code, **changes):
        form = {"code": code, "code_verifier": self.verifier, "redirect_uri": self.redirect_uri}
        return self._post("/token", grant_type="authorization_code", **form | changes)

    def connect(self, passcode, **changes):
        """The tokens, from a one-owner server."""
        return self.exchange(self.code(passcode, **changes)).json()

    def join(self, key, **confirmed):
        """The tokens, from a multi-user server."""
        return self.confirm(submit(self.http, self.ask(), key=key), **confirmed)

    def confirm(self, page, workspace="team", peer="dana"):
        page = at_confirmation(self.http, page)
        assert page.status_code == 200, page.text
        return self.exchange(query_of(submit(self.http, page, workspace=workspace, peer=peer))["code"]).json()

    def refresh(self, token, **changes):
        return self._post("/token", grant_type="refresh_token", refresh_token=token, **changes)

    def revoke(self, token):
        return self._post("/revoke", token=token)

    def _post(self, path, **form):
        return self.http.post(path, data={"client_id": self.id} | form)
