"""Standing instructions. A model is told to follow them, so only the person can change them."""

from honcho_mcp.config import limits
from honcho_mcp.config.errors import UserError
from honcho_mcp.config.settings import Settings
from honcho_mcp.journal import accounts, entries, erasure
from honcho_mcp.journal.statements import Db
from honcho_mcp.memory import approvals
from honcho_mcp.memory.approvals import Change
from honcho_mcp.memory.connect import connect
from honcho_mcp.model import Entry, Visibility, Within
from honcho_mcp.results import context, entry_lines, lines
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.sync import scrubbing
from honcho_mcp.sync.adopt import usual_identity
from honcho_mcp.text.clean import admit_statement
from honcho_mcp.text.hidden import revealed
from honcho_mcp.text.ids import digest_of, public_id


def stored(db: Db, scope: Scope) -> list[Entry]:
    """Oldest first."""
    return entries.newest(db, Within(scope.visibility, ["pin"]), 2 * limits.PINS)[::-1]


async def listed(caller: Caller, where: SessionHints) -> tuple[Scope, list[Entry]]:
    scope = await connect(caller, where)
    scope.require_private("Pins")
    return scope, await scope.read(lambda db: stored(db, scope))


async def add(caller: Caller, where: SessionHints, text: str) -> str:
    scope, pins = await listed(caller, where)
    cleaned = await in_thread(admit_statement, "text", text, scope.settings, limits.PIN_CHARACTERS)
    text = cleaned.text.strip()
    removed = lines.with_removals("", cleaned.removals)
    if twin := _twin(pins, text):
        caution = _caution(pins[: pins.index(twin)], text, scope.settings)
        return _sentences(f"Already pinned as [{twin.public_id}].", caution, removed)
    caution = _caution(pins, text, scope.settings)
    summary = f"Pin for every conversation in workspace {scope.identity.workspace}: {lines.flat(text)}"
    arguments = {"text": text, "account_id": scope.identity.account.id}
    # The caution comes first, since the pin's own text runs to the end.
    change = Change("add_pin", _sentences(caution, summary), arguments, removed=removed)
    return await approvals.propose(caller, change, caution=caution)


def _caution(earlier: list[Entry], text: str, settings: Settings) -> str:
    if context.has_room_for([*(pin.content for pin in earlier), text], settings.context_tokens):
        return ""
    return (
        f"This pin does not fit in a context of {settings.context_tokens:,} tokens, which takes the oldest "
        "pins first, so it may never reach a model. Remove or shorten pins, or raise contextTokens."
    )


def _sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


async def remove(caller: Caller, where: SessionHints, pin_id: str | None) -> str:
    """Without an id, removes them all."""
    _, pins = await listed(caller, where)
    doomed = [pin for pin in pins if pin_id is None or pin.public_id == pin_id.strip("[] ")]
    if not doomed:
        if pin_id is None:
            return "There are no pins."
        raise UserError("Nothing removed: no pin has that id. List the pins to see theirs.")
    summary = f"Remove {lines.counted(len(doomed), 'pin')}: " + " | ".join(
        lines.flat(pin.content) for pin in doomed
    )
    return await approvals.propose(
        caller, Change("remove_pins", summary, {"pin_ids": [pin.public_id for pin in doomed]})
    )


def _twin(pins: list[Entry], text: str) -> Entry | None:
    """Raises if there is none, and no room for one more."""
    twin = next((pin for pin in pins if pin.digest == digest_of("pin", text)), None)
    if twin is None and len(pins) >= limits.PINS:
        raise UserError(f"Nothing was pinned: the limit is {limits.PINS} pins. Remove one first.")
    return twin


async def apply_addition(caller: Caller, text: str, account_id: int) -> str:
    def write() -> tuple[Entry, list[Entry]]:
        """The pin, and those before it."""
        with caller.journal.write(caller.owner.name) as db:
            identity = usual_identity(caller)
            # It stays with the account that it was asked for, unless that has since become the usual one.
            owned = [account.id for account in accounts.of_owner(db, caller.owner.name)]
            target = account_id if account_id in owned else identity.account.id
            pins = entries.newest(db, Within(Visibility.whole([target]), ["pin"]), limits.PINS)[::-1]
            if twin := _twin(pins, text):
                return twin, pins[: pins.index(twin)]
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
    caution = _caution(earlier, text, await in_thread(caller.settings))
    return _sentences(f"Pinned as [{pin.public_id}].", caution)


async def apply_removal(caller: Caller, pin_ids: list[str]) -> str:
    def write() -> tuple[accounts.Account, int]:
        with caller.journal.write(caller.owner.name) as db:
            owned = accounts.of_owner(db, caller.owner.name)
            home = accounts.ensure_home(db, caller.owner.name)
            found = entries.by_ids(db, Visibility.whole([account.id for account in owned]), pin_ids)
            doomed = [pin for pin in found if pin.forgotten_at is None]
            erasure.erase(db, home, doomed)
            approvals.withdraw(
                caller, lambda change: bool({*change.arguments.get("pin_ids", ())} & {*pin_ids})
            )
            scrubbing.want(db, home)
        return home, len(doomed)

    home, count = await in_thread(write)
    return f"Removed {lines.counted(count, 'pin')}." + await scrubbing.finish(caller, home)


def describe(scope: Scope, pins: list[Entry]) -> str:
    listing = "\n".join(entry_lines.line(scope, pin, width=limits.PIN_CHARACTERS) for pin in pins)
    return revealed(listing) or "There are no pins."
