"""The command that hosts start us with. It needs no PATH, shell profile, cache or network."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
from collections.abc import Mapping
from importlib import metadata, util
from pathlib import Path
from urllib.parse import urlsplit

import honcho_mcp
from honcho_mcp.config import jsonc
from honcho_mcp.config.errors import UserError
from honcho_mcp.config.options import BY_KEY, OPTIONS
from honcho_mcp.config.paths import LOCATION_VARIABLES, absolute, dedicated_file, variable
from honcho_mcp.config.values import without_userinfo
from honcho_mcp.hosts.install.table import folder_from

# Hosts start us in a project, whose PYTHONPATH (-E) or files (-P) must not stand in for our modules.
PYTHON_ARGUMENTS = ["-E", "-P", "-m", "honcho_mcp"]
_STAMP = "copied-from"
_LOADED = (
    "structlog",
    "honcho_mcp.cli.group",
    "honcho_mcp.cli.serve",
    "honcho_mcp.tools.stdio",
    "honcho_mcp.upstream.workspace",
    "honcho_mcp.hosts.hooks.process",
    "honcho_mcp.hosts.hooks.online",
)


def copy_folder() -> Path:
    """One for all hosts, so that none is left on a version that is older than the journal."""
    return folder_from("XDG_DATA_HOME", Path.home() / ".local/share") / "honcho-mcp"


def python_in(environment: Path) -> Path:
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def runs_from_cache() -> bool:
    """True under `uvx`, `uv run --with` and `pipx run`, whose environments may be deleted at any time."""
    prefix = Path(sys.prefix).resolve()
    above = {*prefix.parents, *Path(honcho_mcp.__file__).resolve().parents}
    # uv tags every environment as a cache. Only a tag further up means that it is in one.
    return any((folder / "CACHEDIR.TAG").exists() for folder in above - {prefix})


def command() -> list[str]:
    # Not resolved: the link is what makes it the environment's Python.
    return [str(python_in(copy_folder())) if runs_from_cache() else sys.executable, *PYTHON_ARGUMENTS]


def _packages() -> Path:
    return Path(str(metadata.distribution("honcho-mcp").locate_file("")))


def _stamp() -> str:
    records = b"".join(path.read_bytes() for path in sorted(_packages().glob("*.dist-info/RECORD")))
    return hashlib.sha256(records + os.fsencode(sys.base_prefix)).hexdigest()


def copy_is_current() -> bool:
    stamp = copy_folder() / _STAMP
    return python_in(copy_folder()).exists() and stamp.exists() and stamp.read_text() == _stamp()


def keep_copy() -> None:
    """Copies this installation, with its dependencies, to where `command` expects it."""
    target = copy_folder()
    if target.exists() and not (target / _STAMP).exists():
        raise UserError(f"honcho-mcp keeps a copy of itself in {target}, which is taken. Move that away.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, ignore_cleanup_errors=True) as scratch:
            fresh = Path(scratch, "new")
            _build(fresh)
            (fresh / _STAMP).write_text(_stamp())
            if target.exists():
                target.rename(Path(scratch, "old"))
            fresh.rename(target)
    except (OSError, subprocess.CalledProcessError) as error:
        raise UserError(
            f"honcho-mcp could not copy itself out of the cache to {target}: {error}. Close the hosts that "
            f"use it and try again, or run `{tool_install_command()}` and install from there."
        ) from None


def _build(environment: Path) -> None:
    venv.create(environment, symlinks=os.name != "nt")
    bases = dict.fromkeys(("base", "platbase"), str(environment))
    shutil.copytree(_packages(), sysconfig.get_path("purelib", "venv", bases), dirs_exist_ok=True)
    _load_once(python_in(environment)).check_returncode()


def compile_if_needed() -> None:
    """uv installs no bytecode, and a first start that has to compile can outlast a host's patience."""
    sources = (spec.origin for name in ("mcp", "sqlalchemy") if (spec := util.find_spec(name)))
    if not all(Path(util.cache_from_source(path)).exists() for path in sources if path):
        _load_once(Path(sys.executable))


def _load_once(python: Path) -> subprocess.CompletedProcess[bytes]:
    """Leaves bytecode for what the server and the hooks import, in a fraction of `compileall`'s time."""
    imports = f"import {', '.join(_LOADED)}"
    return subprocess.run([python, "-E", "-P", "-c", imports], capture_output=True, check=False)


def pythons() -> str:
    """For uv's `--python`. Left to itself, uv may take a Python that is too new, and then need a compiler."""
    return ",".join(sorted(metadata.metadata("honcho-mcp")["Requires-Python"].split(","), reverse=True))


def tool_install_command() -> str:
    return f'uv tool install --python "{pythons()}" {source()}'


def source(*, from_anywhere: bool = False) -> str:
    """Where this installation came from, as an argument for uv. Never the bare name: no index has it."""
    origin = jsonc.parse(metadata.distribution("honcho-mcp").read_text("direct_url.json") or "")
    parts = urlsplit(origin.get("url", ""))
    if not parts.scheme or (from_anywhere and parts.scheme != "https"):
        return "<URL of the repository or wheel>"
    url = f"{parts.scheme}://{parts.netloc}{parts.path}"
    # A user name is part of an SSH address, but may be a token in any other.
    url = url if parts.scheme == "ssh" else without_userinfo(url)
    return shlex.quote(f"git+{url}" if "vcs_info" in origin else url)


def without_secrets(env: Mapping[str, object]) -> dict[str, str]:
    """The variables of `env` that are settings of ours and may be written to a host's file."""
    names = [*LOCATION_VARIABLES, *(name for option in OPTIONS for name in option.env)]
    kept = {name: str(env[name]) for name in names if env.get(name)}
    urls = (name for name in BY_KEY["baseUrl"].env if re.search("[@?#]", kept.get(name, "")))
    secret = [*BY_KEY["apiKey"].env, *urls]
    if [kept.pop(name) for name in secret if name in kept]:
        # Without the secret, turns must wait for Honcho rather than fall back to local mode.
        kept.setdefault("HONCHO_MCP_MODE", "honcho")
    return kept


def shell_settings() -> dict[str, str]:
    """This shell's settings, since an app that is started from the Dock sees none of them."""
    env = {name: variable(name) for name in os.environ}
    paths = {name: absolute(value) for name in LOCATION_VARIABLES if (value := env.get(name))}
    return without_secrets({**env, **paths, "HONCHO_MEMORY_CONFIG": dedicated_file(), "HONCHO_AI_PEER": None})
