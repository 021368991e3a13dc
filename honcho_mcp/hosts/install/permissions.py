"""The rules by which a host runs the tools that read or only add without asking."""

from collections.abc import Sequence

import tomlkit

from honcho_mcp.config import jsonc
from honcho_mcp.config.errors import ConfigError
from honcho_mcp.hosts.install.host_file import HostFile
from honcho_mcp.hosts.install.table import SERVER_NAME

_ALLOW = ("permissions", "allow")


def policy(tools: Sequence[str]) -> str:
    """For Gemini CLI. Any rule of the person's with a higher priority wins."""
    rule = {"mcpName": SERVER_NAME, "toolName": list(tools), "decision": "allow", "priority": 0}
    return tomlkit.dumps({"rule": [rule]})


class AllowRules:
    """In Claude Code's settings, where the person's `ask` and `deny` rules win."""

    what = "allowed tools"
    containers = (list(_ALLOW), list(_ALLOW[:1]))

    def __init__(self, file: HostFile, written: Sequence[str], tools: Sequence[str]) -> None:
        """`written` holds the rules that an earlier install added. Any other is the person's."""
        self.file, self._written = file, written
        rules = (f"mcp__{SERVER_NAME}__{tool}" for tool in tools)
        self.rules = [rule for rule in rules if rule in written or rule not in self._listed()]

    def write(self) -> None:
        self._drop([rule for rule in self._written if rule not in self.rules])
        for rule in self.rules:
            if rule not in self._listed():
                self.file.edit(jsonc.append_item, _ALLOW, rule)

    def remove(self) -> None:
        self._drop([*self._written, *self.rules])

    def _drop(self, rules: Sequence[str]) -> None:
        for index, rule in reversed(list(enumerate(self._listed()))):
            if rule in rules:
                self.file.edit(jsonc.remove_item, _ALLOW, index)

    def _listed(self) -> list[object]:
        listed = self.file.get(_ALLOW)
        if not isinstance(listed, list | None):
            raise ConfigError(f"{self.file.path}: {'.'.join(_ALLOW)} must be a list.")
        return listed or []
