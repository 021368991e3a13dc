"""Owners as HTTP sees them: a project is only a name, and changed settings go to the journal."""

import json
from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import Any

from honcho_mcp.config.loading import settings_from
from honcho_mcp.config.settings import Settings
from honcho_mcp.journal.auth import owners
from honcho_mcp.journal.database import Journal
from honcho_mcp.scope.owners import MachineOwner, Owner
from honcho_mcp.scope.runtime import Caller
from honcho_mcp.upstream.links import Link, link_for

WORKSPACE_HEADER = "X-Honcho-Workspace-ID"
_CACHE_ENTRIES = 4096
# Who asked for a change: None on this machine, and over HTTP the workspace header, or "" without one.
Asker = str | None

# An entry holds its base, so no other object can take that id while the entry lasts.
_cache: dict[object, tuple[Settings, Settings]] = {}


def layered(base: Settings, values: Mapping[str, Any], workspace: str | None = None) -> Settings:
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


class Served:
    """Lasts for one request, and starts with the settings that were read along with its token."""

    has_files = False

    def __init__(self, journal: Journal, name: str, values: dict[str, Any], workspace: str | None) -> None:
        self.name = name
        self.values = values
        self._journal = journal
        self.workspace = workspace

    def save(self, changes: Mapping[str, object | None]) -> None:
        with self._journal.write(self.name) as db:
            values = owners.change_settings(db, self.name, changes)
            # A value that cannot be read back would lock the account out, so it undoes the change.
            settings_from(values)
        self.values = values


class ServedMachine(Served):
    """This machine's memory and credential."""

    sign_in_advice = (
        "Never ask for a key: have the person run `honcho-mcp login` on the machine that runs this server."
    )

    def __init__(self, journal: Journal, values: dict[str, Any], workspace: str | None = None) -> None:
        super().__init__(journal, MachineOwner.name, values, workspace)

    def settings(self, project: str | None = None) -> Settings:
        return layered(MachineOwner().settings(), self.values, self.workspace)

    def every_settings(self) -> list[Settings]:
        return [self.settings()]

    def link(self, settings: Settings) -> Link | None:
        return link_for(settings)


class SendingMachine(MachineOwner):
    """For the sender, which also drains what this machine's stdio servers and hooks recorded."""

    def __init__(self, values: dict[str, Any]) -> None:
        self._values = values

    def settings(self, project: str | None = None) -> Settings:
        return super().settings(project) if project else layered(super().settings(), self._values)

    def every_settings(self) -> list[Settings]:
        return [*([self.settings()] if self._values else []), *MachineOwner().every_settings()]


def asker(owner: Owner) -> Asker:
    return owner.workspace or "" if isinstance(owner, Served) else None


def as_asker(caller: Caller, asked: Asker) -> Owner:
    """The caller's owner, with the settings and workspace of the request that asked."""
    owner = caller.owner
    if asked == asker(owner):
        return owner
    if asked is None:
        return MachineOwner() if owner.name == MachineOwner.name else owner
    if not isinstance(owner, Served):
        with caller.journal.read() as db:
            return ServedMachine(caller.journal, owners.settings(db, owner.name) or {}, asked or None)
    elsewhere = copy(owner)
    elsewhere.workspace = asked or None
    return elsewhere
