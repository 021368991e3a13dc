"""Where the shared config file, our own data and the skills that we ship live."""

import os
import re
import sys
from pathlib import Path

# With those that name the home folder, every variable that the functions below depend on.
LOCATION_VARIABLES = ("HONCHO_CONFIG_DIR", "HONCHO_CONFIG_PATH", "HONCHO_MEMORY_CONFIG")

SKILL_NAMES = ("honcho-memory", "honcho-setup")

_PLACEHOLDER = re.compile(r"\$\{[^}]*\}")


def variable(name: str) -> str | None:
    """An environment variable. Hosts pass "" or `${user_config.key}` for a field left blank."""
    value = os.environ.get(name, "").strip()
    return value if value and not _PLACEHOLDER.search(value) else None


def absolute(path: str | Path) -> Path:
    # Unlike Path.expanduser, this leaves a folder that is really called "~drafts" alone.
    return Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111


def comparable(path: str | Path) -> str:
    """One spelling for all the ways to write a folder's path, ending in a separator."""
    real = os.path.normcase(os.path.realpath(absolute(path)))
    return (real.casefold() if sys.platform == "darwin" else real).rstrip(os.sep) + os.sep


def _config_dir() -> Path:
    return absolute(variable("HONCHO_CONFIG_DIR") or "~/.honcho")


def data_dir() -> Path:
    return _config_dir() / "mcp"


def config_file() -> Path:
    named = variable("HONCHO_CONFIG_PATH")
    return absolute(named) if named else _config_dir() / "config.json"


def dedicated_file() -> Path | None:
    """HONCHO_MEMORY_CONFIG. A relative path is a name to look for in projects, and so a policy file."""
    named = variable("HONCHO_MEMORY_CONFIG")
    if named is None:
        return None
    return absolute(named) if named.startswith("~") else Path(named)


def skills_dir() -> Path:
    """Beside the package in a checkout, and inside it in a wheel."""
    package = Path(__file__).resolve().parents[1]
    inside = package / "skills"
    return inside if inside.is_dir() else package.parent / "skills"
