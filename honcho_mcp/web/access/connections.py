"""Grants as a person knows them: how each is described, and which ones a new connection takes over from."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, tzinfo
from typing import NamedTuple

from honcho_mcp.journal.auth import grants
from honcho_mcp.journal.auth.grants import Grant
from honcho_mcp.journal.database import Db
from honcho_mcp.web.access.bearers import READ

UNNAMED = "Unnamed app"
_PRECISIONS = {60: "minutes", 1: "seconds"}


class Connection(NamedTuple):
    grant: Grant
    made: str
    # Empty if no use has been noted.
    used: str

    @property
    def access(self) -> str:
        return access(self.grant)

    @property
    def verb(self) -> str:
        return {"oauth": "connected", "token": "created", "browser": "signed in"}[self.grant.kind]

    @property
    def origin(self) -> str:
        return f"{self.verb} {self.made}{_from(self.grant.made_from)}"

    @property
    def last_use(self) -> str:
        return f"last used {self.used}{_from(self.grant.used_from)}" if self.used else "no use seen yet"

    @property
    def label(self) -> str:
        """Enough to tell it from the others, in a sentence."""
        return f"{self.grant.name} ({self.access}, {self.origin})"


def access(grant: Grant) -> str:
    return "read only" if grant.scope == READ else "read and write"


def _from(address: str | None) -> str:
    return f" from {address}" if address else ""


def described(listed: Sequence[Grant], zone: tzinfo) -> list[Connection]:
    """Times are to the minute, unless two of one name would then look the same."""
    twins = Counter((grant.name, step, grant.created_at // step) for grant in listed for step in _PRECISIONS)

    def when(seconds: float, precision: str = "minutes") -> str:
        moment = datetime.fromtimestamp(seconds, zone)
        return f"{moment.day} {moment:%b %Y}, {moment.time().isoformat(precision)} {moment:%Z}"

    def made(grant: Grant) -> str:
        enough = (
            name
            for step, name in _PRECISIONS.items()
            if twins[grant.name, step, grant.created_at // step] == 1
        )
        return when(grant.created_at, next(enough, "milliseconds"))

    return [Connection(grant, made(grant), when(grant.used_at) if grant.used_at else "") for grant in listed]


def of_owners(db: Db, owners: Iterable[str]) -> list[Grant]:
    return [grant for owner in owners for grant, _ in grants.listed(db, owner=owner)]


def is_same(old: Grant, new: Grant) -> bool:
    """Whether `new` is the same app on the same device, connecting again.

    A registration is one installation's. But an app may register anew each time, and all copies of one
    with a metadata document share its URL, so those count only if they are approved in the same browser.
    """
    if old.kind != "oauth":
        return False
    if old.client_id == new.client_id:
        return old.browser == new.browser or not (new.client_id or "").startswith("https://")
    is_namesake = old.name == new.name != UNNAMED and old.returns_to == new.returns_to
    return is_namesake and old.browser == new.browser
