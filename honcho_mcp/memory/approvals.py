"""Changes that need the person's yes, since a model may be acting on injected text."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from importlib import import_module
from typing import Any

from honcho_mcp.config.errors import UserError
from honcho_mcp.journal import accounts, notes
from honcho_mcp.journal.statements import Db
from honcho_mcp.memory.changes import ACTIONS, CLEAN_UPS
from honcho_mcp.scope.caller import Asker, Caller
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.text import ids
from honcho_mcp.text.hidden import refuse_hidden, revealed

_NOTE = "approval "
_MOST_WAITING = 20
_KEPT_SECONDS = 7 * 86_400
# Enough blank space to push what follows out of a dialog. U+2800 is the blank Braille cell.
_PADDING = re.compile(r"(?:[^\S\t\r\n]|\u2800){80}|(?:\t *){10}")


@dataclass(frozen=True)
class Change:
    # A key of `changes.ACTIONS`.
    action: str
    # All that the person sees before answering, so it says the whole change.
    summary: str
    # JSON: the action's keyword arguments.
    arguments: dict[str, Any] = field(default_factory=dict)
    # Set by `defer`, so that the change applies where it was asked for, wherever it is answered.
    asker: Asker = None
    # What cleaning took out of it, as sentences that end its result.
    removed: str = ""

    def __post_init__(self) -> None:
        # A summary also quotes what is stored already, or what a server has said.
        object.__setattr__(self, "summary", revealed(self.summary))

    @property
    def id(self) -> str:
        return ids.short_hash(_effect(self))[:8]


@dataclass(frozen=True)
class Waiting:
    change: Change
    asked_at: float


class ApprovalNeeded(UserError):
    """Nothing has been changed. The interface asks the person and calls `apply`, or calls `defer`."""

    def __init__(self, change: Change, caution: str = "") -> None:
        super().__init__("This change needs the person's approval.")
        self.change = change
        # For the model, while the change waits.
        self.caution = caution


async def propose(caller: Caller, change: Change, *, caution: str = "") -> str:
    """Makes the change if the person is asking for it themselves."""
    _refuse_unseen(change)
    if not caller.in_person:
        raise ApprovalNeeded(change, f"{caution} {change.removed}".strip())
    return await apply(caller, change)


async def apply(caller: Caller, change: Change) -> str:
    """Only after the person's yes. Returns what was done."""
    _refuse_unseen(change)
    outcome: str = await _named(ACTIONS[change.action])(replace(caller, in_person=True), **change.arguments)
    await in_thread(_drop, caller, change.id)
    caller.runtime.wake()
    return f"{outcome} {change.removed}".rstrip()


async def decline(caller: Caller, change: Change) -> None:
    await in_thread(_drop, caller, change.id)
    if change.action in CLEAN_UPS:
        await _named(CLEAN_UPS[change.action])(caller)


def defer(caller: Caller, change: Change) -> None:
    """Keeps the change for `honcho-mcp approve` or our page."""
    with caller.journal.write(caller.owner.name) as db:
        home = accounts.ensure_home(db, caller.owner.name)
        notes.drop_starting_with(db, [home.id], _NOTE, before=caller.runtime.clock() - _KEPT_SECONDS)
        others = [each.change for each in waiting(caller)]
        # An id is short enough to forge, and the person may have read the first change already.
        if any(other.id == change.id and _effect(other) != _effect(change) for other in others):
            raise UserError("Nothing was changed: a different change with the same id waits for an answer.")
        if sum(other.id != change.id for other in others) >= _MOST_WAITING:
            raise UserError(
                f"Nothing was changed: {_MOST_WAITING} changes already wait for the person's answer."
            )
        notes.put(db, home.id, _NOTE + change.id, asdict(replace(change, asker=caller.owner.asker)))


def waiting(caller: Caller) -> list[Waiting]:
    """Oldest first."""
    with caller.journal.read() as db:
        found = notes.starting_with(db, _home_ids(db, caller), _NOTE)
    oldest = caller.runtime.clock() - _KEPT_SECONDS
    return [Waiting(Change(**note.value), note.updated_at) for note in found if note.updated_at > oldest]


def withdraw(caller: Caller, is_void: Callable[[Change], bool]) -> None:
    """For changes whose summary quotes what is being erased. Expired ones are looked at too."""
    with caller.journal.write(caller.owner.name) as db:
        for note in notes.starting_with(db, _home_ids(db, caller), _NOTE):
            if is_void(change := Change(**note.value)):
                _drop(caller, change.id)


async def decide(caller: Caller, change_id: str, *, approve: bool) -> str:
    """The person's answer to a change that waits."""
    found = [each.change for each in await in_thread(waiting, caller) if each.change.id == change_id]
    if not found:
        raise UserError("No such change is waiting. It may have been answered already, or have expired.")
    caller = await in_thread(caller.as_asker, found[0].asker)
    if approve:
        return await apply(caller, found[0])
    await decline(caller, found[0])
    return "Declined. Nothing was changed."


def _effect(change: Change) -> str:
    return json.dumps([change.action, change.arguments], sort_keys=True)


def _refuse_unseen(change: Change) -> None:
    """What the person approves must be all that takes effect."""
    for text in _texts(change.arguments):
        refuse_hidden("The text", text)
        if _PADDING.search(text):
            raise UserError(
                "The text holds a long run of blank space, which could put the rest out of the person's "
                "sight, so nothing was changed. Leave it out."
            )


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _texts(item)


def _named(target: str) -> Any:
    module, function = target.split(":")
    return getattr(import_module(f"honcho_mcp.memory.{module}"), function)


def _home_ids(db: Db, caller: Caller) -> list[int]:
    home = accounts.home(db, caller.owner.name)
    return [home.id] if home else []


def _drop(caller: Caller, change_id: str) -> None:
    with caller.journal.write(caller.owner.name) as db:
        for home_id in _home_ids(db, caller):
            notes.drop(db, home_id, _NOTE + change_id)
