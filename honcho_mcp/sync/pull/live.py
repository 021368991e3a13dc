"""What a call asks Honcho itself. The answers become rows as the pull's do, and it gets those it may see."""

from collections.abc import Awaitable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from honcho_mcp.journal.database import Db, JournalError
from honcho_mcp.journal.mirror import pulls
from honcho_mcp.model import Entry
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import attempt, first_failure, gather, in_thread, result_or
from honcho_mcp.sync import remade, remote, session_ids
from honcho_mcp.sync.pull import listings, messages, news, profile, rounds, rows
from honcho_mcp.sync.pull.puller import Puller
from honcho_mcp.sync.writers import Route
from honcho_mcp.text import terms
from honcho_mcp.upstream.errors import HonchoFailure

if TYPE_CHECKING:
    from honcho_mcp.upstream.endpoints import Conclusion, HonchoMessage, PeerContext

_LAST_TURNS = 24
# What has arrived is kept even if another answer has used up the time.
_KEEPING_SECONDS = 0.5


def puller_of(scope: Scope) -> Puller:
    assert scope.honcho
    identity = scope.identity.unheld
    return Puller(Route(scope.caller.runtime, identity.account, scope.honcho, scope.settings), identity)


def is_whole(db: Db, scope: Scope, session: str) -> bool:
    """Whether the pull has read all of the session."""
    account_id = scope.identity.unheld.account.id
    found = pulls.sessions(db, account_id, session_ids.every(db, account_id, [session])).values()
    is_read = bool(found) and not any(it.has_news or it.unread_pages for it in found)
    return is_read and not pulls.state(db, account_id).since


async def read_log(scope: Scope) -> None:
    """For a call that asks Honcho anyway, and reports a failure by that request."""
    if scope.honcho:
        with suppress(JournalError):
            await attempt(rounds.read_log(puller_of(scope)), scope.deadline)


async def facts(scope: Scope, found: Sequence["Conclusion"]) -> list[Entry]:
    peers, role_of = (scope.identity.user, scope.agent), scope.identity.role_of
    ours = [it for it in found if it.observed_id in peers or role_of(it.observed_id) == "guest"]
    made = await in_thread(rows.of_conclusions, scope, ours)
    return await _visible(scope, puller_of(scope).keep(made))


async def hits(scope: Scope, found: Sequence["HonchoMessage"]) -> list[Entry]:
    """Of a long message, which Honcho holds in parts, only the part that it found."""
    # Until a forgotten session is purged, a turn that has moved on from it is in both.
    gone = {
        hit.session_id for hit in found if session_ids.name_of(hit.session_id) in scope.visibility.forgotten
    }
    since = await puller_of(scope).read(partial(remade.continued, names=gone)) if gone else {}

    def is_new(hit: "HonchoMessage") -> bool:
        """The search may be older than what we know. The pull brings a back-dated one."""
        series = since.get(hit.session_id)
        return bool(series and not series.is_stray(hit) and remote.seconds(hit.created_at) > series.logged_at)

    found = [hit for hit in found if hit.session_id not in gone or is_new(hit)]
    kept = await _visible(scope, news.keep_hits(puller_of(scope), found))
    long = {row.public_id for row in kept if terms.is_long(row.content)}
    if parts := [hit for hit in reversed(found) if remote.message_id(hit) in long]:
        texts = {
            it.entry.public_id: it.entry.content for it in await in_thread(rows.of_messages, scope, parts)
        }
        kept = [replace(row, content=texts.get(row.public_id, row.content)) for row in kept]
    return kept


async def listed(scope: Scope, found: Sequence["HonchoMessage"]) -> list[Entry] | None:
    """`found` is a stretch of one session, in order. None if that session is other people's."""
    puller = puller_of(scope)
    has_spoken = any(message.peer_id == puller.user for message in found)
    if found and not (has_spoken or await listings.users_sessions(puller, [found[0].session_id])):
        return None
    return await _visible(scope, messages.keep_in_order(puller, found))


async def _visible(scope: Scope, keeping: Awaitable[list[Entry]]) -> list[Entry]:
    # A full disk should not stop a read of what the journal has.
    with suppress(JournalError):
        return list(filter(scope.visibility.admits, await keeping))
    return []


async def fetch_news(
    scope: Scope, deadline: float, *, is_caught_up: bool
) -> tuple[int, HonchoFailure | None]:
    """For a chat's first turn, in one round trip. Returns the number of requests, and how any failed."""
    puller, observer = puller_of(scope), scope.observer_of(scope.identity.user_peer)

    async def picture() -> "list[str] | PeerContext | None":
        """Once the pull has caught up, it tracks the frequent facts, and the card alone is quicker."""
        return (
            None
            if scope.is_confined
            else await (profile.card if is_caught_up else profile.fetch)(puller, observer)
        )

    async def summary() -> str:
        honcho_id = await puller.route.present_id(scope.session)
        cursor = (await puller.read(partial(pulls.sessions, honcho_ids=[honcho_id]))).get(honcho_id)
        may_have_one = not is_caught_up or (cursor and cursor.read_to)
        return await profile.summary(puller, scope.session) if may_have_one else ""

    async def said() -> list["HonchoMessage"]:
        if is_caught_up:
            return await news.search(puller)
        honcho_id = await puller.route.present_id(scope.session)
        page = await puller.ask(lambda: puller.honcho.messages(honcho_id, size=_LAST_TURNS, reverse=True))
        return page.items[::-1]

    (new_messages, logged), (new_facts, card, summed_up) = await gather(
        gather(attempt(said(), deadline), attempt(rounds.read_log(puller), deadline)),
        gather(
            attempt(listings.newest_facts(puller), deadline),
            attempt(picture(), deadline),
            attempt(summary(), deadline),
        ),
    )

    async def keep() -> None:
        await listings.keep_facts(puller, result_or(new_facts, []))
        if isinstance(card, list):
            await profile.keep_card(puller, observer, card)
        elif not (scope.is_confined or isinstance(card, HonchoFailure)):
            await profile.keep(puller, observer, card)
        await profile.keep_summary(puller, scope.session, result_or(summed_up, ""))
        if said_since := result_or(new_messages, []):
            await (hits if is_caught_up else listed)(scope, said_since)

    failure = first_failure(logged, new_facts, new_messages, card, summed_up)
    with suppress(JournalError):
        failure = await attempt(keep(), deadline + _KEEPING_SECONDS) or failure
        if is_caught_up and not failure:
            await puller.set_state(news_at=puller.runtime.clock(), error=None)
    return puller.requests, failure
