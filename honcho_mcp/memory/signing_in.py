"""Signing this machine in and out: a credential is verified, then saved with the URL of its server."""

import json
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from honcho_mcp.config import values
from honcho_mcp.config.errors import UserError
from honcho_mcp.config.files import private_dir, write_atomic
from honcho_mcp.config.layers import HOST
from honcho_mcp.config.paths import config_file, data_dir
from honcho_mcp.config.saving import editing_block
from honcho_mcp.config.settings import CLOUD_URL, Settings
from honcho_mcp.config.values import without_userinfo
from honcho_mcp.journal.accounts import Binding, Bindings
from honcho_mcp.memory import approvals, uploading
from honcho_mcp.memory.approvals import Change, SignIn, Waiting
from honcho_mcp.scope import stores
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.identity import DEFAULT_WORKSPACE, IdentityQuery, asked_workspace
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.sync.adopt import identify
from honcho_mcp.text import ids
from honcho_mcp.upstream.errors import HonchoFailure
from honcho_mcp.upstream.links import ApiKey, Link, is_cloud, link_for
from honcho_mcp.upstream.oauth.credential import GrantCredential, UnsavedGrant
from honcho_mcp.upstream.oauth.grants import HonchoGrant

LONGEST_KEY = 8192


@dataclass(frozen=True)
class SignInTarget:
    url: str
    # Chosen along with the sign-in, and saved with it.
    workspace: str | None = None

    @property
    def shown(self) -> str:
        return without_userinfo(self.url)


@dataclass(frozen=True, repr=False)
class Verified:
    """A credential that Honcho has accepted, and what it yields there."""

    target: SignInTarget
    # A grant, a key, or "" for a keyless Honcho.
    secret: HonchoGrant | str
    binding: Binding

    @property
    def place(self) -> str:
        return f"workspace {self.binding.workspace[:100]} at {self.target.shown}"


@dataclass(frozen=True)
class SignedOut:
    had_grant: bool
    had_key: bool
    # Of a key that is not ours, and is still in use.
    other_key_source: str | None


class CredentialRefused(UserError):
    """Another credential may do better."""


def target_for(caller: Caller, url: str | None = None, workspace: str | None = None) -> SignInTarget:
    """Raises what would stop the credential from being saved, before the person goes to any trouble."""
    settings = caller.owner.settings()
    in_use = settings.url or CLOUD_URL
    try:
        target = SignInTarget(values.url(url) if url else in_use, workspace and ids.exact_id(workspace))
    except ValueError as problem:
        raise UserError(f"The server {problem}.") from None
    # A key with no URL of its own follows the one in our block, and would follow it to the new server.
    for variant in caller.owner.every_settings() if target.url != in_use else []:
        if (source := outranking_key(variant)) and not _outranks_us(variant.sources.get("baseUrl")):
            advice = "Remove it first, or give it its own baseUrl"
            raise UserError(f"{source} holds a key for another server. {advice}.")
    saved_grant()
    return target


def outranking_key(settings: Settings) -> str | None:
    """The source of a key that wins over whatever a sign-in saves."""
    source = settings.sources.get("apiKey")
    return source if _outranks_us(source) else None


def _outranks_us(source: str | None) -> bool:
    return source not in (None, str(config_file()), f"{config_file()} (hosts.{HOST})")


def saved_grant() -> HonchoGrant | None:
    """The one in our block, even where a key or another URL keeps it out of use."""
    with editing_block() as block:
        return HonchoGrant.from_json(block.get("oauth"))


def typed_key(text: str) -> str:
    """The key in what a person pasted or piped."""
    key = text.removeprefix("\ufeff").strip().strip("\"'")
    if not key:
        raise CredentialRefused("No key was given.")
    if len(key) > LONGEST_KEY:
        raise CredentialRefused(f"A key has at most {LONGEST_KEY:,} characters.")
    try:
        return values.key(key)
    except ValueError as problem:
        raise CredentialRefused(f"That {problem}.") from None


async def verify(caller: Caller, target: SignInTarget, secret: HonchoGrant | str) -> Verified:
    """Stores nothing here and creates nothing in Honcho. A grant that fails is revoked."""
    settings = await _settings(caller, target)
    unsaved = UnsavedGrant(secret) if isinstance(secret, HonchoGrant) else None
    link = Link(target.url, GrantCredential(unsaved.grant, unsaved) if unsaved else ApiKey(str(secret)))
    asked = asked_workspace(settings)
    name = asked or link.scoped_workspace or DEFAULT_WORKSPACE
    try:
        honcho = await caller.runtime.workspace(link, name, settings)
        binding = await stores.look_up(honcho, hop=not asked, create=False)
    except HonchoFailure as failure:
        if unsaved:
            await discard(unsaved.grant)
        raise _explained(failure, target, "sign-in" if unsaved else "key", name) from None
    return Verified(target, unsaved.grant if unsaved else secret, binding)


def _explained(failure: HonchoFailure, target: SignInTarget, what: str, workspace: str) -> UserError:
    if failure.kind == "not_signed_in":
        return CredentialRefused(f"Honcho at {target.shown} refused that {what}. Nothing was saved.")
    if failure.kind == "forbidden":
        return CredentialRefused(
            f"That {what} may not use the workspace {workspace}. Nothing was saved. It must cover a whole "
            "workspace, not one peer; to choose another, run `honcho-mcp login --workspace NAME`."
        )
    problem = f"{failure} at {target.shown}"
    if failure.kind == "missing" or (failure.kind == "broken" and failure.status < 500):
        problem = f"{target.shown} does not answer as Honcho's API does. Check the URL"
    return UserError(f"{problem}. Nothing was saved.{failure.remedy}")


async def without_key(caller: Caller, target: SignInTarget) -> Verified | None:
    """None if the server wants a credential. Only asking tells: its host name does not."""
    with suppress(CredentialRefused):
        return None if is_cloud(target.url) else await verify(caller, target, "")
    return None


async def adopt(caller: Caller, target: SignInTarget, secret: HonchoGrant | str) -> None:
    """Puts a verified credential in force, for this process and every other."""
    grant = secret.to_json() if isinstance(secret, HonchoGrant) else None
    key = secret if isinstance(secret, str) and secret else None
    replaced = await in_thread(saved_grant)
    chosen = {"workspace": target.workspace} if target.workspace else {}
    await in_thread(caller.owner.save, {"baseUrl": target.url, "apiKey": key, "oauth": grant, **chosen})

    settings = replace(await _settings(caller, target), url=target.url, api_key=key, oauth=grant)
    # The journal learns now whose this credential is, in case it is lost before its first use.
    with suppress(HonchoFailure):
        if link := link_for(settings):
            await stores.verify(caller.runtime, caller.owner.name, link, asked_workspace(settings), settings)
    await in_thread(uploading.resume, caller)
    caller.runtime.wake()
    if replaced:
        await discard(replaced)


async def discard(grant: HonchoGrant) -> None:
    """Revokes a grant that will not be used, if the server can be reached."""
    from honcho_mcp.upstream.oauth import flows

    with suppress(UserError):
        kept = await in_thread(saved_grant)
        # A server may keep one grant for a client and a person, so that revoking one sign-in ends both.
        if kept is None or kept.client.client_id != grant.client.client_id:
            await flows.revoke(grant)


async def sign_out(caller: Caller) -> SignedOut:
    """Removes our credential, and only ours. The URL stays, so turns wait instead of going elsewhere."""
    from honcho_mcp.upstream.oauth import flows

    def remove() -> tuple[HonchoGrant | None, bool]:
        # Taken under the lock, so that no refresh can follow it.
        with editing_block() as block:
            grant = HonchoGrant.from_json(block.pop("oauth", None))
            before = dict(block)
        caller.owner.save({"apiKey": None, "oauth": None})
        with editing_block() as block:
            return grant, block != before

    grant, had_key = await in_thread(remove)
    try:
        if grant:
            await flows.revoke(grant)
    except UserError as error:
        raise UserError(
            f"Removed the sign-in from this machine, but could not revoke it: {str(error).rstrip('.')}. "
            "Revoke it in your Honcho account."
        ) from None
    settings = await in_thread(caller.owner.settings)
    return SignedOut(bool(grant), had_key, settings.sources["apiKey"] if settings.api_key else None)


async def _settings(caller: Caller, target: SignInTarget) -> Settings:
    settings = await in_thread(caller.owner.settings)
    return replace(settings, workspace=target.workspace or settings.workspace)


# A sign-in that a model began. One to another store is pending, unused, until the person approves it.


@dataclass(frozen=True)
class SignedIn:
    place: str


def _pending_file() -> Path:
    """Not the journal, which holds no credential."""
    return data_dir() / "held-sign-in.json"


async def offer(
    caller: Caller, verified: Verified, summarize: Callable[[Change], str], *, at_this_machine: bool
) -> bool:
    """True if the credential is now in force, False if it waits for approval."""
    await drop_pending(caller)
    if await in_thread(_changes_nothing_set, caller, verified, at_this_machine):
        await adopt(caller, verified.target, verified.secret)
        await in_thread(offer_upload, caller, summarize)
        return True
    change = await in_thread(_keep_pending, verified)
    await in_thread(approvals.defer, caller, change, summarize(change))
    return False


def _changes_nothing_set(caller: Caller, verified: Verified, at_this_machine: bool) -> bool:
    settings = caller.owner.settings()
    identity = identify(caller.journal, IdentityQuery(caller.owner, settings))
    if identity.mode == "local":
        # Memory is about to start leaving the machine, and a device code can be handed to a stranger.
        return at_this_machine and not (settings.api_key or settings.oauth)
    if identity.account.store:
        return identity.account.store == verified.binding.store
    with caller.journal.read() as db:
        if Bindings.of_owner(db, caller.owner.name).last_used("", ""):
            return False
    return not (settings.api_key or settings.oauth) or bool(identity.binding and identity.binding.refused)


def _keep_pending(verified: Verified) -> SignIn:
    secret, binding, ticket = verified.secret, verified.binding, secrets.token_hex(8)
    saved = secret.to_json() if isinstance(secret, HonchoGrant) else secret
    kept = {"ticket": ticket, "url": verified.target.url, "place": verified.place, "secret": saved}
    private_dir(data_dir())
    write_atomic(_pending_file(), json.dumps(kept).encode())
    return SignIn(ticket, verified.place, binding.created_at, binding.user_peer)


def pending(caller: Caller) -> Waiting | None:
    return next((each for each in approvals.waiting(caller) if isinstance(each.change, SignIn)), None)


async def apply_sign_in(caller: Caller, change: SignIn) -> SignedIn:
    """Only after the person's yes."""
    kept = await in_thread(_read_pending)
    if kept is None or kept["ticket"] != change.ticket:
        raise UserError("That sign-in is no longer pending. Sign in again.")
    secret = HonchoGrant.from_json(kept["secret"]) or kept["secret"]
    await adopt(caller, SignInTarget(kept["url"]), secret)
    await in_thread(_pending_file().unlink, missing_ok=True)
    return SignedIn(kept["place"])


async def drop_pending(caller: Caller) -> None:
    """Declines the pending sign-in, if there is one."""
    if found := await in_thread(pending, caller):
        await in_thread(approvals.drop, caller, found.change)
    await drop_declined(caller)


async def drop_declined(caller: Caller) -> None:
    """Deletes and revokes a pending credential that no longer waits for an answer."""
    kept = await in_thread(_read_pending)
    if kept is None or await in_thread(pending, caller) is not None:
        return
    await in_thread(_pending_file().unlink, missing_ok=True)
    if grant := HonchoGrant.from_json(kept["secret"]):
        await discard(grant)


def offer_upload(caller: Caller, summarize: Callable[[Change], str]) -> None:
    if upload := uploading.upload_change(caller):
        approvals.defer(caller, upload, summarize(upload))


def _read_pending() -> Any:
    try:
        return json.loads(_pending_file().read_bytes())
    except (FileNotFoundError, ValueError):
        return None
