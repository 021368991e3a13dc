"""Our entries in a host's files: the MCP server, and the hooks that call `honcho-mcp hook`."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from honcho_mcp.config import jsonc
from honcho_mcp.config.errors import ConfigError, UserError
from honcho_mcp.config.values import is_loopback
from honcho_mcp.hosts.install import launch, table
from honcho_mcp.hosts.install.host_file import HostFile
from honcho_mcp.hosts.install.table import SERVER_NAME, Hooks, Host, InstallTarget, Servers

CAPTURE = ["--capture", "hooks"]
_TRANSPORT_KEYS = ("type", "command", "args", "env", "environment", "cwd", "url", "headers")

_OUR_HOOK = re.compile(r"""honcho[-_]mcp(\.exe)?['"]? hook\b""")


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
    def __init__(self, target: InstallTarget, servers: Servers) -> None:
        self._servers = servers
        paths = target.candidates(servers.file)
        files = [HostFile(path) for path in paths if path.exists()] or [HostFile(paths[0])]
        spots = [(file, (*parent, SERVER_NAME)) for file in files for parent in servers.tables]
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
        self.file.put(self._path, {**defaults, **entry, **ours})

    def remove(self) -> None:
        self.file.remove(self._path)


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


def shell_line(host: Host, server: Server) -> str:
    """The hook that runs the same program as `server`, with the same settings."""
    command, env = [*server.program, "hook", host.name], launch.without_secrets(server.env)
    if table.system() != "win32":
        return shlex.join(["/usr/bin/env", *(f"{name}={value}" for name, value in env.items()), *command])
    # Bare, with forward slashes, a path means the same to bash and PowerShell.
    program, *arguments = (word.replace("\\", "/") for word in command)
    if host.hooks and host.hooks.windows_shell == "powershell" and not re.fullmatch(r"[\w:/.-]+", program):
        return " ".join(["&", "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", program) + "'", *arguments])
    return shlex.join([program, *arguments])


class HookEntries:
    def __init__(self, target: InstallTarget, hooks: Hooks) -> None:
        self.hooks = hooks
        self.file = HostFile(target.path(hooks.file))
        events = [["hooks", event] for event in hooks.events]
        self.containers = [*events, ["hooks"], *([name] for name in hooks.required)]

    def read(self) -> dict[str, str]:
        """Our command line, for each event that has one."""
        hooks = ((event, hook) for event, _, item in self._items() for hook in _hooks_in(item))
        return {event: hook["command"] for event, hook in hooks if _is_our_hook(hook)}

    def write(self, line: str) -> None:
        if self.read() == dict.fromkeys(self.hooks.events, line):
            return
        self.remove()
        for name, value in self.hooks.required.items():
            if self.file.get([name]) is None:
                self.file.put([name], value)
        for event, seconds in self.hooks.events.items():
            hook = {"command": line, "timeout": seconds}
            item = {"hooks": [{"type": "command", **hook}]} if self.hooks.grouped else hook
            self.file.edit(jsonc.append_item, ("hooks", event), item)

    def remove(self) -> None:
        for event, index, item in reversed(list(self._items())):
            others = [hook for hook in _hooks_in(item) if not _is_our_hook(hook)]
            if len(others) < len(_hooks_in(item)):
                self.file.edit(jsonc.remove_item, ("hooks", event), index)
                if others:
                    self.file.edit(jsonc.append_item, ("hooks", event), {**item, "hooks": others})

    def _items(self) -> Iterator[tuple[str, int, Any]]:
        events = self.file.get(["hooks"])
        for event, items in events.items() if isinstance(events, dict) else ():
            for index, item in enumerate(items if isinstance(items, list) else ()):
                yield event, index, item


def _hooks_in(item: Any) -> list[Any]:
    group = item.get("hooks") if isinstance(item, dict) else None
    return group if isinstance(group, list) else [item]


def _is_our_hook(hook: Any) -> bool:
    line = hook.get("command") if isinstance(hook, dict) else None
    return isinstance(line, str) and bool(_OUR_HOOK.search(line))


def installed_hooks(target: InstallTarget) -> dict[str, str]:
    return HookEntries(target, target.host.hooks).read() if target.host.hooks else {}
