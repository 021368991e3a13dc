"""Consent on a multi-user server: the person signs in to Honcho, then confirms their workspace and peer."""

import re
import secrets
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import anyio
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.paths import variable
from honcho_mcp.journal.auth import tickets
from honcho_mcp.results.refusals import explain
from honcho_mcp.scope import agents, stores
from honcho_mcp.scope.identity import DEFAULT_WORKSPACE
from honcho_mcp.scope.runtime import attempt, gather, in_thread, result_or
from honcho_mcp.text import ids
from honcho_mcp.upstream.errors import HonchoFailure
from honcho_mcp.upstream.links import ApiKey, Link
from honcho_mcp.upstream.oauth import flows
from honcho_mcp.upstream.oauth.discovery import Metadata
from honcho_mcp.upstream.oauth.grants import HonchoGrant, Registration, SignInRefused
from honcho_mcp.web.access import attempts
from honcho_mcp.web.access.bearers import digest
from honcho_mcp.web.access.browsers import WrongBrowser, redirect
from honcho_mcp.web.access.credentials import Secret
from honcho_mcp.web.access.members import Members, account_name, other_spellings
from honcho_mcp.web.oauth.clients import Clients
from honcho_mcp.web.oauth.consent import Consent, is_narrowed, page_route, path_of
from honcho_mcp.web.oauth.sign_in_requests import AuthorizationRequest, Purpose
from honcho_mcp.web.service import Service

CALLBACK_PATH, CONFIRM_PATH = "/sign-in/honcho", "/sign-in/confirm"
_STEP_SECONDS = 900
_DISCOVERY_SECONDS = 600
_REGISTRATION_SECONDS = 86_400


class MemberConsent(Consent):
    def __init__(self, service: Service, clients: Clients, members: Members) -> None:
        super().__init__(service, clients)
        self._members = members
        self._metadata: Metadata | None = None
        self._discover_after = 0.0

    def routes(self) -> list[Route]:
        return [
            *super().routes(),
            page_route(CALLBACK_PATH, "GET", self._back_from_honcho),
            page_route(CONFIRM_PATH, "POST", self._confirm),
        ]

    async def sign_in_methods(self) -> set[str]:
        return {"key", "honcho"} if await self._discover() else {"key"}

    async def approved(self, request: Request, purpose: Purpose, form: FormData) -> Response:
        step = {"path": path_of(purpose), "query": str(purpose.query), "read_only": is_narrowed(form)}
        key = str(form.get("key", "")).strip()
        await in_thread(attempts.SIGN_IN_STEPS.spend, self.service.journal, request)
        try:
            await self._members.refuse_open_honcho()
            if form.get("decision") == "honcho" and (metadata := await self._discover()):
                return await self._send_to_honcho(request, metadata, step)
            if not re.fullmatch("[!-~]{1,8000}", key):
                raise SignInRefused("Paste your Honcho key, with nothing around it.")
            await in_thread(attempts.KEYS.spend, self.service.journal, request)
            response = await self._suggest(request, purpose, step, {"url": self._members.url, "key": key})
        except (HonchoFailure, SignInRefused) as error:
            return await self.show(request, purpose, *_explained(error), read_only=is_narrowed(form))
        await in_thread(attempts.KEYS.refund, self.service.journal, request)
        return response

    async def _discover(self) -> Metadata | None:
        if anyio.current_time() >= self._discover_after:
            # A Honcho that is down is asked again soon, but not for every page.
            self._discover_after = anyio.current_time() + 5
            with suppress(UserError):
                found = await flows.discover(self._members.url)
                self._metadata = found if found and found.authorization_endpoint else None
                self._discover_after = anyio.current_time() + _DISCOVERY_SECONDS
        return self._metadata

    async def _send_to_honcho(self, request: Request, metadata: Metadata, step: dict[str, Any]) -> Response:
        callback = self.service.address.origin(request) + CALLBACK_PATH
        client = await self._registration(metadata, callback)
        begun = await flows.authorization(metadata, client, callback)
        flow = {"metadata": asdict(metadata), "client": asdict(client), "begun": asdict(begun)}
        await self._keep(request, f"state {begun.state}", {**step, **flow})
        return redirect(begun.url)

    async def _registration(self, metadata: Metadata, callback: str) -> Registration:
        if given := variable("HONCHO_OAUTH_CLIENT_ID"):
            return Registration(given)
        name = f"registration {metadata.url} {callback}"
        if kept := await in_thread(self._load, name):
            return Registration(**kept)
        client = await flows.register(metadata, [callback], native=not self.service.address.is_secure)
        await in_thread(self._store, name, asdict(client), _REGISTRATION_SECONDS)
        return client

    async def _back_from_honcho(self, request: Request) -> Response:
        name = f"state {request.query_params.get('state')}"
        step, purpose = await self._resume(request, name)
        await in_thread(self._spend, name)
        metadata, client = Metadata(**step.pop("metadata")), Registration(**step.pop("client"))
        begun = flows.Authorization(**step.pop("begun"))
        try:
            grant = await flows.exchange(metadata, client, begun, request.query_params)
            return await self._suggest(request, purpose, step, {"url": grant.url, "oauth": grant.to_json()})
        except (HonchoFailure, SignInRefused) as error:
            return await self.show(request, purpose, *_explained(error), read_only=step["read_only"])

    async def _suggest(
        self, request: Request, purpose: Purpose, step: dict[str, Any], secret: Secret
    ) -> Response:
        """Shows the workspace and peer that the person's other Bots use. Creates nothing in Honcho."""
        link = _link(secret)
        honcho = await self._members.workspace(link, link.scoped_workspace or DEFAULT_WORKSPACE)
        workspace, user = "", None
        try:
            binding = await stores.look_up(honcho, hop=True, create=False)
            workspace, user = binding.workspace, binding.user_peer
        except HonchoFailure as failure:
            # A key for one workspace need not say which, so the person is asked.
            if failure.kind != "forbidden":
                raise
        honcho = await self._members.workspace(link, workspace or honcho.name)
        listings = await gather(attempt(honcho.workspaces()), attempt(honcho.peers()))
        workspaces, peers = ([item.id for item in result_or(each, [])] for each in listings)
        ticket = secrets.token_urlsafe(32)
        step = {**step, "secret": secret, "workspaces": workspaces, "peers": peers}
        await self._keep(request, f"confirm {ticket}", step)
        return self._confirmation(
            request, purpose, step, {"ticket": ticket, "workspace": workspace, "peer": user or ""}
        )

    def _confirmation(
        self,
        request: Request,
        purpose: Purpose,
        step: dict[str, Any],
        fields: dict[str, str],
        problem: str = "",
        status: int = 200,
    ) -> Response:
        app = purpose if isinstance(purpose, AuthorizationRequest) else None
        choices = {name: step[name] for name in ("workspaces", "peers")}
        return self.browsers.page(
            request, "confirm.html", status, app=app, problem=problem, **choices, **fields
        )

    async def _confirm(self, request: Request) -> Response:
        form, journal = await self.browsers.form(request), self.service.journal
        fields = {name: str(form.get(name, "")).strip() for name in ("ticket", "workspace", "peer")}
        # The spellings that the person has said are meant, though Honcho knows one like them.
        meant = {name: str(form[f"new_{name}"]) for name in ("workspace", "peer") if form.get(f"new_{name}")}
        fields |= meant
        name = f"confirm {fields['ticket']}"
        step, purpose = await self._resume(request, name)
        if form.get("decision") == "deny":
            await in_thread(self._spend, name)
            await self._members.revoke_at_honcho(step["secret"])
            return purpose.decline()
        await in_thread(attempts.SIGN_IN_STEPS.spend, journal, request)
        link = _link(step["secret"])

        def ask(field: str, typed: str, known: str) -> Response:
            question = {field: known, "doubted": field, "typed": typed}
            return self._confirmation(request, purpose, step, fields | question)

        try:
            workspace, user = ids.exact_id(fields["workspace"]), ids.exact_id(fields["peer"])
            if isinstance(purpose, AuthorizationRequest):
                agents.refuse_collision(user, ids.name_id(purpose.name))
            honcho = await self._members.workspace(link, workspace)
            alike = [] if "workspace" in meant else other_spellings(workspace, step["workspaces"])
            if alike and not await honcho.listed():
                return ask("workspace", workspace, alike[0])
            binding = await stores.look_up(honcho, hop=False, create=True)
            if "peer" not in meant and (known := await self._members.known_as(honcho, binding, user)):
                return ask("peer", user, known)
            # A key for one workspace can tell that the workspace exists only by its peers.
            await honcho.get_or_create_peer(user)
        except UserError as error:
            return self._confirmation(request, purpose, step, fields, *_explained(error))
        owner = account_name(binding, user)

        def finish() -> Response:
            with journal.write(owner) as db:
                self._spend(name)
                credential_id = self._members.enrol(db, link, binding, user, step["secret"])
                return purpose.finish(db, owner, credential_id, read_only=step["read_only"])

        response = await in_thread(finish)
        self.service.runtime.wake()
        return response

    async def _keep(self, request: Request, name: str, step: dict[str, Any]) -> None:
        await in_thread(self._store, name, {**step, "browser": self.browsers.mark(request)}, _STEP_SECONDS)

    async def _resume(self, request: Request, name: str) -> tuple[dict[str, Any], Purpose]:
        """Only for the browser that gave consent: a link to the next step is no use to anyone else."""
        step = await in_thread(self._load, name)
        if not step or not secrets.compare_digest(step["browser"], self.browsers.mark(request)):
            raise WrongBrowser
        return step, await self.purpose(request, step["path"], step["query"])

    def _store(self, name: str, value: object, seconds: float) -> None:
        with self.service.journal.write(tickets.LOCK) as db:
            tickets.put(db, digest(name), self._members.vault.seal(value), seconds)

    def _load(self, name: str) -> Any:
        with self.service.journal.read() as db:
            sealed = tickets.get(db, digest(name))
        return sealed and self._members.vault.open(sealed)

    def _spend(self, name: str) -> None:
        with self.service.journal.write(tickets.LOCK) as db:
            if tickets.take(db, digest(name)) is None:
                raise WrongBrowser


def _link(secret: Secret) -> Link:
    """Never refreshes, since there is nowhere yet to keep what a refresh would return."""
    grant = HonchoGrant.from_json(secret.get("oauth"))
    return Link(secret["url"], _Unrenewed(grant.id, grant.access_token) if grant else ApiKey(secret["key"]))


class _Unrenewed:
    def __init__(self, identity: str, token: str) -> None:
        self.identity = identity
        self._token = token

    async def bearer(self) -> str:
        return self._token

    async def renew(self, refused: str) -> bool:
        return False


def _explained(error: UserError) -> tuple[str, int]:
    if not isinstance(error, HonchoFailure):
        return explain(error, "page"), 400
    if not error.is_refusal:
        return f"{error}. Try again in a moment.", 502
    if error.kind == "forbidden":
        return "Your Honcho key may not use that workspace. A key for one peer is not enough.", 403
    return "Honcho did not accept that key or sign-in.", 403
