"""The person's own additions to facts, and their corrections of facts and pins."""

from dataclasses import dataclass, replace

from honcho_mcp.config import limits
from honcho_mcp.config.errors import UserError
from honcho_mcp.journal import entries, sessions
from honcho_mcp.journal.database import Db
from honcho_mcp.memory import approvals, facts, pins
from honcho_mcp.memory.connect import locate, refreshed
from honcho_mcp.memory.profile.listing import FIRST_SAVED, first_saved
from honcho_mcp.model import IN_PERSON, SAVED_BY, Entry, Group, Kind, Removals
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.sync import queueing, scrubbing
from honcho_mcp.text import standing
from honcho_mcp.text.clean import admit_statement
from honcho_mcp.text.hidden import revealed
from honcho_mcp.text.ids import digest_of


@dataclass(frozen=True)
class Edited:
    entry: Entry
    removals: Removals
    # A fact that was to be core and is not, or a pin that a context cannot give.
    lacks_room: bool = False


class Outdated(UserError):
    def __init__(self) -> None:
        super().__init__("What you were editing has been changed or deleted meanwhile, so nothing was saved.")


async def add_fact(caller: Caller, text: str, *, core: bool) -> Edited:
    scope, text, removals = await _admitted(caller, text, limits.FACT_CHARACTERS)

    def write(db: Db) -> Edited:
        fresh = refreshed(db, scope)
        saved = facts.save(db, _for_all(fresh), "user", fresh.identity.user_peer, text, core=core or None)
        return Edited(saved.fact, removals, saved.not_core is not None)

    return await _with_fact_written(scope, await scope.write(write))


async def edit_fact(caller: Caller, public_id: str, text: str, *, core: bool) -> Edited:
    """New words take the old fact's place: here, in Honcho and on other machines."""
    scope, text, removals = await _admitted(caller, text, limits.FACT_CHARACTERS)

    def write(db: Db) -> Edited:
        fresh = refreshed(db, scope)
        fact = _meant(db, fresh, "fact", public_id, text)
        is_reworded = not _is_as_shown(fact, text)
        if is_reworded:
            fact = _reworded(db, fresh, fact, text, core=core)
        # The new words may be those of a core fact, and the box that was unticked is not that one's.
        if fact.core == core or (is_reworded and fact.core):
            return Edited(fact, removals)
        saved = facts.save(
            db, _for_all(fresh), fact.role, fact.peer, fact.content, core=core, in_place_of=fact
        )
        return Edited(saved.fact, removals, saved.not_core is not None)

    edited = await _with_fact_written(scope, await scope.write(write))
    await scrubbing.finish(caller, scope.identity.home)
    return edited


def _reworded(db: Db, scope: Scope, old: Entry, text: str, *, core: bool) -> Entry:
    """It holds wherever the old one did: in each project, group and agent's view, and with its message."""
    account, now = scope.identity.account, scope.caller.runtime.clock()
    alike = {_audience(db, it): it for it in (*facts.copies_of(db, scope.visibility, old), old)}
    facts.delete(db, replace(scope, identity=scope.identity.unheld), old)
    made = []
    for audience, copy in alike.items():
        new = entries.build(account.id, "fact", old.role, old.peer, text, now)
        new.project, new.agent = copy.project, copy.agent
        new.metadata = {SAVED_BY: IN_PERSON, FIRST_SAVED: first_saved(copy)}
        if copy.account_id == account.id:
            new.session, new.chat, new.reply_to = copy.session, copy.chat, copy.reply_to
        # Mending a typing error must not cost a fact its place, however full the context is.
        new.core = core and copy.core and standing.cost([], [new]) <= standing.cost([], [copy])
        same = [it for it in facts.copies_of(db, scope.visibility, new) if it.account_id == account.id]
        if not (known := [it for it in same if _audience(db, it) == audience]):
            entries.add(db, [new])
            if account.is_for_honcho:
                queueing.enqueue(db, [new], scope.settings)
        made += known or [new]
    return max(made, key=lambda fact: fact.core)


def _audience(db: Db, fact: Entry) -> tuple[str | None, str | None, Group | None]:
    """A group reads only the facts of its own sessions."""
    rows = sessions.named(db, [fact.account_id], fact.session) if fact.session else []
    return fact.project, fact.agent, rows[0].group if rows else None


def _is_as_shown(entry: Entry, text: str) -> bool:
    """An editor writes out hidden characters, and a browser evens out line breaks."""
    return text.splitlines() in (entry.content.splitlines(), revealed(entry.content).strip().splitlines())


async def edit_pin(caller: Caller, public_id: str, text: str) -> Edited:
    """It keeps its place among the pins. Other machines are told of a removal and an addition."""
    scope, text, removals = await _admitted(caller, text, limits.PIN_CHARACTERS)

    def write(db: Db) -> Edited:
        old = _meant(db, refreshed(db, scope), "pin", public_id, text)
        if _is_as_shown(old, text):
            return Edited(old, removals)
        change = approvals.AddPin(text, old.account_id, asked_by=IN_PERSON)
        approvals.refuse_unseen(change)
        pins.erase(db, caller, [old.public_id])
        pinned = pins.store(db, caller, change, scope.settings.context_tokens)
        if not pinned.was_known:
            metadata = {SAVED_BY: IN_PERSON, FIRST_SAVED: first_saved(old)}
            entries.change(db, pinned.pin.id, created_at=old.created_at, metadata=metadata)
        return Edited(pinned.pin, removals, pinned.too_few_tokens is not None)

    edited = await scope.write(write)
    caller.runtime.wake()
    await scrubbing.finish(caller, scope.identity.home)
    return edited


async def _admitted(caller: Caller, text: str, most: int) -> tuple[Scope, str, Removals]:
    assert caller.in_person
    scope = await in_thread(locate, caller, SessionHints())
    cleaned = await in_thread(admit_statement, "text", text, scope.settings, most)
    return scope, cleaned.text.strip(), cleaned.removals


def _meant(db: Db, scope: Scope, kind: Kind, public_id: str, text: str) -> Entry:
    """Where the same edit has been made before, that is the one with the new words."""
    found = entries.by_ids(db, scope.visibility, [public_id])
    found += entries.by_digests(db, scope.visibility, kind, [digest_of(kind, text)])
    if meant := next((it for it in found if it.kind == kind and not it.forgotten_at), None):
        return meant
    raise Outdated


def _for_all(scope: Scope) -> Scope:
    """Where each agent has its own view, what the person saves is in all of them."""
    return replace(scope, settings=replace(scope.settings, observation_mode="unified"))


async def _with_fact_written(scope: Scope, edited: Edited) -> Edited:
    scope.caller.runtime.wake()
    # For the note that it makes of a core fact that this may outdate.
    await facts.outdated_by(scope, [edited.entry])
    return edited
