"""Finds what an id given for forgetting stands for."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from honcho_mcp.config.errors import Reason, Refusal, UserError
from honcho_mcp.journal import entries, sessions
from honcho_mcp.memory.connect import connect
from honcho_mcp.memory.forget import copies
from honcho_mcp.model import Entry, Within
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import attempt, in_thread
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.sync import remote
from honcho_mcp.sync.writers import timestamp
from honcho_mcp.text import ids
from honcho_mcp.text.ids import PUBLIC_ID
from honcho_mcp.upstream.errors import HonchoFailure

if TYPE_CHECKING:
    from honcho_mcp.upstream.endpoints import HonchoMessage, ReplyPage

_SAMPLES = 4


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
    target = await in_thread(_find_here, scope, identifier)
    if target and target.session is None:
        return target if target.entries[0].id else await _with_reply_in_honcho(target)
    if target and target.messages:
        return target
    if not scope.visibility.includes(identifier):
        raise Refusal(Reason.UNKNOWN_ID)
    if PUBLIC_ID.fullmatch(identifier) or (not target and ids.without_secret(identifier) != identifier):
        raise Refusal(Reason.UNKNOWN_ID, scope=scope)

    page: ReplyPage[HonchoMessage] | HonchoFailure | None = scope.failure
    if scope.honcho:
        listing = scope.honcho.messages(identifier, size=_SAMPLES, reverse=True)
        page = await attempt(listing, scope.deadline)
    if page and not isinstance(page, HonchoFailure) and page.items:
        samples = await _as_entries(scope, page.items[::-1])
        return ForgetTarget(scope, samples, identifier, page.total, target.facts if target else 0)
    if target:
        return target
    if isinstance(page, HonchoFailure):
        raise UserError(f"Nothing was forgotten: the journal has no such id, and {page}. Try again later.")
    raise Refusal(Reason.UNKNOWN_ID, scope=scope)


def _find_here(scope: Scope, identifier: str) -> ForgetTarget | None:
    visibility = scope.visibility
    with scope.journal.read() as db:
        found = entries.by_ids(db, visibility, [identifier])
        entry = found[0] if found else remote.seen(db, scope, identifier)
        if entry and visibility.includes(entry.session):
            if entry.forgotten_at or entry.session in visibility.forgotten:
                raise UserError("That is forgotten already. Nothing more was done.")
            if entry.kind != "message":
                raise Refusal(Reason.NOT_A_MESSAGE, kind=entry.kind, how_to_remove=entry.kind)
            following = entries.replies_to(db, visibility, [entry.id]) if entry.id else []
            exchange = [entry, *(other for other in following if other.forgotten_at is None)]
            return ForgetTarget(scope, exchange + copies.in_forks(db, scope, exchange))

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
    if scope.honcho is None:
        return target
    since = {"created_at": {"gte": timestamp(message.created_at - 0.001)}}
    page = await attempt(scope.honcho.messages(message.session or "", since), scope.deadline)
    found = [] if isinstance(page, HonchoFailure) else await _as_entries(scope, page.items)
    for index, entry in enumerate(found):
        if entry.public_id == message.public_id:
            following = [] if entry.role == "agent" else found[index + 1 : index + 2]
            replies = [reply for reply in following if reply.role == "agent"]
            return replace(target, entries=[entry, *replies])
    return target


async def _as_entries(scope: Scope, items: "list[HonchoMessage]") -> list[Entry]:
    return await remote.reconciled(scope, [remote.message(scope, item) for item in items])
