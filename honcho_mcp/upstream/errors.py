"""The ways in which a request to Honcho fails, told apart because each calls for a different next step."""

from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Literal, TypeVar

from honcho_mcp.config.errors import UserError

T = TypeVar("T")
FailureKind = Literal[
    "unreachable",
    "untrusted",
    "too_slow",
    "not_signed_in",
    "forbidden",
    "unpaid",
    "busy",
    "rejected",
    "missing",
    "broken",
]

_WORDS: dict[FailureKind, str] = {
    "unreachable": "Honcho is unreachable",
    "untrusted": "Honcho's certificate is not trusted here",
    "too_slow": "Honcho is too slow",
    "not_signed_in": "Not signed in to Honcho",
    "forbidden": "This Honcho key may not use that workspace or resource",
    "unpaid": "Honcho asks for payment: the account may be out of credit",
    "busy": "Honcho is busy",
    "rejected": "Honcho rejected the request",
    "missing": "Honcho did not find that",
    "broken": "Honcho failed",
}
# For what does not pass by itself.
REMEDIES: dict[FailureKind, str] = {
    "untrusted": "Its authority must be in this machine's trust store, or in SSL_CERT_FILE if that is set.",
    "unpaid": "The account's owner can check its billing in Honcho's dashboard.",
}


@dataclass(eq=False, repr=False)
class HonchoFailure(UserError):
    """Its text is safe to log and store. `detail` is Honcho's own and is for the caller alone."""

    kind: FailureKind
    status: int = 0
    detail: str = ""
    may_have_landed: bool = False
    retry_after: float | None = None

    def __post_init__(self) -> None:
        # A refusal's words say all that its status does.
        status = f" (HTTP {self.status})" if self.status and not self.is_refusal else ""
        super().__init__(_WORDS[self.kind] + status)

    @property
    def remedy(self) -> str:
        """A sentence to append, with its leading space. Empty if waiting or signing in will do."""
        return f" {REMEDIES[self.kind]}" if self.kind in REMEDIES else ""

    @property
    def is_refusal(self) -> bool:
        """Honcho turned the credential away, altogether or for this request."""
        return self.kind in ("not_signed_in", "forbidden")


def unpaid_from(stored: str | None) -> HonchoFailure | None:
    """The failure whose text the journal has kept, if that was a demand for payment."""
    return HonchoFailure("unpaid", 402) if stored and stored.startswith(_WORDS["unpaid"]) else None


def too_old(release: str) -> UserError:
    return UserError(f"This Honcho is too old for that, which needs {release} or later. Nothing was done.")


async def unless_missing(request: Awaitable[T]) -> T | None:
    try:
        return await request
    except HonchoFailure as failure:
        if failure.kind != "missing":
            raise
        return None
