"""The signed-in pages: memory at `/ui`, and connections, tokens and deletion at `/ui/account`."""

from datetime import datetime
from typing import NamedTuple
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.settings import zone
from honcho_mcp.journal.auth import grants, tickets
from honcho_mcp.journal.auth.grants import Grant
from honcho_mcp.journal.database import Db, JournalError
from honcho_mcp.scope.caller import Caller, Owner
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.web.access import bearers
from honcho_mcp.web.access.browsers import redirect
from honcho_mcp.web.access.credentials import MemberOwner
from honcho_mcp.web.address import UI_PATH
from honcho_mcp.web.oauth.consent import SignInRequest, database_down, page_route
from honcho_mcp.web.oauth.endpoints import ErrorResponse
from honcho_mcp.web.pages import notice
from honcho_mcp.web.service import Service
from honcho_mcp.web.ui import ui_app

ACCOUNT_PATH = f"{UI_PATH}/account"
_MOST_TOKENS = 100


class _Person(NamedTuple):
    owner: Owner
    # The browser's own.
    grant: Grant


class SignedInPages:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._browsers = service.browsers

    def routes(self) -> list[BaseRoute]:
        forms = {"revoke": self._revoke, "token": self._create_token, "delete": self._delete}
        return [
            page_route(ACCOUNT_PATH, "GET", self._account),
            *(page_route(f"{ACCOUNT_PATH}/{name}", "POST", act) for name, act in forms.items()),
            Route(UI_PATH, lambda _request: redirect(f"{UI_PATH}/")),
            Mount(UI_PATH, ui_app(self._caller, {"Connections": ACCOUNT_PATH}, self._admit)),
        ]

    async def _person(self, request: Request) -> _Person:
        """Only a cookie from a sign-in counts: a model may hold a token, and must not approve itself."""
        secret = self._browsers.session(request)
        access = await self._service.access(request, secret, "cookie") if secret else None
        owner = access and self._service.owner_of(access)
        if access and owner and not await self._service.is_signed_out(owner):
            return _Person(owner, access.grant)
        wanted = f"{request.url.path}?{request.url.query}".rstrip("?") if request.method == "GET" else ""
        raise ErrorResponse(redirect(f"{SignInRequest.path}?{urlencode({'next': wanted})}"))

    async def _caller(self, request: Request) -> Caller | Response:
        try:
            return Caller(self._service.runtime, (await self._person(request)).owner, in_person=True)
        except ErrorResponse as signed_out:
            return signed_out.response
        except JournalError:
            return database_down()

    async def _admit(self, caller: Caller, workspace: str) -> None:
        if self._service.members and isinstance(caller.owner, MemberOwner):
            await self._service.members.check_workspace(caller.owner, workspace)

    async def _account(self, request: Request) -> Response:
        return await self._show(request, await self._person(request))

    async def _show(self, request: Request, person: _Person, token: str = "", problem: str = "") -> Response:
        owner = person.owner
        here, namesakes = zone(owner.settings()), await in_thread(self._namesakes, person)
        return self._browsers.page(
            request,
            "account.html",
            400 if problem else 200,
            grants=await in_thread(self._grants, owner.name),
            namesakes={peer: await in_thread(self._grants, name) for peer, name in namesakes.items()},
            current=person.grant.id,
            member=owner.values if isinstance(owner, MemberOwner) else None,
            day=lambda seconds: datetime.fromtimestamp(seconds, here).date().isoformat(),
            token=token,
            problem=problem,
        )

    def _grants(self, *owners: str) -> list[Grant]:
        with self._service.journal.read() as db:
            return [grant for owner in owners for grant, _ in grants.listed(db, owner=owner)]

    def _namesakes(self, person: _Person) -> dict[str, str]:
        """Whoever signed in here could sign in to these too, so showing them gives nothing away."""
        members = self._service.members
        return members.namesakes(person.owner) if members and isinstance(person.owner, MemberOwner) else {}

    async def _revoke(self, request: Request) -> Response:
        person, form = await self._person(request), await self._browsers.form(request)

        def revoke(db: Db) -> None:
            for grant in self._grants(person.owner.name, *self._namesakes(person).values()):
                if grant.id == form.get("grant"):
                    grants.revoke(db, grant.id)

        await self._service.runtime.write(tickets.LOCK, revoke)
        if form.get("grant") == person.grant.id:
            return self._browsers.set_session(redirect("/"), None)
        return redirect(ACCOUNT_PATH)

    async def _create_token(self, request: Request) -> Response:
        person, form = await self._person(request), await self._browsers.form(request)
        owner = person.owner.name
        links = {"audience": person.grant.audience, "credential_id": person.grant.credential_id}
        grant = bearers.new_grant(owner, "token", str(form.get("name", "")), bearers.READ_WRITE, **links)

        def issue(db: Db) -> str:
            if sum(each.kind == "token" for each in self._grants(owner)) >= _MOST_TOKENS:
                raise UserError(f"There are {_MOST_TOKENS} tokens already. Revoke one first.")
            return bearers.issue(db, grant, "access", None)

        return await self._show(request, person, token=await self._service.runtime.write(tickets.LOCK, issue))

    async def _delete(self, request: Request) -> Response:
        person, form = await self._person(request), await self._browsers.form(request)
        if self._service.members is None:
            raise UserError(
                "This server has one owner and no accounts. Use `honcho-mcp forget` on its machine."
            )
        if str(form.get("confirm", "")).strip() != person.owner.values["peerName"]:
            problem = "Nothing was deleted: that is not your peer name."
            return await self._show(request, person, problem=problem)
        text = "Its apps are disconnected, and nothing of it is left here. What Honcho holds stays there."
        for peer, name in (await in_thread(self._namesakes, person)).items():
            if peer in form.getlist("also"):
                await self._service.members.delete(name)
            else:
                text += f" The account of {peer} is kept."
        await self._service.members.delete(person.owner.name)
        return self._browsers.set_session(notice("Your account is deleted", text), None)
