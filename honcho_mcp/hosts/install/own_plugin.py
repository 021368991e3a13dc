"""Finds Honcho's own plugin in a host, where a second recorder would store every turn twice."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from honcho_mcp.config.documents import read_document
from honcho_mcp.config.errors import ConfigError
from honcho_mcp.config.layers import host_blocks, read_root, read_section
from honcho_mcp.config.loading import load_settings
from honcho_mcp.config.options import BY_KEY
from honcho_mcp.config.paths import config_file, variable
from honcho_mcp.hosts.install.host_file import HostFile
from honcho_mcp.hosts.install.table import InstallTarget, OwnPlugin

# Not any mention: `honcho` is also a process manager, and the `honcho-dev` plugin records nothing.
_ITS_NAME = re.compile(
    r"^honcho@|@honcho-ai/|\b(claude|cursor|codex|opencode|kilo)-honcho\b|[/\\]\.honcho[/\\](?!mcp[/\\])"
)
_OUR_NAME = re.compile(r"honcho[-_]mcp")


@dataclass(frozen=True)
class Recorder:
    seen_in: Path
    workspace: str

    def unshared_workspace(self, project: Path | None, ours: object = None) -> str | None:
        """The plugin's workspace, unless it is ours already."""
        with suppress(ConfigError):
            ours = ours or load_settings(project).workspace
        return None if ours == self.workspace else self.workspace


def find_recorder(target: InstallTarget) -> Recorder | None:
    plugin = target.host.own_plugin
    if plugin is None or (seen_in := next(_signs(target, plugin), None)) is None:
        return None
    document = read_document(config_file())
    options = [BY_KEY[key] for key in ("workspace", "enabled", "saveMessages")]
    settings = read_root(document, variable, options)
    for name in {plugin.block, target.host.name} & host_blocks(document).keys():
        for root in document.roots():
            settings |= read_section(document, (*root, "hosts", name), variable, options)
    if not (settings.get("enabled", True) and settings.get("saveMessages", True)):
        return None
    return Recorder(seen_in, settings.get("workspace") or plugin.block)


def _signs(target: InstallTarget, plugin: OwnPlugin) -> Iterator[Path]:
    for scope in target.and_user():
        for path in (path for location in plugin.named_in for path in scope.candidates(location)):
            # A file that the host cannot read starts no plugin.
            with suppress(ConfigError):
                file = HostFile(path)
                texts = _texts([file.get([name]) for name in plugin.under])
                if any(_ITS_NAME.search(text) and not _OUR_NAME.search(text) for text in texts):
                    yield path
    for pattern in plugin.folders:
        yield from (path.parent for path in Path.home().glob(pattern))


def _texts(value: object) -> Iterator[str]:
    """Every string in `value`, and the name of every member that is switched on."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for name, member in value.items():
            yield from _texts(name if member is True else member)
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
