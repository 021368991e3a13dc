"""The plugin that forwards a host's events to `honcho-mcp hook`, for hosts whose hooks are code."""

import json
from collections.abc import Iterator
from contextlib import suppress
from importlib import resources
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from honcho_mcp.config.errors import ConfigError
from honcho_mcp.hosts.install.entries import Server
from honcho_mcp.hosts.install.hook_entries import hook_command
from honcho_mcp.hosts.install.host_file import HostFile
from honcho_mcp.hosts.install.own_file import OwnFile
from honcho_mcp.hosts.install.table import InstallTarget, Plugin

# The file beside a plugin that was set up by hand.
_HELPER = "honcho-hook.ts"


class PluginFile:
    def __init__(self, target: InstallTarget, plugin: Plugin) -> None:
        self._target, self._plugin = target, plugin
        self.file = OwnFile(target.path(plugin.file))

    def exists(self) -> bool:
        return self.file.is_ours

    def runs(self, server: Server) -> bool:
        """Of one that the person has edited, only the command must be right."""
        if self.file.may_be_replaced:
            return self.file.body == self.source(server)
        return self._command_line(server) in self.file.body

    def source(self, server: Server) -> str:
        folder = resources.files("honcho_mcp.hosts") / "plugins"
        parts = [(folder / name).read_text(encoding="utf-8") for name in ("hook.ts", self._plugin.source)]
        return "\n".join([self._command_line(server) + "\n", *parts])

    def _command_line(self, server: Server) -> str:
        return f"const COMMAND = {json.dumps(hook_command(self._target.host, server))};"

    def set_up_by_hand(self) -> Path | None:
        """The folder of another plugin that forwards the same events."""
        return next((folder for folder in self._folders() if (folder / _HELPER).is_file()), None)

    def _folders(self) -> Iterator[Path]:
        servers = self._target.host.servers
        for scope in self._target.and_user():
            folder = scope.path(self._plugin.file).parent
            yield from (folder, *folder.glob("*/"))
            for path in scope.candidates(servers.file) if servers else ():
                with suppress(ConfigError, TypeError, ValueError):
                    for name in map(str, HostFile(path).get(["plugin"]) or ()):
                        yield (path.parent / url2pathname(urlsplit(name).path)).parent
