"""The shapes that cross the journal's border."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Literal

# A line of the user's card and a session's summary are Honcho's work, and no search covers them.
Kind = Literal["message", "fact", "pin", "card", "summary"]
Role = Literal["user", "agent", "guest"]

# How each line starts of the message in which hooks record a turn's tool use.
TOOL_LINE = "[tool] "
# In the metadata of a fact or a pin: the agent's peer, or one of these two, which no peer can be.
SAVED_BY = "saved_by"
IN_PERSON, ELSEWHERE = "in person", "another machine"


@dataclass
class Entry:
    """A message, a fact or a pin. The fields follow the columns of `entries`, in order."""

    account_id: int
    kind: Kind
    public_id: str
    role: Role
    # Who said it; for a fact, whom it is about.
    peer: str
    content: str
    digest: str
    created_at: float
    session: str | None = None
    # The conversation, which may run through several sessions since those carry a date.
    thread: str | None = None
    # The agent that reported it.
    agent: str | None = None
    source_id: str | None = None
    reply_to: int | None = None
    metadata: dict[str, Any] | None = None
    remote_id: str | None = None
    # Set on a tombstone, whose content is empty.
    forgotten_at: float | None = None
    id: int = 0
    # The mark of the chat that it is from, where that is known. Several chats can share a session.
    chat: str | None = None
    # Of a fact: whether every chat is given it, and the project that it was saved in.
    core: bool = False
    project: str | None = None
    # One that was copied from Honcho is never sent there.
    origin: Literal["here", "honcho"] = "here"


@dataclass(frozen=True, eq=False)
class Group:
    """A group chat: its exact name and, if its host gives one, its conversation id."""

    # The name as ids spell it, which several names can share.
    slug: str
    # Trimmed, case-folded and NFC. None when only a session's id says which group it is.
    name: str | None = None
    conversation: str | None = None

    @property
    def _key(self) -> tuple[str | None, ...]:
        return (self.name, self.conversation) if self.name else (self.slug,)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Group) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)


@dataclass(frozen=True)
class Visibility:
    """What one caller may read. Every read of entries takes one, so no use case filters for privacy."""

    account_ids: Sequence[int]
    # In a confined group, its own sessions. None means every session, and entries that have none.
    sessions: Sequence[str] | None
    # The agent whose own view of a person is included. None means every agent's.
    observer: str | None
    # Honcho may still return what these sessions held.
    forgotten: frozenset[str] = frozenset()

    @classmethod
    def whole(cls, account_ids: Sequence[int]) -> "Visibility":
        """For bookkeeping, such as delivery and merging, and for the owner's import and export."""
        return cls(account_ids, None, None)

    @property
    def is_confined(self) -> bool:
        return self.sessions is not None

    def includes(self, session: str | None) -> bool:
        return self.sessions is None or session in self.sessions

    def admits(self, entry: Entry) -> bool:
        is_anothers_view = entry.kind == "fact" and self.observer and entry.agent not in (None, self.observer)
        return (
            entry.account_id in self.account_ids
            and self.includes(entry.session)
            and entry.session not in self.forgotten
            and entry.forgotten_at is None
            and not is_anothers_view
        )


@dataclass(frozen=True)
class Within:
    """A part of what is visible. Asking for a session outside it gives nothing."""

    visibility: Visibility
    kinds: Sequence[Kind] = ("message", "fact")
    # None means all that are visible.
    sessions: Sequence[str] | None = None
    # From `after`, up to but not including `before`.
    after: float | None = None
    before: float | None = None
    # One chat's mark.
    chat: str | None = None
    # Only `journal/entries.py` narrows by this: a search merely checks it.
    core: bool | None = None
    role: Role | None = None

    def __post_init__(self) -> None:
        asked = self.sessions
        allowed = self.visibility.sessions if asked is None else list(filter(self.visibility.includes, asked))
        object.__setattr__(self, "sessions", allowed)

    @property
    def account_ids(self) -> Sequence[int]:
        return self.visibility.account_ids

    def admits(self, entry: Entry) -> bool:
        return (
            self.visibility.admits(entry)
            and entry.kind in self.kinds
            and (self.sessions is None or entry.session in self.sessions)
            and (self.after is None or entry.created_at >= self.after)
            and (self.before is None or entry.created_at < self.before)
            and self.role in (None, entry.role)
            and self.chat in (None, entry.chat)
            and self.core in (None, entry.core)
        )


class Removal(Enum):
    """What cleaning took out of a text."""

    SECRET = auto()
    PRIVATE_BLOCK = auto()
    UNCLOSED_PRIVATE = auto()
    SCAFFOLDING = auto()
    RECALLED = auto()
    DATA_URL = auto()


Removals = Counter[Removal]


@dataclass(frozen=True)
class Written:
    """Honcho's answer to a write, and what cleaning took out of what was written."""

    reply: str | dict[str, Any]
    removals: Removals
