"""The shapes of Honcho's replies. Unknown fields are ignored, so that newer servers fit.

Ours stand in for the SDK's where those refuse a new conclusion level or peer setting, or accept any object.
"""

from datetime import datetime
from typing import Any, Generic, TypeVar

from honcho.api_types import MessageResponse
from pydantic import BaseModel

Json = dict[str, Any]
T = TypeVar("T")
HonchoMessage = MessageResponse


class ReplyPage(BaseModel, Generic[T]):
    items: list[T]
    total: int
    page: int
    pages: int


class Resource(BaseModel):
    """A workspace, a peer, a session or a scope."""

    id: str
    # As Honcho wrote it, since the journal knows a workspace by this text.
    created_at: str
    metadata: Json = {}
    configuration: Json = {}


class Conclusion(BaseModel):
    id: str
    content: str
    observer_id: str
    observed_id: str
    created_at: datetime
    session_id: str | None = None


class PeerCard(BaseModel):
    peer_card: list[str] | None


class Premise(BaseModel):
    content: str


class ChatEvidence(BaseModel):
    conclusions: list[Premise] | None = None


class ChatReply(BaseModel):
    content: str | None
    evidence: ChatEvidence | None = None


class Backfill(BaseModel):
    state: str


class ScopeStatus(BaseModel):
    backfill_status: dict[str, Backfill]
