"""Lets the API tools go on calling a rebuilt session by its name, though Honcho knows it by another id."""

from dataclasses import dataclass, replace
from typing import Any

from honcho_mcp.journal.mirror.rebuilds import Rebuilds
from honcho_mcp.sync.session_ids import name_of
from honcho_mcp.upstream import endpoints
from honcho_mcp.upstream.endpoints import Endpoint
from honcho_mcp.upstream.workspace import Workspace

_SESSION_KEYS = ("session_id", "session_ids")
_GIVE_SESSIONS = (
    endpoints.SESSIONS,
    endpoints.CREATE_SESSION,
    endpoints.SCOPE_SESSIONS,
    endpoints.REMOVE_MEMBERS,
)


@dataclass(frozen=True)
class NamingWorkspace(Workspace):
    """Takes and gives names. Users' metadata is left as it is."""

    rebuilt: dict[str, Rebuilds]

    def sibling(self, name: str) -> Workspace:
        return self if name == self.name else replace(self, name=name, rebuilt={})

    async def _request(self, endpoint: Endpoint[Any], *ids: str, **options: Any) -> Any:
        keys = (*_SESSION_KEYS, "id") if endpoint in _GIVE_SESSIONS else _SESSION_KEYS
        path = endpoint.path(self.name, *(f"<{place}>" for place in range(len(ids))))
        ids = tuple(self._present(it) if f"/sessions/<{n}>" in path else it for n, it in enumerate(ids))
        return _named(await super()._request(endpoint, *ids, **self._with_ids(options, keys)), keys)

    def _present(self, name: str) -> str:
        return self.rebuilt[name].present if name in self.rebuilt else name

    def _with_ids(self, value: Any, keys: tuple[str, ...], *, is_session: bool = False) -> Any:
        if isinstance(value, list):
            return [self._with_ids(item, keys, is_session=is_session) for item in value]
        if isinstance(value, dict):
            return {
                key: item
                if key == "metadata"
                else self._with_ids(item, keys, is_session=is_session or key in keys)
                for key, item in value.items()
            }
        return self._present(value) if is_session and isinstance(value, str) else value


def _named(reply: Any, keys: tuple[str, ...]) -> Any:
    if isinstance(reply, list):
        named = [_named(item, keys) for item in reply]
        # While it is rebuilt, a session is listed under two ids.
        return list({item["id"]: item for item in named}.values()) if _are_sessions(named, keys) else named
    if not isinstance(reply, dict):
        return reply
    names = {key: name_of(reply[key]) for key in keys if isinstance(reply.get(key), str)}
    return {key: item if key == "metadata" else _named(item, keys) for key, item in reply.items()} | names


def _are_sessions(items: list[Any], keys: tuple[str, ...]) -> bool:
    return "id" in keys and all(isinstance(item, dict) and isinstance(item.get("id"), str) for item in items)
