"""Consent on a multi-user server: the person signs in to Honcho, then confirms their workspace and peer."""

import re
import secrets
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

import anyio
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.paths import variable
from honcho_mcp.journal.auth import tickets
from honcho_mcp.journal.database import Db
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
from honcho_mcp.web.address import ACCOUNT_PATH
from honcho_mcp.web.oauth.clients import Clients
from honcho_mcp.web.oauth.consent import NOT_SHOWN, Consent
from honcho_mcp.web.oauth.page_routes import card, page_route
from honcho_mcp.web.oauth.purposes import Approval, AuthorizationRequest, NotShown, Purpose
from honcho_mcp.web.once import once
from honcho_mcp.web.service import Service

CALLBACK_PATH, CONFIRM_PATH = "/sign-in/honcho", "/sign-in/confirm"
_STEP_SECONDS = 900
_DISCOVERY_SECONDS = 600
_REGISTRATION_SECONDS = 86_400
_CHOICES = ("workspace", "peer")
# What `_keep` adds to every step.
_ASKED = ("path", "query", "read_only", "browser")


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
            page_route(CONFIRM_PATH, "GET", self._ask_to_confirm),
            page_route(CONFIRM_PATH, "POST", self._confirm),
        ]

    async def sign_in_methods(self) -> set[str]:
        return {"key", "honcho"} if await self._discover() else {"key"}

    async def approved(self, request: Request, purpose: Purpose, form: FormData) -> Response:
        key = str(form.get("key", "")).strip()
        await in_thread(attempts.SIGN_IN_STEPS.spend, self.service.journal, request)
        try:
            await self._members.refuse_open_honcho()
            if form.get("decision") == "honcho" and (metadata := await self._discover()):
                return await self._send_to_honcho(request, purpose, metadata)
            if not re.fullmatch("[!-~]{1,8000}", key):
                raise SignInRefused("Paste your Honcho key, with nothing around it.")
            await in_thread(attempts.KEYS.spend, self.service.journal, request)
            secret = {"url": self._members.url, "key": key}
            next_page = await self.once(request, form, partial(self._suggest, request, purpose, secret))
        except (HonchoFailure, SignInRefused) as error:
            return await self.show(request, purpose, *_explained(error))
        await in_thread(attempts.KEYS.refund, self.service.journal, request)
        return redirect(next_page)

    async def _discover(self) -> Metadata | None:
        if anyio.current_time() >= self._discover_after:
            # A Honcho that is down is asked again soon, but not for every page.
            self._discover_after = anyio.current_time() + 5
            with suppress(UserError):
                found = await flows.discover(self._members.url)
                self._metadata = found if found and found.authorization_endpoint else None
                self._discover_after = anyio.current_time() + _DISCOVERY_SECONDS
        return self._metadata

    async def _send_to_honcho(self, request: Request, purpose: Purpose, metadata: Metadata) -> Response:
        callback = self.service.address.origin(request) + CALLBACK_PATH
        client = await self._registration(metadata, callback)
        begun = await flows.authorization(metadata, client, callback)
        flow = {"metadata": asdict(metadata), "client": asdict(client), "begun": asdict(begun)}
        await self._keep(request, purpose, f"state {begun.state}", flow)
        return redirect(begun.url)

    async def _registration(self, metadata: Metadata, callback: str) -> Registration:
        if given := variable("HONCHO_OAUTH_CLIENT_ID"):
            return Registration(given)
        name = f"registration {metadata.url} {callback}"
        if kept := await self._load(name):
            return Registration(**kept)
        client = await flows.register(metadata, [callback], native=not self.service.address.is_secure)
        await self._store(name, asdict(client), _REGISTRATION_SECONDS)
        return client

    async def _back_from_honcho(self, request: Request) -> Response:
        state = request.query_params.get("state", "")
        step, purpose = await self._resume(request, f"state {state}")

        async def exchange() -> dict[str, Any]:
            metadata, client = Metadata(**step["metadata"]), Registration(**step["client"])
            begun = flows.Authorization(**step["begun"])
            try:
                grant = await flows.exchange(metadata, client, begun, request.query_params)
                return {
                    "next": await self._suggest(
                        request, purpose, {"url": grant.url, "oauth": grant.to_json()}
                    )
                }
            except (HonchoFailure, SignInRefused) as error:
                return {"problem": _explained(error)}

        # The outcome outlasts the step, so one state never serves for a second code.
        outcome = await once(
            self.service.runtime, state, step["browser"], exchange, seconds=2 * _STEP_SECONDS
        )
        if "problem" in outcome:
            return await self.show(request, purpose, *outcome["problem"])
        return redirect(outcome["next"])

    async def _suggest(self, request: Request, purpose: Purpose, secret: Secret) -> str:
        """The page that offers what the person's other Bots use. Creates nothing in Honcho."""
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
        suggested = {"workspace": workspace, "peer": user or ""}
        step = {"secret": secret, "workspaces": workspaces, "peers": peers, "suggested": suggested}
        await self._keep(request, purpose, f"confirm {ticket}", step)
        return f"{CONFIRM_PATH}?ticket={ticket}"

    async def _ask_to_confirm(self, request: Request) -> Response:
        ticket = request.query_params.get("ticket", "")
        step, purpose = await self._resume(request, f"confirm {ticket}")
        if "grant" in step:
            return await self.service.runtime.read(lambda db: purpose.over(db, step["grant"]))
        return await self._confirmation(request, purpose, step, {"ticket": ticket, **step["suggested"]})

    async def _confirmation(
        self,
        request: Request,
        purpose: Purpose,
        step: dict[str, Any],
        fields: dict[str, Any],
        status: int = 200,
        owner: str | None = None,
    ) -> Response:
        context = {
            "app": purpose if isinstance(purpose, AuthorizationRequest) else None,
            "earlier": await self.earlier(purpose, owner) if owner else [],
            "kept": [],
            "problem": "",
            **{name: step[name] for name in ("workspaces", "peers")},
        }
        return self.browsers.page(request, "confirm.html", status, **context | fields)

    async def _confirm(self, request: Request) -> Response:
        form = await self.browsers.form(request)
        await in_thread(attempts.SIGN_IN_STEPS.spend, self.service.journal, request)
        # Nothing is kept: two clicks take turns, and the second finds in the step how the first ended.
        ticket, decide = str(form.get("ticket", "")).strip(), partial(self._decide, request, form)
        return await once(self.service.runtime, ticket, CONFIRM_PATH, decide, dump=lambda _: None)

    async def _decide(self, request: Request, form: FormData) -> Response:
        fields: dict[str, Any] = {name: str(form.get(name, "")).strip() for name in ("ticket", *_CHOICES)}
        # The spellings that the person has said are meant, though Honcho knows one like them.
        meant = {name: str(form[f"new_{name}"]) for name in _CHOICES if form.get(f"new_{name}")}
        fields |= meant | {"kept": form.getlist("keep")}
        name, is_denied = f"confirm {fields['ticket']}", form.get("decision") == "deny"
        step, purpose = await self._resume(request, name)
        runtime, answer = self.service.runtime, None if is_denied else [fields[each] for each in _CHOICES]
        if "grant" in step:
            return await self._answered_before(purpose, step, answer)

        def end(db: Db, grant_id: str) -> None:
            """Drops the credential from the step, and notes what came of it."""
            ended = {each: step[each] for each in _ASKED} | {"grant": grant_id, "answer": answer}
            if tickets.take(db, digest(name)) is None:
                raise WrongBrowser
            tickets.put(db, digest(name), self._members.vault.seal(ended), _STEP_SECONDS)

        if is_denied:
            await runtime.write(tickets.LOCK, lambda db: end(db, ""))
            await self._members.revoke_at_honcho(step["secret"])
            return purpose.decline()
        link, show = _link(step["secret"]), partial(self._confirmation, request, purpose, step)

        async def ask(doubted: str, typed: str, known: str) -> Response:
            return await show(fields | {doubted: known, "doubted": doubted, "typed": typed})

        try:
            workspace, user = ids.exact_id(fields["workspace"]), ids.exact_id(fields["peer"])
            if isinstance(purpose, AuthorizationRequest):
                agents.refuse_collision(user, ids.name_id(purpose.name))
            honcho = await self._members.workspace(link, workspace)
            alike = [] if "workspace" in meant else other_spellings(workspace, step["workspaces"])
            if alike and not await honcho.listed():
                return await ask("workspace", workspace, alike[0])
            binding = await stores.look_up(honcho, hop=False, create=True)
            if "peer" not in meant and (known := await self._members.known_as(honcho, binding, user)):
                return await ask("peer", user, known)
            # A key for one workspace can tell that the workspace exists only by its peers.
            await honcho.get_or_create_peer(user)
        except UserError as error:
            problem, status = _explained(error)
            return await show(fields | {"problem": problem}, status)
        owner = account_name(binding, user)

        def finish(db: Db) -> Approval:
            credential_id = self._members.enrol(db, link, binding, user, step["secret"])
            approval = purpose.finish(db, owner, credential_id, form)
            end(db, approval.grant_id)
            return approval

        try:
            approval = await runtime.write(owner, finish)
        except NotShown:
            return await show(fields | {"problem": NOT_SHOWN}, 409, owner)
        runtime.wake()
        return await self.hand_over(purpose, approval)

    async def _answered_before(self, purpose: Purpose, step: dict[str, Any], answer: object) -> Response:
        if answer == step["answer"]:
            return await self.hand_over(purpose, Approval(step["grant"])) if answer else purpose.decline()
        first = (
            "chose the workspace {} and the name {}".format(*step["answer"])
            if step["answer"]
            else "cancelled"
        )
        if isinstance(purpose, AuthorizationRequest):
            # The app has had its answer, and waits for no other.
            way, link = "connect again from the app", ("See your connections", ACCOUNT_PATH)
        else:
            way, link = "sign in again", ("Sign in again", f"{purpose.path}?{purpose.query}")
        text = f"You {first} on this page before, and that stands. To choose differently, {way}."
        return card("Already answered", text, 409, link)

    async def _keep(self, request: Request, purpose: Purpose, name: str, step: dict[str, Any]) -> None:
        asked = {"path": purpose.path, "query": str(purpose.query), "read_only": purpose.read_only}
        await self._store(name, step | asked | {"browser": self.browsers.mark(request)}, _STEP_SECONDS)

    async def _resume(self, request: Request, name: str) -> tuple[dict[str, Any], Purpose]:
        """Only for the browser that gave consent: a link to the next step is no use to anyone else."""
        step = await self._load(name)
        if not step or not secrets.compare_digest(step["browser"], self.browsers.mark(request)):
            raise WrongBrowser
        return step, await self.purpose(request, step["path"], step["query"], step["read_only"])

    async def _store(self, name: str, value: object, seconds: float) -> None:
        key, sealed = digest(name), self._members.vault.seal(value)
        await self.service.runtime.write(tickets.LOCK, lambda db: tickets.put(db, key, sealed, seconds))

    async def _load(self, name: str) -> Any:
        sealed = await self.service.runtime.read(lambda db: tickets.get(db, digest(name)))
        return sealed and self._members.vault.open(sealed)


def _link(secret: Secret) -> Link:
    """Never refreshes, since there is nowhere yet to keep what a refresh would return."""
    grant = HonchoGrant.from_json(secret.get("oauth"))
    return Link(secret["url"], _Unrenewed(grant.id, grant.access_token) if grant else ApiKey(secret["key"]))


@dataclass(frozen=True)
class _Unrenewed(ApiKey):
    token: str = field(repr=False)

    async def bearer(self) -> str:
        return self.token


def _explained(error: UserError) -> tuple[str, int]:
    if not isinstance(error, HonchoFailure):
        return explain(error, "page"), 400
    if not error.is_refusal:
        return explain(error, "page"), 502
    if error.kind == "forbidden":
        return "Your Honcho key may not use that workspace. Check the name, or use a key for all of it.", 403
    return "Honcho did not accept that key or sign-in. Check it, and try again.", 403
