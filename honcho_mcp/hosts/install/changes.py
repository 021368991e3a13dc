"""The changes to one host's files, and the ledger by which `uninstall` takes away those and nothing else.

All changes are worked out before any is made, so a bad file stops them all.
"""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Protocol

from pydantic import BaseModel, PlainSerializer, ValidationError

from honcho_mcp.config.errors import ConfigError
from honcho_mcp.config.files import write_atomic
from honcho_mcp.config.paths import data_dir
from honcho_mcp.hosts.install.entries import Server
from honcho_mcp.hosts.install.host_file import HostFile, HostFiles, Undo
from honcho_mcp.hosts.install.own_file import OwnFile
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
    # Recording was left to hooks of ours.
    has_hooks: bool = False


class Ledger(BaseModel):
    installs: list[Install] = []
    files: dict[Path, Undo] = {}
    # Values that we put into a file, and that look no different from the person's own.
    added: dict[Path, list[str]] = {}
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


class FileEntry(Protocol):
    """Something of ours in a host's file."""

    what: str
    file: HostFile

    @property
    def containers(self) -> Sequence[list[str]]:
        """The members that hold it, innermost first."""

    def remove(self) -> None: ...


class _Edit(NamedTuple):
    entry: FileEntry
    write: Callable[[], None] | None
    added: Sequence[str]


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
    has_hooks: bool = False
    files: HostFiles = field(default_factory=HostFiles)
    _edits: dict[HostFile, list[_Edit]] = field(default_factory=dict)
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

    def set_entry(
        self, entry: FileEntry, write: Callable[[], None] | None, *, added: Sequence[str] = ()
    ) -> None:
        """Puts an entry into its file with `write`, or takes it out, once `finish_entries` is called."""
        self._edits.setdefault(entry.file, []).append(_Edit(entry, write, added if write else ()))

    def finish_entries(self, *files: HostFile) -> None:
        """For these files, or for all. The entries of one file are undone together."""
        for file in files or list(self._edits):
            self._edit(file, self._edits.pop(file))

    def _edit(self, file: HostFile, edits: list[_Edit]) -> None:
        undo, whats = self.ledger.files.get(file.path), []

        def take_out(undo: Undo | None) -> None:
            for edit in edits:
                edit.entry.remove()
            if undo:
                file.undo(undo)

        with file.trying():
            take_out(undo)
            base, made_file = file.text, file.original is None or file.delete
            made_members = [path for it in edits for path in it.entry.containers if file.get(path) is None]
        for entry, write, _ in edits:
            before = file.text
            (write or entry.remove)()
            whats += [entry.what] * (file.text != before)
        if any(edit.write for edit in edits):
            file.drop_empty([path for path in made_members if undo and path in undo.made_members])
            with file.trying():
                take_out(None)
                undo = file.undo_to(base, made_file, made_members)
        else:
            take_out(undo)
            undo = None
        change = None
        if file.changed:
            file.check_writable()
            what = ", ".join(whats or [edits[0].entry.what])
            change = FileChange(_action(file.original is not None, not file.delete), file.path, what)
        self.add(partial(self._save, file, undo, [value for edit in edits for value in edit.added]), change)

    def _save(self, file: HostFile, undo: Undo | None, added: list[str]) -> None:
        if file.changed:
            file.save(private=self.target.project is None)
        self.ledger.files.pop(file.path, None)
        self.ledger.added.pop(file.path, None)
        if undo:
            self.ledger.files[file.path] = undo
        if added:
            self.ledger.added[file.path] = added

    def set_file(self, file: OwnFile, body: str | None, what: str) -> None:
        """Writes a file that is wholly ours, or deletes it."""
        if not file.may_be_replaced:
            if body or file.is_ours:
                self._leave(file.path, is_wanted=bool(body))
        elif (body or "") != file.body:
            change = FileChange(_action(file.text is not None, bool(body)), file.path, what)
            self.add(partial(file.save, body, private=self.target.project is None), change)

    def _leave(self, path: Path, *, is_wanted: bool) -> None:
        advice = " For this version's, move it away and run `install` again."
        self.notes.append(
            f"{path} is another tool's, or was edited, so it is left as it is." + advice * is_wanted
        )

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
            new = Install(
                host=self.target.host.name,
                project=self.target.project,
                copies=list(wanted),
                has_hooks=self.has_hooks,
            )
            self._actions.insert(0, partial(ledger.installs.append, new))

    def _set_copy(self, folder: Path, contents: Contents | None) -> None:
        exists = os.path.lexists(folder)
        found = fingerprint(read_folder(folder))
        if contents and found == fingerprint(contents):
            return
        if exists and (folder.is_symlink() or found != self.ledger.copies.get(folder)):
            if contents or folder in self.ledger.copies:
                self._leave(folder, is_wanted=bool(contents))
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
