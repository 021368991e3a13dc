"""Finds what an id given for forgetting stands for, and where else its messages are."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from honcho_mcp.config.errors import Reason, Refusal, UserError
from honcho_mcp.journal import accounts, bulk, entries, outbox, sessions
from honcho_mcp.journal.database import Db
from honcho_mcp.memory.connect import connect
from honcho_mcp.model import Entry, Visibility, Within
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import attempt, result_or
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.sync import remote
from honcho_mcp.sync.writers import timestamp
from honcho_mcp.text import ids
from honcho_mcp.text.ids import PUBLIC_ID
from honcho_mcp.upstream.errors import HonchoFailure

_SAMPLES = 4
InHoncho = Literal["yes", "maybe", "no"]


@dataclass(frozen=True)
class ForgetTarget:
    """A message with what answers it, or a session with a few of its messages."""

    scope: Scope
    entries: list[Entry] = field(default_factory=list)
    session: str | None = None
    messages: int = 0
    facts: int = 0


async def find(caller: Caller, where: SessionHints, identifier: str) -> ForgetTarget:
    scope = await connect(caller, where)
    identifier = identifier.strip("[] ").removeprefix(f"{scope.identity.workspace}/")
    if not ids.is_valid(identifier):
        raise Refusal(Reason.ID_OF_ANOTHER_WORKSPACE if "/" in identifier else Reason.UNKNOWN_ID)
    target = await scope.read(lambda db: _find_here(db, scope, identifier))
    if target and target.session is None:
        return target if target.entries[0].id else await _with_reply_in_honcho(target)
    if target and target.messages:
        return target
    if not scope.visibility.includes(identifier):
        raise Refusal(Reason.UNKNOWN_ID)
    if PUBLIC_ID.fullmatch(identifier) or (not target and ids.without_secret(identifier) != identifier):
        raise Refusal(Reason.UNKNOWN_ID, scope=scope)

    listed = await _listed(scope, identifier, size=_SAMPLES, reverse=True)
    samples, total = result_or(listed, ([], 0))
    if total:
        return ForgetTarget(scope, samples, identifier, total, target.facts if target else 0)
    if target:
        return target
    if isinstance(listed, HonchoFailure):
        raise UserError(f"Nothing was forgotten: the journal has no such id, and {listed}. Try again later.")
    raise Refusal(Reason.UNKNOWN_ID, scope=scope)


def _find_here(db: Db, scope: Scope, identifier: str) -> ForgetTarget | None:
    visibility = scope.visibility
    found = entries.by_ids(db, visibility, [identifier])
    entry = found[0] if found else remote.seen(db, scope, identifier)
    if entry and visibility.includes(entry.session):
        if entry.forgotten_at or entry.session in visibility.forgotten:
            raise UserError("That is forgotten already. Nothing more was done.")
        if entry.kind != "message":
            raise Refusal(Reason.NOT_A_MESSAGE, kind=entry.kind, how_to_remove=entry.kind)
        following = entries.replies_to(db, visibility, [entry.id]) if entry.id else []
        exchange = [entry, *(other for other in following if other.forgotten_at is None)]
        return ForgetTarget(scope, exchange + _copies_in_forks(db, scope, exchange))

    known = sessions.named(db, visibility.account_ids, identifier)
    if not known or not visibility.includes(identifier):
        return None
    if any(session.forgotten_at for session in known):
        raise UserError(
            "That session is forgotten already. Its later turns are in one that ends in -r2 or higher."
        )
    messages = Within(visibility, ["message"], [identifier])
    counts = entries.count(db, messages), entries.count(db, replace(messages, kinds=["fact"]))
    return ForgetTarget(scope, entries.newest(db, messages, _SAMPLES)[::-1], identifier, *counts)


async def _with_reply_in_honcho(target: ForgetTarget) -> ForgetTarget:
    """Another machine or tool recorded it. Its reply is the agent's message that comes next."""
    scope, (message,) = target.scope, target.entries
    since = {"created_at": {"gte": timestamp(message.created_at - 0.001)}}
    found, _ = result_or(await _listed(scope, message.session or "", filters=since), ([], 0))
    for index, entry in enumerate(found):
        if entry.public_id == message.public_id:
            following = [] if entry.role == "agent" else found[index + 1 : index + 2]
            return replace(target, entries=[entry, *(reply for reply in following if reply.role == "agent")])
    return target


async def _listed(scope: Scope, session: str, **query: Any) -> tuple[list[Entry], int] | HonchoFailure:
    """A page of the session's messages in Honcho, oldest first, and how many there are."""
    if scope.honcho is None:
        return scope.failure or ([], 0)
    page = await attempt(scope.honcho.messages(session, **query), scope.deadline)
    if isinstance(page, HonchoFailure):
        return page
    items = page.items[::-1] if query.get("reverse") else page.items
    return await remote.reconciled(scope, [remote.message(scope, item) for item in items]), page.total


def copies_elsewhere(db: Db, owner: str, messages: Sequence[Entry]) -> list[Entry]:
    """An export and an import put one message in two accounts, such as Honcho's and local mode's."""
    every = Visibility.whole(accounts.ids_of(db, owner))
    own = {message.id for message in messages}
    found = entries.by_ids(db, every, [message.public_id for message in messages])
    return [copy for copy in found if copy.id not in own and copy.forgotten_at is None]


def _copies_in_forks(db: Db, scope: Scope, exchange: Sequence[Entry]) -> list[Entry]:
    """The same messages in forks, or in the session that was forked. A copy keeps its original's time."""
    said = {(entry.digest, entry.created_at, entry.peer) for entry in exchange}
    known = {entry.id for entry in exchange}
    alike = entries.by_digests(db, scope.visibility, "message", [digest for digest, _, _ in said])
    others = [copy for copy in alike if copy.id not in known and copy.session != exchange[0].session]
    return [it for it in others if (it.digest, it.created_at, it.peer) in said and it.forgotten_at is None]


def in_honcho(db: Db, owner: str, message: Entry) -> InHoncho:
    """Ask before erasing it, which drops its jobs."""
    if not message.id:
        return "yes"
    jobs = outbox.of_entries(db, [message.id])
    kinds = {account.id: account.kind for account in accounts.of_owner(db, owner)}
    if kinds.get(message.account_id) == "honcho" and all(job.payload["part"] > 0 for job in jobs):
        return "yes"
    was_tried = any(job.attempted_at is not None or job.state != "waiting" for job in jobs)
    imported_at = bulk.imported_at(db, message)
    return "maybe" if was_tried or message.created_at <= (imported_at or float("-inf")) else "no"
