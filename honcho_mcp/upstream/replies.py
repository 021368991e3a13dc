"""What we read of Honcho's replies. Other fields are ignored, so that newer servers fit.

The SDK's models will not do: they refuse a new conclusion level or peer setting, and rewrite `created_at`.
"""

from datetime import datetime
from typing import Annotated, Any, Generic, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

Json = dict[str, Any]
T = TypeVar("T")
_Object = Annotated[Json, BeforeValidator(lambda value: value or {}), Field(default_factory=dict)]


class _Reply(BaseModel):
    # A hook needs few of these.
    model_config = ConfigDict(defer_build=True)


class ReplyPage(_Reply, Generic[T]):
    items: list[T]
    total: int
    page: int
    pages: int


class Resource(_Reply):
    """A workspace, a peer, a session or a scope."""

    id: str
    # As Honcho wrote it, since the journal knows a workspace by this text.
    created_at: str
    metadata: _Object
    configuration: _Object


class HonchoMessage(_Reply):
    id: str
    content: str
    peer_id: str
    session_id: str
    created_at: datetime
    metadata: _Object


class Conclusion(_Reply):
    id: str
    content: str
    observer_id: str
    observed_id: str
    created_at: datetime
    session_id: str | None = None


class Passage(_Reply):
    """A summary, or a conclusion that an answer rests on."""

    content: str


class SessionContext(_Reply):
    messages: list[HonchoMessage]
    summary: Passage | None = None
    peer_representation: str | None = None
    peer_card: list[str] | None = None


class PeerContext(_Reply):
    peer_id: str
    representation: str | None = None
    peer_card: list[str] | None = None


class PeerCard(_Reply):
    peer_card: list[str] | None


class PeerRepresentation(_Reply):
    representation: str | None


class SessionSummaries(_Reply):
    id: str
    short_summary: Passage | None = None
    long_summary: Passage | None = None


class ChatEvidence(_Reply):
    conclusions: list[Passage] | None = None


class ChatReply(_Reply):
    content: str | None
    evidence: ChatEvidence | None = None


class QueueStatus(_Reply):
    pending_work_units: int
    in_progress_work_units: int = 0
    sessions: dict[str, Json] | None = None


class Backfill(_Reply):
    state: str


class ScopeStatus(_Reply):
    backfill_status: dict[str, Backfill]
