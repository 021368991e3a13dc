"""Lets the API tools call a session by its name, though Honcho knows it by another id, or by several.

A rebuild gives it a new id, and another tool may go on under the old one, or under a forgotten one's.
"""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from honcho_mcp.journal.mirror.rebuilds import Rebuilds
from honcho_mcp.memory.api.joined_replies import joined
from honcho_mcp.scope.session_names import is_revision
from honcho_mcp.sync.remade import Series, has_strays
from honcho_mcp.sync.session_ids import name_of
from honcho_mcp.upstream import endpoints
from honcho_mcp.upstream.endpoints import Endpoint, HonchoMessage, Json
from honcho_mcp.upstream.workspace import Workspace

_SESSION_KEYS = ("session_id", "session_ids")
_SUMMARY_KEYS = ("summary", "short_summary", "long_summary")
_GIVE_SESSIONS = (
    endpoints.SESSIONS,
    endpoints.CREATE_SESSION,
    endpoints.SCOPE_SESSIONS,
    endpoints.REMOVE_MEMBERS,
)
_ACROSS_SESSIONS = (
    endpoints.SESSIONS,
    endpoints.SCOPE_SESSIONS,
    endpoints.SEARCH_WORKSPACE,
    endpoints.SEARCH_PEER,
    endpoints.CONCLUSIONS,
    endpoints.SEARCH_CONCLUSIONS,
)


@dataclass(frozen=True)
class NamingWorkspace(Workspace):
    """Takes and gives names, for one call. Users' metadata is left as it is."""

    plain: Workspace
    rebuilt: dict[str, Rebuilds]
    forgotten: Collection[str]
    series_of: Callable[[str], Awaitable[Series | None]]
    # The forgotten ids that Honcho has been seen to have made anew.
    remade: dict[str, Series] = field(default_factory=dict)

    def sibling(self, name: str) -> Workspace:
        return self if name == self.name else self.plain.sibling(name)

    async def _request(self, endpoint: Endpoint[Any], *ids: str, **options: Any) -> Any:
        keys = (*_SESSION_KEYS, "id") if endpoint in _GIVE_SESSIONS else _SESSION_KEYS
        path = endpoint.path(self.name, *(f"<{place}>" for place in range(len(ids))))
        place = next((n for n in range(len(ids)) if f"/sessions/<{n}>" in path), None)
        options = await self._with_ids(options, keys)
        send = partial(super()._request, endpoint)
        if place is None:
            reply = await send(*ids, **options)
            if endpoint in _ACROSS_SESSIONS and await self._tells_of_remade(endpoint, reply):
                # The first reply may be from before the old session's purge.
                reply = await send(*ids, **options)
            return self._named(reply, keys)

        async def under(honcho_id: str, **options: Any) -> Any:
            reply = await send(*ids[:place], honcho_id, *ids[place + 1 :], **options)
            endpoint.parse(reply)
            return await self._without_stray_summary(honcho_id, reply)

        return self._named(await joined(endpoint, under, await self._ids(ids[place]), options), keys)

    def _present(self, name: str) -> str:
        return self.rebuilt[name].present if name in self.rebuilt else name

    async def _ids(self, name: str) -> list[str]:
        """Those that hold a part of it now, our own first. Honcho is asked only if there may be several."""
        present, earlier = self._present(name), [it for it in self.forgotten if is_revision(name, it)]
        if name in self.forgotten or (name == present and not earlier):
            return [present]
        series = await self.series_of(earlier[0]) if earlier else None
        wanted = [present, name, *(series.names if series and series.successor.name == name else ())]
        found = await self._in_use(wanted)
        ids = [it for it in dict.fromkeys(wanted) if it in found] or [present]
        # While it is rebuilt, its ids hold the same messages.
        return ids[:1] if name in self.rebuilt and self.rebuilt[name].claim else ids

    async def _in_use(self, honcho_ids: list[str]) -> set[str]:
        """A forgotten one only if it has been made anew."""
        listed = await self.plain.sessions_among(honcho_ids)
        for session in listed:
            series = await self.series_of(session.id) if session.id in self.forgotten else None
            if series and series.is_remade(session):
                self.remade[session.id] = series
        return {it.id for it in listed if it.id in self.remade or it.id not in self.forgotten}

    async def _tells_of_remade(self, endpoint: Endpoint[Any], reply: Any) -> bool:
        found = endpoint.parse(reply)
        items = found if isinstance(found, list) else found.items
        named = {it.id if endpoint in _GIVE_SESSIONS else it.session_id for it in items}
        gone = [it for it in named if it in self.forgotten and it not in self.remade]
        return bool(gone and await self._in_use(gone))

    async def _without_stray_summary(self, honcho_id: str, reply: Any) -> Any:
        series = self.remade.get(honcho_id)
        keys = [key for key in _SUMMARY_KEYS if reply.get(key)] if isinstance(reply, dict) else []
        if series and keys and await has_strays(self.plain, honcho_id, series):
            return reply | dict.fromkeys(keys)
        return reply

    async def _with_ids(self, value: Any, keys: tuple[str, ...], path: tuple[str, ...] = ()) -> Any:
        """`path` has the keys that lead to `value`."""
        is_session = not set(path).isdisjoint(keys)
        if "metadata" in path:
            return value
        if isinstance(value, dict):
            return {key: await self._with_ids(item, keys, (*path, key)) for key, item in value.items()}
        if isinstance(value, list):
            if is_session and all(isinstance(item, str) for item in value):
                return [each for item in value for each in await self._ids(item)]
            return [await self._with_ids(item, keys, path) for item in value]
        if not (is_session and isinstance(value, str)):
            return value
        # Making a session, or setting its metadata, leaves another tool's part as it is.
        ids = [self._present(value)] if path == ("body", "id") else await self._ids(value)
        return ids if len(ids) > 1 and "filters" in path and path[-1] == "session_id" else ids[0]

    def _named(self, reply: Any, keys: tuple[str, ...]) -> Any:
        if isinstance(reply, list):
            named = [self._named(item, keys) for item in reply]
            # A session is listed under each of its ids.
            return list({it["id"]: it for it in named}.values()) if _are_sessions(named, keys) else named
        if not isinstance(reply, dict):
            return reply
        inner = {key: item if key == "metadata" else self._named(item, keys) for key, item in reply.items()}
        if isinstance(reply.get("items"), list) and isinstance(reply.get("total"), int):
            inner["total"] -= len(reply["items"]) - len(inner["items"])
        return inner | {key: self._name(reply, key) for key in keys if isinstance(reply.get(key), str)}

    def _name(self, item: Json, key: str) -> str:
        """A stray message stays in the forgotten session, and so is not shown."""
        series = self.remade.get(item[key])
        if series and not ("peer_id" in item and series.is_stray(HonchoMessage.model_validate(item))):
            return series.successor.name
        return name_of(item[key])


def _are_sessions(items: list[Any], keys: tuple[str, ...]) -> bool:
    return "id" in keys and all(isinstance(item, dict) and isinstance(item.get("id"), str) for item in items)
