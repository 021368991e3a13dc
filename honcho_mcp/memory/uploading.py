"""The person's ways to get a backlog moving: uploading local memory, claiming and retrying."""

from collections.abc import Callable
from dataclasses import dataclass

from honcho_mcp.config.errors import UserError
from honcho_mcp.journal import accounts, entries, lanes, outbox
from honcho_mcp.journal.accounts import Account, Bindings
from honcho_mcp.journal.database import Db
from honcho_mcp.memory.approvals import UploadLocal
from honcho_mcp.memory.connect import connect
from honcho_mcp.model import Visibility, Within
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.identity import Identity
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.sync import queueing
from honcho_mcp.sync.adopt import move, usual_identity


@dataclass(frozen=True)
class Uploaded:
    count: int


def _local(identity: Identity) -> list[Account]:
    return [account for account in identity.readable if account.kind == "local" and identity.mode == "honcho"]


def local_backlog(caller: Caller) -> int:
    """How many messages and facts from local mode Honcho has not been given."""
    local = _local(usual_identity(caller))
    with caller.journal.read() as db:
        return entries.count(db, Within(Visibility.whole([account.id for account in local]))) if local else 0


def upload_change(caller: Caller) -> UploadLocal | None:
    """What to ask the person, if there is anything to upload and somewhere to upload it."""
    identity, count = usual_identity(caller), local_backlog(caller)
    if not (count and identity.link):
        return None
    place = f"workspace {identity.workspace} at {identity.link.url}"
    return UploadLocal(_destination(identity), count, place)


def _destination(identity: Identity) -> str:
    return f"{identity.link and identity.link.fingerprint} {identity.workspace}"


async def _once_signed_in(caller: Caller, queue: Callable[[Db, Identity], int]) -> int:
    scope = await connect(caller, SessionHints(), touches_memory=False)
    if scope.identity.link is None or (scope.failure and scope.failure.is_refusal):
        raise UserError("Not signed in to Honcho, so nothing was uploaded. Run `honcho-mcp login` first.")
    count = await scope.write(lambda db: queue(db, usual_identity(caller)))
    caller.runtime.wake()
    return count


async def upload_local(caller: Caller, change: UploadLocal) -> Uploaded:
    """Only for the person."""

    def queue(db: Db, identity: Identity) -> int:
        if change.destination not in (None, _destination(identity)):
            raise UserError(
                "Nothing was uploaded: the sign-in or workspace has changed since this was asked."
            )
        count, settings = 0, caller.owner.settings()
        for account in _local(identity):
            for page in entries.each(db, Within(Visibility.whole([account.id]))):
                queueing.enqueue(db, page, settings, urgent=False)
                count += len(page)
            move(db, account, identity.account)
        return count

    return Uploaded(await _once_signed_in(caller, queue))


async def claim_unclaimed(caller: Caller) -> int:
    """Only for the person: gives the present sign-in the turns whose store never became known."""

    def queue(db: Db, identity: Identity) -> int:
        owned = accounts.of_owner(db, caller.owner.name)
        pending = [account for account in owned if account.kind == "pending" and account != identity.account]
        # Putting a URL right must not take another key's turns along. They need a run of their own.
        unclaimed = identity.unclaimed or [each for each in pending if not _has_a_key(db, caller, each)]
        count = entries.count(db, Within(Visibility.whole([account.id for account in unclaimed])))
        for account in unclaimed:
            move(db, account, identity.account)
        return count

    return await _once_signed_in(caller, queue)


def _has_a_key(db: Db, caller: Caller, waiting: Account) -> bool:
    """Its turns are for a folder's own workspace or key, and go there once Honcho answers."""
    yielded = Bindings.of_owner(db, caller.owner.name).of(waiting.claim, waiting.workspace)
    return waiting.claim in caller.owner.fingerprints() and not (yielded and yielded.refused)


def retry_set_aside(caller: Caller) -> int:
    with caller.journal.write(caller.owner.name) as db:
        return outbox.retry_set_aside(db, accounts.ids_of(db, caller.owner.name))


def resume(caller: Caller) -> None:
    """Ends the pauses that failures began, as after a new sign-in."""
    with caller.journal.write(caller.owner.name, durable=False) as db:
        lanes.end_rests(db, accounts.ids_of(db, caller.owner.name))
