"""Copies what Honcho has worked out: the user's card, which facts it met often, and sessions' summaries."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from honcho_mcp.journal import entries, sessions
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.mirror import copies, pulls
from honcho_mcp.model import Entry, Kind, Visibility
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.sync import remade, remote, session_ids
from honcho_mcp.sync.pull import rows
from honcho_mcp.sync.pull.puller import Puller
from honcho_mcp.text.ids import public_id

if TYPE_CHECKING:
    from honcho_mcp.upstream.endpoints import PeerContext

# About as many as a context has room for.
FREQUENT = 12


async def fetch(puller: Puller, observer: str) -> "PeerContext | None":
    """Half of its facts are those most often derived, and half the newest."""
    return await puller.ask(lambda: puller.honcho.peer_context(observer, puller.user, 2 * FREQUENT))


async def keep(puller: Puller, observer: str, found: "PeerContext | None") -> None:
    """Call it once the facts are stored, since a representation names them only by their text."""
    agent = None if observer == puller.user else observer

    def prepared() -> list[Entry]:
        facts = remote.representation(puller, found.representation if found else None, observer, puller.user)
        return [rows.cleaned(puller, fact) for fact in facts]

    def save(facts: list[Entry], db: Db) -> None:
        account_id = puller.account_id
        live = [it for it in _users_facts(db, puller, facts) if not it.forgotten_at]
        newest = copies.newest_of_view(db, account_id, agent, FREQUENT)
        named = {it.digest for it in facts} - {it.digest for it in live if it.id in newest}
        often = {it.digest: it.id for it in live if it.digest in named and it.agent == agent}
        frequent = (pulls.state(db, account_id).frequent or {}) | {observer: list(often.values())}
        pulls.set_state(db, account_id, frequent=frequent, profile_at=puller.runtime.clock())

    await keep_card(puller, observer, (found and found.peer_card) or [])
    await puller.write(partial(save, await in_thread(prepared)))


async def card(puller: Puller, observer: str) -> list[str]:
    return await puller.ask(partial(puller.honcho.card, observer, puller.user))


async def keep_card(puller: Puller, observer: str, lines: Sequence[str]) -> None:
    agent = None if observer == puller.user else observer

    def prepared() -> list[Entry]:
        return [replace(_derived(puller, "card", it, observer), agent=agent) for it in dict.fromkeys(lines)]

    def save(made: list[Entry], db: Db) -> None:
        alike = _users_facts(db, puller, made)
        forgotten = {it.digest for it in alike} - {it.digest for it in alike if not it.forgotten_at}
        kept = [line for line in made if line.content and line.digest not in forgotten]
        rows.put_in_place(db, puller, "card", kept, agent=agent)

    await puller.write(partial(save, await in_thread(prepared)))


def _users_facts(db: Db, puller: Puller, like: Sequence[Entry]) -> list[Entry]:
    """Those with the same text as one of these. Includes tombstones."""
    alike = entries.by_digests(db, Visibility.whole([puller.account_id]), "fact", [it.digest for it in like])
    return [it for it in alike if it.role == "user"]


async def summary(puller: Puller, session: str) -> str:
    """With those of what another tool has written under its forgotten predecessors' ids."""
    honcho = puller.honcho
    found = [await puller.ask(partial(honcho.summary, await puller.route.present_id(session)))]
    for name, series in (await puller.read(partial(remade.predecessors, name=session))).items():
        # One that a rebuild has deleted can be read until it is purged.
        if await puller.ask(partial(honcho.sessions_among, [name])):
            text = await puller.ask(partial(honcho.summary, name))
            if text and not await puller.ask(partial(remade.has_strays, honcho, name, series)):
                found.append(text)
    return "\n\n".join(filter(None, found))


async def renew_summary(puller: Puller, honcho_id: str) -> None:
    """Of the session that this id holds a part of."""
    series = (await puller.read(partial(remade.continued, names=[honcho_id]))).get(honcho_id)
    name = series.successor.name if series else session_ids.name_of(honcho_id)
    await keep_summary(puller, name, await summary(puller, name))


async def keep_summary(puller: Puller, session: str, text: str) -> None:
    def save(made: Entry, db: Db) -> None:
        # It may tell of a message that was forgotten.
        if not any(it.hides_messages for it in sessions.named(db, [puller.account_id], session)):
            rows.put_in_place(db, puller, "summary", [made], session=session)

    if text:
        made = await in_thread(_derived, puller, "summary", text, session)
        await puller.write(partial(save, replace(made, session=session)))


def _derived(puller: Puller, kind: Kind, text: str, of: str) -> Entry:
    made = entries.build(puller.account_id, kind, "user", puller.user, text, puller.runtime.clock())
    made = rows.cleaned(puller, made)
    return replace(made, public_id=public_id(kind, of, made.content))
