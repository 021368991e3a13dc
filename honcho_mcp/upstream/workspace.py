"""Our client for one Honcho workspace. Reads here create nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, TypeVar

from honcho.api_types import PeerContextResponse, QueueStatusResponse, SessionContextResponse

from honcho_mcp.upstream import endpoints
from honcho_mcp.upstream.client import HonchoClient
from honcho_mcp.upstream.endpoints import Conclusion, Endpoint, HonchoMessage, Json, ReplyPage, Resource
from honcho_mcp.upstream.errors import HonchoFailure, unless_missing

T = TypeVar("T")
PAGE_SIZE = 100


@dataclass(frozen=True)
class Workspace:
    client: HonchoClient
    name: str

    def sibling(self, name: str) -> "Workspace":
        """Another workspace, through the same credential."""
        return Workspace(self.client, name)

    async def send(self, endpoint: Endpoint[T], *ids: str, **options: Any) -> T:
        """One request, with the options of `HonchoClient.request`."""
        return endpoint.parse(await self.client.request(endpoint, self.name, *ids, **options))

    async def send_json(self, endpoint: Endpoint[T], *ids: str, **options: Any) -> Any:
        """The reply is checked too, but is given as Honcho sent it, for tools that pass it on."""
        reply = await self.client.request(endpoint, self.name, *ids, **options)
        endpoint.parse(reply)
        return reply

    async def _page(
        self, listing: Endpoint[ReplyPage[T]], *ids: str, filters: Json | None = None, **query: Any
    ) -> ReplyPage[T]:
        query.setdefault("size", PAGE_SIZE)
        return await self.send(listing, *ids, body={"filters": filters or None}, **query)

    async def every(
        self, listing: Endpoint[ReplyPage[T]], *ids: str, filters: Json | None = None
    ) -> list[Json]:
        """The items of all pages, as Honcho sent them."""
        items: list[Json] = []
        body = filters and {"filters": filters}
        for number in count(1):
            page = await self.send_json(listing, *ids, body=body, page=number, size=PAGE_SIZE)
            items += page["items"]
            if number >= page["pages"]:
                break
        return items

    async def find(self, listing: Endpoint[ReplyPage[Resource]], identifier: str) -> Resource | None:
        """Asking for a workspace, a peer or a session by name would create it."""
        page = await self._page(listing, filters={"id": identifier})
        return next((item for item in page.items if item.id == identifier), None)

    # The workspace itself

    async def workspaces(self) -> list[Resource]:
        """Needs a key that is not scoped to one workspace."""
        return (await self.send(endpoints.WORKSPACES, body={})).items

    async def listed(self) -> Resource | None:
        """Needs a key that is not scoped to one workspace."""
        return await self.find(endpoints.WORKSPACES, self.name)

    async def get_or_create(self) -> Resource:
        return await self.send(endpoints.CREATE_WORKSPACE, body={"id": self.name})

    async def own_record(self, *, exists: bool = False) -> Resource | None:
        """None if the workspace is missing. Without `exists`, also if only creating it would show it."""
        if self.client.link.scoped_workspace is None:
            try:
                return await self.listed()
            except HonchoFailure as failure:
                if not failure.is_refusal:
                    raise
        is_there = exists or await self.peers() or await self.sessions()
        return await self.get_or_create() if is_there else None

    async def set_metadata(self, metadata: Json, peer: str | None = None) -> None:
        endpoint, ids = (endpoints.UPDATE_PEER, [peer]) if peer else (endpoints.UPDATE_WORKSPACE, [])
        await self.send(endpoint, *ids, body={"metadata": metadata})

    async def queue(self) -> QueueStatusResponse:
        return await self.send(endpoints.QUEUE)

    async def delete(self) -> None:
        await unless_missing(self.send(endpoints.DELETE_WORKSPACE))

    # Peers

    async def peers(self) -> list[Resource]:
        return (await self._page(endpoints.PEERS)).items

    async def peer(self, peer: str) -> Resource | None:
        return await self.find(endpoints.PEERS, peer)

    async def get_or_create_peer(self, peer: str) -> Resource:
        return await self.send(endpoints.CREATE_PEER, body={"id": peer})

    async def peer_context(self, observer: str, target: str) -> PeerContextResponse | None:
        request = self.send(endpoints.PEER_CONTEXT, observer, target=target, max_conclusions=PAGE_SIZE)
        return await unless_missing(request)

    async def chat(self, observer: str, target: str, query: str, level: str, timeout: float) -> str | None:
        """Creates `observer` if it is missing, so check that first."""
        body = {"query": query, "reasoning_level": level, "target": target if target != observer else None}
        answer = await unless_missing(self.send(endpoints.ASK_PEER, observer, body=body, timeout=timeout))
        return answer.content if answer else None

    # Sessions

    async def sessions(self) -> list[str]:
        return [item.id for item in (await self._page(endpoints.SESSIONS)).items]

    async def join(self, session: str, members: dict[str, Json]) -> None:
        """Someone who is a member already keeps their flags."""
        await self.send(endpoints.CREATE_SESSION, body={"id": session, "peers": members})

    async def set_member_flags(self, session: str, peer: str, flags: Json) -> None:
        await self.send(endpoints.SET_MEMBER_FLAGS, session, peer, body=flags)

    async def context(self, session: str, query: Json) -> SessionContextResponse:
        """Empty when a peer that `query` names does not exist yet."""
        found = await unless_missing(self.send(endpoints.SESSION_CONTEXT, session, **query))
        return found or SessionContextResponse(id=session, messages=[])

    async def delete_session(self, session: str) -> None:
        await unless_missing(self.send(endpoints.DELETE_SESSION, session))

    # Messages

    async def add_messages(self, session: str, messages: Sequence[Json]) -> None:
        _expect(messages, await self.send(endpoints.CREATE_MESSAGES, session, body={"messages": messages}))

    async def messages(
        self, session: str, filters: Json | None = None, **query: Any
    ) -> ReplyPage[HonchoMessage]:
        return await self._page(endpoints.MESSAGES, session, filters=filters, **query)

    async def search(self, query: str, filters: Json, limit: int) -> list[HonchoMessage]:
        body = {"query": query, "limit": limit, "filters": filters or None}
        return await self.send(endpoints.SEARCH_WORKSPACE, body=body)

    # Conclusions

    async def add_conclusions(self, conclusions: Sequence[Json]) -> list[Conclusion]:
        stored = await self.send(endpoints.CREATE_CONCLUSIONS, body={"conclusions": conclusions})
        return _expect(conclusions, stored)

    async def conclusions(self, filters: Json, **query: Any) -> list[Conclusion]:
        """Newest first."""
        return (await self._page(endpoints.CONCLUSIONS, filters=filters, **query)).items

    async def query_conclusions(self, query: str, filters: Json, limit: int) -> list[Conclusion]:
        body = {"query": query, "filters": filters, "top_k": limit}
        return await unless_missing(self.send(endpoints.SEARCH_CONCLUSIONS, body=body)) or []

    async def delete_conclusion(self, conclusion_id: str) -> None:
        await unless_missing(self.send(endpoints.DELETE_CONCLUSION, conclusion_id))


def _expect(sent: Sequence[Json], stored: list[T]) -> list[T]:
    if len(stored) != len(sent):
        raise HonchoFailure("broken", may_have_landed=True)
    return stored
