"""What a sign-in is for: a host that asks for access, or a person who wants our own pages.

A purpose is carried from page to page as its query string, and is checked afresh at each.
"""

import re
import secrets
from dataclasses import dataclass

from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response

from honcho_mcp.config.errors import UserError
from honcho_mcp.journal.auth import clients
from honcho_mcp.journal.database import Db
from honcho_mcp.web.access import bearers
from honcho_mcp.web.access.browsers import SESSION_SECONDS, Browsers, redirect
from honcho_mcp.web.address import UI_PATH, Address
from honcho_mcp.web.oauth import redirects
from honcho_mcp.web.oauth.clients import Clients, OAuthClient, scope_in
from honcho_mcp.web.oauth.endpoints import ErrorResponse

CODE_SECONDS = 300
UNNAMED = "Unnamed app"
_ONCE_ONLY = ("client_id", "redirect_uri", "response_type", "code_challenge", "code_challenge_method")
_OUR_PAGE = re.compile(rf"{UI_PATH}(/[\w/-]*)?(\?[\w=&%+.~-]*)?", re.A)


@dataclass(frozen=True)
class AuthorizationRequest:
    query: QueryParams
    client: OAuthClient
    redirect_uri: str
    issuer: str
    resource: str

    @property
    def may_write(self) -> bool:
        return scope_in(self.query.get("scope")) == self.client.scope == bearers.READ_WRITE

    @property
    def name(self) -> str:
        return self.client.name or UNNAMED

    @property
    def destination(self) -> str:
        return redirects.destination(self.redirect_uri)

    @property
    def is_on_device(self) -> bool:
        return redirects.is_on_device(self.redirect_uri)

    def finish(self, db: Db, owner: str, credential_id: str | None, *, read_only: bool) -> Response:
        scope = bearers.READ_WRITE if self.may_write and not read_only else bearers.READ
        links = {"audience": self.resource, "client_id": self.client.id, "credential_id": credential_id}
        grant = bearers.new_grant(owner, "oauth", self.name, scope, **links)
        request = {
            "code_challenge": self.query["code_challenge"],
            "redirect_uri": self.redirect_uri,
            "redirect_uri_provided_explicitly": bool(self.query.get("redirect_uri")),
        }
        clients.approve(db, self.client.id)
        code = bearers.issue(db, grant, "code", CODE_SECONDS, request=request, salt=secrets.token_hex(16))
        return self._send(code=code)

    def decline(self) -> Response:
        return self.fail("access_denied", "The person declined.")

    def fail(self, error: str, description: str) -> Response:
        return self._send(error=error, error_description=description)

    def _send(self, **answer: str) -> Response:
        state = self.query.get("state")
        return redirect(redirects.with_query(self.redirect_uri, **answer, state=state, iss=self.issuer))


@dataclass(frozen=True)
class SignInRequest:
    query: QueryParams
    resource: str
    browsers: Browsers

    def finish(self, db: Db, owner: str, credential_id: str | None, *, read_only: bool) -> Response:
        links = {"audience": self.resource, "credential_id": credential_id}
        grant = bearers.new_grant(owner, "browser", "Browser", bearers.READ_WRITE, **links)
        wanted = self.query.get("next", "")
        response = redirect(wanted if _OUR_PAGE.fullmatch(wanted) else f"{UI_PATH}/")
        return self.browsers.set_session(response, bearers.issue(db, grant, "cookie", SESSION_SECONDS))

    def decline(self) -> Response:
        return redirect("/")


Purpose = AuthorizationRequest | SignInRequest


async def connection(
    request: Request, query: QueryParams, address: Address, known: Clients
) -> AuthorizationRequest:
    """Raises UserError, for the person alone, until there is a redirect URI that the client registered."""
    if any(len(query.getlist(name)) > 1 for name in _ONCE_ONLY):
        raise UserError("The app sent the same parameter twice.")
    client = await known.current(request, query.get("client_id", ""))
    if client is None:
        raise UserError(
            "This server does not know that app. Remove the connection in the app, and add it again."
        )
    uri = redirects.choose(query.get("redirect_uri") or None, client.redirect_uris)
    if uri is None:
        raise UserError("The app asked to return to an address that it has not registered.")

    asked = AuthorizationRequest(query, client, uri, address.origin(request), address.resource(request))
    challenge = query.get("code_challenge", "")
    if query.get("response_type") != "code":
        raise ErrorResponse(asked.fail("unsupported_response_type", "Only response_type=code is supported."))
    if query.get("code_challenge_method") != "S256" or not re.fullmatch(r"[A-Za-z0-9_-]{43}", challenge):
        raise ErrorResponse(asked.fail("invalid_request", "PKCE with S256 is required."))
    if not all(address.is_resource(request, named) for named in query.getlist("resource") if named):
        raise ErrorResponse(
            asked.fail("invalid_target", f"This server issues tokens only for {asked.resource}")
        )
    return asked
