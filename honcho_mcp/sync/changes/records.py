"""The log's records, and how one is queued. They hold ids, and never forgotten text.

Some ids are hashes of an entry's text, among other things. docs/sync-protocol.md says what that reveals.
"""

from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Literal

from honcho_mcp.journal.accounts import Account
from honcho_mcp.journal.database import Db
from honcho_mcp.model import Kind
from honcho_mcp.sync import queueing


@dataclass(frozen=True)
class LogRecord:
    """Applying one twice does no harm. Fields whose names end in `id` or `session` must hold Honcho ids."""

    # Its name in the log. A reader skips those that it does not know.
    type: ClassVar[str]


@dataclass(frozen=True)
class Gone:
    kind: Kind
    # Its public id and, where that differs, Honcho's.
    id: str
    honcho_id: str | None = None
    session: str | None = None


@dataclass(frozen=True)
class Forgot(LogRecord):
    """Messages and facts were forgotten or replaced, or pins removed."""

    type = "forgot"
    entries: list[Gone]
    at: float


@dataclass(frozen=True)
class MachineKey(LogRecord):
    """The public key of a machine that saves facts."""

    type = "key"
    key: str


@dataclass(frozen=True)
class Deleted(LogRecord):
    """A fact is deleted whose own id is unknown. Each seal is a hash that only one machine can test."""

    type = "deleted"
    # A public key that is used once.
    key: str
    seals: list[str]
    at: float
    session: str | None = None


@dataclass(frozen=True)
class ForgotSession(LogRecord):
    type = "forgot_session"
    session: str
    # What was said in it later is kept, in the session that follows it.
    at: float
    # It was deleted in Honcho long before this record, and may have been made anew since.
    is_purged: bool = False


@dataclass(frozen=True)
class FactLabels(LogRecord):
    """All that a conclusion cannot carry. Written when the fact lands, and whenever this changes."""

    type = "fact"
    id: str
    honcho_id: str
    at: float
    core: bool = False
    # The name of its project's folder.
    project: str | None = None
    message_id: str | None = None
    chat: str | None = None


@dataclass(frozen=True)
class PinAdded(LogRecord):
    """Its text is taken out of the log when the pin is removed."""

    type = "pinned"
    id: str
    text: str


@dataclass(frozen=True)
class Audience(LogRecord):
    """The exact group of a session, whose id gives only a slug."""

    type = "audience"
    session: str
    name: str
    conversation_id: str | None = None
    # The owner has said so, perhaps in place of an earlier answer.
    is_assigned: bool = False


@dataclass(frozen=True)
class Renamed(LogRecord):
    type = "renamed"
    peer_id: str
    name_id: str


Stage = Literal["claimed", "switched", "ended"]


@dataclass(frozen=True)
class Rebuild(LogRecord):
    """A step of a session's rebuild. Its holder repeats the claim to show that it is alive."""

    type = "rebuild"
    session: str
    # Also the id of the copy, if one is needed.
    claim_id: str
    stage: Stage
    # The session's latest claim, or else its name. Of two claims that follow the same one, the first holds.
    after_id: str | None = None


@dataclass(frozen=True)
class Checked(LogRecord):
    """A session needed no rebuild, as when a forgotten message never arrived. Readers look for themselves."""

    type = "checked"
    session: str


def publish(db: Db, account: Account, record: LogRecord, *, entry_id: int | None = None) -> None:
    """Queues the record, unless the account is kept from Honcho. Erasing `entry_id` drops it unsent."""
    if account.is_for_honcho:
        queueing.add_job(db, account.id, queueing.CHANGES_LANE, "change", entry_id, **fields_of(record))


def fields_of(record: LogRecord) -> dict[str, Any]:
    return {"type": record.type, **asdict(record)}
