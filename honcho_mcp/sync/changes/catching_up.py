"""Reads what is new in the log, and applies it in order."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from honcho_mcp.journal import accounts
from honcho_mcp.journal.database import Db
from honcho_mcp.sync import scrubbing
from honcho_mcp.sync.changes import audiences, backfill, claims, facts, forgetting, log, pins, records, seals
from honcho_mcp.sync.changes.log import PAGE_SIZE, Logged
from honcho_mcp.sync.writers import Route
from honcho_mcp.text.ids import CHANGE_LOG

if TYPE_CHECKING:
    from honcho_mcp.upstream.endpoints import Conclusion, HonchoMessage

_NEWEST = 10


async def catch_up(route: Route) -> bool:
    """True if the log had news. Makes one request if it has little or none, and creates nothing in Honcho."""
    runtime, account = route.runtime, route.account
    async with runtime.locks["catch up", account.id]:
        if (await _state(route)).unshared:
            await route.write(partial(backfill.share, account=account), durable=True)
            runtime.wake()
        state = await _state(route)
        newest = (await route.honcho.messages(CHANGE_LOG, size=_NEWEST, reverse=True)).items
        bookmarks = [_bookmark(route, each) for each in newest]
        if state.log_last == next(iter(bookmarks), None):
            await claims.take_up_abandoned(route)
            return False
        try:
            if state.log_last in bookmarks:
                await _take(route, state, newest[: bookmarks.index(state.log_last)][::-1])
            else:
                while await _read_page(route):
                    pass
        finally:
            runtime.wake()
        await claims.take_up_abandoned(route)
        if home := await runtime.read(lambda db: accounts.home(db, account.owner)):
            await scrubbing.resume(runtime, home)
        return True


async def _state(route: Route) -> accounts.AccountState:
    return await route.runtime.read(lambda db: accounts.state(db, route.account.id))


def _bookmark(route: Route, message: "HonchoMessage") -> str:
    """With the user, since an account that gets one must read again what it passed over."""
    return f"{message.id} {route.account.user_peer}"


async def _read_page(route: Route) -> bool:
    """True if there may be more."""
    state = await _state(route)
    position = state.log_position or 0
    # The last record that was read shows that this is still the same log.
    before, last = divmod(position - 1, PAGE_SIZE) if position else (0, -1)
    page = await route.honcho.messages(CHANGE_LOG, page=before + 1, size=PAGE_SIZE)
    if position and [_bookmark(route, it) for it in page.items[last : last + 1]] != [state.log_last]:
        unread = {"log_position": 0, "log_last": None, "log_key": None}
        await route.write(lambda db: accounts.set_state(db, route.account.id, **unread))
        return True
    new = page.items[last + 1 :]
    if not new and page.total > position:
        page = await route.honcho.messages(CHANGE_LOG, page=before + 2, size=PAGE_SIZE)
        new = page.items
    return bool(new) and await _take(route, state, new) and page.total > position + len(new)


async def _take(route: Route, state: accounts.AccountState, new: Sequence["HonchoMessage"]) -> bool:
    """Applies the records that follow `state`. False if the account is gone."""
    position = state.log_position or 0
    logged = [each for each in map(log.parse, new) if each]
    saved = [it.record for it in logged if isinstance(it.record, records.FactLabels) and _is_own(route, it)]
    conclusions = await facts.fetch_unknown(route, saved)

    def write(db: Db) -> bool:
        if route.account.id not in accounts.ids_of(db, route.account.owner):
            return False
        # Another process may have read it meanwhile.
        if accounts.state(db, route.account.id).log_last == state.log_last:
            _apply(db, route, logged, conclusions)
            read = {"log_position": position + len(new), "log_last": _bookmark(route, new[-1])}
            accounts.set_state(db, route.account.id, **read)
        return True

    return await route.write(write, durable=True)


def _is_own(route: Route, logged: Logged) -> bool:
    return logged.user == route.account.user_peer


def _apply(db: Db, route: Route, logged: Sequence[Logged], conclusions: dict[str, "Conclusion"]) -> None:
    for each in logged:
        # Without a user, one speaks for the whole workspace.
        is_shared = _is_own(route, each) or not (each.user and route.account.user_peer)
        match each.record:
            case records.Forgot() as record:
                forgetting.erase_entries(db, route.account, record, is_own=is_shared)
                if _is_own(route, each):
                    pins.offer_removal(db, route.account, record)
            case records.Deleted() as record if _is_own(route, each):
                seals.apply(db, route.account, record)
            case records.ForgotSession() as record if is_shared:
                forgetting.erase_session(db, route.account, route.settings, record)
                forgetting.note_logged(db, route.account, record, each.at)
            case records.FactLabels() as record if _is_own(route, each):
                facts.apply(db, route, record, conclusions.get(record.honcho_id))
            case records.PinAdded() as record if _is_own(route, each):
                pins.offer(db, route.account, route.settings, record)
            case records.Audience() as record if is_shared:
                audiences.assign(db, route.account, record)
            case records.Rebuild() as record:
                claims.apply(db, route.account, record)
            case records.Checked() as record:
                claims.check_too(db, route.account, record)
            case records.Renamed() as record if is_shared:
                audiences.rename(db, route.account, record)
