"""Standing instructions. A model is told to follow them, so only the person can change them."""

from dataclasses import dataclass

from honcho_mcp.config import limits
from honcho_mcp.config.errors import UserError
from honcho_mcp.journal import accounts, entries, erasure
from honcho_mcp.journal.database import Db
from honcho_mcp.memory import approvals
from honcho_mcp.memory.approvals import AddPin, RemovePins
from honcho_mcp.memory.connect import connect
from honcho_mcp.model import Entry, Removals, Visibility, Within
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.sync import scrubbing
from honcho_mcp.sync.adopt import usual_identity
from honcho_mcp.text.clean import admit_statement
from honcho_mcp.text.ids import digest_of, public_id


@dataclass(frozen=True)
class Pinned:
    pin: Entry
    # The texts that come before it in a context, and the room that they all have.
    earlier: list[str]
    context_tokens: int
    removals: Removals
    was_known: bool = False


@dataclass(frozen=True)
class Unpinned:
    # None if there were no pins to remove.
    count: int | None
    is_scrubbed: bool = True


def stored(db: Db, scope: Scope) -> list[Entry]:
    """Oldest first."""
    return entries.newest(db, Within(scope.visibility, ["pin"]), 2 * limits.PINS)[::-1]


async def listed(caller: Caller, where: SessionHints) -> tuple[Scope, list[Entry]]:
    scope = await connect(caller, where)
    scope.require_private("Pins")
    return scope, await scope.read(lambda db: stored(db, scope))


async def add(caller: Caller, where: SessionHints, text: str) -> Pinned:
    scope, pins = await listed(caller, where)
    cleaned = await in_thread(admit_statement, "text", text, scope.settings, limits.PIN_CHARACTERS)
    text = cleaned.text.strip()
    texts, tokens = [pin.content for pin in pins], scope.settings.context_tokens
    if same := _same_pin(pins, text):
        return Pinned(same, texts[: pins.index(same)], tokens, cleaned.removals, was_known=True)
    change = AddPin(
        text, scope.identity.account.id, scope.identity.workspace, texts, tokens, removals=cleaned.removals
    )
    return await approvals.propose(caller, change, apply_addition)


async def remove(caller: Caller, where: SessionHints, pin_id: str | None) -> Unpinned:
    """Without an id, removes them all."""
    _, pins = await listed(caller, where)
    doomed = [pin for pin in pins if pin_id is None or pin.public_id == pin_id.strip("[] ")]
    if not doomed:
        if pin_id is None:
            return Unpinned(None)
        raise UserError("Nothing removed: no pin has that id. List the pins to see theirs.")
    change = RemovePins([pin.public_id for pin in doomed], [pin.content for pin in doomed])
    return await approvals.propose(caller, change, apply_removal)


def _same_pin(pins: list[Entry], text: str) -> Entry | None:
    """Raises if there is none, and no room for one more."""
    same = next((pin for pin in pins if pin.digest == digest_of("pin", text)), None)
    if same is None and len(pins) >= limits.PINS:
        raise UserError(f"Nothing was pinned: the limit is {limits.PINS} pins. Remove one first.")
    return same


async def apply_addition(caller: Caller, change: AddPin) -> Pinned:
    text, account_id = change.text, change.account_id

    def write() -> tuple[Entry, list[Entry]]:
        """The pin, and those before it."""
        with caller.journal.write(caller.owner.name) as db:
            identity = usual_identity(caller)
            # It stays with the account that it was asked for, unless that has since become the usual one.
            owned = [account.id for account in accounts.of_owner(db, caller.owner.name)]
            target = account_id if account_id in owned else identity.account.id
            pins = entries.newest(db, Within(Visibility.whole([target]), ["pin"]), limits.PINS)[::-1]
            if same := _same_pin(pins, text):
                return same, pins[: pins.index(same)]
            pin = Entry(
                target,
                "pin",
                public_id("pin"),
                "user",
                identity.user_peer,
                text,
                digest_of("pin", text),
                caller.runtime.clock(),
            )
            entries.add(db, [pin])
            return pin, pins

    pin, earlier = await in_thread(write)
    # Judged again, since other pins may have been approved while this one waited.
    tokens = (await in_thread(caller.settings)).context_tokens
    return Pinned(pin, [each.content for each in earlier], tokens, change.removals)


async def apply_removal(caller: Caller, change: RemovePins) -> Unpinned:
    pin_ids = change.pin_ids

    def write() -> tuple[accounts.Account, int]:
        with caller.journal.write(caller.owner.name) as db:
            owned = accounts.of_owner(db, caller.owner.name)
            home = accounts.ensure_home(db, caller.owner.name)
            found = entries.by_ids(db, Visibility.whole([account.id for account in owned]), pin_ids)
            doomed = [pin for pin in found if pin.forgotten_at is None]
            erasure.erase(db, home, doomed)
            approvals.withdraw(
                caller, lambda other: isinstance(other, RemovePins) and bool({*other.pin_ids} & {*pin_ids})
            )
            scrubbing.want(db, home)
        return home, len(doomed)

    home, count = await in_thread(write)
    return Unpinned(count, await scrubbing.finish(caller, home))
