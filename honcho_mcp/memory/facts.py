"""Saves, finds and deletes facts, which Honcho calls conclusions."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial

from honcho_mcp.config import limits
from honcho_mcp.config.errors import Reason, Refusal
from honcho_mcp.journal import entries, erasure, sessions
from honcho_mcp.journal.database import Db, JournalError
from honcho_mcp.memory.connect import locate, reach, refreshed
from honcho_mcp.memory.context import updates
from honcho_mcp.model import IN_PERSON, SAVED_BY, Entry, Removals, Role, Visibility
from honcho_mcp.scope import agents, project_labels
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import first_failure, in_thread, result_or
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.search import similar
from honcho_mcp.sync import queueing, remote, scrubbing
from honcho_mcp.sync.changes import publishing
from honcho_mcp.sync.pull import live
from honcho_mcp.text import ids, standing
from honcho_mcp.text.clean import admit, admit_statement
from honcho_mcp.text.ids import PUBLIC_ID, digest_of

_OUTDATED_SHOWN = 3


class NotCore(Enum):
    """Why a fact that was asked for as core is an ordinary one."""

    OF_A_GUEST = auto()
    FROM_A_GROUP = auto()
    NO_ROOM = auto()


@dataclass(frozen=True)
class SavedFact:
    fact: Entry
    is_new: bool
    was_core: bool = False
    not_core: NotCore | None = None


@dataclass
class Remembered:
    scope: Scope
    saved: SavedFact
    removals: Removals
    replaced: Entry | None
    similar: list[Entry]


async def remember(
    caller: Caller,
    where: SessionHints,
    content: str,
    replaces: str | None = None,
    speaker: str | None = None,
    core: bool | None = None,
) -> Remembered:
    """Waits for Honcho only to find a fact to replace that the journal does not hold."""
    _, found = await find(caller, where, replaces, by_text=True) if replaces else (None, None)
    named = found if found and found.kind == "fact" else None
    located = await in_thread(locate, caller, where)
    cleaned = await in_thread(admit_statement, "content", content, located.settings, limits.FACT_CHARACTERS)
    text = cleaned.text.strip()
    # Not by digest, which a correction of case or spacing leaves the same.
    outdated = named if named and named.content != text else None
    if core is None and outdated and outdated.core:
        core = True

    def write(db: Db) -> Remembered:
        scope = refreshed(db, located)
        role, peer = agents.speaker_of(scope.identity, speaker, in_group=scope.place.group is not None)
        if outdated:
            delete(db, replace(scope, identity=scope.identity.unheld), outdated, in_every_project=False)
        saved = save(db, scope, role, peer, text, core=core, in_place_of=outdated)
        # A repeated call finds its old fact gone and its new one saved, which is no error.
        if replaces and not named and saved.is_new:
            raise Refusal(Reason.NO_FACT_TO_REPLACE)
        return Remembered(scope, saved, cleaned.removals, outdated, [])

    remembered = await located.write(write)
    caller.runtime.wake()
    remembered.similar = await outdated_by(remembered.scope, [remembered.saved.fact])
    if outdated:
        await scrubbing.finish(caller, remembered.scope.identity.home, in_turn=True)
    return remembered


async def outdated_by(scope: Scope, new: Sequence[Entry]) -> list[Entry]:
    """The earlier facts that these may outdate: each one's closest, then the next closest.

    Notes those that are core, so that a context gives the newer fact with them.
    """
    own = set(map(remote.sameness, new))

    def may_be_outdated(old: Entry) -> bool:
        return remote.sameness(old) not in own and (old.core or not project_labels.is_of_another(scope, old))

    closest = [list(filter(may_be_outdated, await similar.facts(scope, fact))) for fact in new]
    for fact, olds in zip(new, closest, strict=True):
        for old in olds[:_OUTDATED_SHOWN]:
            if old.core and not fact.core and old.created_at < fact.created_at:
                with suppress(JournalError):
                    await scope.write(
                        partial(updates.note, scope=scope, core=old, update=fact), durable=False
                    )
    found = {remote.sameness(old): old for old in remote.alternating(*closest)}
    return list(found.values())[: max(_OUTDATED_SHOWN, len(new))]


def save(
    db: Db,
    scope: Scope,
    role: Role,
    peer: str,
    text: str,
    *,
    from_message: Entry | None = None,
    core: bool | None = None,
    in_place_of: Entry | None = None,
) -> SavedFact:
    """With `core` None, a known fact stays as it is and a new one is ordinary."""
    scope.require_on_record()
    account, observer = scope.identity.account, scope.observer_of(peer)
    fact = entries.build(account.id, "fact", role, peer, text, scope.caller.runtime.clock())
    fact.session = scope.session if scope.is_placed or from_message else None
    fact.agent = None if observer == peer else observer
    fact.reply_to = from_message.id if from_message else None
    fact.chat, fact.project = scope.chat.mark if scope.chat else None, project_labels.current(scope)
    fact.metadata = {SAVED_BY: author(scope)}
    if in_place_of and not (fact.project and in_place_of.project):
        # A correction holds where the old fact did, wherever it is made.
        fact.project = in_place_of.project
    known = [
        copy
        for copy in copies_of(db, scope.visibility, fact)
        # Local mode's copy does not count once Honcho is in use: it would never get there.
        if (copy.account_id == account.id or account.kind == "local")
        # Each project that says it has its own copy.
        and (copy.core or not project_labels.is_of_another(scope, copy))
        # What Honcho only derived goes when its session is rebuilt.
        and (PUBLIC_ID.fullmatch(copy.public_id) or not copy.session)
    ]
    if known:
        return _said_again(db, scope, known, fact, core)

    not_core = _why_not_core(db, scope, fact) if core else None
    fact.core = bool(core) and not not_core
    if fact.session:
        sessions.ensure(db, scope.place.session_row(account.id, fact.session))
    entries.add(db, [fact])
    if account.is_for_honcho:
        queueing.enqueue(db, [fact], scope.settings)
    return SavedFact(fact, is_new=True, not_core=not_core)


def author(scope: Scope) -> str:
    return IN_PERSON if scope.caller.in_person else scope.agent


def _said_again(db: Db, scope: Scope, copies: list[Entry], again: Entry, core: bool | None) -> SavedFact:
    fact = max(copies, key=lambda copy: (copy.core, not copy.project))
    was_core, not_core = fact.core, None
    if core and not was_core and not (not_core := _why_not_core(db, scope, fact)):
        fact.core = True
        entries.change(db, fact.id, core=True)
    elif core is False and was_core:
        for copy in copies:
            copy.core = False
            entries.change(db, copy.id, core=False)
    elif fact.project and again.session and not (again.project or scope.is_confined):
        # Said in a chat that is of no project, it holds in all of them.
        fact.project = None
        entries.change(db, fact.id, project=None)
    else:
        copies = []
    publishing.facts(db, scope.identity.account, [copy.id for copy in copies])
    return SavedFact(fact, is_new=False, was_core=was_core, not_core=not_core)


def _why_not_core(db: Db, scope: Scope, fact: Entry) -> NotCore | None:
    if fact.role != "user":
        return NotCore.OF_A_GUEST
    if scope.is_confined and not scope.caller.in_person:
        return NotCore.FROM_A_GROUP
    return None if has_room(db, scope, fact) else NotCore.NO_ROOM


def has_room(db: Db, scope: Scope, *more: Entry) -> bool:
    """Whether the pins and the core facts, with these, leave enough of a context for the rest."""
    pins = [pin.content for pin in entries.pins(db, scope.visibility)]
    core = {remote.sameness(fact): fact for fact in (*entries.core_facts(db, scope.visibility), *more)}
    # A project may have a larger budget than the other chats that they are given to.
    tokens = min(scope.settings.context_tokens, scope.caller.owner.settings().context_tokens)
    return standing.cost(pins, core.values()) <= standing.room_for_core(tokens)


def copies_of(db: Db, visibility: Visibility, fact: Entry) -> list[Entry]:
    alike = entries.by_digests(db, visibility, "fact", [fact.digest])
    return [copy for copy in alike if not copy.forgotten_at and remote.subject(copy) == remote.subject(fact)]


def delete(
    db: Db, scope: Scope, fact: Entry, *, with_copies: bool = True, in_every_project: bool = True
) -> None:
    """Erases it here, and queues its deletion in Honcho and the scrubbing of its traces."""
    account, whole = scope.identity.account, Visibility.whole(scope.identity.account_ids)
    copies = copies_of(db, whole, fact)
    # Copies that this caller cannot see stay.
    others = [it for it in copies if with_copies and scope.visibility.admits(it)]
    others = [it for it in others if in_every_project or not project_labels.is_of_another(scope, it)]
    doomed = [it for it in copies if it.id == fact.id or it in others]
    in_flight = any(job.state == "sent" for job in erasure.erase(db, scope.identity.home, doomed))
    scrubbing.want(db, scope.identity.home)
    if not account.is_for_honcho:
        return
    publishing.forgot(db, account, doomed)
    for tombstone in doomed:
        # Without an id there it may be of any age, as when it came from an export.
        payload = {"in_flight": in_flight, "anywhere": not tombstone.remote_id}
        payload["in_session"] = not with_copies or scope.is_confined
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
    listed, user = [item for result in results for item in result_or(result, [])], scope.identity.user
    matching = [it for it in listed if it.id == identifier or (it.content, it.observed_id) == (text, user)]
    return scope, next(iter(await live.facts(scope, matching)), None)


def _find_here(db: Db, scope: Scope, identifier: str, text: str) -> tuple[bool, Entry | None]:
    """Whether the journal knows the answer, and the entry if it is there to be seen."""
    if ids.is_valid(identifier) and (found := entries.by_ids(db, scope.visibility, [identifier])):
        return True, next((entry for entry in found if not entry.forgotten_at), None)
    alike = entries.by_digests(db, scope.visibility, "fact", [digest_of("fact", text)]) if text else []
    kept = [fact for fact in alike if not fact.forgotten_at]
    kept.sort(key=lambda fact: (fact.role != "user", project_labels.is_of_another(scope, fact)))
    return bool(kept), next(iter(kept), None)
