"""An owner is whose memory a call concerns: it supplies the settings and the credential."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from honcho_mcp.config.loading import directory_settings, load_settings
from honcho_mcp.config.settings import Settings
from honcho_mcp.config.strictest import strictest
from honcho_mcp.upstream.links import Link, link_for


class Owner(Protocol):
    # Keys the owner's accounts in the journal. Empty for this machine's own memory.
    name: str
    # Whether a project is a directory here. Otherwise it is only a name, and no file is read for it.
    has_files: bool
    # Completes "Not signed in to Honcho."
    sign_in_advice: str

    def settings(self, project: str | None = None) -> Settings: ...

    def every_settings(self) -> list[Settings]:
        """The default settings, then each variant that may hold another credential."""

    def link(self, settings: Settings) -> Link | None: ...

    def save(self, changes: Mapping[str, object | None]) -> None:
        """Stores settings by their names in the config file. None unsets one."""


def settings_in(owner: Owner, folders: Sequence[str]) -> Settings:
    """The strictest of the folders' settings, or the owner's own if there is no folder."""
    return strictest(*map(owner.settings, folders)) if folders else owner.settings()


class MachineOwner:
    """The person at this machine, whose settings are the environment and the shared config file."""

    name = ""
    has_files = True
    sign_in_advice = (
        'Say "I need to sign in to Honcho", and never ask for a key: '
        "call honcho_setup with sign_in, or have the person run `honcho-mcp login`."
    )

    def settings(self, project: str | None = None) -> Settings:
        return load_settings(Path(project) if project else None)

    def every_settings(self) -> list[Settings]:
        return [self.settings(), *directory_settings()]

    def link(self, settings: Settings) -> Link | None:
        return link_for(settings)

    def save(self, changes: Mapping[str, object | None]) -> None:
        from honcho_mcp.config.saving import save_settings

        save_settings(changes)
