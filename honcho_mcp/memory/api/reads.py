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
_BRIEF_CONCLUSION = ("id", "content", "level", "created_at")


class Reads(ApiCall):
    async def inspect_workspace(self) -> Json:
        own, peers, sessions = await gather(self.workspace_record(), self.list_peers(), self.list_sessions())
        return {
            "workspace_id": self.api.name,
            "metadata": own.metadata if own else {},
            "configuration": views.camel_cased(own.configuration, throughout=True) if own else {},
            "peer_count": peers["total"],
            "peers": peers["peers"],
            "session_count": sessions["total"],
            "sessions": sessions["sessions"],
        }

    async def list_workspaces(self, **paging: Any) -> Json:
        return views.records("workspaces", await self.api.send_json(endpoints.WORKSPACES, **paging))

    async def get_metadata(self, peer_id: str | None, session_id: str | None) -> Json:
        if named := session_id or peer_id:
            record = await self.api.find(endpoints.SESSIONS if session_id else endpoints.PEERS, named)
        else:
            record = await self.workspace_record()
        return record.metadata if record else {}

    async def get_queue_status(self) -> Json:
        status = await self.api.send_json(endpoints.QUEUE)
        by_session = status.pop("sessions", None) or {}
        sessions = {name: views.camel_cased(each) for name, each in by_session.items()}
        return views.camel_cased(status) | ({"sessions": sessions} if sessions else {})

    async def search(
        self, body: Json, peer_id: str | None, session_id: str | None, top_k: int | None, filters: Json | None
    ) -> Json:
        """`body` asks for the messages; `top_k` and `filters` are for the conclusions."""
        if body["scope"] and (peer_id or session_id):
            raise UserError("Pass `scope` without `peer_id` and `session_id`: it searches its own sessions.")
        if named := session_id or peer_id:
            endpoint = endpoints.SEARCH_SESSION if session_id else endpoints.SEARCH_PEER
            requests = [self.api.send_json(endpoint, named, body=body)]
        else:
            requests = [self.api.send_json(endpoints.SEARCH_WORKSPACE, body=body)]
        if peer_id:
            requests.append(self.query_conclusions(peer_id, peer_id, body["query"], top_k, filters))
        messages, *facts = await gather(*requests)
        brief = [views.picked(fact, _BRIEF_CONCLUSION) for found in facts for fact in found]
        return {"messages": await views.messages(self.scope, messages), "conclusions": brief}

    # Peers

    async def list_peers(self, **paging: Any) -> Json:
        return views.ids("peers", await self.api.send_json(endpoints.PEERS, **paging))

    async def get_peer_card(self, peer_id: str, target_peer_id: str | None) -> list[str] | str:
        found = await unless_missing(self.api.send(endpoints.CARD, peer_id, target=target_peer_id))
        card = await views.card(self.scope, target_peer_id or peer_id, found.peer_card if found else None)
        return "No peer card found." if card is None else card

    async def get_peer_context(self, peer_id: str, target_peer_id: str | None, **asked: Any) -> Json:
        target, purged = target_peer_id or peer_id, await views.being_purged(self)
        asking = self.api.send_json(endpoints.PEER_CONTEXT, peer_id, target=target_peer_id, **asked)
        found = await unless_missing(asking) or {}
        text = await views.representation(self.scope, target, found.get("representation", ""), purged)
        card = await views.card(self.scope, target, found.get("peer_card"))
        return {"peer_id": peer_id, "target_id": target, "representation": text, "peer_card": card}

    async def get_representation(self, peer_id: str, target_peer_id: str | None, **asked: Any) -> str:
        body, purged = _recall_body(target_peer_id, **asked), await views.being_purged(self)
        text = (await self.api.send(endpoints.REPRESENTATION, peer_id, body=body)).representation
        return await views.representation(self.scope, target_peer_id or peer_id, text, purged) or ""

    async def chat(self, peer_id: str, target_peer_id: str | None, **asked: Any) -> Json | str:
        body = _recall_body(target_peer_id, **asked)
        # Honcho would create an observer that it does not know, and refuse a target or a session.
        named = {endpoints.PEERS: (peer_id, target_peer_id), endpoints.SESSIONS: (body["session_id"],)}
        found = await gather(*(self.api.find(kind, name) for kind in named for name in named[kind] if name))
        return await self._answer(endpoints.ASK_PEER, peer_id, body=body, can_ask=all(found))

    async def workspace_chat(self, **body: Any) -> Json | str:
        return await self._answer(endpoints.ASK_WORKSPACE, body=body, can_ask=bool(await self.api.peers()))

    async def _answer(
        self, endpoint: Endpoint[ChatReply], *peer: str, body: Json, can_ask: bool
    ) -> Json | str:
        scope, settings = self.scope, self.scope.settings
        if scope.is_purging:
            raise UserError(
                "Honcho is still purging a forgotten session and might answer from it. Use search."
            )
        reply: Json = {}
        if can_ask:
            body = body | {"reasoning_level": body["reasoning_level"] or settings.reasoning_level}
            try:
                reply = await self.api.send_json(endpoint, *peer, body=body, timeout=settings.chat_seconds)
            except HonchoFailure as failure:
                if failure.kind != "too_slow":
                    raise
                raise UserError(
                    f"Honcho is too slow: no answer in {settings.chat_seconds:g} s. It was not asked again, "
                    "as each try costs money. Use search or a lower level."
                ) from None
        if not body["include_evidence"]:
            return reply.get("content") or _NO_ANSWER
        if evidence := reply.get("evidence"):
            items = evidence.get("conclusions") or []
            about = body.get("target") or "".join(peer)
            facts = [remote.statement(scope, it.get("observed_id") or about, it["content"]) for it in items]
            evidence["conclusions"] = list(compress(items, await views.surviving(scope, facts)))
        note = {"note": "Evidence needs Honcho 3.2 or later."} if reply and "evidence" not in reply else {}
        return {"content": reply.get("content"), "evidence": evidence, **note}

    # Sessions

    async def list_sessions(self, **paging: Any) -> Json:
        page = await self.api.send_json(endpoints.SESSIONS, **paging)
        return views.ids("sessions", page, without=self.scope.visibility.forgotten)

    async def get_session_peers(self, session_id: str) -> list[str]:
        return list(dict.fromkeys(item["id"] for item in await self.api.every(endpoints.MEMBERS, session_id)))

    async def inspect_session(self, session_id: str) -> Json:
        peers, messages, found = await gather(
            self.get_session_peers(session_id),
            self.get_session_messages(session_id),
            self.api.send_json(endpoints.SUMMARIES, session_id),
        )
        kinds = ("short_summary", "long_summary")
        summaries = {kind: await views.summary(self, session_id, found.get(kind)) for kind in kinds}
        return {
            "session_id": session_id,
            "peers": [{"id": peer} for peer in peers],
            "message_count": messages["total"],
            "summaries": {"session_id": session_id, **summaries},
        }

    async def get_session_messages(self, session_id: str, filters: Json | None = None, **paging: Any) -> Json:
        page = await self.api.send_json(endpoints.MESSAGES, session_id, body={"filters": filters}, **paging)
        return views.paged("messages", page, await views.messages(self.scope, page["items"]))

    async def get_session_message(self, session_id: str, message_id: str) -> Json:
        found = await unless_missing(self.api.send_json(endpoints.MESSAGE, session_id, message_id))
        for message in await views.messages(self.scope, [found] if found else []):
            return message
        raise UserError("That session has no message with that id. get_session_messages gives the ids.")

    async def get_session_context(self, session_id: str, **asked: Any) -> Json:
        scope, target = self.scope, asked["peer_target"]
        purged = await views.being_purged(self) if target else []
        try:
            found = await self.api.send_json(endpoints.SESSION_CONTEXT, session_id, **asked)
        except HonchoFailure as failure:
            if failure.kind != "missing" or not target or asked["scope"]:
                raise
            # Nothing is known of that peer yet, which is no reason to withhold the messages.
            without_peer = views.picked(asked, ("summary", "tokens"))
            found = await self.api.send_json(endpoints.SESSION_CONTEXT, session_id, **without_peer)
        summary = await views.summary(self, session_id, found.get("summary"))
        context: Json = {"session_id": session_id, "summary": summary and views.camel_cased(summary)}
        context["messages"] = await views.messages(scope, found["messages"])
        if target:
            text = found.get("peer_representation")
            context["peer_representation"] = await views.representation(scope, target, text, purged)
            context["peer_card"] = await views.card(scope, target, found.get("peer_card"))
        return context

    # Conclusions

    async def _conclusions_page(self, filters: Json, paging: Json) -> Json:
        page = await self.api.send_json(endpoints.CONCLUSIONS, body={"filters": filters}, **paging)
        return views.paged("conclusions", page, await views.conclusions(self.scope, page["items"]))

    async def list_conclusions(
        self, peer_id: str, target: str | None, session_id: str | None, filters: Json | None, paging: Json
    ) -> Json:
        in_session = {"session_id": session_id} if session_id else {}
        return await self._conclusions_page(_of_pair(peer_id, target, filters) | in_session, paging)

    async def query_conclusions(
        self, peer_id: str, target_peer_id: str | None, query: str, top_k: int | None, filters: Json | None
    ) -> list[Json]:
        body = {"query": query, "top_k": top_k, "filters": _of_pair(peer_id, target_peer_id, filters)}
        found = await unless_missing(self.api.send_json(endpoints.SEARCH_CONCLUSIONS, body=body))
        return await views.conclusions(self.scope, found or [])

    async def get_conclusions(self, conclusion_ids: list[str]) -> Json:
        wanted = list(dict.fromkeys(conclusion_ids))
        items = await self.api.every(endpoints.CONCLUSIONS, filters={"id": {"in": wanted}})
        found = {item["id"]: item for item in await views.conclusions(self.scope, items, with_copies=True)}
        missing = [each for each in wanted if each not in found]
        return {"conclusions": [found[each] for each in wanted if each in found], "missing": missing}

    async def get_derived_conclusions(self, conclusion_id: str, **paging: Any) -> Json:
        try:
            return await self._conclusions_page({"source_ids": {"contains": conclusion_id}}, paging)
        except HonchoFailure as failure:
            if failure.kind != "rejected":
                raise
            raise too_old("3.2") from None

    # Scopes

    async def list_scopes(self, **paging: Any) -> Json:
        return views.records("scopes", await self.api.send_json(endpoints.SCOPES, **paging))

    async def get_scope_status(self, scope_id: str) -> Json:
        found = (await self.api.send_json(endpoints.SCOPE_STATUS, scope_id))["backfill_status"]
        shown = ("state", "updated_at", "docs_copied")
        live = [(name, each) for name, each in found.items() if name not in self.scope.visibility.forgotten]
        sessions = {name: {key: it[key] for key in shown if it.get(key) is not None} for name, it in live}
        states = Counter(each["state"] for each in sessions.values())
        counts = {state: states[state] for state in ("pending", "completed", "failed")}
        return {"scope_id": scope_id, **counts, "sessions": sessions}

    async def get_scope_sessions(self, scope_id: str, **paging: Any) -> Json:
        page = await self.api.send_json(endpoints.SCOPE_SESSIONS, scope_id, **paging)
        return {"scope_id": scope_id} | views.ids("sessions", page, without=self.scope.visibility.forgotten)


def _recall_body(target_peer_id: str | None, sessions: list[str] | None, **rest: Any) -> Json:
    return {"target": target_peer_id, "filters": sessions and {"session_id": sessions}, **rest}


def _of_pair(peer_id: str, target_peer_id: str | None, filters: Json | None) -> Json:
    if (filters or {}).keys() & {"observer", "observed", "observer_id", "observed_id"}:
        raise UserError(
            "Name the observer and the observed with `peer_id` and `target_peer_id`, not a filter."
        )
    return {**(filters or {}), "observer_id": peer_id, "observed_id": target_peer_id or peer_id}
