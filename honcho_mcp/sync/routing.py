"""Finds, for each account with a backlog, a credential that yields its store."""

from dataclasses import replace

import anyio

from honcho_mcp.config.settings import Settings
from honcho_mcp.journal import accounts, lanes
from honcho_mcp.journal.accounts import Account, Binding, Bindings
from honcho_mcp.scope import stores
from honcho_mcp.scope.caller import Owner
from honcho_mcp.scope.identity import (
    IdentityQuery,
    asked_workspace,
    is_made_by,
    is_userless,
    may_adopt,
    user_of,
)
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
            if (
                not settings.enabled
                or settings.mode == "local"
                or link is None
                or account.url not in ("", link.url)
            ):
                continue
            if account.kind == "pending":
                await self._adopt(owner, account, link, settings, is_default=settings is choices[0])
                continue
            # The usual lookup comes first, since that is the one which this process has made already.
            for asked in dict.fromkeys([asked_workspace(settings), account.workspace]):
                bindings, binding = await self._verified(owner, account, link, asked, settings)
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
        bindings, binding = await self._verified(
            owner, waiting, link, asked, settings, within=self._runtime.timings.user_poll
        )
        if binding is None:
            return
        user = user_of(settings, binding)
        target = Account(owner.name, "honcho", link.url, binding.workspace, binding.store, user or "")
        is_its_default = is_default or is_made_by(waiting, settings, link)
        if not may_adopt(waiting, target, link, bindings, is_default=is_its_default):
            return
        # A scoped key sees its workspace's `user_peer` only by creating the workspace.
        if not binding.store and (user or binding.unreadable or not needs_user):
            await self._verified(owner, waiting, link, asked, settings, create=True)
        identity = await in_thread(
            identify, self._runtime.journal, IdentityQuery(owner, settings, (), is_default, needs_user)
        )
        if identity.account.kind == "honcho":
            self._runtime.wake()

    async def _verified(
        self,
        owner: Owner,
        account: Account,
        link: Link,
        asked: str,
        settings: Settings,
        *,
        within: float = float("inf"),
        create: bool = False,
    ) -> tuple[Bindings, Binding | None]:
        """The binding is None unless this process has lately had it from Honcho itself."""
        key = (owner.name, link.fingerprint, asked)
        age = stores.verified_age(self._runtime, owner.name, link, asked)
        if create or stores.is_stale(age) or (age or 0) > within:
            failures, retry_at = self._failed.get(key, (0, 0.0))
            if anyio.current_time() < retry_at:
                return Bindings(), None
            try:
                await stores.verify(self._runtime, owner.name, link, asked, settings, create=create)
            except HonchoFailure as failure:
                rest = self._runtime.timings.backoff(failures + 1, failure.retry_after)
                self._failed[key] = failures + 1, anyio.current_time() + rest
                await in_thread(self._note_error, account, failure)
                return Bindings(), None
        self._failed.pop(key, None)
        bindings = await self._runtime.read(lambda db: Bindings.of_owner(db, owner.name))
        return bindings, bindings.of(link.fingerprint, asked)

    def _note_error(self, account: Account, failure: HonchoFailure) -> None:
        with self._runtime.journal.write(account.owner, durable=False) as db:
            if lanes.any_open(db, account.id):
                accounts.note_failure(db, account.id, str(failure))
