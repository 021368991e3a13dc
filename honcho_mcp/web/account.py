"""The signed-in pages: memory at `/ui`, and connections, tokens and deletion at `/ui/account`."""

import secrets
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple
from urllib.parse import urlencode

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.settings import zone
from honcho_mcp.journal.auth import grants, tickets
from honcho_mcp.journal.auth.grants import Access, Grant
from honcho_mcp.journal.database import Db, JournalError
from honcho_mcp.results.refusals import explain
from honcho_mcp.scope.caller import Caller, Owner
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.web import held_forms
from honcho_mcp.web.access import attempts, bearers, connections, lockers
from honcho_mcp.web.access.browsers import redirect
from honcho_mcp.web.access.connections import Connection
from honcho_mcp.web.access.credentials import MemberOwner
from honcho_mcp.web.address import ACCOUNT_PATH, FINISH_PATH, UI_PATH, client_ip
from honcho_mcp.web.oauth.endpoints import ErrorResponse
from honcho_mcp.web.oauth.page_routes import card, database_down, page_route
from honcho_mcp.web.oauth.purposes import SignInRequest
from honcho_mcp.web.once import once
from honcho_mcp.web.pages import ONCE, is_cross_site, render
from honcho_mcp.web.service import Service
from honcho_mcp.web.ui import ui_app

_SIGNED_OUT_PATH = f"{ACCOUNT_PATH}/signed-out"
_MOST_TOKENS = 100
_OUTCOME_SECONDS = 600


class _Person(NamedTuple):
    owner: Owner
    # The browser's own.
    grant: Grant


class _Outcome(NamedTuple):
    """What the page after a form says."""

    text: str = ""
    is_problem: bool = False
    token: str = ""
    signs_out: bool = False


_Act = Callable[[Request, _Person, FormData], Awaitable[_Outcome]]


class SignedInPages:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._browsers = service.browsers
        self._runtime = service.runtime

    def routes(self) -> list[BaseRoute]:
        forms = {"revoke": self._revoke, "token": self._create_token, "delete": self._delete}
        return [
            page_route(ACCOUNT_PATH, "GET", self._account),
            page_route(FINISH_PATH, "GET", self._finish),
            page_route(_SIGNED_OUT_PATH, "GET", self._signed_out),
            page_route(f"{ACCOUNT_PATH}/sign-out", "POST", self._sign_out),
            *(
                page_route(f"{ACCOUNT_PATH}/{name}", "POST", partial(self._answer, act))
                for name, act in forms.items()
            ),
            Route(UI_PATH, lambda _request: redirect(f"{UI_PATH}/")),
            Mount(UI_PATH, ui_app(self._caller, {"Connections": ACCOUNT_PATH}, self._admit)),
        ]

    async def _session(self, request: Request) -> Access | None:
        """Only a cookie from a sign-in counts: a model may hold a token, and must not approve itself."""
        secret = self._browsers.session(request)
        return await self._service.access(request, secret, "cookie") if secret else None

    async def _person(self, request: Request) -> _Person:
        access = await self._session(request)
        owner = access and self._service.owner_of(access)
        if access and owner and not await self._service.is_signed_out(owner):
            self._service.note_use(request, access.grant)
            return _Person(owner, access.grant)
        # With a cookie that is in force, it is Honcho that has ended the sign-in.
        query = {"why": "honcho"} if access else {}
        if request.method != "POST":
            query["next"] = f"{request.url.path}?{request.url.query}".rstrip("?")
        elif not is_cross_site(request):
            query |= {"next": await held_forms.hold(self._service, request), "unsent": "1"}
        raise ErrorResponse(redirect(f"{SignInRequest.path}?{urlencode(query)}"))

    async def _caller(self, request: Request) -> Caller | Response:
        try:
            return Caller(self._runtime, (await self._person(request)).owner, in_person=True)
        except ErrorResponse as signed_out:
            return signed_out.response
        except JournalError:
            return database_down(request)

    async def _admit(self, caller: Caller, workspace: str) -> None:
        if self._service.members and isinstance(caller.owner, MemberOwner):
            await self._service.members.check_workspace(caller.owner, workspace)

    async def _account(self, request: Request) -> Response:
        person = await self._person(request)
        owner, outcome = person.owner, await self._outcome(request, self._browsers.session(request))
        if outcome.token and not await self._service.access(request, outcome.token, "access"):
            outcome = _Outcome()
        listed = await self._connections(person)
        return self._browsers.page(
            request,
            "account.html",
            400 if outcome.is_problem else 200,
            own=[each for each in listed if each.grant.owner == owner.name],
            namesakes={
                peer: [each for each in listed if each.grant.owner == name]
                for peer, name in (await in_thread(self._namesakes, person)).items()
            },
            current=person.grant.id,
            member=owner.values if isinstance(owner, MemberOwner) else None,
            outcome=outcome,
        )

    async def _finish(self, request: Request) -> Response:
        """A held form is never sent unasked, since the sign-in may be to another account."""
        person, held = await self._person(request), await held_forms.find(self._service, request)
        if held is None:
            text = (
                "You were signed out when you sent that form, and it could not be kept for you. "
                "You are signed in now, so you can do it again."
            )
            return card("Nothing was changed", text, link=("Open your memory", f"{UI_PATH}/"))
        fields, owner = dict(held.fields), person.owner
        return render(
            "access/finish.html",
            # The form's own, so that it acts once however often this page is loaded.
            {ONCE: fields.get(ONCE, "")},
            held=held._replace(fields=[(name, value) for name, value in held.fields if name != ONCE]),
            fields=fields,
            connection=await self._connection(person, fields.get("grant")),
            member=owner.values if isinstance(owner, MemberOwner) else None,
        )

    async def _signed_out(self, request: Request) -> Response:
        if deleted := (await self._outcome(request, None)).text:
            return card("Your account is deleted", deleted)
        if await self._session(request):
            return redirect(ACCOUNT_PATH)
        text = "This browser can no longer open your memory. Your apps stay connected."
        return card("You are signed out", text, link=("Sign in again", ACCOUNT_PATH))

    async def _sign_out(self, request: Request) -> Response:
        """Needs no sign-in, since one that has ended is what the person wants."""
        await self._browsers.form(request)
        if access := await self._session(request):
            await self._runtime.write(tickets.LOCK, lambda db: grants.revoke(db, access.grant.id))
        return self._browsers.set_session(redirect(_SIGNED_OUT_PATH), None)

    async def _answer(self, act: _Act, request: Request) -> Response:
        """Acts once however often the form is sent, and leads to a page that can be reloaded."""
        form, browser = await self._browsers.form(request), self._browsers.mark(request)

        async def act_and_keep() -> str:
            # In here, since the first of two clicks may be what ended the sign-in.
            person = await self._person(request)
            try:
                outcome = await act(request, person, form)
            except JournalError:
                raise
            except UserError as error:
                outcome = _Outcome(explain(error, "page"), is_problem=True)
            name = secrets.token_urlsafe(16)
            session = None if outcome.signs_out else self._browsers.session(request)
            await lockers.keep(self._runtime, [browser, session or "", name], outcome, _OUTCOME_SECONDS)
            return f"{_SIGNED_OUT_PATH if outcome.signs_out else ACCOUNT_PATH}?done={name}"

        if not await self._session(request):
            await in_thread(attempts.SIGN_IN_STEPS.spend, self._service.journal, request)
        post = [browser, request.url.path, form.multi_items()]
        url = await once(self._runtime, str(form.get(ONCE, "")), post, act_and_keep, seconds=_OUTCOME_SECONDS)
        response = redirect(url)
        return self._browsers.set_session(response, None) if url.startswith(_SIGNED_OUT_PATH) else response

    async def _outcome(self, request: Request, session: str | None) -> _Outcome:
        """It is encrypted under the session's cookie, of which the journal has only a digest."""
        name = request.query_params.get("done")
        secret = [self._browsers.known_mark(request), session or "", name or ""]
        return _Outcome(*(name and await lockers.fetch(self._runtime, secret)) or ())

    async def _connections(self, person: _Person) -> list[Connection]:
        owners = [person.owner.name, *(await in_thread(self._namesakes, person)).values()]
        listed = await self._runtime.read(lambda db: connections.of_owners(db, owners))
        return connections.described(listed, zone(person.owner.settings()))

    async def _connection(self, person: _Person, grant_id: object) -> Connection | None:
        return next((each for each in await self._connections(person) if each.grant.id == grant_id), None)

    def _namesakes(self, person: _Person) -> dict[str, str]:
        """Whoever signed in here could sign in to these too, so showing them gives nothing away."""
        members = self._service.members
        return members.namesakes(person.owner) if members and isinstance(person.owner, MemberOwner) else {}

    async def _revoke(self, _request: Request, person: _Person, form: FormData) -> _Outcome:
        if (found := await self._connection(person, form.get("grant"))) is None:
            return _Outcome("That connection had ended already. It cannot reach your memory.")
        await self._runtime.write(tickets.LOCK, lambda db: grants.revoke(db, found.grant.id))
        if found.grant.id == person.grant.id:
            return _Outcome(signs_out=True)
        return _Outcome(f"Revoked {found.label}. It can no longer reach your memory.")

    async def _create_token(self, request: Request, person: _Person, form: FormData) -> _Outcome:
        owner, scope = person.owner.name, bearers.READ if form.get("read_only") else bearers.READ_WRITE
        links = {"audience": person.grant.audience, "credential_id": person.grant.credential_id}
        name = str(form.get("name", ""))
        grant = bearers.new_grant(owner, "token", name, scope, made_from=client_ip(request), **links)

        def issue(db: Db) -> str:
            if len(grants.listed(db, owner=owner, kind="token")) >= _MOST_TOKENS:
                raise UserError(f"There are {_MOST_TOKENS} tokens already. Revoke one first.")
            return bearers.issue(db, grant, "access", None)

        token = await self._runtime.write(tickets.LOCK, issue)
        text = f"Created the token {grant.name}. Copy it now: it is shown only here, for ten minutes."
        return _Outcome(text, token=token)

    async def _delete(self, _request: Request, person: _Person, form: FormData) -> _Outcome:
        if self._service.members is None:
            raise UserError(
                "This server has one owner and no accounts. To erase memory, find it on the Search page."
            )
        if str(form.get("confirm", "")).strip() != (own := person.owner.values["peerName"]):
            raise UserError(f"Nothing was deleted. To delete this account, type “{own}” in the last field.")
        text = "Its apps are disconnected, and nothing of it is left here. What Honcho holds stays there."
        for peer, name in (await in_thread(self._namesakes, person)).items():
            if peer in form.getlist("also"):
                await self._service.members.delete(name)
            else:
                text += f" The account of {peer} is kept."
        await self._service.members.delete(person.owner.name)
        return _Outcome(text, signs_out=True)
