"""The folders that a stdio host has open. A call may concern any of them, so each one's policy applies."""

import os
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any
from urllib.parse import unquote

import anyio
import mcp_types as types
from mcp.server import Server
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import BaseModel, ValidationError

from honcho_mcp.config.errors import UserError
from honcho_mcp.tools.server import Context, InputNeeded

_ANSWER = "honcho-mcp/roots"
_CHANGED = "notifications/roots/list_changed"
_REQUEST = types.ListRootsRequest()
_THIS_HOST = ("", "localhost")
_SECONDS = 5.0
_SECONDS_IF_SILENT = 1.0
# A scheme has two letters or more, since one is a drive.
_URI = re.compile(
    r"(?P<scheme>[a-z][a-z0-9+.-]+):(?://(?P<host>(?![a-z]:)[^/\\]*)?)?(?P<path>.*)", re.I | re.DOTALL
)
_DRIVE = re.compile(r"/*([a-z]:(?:[/\\].*)?)", re.I | re.DOTALL)


class _Listing(BaseModel):
    """The SDK's own type refuses the whole list for one root that is no `file:` URL."""

    roots: list[Any]


class Roots:
    def __init__(self) -> None:
        self._kept: tuple[str, ...] | None = None
        self._changes = 0
        self._has_answered = False
        self._failures = 0
        # What stands in for the roots of a host that never lists them.
        self._projects: dict[str, None] = {}

    def attach(self, server: Server[Any]) -> None:
        server.add_notification_handler(_CHANGED, types.NotificationParams, self._forget)
        server.middleware.append(_carry_answer)

    async def folders(self, context: Context) -> tuple[str, ...]:
        """The working directory if the host has none. Raises UserError rather than guess that it has none."""
        capabilities = context.session.client_capabilities
        if not capabilities or capabilities.roots is None:
            return _working_directory()
        if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
            # This revision gives no notice of a change, so every call asks.
            if _ANSWER not in (context.params or {}):
                raise InputNeeded(types.InputRequiredResult(input_requests={_ANSWER: _REQUEST}))
            found = _folders((context.params or {})[_ANSWER])
        elif (found := self._kept) is None:
            changes = self._changes
            found = await _ask(context, _SECONDS_IF_SILENT if self._is_silent else _SECONDS)
            if capabilities.roots.list_changed and changes == self._changes:
                self._kept = found
        if found is None:
            return self._stand_ins(context)
        self._has_answered = True
        return found or _working_directory()

    @property
    def _is_silent(self) -> bool:
        """Some hosts declare roots and never list them."""
        return self._failures > 1 and not self._has_answered

    def _stand_ins(self, context: Context) -> tuple[str, ...]:
        self._failures += 1
        problem = "The host did not list its open folders, so their memory policies are unknown."
        if not self._is_silent:
            raise UserError(f"{problem} Nothing was done. Call again.")
        project = ((context.params or {}).get("arguments") or {}).get("project")
        if isinstance(project, str):
            self._projects |= dict.fromkeys(paths_of(project))
        if not self._projects:
            raise UserError(
                f"{problem} Nothing was done. Call again with `project`: "
                "the absolute path of the folder that you work in, or `~` if there is none."
            )
        return (*_working_directory(), *self._projects)

    async def _forget(self, _context: Context, _params: object) -> None:
        self._kept = None
        self._changes += 1


def paths_of(root: str, *, windows: bool = os.name == "nt") -> list[str]:
    """The paths that a root may mean, likeliest first. Hosts differ in what they escape."""
    uri = _URI.fullmatch(root)
    # VS Code gives `vscode-remote` to a server that it runs in WSL, in a container or over SSH.
    if uri and uri["scheme"].lower() not in ("file", "vscode-remote"):
        return []
    path = uri["path"] if uri else os.path.expanduser(root)  # noqa: PTH111 - never raises
    if windows and uri and uri["scheme"].lower() == "file" and (uri["host"] or "").lower() not in _THIS_HOST:
        path = f"//{uri['host']}{path}"
    decoded = unquote(path, errors="surrogateescape")
    spellings = dict.fromkeys((decoded, path) if uri else (path, decoded))
    return [found for each in spellings if "\0" not in each and (found := _absolute(each, windows))]


def _absolute(path: str, windows: bool) -> str | None:
    if windows and (drive := _DRIVE.fullmatch(path)):
        path = f"{drive[1]}/"
    pure = PureWindowsPath(path) if windows else PurePosixPath(path)
    return str(pure) if pure.is_absolute() else None


def _folders(answer: object) -> tuple[str, ...] | None:
    """None if the answer cannot be understood. A root that is no folder here is passed over."""
    try:
        roots = _Listing.model_validate(answer).roots
    except ValidationError:
        return None
    uris = [uri for root in roots if isinstance(root, dict) and isinstance(uri := root.get("uri"), str)]
    found: list[str] = []
    for paths in map(paths_of, uris):
        found += list(filter(os.path.exists, paths)) or paths[:1]
    if roots and not found and not any(map(_URI.fullmatch, uris)):
        return None
    return tuple(dict.fromkeys(found))


async def _ask(context: Context, seconds: float) -> tuple[str, ...] | None:
    try:
        with anyio.fail_after(seconds):
            return _folders(await context.session.send_request(_REQUEST, _Listing))
    except MCPError as error:
        return () if error.code == types.METHOD_NOT_FOUND else None
    except (TimeoutError, ValidationError):
        return None


async def _carry_answer(ctx: Context, call_next: Callable[[Context], Awaitable[Any]]) -> Any:
    """Takes the host's list past the SDK's check, and asks for it again with any further question."""
    params = dict(ctx.params or {})
    answers = params.get("inputResponses")
    if not isinstance(answers, dict) or _ANSWER not in answers:
        return await call_next(ctx)
    others = {key: answer for key, answer in answers.items() if key != _ANSWER}
    params |= {"inputResponses": others, _ANSWER: answers[_ANSWER]}
    result = await call_next(replace(ctx, params=params))
    if "inputRequests" in result:
        result["inputRequests"][_ANSWER] = _REQUEST.model_dump(exclude_none=True)
    return result


def _working_directory() -> tuple[str, ...]:
    with suppress(OSError):
        return (str(Path.cwd()),)
    return ()
