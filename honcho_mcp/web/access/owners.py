"""The owner of a multi-user server's request."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.settings import Settings
from honcho_mcp.scope.caller import Owner
from honcho_mcp.upstream.links import Link
from honcho_mcp.web.access.credentials import MemberCredential


@dataclass(kw_only=True)
class MemberOwner(Owner):
    """An account on a multi-user server. A request has its grant's credential only; the sender has all."""

    base: Settings
    credentials: list[MemberCredential]

    def settings(self, project: str | None = None) -> Settings:
        return self._with(self.credentials[0])

    def every_settings(self) -> list[Settings]:
        return [self._with(credential) for credential in self.credentials]

    def link(self, settings: Settings) -> Link | None:
        identity = settings.oauth["id"] if settings.oauth else settings.api_key
        credential = next((each for each in self.credentials if each.identity == identity), None)
        return Link(settings.url, credential) if credential and settings.url else None

    def save(self, changes: Mapping[str, object | None]) -> None:
        fixed = {"mode": "honcho", "workspace": self.values["workspace"], "peerName": self.values["peerName"]}
        if any(changes.get(key, value) != value for key, value in fixed.items()):
            raise UserError(
                "Nothing was changed: on this server the mode, workspace and user are fixed at sign-in. "
                "To use others, connect again and choose them there."
            )
        super().save(changes)

    def _with(self, credential: MemberCredential) -> Settings:
        settings = self._over(self.base, is_served=True)
        if credential.grant:
            return replace(settings, oauth={"id": credential.identity})
        return replace(settings, api_key=credential.identity)
