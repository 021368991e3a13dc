"""`/mcp`: checks the token, then hands the request and who it is from to the SDK's stateless transport."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from mcp.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic_core import from_json
from starlette.requests import Request
from starlette.types import Message, Receive, Scope, Send

from honcho_mcp.config import limits
from honcho_mcp.config.errors import UserError
from honcho_mcp.config.paths import config_file, data_dir, dedicated_file
from honcho_mcp.journal.database import JournalError
from honcho_mcp.results import lines
from honcho_mcp.scope.caller import WORKSPACE_HEADER, Caller, MachineOwner, Owner
from honcho_mcp.scope.runtime import Runtime, in_thread
from honcho_mcp.text import ids
from honcho_mcp.tools.server import Context, ToolFilter, build_server, without_lone_surrogates
from honcho_mcp.upstream.errors import HonchoFailure
from honcho_mcp.web.access.bearers import PREFIX, READ
from honcho_mcp.web.access.connections import UNNAMED
from honcho_mcp.web.access.credentials import MemberOwner
from honcho_mcp.web.address import MCP_PATH, UI_PATH
from honcho_mcp.web.middleware import REQUEST_LOG
from honcho_mcp.web.oauth.endpoints import RESOURCE_METADATA, ErrorResponse, oauth_error, unavailable
from honcho_mcp.web.service import Service

# Where the ASGI scope holds a request's `Requester`.
_REQUESTER = "honcho_mcp.requester"
_RECORDING_TOOL, _TURN_TOOL = "honcho_record_turn", "honcho_turn"
# These can take minutes, which proxies and hosts sit out only while bytes arrive.
_SLOW_TOOLS = ("honcho_chat", "chat", "workspace_chat")
_SIGNED_OUT = "Honcho no longer accepts this connection's sign-in. Connect again; recorded turns are kept."
_OWNER_TOKENS = "`honcho-mcp token create NAME`"
_MEMBER_TOKENS = f"{UI_PATH}/account, which stands in for `honcho-mcp token create` here"
_FORWARDING = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


@dataclass(frozen=True)
class Requester:
    """Also the request's `Pages`."""

    owner: Owner
    origin: str
    # The OAuth client's name. A handshake client's own name does not reach a stateless server.
    client: str | None = None
    read_only: bool = False

    async def sign_in(self, caller: Caller, final_url: str | None) -> str:
        advice = lines.sign_in_advice(self.owner, "model")
        return f"Signing in to Honcho cannot start from this chat. {advice}"

    async def approvals(self, caller: Caller) -> str:
        return f"Tell them to answer at {self.origin}{UI_PATH}/approvals ; do not open it yourself."


class _HttpTransport:
    def __init__(self, runtime: Runtime, offer: ToolFilter) -> None:
        self._runtime = runtime
        self._offer = offer

    async def offer(self, context: Context) -> ToolFilter:
        requester, offer = _requester(context), self._offer
        # Settings that cannot be read hide no tool: each call says what is wrong.
        with suppress(UserError):
            settings = requester.owner.settings()
            offer = replace(offer, recall_mode=settings.recall_mode, has_honcho=settings.names_honcho)
        read_only = self._offer.read_only or requester.read_only
        return replace(offer, read_only=read_only)

    async def caller(self, context: Context) -> Caller:
        requester, host = _requester(context), context.session.client_params
        name = requester.client or (host.client_info.name if host else None)
        return Caller(self._runtime, requester.owner, name, pages=requester)


def _requester(context: Context) -> Requester:
    assert context.request is not None
    requester: Requester = context.request.scope[_REQUESTER]
    return requester


def _mcp_server(runtime: Runtime, offer: ToolFilter) -> Server[Any]:
    places = {
        runtime.journal.backend.name: "the server",
        str(config_file()): "the server's config file",
        str(dedicated_file() or config_file()): "the server's config file",
        str(data_dir()): "the server's data folder",
    }

    async def hide_paths(ctx: Context, call_next: Callable[[Context], Awaitable[Any]]) -> Any:
        """Errors name files for someone at the machine. Other results may quote the user, so they stay."""
        result = await call_next(ctx)
        if isinstance(result, dict) and result.get("isError"):
            for block in result["content"]:
                for place, words in places.items():
                    block["text"] = block["text"].replace(place, words)
        return result

    server = build_server(_HttpTransport(runtime, offer), hooks_record=offer.hooks_record)
    server.middleware.append(hide_paths)
    return server


class McpEndpoint:
    def __init__(self, service: Service, offer: ToolFilter, *, no_auth: bool) -> None:
        self._service = service
        self._no_auth = no_auth
        self._tool_names = {tool.name for tool in offer.tools}
        self._readers = {None, *(tool.name for tool in offer.tools if tool.effect == "reads")}
        server = _mcp_server(service.runtime, offer)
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
            requester = scope[_REQUESTER] = await self._authenticate(request)
            body = without_lone_surrogates(await request.body())
            tool, wants_progress = _peek(body)
            scope[REQUEST_LOG].tool = tool if tool in self._tool_names else None
            if (members := self._service.members) and isinstance(requester.owner, MemberOwner):
                if tool not in (None, _RECORDING_TOOL):
                    # A turn is saved for the next sign-in before the host is told to connect again.
                    if tool != _TURN_TOOL and await self._service.is_signed_out(requester.owner):
                        raise self._challenge(request, _SIGNED_OUT)
                    send = self._while_signed_in(request, requester.owner, send)
                if tool not in self._readers and not requester.read_only:
                    await in_thread(members.note_writer, requester.owner)
        except ErrorResponse as refusal:
            await refusal.response(scope, receive, send)
        except JournalError:
            await unavailable()(scope, receive, send)
        else:
            manager = self._streaming if wants_progress or tool in _SLOW_TOOLS else self._plain
            await manager.handle_request(scope, _replaying(body, receive), send)

    async def _authenticate(self, request: Request) -> Requester:
        service, origin = self._service, self._service.address.origin(request)
        if self._no_auth:
            if any(name in request.headers for name in _FORWARDING):
                raise _refusal(403, "access_denied", "--no-auth does not serve through a proxy.")
            values = await in_thread(service.machine_settings)
            machine = MachineOwner(journal=service.journal, values=values, workspace=_workspace(request))
            return Requester(machine, origin)

        advice = f"send a token from {_MEMBER_TOKENS if service.members else _OWNER_TOKENS}."
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not (secret := secret.strip()):
            raise self._challenge(request, f"Sign in with OAuth, or {advice}", error="")
        if not secret.startswith(PREFIX):
            problem = f"Not a token of this server. A Honcho key is never accepted: {advice}"
            raise self._challenge(request, problem)
        access = await service.access(request, secret, "access")
        if access is None:
            problem = f"Expired, revoked or for another server. Sign in again, or {advice}"
            raise self._challenge(request, problem)
        workspace = _workspace(request)
        owner = service.owner_of(access, workspace)
        if owner is None:
            raise self._challenge(request, _SIGNED_OUT)
        if workspace and isinstance(owner, MemberOwner):
            await self._check_workspace(request, owner, workspace)
        grant = access.grant
        request.scope[REQUEST_LOG].grant = grant.id
        service.note_use(request, grant)
        client = grant.name if grant.kind == "oauth" and grant.name != UNNAMED else None
        return Requester(owner, origin, client, read_only=access.token.scope == READ)

    def _challenge(self, request: Request, problem: str, error: str = "invalid_token") -> ErrorResponse:
        metadata = f"{self._service.address.origin(request)}{RESOURCE_METADATA}{MCP_PATH}"
        fault = f'error="{error}", error_description="{problem}", ' if error else ""
        header = f'Bearer {fault}resource_metadata="{metadata}", scope="read write"'
        return _refusal(401, error or "unauthorized", problem, {"WWW-Authenticate": header})

    async def _check_workspace(self, request: Request, member: MemberOwner, workspace: str) -> None:
        assert self._service.members
        try:
            await self._service.members.check_workspace(member, workspace)
        except HonchoFailure as failure:
            if await self._service.is_signed_out(member):
                raise self._challenge(request, _SIGNED_OUT) from None
            status, code = (403, "access_denied") if failure.is_refusal else (503, "temporarily_unavailable")
            raise _refusal(status, code, f"{WORKSPACE_HEADER} cannot be used: {failure}.") from None

    def _while_signed_in(self, request: Request, member: MemberOwner, send: Send) -> Send:
        """Only a real 401 makes a host show its connect card, so the call that finds out gets one too."""
        head: Message | None = None
        is_replaced = False

        async def send_or_challenge(message: Message) -> None:
            """Holds the response's head until its first bytes, when it may still be replaced."""
            nonlocal head, is_replaced
            if message["type"] == "http.response.start":
                head = message
                return
            if held := head:
                head, is_replaced = None, await self._service.is_signed_out(member)
                if is_replaced:
                    await self._challenge(request, _SIGNED_OUT).response(request.scope, request.receive, send)
                else:
                    await send(held)
            if not is_replaced:
                await send(message)

        return send_or_challenge


def _refusal(status: int, code: str, problem: str, headers: dict[str, str] | None = None) -> ErrorResponse:
    return ErrorResponse(oauth_error(status, code, problem, headers))


def _workspace(request: Request) -> str | None:
    named = request.headers.get(WORKSPACE_HEADER, "").strip()
    if named.startswith("${"):
        # What a host sends for a field of its settings that was left blank.
        return None
    try:
        return ids.exact_id(named.encode("latin-1").decode(errors="replace")) if named else None
    except UserError as error:
        raise _refusal(400, "invalid_request", f"{WORKSPACE_HEADER}: {error}") from None


def _peek(body: bytes) -> tuple[str | None, bool]:
    """The tool that is called, and whether the call wants progress. The transport reports any fault.

    The tool is None if this is not a call of one, and empty if the body cannot be read, and so might be.
    """
    try:
        message: Any = from_json(body)
        if message["method"] != "tools/call":
            return None, False
        params = message["params"]
        return str(params["name"]), "progressToken" in (params.get("_meta") or {})
    except (ValueError, KeyError, TypeError):
        return "", False


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
