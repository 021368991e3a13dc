"""Where the shared config file, our own data and the skills that we ship live."""

import os
import re
import sys
from pathlib import Path, PureWindowsPath

# With those that name the home folder, every variable that the functions below depend on.
LOCATION_VARIABLES = ("HONCHO_CONFIG_DIR", "HONCHO_CONFIG_PATH", "HONCHO_MEMORY_CONFIG")

SKILL_NAMES = ("honcho-memory", "honcho-setup")

_PLACEHOLDER = re.compile(r"\$\{[^}]*\}")
_SHARED_SESSION = re.compile(r"(^|-)(global|chat-\d{4}-\d\d-\d\d)$")
_NO_PROJECT = re.compile(r"~|\.|/root|([a-z]:)?(/(home|users)/[^/]+)?", re.IGNORECASE)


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


def is_project(folder: str, *, has_files: bool) -> bool:
    """A host that has no project open runs in the home folder or at the root."""
    if not has_files:
        return _NO_PROJECT.fullmatch(folder.strip().replace("\\", "/").rstrip("/")) is None
    path = Path(folder)
    return path.is_absolute() and comparable(path) not in (comparable(path.anchor), comparable("~"))


def path_key(folder: str, *, has_files: bool) -> str:
    """The same however a project's path is spelled. Without files, it is another machine's."""
    if has_files:
        return comparable(folder).rstrip(os.sep)
    # Windows rules accept both separators.
    path = PureWindowsPath(folder)
    return path.as_posix().lower() if path.drive else path.as_posix()


def folder_key(folder: str, session: str, *, may_be_here: bool = True) -> str | None:
    """For a fact of which only its session's folder is known. None if every project shares that session."""
    folder = os.path.expanduser(folder) if may_be_here else folder  # noqa: PTH111
    has_files = may_be_here and os.path.isabs(folder) and os.path.isdir(folder)  # noqa: PTH112, PTH117
    is_own = is_project(folder, has_files=has_files) and not _SHARED_SESSION.search(session)
    return path_key(folder, has_files=has_files) if is_own else None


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
