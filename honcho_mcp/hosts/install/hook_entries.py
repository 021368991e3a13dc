"""The entries that make a host call `honcho-mcp hook`."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from honcho_mcp.config import jsonc
from honcho_mcp.hosts.install import launch, places
from honcho_mcp.hosts.install.host_file import HostFile
from honcho_mcp.hosts.install.server_entry import Server
from honcho_mcp.hosts.install.table import Hooks, Host

_OURS = re.compile(r"""honcho[-_]mcp(\.exe)?['"]? hook\b""")


def shell_line(host: Host, server: Server) -> str:
    """The hook that runs the same program as `server`, with the same settings."""
    command, env = [*server.program, "hook", host.name], launch.without_secrets(server.env)
    if places.system() != "win32":
        return shlex.join(["/usr/bin/env", *(f"{name}={value}" for name, value in env.items()), *command])
    # Bare, with forward slashes, a path means the same to bash and PowerShell.
    program, *arguments = (word.replace("\\", "/") for word in command)
    if host.hooks and host.hooks.windows_shell == "powershell" and not re.fullmatch(r"[\w:/.-]+", program):
        return " ".join(["&", "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", program) + "'", *arguments])
    return shlex.join([program, *arguments])


class HookEntries:
    def __init__(self, target: places.InstallTarget, hooks: Hooks) -> None:
        self.hooks = hooks
        self.file = HostFile(target.path(hooks.file))
        events = [["hooks", event] for event in hooks.events]
        self.containers = [*events, ["hooks"], *([name] for name in hooks.required)]

    def read(self) -> dict[str, str]:
        """Our command line, for each event that has one."""
        return {
            event: hook["command"]
            for event, _, item in self._items()
            for hook in _hooks_in(item)
            if _is_ours(hook)
        }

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
            others = [hook for hook in _hooks_in(item) if not _is_ours(hook)]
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


def _is_ours(hook: Any) -> bool:
    return (
        isinstance(hook, dict) and isinstance(line := hook.get("command"), str) and bool(_OURS.search(line))
    )


def installed_hooks(target: places.InstallTarget) -> dict[str, str]:
    return HookEntries(target, target.host.hooks).read() if target.host.hooks else {}
