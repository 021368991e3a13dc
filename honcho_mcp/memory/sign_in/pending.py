"""A sign-in that a model began. One to another store is held, unused, until the person approves it."""

import json
import secrets
from pathlib import Path
from typing import Any

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.files import private_dir, write_atomic
from honcho_mcp.config.paths import data_dir
from honcho_mcp.memory import approvals, uploading
from honcho_mcp.memory.approvals import Change
from honcho_mcp.memory.sign_in import credentials
from honcho_mcp.memory.sign_in.credentials import SignInTarget, Verified
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.identity import IdentityQuery
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.scope.stores import Bindings
from honcho_mcp.sync.adopt import identify
from honcho_mcp.upstream.oauth.grants import HonchoGrant

_ACTION = "sign_in"


def _file() -> Path:
    """Not the journal, which holds no credential."""
    return data_dir() / "held-sign-in.json"


async def offer(caller: Caller, verified: Verified, *, at_this_machine: bool) -> bool:
    """True if the credential is now in force, False if it waits for approval."""
    await drop(caller)
    if await in_thread(_changes_nothing_set, caller, verified, at_this_machine):
        await _adopt(caller, verified.target, verified.secret)
        return True
    await in_thread(_hold, caller, verified)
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
        if (Bindings.load(db, identity.home.id) or Bindings()).last_used("", ""):
            return False
    return not (settings.api_key or settings.oauth) or bool(identity.binding and identity.binding.refused)


def _hold(caller: Caller, verified: Verified) -> None:
    secret, binding = verified.secret, verified.binding
    held = {
        "ticket": secrets.token_hex(8),
        "url": verified.target.url,
        "place": verified.place,
        "secret": secret.to_json() if isinstance(secret, HonchoGrant) else secret,
    }
    private_dir(data_dir())
    write_atomic(_file(), json.dumps(held).encode())
    age = f"created {binding.created_at[:10]}" if binding.created_at else "not created yet"
    user = f", user {binding.user_peer[:100]}" if binding.user_peer else ""
    summary = (
        f"Sign in to {verified.place} ({age}{user}) in place of the memory in use now. New turns would go "
        "there. It may be someone else's, whatever its name: approve only if you have just signed in."
    )
    approvals.defer(caller, Change(_ACTION, summary, {"ticket": held["ticket"]}))


def waiting_change(caller: Caller) -> Change | None:
    return next((each.change for each in approvals.waiting(caller) if each.change.action == _ACTION), None)


async def apply_held(caller: Caller, ticket: str) -> str:
    """Only after the person's yes."""
    held = await in_thread(_read)
    if held is None or held["ticket"] != ticket:
        raise UserError("That sign-in is no longer held. Sign in again.")
    await _adopt(caller, SignInTarget(held["url"]), HonchoGrant.from_json(held["secret"]) or held["secret"])
    await in_thread(_file().unlink, missing_ok=True)
    return f"Signed in to {held['place']}."


async def drop(caller: Caller) -> None:
    """Declines the held sign-in, if there is one."""
    if change := await in_thread(waiting_change, caller):
        await approvals.decide(caller, change.id, approve=False)
    await drop_declined(caller)


async def drop_declined(caller: Caller) -> None:
    """Deletes and revokes a held credential that no longer waits for an answer."""
    held = await in_thread(_read)
    if held is None or await in_thread(waiting_change, caller) is not None:
        return
    await in_thread(_file().unlink, missing_ok=True)
    if grant := HonchoGrant.from_json(held["secret"]):
        await credentials.discard(grant)


async def _adopt(caller: Caller, target: SignInTarget, secret: HonchoGrant | str) -> None:
    await credentials.adopt(caller, target, secret)
    if upload := await in_thread(uploading.upload_change, caller):
        await in_thread(approvals.defer, caller, upload)


def _read() -> dict[str, Any] | None:
    try:
        held: dict[str, Any] = json.loads(_file().read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return held
