"""Standing instructions. A model is told to follow them, so only the person can change them."""

from dataclasses import dataclass

from honcho_mcp.config import limits
from honcho_mcp.config.errors import UserError
from honcho_mcp.journal import accounts, entries, erasure
from honcho_mcp.journal.database import Db
from honcho_mcp.memory import approvals
from honcho_mcp.memory.approvals import AddPin, AddSharedPin, RemovePins
from honcho_mcp.memory.connect import connect
from honcho_mcp.memory.facts import author
from honcho_mcp.model import SAVED_BY, Entry, Removals, Visibility
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.sync import scrubbing
from honcho_mcp.sync.adopt import usual_identity
from honcho_mcp.sync.changes import publishing
from honcho_mcp.text import standing
from honcho_mcp.text.clean import admit_statement
from honcho_mcp.text.ids import digest_of


@dataclass(frozen=True)
class Pinned:
    pin: Entry
    # The size of a context, if that cannot give it together with the earlier pins and the core facts.
    too_few_tokens: int | None
    removals: Removals
    was_known: bool = False


@dataclass(frozen=True)
class Unpinned:
    # None if there were no pins to remove.
    count: int | None
    is_scrubbed: bool = True


async def listed(caller: Caller, where: SessionHints) -> tuple[Scope, list[Entry]]:
    scope = await connect(caller, where)
    scope.require_private("Pins")
    return scope, await scope.read(lambda db: entries.pins(db, scope.visibility))


async def add(caller: Caller, where: SessionHints, text: str) -> Pinned:
    scope, pins = await listed(caller, where)
    scope.require_on_record()
    cleaned = await in_thread(admit_statement, "text", text, scope.settings, limits.PIN_CHARACTERS)
    text = cleaned.text.strip()
    same = _same_pin(pins, text)
    earlier, tokens = pins[: pins.index(same)] if same else pins, scope.settings.context_tokens
    too_few = await scope.read(lambda db: if_too_few(db, scope.visibility, earlier, text, tokens))
    if same:
        if caller.in_person and same.account_id == scope.identity.account.id:
            # It may be from before pins were shared, or from local mode.
            await scope.write(lambda db: publishing.pins(db, scope.identity.account, [same]))
        return Pinned(same, too_few, cleaned.removals, was_known=True)
    account, workspace = scope.identity.account, scope.identity.workspace
    change = AddPin(text, account.id, workspace, too_few, removals=cleaned.removals, asked_by=author(scope))
    return await approvals.propose(caller, change, apply_addition)


def if_too_few(db: Db, visibility: Visibility, earlier: list[Entry], text: str, tokens: int) -> int | None:
    needed = standing.cost([*(pin.content for pin in earlier), text], entries.core_facts(db, visibility))
    return tokens if needed > standing.room(tokens) else None


async def remove(caller: Caller, where: SessionHints, pin_id: str | None) -> Unpinned:
    """Without an id, removes them all."""
    scope, pins = await listed(caller, where)
    doomed = [pin for pin in pins if pin_id is None or pin.public_id == pin_id.strip("[] ")]
    if not doomed:
        if pin_id is None:
            return Unpinned(None)
        raise UserError("Nothing removed: no pin has that id. List the pins to see theirs.")
    pin_ids, texts = [pin.public_id for pin in doomed], [pin.content for pin in doomed]
    change = RemovePins(pin_ids, texts, asked_by=author(scope))
    return await approvals.propose(caller, change, apply_removal)


def _same_pin(pins: list[Entry], text: str) -> Entry | None:
    """Raises if there is none, and no room for one more."""
    same = next((pin for pin in pins if pin.digest == digest_of("pin", text)), None)
    if same is None and len(pins) >= limits.PINS:
        raise UserError(f"Nothing was pinned: the limit is {limits.PINS} pins. Remove one first.")
    return same


async def apply_addition(caller: Caller, change: AddPin | AddSharedPin) -> Pinned:
    tokens = (await in_thread(caller.settings)).context_tokens
    return await caller.runtime.write(caller.owner.name, lambda db: store(db, caller, change, tokens))


def store(db: Db, caller: Caller, change: AddPin | AddSharedPin, tokens: int) -> Pinned:
    identity = usual_identity(caller)
    # It stays with the account that it was asked for, unless that has since become the usual one.
    owned = {account.id: account for account in accounts.of_owner(db, caller.owner.name)}
    target = owned.get(change.account_id, identity.account)
    whole = Visibility.whole([target.id])
    earlier = entries.pins(db, whole)
    if same := _same_pin(earlier, change.text):
        pin, earlier = same, earlier[: earlier.index(same)]
    else:
        pin = entries.build(target.id, "pin", "user", identity.user_peer, change.text, caller.runtime.clock())
        pin.metadata = {SAVED_BY: change.asked_by} if change.asked_by else None
        is_shared = isinstance(change, AddSharedPin) and not entries.by_ids(db, whole, [change.pin_id])
        if isinstance(change, AddSharedPin) and is_shared:
            pin.public_id = change.pin_id
        entries.add(db, [pin])
        publishing.pins(db, target, [] if is_shared else [pin])
    # Judged again, since other pins may have been approved while this one waited.
    return Pinned(pin, if_too_few(db, whole, earlier, change.text, tokens), change.removals, bool(same))


async def apply_removal(caller: Caller, change: RemovePins) -> Unpinned:
    home, count = await caller.runtime.write(caller.owner.name, lambda db: erase(db, caller, change.pin_ids))
    return Unpinned(count, await scrubbing.finish(caller, home))


def erase(db: Db, caller: Caller, pin_ids: list[str]) -> tuple[accounts.Account, int]:
    """The home account, whose scrubbing is to be finished, and how many there were."""
    owner = caller.owner.name
    home = accounts.ensure_home(db, owner)
    found = entries.by_ids(db, Visibility.whole(accounts.ids_of(db, owner)), pin_ids)
    doomed = [pin for pin in found if pin.kind == "pin" and pin.forgotten_at is None]
    erasure.erase(db, home, doomed)
    for account in accounts.of_owner(db, owner):
        publishing.unpinned(db, account, [pin for pin in doomed if pin.account_id == account.id])
    approvals.withdraw(caller, lambda it: isinstance(it, RemovePins) and bool({*pin_ids} & {*it.pin_ids}))
    scrubbing.want(db, home)
    return home, len(doomed)
