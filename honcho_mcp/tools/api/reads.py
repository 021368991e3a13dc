"""The api tools that read."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, TypeAdapter, WrapValidator

from honcho_mcp.tools.api.arguments import LIST_LENGTH, Ids, JsonObject, Target
from honcho_mcp.tools.api.tool import api_tool
from honcho_mcp.tools.arguments import LARGEST_COUNT, Name, ReasoningLevel, Text

if TYPE_CHECKING:
    from honcho_mcp.memory.api.reads import Reads

_COUNT = Field(ge=1, le=100)
_POSITIVE = Field(ge=1, lt=LARGEST_COUNT + 1)

Page = Annotated[int | None, _POSITIVE]
Size = Annotated[int | None, _COUNT, Field(description="Default 50")]
Limit = Annotated[int | None, _COUNT, Field(description="Default 10")]
MaxConclusions = Annotated[int | None, _COUNT]
SearchQuery = Annotated[Text | None, Field(description="Prefers conclusions about this")]
Sessions = Annotated[list[str] | None, LIST_LENGTH, Field(description="Recall from these sessions only")]
IncludeEvidence = Annotated[bool | None, Field(description="Returns {content, evidence}. Needs Honcho 3.2")]
ScopeId = Annotated[Name | None, Field(description="A scope's id")]

_FILTER = "A Honcho filter, such as "
Filters = Annotated[JsonObject | None, Field(description=_FILTER + '{"created_at": {"gte": "2026-01-01"}}')]
MessageFilters = Annotated[Filters, Field(description=_FILTER + '{"metadata": {"topic": "travel"}}')]
ConclusionFilters = Annotated[Filters, Field(description=_FILTER + '{"level": "deductive"}')]

_IDS = TypeAdapter(Ids)


def _one_or_several(value: Any, as_name: Callable[[Any], str]) -> Any:
    """One scope and a list of one are different questions to Honcho."""
    if isinstance(value, list):
        return _IDS.validate_python(value)
    names = re.findall(r'[^\s,"\[\]]+', as_name(value))
    return value if names == [value] else _IDS.validate_python(names)


ScopeIds = Annotated[
    Annotated[Name, WrapValidator(_one_or_several)] | None,
    Field(description="A scope's id, or several with commas between"),
]


@api_tool("reads")
async def inspect_workspace(reads: "Reads") -> object:
    """A workspace's metadata and configuration, and its first peers and sessions."""
    return await reads.inspect_workspace()


@api_tool("reads", takes_workspace=False)
async def list_workspaces(reads: "Reads", page: Page = None, size: Size = None) -> object:
    """Lists workspaces. Needs an admin key."""
    return await reads.list_workspaces(page=page, size=size)


@api_tool("reads")
async def search(
    reads: "Reads",
    query: Text,
    peer_id: Name | None = None,
    session_id: Name | None = None,
    scope: ScopeId = None,
    message_limit: Limit = None,
    message_filters: MessageFilters = None,
    conclusion_top_k: Limit = None,
    conclusion_filters: ConclusionFilters = None,
) -> object:
    """Finds messages by meaning: in one session, else by one peer, else in the workspace or a scope.
    With `peer_id`, also finds that peer's conclusions about itself.
    """
    body = {"query": query, "limit": message_limit, "filters": message_filters, "scope": scope}
    return await reads.search(body, peer_id, session_id, conclusion_top_k, conclusion_filters)


@api_tool("reads", is_slow=True)
async def workspace_chat(
    reads: "Reads",
    query: Text,
    session_id: Name | None = None,
    scope: ScopeIds = None,
    reasoning_level: ReasoningLevel | None = None,
    include_evidence: IncludeEvidence = None,
) -> object:
    """Honcho's reasoned answer from the whole workspace, or `None`. Slow and billed. Needs Honcho 3.1."""
    asked = {"query": query, "reasoning_level": reasoning_level, "include_evidence": include_evidence}
    return await reads.workspace_chat(session_id=session_id, scope=scope, **asked)


@api_tool("reads")
async def get_metadata(reads: "Reads", peer_id: Name | None = None, session_id: Name | None = None) -> object:
    """The metadata of a session, else a peer, else the workspace."""
    return await reads.get_metadata(peer_id, session_id)


@api_tool("reads")
async def list_peers(
    reads: "Reads", page: Page = None, size: Size = None, reverse: bool | None = None
) -> object:
    """Lists the workspace's people and agents."""
    return await reads.list_peers(page=page, size=size, reverse=reverse)


@api_tool("reads", is_slow=True)
async def chat(
    reads: "Reads",
    peer_id: Name,
    query: Text,
    target_peer_id: Target = None,
    session_id: Name | None = None,
    scope: ScopeIds = None,
    sessions: Sessions = None,
    reasoning_level: ReasoningLevel | None = None,
    include_evidence: IncludeEvidence = None,
) -> object:
    """Honcho's reasoned answer from what a peer knows of itself or a target, or `None`. Slow and billed."""
    asked = {"query": query, "reasoning_level": reasoning_level, "include_evidence": include_evidence}
    return await reads.chat(
        peer_id, target_peer_id, session_id=session_id, scope=scope, sessions=sessions, **asked
    )


@api_tool("reads")
async def get_peer_card(reads: "Reads", peer_id: Name, target_peer_id: Target = None) -> object:
    """A peer's card: a short list of who they are."""
    return await reads.get_peer_card(peer_id, target_peer_id)


@api_tool("reads")
async def get_peer_context(
    reads: "Reads",
    peer_id: Name,
    target_peer_id: Target = None,
    search_query: SearchQuery = None,
    max_conclusions: MaxConclusions = None,
) -> object:
    """A peer's representation and card together."""
    asked = {"search_query": search_query, "max_conclusions": max_conclusions}
    return await reads.get_peer_context(peer_id, target_peer_id, **asked)


@api_tool("reads")
async def get_representation(
    reads: "Reads",
    peer_id: Name,
    target_peer_id: Target = None,
    session_id: Name | None = None,
    search_query: SearchQuery = None,
    max_conclusions: MaxConclusions = None,
    scope: ScopeIds = None,
    sessions: Sessions = None,
) -> object:
    """The conclusions about a peer, as Markdown."""
    asked = {"session_id": session_id, "search_query": search_query, "max_conclusions": max_conclusions}
    return await reads.get_representation(peer_id, target_peer_id, scope=scope, sessions=sessions, **asked)


@api_tool("reads")
async def list_sessions(
    reads: "Reads", page: Page = None, size: Size = None, reverse: bool | None = None
) -> object:
    """Lists the workspace's sessions."""
    return await reads.list_sessions(page=page, size=size, reverse=reverse)


@api_tool("reads")
async def get_session_peers(reads: "Reads", session_id: Name) -> object:
    """The ids of a session's members."""
    return await reads.get_session_peers(session_id)


@api_tool("reads")
async def inspect_session(reads: "Reads", session_id: Name) -> object:
    """A session's members, message count and summaries."""
    return await reads.inspect_session(session_id)


@api_tool("reads")
async def get_session_messages(
    reads: "Reads",
    session_id: Name,
    filters: Filters = None,
    page: Page = None,
    size: Size = None,
    reverse: bool | None = None,
) -> object:
    """Lists a session's messages, oldest first."""
    return await reads.get_session_messages(session_id, filters, page=page, size=size, reverse=reverse)


@api_tool("reads")
async def get_session_message(reads: "Reads", session_id: Name, message_id: Name) -> object:
    """One message, by its id."""
    return await reads.get_session_message(session_id, message_id)


@api_tool("reads")
async def get_session_context(
    reads: "Reads",
    session_id: Name,
    summary: Annotated[bool | None, Field(description="Default true")] = None,
    tokens: Annotated[int | None, _POSITIVE, Field(description="Budget for the summary and messages")] = None,
    peer_target: Annotated[Name | None, Field(description="Adds this peer's representation and card")] = None,
    peer_perspective: Annotated[Name | None, Field(description="The observer of `peer_target`")] = None,
    scope: ScopeId = None,
    limit_to_session: Annotated[bool | None, Field(description="Only conclusions from this session")] = None,
) -> object:
    """A session's latest messages and a summary of earlier ones, sized for a prompt."""
    peer = {"peer_target": peer_target, "peer_perspective": peer_perspective, "scope": scope}
    return await reads.get_session_context(
        session_id, summary=summary, tokens=tokens, limit_to_session=limit_to_session, **peer
    )


@api_tool("reads")
async def list_conclusions(
    reads: "Reads",
    peer_id: Name,
    target_peer_id: Target = None,
    session_id: Name | None = None,
    filters: Filters = None,
    page: Page = None,
    size: Size = None,
    reverse: bool | None = None,
) -> object:
    """Lists a peer's conclusions about itself or a target, newest first."""
    paging = {"page": page, "size": size, "reverse": reverse}
    return await reads.list_conclusions(peer_id, target_peer_id, session_id, filters, paging)


@api_tool("reads")
async def query_conclusions(
    reads: "Reads",
    peer_id: Name,
    query: Text,
    target_peer_id: Target = None,
    top_k: Limit = None,
    filters: Filters = None,
) -> object:
    """Finds a peer's conclusions about itself or a target by meaning."""
    return await reads.query_conclusions(peer_id, target_peer_id, query, top_k, filters)


@api_tool("reads")
async def get_conclusions(reads: "Reads", conclusion_ids: Ids) -> object:
    """Conclusions by their ids, and which of the ids are missing."""
    return await reads.get_conclusions(conclusion_ids)


@api_tool("reads")
async def get_derived_conclusions(
    reads: "Reads", conclusion_id: Name, page: Page = None, size: Size = None
) -> object:
    """Lists the conclusions that Honcho drew from this one. Needs Honcho 3.2."""
    return await reads.get_derived_conclusions(conclusion_id, page=page, size=size)


@api_tool("reads")
async def list_scopes(reads: "Reads", page: Page = None, size: Size = None) -> object:
    """Lists scopes: named sets of sessions. Needs Honcho 3.1."""
    return await reads.list_scopes(page=page, size=size)


@api_tool("reads")
async def get_scope_status(reads: "Reads", scope_id: Name) -> object:
    """How far Honcho is with the sessions added to a scope."""
    return await reads.get_scope_status(scope_id)


@api_tool("reads")
async def get_scope_sessions(reads: "Reads", scope_id: Name, page: Page = None, size: Size = None) -> object:
    """Lists the sessions in a scope."""
    return await reads.get_scope_sessions(scope_id, page=page, size=size)


@api_tool("reads")
async def get_queue_status(reads: "Reads") -> object:
    """How much background reasoning Honcho has done and has still to do."""
    return await reads.get_queue_status()
