"""Rate limits. The counts are in the journal, so more replicas do not mean more guesses."""

import ipaddress
from dataclasses import dataclass

from starlette.requests import HTTPConnection

from honcho_mcp.config.errors import UserError
from honcho_mcp.journal.auth import tickets
from honcho_mcp.journal.database import Db, Journal
from honcho_mcp.web.address import client_ip

WINDOW_SECONDS = 60


class TooManyAttempts(UserError):
    def __init__(self) -> None:
        super().__init__("There have been too many attempts. Wait a minute, then try again.")


@dataclass(frozen=True)
class Limit:
    name: str
    per_address: int
    in_all: int | None = None

    def spend(self, journal: Journal, request: HTTPConnection) -> None:
        """Counts an attempt before it is made, so that many at once cannot all slip through."""
        allowed = self._allowed(request)
        # A flood is turned away without taking the write lock.
        with journal.read() as db:
            _check(db, allowed)
        with journal.write(tickets.LOCK, durable=False) as db:
            _check(db, allowed)
            for key in allowed:
                tickets.add_to(db, key, 1, WINDOW_SECONDS)

    def refund(self, journal: Journal, request: HTTPConnection) -> None:
        with journal.write(tickets.LOCK, durable=False) as db:
            for key in self._allowed(request):
                tickets.add_to(db, key, -1, WINDOW_SECONDS)

    def _allowed(self, request: HTTPConnection) -> dict[str, int]:
        overall = {f"attempts {self.name}": self.in_all} if self.in_all else {}
        return {f"attempts {self.name} {_network(request)}": self.per_address, **overall}


# Right passcodes and keys are refunded.
PASSCODES = Limit("passcode", per_address=10, in_all=60)
KEYS = Limit("key", per_address=10)
SIGN_IN_STEPS = Limit("step", per_address=60)
HELD_FORMS = Limit("held form", per_address=10, in_all=60)
REGISTRATIONS = Limit("registration", per_address=30, in_all=600)
DOCUMENT_FETCHES = Limit("document", per_address=30, in_all=600)


def _check(db: Db, allowed: dict[str, int]) -> None:
    if any((tickets.get(db, key) or 0) >= most for key, most in allowed.items()):
        raise TooManyAttempts


def _network(request: HTTPConnection) -> str:
    """One IPv6 customer has a whole /64."""
    address = client_ip(request) or "unknown"
    return str(ipaddress.ip_network((address, 64), strict=False)) if ":" in address else address
