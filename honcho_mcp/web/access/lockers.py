"""Keeps a value for one browser's next page, on whichever replica, where nobody else can read it."""

import json
from typing import Any

from honcho_mcp.journal.auth import tickets
from honcho_mcp.scope.runtime import Runtime
from honcho_mcp.web.once import ticket_under


async def keep(runtime: Runtime, secret: list[str], value: object, seconds: float) -> None:
    """`secret` must hold something random that only the browser has."""
    key, cipher = ticket_under(secret)
    sealed = cipher.encrypt(json.dumps(value).encode()).decode()
    await runtime.write(tickets.LOCK, lambda db: tickets.put(db, key, sealed, seconds), durable=False)


async def fetch(runtime: Runtime, secret: list[str]) -> Any:
    key, cipher = ticket_under(secret)
    sealed = await runtime.read(lambda db: tickets.get(db, key))
    return json.loads(cipher.decrypt(sealed)) if sealed else None
