"""Saves, finds and deletes facts, which Honcho calls conclusions."""

from dataclasses import dataclass, replace

from honcho_mcp.config import limits
from honcho_mcp.config.errors import Reason, Refusal
from honcho_mcp.journal import entries, erasure, sessions
from honcho_mcp.journal.database import Db
from honcho_mcp.memory.connect import locate, reach, refreshed
from honcho_mcp.model import Entry, Removals, Role, Visibility
from honcho_mcp.scope import agents, project_labels
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import first_failure, in_thread, result_or
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.search import similar
from honcho_mcp.sync import queueing, remote, scrubbing
from honcho_mcp.text import ids
from honcho_mcp.text.clean import admit, admit_statement
from honcho_mcp.text.ids import PUBLIC_ID, digest_of

_SIMILAR_SHOWN = 3


@dataclass
class Remembered:
    scope: Scope
    fact: Entry
    is_new: bool
    removals: Removals
    replaced: Entry | None
    similar: list[Entry]


async def remember(
    caller: Caller, where: SessionHints, content: str, replaces: str | None = None, speaker: str | None = None
) -> Remembered:
    """Waits for Honcho only to find a fact to replace that the journal does not hold."""
    _, found = await find(caller, where, replaces, by_text=True) if replaces else (None, None)
    named = found if found and found.kind == "fact" else None
    located = await in_thread(locate, caller, where)
    cleaned = await in_thread(admit_statement, "content", content, located.settings, limits.FACT_CHARACTERS)
    text = cleaned.text.strip()
    # Not by digest, which a correction of case or spacing leaves the same.
    outdated = named if named and named.content != text else None

    def write(db: Db) -> Remembered:
        scope = refreshed(db, located)
        role, peer = agents.speaker_of(scope.identity, speaker, in_group=scope.place.group is not None)
        if outdated:
            delete(db, replace(scope, identity=scope.identity.unheld), outdated)
        fact, is_new = save(db, scope, role, peer, text)
        # A repeated call finds its old fact gone and its new one saved, which is no error.
        if replaces and not named and is_new:
            raise Refusal(Reason.NO_FACT_TO_REPLACE)
        return Remembered(scope, fact, is_new, cleaned.removals, outdated, [])

    remembered = await located.write(write)
    caller.runtime.wake()
    remembered.similar = (await similar.facts(remembered.scope, remembered.fact))[:_SIMILAR_SHOWN]
    if outdated:
        await scrubbing.finish(caller, remembered.scope.identity.home, in_turn=True)
    return remembered


def save(
    db: Db,
    scope: Scope,
    role: Role,
    peer: str,
    text: str,
    *,
    from_message: Entry | None = None,
    core: bool = False,
) -> tuple[Entry, bool]:
    """The fact, and whether it is new."""
    scope.require_on_record()
    account, observer = scope.identity.account, scope.observer_of(peer)
    fact = entries.build(account.id, "fact", role, peer, text, scope.caller.runtime.clock())
    fact.session = scope.session if scope.is_placed or from_message else None
    fact.agent = None if observer == peer else observer
    fact.reply_to = from_message.id if from_message else None
    fact.chat, fact.core = scope.chat.mark if scope.chat else None, core
    fact.project = project_labels.current(scope)
    for copy in _copies(db, scope.visibility, fact):
        # Local mode's copy does not count once Honcho is in use: it would never get there.
        if copy.account_id == account.id or account.kind == "local":
            return copy, False
    if fact.session:
        sessions.ensure(db, scope.place.session_row(account.id, fact.session))
    entries.add(db, [fact])
    if account.is_for_honcho:
        queueing.enqueue(db, [fact], scope.settings)
    return fact, True


def _copies(db: Db, visibility: Visibility, fact: Entry) -> list[Entry]:
    alike = entries.by_digests(db, visibility, "fact", [fact.digest])
    return [copy for copy in alike if not copy.forgotten_at and remote.subject(copy) == remote.subject(fact)]


def delete(db: Db, scope: Scope, fact: Entry, *, with_copies: bool = True) -> None:
    """Erases it here, and queues its deletion in Honcho and the scrubbing of its traces."""
    account, whole = scope.identity.account, Visibility.whole(scope.identity.account_ids)
    copies = _copies(db, whole, fact)
    # Copies that this caller cannot see stay.
    doomed = [it for it in copies if it.id == fact.id or (with_copies and scope.visibility.admits(it))]
    if not fact.id and not entries.by_ids(db, whole, [fact.public_id]):
        doomed.append(replace(fact, account_id=account.id))
    in_flight = any(job.state == "sent" for job in erasure.erase(db, scope.identity.home, doomed))
    scrubbing.want(db, scope.identity.home)
    # Honcho holds one for all copies, so it stays while one of them does.
    kept = {copy.agent for copy in copies if copy not in doomed and copy.account_id == account.id}
    for tombstone in doomed:
        if account.is_for_honcho and tombstone.agent not in kept:
            # Without an id there it may be of any age, as when it came from an export.
            payload = {"in_flight": in_flight, "anywhere": not tombstone.remote_id}
            queueing.add_job(db, account.id, queueing.FACTS_LANE, "delete_fact", tombstone.id, **payload)


async def find(
    caller: Caller, where: SessionHints, wanted: str, *, by_text: bool = False
) -> tuple[Scope, Entry | None]:
    """The fact, or other entry, with this id. Raises if only Honcho could tell and it cannot be asked."""
    scope = await in_thread(locate, caller, where)
    identifier = wanted.strip().removeprefix("[").removesuffix("]")
    text = (await in_thread(admit, "replaces", wanted, scope.settings)).text.strip() if by_text else ""
    is_known, found = await scope.read(lambda db: _find_here(db, scope, identifier, text))
    if is_known or scope.is_confined or PUBLIC_ID.fullmatch(identifier):
        return scope, found

    scope = await reach(scope, where)
    if scope.failure:
        raise scope.failure
    # An id has no spaces, and Honcho reads `*` as "any".
    filters = []
    if ids.is_valid(identifier) and admit("id", identifier, scope.settings).text == identifier:
        filters.append({"id": identifier})
    if text not in ("", "*"):
        filters.append({"content": text})
    if scope.honcho is None or not filters:
        return scope, None
    results = await scope.ask(*map(scope.honcho.conclusions, filters))
    if failure := first_failure(*results):
        raise failure
    listed = [remote.conclusion(scope, item) for result in results for item in result_or(result, [])]
    matching = [it for it in listed if it.public_id == identifier or (it.content, it.role) == (text, "user")]
    return scope, next(iter(await remote.reconciled(scope, matching)), None)


def _find_here(db: Db, scope: Scope, identifier: str, text: str) -> tuple[bool, Entry | None]:
    """Whether the journal knows the answer, and the entry if it is there to be seen."""
    if ids.is_valid(identifier):
        if found := entries.by_ids(db, scope.visibility, [identifier]):
            return True, next((entry for entry in found if not entry.forgotten_at), None)
        if seen := remote.seen(db, scope, identifier):
            return True, next(iter(remote.reconcile(db, scope, [seen])), None)
    alike = entries.by_digests(db, scope.visibility, "fact", [digest_of("fact", text)]) if text else []
    live = [fact for fact in alike if not fact.forgotten_at]
    return bool(live), min(live, key=lambda fact: fact.role != "user", default=None)
