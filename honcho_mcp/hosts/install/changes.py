"""The changes to one host's files, and the ledger by which `uninstall` takes away those and nothing else.

All changes are worked out before any is made, so a bad file stops them all.
"""

import os
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, PlainSerializer, ValidationError

from honcho_mcp.config.errors import ConfigError
from honcho_mcp.config.files import write_atomic
from honcho_mcp.config.paths import data_dir
from honcho_mcp.hosts.install.entries import HookEntries, Server, ServerEntry
from honcho_mcp.hosts.install.host_file import HostFile, Undo
from honcho_mcp.hosts.install.packages import Contents, fingerprint, read_folder, write_folder
from honcho_mcp.hosts.install.table import HOSTS, InstallTarget


def ledger_file() -> Path:
    return data_dir() / "installs.json"


def missing_folders(path: Path) -> set[Path]:
    return {folder for folder in path.parents if not folder.exists()}


class Install(BaseModel):
    host: str
    project: Path | None
    # Hosts may share one.
    copies: list[Path] = []


class Ledger(BaseModel):
    installs: list[Install] = []
    files: dict[Path, Undo] = {}
    # Folders of skills, with the digest of what was put there.
    copies: dict[Path, str] = {}
    made_folders: Annotated[set[Path], PlainSerializer(sorted)] = set()

    @classmethod
    def load(cls) -> "Ledger":
        try:
            return cls.model_validate_json(ledger_file().read_bytes())
        except FileNotFoundError:
            return cls()
        except (OSError, ValidationError):
            advice = "Delete it; `uninstall` will then leave the skills behind."
            raise ConfigError(f"{ledger_file()} cannot be read. {advice}") from None

    def save(self) -> None:
        if self.installs:
            write_atomic(ledger_file(), self.model_dump_json(indent=2).encode())
        else:
            ledger_file().unlink(missing_ok=True)

    def targets(self) -> list[InstallTarget]:
        return [InstallTarget(HOSTS[item.host], item.project) for item in self.installs if item.host in HOSTS]

    def find(self, target: InstallTarget) -> Install | None:
        wanted = target.host.name, target.project
        return next((item for item in self.installs if (item.host, item.project) == wanted), None)

    def owns(self, server: Server, file: Path) -> bool:
        return server.runs_us or file in self.files

    def remove_empty_folders(self) -> None:
        for folder in sorted(self.made_folders, reverse=True):
            with suppress(OSError):
                folder.rmdir()
                self.made_folders.remove(folder)


@dataclass(frozen=True)
class FileChange:
    action: Literal["create", "update", "delete"]
    path: Path
    what: str


@dataclass
class InstallPlan:
    target: InstallTarget
    ledger: Ledger
    changes: list[FileChange] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # What the person has still to do.
    steps: list[str] = field(default_factory=list)
    # The command or URL that the host is given.
    server: str | None = None
    _actions: list[Callable[[], object]] = field(default_factory=list)

    def add(self, action: Callable[[], object], change: FileChange | None = None) -> None:
        self._actions.append(action)
        if change:
            self.changes.append(change)

    def carry_out(self) -> None:
        """The ledger follows each step, so that it stays true if a later one fails."""
        for change in self.changes:
            self.ledger.made_folders |= missing_folders(change.path)
        for action in self._actions:
            action()

    def set_entry(self, entry: ServerEntry | HookEntries, write: Callable[[], None] | None) -> None:
        """Puts our entry into its file with `write`, or takes it out."""
        file, undo = entry.file, self.ledger.files.get(entry.file.path)

        def take_out() -> None:
            entry.remove()
            if undo:
                file.undo(undo)

        if write is None:
            take_out()
            undo = None
        else:
            with file.trying():
                take_out()
                base, made_file = file.text, file.original is None or file.delete
                made_members = [path for path in entry.containers if file.get(path) is None]
            write()
            with file.trying():
                entry.remove()
                undo = file.undo_to(base, made_file, made_members)
        change = None
        if file.changed:
            file.check_writable()
            what = "hooks" if isinstance(entry, HookEntries) else "server"
            change = FileChange(_action(file.original is not None, not file.delete), file.path, what)
        self.add(partial(self._save, file, undo), change)

    def _save(self, file: HostFile, undo: Undo | None) -> None:
        if file.changed:
            file.save(private=self.target.project is None)
        self.ledger.files.pop(file.path, None)
        if undo:
            self.ledger.files[file.path] = undo

    def set_copies(self, wanted: Mapping[Path, Contents] | None) -> None:
        """Makes the host's folders of skills these, and records the install. None ends it."""
        ledger, old = self.ledger, self.ledger.find(self.target)
        shared = {folder for install in ledger.installs if install is not old for folder in install.copies}
        for folder in old.copies if old else ():
            if folder not in (wanted or {}) and folder not in shared:
                self._set_copy(folder, None)
        for folder, contents in (wanted or {}).items():
            self._set_copy(folder, contents)
        if old:
            self.add(partial(ledger.installs.remove, old))
        if wanted is not None:
            new = Install(host=self.target.host.name, project=self.target.project, copies=list(wanted))
            self._actions.insert(0, partial(ledger.installs.append, new))

    def _set_copy(self, folder: Path, contents: Contents | None) -> None:
        exists = os.path.lexists(folder)
        found = fingerprint(read_folder(folder))
        if contents and found == fingerprint(contents):
            return
        if exists and (folder.is_symlink() or found != self.ledger.copies.get(folder)):
            if contents or folder in self.ledger.copies:
                note = f"{folder} is another tool's, or was edited, so it is left as it is."
                advice = " For this version's, move it away and run `install` again."
                self.notes.append(note + advice * bool(contents))
            self.add(partial(self.ledger.copies.pop, folder, None))
            return
        change = FileChange(_action(exists, bool(contents)), folder, "skills") if exists or contents else None
        self.add(partial(self._replace, folder, contents), change)

    def _replace(self, folder: Path, contents: Contents | None) -> None:
        if folder.exists():
            shutil.rmtree(folder)
        self.ledger.copies.pop(folder, None)
        if contents:
            write_folder(folder, contents, private=self.target.project is None)
            self.ledger.copies[folder] = fingerprint(contents)


def _action(exists: bool, stays: bool) -> Literal["create", "update", "delete"]:
    return "create" if not exists else "update" if stays else "delete"
