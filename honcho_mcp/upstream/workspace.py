"""The requests that memory makes of one Honcho workspace. Reads here create nothing."""

from collections.abc import Callable, Sequence
from typing import Any

from honcho.http import routes

from honcho_mcp.upstream.client import HonchoClient
from honcho_mcp.upstream.errors import HonchoFailure

Json = dict[str, Any]
PAGE_SIZE = 100


class Workspace:
    def __init__(self, client: HonchoClient, name: str) -> None:
        self.client = client
        self.name = name

    def sibling(self, name: str) -> "Workspace":
        """Another workspace, through the same credential."""
        return Workspace(self.client, name)

    async def request(self, method: str, route: Callable[..., str], *ids: str, **options: Any) -> Any:
        return await self.client.request(method, route, self.name, *ids, **options)

    async def _page(
        self, route: Callable[..., str], *ids: str, filters: Json | None = None, **query: Any
    ) -> Json:
        body = {"filters": filters} if filters else {}
        return _with(
            "items", await self.request("POST", route, *ids, body=body, query={"size": PAGE_SIZE, **query})
        )

    async def _unless_missing(self, method: str, route: Callable[..., str], *ids: str, **options: Any) -> Any:
        try:
            return await self.request(method, route, *ids, **options)
        except HonchoFailure as failure:
            if failure.kind != "missing":
                raise
            return None

    # The workspace itself

    async def listed(self, *, only_this: bool = True) -> list[Json]:
        """Needs a key that is not scoped to one workspace."""
        body = {"filters": {"id": self.name}} if only_this else {}
        page = _with("items", await self.client.request("POST", routes.workspaces_list, body=body))
        return [item for item in page["items"] if not only_this or item["id"] == self.name]

    async def get_or_create(self) -> Json:
        return _with(
            "created_at", await self.client.request("POST", routes.workspaces, body={"id": self.name})
        )

    async def set_metadata(self, metadata: Json, peer: str | None = None) -> None:
        route, ids = (routes.peer, [peer]) if peer else (routes.workspace, [])
        await self.request("PUT", route, *ids, body={"metadata": metadata})

    async def queue(self) -> Json:
        return _with("pending_work_units", await self.request("GET", routes.workspace_queue_status))

    async def delete(self) -> None:
        await self._unless_missing("DELETE", routes.workspace)

    # Peers

    async def peers(self, only: str | None = None) -> list[Json]:
        return list((await self._page(routes.peers_list, filters={"id": only} if only else None))["items"])

    async def get_or_create_peer(self, peer: str) -> Json:
        return _with("id", await self.request("POST", routes.peers, body={"id": peer}))

    async def peer_context(self, observer: str, target: str) -> Json:
        query = {"target": target, "max_conclusions": PAGE_SIZE}
        return await self._unless_missing("GET", routes.peer_context, observer, query=query) or {}

    async def chat(self, observer: str, target: str, query: str, level: str, timeout: float) -> str | None:
        """Creates `observer` if it is missing, so check that first."""
        body = {
            "query": query,
            "reasoning_level": level,
            **({"target": target} if target != observer else {}),
        }
        answer = await self._unless_missing("POST", routes.peer_chat, observer, body=body, timeout=timeout)
        return answer.get("content") if answer else None

    # Sessions

    async def sessions(self) -> list[str]:
        return [item["id"] for item in (await self._page(routes.sessions_list))["items"]]

    async def join(self, session: str, members: dict[str, Json]) -> None:
        """Someone who is a member already keeps their flags."""
        await self.request("POST", routes.sessions, body={"id": session, "peers": members})

    async def set_member_flags(self, session: str, peer: str, flags: Json) -> None:
        await self.request("PUT", routes.session_peer_config, session, peer, body=flags)

    async def context(self, session: str, query: Json) -> Json:
        """Empty when a peer that `query` names does not exist yet."""
        return await self._unless_missing("GET", routes.session_context, session, query=query) or {}

    async def delete_session(self, session: str) -> None:
        await self._unless_missing("DELETE", routes.session, session)

    # Messages

    async def add_messages(self, session: str, messages: Sequence[Json]) -> None:
        stored = await self.request("POST", routes.messages, session, body={"messages": messages})
        _items(stored, expected=len(messages))

    async def messages(self, session: str, filters: Json | None = None, **query: Any) -> Json:
        """One page, with `items`, `total` and `pages`."""
        return await self._page(routes.messages_list, session, filters=filters, **query)

    async def search(self, query: str, filters: Json, limit: int) -> list[Json]:
        body = {"query": query, "limit": limit, **({"filters": filters} if filters else {})}
        return _items(await self.request("POST", routes.workspace_search, body=body))

    # Conclusions

    async def add_conclusion(self, conclusion: Json) -> str:
        stored = await self.request("POST", routes.conclusions, body={"conclusions": [conclusion]})
        return str(_items(stored, expected=1)[0]["id"])

    async def conclusions(self, filters: Json, **query: Any) -> list[Json]:
        """Newest first."""
        return list((await self._page(routes.conclusions_list, filters=filters, **query))["items"])

    async def query_conclusions(self, query: str, filters: Json, limit: int) -> list[Json]:
        body = {"query": query, "filters": filters, "top_k": limit}
        return _items(await self._unless_missing("POST", routes.conclusions_query, body=body) or [])

    async def delete_conclusion(self, conclusion_id: str) -> None:
        await self._unless_missing("DELETE", routes.conclusion, conclusion_id)


# A proxy's or a captive portal's 200 must not pass for Honcho's answer.


def _with(key: str, reply: object) -> Json:
    if not isinstance(reply, dict) or key not in reply:
        raise HonchoFailure("broken", may_have_landed=True)
    return reply


def _items(reply: object, expected: int | None = None) -> list[Json]:
    if not isinstance(reply, list) or expected not in (None, len(reply)):
        raise HonchoFailure("broken", may_have_landed=True)
    return reply
