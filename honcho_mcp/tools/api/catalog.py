"""The `api` toolset: each tool's operation, arguments and description."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, NamedTuple

from pydantic import create_model

from honcho_mcp.memory import api
from honcho_mcp.tools.api.fields import FIELDS, SEVERAL_SCOPES, ApiArguments
from honcho_mcp.tools.tool import Call, Effect, Tool


class _Entry(NamedTuple):
    # Behind a lambda, since the operations load only with the first call.
    operation: Callable[[], Callable[..., Awaitable[Any]]]
    # Keys of FIELDS, with `!` after a required one.
    arguments: str
    description: str


_READS = {
    "inspect_workspace": _Entry(
        lambda: api.reads.inspect_workspace,
        "",
        "A workspace's metadata and configuration, and its first peers and sessions.",
    ),
    "list_workspaces": _Entry(
        lambda: api.reads.list_workspaces, "page size", "Lists workspaces. Needs an admin key."
    ),
    "search": _Entry(
        lambda: api.reads.search,
        "query! peer_id session_id scope message_limit message_filters conclusion_top_k conclusion_filters",
        "Finds messages by meaning: in one session, else by one peer, else in the workspace or a scope. "
        "With `peer_id`, also finds that peer's conclusions about itself.",
    ),
    "workspace_chat": _Entry(
        lambda: api.reads.workspace_chat,
        "query! session_id scope reasoning_level include_evidence",
        "Honcho's reasoned answer from the whole workspace, or `None`. Slow and billed. Needs Honcho 3.1.",
    ),
    "get_metadata": _Entry(
        lambda: api.reads.get_metadata,
        "peer_id session_id",
        "The metadata of a session, else a peer, else the workspace.",
    ),
    "list_peers": _Entry(
        lambda: api.reads.list_peers, "page size reverse", "Lists the workspace's people and agents."
    ),
    "chat": _Entry(
        lambda: api.reads.chat,
        "peer_id! query! target_peer_id session_id scope sessions reasoning_level include_evidence",
        "Honcho's reasoned answer from what a peer knows of itself or a target, or `None`. Slow and billed.",
    ),
    "get_peer_card": _Entry(
        lambda: api.reads.get_peer_card,
        "peer_id! target_peer_id",
        "A peer's card: a short list of who they are.",
    ),
    "get_peer_context": _Entry(
        lambda: api.reads.get_peer_context,
        "peer_id! target_peer_id search_query max_conclusions",
        "A peer's representation and card together.",
    ),
    "get_representation": _Entry(
        lambda: api.reads.get_representation,
        "peer_id! target_peer_id session_id search_query max_conclusions scope sessions",
        "The conclusions about a peer, as Markdown.",
    ),
    "list_sessions": _Entry(
        lambda: api.reads.list_sessions, "page size reverse", "Lists the workspace's sessions."
    ),
    "get_session_peers": _Entry(
        lambda: api.reads.get_session_peers, "session_id!", "The ids of a session's members."
    ),
    "inspect_session": _Entry(
        lambda: api.reads.inspect_session, "session_id!", "A session's members, message count and summaries."
    ),
    "get_session_messages": _Entry(
        lambda: api.reads.get_session_messages,
        "session_id! filters page size reverse",
        "Lists a session's messages, oldest first.",
    ),
    "get_session_message": _Entry(
        lambda: api.reads.get_session_message, "session_id! message_id!", "One message, by its id."
    ),
    "get_session_context": _Entry(
        lambda: api.reads.get_session_context,
        "session_id! summary tokens peer_target peer_perspective scope limit_to_session",
        "A session's latest messages and a summary of earlier ones, sized for a prompt.",
    ),
    "list_conclusions": _Entry(
        lambda: api.reads.list_conclusions,
        "peer_id! target_peer_id session_id filters page size reverse",
        "Lists a peer's conclusions about itself or a target, newest first.",
    ),
    "query_conclusions": _Entry(
        lambda: api.reads.query_conclusions,
        "peer_id! query! target_peer_id top_k filters",
        "Finds a peer's conclusions about itself or a target by meaning.",
    ),
    "get_conclusions": _Entry(
        lambda: api.reads.get_conclusions,
        "conclusion_ids!",
        "Conclusions by their ids, and which of the ids are missing.",
    ),
    "get_derived_conclusions": _Entry(
        lambda: api.reads.get_derived_conclusions,
        "conclusion_id! page size",
        "Lists the conclusions that Honcho drew from this one. Needs Honcho 3.2.",
    ),
    "list_scopes": _Entry(
        lambda: api.reads.list_scopes, "page size", "Lists scopes: named sets of sessions. Needs Honcho 3.1."
    ),
    "get_scope_status": _Entry(
        lambda: api.reads.get_scope_status,
        "scope_id!",
        "How far Honcho is with the sessions added to a scope.",
    ),
    "get_scope_sessions": _Entry(
        lambda: api.reads.get_scope_sessions, "scope_id! page size", "Lists the sessions in a scope."
    ),
    "get_queue_status": _Entry(
        lambda: api.reads.get_queue_status,
        "",
        "How much background reasoning Honcho has done and has still to do.",
    ),
}
_ADDS = {
    "create_workspace": _Entry(
        lambda: api.writes.create_workspace,
        "metadata",
        "Creates the workspace `workspace_id`, or returns it unchanged.",
    ),
    "create_session": _Entry(
        lambda: api.sessions.create_session, "session_id! scopes", "Creates a session unless it exists."
    ),
    "clone_session": _Entry(
        lambda: api.sessions.clone_session,
        "session_id! message_id",
        "Copies a session, up to and including `message_id` if given. Returns the copy's id.",
    ),
    "add_messages_to_session": _Entry(
        lambda: api.sessions.add_messages_to_session,
        "session_id! messages!",
        "Appends messages, with secrets redacted. Do not repeat a call that answers `queued`, "
        "or add a turn that honcho_record_turn has.",
    ),
    "create_conclusions": _Entry(
        lambda: api.writes.create_conclusions,
        "peer_id! target_peer_id! conclusions! session_id",
        "Saves facts that `peer_id` holds about `target_peer_id`, which may be itself.",
    ),
    "add_sessions_to_scope": _Entry(
        lambda: api.writes.add_sessions_to_scope,
        "scope_id! session_ids!",
        "Puts existing sessions in a scope.",
    ),
}
_CHANGES = {
    "set_metadata": _Entry(
        lambda: api.writes.set_metadata,
        "metadata! peer_id session_id",
        "Replaces the metadata of a session, else a peer, else the workspace. "
        "The person approves a change of `user_peer` or `default_workspace`.",
    ),
    "create_peer": _Entry(
        lambda: api.writes.create_peer,
        "peer_id! configuration",
        "Creates a peer unless it exists, and sets `configuration`.",
    ),
    "set_peer_card": _Entry(
        lambda: api.writes.set_peer_card, "peer_id! peer_card! target_peer_id", "Replaces a peer's card."
    ),
    "delete_session": _Entry(
        lambda: api.sessions.delete_session,
        "session_id!",
        "Deletes a session with its messages and conclusions, for good.",
    ),
    "add_peers_to_session": _Entry(
        lambda: api.sessions.add_peers_to_session,
        "session_id! peers!",
        "Makes peers members of a session, and sets their flags.",
    ),
    "remove_peers_from_session": _Entry(
        lambda: api.sessions.remove_peers_from_session,
        "session_id! peer_ids!",
        "Removes members. Their messages stay.",
    ),
    "delete_conclusion": _Entry(
        lambda: api.writes.delete_conclusion,
        "peer_id! target_peer_id! conclusion_id!",
        "Deletes a conclusion, for good.",
    ),
    "create_scope": _Entry(
        lambda: api.writes.create_scope,
        "scope_id! metadata",
        "Creates a named set of sessions unless it exists, and sets `metadata`. Needs Honcho 3.1.",
    ),
    "remove_session_from_scope": _Entry(
        lambda: api.writes.remove_session_from_scope,
        "scope_id! session_id!",
        "Takes a session out of a scope.",
    ),
    "schedule_dream": _Entry(
        lambda: api.writes.schedule_dream,
        "peer_id! target_peer_id session_id",
        "Has Honcho consolidate a peer's conclusions and card in the background. Billed.",
    ),
}
_NOT_IDEMPOTENT = ("clone_session", "add_messages_to_session", "create_conclusions", "schedule_dream")
_TAKE_SEVERAL_SCOPES = ("chat", "workspace_chat", "get_representation")
_SLOW = ("chat", "workspace_chat", "clone_session")


async def _run(entry: _Entry, effect: Effect, call: Call, arguments: ApiArguments) -> str:
    from honcho_mcp.memory.api import calls, reads, sessions, writes  # noqa: F401 - for the lambdas
    from honcho_mcp.results.api import describe

    operation = entry.operation()
    work = calls.perform(call.caller, call.where, operation, arguments.given(), writes=effect != "reads")
    return describe(await (call.with_progress(work) if operation.__name__ in _SLOW else work))


def _tool(effect: Effect, name: str, entry: _Entry) -> Tool:
    kinds = FIELDS | ({"scope": SEVERAL_SCOPES} if name in _TAKE_SEVERAL_SCOPES else {})
    fields: dict[str, Any] = {
        each.rstrip("!"): (kinds[each.rstrip("!")], ... if each.endswith("!") else None)
        for each in entry.arguments.split() + ([] if name == "list_workspaces" else ["workspace_id"])
    }
    model, title = create_model(name, __base__=ApiArguments, **fields), name.replace("_", " ").capitalize()
    handler, is_idempotent = partial(_run, entry, effect), name not in _NOT_IDEMPOTENT
    return Tool(name, title, entry.description, effect, model, handler, is_idempotent)


_TABLES: dict[Effect, dict[str, _Entry]] = {"reads": _READS, "adds": _ADDS, "changes": _CHANGES}
TOOLS = tuple(_tool(effect, name, row) for effect, table in _TABLES.items() for name, row in table.items())
