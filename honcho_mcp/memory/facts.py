"""Saves, finds and deletes facts, which Honcho calls conclusions."""

from dataclasses import dataclass, field, replace

from honcho_mcp.config import limits
from honcho_mcp.config.errors import Reason, Refusal
from honcho_mcp.journal import entries, erasure, sessions
from honcho_mcp.journal.database import Db
from honcho_mcp.memory.connect import locate, reach, refreshed
from honcho_mcp.model import Entry, Removals, Role, Visibility
from honcho_mcp.scope import agents
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import attempt, gather, in_thread
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.search import lexical
from honcho_mcp.sync import queueing, remote, scrubbing
from honcho_mcp.text import ids
from honcho_mcp.text.clean import admit, admit_statement
from honcho_mcp.text.ids import PUBLIC_ID, digest_of, public_id
from honcho_mcp.upstream.errors import HonchoFailure

_SIMILAR_SHOWN = 3


@dataclass
class Remembered:
    scope: Scope
    fact: Entry
    is_new: bool
    removals: Removals
    replaced: Entry | None = None
    similar: list[Entry] = field(default_factory=list)


async def remember(
    caller: Caller,
    where: SessionHints,
    content: str,
    *,
    replaces: str | None = None,
    speaker: str | None = None,
) -> Remembered:
    """Waits for Honcho only to find a fact to replace that the journal does not hold."""
    outdated = None
    if replaces:
        _, found = await find(caller, where, replaces, by_text=True)
        outdated = found if found and found.kind == "fact" else None
    is_astray = bool(replaces) and outdated is None
    remembered = await in_thread(_remember, caller, where, content, speaker, outdated, is_astray)
    caller.runtime.wake()
    if remembered.replaced:
        await scrubbing.finish(caller, remembered.scope.identity.home, in_turn=True)
    return remembered


def _remember(
    caller: Caller,
    where: SessionHints,
    content: str,
    speaker: str | None,
    outdated: Entry | None,
    is_astray: bool,
) -> Remembered:
    scope = locate(caller, where)
    cleaned = admit_statement("content", content, scope.settings, limits.FACT_CHARACTERS)
    text = cleaned.text.strip()
    with caller.journal.write(caller.owner.name) as db:
        scope = refreshed(db, scope)
        role, peer = agents.speaker_of(scope.identity, speaker, in_group=scope.place.group is not None)
        # Not by digest, which a correction of case or spacing leaves the same.
        if outdated and outdated.content == text:
            outdated = None
        if outdated:
            delete(db, replace(scope, identity=scope.identity.unheld), outdated)
            scrubbing.want(db, scope.identity.home)
        fact, is_new = save(db, scope, role, peer, text)
        # A repeated call finds its old fact gone and its new one saved, which is no error.
        if is_astray and is_new:
            raise Refusal(Reason.NO_FACT_TO_REPLACE)
        alike = lexical.similar(db, fact.content, scope.within, 4 * _SIMILAR_SHOWN)
    similar = [
        other
        for other in alike
        if other.digest != fact.digest and remote.subject(other) == remote.subject(fact)
    ]
    return Remembered(scope, fact, is_new, cleaned.removals, outdated, similar[:_SIMILAR_SHOWN])


def save(
    db: Db, scope: Scope, role: Role, peer: str, text: str, *, from_message: Entry | None = None
) -> tuple[Entry, bool]:
    """The fact, and whether it is new."""
    account, observer = scope.identity.account, scope.observer_of(peer)
    fact = Entry(
        account.id,
        "fact",
        public_id("fact"),
        role,
        peer,
        text,
        digest_of("fact", text),
        scope.caller.runtime.clock(),
    )
    fact.session = scope.session if scope.is_placed or from_message else None
    fact.agent = None if observer == peer else observer
    fact.reply_to = from_message.id if from_message else None
    for twin in _twins(db, scope.visibility, fact):
        # Local mode's copy does not count once Honcho is in use: it would never get there.
        if twin.account_id == account.id or account.kind == "local":
            return twin, False
    if fact.session:
        sessions.ensure(db, scope.place.session_row(account.id, fact.session))
    entries.add(db, [fact])
    if account.is_for_honcho:
        queueing.enqueue(db, [fact], scope.settings)
    return fact, True


def _twins(db: Db, visibility: Visibility, fact: Entry) -> list[Entry]:
    alike = entries.by_digests(db, visibility, "fact", [fact.digest])
    return [
        twin for twin in alike if twin.forgotten_at is None and remote.subject(twin) == remote.subject(fact)
    ]


def delete(db: Db, scope: Scope, fact: Entry, *, with_twins: bool = True) -> None:
    """Erases it here, and queues its deletion in Honcho."""
    # Twins that this caller cannot see stay, and keep Honcho's copy.
    whole, visibility = Visibility.whole(scope.identity.account_ids), scope.visibility
    twins = _twins(db, whole, fact)
    doomed = [twin for twin in twins if twin.id == fact.id or (with_twins and visibility.admits(twin))]
    if not fact.id and not entries.by_ids(db, whole, [fact.public_id]):
        doomed.append(replace(fact, account_id=scope.identity.account.id))
    jobs = erasure.erase(db, scope.identity.home, doomed)
    account = scope.identity.account
    # Honcho holds one copy for all twins, so it stays while one of them does.
    kept = {twin.agent for twin in twins if twin not in doomed and twin.account_id == account.id}
    if account.is_for_honcho:
        in_flight = any(job.state == "sent" for job in jobs)
        for tombstone in doomed:
            if tombstone.agent not in kept:
                # Without an id there it may be of any age, as when it came from an export.
                queueing.add_job(
                    db, account.id, queueing.FACTS_LANE, "delete_fact", tombstone.id,
                    in_flight=in_flight, anywhere=not tombstone.remote_id,
                )  # fmt: skip


async def find(
    caller: Caller, where: SessionHints, wanted: str, *, by_text: bool = False
) -> tuple[Scope, Entry | None]:
    """The fact, or other entry, with this id. Raises if only Honcho could tell and it cannot be asked."""
    scope = await in_thread(locate, caller, where)
    identifier = wanted.strip().removeprefix("[").removesuffix("]")
    text = (await in_thread(admit, "replaces", wanted, scope.settings)).text.strip() if by_text else ""
    is_known, found = await in_thread(_find_here, scope, identifier, text)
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
    listed = []
    for result in await gather(
        *(attempt(scope.honcho.conclusions(each), scope.deadline) for each in filters)
    ):
        if isinstance(result, HonchoFailure):
            raise result
        listed += [remote.conclusion(scope, item) for item in result]
    matching = [
        fact
        for fact in listed
        if fact.public_id == identifier or (fact.content == text and fact.role == "user")
    ]
    return scope, next(iter(await remote.reconciled(scope, matching)), None)


def _find_here(scope: Scope, identifier: str, text: str) -> tuple[bool, Entry | None]:
    """Whether the journal knows the answer, and the entry if it is there to be seen."""
    with scope.journal.read() as db:
        found = entries.by_ids(db, scope.visibility, [identifier]) if ids.is_valid(identifier) else []
        if not found and ids.is_valid(identifier) and (seen := remote.seen(db, scope, identifier)):
            return True, next(iter(remote.reconcile(db, scope, [seen])), None)
        if not found and text:
            alike = entries.by_digests(db, scope.visibility, "fact", [digest_of("fact", text)])
            found = sorted(
                (fact for fact in alike if not fact.forgotten_at), key=lambda fact: fact.role != "user"
            )
    return bool(found), next((entry for entry in found if not entry.forgotten_at), None)
