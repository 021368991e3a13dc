"""The `api` toolset as a model sees it."""

from dataclasses import replace
from typing import Literal

from honcho_mcp.tools.api.fields import FIELDS, SEVERAL_SCOPES
from honcho_mcp.tools.specs import WHERE, Tool

_PAGED = "page size reverse"
_ASKING = "reasoning_level include_evidence"

# Name: required arguments, optional arguments, description.
_Table = dict[str, tuple[str, str, str]]

_READS: _Table = {
    "inspect_workspace": (
        "",
        "",
        "A workspace's metadata and configuration, and its first peers and sessions.",
    ),
    "list_workspaces": ("", "page size", "Lists workspaces. Needs an admin key."),
    "search": (
        "query",
        "peer_id session_id scope message_limit message_filters conclusion_top_k conclusion_filters",
        "Finds messages by meaning: in one session, else by one peer, else in the workspace or a scope. "
        "With `peer_id`, also finds that peer's conclusions about itself.",
    ),
    "workspace_chat": (
        "query",
        f"session_id scope {_ASKING}",
        "Honcho's reasoned answer from the whole workspace, or `None`. Slow and billed. Needs Honcho 3.1.",
    ),
    "get_metadata": ("", "peer_id session_id", "The metadata of a session, else a peer, else the workspace."),
    "list_peers": ("", _PAGED, "Lists the workspace's people and agents."),
    "chat": (
        "peer_id query",
        f"target_peer_id session_id scope sessions {_ASKING}",
        "Honcho's reasoned answer from what a peer knows of itself or a target, or `None`. Slow and billed.",
    ),
    "get_peer_card": ("peer_id", "target_peer_id", "A peer's card: a short list of who they are."),
    "get_peer_context": (
        "peer_id",
        "target_peer_id search_query max_conclusions",
        "A peer's representation and card together.",
    ),
    "get_representation": (
        "peer_id",
        "target_peer_id session_id search_query max_conclusions scope sessions",
        "The conclusions about a peer, as Markdown.",
    ),
    "list_sessions": ("", _PAGED, "Lists the workspace's sessions."),
    "get_session_peers": ("session_id", "", "The ids of a session's members."),
    "inspect_session": ("session_id", "", "A session's members, message count and summaries."),
    "get_session_messages": ("session_id", f"filters {_PAGED}", "Lists a session's messages, oldest first."),
    "get_session_message": ("session_id message_id", "", "One message, by its id."),
    "get_session_context": (
        "session_id",
        "summary tokens peer_target peer_perspective scope limit_to_session",
        "A session's latest messages and a summary of earlier ones, sized for a prompt.",
    ),
    "list_conclusions": (
        "peer_id",
        f"target_peer_id session_id filters {_PAGED}",
        "Lists a peer's conclusions about itself or a target, newest first.",
    ),
    "query_conclusions": (
        "peer_id query",
        "target_peer_id top_k filters",
        "Finds a peer's conclusions about itself or a target by meaning.",
    ),
    "get_conclusions": ("conclusion_ids", "", "Conclusions by their ids, and which of the ids are missing."),
    "get_derived_conclusions": (
        "conclusion_id",
        "page size",
        "Lists the conclusions that Honcho drew from this one. Needs Honcho 3.2.",
    ),
    "list_scopes": ("", "page size", "Lists scopes: named sets of sessions. Needs Honcho 3.1."),
    "get_scope_status": ("scope_id", "", "How far Honcho is with the sessions added to a scope."),
    "get_scope_sessions": ("scope_id", "page size", "Lists the sessions in a scope."),
    "get_queue_status": ("", "", "How much background reasoning Honcho has done and has still to do."),
}
_ADDS: _Table = {
    "create_workspace": ("", "metadata", "Creates the workspace `workspace_id`, or returns it unchanged."),
    "create_session": ("session_id", "scopes", "Creates a session unless it exists."),
    "clone_session": (
        "session_id",
        "message_id",
        "Copies a session, up to and including `message_id` if given. Returns the copy's id.",
    ),
    "add_messages_to_session": (
        "session_id messages",
        "",
        "Appends messages, with secrets redacted. Do not repeat a call that answers `queued`, "
        "or add a turn that honcho_record_turn has.",
    ),
    "create_conclusions": (
        "peer_id target_peer_id conclusions",
        "session_id",
        "Saves facts that `peer_id` holds about `target_peer_id`, which may be itself.",
    ),
    "add_sessions_to_scope": ("scope_id session_ids", "", "Puts existing sessions in a scope."),
}
_CHANGES: _Table = {
    "set_metadata": (
        "metadata",
        "peer_id session_id",
        "Replaces the metadata of a session, else a peer, else the workspace. "
        "The person approves a change of `user_peer` or `default_workspace`.",
    ),
    "create_peer": ("peer_id", "configuration", "Creates a peer unless it exists, and sets `configuration`."),
    "set_peer_card": ("peer_id peer_card", "target_peer_id", "Replaces a peer's card."),
    "delete_session": ("session_id", "", "Deletes a session with its messages and conclusions, for good."),
    "add_peers_to_session": (
        "session_id peers",
        "",
        "Makes peers members of a session, and sets their flags.",
    ),
    "remove_peers_from_session": ("session_id peer_ids", "", "Removes members. Their messages stay."),
    "delete_conclusion": ("peer_id target_peer_id conclusion_id", "", "Deletes a conclusion, for good."),
    "create_scope": (
        "scope_id",
        "metadata",
        "Creates a named set of sessions unless it exists, and sets `metadata`. Needs Honcho 3.1.",
    ),
    "remove_session_from_scope": ("scope_id session_id", "", "Takes a session out of a scope."),
    "schedule_dream": (
        "peer_id",
        "target_peer_id session_id",
        "Has Honcho consolidate a peer's conclusions and card in the background. Billed.",
    ),
}
_NOT_IDEMPOTENT = ("clone_session", "add_messages_to_session", "create_conclusions", "schedule_dream")
_TAKE_SEVERAL_SCOPES = ("chat", "workspace_chat", "get_representation")


def _tools(effect: Literal["reads", "adds", "changes"], table: _Table) -> list[Tool]:
    tools = []
    for name, (required, optional, description) in table.items():
        arguments = {each: replace(FIELDS[each], required=True) for each in required.split()}
        arguments |= {each: FIELDS[each] for each in (*optional.split(), "workspace_id")}
        arguments |= WHERE | {"session": FIELDS["session"]}
        if name == "list_workspaces":
            del arguments["workspace_id"]
        if name in _TAKE_SEVERAL_SCOPES:
            arguments["scope"] = SEVERAL_SCOPES
        title = name.replace("_", " ").capitalize()
        is_idempotent = name not in _NOT_IDEMPOTENT
        tools.append(Tool(name, title, description, "api.handler:run", arguments, effect, is_idempotent))
    return tools


TOOLS = (*_tools("reads", _READS), *_tools("adds", _ADDS), *_tools("changes", _CHANGES))
