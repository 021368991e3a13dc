"""The MCP server's entry in a host's file."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from honcho_mcp.config.errors import ConfigError, UserError
from honcho_mcp.config.values import is_loopback
from honcho_mcp.hosts.install.host_file import HostFiles
from honcho_mcp.hosts.install.table import SERVER_NAME, InstallTarget, Servers

CAPTURE = ["--capture", "hooks"]
_TRANSPORT_KEYS = ("type", "command", "args", "env", "environment", "cwd", "url", "headers")


@dataclass(frozen=True)
class Server:
    """An entry, whatever the host's spelling of it."""

    command: list[str] = field(default_factory=list)
    env: dict[str, Any] = field(default_factory=dict, repr=False)
    url: str | None = None
    is_off: bool = False

    @property
    def runs_us(self) -> bool:
        return any(re.search(r"(^|[/\\])honcho[-_]mcp(\.exe)?$", word) for word in self.command)

    @property
    def program(self) -> list[str]:
        """The words that start honcho-mcp, without its own arguments."""
        return self.command[: self.command.index("serve")] if "serve" in self.command else self.command

    @property
    def leaves_recording_to_hooks(self) -> bool:
        return self.command[len(self.program) + 1 :] != self.own_options()

    def own_options(self) -> list[str]:
        """What the person added after `serve`, such as `--read-only`."""
        options = self.command[len(self.program) + 1 :]
        if "--capture" in options and options[(at := options.index("--capture")) : at + 2] == CAPTURE:
            del options[at : at + 2]
        return [option for option in options if option != "=".join(CAPTURE)]


class ServerEntry:
    what = "server"

    def __init__(self, target: InstallTarget, servers: Servers, files: HostFiles) -> None:
        self._servers = servers
        paths = target.candidates(servers.file)
        read = [files[path] for path in paths if path.exists()] or [files[paths[0]]]
        spots = [(file, (*parent, SERVER_NAME)) for file in read for parent in servers.tables]
        in_first = spots[: len(servers.tables)]
        # Where it already is; else the first file's first table that exists.
        held = [(file, path) for file, path in spots if file.get(path) is not None]
        usable = [(file, path) for file, path in in_first if file.get(path[:-1]) is not None]
        self.file, self._path = next(iter(held + usable), in_first[-1])
        self.containers = [list(self._path[:depth]) for depth in range(len(self._path) - 1, 0, -1)]

    def read(self) -> Server | None:
        entry = self.file.get(self._path)
        if entry is None:
            return None
        try:
            command = entry.get("command") or []
            words = [command, *(entry.get("args") or [])] if isinstance(command, str) else command
            env = dict(entry.get("env") or entry.get("environment") or {})
            is_off = entry.get("enabled") is False or entry.get("disabled") is True
            return Server([str(word) for word in words], env, entry.get("url") and str(entry["url"]), is_off)
        except (AttributeError, TypeError, ValueError):
            problem = f"{SERVER_NAME} is not a server's entry. Remove it."
            raise ConfigError(f"{self.file.path}: {problem}") from None

    def write(self, server: Server) -> None:
        """Members that the person added stay, unless they belong to a command or URL that is going."""
        entry = self.file.get(self._path) or {}
        if entry.get("url") != server.url:
            entry = {name: value for name, value in entry.items() if name not in _TRANSPORT_KEYS}
        ours: dict[str, object]
        if server.url:
            ours = {"url": server.url}
        elif self._servers.command_style == "list":
            ours = {"command": server.command, "environment": server.env}
        else:
            ours = {"command": server.command[0], "args": server.command[1:], "env": server.env}
        defaults = (self._servers.remote or {}) if server.url else self._servers.local
        self.file.put(self._path, {**_with_defaults(entry, defaults), **ours})

    def remove(self) -> None:
        self.file.remove(self._path)


def _with_defaults(own: Any, defaults: object) -> Any:
    if not (isinstance(own, dict) and isinstance(defaults, Mapping)):
        return own
    return {**defaults, **{name: _with_defaults(value, defaults.get(name)) for name, value in own.items()}}


def server_url(text: str) -> str:
    """The endpoint of a deployed honcho-mcp. Errors never repeat the text, which may hold a token."""
    text = text.strip()
    try:
        parts = urlsplit(text)
        is_valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or not text.isprintable() or re.search(r"[ \\{}]", text):
        raise UserError("The URL must be a full address, such as https://memory.example.com/mcp.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise UserError(
            "The URL may not hold a password, query or fragment, since no credential goes into a host's "
            "file. Give the plain address: the host signs in by itself."
        )
    if parts.scheme == "http" and not is_loopback(parts.hostname):
        raise UserError("The URL must start with https://, unless the server is on this machine.")
    return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/') or '/mcp'}"
