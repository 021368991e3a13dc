"""What history readers yield and an import takes in. A time without a zone is in the user's zone."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum, auto
from typing import Any, Literal, NamedTuple

from honcho_mcp.config.errors import UserError
from honcho_mcp.model import Kind, Role
from honcho_mcp.text.ids import PUBLIC_ID, is_valid


class LeftOut(StrEnum):
    """Why a record that was understood is not imported."""

    ALREADY_KNOWN = auto()
    FORGOTTEN = auto()
    MEMORY_OFF = auto()
    OFF_RECORD = auto()
    ASKED_TO_FORGET = auto()
    EXCLUDED = auto()
    DO_NOT_REMEMBER = auto()
    AUTOMATED = auto()
    COPIED = auto()
    UNDONE = auto()
    SUBAGENT = auto()
    SCAFFOLDING = auto()
    CLEANED_AWAY = auto()
    TOOL_USE = auto()
    NO_WORDS = auto()
    REPEATED = auto()
    DERIVED = auto()
    BOOKKEEPING = auto()


class Unknown(NamedTuple):
    """A record of a type that its reader does not know."""

    type: str


Fate = LeftOut | Unknown


@dataclass(frozen=True, slots=True)
class Said:
    role: Role
    text: str
    at: datetime
    source_id: str
    # Where a person would look for it, such as "line 12".
    position: str
    # Set if it identifies the message in every fork of its conversation.
    shared_key: str | None = None
    # The person said it while the assistant was at work on an earlier prompt.
    is_mid_turn: bool = False
    # The assistant said it to a prompt that no person typed.
    is_unprompted: bool = False
    # Set by a reader on what it will only count.
    left_out: LeftOut | None = None


@dataclass
class Conversation:
    """What a person and another program's assistant said, in order."""

    host: str
    id: str
    file: str
    messages: list[Said]
    # The directories that it worked in. The first is its project.
    folders: list[str] = field(default_factory=list)
    branch: str | None = None
    title: str | None = None
    # It may be matched against, but not kept.
    has_secret_title: bool = False


@dataclass(frozen=True)
class Memories:
    """What another program's assistant noted about the person, as prose or a list."""

    host: str
    file: str
    position: str
    text: str
    at: datetime
    # Set if it is about someone or something else, whom its statements may not name.
    subject: str | None = None


@dataclass(slots=True)
class Line:
    """A line of our own JSON Lines."""

    file: str
    position: str
    kind: Kind
    role: Role
    content: str
    created_at: datetime | None
    metadata: dict[str, Any] | None = None
    id: str | None = None
    source_id: str | None = None
    session: str | None = None
    peer: str | None = None
    agent: str | None = None
    # What `agent` was renamed to, in order.
    agent_names: tuple[str, ...] = ()
    reply_to: str | None = None
    thread: str | None = None
    session_kind: str | None = None
    group: str | None = None
    # An export has the group's id in `group`, and its exact name here.
    group_name: str | None = None
    conversation_id: str | None = None
    project: str | None = None
    # The project that a fact is labelled with. "" is none, and None leaves it to `project`.
    project_key: str | None = None
    workspace: str | None = None
    # Of what its journal copied from Honcho: a hash that stands for that store.
    pulled_from: str | None = None
    honcho_id: str | None = None
    chat: str | None = None
    core: bool = False
    # To be kept from Honcho.
    local: bool = False
    # Its role is `user`, but it is by someone whom the user talked with.
    is_second_user: bool = False

    @property
    def is_exported(self) -> bool:
        if self.pulled_from and self.id and is_valid(self.id) and not PUBLIC_ID.fullmatch(self.id):
            return True
        return bool(self.id and PUBLIC_ID.fullmatch(self.id) and self.id[0] == self.kind[0])


@dataclass(frozen=True, slots=True)
class Tombstone:
    """A line that says what was forgotten, by its id alone."""

    file: str
    position: str
    of: Literal["message", "fact", "pin", "session"]
    id: str
    forgotten_at: datetime
    honcho_id: str | None = None
    # As in `Line`.
    project: str | None = None
    workspace: str | None = None
    local: bool = False


@dataclass(frozen=True)
class Damage:
    """Something that could not be read. `problem` never quotes what was said."""

    file: str
    position: str
    problem: str | UserError
    records: int = 1


@dataclass(frozen=True)
class RecordCounts:
    """The records that a reader does not pass on. With the other items, it accounts for all that was read."""

    file: str
    counts: Counter[Fate]


Item = Conversation | Memories | Line | Tombstone | Damage | RecordCounts
