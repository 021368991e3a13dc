"""Deletes a forgotten session in Honcho, under all its ids, but not what others have made of one since."""

from functools import partial

from honcho_mcp.journal import entries, sessions
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.outbox import Job
from honcho_mcp.model import Entry, Visibility
from honcho_mcp.sync import queueing, remade, remote
from honcho_mcp.sync.changes import derived_facts, log, marks
from honcho_mcp.sync.changes.catching_up import catch_up
from honcho_mcp.sync.changes.records import ForgotSession
from honcho_mcp.sync.message_metadata import SAVED_FACTS, is_foreign
from honcho_mcp.sync.remade import Series
from honcho_mcp.sync.writers import Route, UnpurgedError
from honcho_mcp.text.ids import PUBLIC_ID, digest_of
from honcho_mcp.upstream import endpoints
from honcho_mcp.upstream.endpoints import Conclusion, HonchoMessage
from honcho_mcp.upstream.errors import HonchoFailure


async def delete(route: Route, job: Job, *, awaits_purge: bool) -> None:
    honcho, name = route.honcho, job.lane
    if (series := await _logged(route, job)) is None:
        return
    doomed = []
    # What was written under a predecessor's id is this session's, whether or not it has been pulled.
    for honcho_id in dict.fromkeys([*series.names, *await route.every_id(name)]):
        session = await honcho.find(endpoints.SESSIONS, honcho_id)
        may_stay = honcho_id in series.names or job.payload.get("if_ours")
        if session and may_stay and series.is_remade(session) and await _spare(route, series, honcho_id):
            continue
        doomed.append(honcho_id)
        if session:
            await honcho.delete_session(honcho_id)
    if not awaits_purge:
        return
    for honcho_id in doomed:
        if (await honcho.messages(honcho_id, size=1)).items:
            raise UnpurgedError
    if doomed and await honcho.conclusions({"session_id": {"in": doomed}}):
        raise UnpurgedError
    await route.write(lambda db: sessions.change(db, route.account.id, name, purging=False), durable=True)


async def _logged(route: Route, job: Job) -> Series | None:
    """The log must have the forgetting first, since its date tells a new session from the old."""
    load = partial(remade.series_of, account_id=route.account.id, name=job.lane)
    # It may also have been rebuilt elsewhere.
    await catch_up(route)
    if (series := await route.runtime.read(load)) and series.unlogged:
        # Its queued record may be behind others. Any other session's has a job of its own.
        for row in (row for row in series.unlogged if row.name == job.lane):
            until = job.payload.get("until") or row.forgotten_at or 0
            await log.append(route, [ForgotSession(row.name, until)])
            await catch_up(route)
        if (series := await route.runtime.read(load)) and series.unlogged:
            raise HonchoFailure("broken")
    return series


async def _spare(route: Route, series: Series, honcho_id: str) -> bool:
    """Whether others use a session that was made anew. If so, only what strayed there is taken out."""
    honcho, whole = route.honcho, Visibility.whole([route.account.id])
    facts = await honcho.all_conclusions({"session_id": honcho_id})
    stray_facts = await route.runtime.read(partial(_saved_here, route, series, facts))
    saved = await honcho.all_conclusions({"session_id": honcho_id} | SAVED_FACTS)
    # Last, so that little time passes before a deletion.
    found = await honcho.all_messages(honcho_id, {})
    ids = list(map(remote.message_id, found))
    held = await route.runtime.read(lambda db: entries.by_ids(db, whole, ids, whole=False))
    # These are sent again, to the successor.
    ours = {it.public_id for it in held if _is_from_here(it)}

    def stays(message: HonchoMessage) -> bool:
        return is_foreign(message) or not (series.is_stray(message) or remote.message_id(message) in ours)

    # A tool may have made it and be about to write, or have saved only facts there.
    has_its_facts = bool({it.id for it in saved} - {it.id for it in stray_facts})
    is_anothers = (has_its_facts or not (found or stray_facts)) and honcho_id in series.names
    if not (is_anothers or any(map(stays, found))):
        return False
    for fact in stray_facts:
        await honcho.delete_conclusion(fact.id)
    gone = [it.public_id for it in held if it.forgotten_at and it.session in series.names]
    await marks.mark_under(route, honcho_id, gone)
    if honcho_id in series.names and any(map(series.is_stray, found)):
        await route.write(partial(_rebuild_successor, route, series, honcho_id), durable=True)
        route.runtime.wake()
    return True


def _is_from_here(entry: Entry) -> bool:
    return entry.origin == "here" and bool(PUBLIC_ID.fullmatch(entry.public_id))


def _saved_here(route: Route, series: Series, facts: list[Conclusion], db: Db) -> list[Conclusion]:
    """Those that this machine saved before it had heard. They are known only by their text."""
    digests = {fact.id: digest_of("fact", fact.content) for fact in facts}
    alike = entries.by_digests(db, Visibility.whole([route.account.id]), "fact", list(digests.values()))
    own = [it for it in alike if _is_from_here(it) and it.session in (*series.names, series.successor.name)]
    early = {it.digest for it in own if it.created_at <= series.forgotten_at + remade.NEWS_SECONDS}
    return [fact for fact in facts if digests[fact.id] in early]


def _rebuild_successor(route: Route, series: Series, name: str, db: Db) -> None:
    """Honcho derives facts from strays. Where another tool has written, the job waits for the person."""
    account_id, successor = series.successor.account_id, series.successor.name
    remade.attach(db, name, series)
    derived_facts.withhold(db, route.account, successor)
    queueing.rebuild(db, account_id, successor)
