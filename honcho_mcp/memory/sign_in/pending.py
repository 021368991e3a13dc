"""A sign-in that a model began. One to another store is pending, unused, until the person approves it."""

import json
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.files import private_dir, write_atomic
from honcho_mcp.config.paths import data_dir
from honcho_mcp.journal.accounts import Bindings
from honcho_mcp.memory import approvals, uploading
from honcho_mcp.memory.approvals import Change, SignIn, Waiting
from honcho_mcp.memory.sign_in import credentials
from honcho_mcp.memory.sign_in.credentials import SignInTarget, Verified
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.identity import IdentityQuery
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.sync.adopt import identify
from honcho_mcp.upstream.oauth.grants import HonchoGrant


@dataclass(frozen=True)
class SignedIn:
    place: str


def _file() -> Path:
    """Not the journal, which holds no credential."""
    return data_dir() / "held-sign-in.json"


async def offer(
    caller: Caller, verified: Verified, summarize: Callable[[Change], str], *, at_this_machine: bool
) -> bool:
    """True if the credential is now in force, False if it waits for approval."""
    await drop(caller)
    if await in_thread(_changes_nothing_set, caller, verified, at_this_machine):
        await credentials.adopt(caller, verified.target, verified.secret)
        await in_thread(offer_upload, caller, summarize)
        return True
    change = await in_thread(_keep, verified)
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


def _keep(verified: Verified) -> SignIn:
    secret, binding, ticket = verified.secret, verified.binding, secrets.token_hex(8)
    saved = secret.to_json() if isinstance(secret, HonchoGrant) else secret
    kept = {"ticket": ticket, "url": verified.target.url, "place": verified.place, "secret": saved}
    private_dir(data_dir())
    write_atomic(_file(), json.dumps(kept).encode())
    return SignIn(ticket, verified.place, binding.created_at, binding.user_peer)


def waiting(caller: Caller) -> Waiting | None:
    return next((each for each in approvals.waiting(caller) if isinstance(each.change, SignIn)), None)


async def apply_sign_in(caller: Caller, change: SignIn) -> SignedIn:
    """Only after the person's yes."""
    kept = await in_thread(_read)
    if kept is None or kept["ticket"] != change.ticket:
        raise UserError("That sign-in is no longer pending. Sign in again.")
    secret = HonchoGrant.from_json(kept["secret"]) or kept["secret"]
    await credentials.adopt(caller, SignInTarget(kept["url"]), secret)
    await in_thread(_file().unlink, missing_ok=True)
    return SignedIn(kept["place"])


async def drop(caller: Caller) -> None:
    """Declines the pending sign-in, if there is one."""
    if found := await in_thread(waiting, caller):
        await in_thread(approvals.drop, caller, found.change)
    await drop_declined(caller)


async def drop_declined(caller: Caller) -> None:
    """Deletes and revokes a pending credential that no longer waits for an answer."""
    kept = await in_thread(_read)
    if kept is None or await in_thread(waiting, caller) is not None:
        return
    await in_thread(_file().unlink, missing_ok=True)
    if grant := HonchoGrant.from_json(kept["secret"]):
        await credentials.discard(grant)


def offer_upload(caller: Caller, summarize: Callable[[Change], str]) -> None:
    if upload := uploading.upload_change(caller):
        approvals.defer(caller, upload, summarize(upload))


def _read() -> Any:
    try:
        return json.loads(_file().read_bytes())
    except (FileNotFoundError, ValueError):
        return None
