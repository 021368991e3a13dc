"""Replaces a stale access token: once, however many calls and processes meet it together."""

import asyncio
import threading
from concurrent.futures import Future
from dataclasses import replace

from honcho_mcp.upstream.errors import HonchoFailure
from honcho_mcp.upstream.oauth.grants import GrantStore, HonchoGrant, SignInRefused

# By grant and stale token, so that the calls of one process wait for one thread.
_renewals: dict[tuple[str, str], Future[HonchoGrant]] = {}


async def renewed(stale: HonchoGrant, store: GrantStore) -> HonchoGrant:
    return await asyncio.wrap_future(_renewal(stale, store))


def _renewal(stale: HonchoGrant, store: GrantStore) -> Future[HonchoGrant]:
    """Runs on a thread that outlives a cancelled call and delays exit: a new token must not go unsaved."""
    key = (stale.id, stale.access_token)
    outcome: Future[HonchoGrant] = Future()
    # A running future cannot be cancelled by one of those who wait for it.
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            try:
                fresh = _renew(stale, store)
            finally:
                del _renewals[key]
        except Exception as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(fresh)

    under_way = _renewals.setdefault(key, outcome)
    if under_way is outcome:
        threading.Thread(target=run, name="refresh", daemon=False).start()
    return under_way


def _renew(stale: HonchoGrant, store: GrantStore) -> HonchoGrant:
    from honcho_mcp.upstream.oauth import flows

    with store.lock():
        saved = store.load()
        # A later sign-in may be to another store, so its token is no substitute.
        if saved is None or saved.id != stale.id or saved.refresh_token is None:
            raise HonchoFailure("not_signed_in")
        if saved.access_token != stale.access_token and not saved.due:
            return saved
        try:
            fresh = asyncio.run(flows.refresh(saved))
        except SignInRefused:
            store.save(replace(saved, refresh_token=None))
        else:
            store.save(fresh)
            return fresh
    raise HonchoFailure("not_signed_in")
