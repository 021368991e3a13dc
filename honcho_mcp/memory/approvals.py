"""Changes that need the person's yes, since a model may be acting on injected text, and where they wait."""

import re
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, TypeVar

from honcho_mcp.config.errors import Reason, Refusal, UserError
from honcho_mcp.journal import accounts, approvals
from honcho_mcp.journal.approvals import ApprovalRow
from honcho_mcp.model import Removal, Removals
from honcho_mcp.scope import agents
from honcho_mcp.scope.caller import Asker, Caller
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.text import ids
from honcho_mcp.text.hidden import refuse_hidden, revealed

_MOST_WAITING = 20
_KEPT_SECONDS = 7 * 86_400
# Enough blank space to push what follows out of a dialog. U+2800 is the blank Braille cell.
_PADDING = re.compile(r"(?:[^\S\t\r\n]|\u2800){80}|(?:\t *){10}")


@dataclass(frozen=True)
class Change:
    """Its compared fields are what takes effect. The others are for its summary."""

    action: ClassVar[str]
    # What the journal calls the compared fields, in their order. Changing these needs a migration.
    stored_as: ClassVar[tuple[str, ...]]
    # What cleaning took out of it, which its result tells.
    removals: Removals = field(default_factory=Counter, compare=False, kw_only=True)
    # An agent's peer, or `ELSEWHERE`, where that is known.
    asked_by: str | None = field(default=None, compare=False, kw_only=True)

    @classmethod
    def field_names(cls) -> dict[str, str]:
        return dict(zip(cls.stored_as, (each.name for each in fields(cls) if each.compare), strict=True))

    @property
    def arguments(self) -> dict[str, Any]:
        return {key: getattr(self, name) for key, name in self.field_names().items()}

    @property
    def id(self) -> str:
        return approvals.id_of(self.action, self.arguments)


@dataclass(frozen=True)
class AddPin(Change):
    action = "add_pin"
    stored_as = ("text", "account_id")
    text: str
    account_id: int
    workspace: str = field(default="", compare=False)
    too_few_tokens: int | None = field(default=None, compare=False)


@dataclass(frozen=True)
class AddSharedPin(Change):
    """A pin that the change log told of."""

    action = approvals.SHARED_PIN
    stored_as = ("text", "account_id", "pin_id")
    text: str
    account_id: int
    pin_id: str


@dataclass(frozen=True)
class RemovePins(Change):
    action = "remove_pins"
    stored_as = ("pin_ids",)
    pin_ids: list[str]
    texts: Sequence[str] = field(default=(), compare=False)


@dataclass(frozen=True)
class SaveSettings(Change):
    action = "settings"
    stored_as = ("values", "share")
    values: dict[str, Any]
    # The user and workspace are also written to Honcho, for the next Bot.
    share: bool = False
    uses_honcho: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class SwitchProject(Change):
    """Not the whole list as a setting, which would undo what is turned off while this waits."""

    action = "switch_project"
    stored_as = ("key", "project", "on")
    key: str
    project: str
    on: bool


@dataclass(frozen=True)
class SignIn(Change):
    action = "sign_in"
    stored_as = ("ticket",)
    ticket: str
    place: str = field(default="", compare=False)
    created_at: str | None = field(default=None, compare=False)
    user: str | None = field(default=None, compare=False)


@dataclass(frozen=True)
class UploadLocal(Change):
    action = "upload_local"
    stored_as = ("destination",)
    # The credential's fingerprint and the workspace. None is wherever memory goes now.
    destination: str | None = None
    count: int = field(default=0, compare=False)
    place: str = field(default="", compare=False)


@dataclass(frozen=True)
class SetWorkspaceMetadata(Change):
    action = "workspace_metadata"
    stored_as = ("workspace", "credential", "metadata", "create")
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
    refuse_unseen(change)
    if not caller.in_person:
        raise ApprovalNeeded(change)
    outcome = await make(caller, change)
    await in_thread(drop, caller, change)
    caller.runtime.wake()
    return outcome


def defer(caller: Caller, change: Change, summary: str) -> None:
    """Keeps the change for `honcho-mcp approve` or our page."""
    owner = caller.owner
    by = change.asked_by or ids.name_id(agents.default_name(caller.settings().ai_peer, caller.client))
    with caller.journal.write(owner.name) as db:
        others = [each.change for each in waiting(caller)]
        # An id is short enough to forge, and the person may have read the first change already.
        if any(other.id == change.id and other != change for other in others):
            raise UserError("Nothing was changed: a different change with the same id waits for an answer.")
        if (
            sum(other.id != change.id and not isinstance(other, AddSharedPin) for other in others)
            >= _MOST_WAITING
        ):
            raise Refusal(Reason.TOO_MANY_WAITING, most=_MOST_WAITING)
        removed = {kind.name: count for kind, count in change.removals.items()}
        home, now = accounts.ensure_home(db, owner.name), caller.runtime.clock()
        row = ApprovalRow(change.id, change.action, summary, change.arguments, removed, owner.asker, now, by)
        approvals.save(db, home.id, row, keep_since=now - _KEPT_SECONDS)


def waiting(caller: Caller) -> list[Waiting]:
    """Oldest first."""
    with caller.journal.read() as db:
        found = approvals.every(db, caller.owner.name)
    oldest = caller.runtime.clock() - _KEPT_SECONDS
    return [_loaded(row) for row in found if row.asked_at > oldest or row.action == approvals.SHARED_PIN]


def withdraw(caller: Caller, is_void: Callable[[Change], bool]) -> None:
    """For changes whose summary quotes what is being erased. Expired ones are looked at too."""
    with caller.journal.write(caller.owner.name) as db:
        for row in approvals.every(db, caller.owner.name):
            if is_void(change := _loaded(row).change):
                drop(caller, change)


def _loaded(row: ApprovalRow) -> Waiting:
    kind = _KINDS[row.action]
    given = {kind.field_names()[key]: value for key, value in row.arguments.items()}
    removals = Counter({Removal[name]: count for name, count in row.removals.items()})
    change = kind(**given, removals=removals, asked_by=row.asked_by)
    return Waiting(change, revealed(row.summary), row.asker, row.asked_at)


def refuse_unseen(change: Change) -> None:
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


def drop(caller: Caller, change: Change) -> None:
    with caller.journal.write(caller.owner.name) as db:
        approvals.drop(db, caller.owner.name, change.id)
