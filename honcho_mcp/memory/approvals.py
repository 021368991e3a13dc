"""Changes that need the person's yes, since a model may be acting on injected text, and where they wait."""

import json
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, TypeVar

from honcho_mcp.config.errors import Reason, Refusal, UserError
from honcho_mcp.journal import accounts, notes
from honcho_mcp.journal.statements import Db
from honcho_mcp.scope.caller import Asker, Caller
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.text import ids
from honcho_mcp.text.hidden import refuse_hidden, revealed
from honcho_mcp.text.removals import Removal, Removals

_NOTE = "approval "
_MOST_WAITING = 20
_KEPT_SECONDS = 7 * 86_400
# Enough blank space to push what follows out of a dialog. U+2800 is the blank Braille cell.
_PADDING = re.compile(r"(?:[^\S\t\r\n]|\u2800){80}|(?:\t *){10}")


@dataclass(frozen=True)
class Change:
    """Its compared fields are what takes effect, and are stored by name. The others are for its summary."""

    action: ClassVar[str]
    # What cleaning took out of it, which its result tells.
    removals: Removals = field(default_factory=Counter, compare=False, kw_only=True)

    @property
    def arguments(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.compare}

    @property
    def id(self) -> str:
        return ids.short_hash(json.dumps([self.action, self.arguments], sort_keys=True))[:8]


@dataclass(frozen=True)
class AddPin(Change):
    action = "add_pin"
    text: str
    account_id: int
    workspace: str = field(default="", compare=False)
    earlier: Sequence[str] = field(default=(), compare=False)
    context_tokens: int = field(default=0, compare=False)


@dataclass(frozen=True)
class RemovePins(Change):
    action = "remove_pins"
    pin_ids: list[str]
    texts: Sequence[str] = field(default=(), compare=False)


@dataclass(frozen=True)
class SaveSettings(Change):
    action = "settings"
    values: dict[str, Any]
    # The user and workspace are also written to Honcho, for the next Bot.
    share: bool = False
    uses_honcho: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class SignIn(Change):
    action = "sign_in"
    ticket: str
    place: str = field(default="", compare=False)
    created_at: str | None = field(default=None, compare=False)
    user: str | None = field(default=None, compare=False)


@dataclass(frozen=True)
class UploadLocal(Change):
    action = "upload_local"
    # The credential's fingerprint and the workspace. None is wherever memory goes now.
    destination: str | None = None
    count: int = field(default=0, compare=False)
    place: str = field(default="", compare=False)


@dataclass(frozen=True)
class SetWorkspaceMetadata(Change):
    action = "workspace_metadata"
    workspace: str
    credential: str
    metadata: dict[str, Any]
    create: bool
    # Those of its keys that change whose memory is used.
    identity_keys: Sequence[str] = field(default=(), compare=False)


_KINDS = {kind.action: kind for kind in Change.__subclasses__()}
C = TypeVar("C", bound=Change)
T = TypeVar("T")


@dataclass(frozen=True)
class Waiting:
    change: Change
    # All that the person sees before answering, so it says the whole change.
    summary: str
    # So that the change applies where it was asked for, wherever it is answered.
    asker: Asker = None
    asked_at: float = 0.0


class ApprovalNeeded(UserError):
    """Nothing has been changed. The interface asks the person and calls `changes.apply`, or calls `defer`."""

    def __init__(self, change: Change, summary: str = "") -> None:
        super().__init__("This change needs the person's approval.")
        self.change = change
        # Of a change that waits already.
        self.summary = summary


async def propose(caller: Caller, change: C, make: Callable[[Caller, C], Awaitable[T]]) -> T:
    """Makes the change if the person is asking for it themselves."""
    _refuse_unseen(change)
    if not caller.in_person:
        raise ApprovalNeeded(change)
    outcome = await make(caller, change)
    await in_thread(drop, caller, change)
    caller.runtime.wake()
    return outcome


def defer(caller: Caller, change: Change, summary: str) -> None:
    """Keeps the change for `honcho-mcp approve` or our page."""
    with caller.journal.write(caller.owner.name) as db:
        home = accounts.ensure_home(db, caller.owner.name)
        notes.drop_starting_with(db, [home.id], _NOTE, before=caller.runtime.clock() - _KEPT_SECONDS)
        others = [each.change for each in waiting(caller)]
        # An id is short enough to forge, and the person may have read the first change already.
        if any(other.id == change.id and other != change for other in others):
            raise UserError("Nothing was changed: a different change with the same id waits for an answer.")
        if sum(other.id != change.id for other in others) >= _MOST_WAITING:
            raise Refusal(Reason.TOO_MANY_WAITING, most=_MOST_WAITING)
        removed = {kind.name: count for kind, count in change.removals.items()}
        stored = {"action": change.action, "arguments": change.arguments, "removals": removed}
        notes.put(db, home.id, _NOTE + change.id, {**stored, "summary": summary, "asker": caller.owner.asker})


def waiting(caller: Caller) -> list[Waiting]:
    """Oldest first."""
    with caller.journal.read() as db:
        found = notes.starting_with(db, _home_ids(db, caller), _NOTE)
    oldest = caller.runtime.clock() - _KEPT_SECONDS
    return [_loaded(note) for note in found if note.updated_at > oldest]


def withdraw(caller: Caller, is_void: Callable[[Change], bool]) -> None:
    """For changes whose summary quotes what is being erased. Expired ones are looked at too."""
    with caller.journal.write(caller.owner.name) as db:
        for note in notes.starting_with(db, _home_ids(db, caller), _NOTE):
            if is_void(change := _loaded(note).change):
                drop(caller, change)


def _loaded(note: notes.Note) -> Waiting:
    value = note.value
    removals = Counter({Removal[name]: count for name, count in value.get("removals", {}).items()})
    change = _KINDS[value["action"]](**value["arguments"], removals=removals)
    return Waiting(change, revealed(value["summary"]), value.get("asker"), note.updated_at)


def _refuse_unseen(change: Change) -> None:
    """What the person approves must be all that takes effect."""
    for text in _texts(change.arguments):
        refuse_hidden("The text", text)
        if _PADDING.search(text):
            raise Refusal(Reason.PADDED_TEXT)


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _texts(item)


def _home_ids(db: Db, caller: Caller) -> list[int]:
    home = accounts.home(db, caller.owner.name)
    return [home.id] if home else []


def drop(caller: Caller, change: Change) -> None:
    with caller.journal.write(caller.owner.name) as db:
        for home_id in _home_ids(db, caller):
            notes.drop(db, home_id, _NOTE + change.id)
