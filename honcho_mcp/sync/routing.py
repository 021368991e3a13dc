"""Finds, for each account with a backlog, a credential that yields its store."""

from dataclasses import replace
from functools import partial

import anyio

from honcho_mcp.config.settings import Settings
from honcho_mcp.journal import accounts, lanes
from honcho_mcp.journal.accounts import Account, Binding, Bindings
from honcho_mcp.journal.database import Db
from honcho_mcp.scope import identity, stores
from honcho_mcp.scope.caller import Owner
from honcho_mcp.scope.identity import IdentityQuery, asked_workspace, is_userless
from honcho_mcp.scope.runtime import Runtime, in_thread
from honcho_mcp.sync.adopt import identify
from honcho_mcp.sync.writers import Route
from honcho_mcp.upstream.errors import HonchoFailure
from honcho_mcp.upstream.links import Link


class Router:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        # For each credential and workspace that failed to verify: how often, and when to try again.
        self._failed: dict[object, tuple[int, float]] = {}

    async def route(self, owner: Owner, account: Account, choices: list[Settings]) -> Route | None:
        """None for a pending account, whose jobs move to the right one as soon as that is known."""
        for settings in choices:
            link = owner.link(settings)
            is_on = settings.enabled and settings.mode != "local"
            if not (is_on and link and account.url in ("", link.url)):
                continue
            if account.kind == "pending":
                await self._adopt(owner, account, link, settings, is_default=settings is choices[0])
                continue
            # The usual lookup comes first, since that is the one which this process has made already.
            for asked in dict.fromkeys([asked_workspace(settings), account.workspace]):
                bindings, binding = await self._verified(account, link, asked, settings)
                if binding and binding.store == account.store:
                    honcho = await self._runtime.workspace(link, account.workspace, settings)
                    return Route(self._runtime, account, honcho, settings)
                if binding is None or binding.workspace == account.workspace:
                    if binding and account.store in bindings.erased:
                        # The workspace that this account was waiting to delete is gone.
                        await self._runtime.write(account.owner, lambda db: accounts.delete(db, account))
                    break
        return None

    async def _adopt(
        self, owner: Owner, waiting: Account, link: Link, settings: Settings, *, is_default: bool
    ) -> None:
        needs_user = not is_userless(waiting)
        # Settings changed to another workspace must not take the turns that wait for the default one.
        is_default = is_default and waiting.workspace in ("", asked_workspace(settings))
        # No later setting redirects what the turns were recorded for.
        settings = replace(
            settings,
            workspace=waiting.workspace or settings.workspace,
            user_peer=(needs_user and waiting.user_peer) or settings.user_peer,
        )
        asked = asked_workspace(settings)
        bindings, binding = await self._verified(waiting, link, asked, settings)
        if binding is None:
            return
        user = identity.user_of(settings, binding)
        target = Account(owner.name, "honcho", link.url, binding.workspace, binding.store, user or "")
        is_its_default = is_default or identity.is_made_by(waiting, settings, link)
        if not identity.may_adopt(waiting, target, link, bindings, is_default=is_its_default):
            return
        # A scoped key sees its workspace's `user_peer` only by creating the workspace.
        if not binding.store and (user or binding.unreadable or not needs_user):
            await self._verified(waiting, link, asked, settings, create=True)
        query = IdentityQuery(owner, settings, (), is_default, needs_user)
        if (await in_thread(identify, self._runtime.journal, query)).account.kind == "honcho":
            self._runtime.wake()

    async def _verified(
        self, account: Account, link: Link, asked: str, settings: Settings, *, create: bool = False
    ) -> tuple[Bindings, Binding | None]:
        """The binding is None unless this process has lately had it from Honcho itself."""
        key = (account.owner, link.fingerprint, asked)
        age = stores.verified_age(self._runtime, account.owner, link, asked)
        may_have_user = account.kind == "pending" and (age or 0) > self._runtime.timings.user_poll
        if create or may_have_user or stores.is_stale(age):
            failures, retry_at = self._failed.get(key, (0, 0.0))
            if anyio.current_time() < retry_at:
                return Bindings(), None
            try:
                await stores.verify(self._runtime, account.owner, link, asked, settings, create=create)
            except HonchoFailure as failure:
                rest = self._runtime.timings.backoff(failures + 1, failure.retry_after)
                self._failed[key] = failures + 1, anyio.current_time() + rest
                await self._runtime.write(account.owner, partial(_note, account, failure), durable=False)
                return Bindings(), None
        self._failed.pop(key, None)
        bindings = await self._runtime.read(lambda db: Bindings.of_owner(db, account.owner))
        return bindings, bindings.of(link.fingerprint, asked)


def _note(account: Account, failure: HonchoFailure, db: Db) -> None:
    if lanes.any_open(db, account.id):
        accounts.note_failure(db, account.id, str(failure))
