"""Where this machine keeps a grant: our block of the shared config file, or memory until it is saved."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

from honcho_mcp.config.errors import ConfigError
from honcho_mcp.upstream.errors import HonchoFailure
from honcho_mcp.upstream.oauth.grants import HonchoGrant


class FileGrants:
    def __init__(self) -> None:
        self._block: dict[str, Any] = {}

    @contextmanager
    def lock(self) -> Iterator[None]:
        from honcho_mcp.config.saving import editing_block

        try:
            with editing_block() as self._block:
                yield
        except ConfigError as error:
            # Nothing has been sent, so to the sender this is an outage like any other.
            raise HonchoFailure("busy", detail=str(error)) from None

    def load(self) -> HonchoGrant | None:
        return HonchoGrant.from_json(self._block.get("oauth"))

    def save(self, grant: HonchoGrant) -> None:
        self._block["oauth"] = grant.to_json()


@dataclass
class UnsavedGrant:
    """A grant that is still being verified. No other process knows it."""

    grant: HonchoGrant

    def lock(self) -> AbstractContextManager[None]:
        return nullcontext()

    def load(self) -> HonchoGrant:
        return self.grant

    def save(self, grant: HonchoGrant) -> None:
        self.grant = grant
