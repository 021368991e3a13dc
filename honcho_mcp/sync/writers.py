"""How messages and facts are written to Honcho, and how to find out whether a write landed.

A writer's `prepare` is safe to repeat, and returns what turns out to need no sending.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from honcho_mcp.config.settings import Settings
from honcho_mcp.journal import entries, sessions
from honcho_mcp.journal.accounts import Account
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.mirror import copies
from honcho_mcp.journal.outbox import Job
from honcho_mcp.model import Entry, Visibility
from honcho_mcp.scope.runtime import Runtime
from honcho_mcp.sync import queueing, session_ids
from honcho_mcp.sync.message_metadata import DELIVERY_KEY, to_send
from honcho_mcp.upstream.errors import HonchoFailure, unless_missing

if TYPE_CHECKING:
    from honcho_mcp.upstream.workspace import Workspace

# Honcho observes by default, and `observe_me` for a session would override the person's own choice.
_PERSON = {"observe_others": False}
_RECENT_IDS = 4

T = TypeVar("T")
JobEntry = tuple[Job, Entry]
# For each job that Honcho has, the id that it has there, if we need that.
Landed = dict[int, str | None]


class UnpurgedError(Exception):
    """All that a job still waits for is that Honcho purges a deleted session."""


@dataclass(frozen=True)
class Route:
    """An account together with a credential that yields its store."""

    runtime: Runtime
    account: Account
    honcho: "Workspace"
    settings: Settings

    async def write(self, change: Callable[[Db], T], *, durable: bool = False) -> T:
        """Most of what delivery notes can be found out again, so it need not wait for the disk."""
        return await self.runtime.write(self.account.owner, change, durable=durable)

    async def present_id(self, session: str) -> str:
        """The id in Honcho to write to."""
        return await self.runtime.read(lambda db: session_ids.present(db, self.account.id, session))

    async def every_id(self, session: str) -> list[str]:
        """The ids in Honcho to look under, oldest first."""
        ids = await self.runtime.read(lambda db: session_ids.every(db, self.account.id, [session]))
        if len(ids) <= _RECENT_IDS:
            return ids
        # An older one is long purged, unless it is still in use.
        in_use = await self.honcho.sessions({"id": {"in": ids[:-_RECENT_IDS]}})
        return [each for each in ids if each in in_use or each in ids[-_RECENT_IDS:]]


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()


@dataclass(frozen=True)
class MessageWriter:
    route: Route
    session: str
    most_in_a_request: int = 100

    async def prepare(self, items: Sequence[JobEntry]) -> Landed:
        """Members join first: a message would add its author as observed, which an agent should not be."""
        wanted: dict[str, Any] = {}
        for job, entry in items:
            if "agent_flags" in job.payload and entry.agent:
                # The user may have been named since this route was made.
                user = self.route.account.user_peer or entry.peer
                wanted |= {user: _PERSON, entry.agent: job.payload["agent_flags"]}
                wanted[entry.peer] = job.payload["agent_flags"] if entry.role == "agent" else _PERSON
        account_id = self.route.account.id
        found = await self.route.runtime.read(lambda db: sessions.named(db, [account_id], self.session))
        joined = (found[0].joined if found else None) or {}
        changed = {peer: flags for peer, flags in wanted.items() if joined.get(peer) != flags}
        if not changed:
            return {}
        try:
            await self._join(changed, joined)
        except HonchoFailure as failure:
            if failure.kind != "rejected":
                raise
            # A session has room for ten observers. An eleventh Bot's words are still worth keeping.
            unobserving = {peer: flags | {"observe_others": False} for peer, flags in changed.items()}
            await self._join(unobserving, joined)
        joined = joined | changed
        await self.route.write(lambda db: sessions.change(db, account_id, self.session, joined=joined))
        return {}

    async def send(self, items: Sequence[JobEntry]) -> Landed:
        whole, asked = Visibility.whole([self.route.account.id]), [entry.reply_to or 0 for _, entry in items]
        found = await self.route.runtime.read(lambda db: entries.by_row_ids(db, whole, asked, whole=False))
        questions: dict[int | None, str] = {row: question.public_id for row, question in found.items()}
        messages = [
            {
                "peer_id": entry.peer,
                "content": queueing.upload_text(job, entry),
                "created_at": timestamp(entry.created_at),
                "metadata": to_send(entry, _key(job, entry), questions.get(entry.reply_to)),
            }
            for job, entry in items
        ]
        await self.route.honcho.add_messages(await self.route.present_id(self.session), messages)
        return {job.id: None for job, _ in items}

    async def look(self, items: Sequence[JobEntry]) -> Landed:
        jobs = {_key(job, entry): job.id for job, entry in items}
        filters = {"metadata": {DELIVERY_KEY: {"in": list(jobs)}}}
        landed: Landed = {}
        for honcho_id in await self.route.every_id(self.session):
            number = pages = 1
            while number <= pages:
                page = await self.route.honcho.messages(honcho_id, filters, page=number)
                # The keys are checked, since a filter that Honcho does not understand matches everything.
                keys = [str(message.metadata.get(DELIVERY_KEY)) for message in page.items]
                landed |= {jobs[key]: None for key in keys if key in jobs}
                number, pages = number + 1, page.pages
        return landed

    async def _join(self, members: dict[str, Any], joined: dict[str, Any]) -> None:
        honcho_id = await self.route.present_id(self.session)
        known = members.keys() & joined.keys()
        people = {peer for peer in known if members[peer] == _PERSON}
        for peer in people:
            # 0.1.0 set it, and Honcho clears a flag only for someone who leaves and joins again.
            if joined[peer].get("observe_me"):
                await self.route.honcho.leave_if_observed(honcho_id, peer)
        await self.route.honcho.join(honcho_id, members)
        for peer in known - people:
            await self.route.honcho.set_member_flags(honcho_id, peer, members[peer])


def _key(job: Job, entry: Entry) -> str:
    return f"{entry.public_id}.{job.payload['part']}"


def pair_of(fact: Entry) -> dict[str, str]:
    """A fact names an agent only when it belongs to that agent's own view of the person."""
    return {"observer_id": fact.agent or fact.peer, "observed_id": fact.peer}


@dataclass(frozen=True)
class FactWriter:
    route: Route
    most_in_a_request: int = 20

    async def prepare(self, items: Sequence[JobEntry]) -> Landed:
        # Another machine or tool may have saved the same fact.
        if landed := await self.look(items):
            return landed
        await self._create(*await self.route.runtime.read(partial(self._missing, _facts(items))))
        return {}

    def _missing(self, facts: Sequence[Entry], db: Db) -> tuple[set[str], set[str]]:
        """The peers and sessions that Honcho may lack."""
        account_id, (peers, names) = self.route.account.id, _named_by(facts)
        for row in sessions.named(db, [account_id], *names):
            peers -= set(row.joined or ())
            names -= {row.name} if row.joined else set()
        for fact in facts:
            if fact.role == "user" and peers and copies.newest_of_view(db, account_id, fact.agent, 1):
                peers -= set(pair_of(fact).values())
        return peers, names

    async def _create(self, peers: set[str], names: set[str]) -> None:
        """Honcho creates no peer or session for a conclusion."""
        for peer in peers:
            await self.route.honcho.get_or_create_peer(peer)
        for name in names:
            await self.route.honcho.create_session(await self.route.present_id(name))

    async def send(self, items: Sequence[JobEntry]) -> Landed:
        # Several projects' copies of a fact share one conclusion.
        facts = {_fact_key(fact): fact for fact in _facts(items)}
        conclusions = []
        for fact in facts.values():
            session = {"session_id": await self.route.present_id(fact.session)} if fact.session else {}
            conclusions.append({"content": fact.content, **pair_of(fact), **session})
        if (added := await unless_missing(self.route.honcho.add_conclusions(conclusions))) is None:
            # Another tool has deleted a session since we joined it.
            await self._create(*_named_by(_facts(items)))
            added = await self.route.honcho.add_conclusions(conclusions)
        stored = dict(zip(facts, added, strict=True))
        return {job.id: stored[_fact_key(fact)].id for job, fact in items}

    async def look(self, items: Sequence[JobEntry]) -> Landed:
        """Conclusions keep no metadata, so their text is their key."""
        alike = [{"content": fact.content, **pair_of(fact)} for fact in _facts(items)]
        listed = await self.route.honcho.all_conclusions({"OR": alike})
        landed: Landed = {}
        for job, fact in items:
            own = fact.session and await self.route.present_id(fact.session)
            wanted = fact.content, *pair_of(fact).values()
            same = [it for it in listed if (it.content, it.observer_id, it.observed_id) == wanted]
            # One that belongs to another session would be deleted with that.
            found = [it for it in same if it.session_id in (None, own)]
            if job.state == "sent":
                # The attempt may have gone to the id that its session had before a rebuild.
                found += [it for it in same if session_ids.name_of(it.session_id or "") == fact.session]
            if found:
                landed[job.id] = found[0].id
        return landed


def _facts(items: Sequence[JobEntry]) -> list[Entry]:
    return [fact for _, fact in items]


def _fact_key(fact: Entry) -> tuple[str | None, ...]:
    return fact.content, fact.agent, fact.peer, fact.session


def _named_by(facts: Sequence[Entry]) -> tuple[set[str], set[str]]:
    """Their peers and their sessions."""
    peers = {peer for fact in facts for peer in pair_of(fact).values()}
    return peers, {fact.session for fact in facts if fact.session}
