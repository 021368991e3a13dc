"""`/mcp`: checks the token, then hands the request to the SDK's stateless transport."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic_core import from_json
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from honcho_mcp.config import limits
from honcho_mcp.config.errors import UserError
from honcho_mcp.journal.database import JournalError
from honcho_mcp.scope.caller import WORKSPACE_HEADER, MachineOwner
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.text import ids
from honcho_mcp.tools.server import ToolFilter, without_lone_surrogates
from honcho_mcp.upstream.errors import HonchoFailure
from honcho_mcp.web.access.bearers import PREFIX, READ
from honcho_mcp.web.access.credentials import MemberOwner
from honcho_mcp.web.address import MCP_PATH, UI_PATH
from honcho_mcp.web.middleware import REQUEST_LOG, RequestLog
from honcho_mcp.web.oauth.endpoints import RESOURCE_METADATA, ErrorResponse, oauth_error, unavailable
from honcho_mcp.web.oauth.sign_in_requests import UNNAMED
from honcho_mcp.web.service import Service
from honcho_mcp.web.transport import REQUESTER, Requester, http_server

_RECORDING_TOOL = "honcho_record_turn"
# These can take minutes, which proxies and hosts sit out only while bytes arrive.
_SLOW_TOOLS = ("honcho_chat", "chat", "workspace_chat")
_SIGNED_OUT = "Honcho no longer accepts this connection's sign-in. Connect again; recorded turns are kept."
_FORWARDING = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


class _PeekedCall(NamedTuple):
    # None if it is not a call of a tool. Empty if it cannot be read, and so might be.
    tool: str | None
    wants_progress: bool


class McpEndpoint:
    def __init__(self, service: Service, offer: ToolFilter, *, no_auth: bool) -> None:
        self._service = service
        self._no_auth = no_auth
        self._tool_names = {tool.name for tool in offer.tools}
        self._readers = {None, *(tool.name for tool in offer.tools if tool.effect == "reads")}
        server = http_server(service.runtime, offer)
        # One JSON reply costs much less than a stream, so only a call that needs a stream gets one.
        self._plain, self._streaming = (
            StreamableHTTPSessionManager(
                server, stateless=True, json_response=is_plain, max_request_body_size=limits.REQUEST_BYTES
            )
            for is_plain in (True, False)
        )

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self._plain.run(), self._streaming.run():
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            requester = scope[REQUESTER] = await self._authenticate(request)
            body = without_lone_surrogates(await request.body())
            asked = _peek(body)
            logged: RequestLog = scope[REQUEST_LOG]
            logged.tool = asked.tool if asked.tool in self._tool_names else None
            if (members := self._service.members) and isinstance(requester.owner, MemberOwner):
                if asked.tool not in (None, _RECORDING_TOOL):
                    send = await self._while_signed_in(request, requester.owner, send)
                if asked.tool not in self._readers and not requester.read_only:
                    await in_thread(members.note_writer, requester.owner)
        except ErrorResponse as refusal:
            await refusal.response(scope, receive, send)
        except JournalError:
            await unavailable()(scope, receive, send)
        else:
            manager = self._streaming if asked.wants_progress or asked.tool in _SLOW_TOOLS else self._plain
            await manager.handle_request(scope, _replaying(body, receive), send)

    async def _authenticate(self, request: Request) -> Requester:
        service, origin = self._service, self._service.address.origin(request)
        if self._no_auth:
            if any(name in request.headers for name in _FORWARDING):
                raise ErrorResponse(
                    oauth_error(403, "access_denied", "--no-auth does not serve through a proxy.")
                )
            values = await in_thread(service.machine_settings)
            return Requester(
                MachineOwner(journal=service.journal, values=values, workspace=_workspace(request)), origin
            )

        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not (secret := secret.strip()):
            raise ErrorResponse(
                self._challenge(request, f"Sign in with OAuth, or send {self._token_advice}.", None)
            )
        if not secret.startswith(PREFIX):
            problem = (
                f"Not a token of this server. A Honcho key is never accepted: send {self._token_advice}."
            )
            raise ErrorResponse(self._challenge(request, problem))
        access = await service.access(request, secret, "access")
        if access is None:
            problem = f"Expired, revoked or for another server. Sign in again, or send {self._token_advice}."
            raise ErrorResponse(self._challenge(request, problem))
        workspace = _workspace(request)
        owner = service.owner_of(access, workspace)
        if owner is None:
            raise ErrorResponse(self._challenge(request, _SIGNED_OUT))
        if workspace and isinstance(owner, MemberOwner):
            await self._check_workspace(request, owner, workspace)
        grant = access.grant
        request.scope[REQUEST_LOG].grant = grant.id
        client = grant.name if grant.kind == "oauth" and grant.name != UNNAMED else None
        return Requester(owner, origin, client, read_only=access.token.scope == READ)

    @property
    def _token_advice(self) -> str:
        if self._service.members:
            return f"a token from {UI_PATH}/account, which stands in for `honcho-mcp token create` here"
        return "a token from `honcho-mcp token create NAME`"

    def _challenge(self, request: Request, description: str, error: str | None = "invalid_token") -> Response:
        metadata = f"{self._service.address.origin(request)}{RESOURCE_METADATA}{MCP_PATH}"
        fault = f'error="{error}", error_description="{description}", ' if error else ""
        header = f'Bearer {fault}resource_metadata="{metadata}", scope="read write"'
        return oauth_error(401, error or "unauthorized", description, {"WWW-Authenticate": header})

    async def _check_workspace(self, request: Request, member: MemberOwner, workspace: str) -> None:
        assert self._service.members
        try:
            await self._service.members.check_workspace(member, workspace)
        except HonchoFailure as failure:
            if await self._service.is_signed_out(member):
                raise ErrorResponse(self._challenge(request, _SIGNED_OUT)) from None
            status, code = (403, "access_denied") if failure.is_refusal else (503, "temporarily_unavailable")
            raise ErrorResponse(
                oauth_error(status, code, f"{WORKSPACE_HEADER} cannot be used: {failure}.")
            ) from None

    async def _while_signed_in(self, request: Request, member: MemberOwner, send: Send) -> Send:
        """Only a real 401 makes a host show its connect card, so the call that finds out gets one too."""
        if await self._service.is_signed_out(member):
            raise ErrorResponse(self._challenge(request, _SIGNED_OUT))

        async def instead() -> Response | None:
            return (
                self._challenge(request, _SIGNED_OUT) if await self._service.is_signed_out(member) else None
            )

        return _ReplaceableResponse(request, send, instead)


class _ReplaceableResponse:
    """Holds a response's head until its first bytes, when `instead` may still replace it."""

    def __init__(
        self, request: Request, send: Send, instead: Callable[[], Awaitable[Response | None]]
    ) -> None:
        self._request = request
        self._send = send
        self._instead = instead
        self._head: Message | None = None
        self._is_replaced = False

    async def __call__(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self._head = message
            return
        if head := self._head:
            self._head = None
            if replacement := await self._instead():
                self._is_replaced = True
                await replacement(self._request.scope, self._request.receive, self._send)
            else:
                await self._send(head)
        if not self._is_replaced:
            await self._send(message)


def _workspace(request: Request) -> str | None:
    named = request.headers.get(WORKSPACE_HEADER, "").strip()
    if named.startswith("${"):
        # What a host sends for a field of its settings that was left blank.
        return None
    try:
        return ids.exact_id(named.encode("latin-1").decode(errors="replace")) if named else None
    except UserError as error:
        raise ErrorResponse(oauth_error(400, "invalid_request", f"{WORKSPACE_HEADER}: {error}")) from None


def _peek(body: bytes) -> _PeekedCall:
    """The transport reports whatever is wrong with the body."""
    try:
        message: Any = from_json(body)
        if message["method"] != "tools/call":
            return _PeekedCall(None, wants_progress=False)
        params = message["params"]
        return _PeekedCall(str(params["name"]), "progressToken" in (params.get("_meta") or {}))
    except (ValueError, KeyError, TypeError):
        return _PeekedCall("", wants_progress=False)


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
