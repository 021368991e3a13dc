"""Finds new messages in any session with one search, since a session has no "updated" time."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from honcho_mcp.journal import entries
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.mirror import pulls
from honcho_mcp.model import Entry, Visibility
from honcho_mcp.sync import remote
from honcho_mcp.sync.message_metadata import is_marked_forgotten
from honcho_mcp.sync.pull import listings, messages
from honcho_mcp.sync.pull.puller import Puller
from honcho_mcp.sync.writers import timestamp

if TYPE_CHECKING:
    from honcho_mcp.upstream.endpoints import HonchoMessage

# As a part of the text, it also matches messages that Honcho has yet to embed.
_ANYTHING = " "
_MOST_HITS, _MOST_SEARCHES = 100, 20
_DAY = 86_400


async def search(puller: Puller, outside: Sequence[str] = ()) -> list["HonchoMessage"]:
    """At most 100, in no order. It misses what is back-dated."""
    state, now = await puller.state(), puller.runtime.clock()
    since = max(state.news_from or now - listings.LATE_SECONDS, state.since or 0)
    filters: dict[str, Any] = {"created_at": {"gte": timestamp(since), "lt": timestamp(now + _DAY)}}
    if outside:
        filters["NOT"] = [{"session_id": list(outside)}]
    return await puller.ask(lambda: puller.honcho.search(_ANYTHING, filters, _MOST_HITS))


async def note(puller: Puller) -> None:
    """Marks the sessions that have news, so that each is read in its own order."""
    now, busy, times = puller.runtime.clock(), set[str](), list[float]()
    for _ in range(_MOST_SEARCHES):
        hits = await search(puller, sorted(busy))
        times += [remote.seconds(hit.created_at) for hit in hits]
        is_cut = len(hits) == _MOST_HITS
        busy |= {hit.session_id for hit in (hits if is_cut else await _news_among(puller, hits))}
        if not is_cut:
            break
    own = None if is_cut else sorted(await listings.users_sessions(puller, busy))

    # By Honcho's dates, since our clock may be ahead. Looking back over a burst would find it every time.
    newest = min(max(times, default=0), now)
    news_from = newest + 1e-6 if len(times) > _MOST_HITS // 2 else newest - listings.LATE_SECONDS

    def save(db: Db) -> None:
        pulls.note_news(db, puller.account_id, own)
        before = pulls.state(db, puller.account_id).news_from or 0
        pulls.set_state(db, puller.account_id, news_from=min(max(before, news_from), now))

    await puller.write(save)


async def _news_among(puller: Puller, hits: Sequence["HonchoMessage"]) -> list["HonchoMessage"]:
    wanted = list(map(remote.message_id, hits))
    held = await puller.read(lambda db, own: entries.by_ids(db, Visibility.whole([own]), wanted, whole=False))
    marked = {remote.message_id(hit) for hit in hits if is_marked_forgotten(hit)}
    known = {row.public_id for row in held if row.forgotten_at or row.public_id not in marked}
    return [hit for hit in hits if remote.message_id(hit) not in known]


async def keep_hits(puller: Puller, hits: Sequence["HonchoMessage"]) -> list[Entry]:
    """The rows of those in the user's sessions, in order. Other people's are dropped."""
    new = await _news_among(puller, hits)
    # Writing to a session makes one a member.
    own = {hit.session_id for hit in hits if hit.peer_id == puller.user}
    own |= await listings.users_sessions(puller, {hit.session_id for hit in new} - own)
    if new := [hit for hit in new if hit.session_id in own]:
        # Until its session is read, a person is taken to have spoken before a reply of the same time.
        await messages.keep(puller, sorted(new, key=lambda hit: (hit.created_at, hit.peer_id != puller.user)))
        changed = [hit.session_id for hit in new]
        await puller.write(partial(pulls.note_news, account_id=puller.account_id, honcho_ids=changed))
    wanted, whole = (
        list(dict.fromkeys(map(remote.message_id, hits))),
        Visibility.whole(puller.identity.account_ids),
    )
    held = await puller.runtime.read(lambda db: entries.by_ids(db, whole, wanted, whole=False))
    return sorted(
        held, key=lambda row: wanted.index(row.public_id) if row.public_id in wanted else len(wanted)
    )
