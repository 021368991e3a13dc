"""The `api` toolset: each tool's operation, arguments and description."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from pydantic import create_model

from honcho_mcp.memory import api
from honcho_mcp.tools.api.fields import FIELDS, SEVERAL_SCOPES, ApiArguments
from honcho_mcp.tools.tool import Call, Effect, Tool

# Behind a lambda, since the operations load only with the first call.
_Operation = Callable[[], Callable[..., Awaitable[Any]]]
# Name: operation, arguments from FIELDS (`!` after a required one), description.
_Table = dict[str, tuple[_Operation, str, str]]

_READS: _Table = {
    "inspect_workspace": (
        lambda: api.reads.inspect_workspace,
        "",
        "A workspace's metadata and configuration, and its first peers and sessions.",
    ),
    "list_workspaces": (
        lambda: api.reads.list_workspaces,
        "page size",
        "Lists workspaces. Needs an admin key.",
    ),
    "search": (
        lambda: api.reads.search,
        "query! peer_id session_id scope message_limit message_filters conclusion_top_k conclusion_filters",
        "Finds messages by meaning: in one session, else by one peer, else in the workspace or a scope. "
        "With `peer_id`, also finds that peer's conclusions about itself.",
    ),
    "workspace_chat": (
        lambda: api.reads.workspace_chat,
        "query! session_id scope reasoning_level include_evidence",
        "Honcho's reasoned answer from the whole workspace, or `None`. Slow and billed. Needs Honcho 3.1.",
    ),
    "get_metadata": (
        lambda: api.reads.get_metadata,
        "peer_id session_id",
        "The metadata of a session, else a peer, else the workspace.",
    ),
    "list_peers": (
        lambda: api.reads.list_peers,
        "page size reverse",
        "Lists the workspace's people and agents.",
    ),
    "chat": (
        lambda: api.reads.chat,
        "peer_id! query! target_peer_id session_id scope sessions reasoning_level include_evidence",
        "Honcho's reasoned answer from what a peer knows of itself or a target, or `None`. Slow and billed.",
    ),
    "get_peer_card": (
        lambda: api.reads.get_peer_card,
        "peer_id! target_peer_id",
        "A peer's card: a short list of who they are.",
    ),
    "get_peer_context": (
        lambda: api.reads.get_peer_context,
        "peer_id! target_peer_id search_query max_conclusions",
        "A peer's representation and card together.",
    ),
    "get_representation": (
        lambda: api.reads.get_representation,
        "peer_id! target_peer_id session_id search_query max_conclusions scope sessions",
        "The conclusions about a peer, as Markdown.",
    ),
    "list_sessions": (
        lambda: api.reads.list_sessions,
        "page size reverse",
        "Lists the workspace's sessions.",
    ),
    "get_session_peers": (
        lambda: api.reads.get_session_peers,
        "session_id!",
        "The ids of a session's members.",
    ),
    "inspect_session": (
        lambda: api.reads.inspect_session,
        "session_id!",
        "A session's members, message count and summaries.",
    ),
    "get_session_messages": (
        lambda: api.reads.get_session_messages,
        "session_id! filters page size reverse",
        "Lists a session's messages, oldest first.",
    ),
    "get_session_message": (
        lambda: api.reads.get_session_message,
        "session_id! message_id!",
        "One message, by its id.",
    ),
    "get_session_context": (
        lambda: api.reads.get_session_context,
        "session_id! summary tokens peer_target peer_perspective scope limit_to_session",
        "A session's latest messages and a summary of earlier ones, sized for a prompt.",
    ),
    "list_conclusions": (
        lambda: api.reads.list_conclusions,
        "peer_id! target_peer_id session_id filters page size reverse",
        "Lists a peer's conclusions about itself or a target, newest first.",
    ),
    "query_conclusions": (
        lambda: api.reads.query_conclusions,
        "peer_id! query! target_peer_id top_k filters",
        "Finds a peer's conclusions about itself or a target by meaning.",
    ),
    "get_conclusions": (
        lambda: api.reads.get_conclusions,
        "conclusion_ids!",
        "Conclusions by their ids, and which of the ids are missing.",
    ),
    "get_derived_conclusions": (
        lambda: api.reads.get_derived_conclusions,
        "conclusion_id! page size",
        "Lists the conclusions that Honcho drew from this one. Needs Honcho 3.2.",
    ),
    "list_scopes": (
        lambda: api.reads.list_scopes,
        "page size",
        "Lists scopes: named sets of sessions. Needs Honcho 3.1.",
    ),
    "get_scope_status": (
        lambda: api.reads.get_scope_status,
        "scope_id!",
        "How far Honcho is with the sessions added to a scope.",
    ),
    "get_scope_sessions": (
        lambda: api.reads.get_scope_sessions,
        "scope_id! page size",
        "Lists the sessions in a scope.",
    ),
    "get_queue_status": (
        lambda: api.reads.get_queue_status,
        "",
        "How much background reasoning Honcho has done and has still to do.",
    ),
}
_ADDS: _Table = {
    "create_workspace": (
        lambda: api.writes.create_workspace,
        "metadata",
        "Creates the workspace `workspace_id`, or returns it unchanged.",
    ),
    "create_session": (
        lambda: api.sessions.create_session,
        "session_id! scopes",
        "Creates a session unless it exists.",
    ),
    "clone_session": (
        lambda: api.sessions.clone_session,
        "session_id! message_id",
        "Copies a session, up to and including `message_id` if given. Returns the copy's id.",
    ),
    "add_messages_to_session": (
        lambda: api.sessions.add_messages_to_session,
        "session_id! messages!",
        "Appends messages, with secrets redacted. Do not repeat a call that answers `queued`, "
        "or add a turn that honcho_record_turn has.",
    ),
    "create_conclusions": (
        lambda: api.writes.create_conclusions,
        "peer_id! target_peer_id! conclusions! session_id",
        "Saves facts that `peer_id` holds about `target_peer_id`, which may be itself.",
    ),
    "add_sessions_to_scope": (
        lambda: api.writes.add_sessions_to_scope,
        "scope_id! session_ids!",
        "Puts existing sessions in a scope.",
    ),
}
_CHANGES: _Table = {
    "set_metadata": (
        lambda: api.writes.set_metadata,
        "metadata! peer_id session_id",
        "Replaces the metadata of a session, else a peer, else the workspace. "
        "The person approves a change of `user_peer` or `default_workspace`.",
    ),
    "create_peer": (
        lambda: api.writes.create_peer,
        "peer_id! configuration",
        "Creates a peer unless it exists, and sets `configuration`.",
    ),
    "set_peer_card": (
        lambda: api.writes.set_peer_card,
        "peer_id! peer_card! target_peer_id",
        "Replaces a peer's card.",
    ),
    "delete_session": (
        lambda: api.sessions.delete_session,
        "session_id!",
        "Deletes a session with its messages and conclusions, for good.",
    ),
    "add_peers_to_session": (
        lambda: api.sessions.add_peers_to_session,
        "session_id! peers!",
        "Makes peers members of a session, and sets their flags.",
    ),
    "remove_peers_from_session": (
        lambda: api.sessions.remove_peers_from_session,
        "session_id! peer_ids!",
        "Removes members. Their messages stay.",
    ),
    "delete_conclusion": (
        lambda: api.writes.delete_conclusion,
        "peer_id! target_peer_id! conclusion_id!",
        "Deletes a conclusion, for good.",
    ),
    "create_scope": (
        lambda: api.writes.create_scope,
        "scope_id! metadata",
        "Creates a named set of sessions unless it exists, and sets `metadata`. Needs Honcho 3.1.",
    ),
    "remove_session_from_scope": (
        lambda: api.writes.remove_session_from_scope,
        "scope_id! session_id!",
        "Takes a session out of a scope.",
    ),
    "schedule_dream": (
        lambda: api.writes.schedule_dream,
        "peer_id! target_peer_id session_id",
        "Has Honcho consolidate a peer's conclusions and card in the background. Billed.",
    ),
}
_NOT_IDEMPOTENT = ("clone_session", "add_messages_to_session", "create_conclusions", "schedule_dream")
_TAKE_SEVERAL_SCOPES = ("chat", "workspace_chat", "get_representation")
_SLOW = ("chat", "workspace_chat", "clone_session")


async def _run(operation: _Operation, effect: Effect, call: Call, arguments: ApiArguments) -> str:
    from honcho_mcp.memory.api import calls, reads, sessions, writes  # noqa: F401 - for the lambdas
    from honcho_mcp.results.api import describe
    from honcho_mcp.tools.progress import with_progress

    async def work() -> str:
        given = arguments.given()
        result = await calls.perform(call.caller, call.where, operation(), given, writes=effect != "reads")
        return describe(result)

    return await (with_progress(call, work()) if operation().__name__ in _SLOW else work())


def _tool(effect: Effect, name: str, operation: _Operation, arguments: str, description: str) -> Tool:
    kinds = FIELDS | ({"scope": SEVERAL_SCOPES} if name in _TAKE_SEVERAL_SCOPES else {})
    fields: dict[str, Any] = {
        each.rstrip("!"): (kinds[each.rstrip("!")], ... if each.endswith("!") else None)
        for each in arguments.split() + ([] if name == "list_workspaces" else ["workspace_id"])
    }
    model, title = create_model(name, __base__=ApiArguments, **fields), name.replace("_", " ").capitalize()
    handler = partial(_run, operation, effect)
    return Tool(name, title, description, effect, model, handler, is_idempotent=name not in _NOT_IDEMPOTENT)


_TABLES: dict[Effect, _Table] = {"reads": _READS, "adds": _ADDS, "changes": _CHANGES}
TOOLS = tuple(_tool(effect, name, *row) for effect, table in _TABLES.items() for name, row in table.items())
