"""Turns the table's paths into this machine's."""

import sys
from dataclasses import dataclass
from pathlib import Path

from honcho_mcp.config.paths import absolute, variable
from honcho_mcp.hosts.install.table import HOSTS, Host, Location


def system() -> str:
    return sys.platform


def folder(name: str, default: Path) -> Path:
    named = variable(name)
    return absolute(named) if named else default


def _bases() -> dict[str, Path]:
    home = Path.home()
    xdg = folder("XDG_CONFIG_HOME", home / ".config")
    apps = {
        "darwin": home / "Library/Application Support",
        "win32": folder("APPDATA", home / "AppData/Roaming"),
    }.get(system(), xdg)
    # Installed as an MSIX package, Claude Desktop has an AppData of its own.
    packages = folder("LOCALAPPDATA", home / "AppData/Local") / "Packages"
    packaged = sorted(packages.glob("Claude_*/LocalCache/Roaming/Claude")) if system() == "win32" else []
    return {
        "home": home,
        "xdg": xdg,
        "apps": apps,
        "claude_desktop": packaged[0] if packaged else apps / "Claude",
        "claude": folder("CLAUDE_CONFIG_DIR", home / ".claude"),
        "claude_state": folder("CLAUDE_CONFIG_DIR", home),
        "codex": folder("CODEX_HOME", home / ".codex"),
        "copilot": folder("COPILOT_HOME", home / ".copilot"),
    }


def _expand(template: str) -> Path:
    return Path(template.format_map(_bases()))


def hosts_here() -> list[Host]:
    return [host for host in HOSTS.values() if any(_expand(sign).exists() for sign in host.signs)]


@dataclass(frozen=True)
class InstallTarget:
    """A host, for the user or for one project."""

    host: Host
    project: Path | None = None

    @property
    def title(self) -> str:
        return f"{self.host.title} in {self.project}" if self.project else self.host.title

    def and_user(self) -> list["InstallTarget"]:
        """The scopes whose settings apply here."""
        return [self, InstallTarget(self.host)] if self.project else [self]

    def candidates(self, location: Location) -> list[Path]:
        if self.project:
            return [self.project / name for name in location.project]
        return [_expand(template) for template in location.user]

    def path(self, location: Location) -> Path:
        paths = self.candidates(location)
        return next((path for path in paths if path.exists()), paths[0])
