"""Walks down Honcho's lists of the user's facts and sessions, newest first.

A walk goes by time, since a deletion would shift numbered pages and hide an item.
"""

from collections.abc import Awaitable, Callable, Collection, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from honcho_mcp.journal import sessions
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.mirror import pulls
from honcho_mcp.journal.mirror.pulls import Cursor, Listing, SessionCursor
from honcho_mcp.model import Entry
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.sync import remade, remote
from honcho_mcp.sync.pull import doubts, rows
from honcho_mcp.sync.pull.puller import Puller
from honcho_mcp.sync.writers import timestamp
from honcho_mcp.text.ids import CHANGE_LOG
from honcho_mcp.upstream.errors import HonchoFailure

if TYPE_CHECKING:
    from honcho_mcp.upstream.endpoints import Conclusion, ReplyPage, Resource

# Honcho dates a row when its transaction begins, so it may appear after one that is dated later.
LATE_SECONDS = 120
_IDS_AT_ONCE = 100
T = TypeVar("T")


class _Read(NamedTuple):
    times: list[float]
    is_last: bool


_Reader = Callable[[Puller, dict[str, Any], int], Awaitable[_Read]]


async def step(puller: Puller, listing: Listing) -> bool:
    """Reads one page. True if that ends the walk."""
    cursor = await puller.read(lambda db, account_id: pulls.cursor(db, account_id, listing))
    done_to = None if listing.endswith("again") else cursor.done_to
    read: _Reader = _read_facts if listing.startswith("facts") else _read_sessions
    times, is_last = await read(
        puller, _period(done_to and done_to - LATE_SECONDS, cursor.until), cursor.page
    )

    top = cursor.top or max([*times, done_to or 0])
    if is_ended := is_last or not times or times[-1] <= (done_to or 0):
        moved = Cursor(top)
    else:
        moved = Cursor(done_to, top, times[-1], cursor.page + 1 if times[-1] == cursor.until else 1)
    if moved != cursor:
        await puller.write(lambda db: pulls.set_cursor(db, puller.account_id, listing, moved))
    return is_ended


async def walk(puller: Puller, listing: Listing) -> None:
    """Up to now, also where an earlier walk was broken off."""
    cursor = await puller.read(lambda db, account_id: pulls.cursor(db, account_id, listing))
    for _ in range(2 if cursor.top else 1):
        while not await step(puller, listing):
            pass


def _period(since: float | None, until: float | None) -> dict[str, Any]:
    bounds = {"gte": since, "lte": until}
    period = {name: timestamp(seconds) for name, seconds in bounds.items() if seconds}
    return {"created_at": period} if period else {}


async def newest_facts(puller: Puller) -> Sequence["Conclusion"]:
    """The newest page of those dated after the last walk's. It moves no cursor, so none is lost."""
    cursor = await puller.read(lambda db, account_id: pulls.cursor(db, account_id, "facts"))
    filters = _about_us(puller) | _period(cursor.done_to and cursor.done_to + 1e-6, None)
    return (await puller.ask(lambda: puller.honcho.conclusion_page(filters))).items


def _about_us(puller: Puller) -> dict[str, Any]:
    return {"OR": [{"observed_id": puller.user}, {"observed_id": {"contains": "guest-"}}]}


async def _read_facts(puller: Puller, period: dict[str, Any], number: int) -> _Read:
    if number > 1:
        # A page or more have one date, and Honcho reorders those between numbered pages.
        bounds = dict(period["created_at"])
        bounds["lt"] = until = bounds.pop("lte")
        tied = _about_us(puller) | {"created_at": {"gte": until, "lte": until}}
        await keep_facts(puller, await puller.ask(partial(puller.honcho.all_conclusions, tied)))
        period = {"created_at": bounds}
    page = await puller.ask(lambda: puller.honcho.conclusion_page(_about_us(puller) | period))
    await keep_facts(puller, page.items)
    return _Read([remote.seconds(item.created_at) for item in page.items], page.pages <= 1)


async def keep_facts(puller: Puller, found: Sequence["Conclusion"]) -> list[Entry]:
    """The user's, and those about guests of the user's sessions."""
    if not found:
        return []
    if puller.settings.observation_mode == "directional":
        found = [it for it in found if it.observer_id != it.observed_id]
    of_guests = [it for it in found if puller.identity.role_of(it.observed_id) == "guest"]
    own = await users_sessions(puller, {it.session_id for it in of_guests if it.session_id})
    found = [
        it for it in found if it.observed_id == puller.user or (it in of_guests and it.session_id in own)
    ]
    await _notice_remade(puller, found)
    async with puller.between_calls():
        cleaned = await in_thread(rows.of_conclusions, puller, found)
    return await puller.keep(await doubts.settled(puller, found, cleaned))


async def read_wanted_facts(puller: Puller) -> None:
    """Those of sessions whose derived facts have been withheld, or no longer are. A walk has passed them."""
    for session, count in (await puller.read(pulls.wanted_facts)).items():
        filters = _about_us(puller) | {"session_id": {"in": await puller.route.every_id(session)}}
        await keep_facts(puller, await puller.ask(partial(puller.honcho.all_conclusions, filters)))
        await puller.write(
            partial(pulls.got_facts, account_id=puller.account_id, session=session, count=count)
        )


async def _notice_remade(puller: Puller, found: Sequence["Conclusion"]) -> None:
    """A session that holds only facts has no members, so no list of the user's sessions shows it."""
    for name, series in (await puller.read(partial(remade.unnoticed, facts=found))).items():
        listed = await puller.ask(partial(puller.honcho.sessions_among, [name]))
        is_remade = any(map(series.is_remade, listed))
        if is_remade and not (await puller.ask(partial(puller.honcho.messages, name, size=1))).items:
            await puller.write(partial(remade.attach, name=name, series=series))


async def _read_sessions(puller: Puller, period: dict[str, Any], number: int) -> _Read:
    page = await puller.ask(lambda: puller.honcho.sessions_of(puller.user, period, number))
    await _add_sessions(puller, page.items)
    return _Read(list(map(remote.created_at, page.items)), number >= page.pages)


async def _add_sessions(puller: Puller, listed: Sequence["Resource"]) -> None:
    times = {it.id: remote.created_at(it) for it in listed if it.id != CHANGE_LOG}
    known = await puller.read(lambda db, account_id: pulls.sessions(db, account_id, list(times)))
    # One that has another date was deleted and made again.
    new = {it: at for it, at in times.items() if it not in known or known[it].created_at != at}

    def add(db: Db) -> None:
        pulls.drop_sessions(db, puller.account_id, [it for it in new if it in known])
        pulls.add_sessions(db, [SessionCursor(puller.account_id, it, at, at, at) for it, at in new.items()])

    if new:
        await puller.write(add)


async def users_sessions(puller: Puller, honcho_ids: Collection[str]) -> set[str]:
    """Those of these that the user is in. Asks Honcho only about the ones that the journal does not know."""
    if not honcho_ids:
        return set()

    def known(db: Db, account_id: int) -> set[str]:
        joined = [
            it for it in sessions.named(db, [account_id], *honcho_ids) if puller.user in (it.joined or {})
        ]
        return {*pulls.sessions(db, account_id, list(honcho_ids)), *(it.name for it in joined)}

    own = await puller.read(known)
    return own | await still_listed(puller, sorted(set(honcho_ids) - own - {CHANGE_LOG}))


async def still_listed(puller: Puller, honcho_ids: Sequence[str]) -> set[str]:
    """Those that Honcho lists as the user's now. Any that are new are noted, to be read."""
    found: set[str] = set()
    for start in range(0, len(honcho_ids), _IDS_AT_ONCE):
        filters = {"id": {"in": honcho_ids[start : start + _IDS_AT_ONCE]}}
        page = await puller.ask(partial(puller.honcho.sessions_of, puller.user, filters))
        await _add_sessions(puller, complete(page))
        found |= {it.id for it in page.items}
    return found


def complete(page: "ReplyPage[T]") -> list[T]:
    """For an answer from which we conclude that something is not there."""
    if len(page.items) != page.total:
        raise HonchoFailure("broken")
    return page.items
