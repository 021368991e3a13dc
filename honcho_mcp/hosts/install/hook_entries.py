"""The entries in a host's file that call `honcho-mcp hook`."""

import re
import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from honcho_mcp.config import jsonc
from honcho_mcp.hosts.hooks.events import DEFAULT_SECONDS
from honcho_mcp.hosts.install import launch, table
from honcho_mcp.hosts.install.entries import Server
from honcho_mcp.hosts.install.host_file import HostFiles
from honcho_mcp.hosts.install.table import Hooks, Host, InstallTarget

_OUR_HOOK = re.compile(r"""honcho[-_]mcp(\.exe)?['"]? hook\b""")
Hook = dict[str, Any]


class PlacedHook(NamedTuple):
    """A hook of anyone's, and its place among its event's groups."""

    event: str
    group: int
    position: int
    hook: Any

    @property
    def is_ours(self) -> bool:
        return _is_our_hook(self.hook)


def hook_command(host: Host, server: Server) -> list[str]:
    """Runs the same program as `server`, with the same settings."""
    return [*server.program, "hook", host.name, *_settings(server)]


def _settings(server: Server) -> list[str]:
    return [f"{name}={value}" for name, value in launch.without_secrets(server.env).items()]


def shell_line(host: Host, server: Server, *settings: str) -> str:
    if table.system() != "win32":
        # `env` would take such a path for a variable.
        if "=" in server.program[0]:
            return shlex.join([*hook_command(host, server), *settings])
        return shlex.join(["/usr/bin/env", *_settings(server), *settings, *server.program, "hook", host.name])
    # Bare, with forward slashes, a path means the same to bash and PowerShell.
    program, *arguments = [*hook_command(host, server), *settings]
    words = [_for_powershell(word) for word in (program.replace("\\", "/"), *arguments)]
    return "& " * words[0].startswith("'") + " ".join(words)


def _for_powershell(word: str) -> str:
    return word if re.fullmatch(r"[\w:/.=-]+", word) else "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"


class HookEntries:
    what = "hooks"

    def __init__(self, target: InstallTarget, hooks: Hooks, files: HostFiles) -> None:
        self._host, self.hooks = target.host, hooks
        self.file = files[target.path(hooks.file)]
        events = [["hooks", event] for event in hooks.events]
        self.containers = [*events, ["hooks"], *([name] for name in hooks.required)]

    def found(self) -> list[PlacedHook]:
        return [
            PlacedHook(event, group, position, hook)
            for event, group, item in self._items()
            for position, hook in enumerate(_hooks_in(item))
        ]

    def exists(self) -> bool:
        return any(each.is_ours for each in self.found())

    def runs(self, server: Server) -> bool:
        """Whether each event has exactly one hook of ours, which goes with `server`."""
        ours = [each for each in self.found() if each.is_ours]
        wanted = {event: _call(hook) for event, hook in self._wanted(server).items()}
        return len(ours) == len(wanted) and {each.event: _call(each.hook) for each in ours} == wanted

    def runs_in_shell(self, server: Server) -> bool:
        """Whether they go with `server`, but as lines for a shell."""
        ours = {each.event: _call(each.hook) for each in self.found() if each.is_ours}
        needed = self.hooks.events.keys() - {"PermissionRequest"}
        return ours == {event: [shell_line(self._host, server)] for event in needed}

    def write(self, server: Server) -> None:
        if self.runs(server):
            return
        self.remove()
        for name, value in self.hooks.required.items():
            if self.file.get([name]) is None:
                self.file.put([name], value)
        for event, hook in self._wanted(server).items():
            item = {"hooks": [{"type": "command", **hook}]} if self.hooks.grouped else hook
            self.file.edit(jsonc.append_item, ("hooks", event), item)

    def remove(self) -> None:
        for event, index, item in reversed(list(self._items())):
            others = [hook for hook in _hooks_in(item) if not _is_our_hook(hook)]
            if len(others) < len(_hooks_in(item)):
                self.file.edit(jsonc.remove_item, ("hooks", event), index)
                if others:
                    self.file.edit(jsonc.append_item, ("hooks", event), {**item, "hooks": others})

    def _wanted(self, server: Server) -> dict[str, Hook]:
        def hook(seconds: int) -> Hook:
            if self.hooks.takes_arguments:
                program, *arguments = hook_command(self._host, server)
                return {"command": program, "args": arguments, "timeout": seconds}
            # So that it gives up before the host does.
            sooner = [f"HONCHO_MCP_HOOK_SECONDS={seconds - 0.5}"] * (seconds <= DEFAULT_SECONDS)
            return {"command": shell_line(self._host, server, *sooner), "timeout": seconds}

        return {event: hook(seconds) for event, seconds in self.hooks.events.items()}

    def _items(self) -> Iterator[tuple[str, int, Any]]:
        events = self.file.get(["hooks"])
        for event, items in events.items() if isinstance(events, dict) else ():
            for index, item in enumerate(items if isinstance(items, list) else ()):
                yield event, index, item


def _hooks_in(item: Any) -> list[Any]:
    group = item.get("hooks") if isinstance(item, dict) else None
    return group if isinstance(group, list) else [item]


def _call(hook: Hook) -> list[Any]:
    arguments = hook.get("args")
    return [hook.get("command"), *(arguments if isinstance(arguments, list) else ())]


def _is_our_hook(hook: Any) -> bool:
    return isinstance(hook, dict) and bool(_OUR_HOOK.search(" ".join(map(str, _call(hook)))))
