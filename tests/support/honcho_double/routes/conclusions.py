"""Conclusions. All are explicit ones, which a client wrote or a test had derived."""

from .. import inputs
from ..filters import compile_filter
from ..routing import WORKSPACE, Routes
from ..store import new_id, now
from ..text import MAX_EMBEDDED_TOKENS, can_embed, rank
from ..wire import RefusalError, Reply

routes = Routes(WORKSPACE + "/conclusions")


@routes.on("POST", body=inputs.NewConclusions)
def create(call):
    workspace, batch = call.workspace, call.body.conclusions
    for conclusion in batch:
        if conclusion.session_id is not None:
            workspace.session(conclusion.session_id)
        workspace.peer(conclusion.observer_id)
        workspace.peer(conclusion.observed_id)
        _require_embeddable(conclusion.content)
    shared = {"level": "explicit", "created_at": now()}
    rows = [{"id": new_id(), **conclusion.model_dump(), **shared} for conclusion in batch]
    workspace.conclusions += rows
    return Reply(201, rows)


@routes.on("POST", "/list", body=inputs.Filtered | None, query=inputs.Paging)
def list_all(call):
    # Honcho orders by date alone, so those of one date change places between pages.
    rows = call.workspace.conclusions[:: -1 if call.query.page % 2 else 1]
    page = call.page(sorted(rows, key=lambda row: row["created_at"], reverse=True), "Document")
    return page | {"items": _shown(page["items"])}


@routes.on("POST", "/query", body=inputs.ConclusionSearch)
def search(call):
    filters = call.body.filters or {}
    if not all(filters.get(role) or filters.get(f"{role}_id") for role in ("observer", "observed")):
        raise RefusalError(
            422,
            "observer and observed must be specified for semantic search. Pass them inside the 'filters' "
            'object, e.g. {"query": "...", "filters": {"observer": "alice", "observed": "bob"}}. '
            "Both 'observer'/'observer_id' and 'observed'/'observed_id' are accepted.",
        )
    _require_embeddable(call.body.query)
    rows = filter(compile_filter("Document", filters), call.workspace.conclusions)
    return _shown(rank(rows, call.body.query, call.body.top_k, call.body.distance))


@routes.on("DELETE", "/{conclusion}")
def delete(call, conclusion):
    workspace = call.workspace
    kept = [row for row in workspace.conclusions if row["id"] != conclusion]
    if len(kept) == len(workspace.conclusions):
        raise RefusalError(
            404, f"Document {conclusion} not found or does not belong to workspace {workspace.id}"
        )
    workspace.conclusions = kept


def _shown(rows):
    return [{key: value for key, value in row.items() if key != "metadata"} for row in rows]


def _require_embeddable(text):
    if not can_embed(text):
        raise RefusalError(422, f"Query exceeds maximum token limit of {MAX_EMBEDDED_TOKENS}.")
