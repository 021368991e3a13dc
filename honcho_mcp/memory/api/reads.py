"""The API calls that read. None of them creates anything: what Honcho lacks reads as empty."""

from collections import Counter
from itertools import compress
from typing import Any

from honcho_mcp.config.errors import UserError
from honcho_mcp.memory.api import views
from honcho_mcp.memory.api.calls import ApiCall
from honcho_mcp.scope.runtime import gather
from honcho_mcp.sync import remote
from honcho_mcp.upstream import endpoints
from honcho_mcp.upstream.endpoints import ChatReply, Endpoint, Json
from honcho_mcp.upstream.errors import HonchoFailure, too_old, unless_missing

_NO_ANSWER = "None"


async def inspect_workspace(call: ApiCall) -> Json:
    record, peers, sessions = await gather(call.workspace_record(), list_peers(call), list_sessions(call))
    return {
        "workspace_id": call.api.name,
        "metadata": record.metadata if record else {},
        "configuration": views.camel_cased(record.configuration, throughout=True) if record else {},
        "peer_count": peers["total"],
        "peers": peers["peers"],
        "session_count": sessions["total"],
        "sessions": sessions["sessions"],
    }


async def list_workspaces(call: ApiCall, **paging: Any) -> Json:
    return views.records("workspaces", await call.api.send_json(endpoints.WORKSPACES, **paging))


async def get_metadata(call: ApiCall, peer_id: str | None = None, session_id: str | None = None) -> Json:
    if named := session_id or peer_id:
        record = await call.api.find(endpoints.SESSIONS if session_id else endpoints.PEERS, named)
    else:
        record = await call.workspace_record()
    return record.metadata if record else {}


async def get_queue_status(call: ApiCall) -> Json:
    status = await call.api.send_json(endpoints.QUEUE)
    sessions = {name: views.camel_cased(each) for name, each in (status.pop("sessions", None) or {}).items()}
    return views.camel_cased(status) | ({"sessions": sessions} if sessions else {})


async def search(
    call: ApiCall,
    query: str,
    peer_id: str | None = None,
    session_id: str | None = None,
    scope: str | None = None,
    message_limit: int | None = None,
    message_filters: Json | None = None,
    conclusion_top_k: int | None = None,
    conclusion_filters: Json | None = None,
) -> Json:
    if scope and (peer_id or session_id):
        raise UserError("Pass `scope` without `peer_id` and `session_id`: it searches its own sessions.")
    body = {"query": query, "limit": message_limit, "filters": message_filters, "scope": scope}
    if named := session_id or peer_id:
        endpoint = endpoints.SEARCH_SESSION if session_id else endpoints.SEARCH_PEER
        requests = [call.api.send_json(endpoint, named, body=body)]
    else:
        requests = [call.api.send_json(endpoints.SEARCH_WORKSPACE, body=body)]
    if peer_id:
        pair = {"peer_id": peer_id, "filters": conclusion_filters}
        requests.append(query_conclusions(call, query, conclusion_top_k, **pair))
    messages, *facts = await gather(*requests)
    brief = [views.picked(it, ("id", "content", "level", "created_at")) for found in facts for it in found]
    return {"messages": await views.messages(call.scope, messages), "conclusions": brief}


# Peers


async def list_peers(call: ApiCall, **paging: Any) -> Json:
    return views.ids("peers", await call.api.send_json(endpoints.PEERS, **paging))


async def get_peer_card(call: ApiCall, peer_id: str, target_peer_id: str | None = None) -> list[str] | str:
    found = await unless_missing(call.api.send(endpoints.CARD, peer_id, target=target_peer_id))
    card = await views.card(call.scope, target_peer_id or peer_id, found.peer_card if found else None)
    return "No peer card found." if card is None else card


async def get_peer_context(
    call: ApiCall, peer_id: str, target_peer_id: str | None = None, **asked: Any
) -> Json:
    target, purged = target_peer_id or peer_id, await views.being_purged(call)
    asking = call.api.send_json(endpoints.PEER_CONTEXT, peer_id, target=target_peer_id, **asked)
    found = await unless_missing(asking) or {}
    text = await views.representation(call.scope, target, found.get("representation", ""), purged)
    card = await views.card(call.scope, target, found.get("peer_card"))
    return {"peer_id": peer_id, "target_id": target, "representation": text, "peer_card": card}


async def get_representation(call: ApiCall, peer_id: str, **asked: Any) -> str:
    body, purged = _recall_body(**asked), await views.being_purged(call)
    text = (await call.api.send(endpoints.REPRESENTATION, peer_id, body=body)).representation
    return await views.representation(call.scope, body["target"] or peer_id, text, purged) or ""


def _recall_body(target_peer_id: str | None = None, sessions: list[str] | None = None, **rest: Any) -> Json:
    return {"target": target_peer_id, "filters": sessions and {"session_id": sessions}, **rest}


async def chat(call: ApiCall, peer_id: str, **asked: Any) -> Json | str:
    body = _recall_body(**asked)
    # Honcho would create an observer that it does not know, and refuse a target or a session.
    named = {endpoints.PEERS: (peer_id, body["target"]), endpoints.SESSIONS: (body.get("session_id"),)}
    found = await gather(*(call.api.find(kind, name) for kind in named for name in named[kind] if name))
    return await _answer(call, endpoints.ASK_PEER, peer_id, body=body, can_ask=all(found))


async def workspace_chat(call: ApiCall, **body: Any) -> Json | str:
    return await _answer(call, endpoints.ASK_WORKSPACE, body=body, can_ask=bool(await call.api.peers()))


async def _answer(
    call: ApiCall, endpoint: Endpoint[ChatReply], *peer: str, body: Json, can_ask: bool
) -> Json | str:
    scope, settings = call.scope, call.scope.settings
    if scope.is_purging:
        raise UserError("Honcho is still purging a forgotten session and might answer from it. Use search.")
    reply: Json = {}
    if can_ask:
        body = {"reasoning_level": settings.reasoning_level, **body}
        try:
            reply = await call.api.send_json(endpoint, *peer, body=body, timeout=settings.chat_seconds)
        except HonchoFailure as failure:
            if failure.kind != "too_slow":
                raise
            raise UserError(
                f"Honcho is too slow: no answer in {settings.chat_seconds:g} s. It was not asked again, "
                "as each try costs money. Use search or a lower level."
            ) from None
    if not body.get("include_evidence"):
        return reply.get("content") or _NO_ANSWER
    if evidence := reply.get("evidence"):
        items = evidence.get("conclusions") or []
        about = body.get("target") or "".join(peer)
        facts = [remote.statement(scope, item.get("observed_id") or about, item["content"]) for item in items]
        evidence["conclusions"] = list(compress(items, await views.surviving(scope, facts)))
    note = {"note": "Evidence needs Honcho 3.2 or later."} if reply and "evidence" not in reply else {}
    return {"content": reply.get("content"), "evidence": evidence, **note}


# Sessions


async def list_sessions(call: ApiCall, **paging: Any) -> Json:
    page = await call.api.send_json(endpoints.SESSIONS, **paging)
    return views.ids("sessions", page, without=call.scope.visibility.forgotten)


async def get_session_peers(call: ApiCall, session_id: str) -> list[str]:
    return [item["id"] for item in await call.api.every(endpoints.MEMBERS, session_id)]


async def inspect_session(call: ApiCall, session_id: str) -> Json:
    peers, messages, found = await gather(
        get_session_peers(call, session_id),
        get_session_messages(call, session_id),
        call.api.send_json(endpoints.SUMMARIES, session_id),
    )
    kinds = ("short_summary", "long_summary")
    summaries = {kind: await views.summary(call.scope, session_id, found.get(kind)) for kind in kinds}
    return {
        "session_id": session_id,
        "peers": [{"id": peer} for peer in peers],
        "message_count": messages["total"],
        "summaries": {"session_id": session_id, **summaries},
    }


async def get_session_messages(
    call: ApiCall, session_id: str, filters: Json | None = None, **paging: Any
) -> Json:
    page = await call.api.send_json(endpoints.MESSAGES, session_id, body={"filters": filters}, **paging)
    return views.paged("messages", page, await views.messages(call.scope, page["items"]))


async def get_session_message(call: ApiCall, session_id: str, message_id: str) -> Json:
    found = await unless_missing(call.api.send_json(endpoints.MESSAGE, session_id, message_id))
    for message in await views.messages(call.scope, [found] if found else []):
        return message
    raise UserError("That session has no message with that id. get_session_messages gives the ids.")


async def get_session_context(call: ApiCall, session_id: str, **asked: Any) -> Json:
    scope, target = call.scope, asked.get("peer_target")
    purged = await views.being_purged(call) if target else []
    try:
        found = await call.api.send_json(endpoints.SESSION_CONTEXT, session_id, **asked)
    except HonchoFailure as failure:
        if failure.kind != "missing" or not target or "scope" in asked:
            raise
        # Nothing is known of that peer yet, which is no reason to withhold the messages.
        without_peer = views.picked(asked, ("summary", "tokens"))
        found = await call.api.send_json(endpoints.SESSION_CONTEXT, session_id, **without_peer)
    summary = await views.summary(scope, session_id, found.get("summary"))
    context: Json = {"session_id": session_id, "summary": summary and views.camel_cased(summary)}
    context["messages"] = await views.messages(scope, found["messages"])
    if target:
        text = found.get("peer_representation")
        context["peer_representation"] = await views.representation(scope, target, text, purged)
        context["peer_card"] = await views.card(scope, target, found.get("peer_card"))
    return context


# Conclusions


def _of_pair(peer_id: str, target_peer_id: str | None = None, filters: Json | None = None) -> Json:
    if (filters or {}).keys() & {"observer", "observed", "observer_id", "observed_id"}:
        raise UserError(
            "Name the observer and the observed with `peer_id` and `target_peer_id`, not a filter."
        )
    return {**(filters or {}), "observer_id": peer_id, "observed_id": target_peer_id or peer_id}


async def _conclusions_page(call: ApiCall, filters: Json, paging: Json) -> Json:
    page = await call.api.send_json(endpoints.CONCLUSIONS, body={"filters": filters}, **paging)
    return views.paged("conclusions", page, await views.conclusions(call.scope, page["items"]))


async def list_conclusions(
    call: ApiCall,
    peer_id: str,
    target_peer_id: str | None = None,
    session_id: str | None = None,
    filters: Json | None = None,
    **paging: Any,
) -> Json:
    in_session = {"session_id": session_id} if session_id else {}
    return await _conclusions_page(call, _of_pair(peer_id, target_peer_id, filters) | in_session, paging)


async def query_conclusions(call: ApiCall, query: str, top_k: int | None = None, **pair: Any) -> list[Json]:
    body = {"query": query, "top_k": top_k, "filters": _of_pair(**pair)}
    found = await unless_missing(call.api.send_json(endpoints.SEARCH_CONCLUSIONS, body=body))
    return await views.conclusions(call.scope, found or [])


async def get_conclusions(call: ApiCall, conclusion_ids: list[str]) -> Json:
    wanted = list(dict.fromkeys(conclusion_ids))
    items = await call.api.every(endpoints.CONCLUSIONS, filters={"id": {"in": wanted}})
    found = {item["id"]: item for item in await views.conclusions(call.scope, items, with_copies=True)}
    missing = [each for each in wanted if each not in found]
    return {"conclusions": [found[each] for each in wanted if each in found], "missing": missing}


async def get_derived_conclusions(call: ApiCall, conclusion_id: str, **paging: Any) -> Json:
    try:
        return await _conclusions_page(call, {"source_ids": {"contains": conclusion_id}}, paging)
    except HonchoFailure as failure:
        if failure.kind != "rejected":
            raise
        raise too_old("3.2") from None


# Scopes


async def list_scopes(call: ApiCall, **paging: Any) -> Json:
    return views.records("scopes", await call.api.send_json(endpoints.SCOPES, **paging))


async def get_scope_status(call: ApiCall, scope_id: str) -> Json:
    found = (await call.api.send_json(endpoints.SCOPE_STATUS, scope_id))["backfill_status"]
    shown = ("state", "updated_at", "docs_copied")
    live = {name: each for name, each in found.items() if name not in call.scope.visibility.forgotten}
    sessions = {name: {key: it[key] for key in shown if it.get(key) is not None} for name, it in live.items()}
    states = Counter(each["state"] for each in sessions.values())
    counts = {state: states[state] for state in ("pending", "completed", "failed")}
    return {"scope_id": scope_id, **counts, "sessions": sessions}


async def get_scope_sessions(call: ApiCall, scope_id: str, **paging: Any) -> Json:
    page = await call.api.send_json(endpoints.SCOPE_SESSIONS, scope_id, **paging)
    return {"scope_id": scope_id} | views.ids("sessions", page, without=call.scope.visibility.forgotten)
