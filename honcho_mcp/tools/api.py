"""The `api` toolset: the tools of Honcho's own MCP server, by the same names."""

import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field, TypeAdapter, WrapValidator, create_model

from honcho_mcp.memory import api
from honcho_mcp.tools.arguments import LARGEST_COUNT, Arguments, Name, PlaceArguments, ReasoningLevel, Text
from honcho_mcp.tools.tool import Call, Effect, Tool

_OBJECT = dict[Any, Any]


class ApiArguments(PlaceArguments):
    session: Name | None = Field(None, description="From honcho_get_context, if you have one")


class MemberArgument(Arguments):
    peer_id: Name
    observe_me: bool | None = None
    observe_others: bool | None = None


class MessageArgument(Arguments):
    peer_id: Name = Field(description="The author")
    content: Text
    metadata: _OBJECT | None = None


class ConfigurationArgument(Arguments):
    observeMe: bool = Field(True, description="Whether Honcho reasons about this peer. Default true")


def _about(kind: Any, description: str, **constraints: Any) -> Any:
    return Annotated[kind, Field(description=description, **constraints)]


def _count(description: str = "") -> Any:
    return _about(int, description, ge=1, le=100)


def _list(description: str = "", of: Any = str, least: int = 1) -> Any:
    return _about(list[of], description, min_length=least, max_length=100)


def _as_member(peer: Any) -> Any:
    return {"peer_id": peer} if isinstance(peer, str) else peer


def _one_or_several(value: Any, as_name: Callable[[Any], str]) -> Any:
    """One scope and a list of one are different questions to Honcho."""
    if isinstance(value, list):
        return _SCOPES.validate_python(value)
    names = re.findall(r'[^\s,"\[\]]+', as_name(value))
    return value if names == [value] else _SCOPES.validate_python(names)


_SCOPES = TypeAdapter(_list())
_SEVERAL_SCOPES = _about(
    Annotated[Name, WrapValidator(_one_or_several)], "A scope's id, or several with commas between"
)
# Most arguments mean the same in every tool that takes them.
_FIELDS = {
    **dict.fromkeys(("peer_id", "session_id", "message_id", "conclusion_id", "scope_id"), Name),
    **dict.fromkeys(("peer_ids", "session_ids", "conclusion_ids"), _list()),
    "workspace_id": _about(Name, "Default: the one in use"),
    "target_peer_id": _about(Name, "The peer that `peer_id` observes. Default: itself"),
    "page": _about(int, "", ge=1, lt=LARGEST_COUNT + 1),
    "size": _count("Default 50"),
    "reverse": bool,
    "metadata": _OBJECT,
    "query": Text,
    "search_query": _about(Text, "Prefers conclusions about this"),
    "max_conclusions": _count(),
    **dict.fromkeys(("top_k", "message_limit", "conclusion_top_k"), _count("Default 10")),
    "filters": _about(_OBJECT, 'A Honcho filter, such as {"created_at": {"gte": "2026-01-01"}}'),
    "message_filters": _about(_OBJECT, 'A Honcho filter, such as {"metadata": {"topic": "travel"}}'),
    "conclusion_filters": _about(_OBJECT, 'A Honcho filter, such as {"level": "deductive"}'),
    "scope": _about(Name, "A scope's id"),
    "scopes": _list("Scopes to put it in"),
    "sessions": _list("Recall from these sessions only"),
    "reasoning_level": ReasoningLevel,
    "include_evidence": _about(bool, "Returns {content, evidence}. Needs Honcho 3.2"),
    "configuration": ConfigurationArgument,
    "peer_card": _list("One fact a line", least=0),
    "conclusions": _list("One self-contained sentence each"),
    "peers": _list(of=Annotated[MemberArgument, BeforeValidator(_as_member)]),
    "messages": _list(of=MessageArgument),
    "summary": _about(bool, "Default true"),
    "tokens": _about(int, "Budget for the summary and messages", ge=1, lt=LARGEST_COUNT + 1),
    "peer_target": _about(Name, "Adds this peer's representation and card"),
    "peer_perspective": _about(Name, "The observer of `peer_target`"),
    "limit_to_session": _about(bool, "Only conclusions from this session"),
}


class _Entry(NamedTuple):
    # Behind a lambda, since the operations load only with the first call.
    operation: Callable[[], Callable[..., Awaitable[Any]]]
    description: str


# Each key is a name and its arguments: keys of _FIELDS, with `!` after a required one.
_READS = {
    "inspect_workspace()": _Entry(
        lambda: api.reads.inspect_workspace,
        "A workspace's metadata and configuration, and its first peers and sessions.",
    ),
    "list_workspaces(page size)": _Entry(
        lambda: api.reads.list_workspaces, "Lists workspaces. Needs an admin key."
    ),
    "search(query! peer_id session_id scope message_limit message_filters "
    "conclusion_top_k conclusion_filters)": _Entry(
        lambda: api.reads.search,
        "Finds messages by meaning: in one session, else by one peer, else in the workspace or a scope. "
        "With `peer_id`, also finds that peer's conclusions about itself.",
    ),
    "workspace_chat(query! session_id scope reasoning_level include_evidence)": _Entry(
        lambda: api.reads.workspace_chat,
        "Honcho's reasoned answer from the whole workspace, or `None`. Slow and billed. Needs Honcho 3.1.",
    ),
    "get_metadata(peer_id session_id)": _Entry(
        lambda: api.reads.get_metadata, "The metadata of a session, else a peer, else the workspace."
    ),
    "list_peers(page size reverse)": _Entry(
        lambda: api.reads.list_peers, "Lists the workspace's people and agents."
    ),
    "chat(peer_id! query! target_peer_id session_id scope sessions reasoning_level include_evidence)": _Entry(
        lambda: api.reads.chat,
        "Honcho's reasoned answer from what a peer knows of itself or a target, or `None`. Slow and billed.",
    ),
    "get_peer_card(peer_id! target_peer_id)": _Entry(
        lambda: api.reads.get_peer_card, "A peer's card: a short list of who they are."
    ),
    "get_peer_context(peer_id! target_peer_id search_query max_conclusions)": _Entry(
        lambda: api.reads.get_peer_context, "A peer's representation and card together."
    ),
    "get_representation(peer_id! target_peer_id session_id search_query max_conclusions "
    "scope sessions)": _Entry(
        lambda: api.reads.get_representation, "The conclusions about a peer, as Markdown."
    ),
    "list_sessions(page size reverse)": _Entry(
        lambda: api.reads.list_sessions, "Lists the workspace's sessions."
    ),
    "get_session_peers(session_id!)": _Entry(
        lambda: api.reads.get_session_peers, "The ids of a session's members."
    ),
    "inspect_session(session_id!)": _Entry(
        lambda: api.reads.inspect_session, "A session's members, message count and summaries."
    ),
    "get_session_messages(session_id! filters page size reverse)": _Entry(
        lambda: api.reads.get_session_messages, "Lists a session's messages, oldest first."
    ),
    "get_session_message(session_id! message_id!)": _Entry(
        lambda: api.reads.get_session_message, "One message, by its id."
    ),
    "get_session_context(session_id! summary tokens peer_target peer_perspective "
    "scope limit_to_session)": _Entry(
        lambda: api.reads.get_session_context,
        "A session's latest messages and a summary of earlier ones, sized for a prompt.",
    ),
    "list_conclusions(peer_id! target_peer_id session_id filters page size reverse)": _Entry(
        lambda: api.reads.list_conclusions,
        "Lists a peer's conclusions about itself or a target, newest first.",
    ),
    "query_conclusions(peer_id! query! target_peer_id top_k filters)": _Entry(
        lambda: api.reads.query_conclusions, "Finds a peer's conclusions about itself or a target by meaning."
    ),
    "get_conclusions(conclusion_ids!)": _Entry(
        lambda: api.reads.get_conclusions, "Conclusions by their ids, and which of the ids are missing."
    ),
    "get_derived_conclusions(conclusion_id! page size)": _Entry(
        lambda: api.reads.get_derived_conclusions,
        "Lists the conclusions that Honcho drew from this one. Needs Honcho 3.2.",
    ),
    "list_scopes(page size)": _Entry(
        lambda: api.reads.list_scopes, "Lists scopes: named sets of sessions. Needs Honcho 3.1."
    ),
    "get_scope_status(scope_id!)": _Entry(
        lambda: api.reads.get_scope_status, "How far Honcho is with the sessions added to a scope."
    ),
    "get_scope_sessions(scope_id! page size)": _Entry(
        lambda: api.reads.get_scope_sessions, "Lists the sessions in a scope."
    ),
    "get_queue_status()": _Entry(
        lambda: api.reads.get_queue_status,
        "How much background reasoning Honcho has done and has still to do.",
    ),
}
_ADDS = {
    "create_workspace(metadata)": _Entry(
        lambda: api.writes.create_workspace, "Creates the workspace `workspace_id`, or returns it unchanged."
    ),
    "create_session(session_id! scopes)": _Entry(
        lambda: api.writes.create_session, "Creates a session unless it exists."
    ),
    "clone_session(session_id! message_id)": _Entry(
        lambda: api.writes.clone_session,
        "Copies a session, up to and including `message_id` if given. Returns the copy's id.",
    ),
    "add_messages_to_session(session_id! messages!)": _Entry(
        lambda: api.writes.add_messages_to_session,
        "Appends messages, with secrets redacted. Do not repeat a call that answers `queued`, "
        "or add a turn that honcho_record_turn has.",
    ),
    "create_conclusions(peer_id! target_peer_id! conclusions! session_id)": _Entry(
        lambda: api.writes.create_conclusions,
        "Saves facts that `peer_id` holds about `target_peer_id`, which may be itself.",
    ),
    "add_sessions_to_scope(scope_id! session_ids!)": _Entry(
        lambda: api.writes.add_sessions_to_scope, "Puts existing sessions in a scope."
    ),
}
_CHANGES = {
    "set_metadata(metadata! peer_id session_id)": _Entry(
        lambda: api.writes.set_metadata,
        "Replaces the metadata of a session, else a peer, else the workspace. "
        "The person approves a change of `user_peer` or `default_workspace`.",
    ),
    "create_peer(peer_id! configuration)": _Entry(
        lambda: api.writes.create_peer, "Creates a peer unless it exists, and sets `configuration`."
    ),
    "set_peer_card(peer_id! peer_card! target_peer_id)": _Entry(
        lambda: api.writes.set_peer_card, "Replaces a peer's card."
    ),
    "delete_session(session_id!)": _Entry(
        lambda: api.writes.delete_session, "Deletes a session with its messages and conclusions, for good."
    ),
    "add_peers_to_session(session_id! peers!)": _Entry(
        lambda: api.writes.add_peers_to_session, "Makes peers members of a session, and sets their flags."
    ),
    "remove_peers_from_session(session_id! peer_ids!)": _Entry(
        lambda: api.writes.remove_peers_from_session, "Removes members. Their messages stay."
    ),
    "delete_conclusion(peer_id! target_peer_id! conclusion_id!)": _Entry(
        lambda: api.writes.delete_conclusion, "Deletes a conclusion, for good."
    ),
    "create_scope(scope_id! metadata)": _Entry(
        lambda: api.writes.create_scope,
        "Creates a named set of sessions unless it exists, and sets `metadata`. Needs Honcho 3.1.",
    ),
    "remove_session_from_scope(scope_id! session_id!)": _Entry(
        lambda: api.writes.remove_session_from_scope, "Takes a session out of a scope."
    ),
    "schedule_dream(peer_id! target_peer_id session_id)": _Entry(
        lambda: api.writes.schedule_dream,
        "Has Honcho consolidate a peer's conclusions and card in the background. Billed.",
    ),
}
_NOT_IDEMPOTENT = ("clone_session", "add_messages_to_session", "create_conclusions", "schedule_dream")
_TAKE_SEVERAL_SCOPES = ("chat", "workspace_chat", "get_representation")
_SLOW = ("chat", "workspace_chat", "clone_session")


async def _run(entry: _Entry, effect: Effect, call: Call, arguments: ApiArguments) -> str:
    from honcho_mcp.memory.api import calls, reads, writes  # noqa: F401 - for the lambdas
    from honcho_mcp.results.api import describe

    operation = entry.operation()
    work = calls.perform(call.caller, call.where, operation, arguments.given(), writes=effect != "reads")
    return describe(await (call.with_progress(work) if operation.__name__ in _SLOW else work))


def _tool(effect: Effect, signature: str, entry: _Entry) -> Tool:
    name, arguments = signature.removesuffix(")").split("(")
    kinds = _FIELDS | ({"scope": _SEVERAL_SCOPES} if name in _TAKE_SEVERAL_SCOPES else {})
    fields: dict[str, Any] = {
        each.rstrip("!"): (kinds[each.rstrip("!")], ... if each.endswith("!") else None)
        for each in arguments.split() + ([] if name == "list_workspaces" else ["workspace_id"])
    }
    model, title = create_model(name, __base__=ApiArguments, **fields), name.replace("_", " ").capitalize()
    handler, is_idempotent = partial(_run, entry, effect), name not in _NOT_IDEMPOTENT
    return Tool(name, title, entry.description, effect, model, handler, is_idempotent)


_TABLES: dict[Effect, dict[str, _Entry]] = {"reads": _READS, "adds": _ADDS, "changes": _CHANGES}
TOOLS = tuple(_tool(effect, *row) for effect, table in _TABLES.items() for row in table.items())
