"""Makes a form that is sent twice act once, and answer the same both times, on whichever replica.

Every page gives its forms a random value, in the field `ONCE`. The outcome is kept encrypted under that
value, which only the browser has. So the journal holds nothing readable of a form or of its outcome.
"""

import base64
import hashlib
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeVar

import anyio
from cryptography.fernet import Fernet

from honcho_mcp.journal.auth import tickets
from honcho_mcp.journal.database import Db, JournalError
from honcho_mcp.scope.runtime import Runtime, background_tasks

_KEPT_SECONDS = 3600
# A post whose process was killed may be sent again after this many of the runtime's leases.
_LEASES = 5
_POLL_SECONDS = 0.05
_UNDER_WAY = ""

T = TypeVar("T")


def ticket_under(secret: object) -> tuple[str, Fernet]:
    """A ticket's key and the cipher for its value. Neither gives away the other."""
    both = hashlib.sha512(json.dumps(secret).encode()).digest()
    return f"form {both[:32].hex()}", Fernet(base64.urlsafe_b64encode(both[32:]))


async def once(
    runtime: Runtime,
    nonce: str,
    post: object,
    act: Callable[[], Awaitable[T]],
    *,
    dump: Callable[[T], Any] = lambda outcome: outcome,
    load: Callable[[Any], T] = lambda kept: kept,
    seconds: float = _KEPT_SECONDS,
) -> T:
    """The outcome of `act`, or of the earlier post with this `nonce` and `post`, once that has ended.

    `post` is JSON that says who sent what where. `dump` makes JSON of an outcome, and `load` undoes that.
    If `act` raises or `dump` gives None, nothing is kept, and a repeat acts again.
    """
    if not nonce:
        return await act()
    key, cipher = ticket_under([nonce, post])
    lease = _LEASES * runtime.timings.lease

    def claim(db: Db) -> Any:
        tickets.drop_expired(db)
        if (found := tickets.get(db, key)) is None:
            tickets.put(db, key, _UNDER_WAY, lease)
        return found

    async def keep(value: str, lasting: float) -> None:
        # What has been done must not be reported as failed because it could not be noted.
        with suppress(JournalError), anyio.CancelScope(shield=True):
            await runtime.write(tickets.LOCK, lambda db: tickets.put(db, key, value, lasting), durable=False)

    async def renew() -> None:
        while True:
            await anyio.sleep(lease / 3)
            await keep(_UNDER_WAY, lease)

    while (sealed := await runtime.write(tickets.LOCK, claim, durable=False)) == _UNDER_WAY:
        while await runtime.read(lambda db: tickets.get(db, key)) == _UNDER_WAY:
            await anyio.sleep(_POLL_SECONDS)
    if sealed:
        return load(json.loads(cipher.decrypt(sealed)))
    kept = None
    try:
        async with background_tasks() as tasks:
            tasks.start_soon(renew)
            outcome = await act()
        kept = dump(outcome)
    finally:
        if kept is None:
            await keep(_UNDER_WAY, 0)
        else:
            await keep(cipher.encrypt(json.dumps(kept).encode()).decode(), seconds)
    return outcome
