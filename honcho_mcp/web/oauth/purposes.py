"""What a person may be saying yes to: an app's connection, or a sign-in to our own pages."""

import re
import secrets
from dataclasses import dataclass
from typing import NamedTuple

from starlette.datastructures import FormData, QueryParams
from starlette.responses import Response

from honcho_mcp.journal.auth import clients, grants
from honcho_mcp.journal.auth.grants import Grant
from honcho_mcp.journal.database import Db
from honcho_mcp.web.access import bearers, connections
from honcho_mcp.web.access.browsers import SESSION_SECONDS, Browsers, Visitor, redirect
from honcho_mcp.web.address import ACCOUNT_PATH, FINISH_PATH, UI_PATH
from honcho_mcp.web.oauth import redirects
from honcho_mcp.web.oauth.clients import OAuthClient, scope_in
from honcho_mcp.web.oauth.page_routes import card

CODE_SECONDS = 300
_OUR_PAGE = re.compile(rf"{UI_PATH}(/[\w/-]*)?(\?[\w=&%+.~-]*)?", re.A)


class Approval(NamedTuple):
    grant_id: str
    # Its code or cookie. Never kept, so it is empty for a form that is sent again.
    secret: str = ""


class NotShown(Exception):
    """The approval would replace a connection that the page did not list."""


@dataclass(frozen=True)
class AuthorizationRequest:
    """A host asks for access."""

    path = "/authorize"
    query: QueryParams
    visitor: Visitor
    client: OAuthClient
    redirect_uri: str
    issuer: str
    resource: str
    # The person ticked "Only let it read".
    read_only: bool

    @property
    def may_write(self) -> bool:
        return scope_in(self.query.get("scope")) == self.client.scope == bearers.READ_WRITE

    @property
    def will_write(self) -> bool:
        return self.may_write and not self.read_only

    @property
    def name(self) -> str:
        return self.client.name or connections.UNNAMED

    @property
    def destination(self) -> str:
        return redirects.destination(self.redirect_uri)

    @property
    def is_on_device(self) -> bool:
        return redirects.is_on_device(self.redirect_uri)

    def earlier(self, db: Db, owner: str) -> list[Grant]:
        """The app's connections on this device that can write."""
        new, listed = self._grant(owner, None), grants.listed(db, owner=owner, scope=bearers.READ_WRITE)
        return [old for old, _ in listed if connections.is_same(old, new)]

    def answered(self, db: Db, **columns: str) -> Grant | None:
        """The connection that this very request has made in this browser, before Back or in another tab."""
        listed = grants.listed(db, client_id=self.client.id, browser=self.visitor.browser, **columns)
        made = (old for old, _ in listed if grants.code_details(db, old.id).get("asked") == self._digest)
        return next(made, None)

    def finish(self, db: Db, owner: str, credential_id: str | None, form: FormData) -> Approval:
        if made := self.answered(db, owner=owner):
            return Approval(made.id)
        # Programs that run side by side each connect, so only a narrower connection replaces another.
        for old in [] if self.will_write else self.earlier(db, owner):
            if old.id not in str(form.get("shown", "")).split():
                raise NotShown
            if old.id not in form.getlist("keep"):
                grants.revoke(db, old.id)
        request = {
            "code_challenge": self.query["code_challenge"],
            "redirect_uri": self.redirect_uri,
            "redirect_uri_provided_explicitly": bool(self.query.get("redirect_uri")),
        }
        clients.approve(db, self.client.id)
        grant = self._grant(owner, credential_id)
        details = {"request": request, "asked": self._digest, "salt": secrets.token_hex(16)}
        return Approval(grant.id, bearers.issue(db, grant, "code", CODE_SECONDS, **details))

    def hand_over(self, code: str) -> Response:
        return self.reply(code=code)

    def over(self, db: Db, grant_id: str) -> Response:
        """For someone who comes back to a request that they have approved."""
        if listed := grants.listed(db, id=grant_id):
            title, access = f"{self.name} is connected", connections.access(listed[0][0])
            text = f"Its access is {access}. You can close this tab and go back to the app."
        elif grants.first_token(db, grant_id):
            title = f"{self.name} has not finished connecting"
            text = "You approved it, but it has not taken that up. If it stays so, start again from the app."
        else:
            title = f"{self.name} is not connected"
            text = "This request has ended. To connect, start again from the app."
        return card(title, text, link=("See your connections", ACCOUNT_PATH))

    def decline(self) -> Response:
        return self.reply(error="access_denied", error_description="The person declined.")

    def reply(self, **answer: str) -> Response:
        state = self.query.get("state")
        return redirect(redirects.with_query(self.redirect_uri, **answer, state=state, iss=self.issuer))

    @property
    def _digest(self) -> str:
        return bearers.digest(str(self.query))

    def _grant(self, owner: str, credential_id: str | None) -> Grant:
        return bearers.new_grant(
            owner,
            "oauth",
            self.name,
            bearers.READ_WRITE if self.will_write else bearers.READ,
            audience=self.resource,
            client_id=self.client.id,
            credential_id=credential_id,
            returns_to=redirects.without_port(self.destination),
            browser=self.visitor.browser,
            made_from=self.visitor.address,
        )


@dataclass(frozen=True)
class SignInRequest:
    """A person wants our own pages."""

    path = "/sign-in"
    query: QueryParams
    visitor: Visitor
    resource: str
    browsers: Browsers
    read_only = False

    @property
    def is_for_a_held_form(self) -> bool:
        return self._wanted.startswith(FINISH_PATH)

    @property
    def interrupts_a_form(self) -> bool:
        return "unsent" in self.query

    @property
    def was_ended_by_honcho(self) -> bool:
        return self.query.get("why") == "honcho"

    def finish(self, db: Db, owner: str, credential_id: str | None, form: FormData) -> Approval:
        visitor = self.visitor
        # The new cookie takes the place of any other that this browser had.
        for old, _ in grants.listed(db, kind="browser", browser=visitor.browser):
            grants.revoke(db, old.id)
        links = {"audience": self.resource, "credential_id": credential_id, "browser": visitor.browser}
        grant = bearers.new_grant(
            owner, "browser", visitor.program, bearers.READ_WRITE, made_from=visitor.address, **links
        )
        return Approval(grant.id, bearers.issue(db, grant, "cookie", SESSION_SECONDS))

    def hand_over(self, cookie: str) -> Response:
        return self.browsers.set_session(redirect(self._wanted), cookie)

    def over(self, db: Db, grant_id: str) -> Response:
        """That page asks for a new sign-in, if this one has ended."""
        return redirect(self._wanted)

    def decline(self) -> Response:
        return redirect("/")

    @property
    def _wanted(self) -> str:
        wanted = self.query.get("next", "")
        return wanted if _OUR_PAGE.fullmatch(wanted) else f"{UI_PATH}/"


# Carried from page to page as its query string, and checked afresh at each.
Purpose = AuthorizationRequest | SignInRequest
