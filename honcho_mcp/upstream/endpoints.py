"""Each request that we make of Honcho, and the reply that it must get.

Unknown fields are ignored, so that newer servers fit. Our models stand in for the SDK's where those refuse
a new conclusion level or peer setting, or accept any object.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Generic, TypeVar

from honcho import api_types
from honcho.http import routes
from pydantic import BaseModel, TypeAdapter, ValidationError

from honcho_mcp.upstream.errors import HonchoFailure

T = TypeVar("T")
Json = dict[str, Any]
HonchoMessage = api_types.MessageResponse
PeerContext = api_types.PeerContextResponse


@dataclass(frozen=True)
class Endpoint(Generic[T]):
    method: str
    # Takes the workspace and any other ids.
    path: Callable[..., str]
    reply: type[T]
    # The first release that has it.
    since: str | None = None

    @cached_property
    def _adapter(self) -> TypeAdapter[T]:
        return TypeAdapter(self.reply)

    def parse(self, reply: object) -> T:
        """A proxy's or a captive portal's 200 must not pass for Honcho's answer."""
        try:
            return self._adapter.validate_python(reply)
        except ValidationError:
            raise HonchoFailure("broken", may_have_landed=True) from None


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
    level: str | None = None

    @property
    def is_of_its_session(self) -> bool:
        """Honcho draws other levels from all sessions, and then labels them with the one last used."""
        return self.level == "explicit"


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


WORKSPACES = Endpoint("POST", lambda _workspace: routes.workspaces_list(), ReplyPage[Resource])
CREATE_WORKSPACE = Endpoint("POST", lambda _workspace: routes.workspaces(), Resource)
UPDATE_WORKSPACE = Endpoint("PUT", routes.workspace, Resource)
DELETE_WORKSPACE = Endpoint("DELETE", routes.workspace, object)
SEARCH_WORKSPACE = Endpoint("POST", routes.workspace_search, list[HonchoMessage])
ASK_WORKSPACE = Endpoint("POST", routes.workspace_chat, ChatReply, "3.1")
QUEUE = Endpoint("GET", routes.workspace_queue_status, api_types.QueueStatusResponse)
DREAM = Endpoint("POST", routes.workspace_schedule_dream, object)

PEERS = Endpoint("POST", routes.peers_list, ReplyPage[Resource])
CREATE_PEER = Endpoint("POST", routes.peers, Resource)
UPDATE_PEER = Endpoint("PUT", routes.peer, Resource)
SESSIONS_OF_PEER = Endpoint("POST", routes.peer_sessions_list, ReplyPage[Resource])
SEARCH_PEER = Endpoint("POST", routes.peer_search, list[HonchoMessage])
ASK_PEER = Endpoint("POST", routes.peer_chat, ChatReply)
CARD = Endpoint("GET", routes.peer_card, PeerCard)
SET_CARD = Endpoint("PUT", routes.peer_card, PeerCard)
PEER_CONTEXT = Endpoint("GET", routes.peer_context, api_types.PeerContextResponse)
REPRESENTATION = Endpoint("POST", routes.peer_representation, api_types.RepresentationResponse)

SESSIONS = Endpoint("POST", routes.sessions_list, ReplyPage[Resource])
CREATE_SESSION = Endpoint("POST", routes.sessions, Resource)
DELETE_SESSION = Endpoint("DELETE", routes.session, object)
SEARCH_SESSION = Endpoint("POST", routes.session_search, list[HonchoMessage])
SESSION_CONTEXT = Endpoint("GET", routes.session_context, api_types.SessionContextResponse)
SUMMARIES = Endpoint("GET", routes.session_summaries, api_types.SessionSummariesResponse)
MEMBERS = Endpoint("GET", routes.session_peers, ReplyPage[Resource])
MEMBER_FLAGS = Endpoint("GET", routes.session_peer_config, dict[str, object])
SET_MEMBER_FLAGS = Endpoint("PUT", routes.session_peer_config, object)
REMOVE_MEMBERS = Endpoint("DELETE", routes.session_peers, Resource)

MESSAGES = Endpoint("POST", routes.messages_list, ReplyPage[HonchoMessage])
MESSAGE = Endpoint("GET", routes.message, HonchoMessage)
UPDATE_MESSAGE = Endpoint("PUT", routes.message, HonchoMessage)
CREATE_MESSAGES = Endpoint("POST", routes.messages, list[HonchoMessage])

CONCLUSIONS = Endpoint("POST", routes.conclusions_list, ReplyPage[Conclusion])
CREATE_CONCLUSIONS = Endpoint("POST", routes.conclusions, list[Conclusion])
DELETE_CONCLUSION = Endpoint("DELETE", routes.conclusion, object)
SEARCH_CONCLUSIONS = Endpoint("POST", routes.conclusions_query, list[Conclusion])

SCOPES = Endpoint("POST", routes.scopes_list, ReplyPage[Resource], "3.1")
CREATE_SCOPE = Endpoint("POST", routes.scopes, Resource, "3.1")
SCOPE_STATUS = Endpoint("GET", routes.scope_status, ScopeStatus, "3.1")
SCOPE_SESSIONS = Endpoint("POST", routes.scope_sessions_list, ReplyPage[Resource], "3.1")
ADD_TO_SCOPE = Endpoint("POST", routes.scope_sessions, object, "3.1")
REMOVE_FROM_SCOPE = Endpoint("DELETE", routes.scope_session, object, "3.1")
