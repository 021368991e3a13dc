"""The rules that every call of the api toolset passes: which workspace, which audience, what goes in."""

import math
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import anyio

from honcho_mcp.config import limits
from honcho_mcp.config.errors import Reason, Refusal, UserError
from honcho_mcp.config.loading import strictest
from honcho_mcp.config.settings import Settings
from honcho_mcp.journal import cache, outbox, sessions
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.mirror import rebuilds
from honcho_mcp.memory.api.rebuilt_sessions import NamingWorkspace
from honcho_mcp.memory.connect import locate, reach
from honcho_mcp.model import Removals, Written
from honcho_mcp.scope import placing, stores
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.identity import IdentityQuery
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import attempt, in_thread
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.sync import remade, remote
from honcho_mcp.sync.adopt import identify
from honcho_mcp.sync.message_metadata import RESERVED
from honcho_mcp.sync.sender import flush
from honcho_mcp.text import ids
from honcho_mcp.text.clean import admit, admit_query, admit_statement, clean, clean_metadata
from honcho_mcp.upstream import endpoints
from honcho_mcp.upstream.endpoints import Json, Resource
from honcho_mcp.upstream.errors import HonchoFailure
from honcho_mcp.upstream.workspace import Workspace

Handler = Callable[..., Awaitable[object]]

# What a confined group may do, each with a session of its own and with nothing that reaches beyond it.
_IN_A_GROUP = (
    "search",
    "inspect_session",
    "get_session_peers",
    "get_session_messages",
    "get_session_message",
    "get_session_context",
    "add_messages_to_session",
    "delete_session",
)
_BEYOND_A_SESSION = {"peer_id", "peer_target", "peer_perspective", "scope"}
_CATCH_UP_SECONDS = 1.0
_TRANSIENT = ("unreachable", "too_slow", "busy", "broken")
_OTHER_IDS = ("scope", "scopes", "sessions", "peer_target", "peer_perspective")
_STATEMENTS = ("conclusions", "peer_card")
# Honcho's limits. One key is kept free for ours.
_METADATA_KEYS = 99
_METADATA_DEPTH = 5
_QUERY_BYTES = 8_000
_QUERY_BYTES_IN_URL = 1_500


@dataclass(frozen=True)
class ApiCall:
    """One call. `scope` is that of the workspace which the call names."""

    writes: ClassVar[bool] = False

    scope: Scope
    removals: Removals
    reachable: Workspace | None

    @property
    def api(self) -> Workspace:
        if self.reachable is None:
            raise self.scope.failure or HonchoFailure("not_signed_in")
        return self.reachable

    async def delivered(self, lane: str, seconds: float) -> bool:
        """Waits for this account's jobs in a lane. Turns that wait for the user's name do not count."""
        scope = self.scope

        def is_waiting(db: Db) -> bool:
            return outbox.is_waiting(db, scope.owner, lane, only_pending=scope.identity.account.id)

        if not await scope.read(is_waiting):
            return True
        await flush(scope.caller.runtime, seconds if self.reachable else 0, owner=scope.owner, lane=lane)
        return not await scope.read(is_waiting)

    async def workspace_record(self) -> Resource | None:
        """A scoped key cannot tell an empty workspace from a missing one, unless we have written to it."""
        home, key = self.scope.identity.home, cache_key(self.api)
        was_written = await self.scope.read(lambda db: cache.value(db, home.id, "wrote", key))
        return await self.api.own_record(exists=bool(was_written))

    def done(self, reply: str | Json) -> Written:
        return Written(reply, self.removals)


def cache_key(api: Workspace) -> str:
    return f"{api.link.fingerprint} {api.name}"


async def perform(
    caller: Caller, where: SessionHints, kind: type[ApiCall], handler: Handler, given: Json
) -> object:
    """Calls the handler with a call of that kind and with `given`, cleaned. Its name is the tool's."""
    name, writes = handler.__name__, kind.writes
    scope = await in_thread(locate, caller, where)
    if writes and not name.startswith(("delete_", "remove_")):
        scope.require_on_record()
    if writes and "session_id" in given and name != "delete_session":
        scope = await in_thread(_with_rules_of, scope, given["session_id"])
    if scope.identity.mode == "local":
        raise UserError(
            f"{name} needs Honcho, and this is local mode. Use the honcho_* tools, "
            "or have the person run `honcho-mcp login`. Nothing was done."
        )
    if writes and (policy := scope.settings.untrusted_policy):
        raise UserError(f"Nothing was done: the person must first read {policy} and run `honcho-mcp trust`.")
    given, removals = await in_thread(admit_all, given, scope.settings)
    workspace = given.pop("workspace_id", None)
    if scope.is_confined:
        _confine(scope, name, given, workspace)
    try:
        scope = await reach(scope, where)
        # Until Honcho has said which workspace is the default, its name is only a guess.
        is_certain = scope.identity.binding or scope.settings.workspace
        if workspace and not (is_certain and workspace == scope.identity.workspace):
            scope = await _elsewhere(scope, workspace)
        elif scope.identity.user is None:
            scope = await in_thread(with_account, scope)
        call = kind(scope, removals, await _reachable(scope))
        if name != "delete_session":
            await _follow_session(call, given)
        if given.keys() & {"scope", "scopes", "sessions"}:
            # An older Honcho would ignore a `scope` or a list of sessions, and answer from everything.
            await call.api.send(endpoints.SCOPES, size=1)
        return await handler(call, **given)
    except HonchoFailure as failure:
        if failure.kind == "not_signed_in":
            raise Refusal(Reason.API_NOT_SIGNED_IN, sign_in_advice=caller.owner) from None
        raise UserError(_explained(failure, writes=writes)) from None


def _with_rules_of(scope: Scope, session: str) -> Scope:
    """What is written to a project's session is under that project's rules, wherever the call is from."""
    with scope.journal.read() as db:
        place = placing.stored_place(db, scope.identity, scope.prefix + session)
    if scope.is_confined or place is None or place.project is None:
        return scope
    scope = replace(scope, settings=strictest(scope.settings, scope.caller.settings(place.project)))
    if not scope.settings.enabled:
        raise Refusal(Reason.TURNED_OFF, off_notice=scope)
    return scope


def _confine(scope: Scope, name: str, given: Json, workspace: str | None) -> None:
    reaches_beyond = workspace not in (None, scope.identity.workspace) or given.keys() & _BEYOND_A_SESSION
    if name not in _IN_A_GROUP or reaches_beyond or not scope.visibility.includes(given.get("session_id")):
        raise UserError(
            f"Only this group's memory may be used here, so nothing was done. {', '.join(_IN_A_GROUP)} "
            f"work with `session_id` {scope.session} and no peer, scope or other workspace."
        )


async def _elsewhere(scope: Scope, workspace: str) -> Scope:
    """Another workspace has an account of its own, which adopts nothing that waits for the usual one."""
    caller, link = scope.caller, scope.identity.link
    if link is None:
        raise HonchoFailure("not_signed_in")
    settings = replace(scope.settings, workspace=workspace)
    scope = await in_thread(with_account, replace(scope, settings=settings, honcho=None))
    is_known = scope.identity.binding is not None and not scope.identity.binding.refused
    deadline = anyio.current_time() + settings.recall_seconds if is_known else math.inf
    verifying = stores.verify(caller.runtime, scope.owner, link, workspace, settings)
    failure = await attempt(verifying, deadline)
    # Nothing may wait for a workspace that the key might never be let into.
    if failure and not (is_known and failure.kind in _TRANSIENT):
        raise failure
    return await in_thread(with_account, replace(scope, failure=failure))


def with_account(scope: Scope) -> Scope:
    """The scope with its account as it is now. These calls name their own peers, so they need no user."""
    identity = identify(scope.journal, IdentityQuery(scope.caller.owner, scope.settings, needs_user=False))
    with scope.journal.read() as db:
        forgotten = tuple(sessions.forgotten(db, identity.account_ids))
    return replace(scope, identity=identity, forgotten=forgotten)


async def _reachable(scope: Scope) -> Workspace | None:
    identity = scope.identity
    if identity.erasing:
        raise UserError("Honcho is still erasing this workspace, so nothing was done. Try again later.")
    # A lookup has only recall's short deadline, and what it yielded before will do.
    is_only_slow = identity.binding and scope.failure and scope.failure.kind == "too_slow"
    if identity.link is None or (scope.failure and not is_only_slow):
        return None
    honcho = await scope.caller.runtime.workspace(identity.link, identity.workspace, scope.settings)
    rebuilt = await scope.read(lambda db: rebuilds.every(db, identity.account.id))

    async def series_of(name: str) -> remade.Series | None:
        return await scope.read(lambda db: remade.series_of(db, identity.account.id, name))

    gone = scope.visibility.forgotten
    return NamingWorkspace(**vars(honcho), plain=honcho, rebuilt=rebuilt, forgotten=gone, series_of=series_of)


def live_session(db: Db, scope: Scope, session: str) -> str:
    return placing.live_session(db, scope.identity, scope.prefix, session, scope.visibility.forgotten)


async def _follow_session(call: ApiCall, given: Json) -> None:
    """A forgotten session's id stands for its successor. Turns on their way there get a moment to arrive."""
    scope = call.scope

    def follow(db: Db) -> None:
        for name in given.keys() & {"sessions", "session_ids"}:
            given[name] = [live_session(db, scope, session) for session in given[name]]
        if "session_id" in given:
            given["session_id"] = live_session(db, scope, given["session_id"])

    if scope.forgotten:
        await scope.read(follow)
    if "session_id" in given and "messages" not in given:
        await call.delivered(given["session_id"], _CATCH_UP_SECONDS)


def _explained(failure: HonchoFailure, *, writes: bool) -> str:
    said = f"{failure}: {failure.detail.rstrip('.')}." if failure.detail else f"{failure}."
    if writes and failure.may_have_landed:
        return f"{said} It may have been done all the same, so look before you repeat it."
    return f"{said} Try again later." if failure.kind in _TRANSIENT else said + failure.remedy


def admit_all(given: Json, settings: Settings) -> tuple[Json, Removals]:
    """Checks and cleans each argument by what its name says that it is. Also gives what was taken out."""
    removals: Removals = Counter()

    def admitted(name: str, value: Any) -> Any:
        if isinstance(value, list):
            return [admitted(name, item) for item in value]
        if name in ("messages", "peers"):
            return {key: admitted(key, item) for key, item in value.items()}
        if name.endswith(("_id", "_ids")) or name in _OTHER_IDS:
            return _id(name, value, settings)
        if name.endswith("query"):
            return _query(name, value, settings)
        if name.endswith(("metadata", "filters")):
            return _object(name, value, settings, removals)
        if name in _STATEMENTS:
            cleaned = admit_statement(name, value, settings, limits.FACT_CHARACTERS)
        elif name == "content":
            cleaned = admit(name, value, settings)
        else:
            return value
        removals.update(cleaned.removals)
        return cleaned.text

    return {name: admitted(name, value) for name, value in given.items()}, removals


def _id(name: str, value: str, settings: Settings) -> str:
    if not ids.is_valid(value):
        allowed = "letters, digits, `_` and `-`, 1 to 512 of them"
        raise UserError(f"`{name}` may hold only {allowed}. Nothing was done.")
    if value == ids.CHANGE_LOG:
        raise UserError(f"`{value}` is reserved for honcho-mcp's change log. Nothing was done.")
    if clean(value, settings.redact_patterns).redactions:
        raise UserError(f"`{name}` looks like a secret, so it was not sent. Nothing was done.")
    return value


def _query(name: str, value: str, settings: Settings) -> str | None:
    most_bytes = _QUERY_BYTES if name == "query" else _QUERY_BYTES_IN_URL
    text = remote.question(admit_query(value, settings), most_bytes)
    if name == "query" and not text:
        raise UserError("`query` is empty once private blocks and recalled text are removed.")
    return text or None


def _object(name: str, value: Json, settings: Settings, removals: Removals) -> Any:
    if len(str(value)) > limits.MESSAGE_BYTES:
        raise UserError(f"`{name}` is over the limit of 1 MB. Nothing was done.")
    cleaned, found = clean_metadata(value, settings.redact_patterns)
    removals.update(found)
    if name == "metadata" and (key := next((key for key in RESERVED if key in cleaned), None)):
        raise UserError(f"The metadata key `{key}` is reserved. Nothing was done.")
    if name == "metadata" and (len(cleaned) > _METADATA_KEYS or _depth(cleaned) > _METADATA_DEPTH):
        most = f"{_METADATA_KEYS} top-level keys and {_METADATA_DEPTH} levels"
        raise UserError(f"`metadata` may have {most} at most. Nothing was done.")
    return cleaned


def _depth(value: object) -> int:
    """As Honcho counts it: not inside lists."""
    return 1 + max(map(_depth, value.values()), default=0) if isinstance(value, dict) else 0
