"""Who makes a call, and whose memory it concerns: that owner supplies the settings and the credential."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

from honcho_mcp.config import project_switches
from honcho_mcp.config.loading import directory_settings, load_settings, settings_from, strictest
from honcho_mcp.config.saving import save_settings
from honcho_mcp.config.settings import Settings
from honcho_mcp.journal.auth import owners
from honcho_mcp.journal.database import Journal
from honcho_mcp.scope.runtime import Runtime
from honcho_mcp.upstream.links import Link, link_for

WORKSPACE_HEADER = "X-Honcho-Workspace-ID"
_CACHE_ENTRIES = 4096
# Who asked for a change: None on this machine, and over HTTP the workspace header, or "" without one.
Asker = str | None

# An entry holds its base, so no other object can take that id while the entry lasts.
_cache: dict[object, tuple[Settings, Settings]] = {}


@dataclass(kw_only=True)
class Owner(ABC):
    # Keys the owner's accounts in the journal. Empty for this machine's own memory.
    name: str = ""
    # Over HTTP: where changed settings go, those that are there, and the workspace that the request names.
    journal: Journal | None = None
    values: dict[str, Any] = field(default_factory=dict)
    workspace: str | None = None
    # Fields of `Settings` that win over every source, as for an import into another workspace.
    overrides: Mapping[str, Any] = field(default_factory=dict)

    @property
    def has_files(self) -> bool:
        """Whether a project is a folder here. Over HTTP it is only a name, and no file is read for it."""
        return self.journal is None

    @property
    def asker(self) -> Asker:
        return None if self.has_files else self.workspace or ""

    @property
    def is_member(self) -> bool:
        """Whether it is an account on a multi-user server."""
        return bool(self.name)

    @abstractmethod
    def settings(self, project: str | None = None) -> Settings: ...

    @abstractmethod
    def every_settings(self) -> list[Settings]:
        """The default settings, then each variant that may hold another credential."""

    @abstractmethod
    def link(self, settings: Settings) -> Link | None: ...

    def fingerprints(self) -> set[str]:
        """Of every credential in use."""
        return {link.fingerprint for link in map(self.link, self.every_settings()) if link}

    def settings_in(self, folders: Sequence[str]) -> Settings:
        """The strictest of the folders' settings, or the owner's own if there is no folder."""
        each = [self.settings(folder) for folder in folders] or [self.settings()]
        if folders and not self.has_files:
            each = [project_switches.applied(each[0], folder, has_files=False) for folder in folders]
        return strictest(*each)

    def save(self, changes: Mapping[str, object | None]) -> None:
        """Stores settings by their names in the config file. None unsets one."""
        if self.journal is None:
            save_settings(changes)
            return
        with self.journal.write(self.name) as db:
            values = owners.change_settings(db, self.name, changes)
            # A value that cannot be read back would lock the account out, so it undoes the change.
            settings_from(values)
        self.values = values

    def _over(self, base: Settings, *, is_served: bool) -> Settings:
        settings = _layered(base, self.values, self.workspace) if is_served else base
        return replace(settings, **self.overrides) if self.overrides else settings


class MachineOwner(Owner):
    """The person at this machine, whose settings are the environment and the shared config file.

    An HTTP server's sender has both `values` and files, as it also drains what stdio servers recorded.
    """

    def settings(self, project: str | None = None) -> Settings:
        if project and self.has_files:
            return self._over(load_settings(Path(project)), is_served=False)
        return self._over(load_settings(None), is_served=bool(self.values) or not self.has_files)

    def every_settings(self) -> list[Settings]:
        if not self.has_files:
            return [self.settings()]
        return [self.settings(), *([load_settings(None)] if self.values else []), *directory_settings()]

    def link(self, settings: Settings) -> Link | None:
        return link_for(settings)


class Pages(Protocol):
    """Our pages, where the person does what a model may not. Each returns what to tell the model."""

    async def sign_in(self, caller: "Caller", final_url: str | None) -> str: ...

    async def approvals(self, caller: "Caller") -> str: ...


@dataclass(frozen=True)
class Caller:
    runtime: Runtime
    owner: Owner
    # The host's or OAuth client's name: the agent's name when nothing else gives one.
    client: str | None = None
    # The folders that the host has open. A call may concern any of them, so all their policies apply.
    roots: tuple[str, ...] = ()
    # The owner in person, at a terminal or on our page, rather than a model.
    in_person: bool = False
    pages: Pages | None = None

    @property
    def journal(self) -> Journal:
        return self.runtime.journal

    def folders(self, *named: str | None) -> tuple[str, ...]:
        """Those that a call names, then the roots. A root with its own settings says where memory goes."""
        roots = self.roots
        if len(roots) > 1:
            roots = tuple(sorted(roots, key=lambda root: self.owner.settings(root) == self.owner.settings()))
        return tuple(dict.fromkeys(filter(None, (*named, *roots))))

    def settings(self, *named: str | None) -> Settings:
        return self.owner.settings_in(self.folders(*named))

    def as_asker(self, asker: Asker) -> "Caller":
        """With the settings and workspace of the request that asked for a change."""
        owner = self.owner
        if asker is None:
            return replace(self, owner=MachineOwner() if isinstance(owner, MachineOwner) else owner)
        with self.journal.read() as db:
            values = owners.settings(db, owner.name) or {}
        return replace(
            self, owner=replace(owner, journal=self.journal, values=values, workspace=asker or None)
        )


def _layered(base: Settings, values: Mapping[str, Any], workspace: str | None = None) -> Settings:
    key = (id(base), json.dumps(values), workspace)
    if cached := _cache.get(key):
        return cached[1]
    settings = settings_from(values, base) if values else base
    sources = {name: "account" if by == "account" else "server" for name, by in settings.sources.items()}
    if workspace:
        settings = replace(settings, workspace=workspace, workspace_is_one_off=True)
        sources["workspace"] = WORKSPACE_HEADER
    settings = replace(settings, sources=sources)
    if len(_cache) >= _CACHE_ENTRIES:
        _cache.clear()
    _cache[key] = base, settings
    return settings
