"""What `install` made, so that `uninstall` takes away that and nothing else."""

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError, field_serializer

from honcho_mcp.config.errors import ConfigError
from honcho_mcp.config.files import write_atomic
from honcho_mcp.config.paths import data_dir
from honcho_mcp.hosts.install.host_file import Undo
from honcho_mcp.hosts.install.places import InstallTarget
from honcho_mcp.hosts.install.table import HOSTS


def ledger_file() -> Path:
    return data_dir() / "installs.json"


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
    made_folders: set[Path] = set()

    @field_serializer("made_folders")
    def _in_order(self, folders: set[Path]) -> list[Path]:
        return sorted(folders)

    @classmethod
    def load(cls) -> "Ledger":
        try:
            return cls.model_validate_json(ledger_file().read_bytes())
        except FileNotFoundError:
            return cls()
        except (OSError, ValidationError):
            raise ConfigError(
                f"{ledger_file()} cannot be read. Delete it; `uninstall` will then leave the skills behind."
            ) from None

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

    def note_folders(self, path: Path) -> None:
        """Call before writing `path`."""
        self.made_folders |= {folder for folder in path.parents if not folder.exists()}

    def remove_empty_folders(self) -> None:
        for folder in sorted(self.made_folders, reverse=True):
            with suppress(OSError):
                folder.rmdir()
                self.made_folders.remove(folder)
