"""The api tools that write: first those that only add, then those that change or delete."""

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator, Field, ValidateAs

from honcho_mcp.tools.api.arguments import LIST_LENGTH, OBSERVED, Ids, JsonObject, Target
from honcho_mcp.tools.api.tool import api_tool
from honcho_mcp.tools.arguments import Arguments, Json, Name, Text

if TYPE_CHECKING:
    from honcho_mcp.memory.api.writes import Writes


class MemberArgument(Arguments):
    peer_id: Name
    observe_me: bool | None = None
    observe_others: bool | None = None


class MessageArgument(Arguments):
    peer_id: Name = Field(description="The author")
    content: Text
    metadata: JsonObject | None = None


class ConfigurationArgument(Arguments):
    observeMe: bool = Field(True, description="Whether Honcho reasons about this peer. Default true")


def _as_member(peer: Any) -> Any:
    return {"peer_id": peer} if isinstance(peer, str) else peer


# Each is checked as its model, and goes on as plain data.
Member = Annotated[Json, ValidateAs(MemberArgument, Arguments.given), BeforeValidator(_as_member)]
Message = Annotated[Json, ValidateAs(MessageArgument, Arguments.given)]
Configuration = Annotated[Json, ValidateAs(ConfigurationArgument, Arguments.given)]

Members = Annotated[list[Member], LIST_LENGTH]
Messages = Annotated[list[Message], LIST_LENGTH]
RequiredTarget = Annotated[Name, OBSERVED]
Scopes = Annotated[list[str] | None, LIST_LENGTH, Field(description="Scopes to put it in")]
Conclusions = Annotated[list[str], LIST_LENGTH, Field(description="One self-contained sentence each")]
Card = Annotated[list[str], Field(description="One fact a line", min_length=0, max_length=100)]


@api_tool("adds")
async def create_workspace(writes: "Writes", metadata: JsonObject | None = None) -> object:
    """Creates the workspace `workspace_id`, or returns it unchanged."""
    return await writes.create_workspace(metadata)


@api_tool("adds")
async def create_session(writes: "Writes", session_id: Name, scopes: Scopes = None) -> object:
    """Creates a session unless it exists."""
    return await writes.create_session(session_id, scopes)


@api_tool("adds", is_idempotent=False, is_slow=True)
async def clone_session(writes: "Writes", session_id: Name, message_id: Name | None = None) -> object:
    """Copies a session, up to and including `message_id` if given. Returns the copy's id."""
    return await writes.clone_session(session_id, message_id)


@api_tool("adds", is_idempotent=False)
async def add_messages_to_session(writes: "Writes", session_id: Name, messages: Messages) -> object:
    """Appends messages, with secrets redacted. Do not repeat a call that answers `queued`, or add a turn
    that honcho_turn has.
    """
    return await writes.add_messages_to_session(session_id, messages)


@api_tool("adds", is_idempotent=False)
async def create_conclusions(
    writes: "Writes",
    peer_id: Name,
    target_peer_id: RequiredTarget,
    conclusions: Conclusions,
    session_id: Name | None = None,
) -> object:
    """Saves facts that `peer_id` holds about `target_peer_id`, which may be itself."""
    return await writes.create_conclusions(peer_id, target_peer_id, conclusions, session_id)


@api_tool("adds")
async def add_sessions_to_scope(writes: "Writes", scope_id: Name, session_ids: Ids) -> object:
    """Puts existing sessions in a scope."""
    return await writes.add_sessions_to_scope(scope_id, session_ids)


@api_tool("changes")
async def set_metadata(
    writes: "Writes", metadata: JsonObject, peer_id: Name | None = None, session_id: Name | None = None
) -> object:
    """Replaces the metadata of a session, else a peer, else the workspace. The person approves a change of
    `user_peer` or `default_workspace`.
    """
    return await writes.set_metadata(metadata, peer_id, session_id)


@api_tool("changes")
async def create_peer(writes: "Writes", peer_id: Name, configuration: Configuration | None = None) -> object:
    """Creates a peer unless it exists, and sets `configuration`."""
    return await writes.create_peer(peer_id, configuration)


@api_tool("changes")
async def set_peer_card(
    writes: "Writes", peer_id: Name, peer_card: Card, target_peer_id: Target = None
) -> object:
    """Replaces a peer's card."""
    return await writes.set_peer_card(peer_id, peer_card, target_peer_id)


@api_tool("changes")
async def delete_session(writes: "Writes", session_id: Name) -> object:
    """Deletes a session with its messages and conclusions, for good."""
    return await writes.delete_session(session_id)


@api_tool("changes")
async def add_peers_to_session(writes: "Writes", session_id: Name, peers: Members) -> object:
    """Makes peers members of a session, and sets their flags."""
    return await writes.add_peers_to_session(session_id, peers)


@api_tool("changes")
async def remove_peers_from_session(writes: "Writes", session_id: Name, peer_ids: Ids) -> object:
    """Removes members. Their messages stay."""
    return await writes.remove_peers_from_session(session_id, peer_ids)


@api_tool("changes")
async def delete_conclusion(
    writes: "Writes", peer_id: Name, target_peer_id: RequiredTarget, conclusion_id: Name
) -> object:
    """Deletes a conclusion, for good."""
    return await writes.delete_conclusion(peer_id, target_peer_id, conclusion_id)


@api_tool("changes")
async def create_scope(writes: "Writes", scope_id: Name, metadata: JsonObject | None = None) -> object:
    """Creates a named set of sessions unless it exists, and sets `metadata`. Needs Honcho 3.1."""
    return await writes.create_scope(scope_id, metadata)


@api_tool("changes")
async def remove_session_from_scope(writes: "Writes", scope_id: Name, session_id: Name) -> object:
    """Takes a session out of a scope."""
    return await writes.remove_session_from_scope(scope_id, session_id)


@api_tool("changes", is_idempotent=False)
async def schedule_dream(
    writes: "Writes", peer_id: Name, target_peer_id: Target = None, session_id: Name | None = None
) -> object:
    """Has Honcho consolidate a peer's conclusions and card in the background. Billed."""
    return await writes.schedule_dream(peer_id, target_peer_id, session_id)
