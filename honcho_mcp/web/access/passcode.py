"""The passcode by which the owner of a one-owner server approves a host or signs in."""

import secrets

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.paths import variable
from honcho_mcp.journal.auth import tickets
from honcho_mcp.journal.database import Journal
from honcho_mcp.web.access.bearers import digest

VARIABLE = "HONCHO_MCP_PASSCODE"
_SHORTEST = 12
# Without the characters that people mistake for one another.
_ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789"
_OUTLIVES_A_CRASH_SECONDS = 600


class Passcode:
    """The operator's own, or else one made for this run, which every replica accepts while it lasts."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._chosen = variable(VARIABLE) or ""
        if self._chosen and len(self._chosen) < _SHORTEST:
            raise UserError(f"{VARIABLE} must have at least {_SHORTEST} characters.")
        groups = ("".join(secrets.choice(_ALPHABET) for _ in range(4)) for _ in range(4))
        self.generated = None if self._chosen else "-".join(groups)

    def accepts(self, typed: str) -> bool:
        if self.generated is None:
            return secrets.compare_digest(digest(typed.strip()), digest(self._chosen))
        # Its ticket lapses while a laptop sleeps, and is renewed only a minute after it wakes.
        if secrets.compare_digest(_ticket(typed), _ticket(self.generated)):
            return True
        with self._journal.read() as db:
            return tickets.get(db, _ticket(typed)) is not None

    def renew(self) -> None:
        if self.generated:
            with self._journal.write(tickets.LOCK, durable=False) as db:
                tickets.put(db, _ticket(self.generated), True, _OUTLIVES_A_CRASH_SECONDS)

    def withdraw(self) -> None:
        if self.generated:
            with self._journal.write(tickets.LOCK) as db:
                tickets.take(db, _ticket(self.generated))


def _ticket(passcode: str) -> str:
    return f"passcode {digest(''.join(filter(str.isalnum, passcode.lower())))}"
