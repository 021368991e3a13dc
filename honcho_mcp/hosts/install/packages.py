"""What we ship: the skills, plugin manifests and the MCPB bundle, from one name, description and version."""

import io
import json
import re
import zipfile
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit

import tomlkit

import honcho_mcp
from honcho_mcp.config.files import write_atomic
from honcho_mcp.config.paths import SKILL_NAMES, skills_dir
from honcho_mcp.hosts.install import launch
from honcho_mcp.hosts.install.host_file import digest
from honcho_mcp.hosts.install.table import SERVER_NAME
from honcho_mcp.results.instructions import CUSTOM_INSTRUCTION

# A folder or an archive as a value: each file's path, with forward slashes, and its bytes.
Contents = Mapping[str, bytes]

_IGNORED = {"__pycache__", ".DS_Store", "Thumbs.db"}

_TITLE = "Honcho memory"
_DESCRIPTION = "Long-term memory for AI hosts, in Honcho or on your own disk"
_AUTHOR = {"name": "The honcho-mcp maintainers"}
_ABOUT = {
    "name": SERVER_NAME,
    "version": honcho_mcp.__version__,
    "description": _DESCRIPTION,
    "author": _AUTHOR,
    "license": "MIT",
    "keywords": ["honcho", "memory", "mcp"],
}
_AGENT_PLUGINS = "https://agent-plugins.org/schemas/1.0.0"
_SERVER_SCHEMA = "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json"

Json = Mapping[str, object]


def read_folder(folder: Path) -> Contents:
    names = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    wanted = (name for name in names if _IGNORED.isdisjoint(name.parts))
    return {name.as_posix(): (folder / name).read_bytes() for name in wanted}


def write_folder(folder: Path, contents: Contents, *, private: bool = False) -> None:
    for name, content in contents.items():
        write_atomic(folder / name, content, private=private)


def under(folder: str, contents: Contents) -> Contents:
    return {f"{folder}/{name}": content for name, content in contents.items()}


def fingerprint(contents: Contents) -> str:
    return digest(repr(sorted(contents.items())).encode())


def zipped(contents: Contents) -> bytes:
    """Without timestamps, so that the same contents give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(contents.items()):
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o100644 << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def skills() -> dict[str, Contents]:
    return {name: read_folder(skills_dir() / name) for name in SKILL_NAMES}


def uploads() -> Contents:
    """An archive of each skill, and the custom instruction."""
    archives = {f"{name}.zip": zipped(under(name, files)) for name, files in skills().items()}
    return {**archives, "custom-instruction.txt": f"{CUSTOM_INSTRUCTION}\n".encode()}


def repository_manifests() -> Contents:
    """The files that make a checkout a plugin. Each runs the checkout itself, never a package by name."""

    def run_from(root: str) -> Json:
        return {
            "command": "uvx",
            "args": ["--python", launch.pythons(), "--from", f"${{{root}}}", "honcho-mcp"],
        }

    variables = {"host": {"description": "Where you deployed honcho-mcp", "isRequired": True}}
    return _manifests(
        agent={"type": "stdio", **run_from("PLUGIN_ROOT")},
        # Grok Bots load this one, on a computer that can be wiped, so memory may never stay only there.
        cursor={**run_from("CURSOR_PLUGIN_ROOT"), "env": {"HONCHO_MCP_MODE": "honcho"}},
        claude=run_from("CLAUDE_PLUGIN_ROOT"),
        namespace="local",
        remote={"url": "https://{host}/mcp", "variables": variables},
    )


def plugin_for(url: str) -> Contents:
    """A plugin in all three formats that connects to a deployed server."""
    domain = re.sub(r"[^a-z0-9.]", "-", urlsplit(url).hostname or "")
    manifests = _manifests(
        agent={"type": "streamable-http", "url": url},
        cursor={"url": url},
        claude={"type": "http", "url": url},
        namespace=".".join(reversed(domain.split("."))),
        remote={"url": url},
    )
    return {**manifests, **under("skills", read_folder(skills_dir()))}


def _manifests(*, agent: Json, cursor: Json, claude: Json, namespace: str, remote: Json) -> Contents:
    marketplace = {
        "name": SERVER_NAME,
        "owner": _AUTHOR,
        "metadata": {"description": _DESCRIPTION},
        "plugins": [{"name": SERVER_NAME, "source": "./", "description": _DESCRIPTION}],
    }
    for_cursor = {**_ABOUT, "displayName": _TITLE, "skills": "./skills/"}
    files = {
        "plugin.json": {"$schema": f"{_AGENT_PLUGINS}/plugin.schema.json", **_ABOUT},
        "mcp.json": {"$schema": f"{_AGENT_PLUGINS}/mcp.schema.json", "mcpServers": {SERVER_NAME: agent}},
        ".cursor-plugin/plugin.json": {**for_cursor, "mcpServers": {SERVER_NAME: cursor}},
        ".cursor-plugin/marketplace.json": marketplace,
        # Inline, since a `.mcp.json` would also be read as the settings of a project opened here.
        ".claude-plugin/plugin.json": {**_ABOUT, "mcpServers": {SERVER_NAME: claude}},
        ".claude-plugin/marketplace.json": marketplace,
        "server.json": {
            "$schema": _SERVER_SCHEMA,
            "name": f"{namespace}/{SERVER_NAME}",
            "title": _TITLE,
            "description": _DESCRIPTION,
            "version": honcho_mcp.__version__,
            "remotes": [{"type": "streamable-http", **remote}],
        },
    }
    return {name: _encoded(value) for name, value in files.items()}


def bundle() -> Contents:
    """An MCPB file that holds our source. Claude Desktop's uv installs the dependencies."""
    manifest = {
        "manifest_version": "0.4",
        **_ABOUT,
        "display_name": _TITLE,
        "server": {
            "type": "uv",
            "entry_point": "server.py",
            "mcp_config": {
                "command": "uv",
                "args": ["run", "--directory", "${__dirname}", "server.py"],
                "env": {
                    "HONCHO_AI_PEER": "claude-desktop",
                    "HONCHO_API_KEY": "${user_config.api_key}",
                    "HONCHO_BASE_URL": "${user_config.base_url}",
                },
            },
        },
        "tools_generated": True,
        "user_config": {
            "api_key": _optional("Honcho API key", "Leave empty to sign in later, or to stay local", True),
            "base_url": _optional("Honcho URL", "Only for a self-hosted Honcho", False),
        },
    }
    installed = metadata.distribution("honcho-mcp")
    project = {
        "name": "honcho-mcp-bundle",
        "version": honcho_mcp.__version__,
        "requires-python": launch.pythons(),
        "dependencies": [line for line in installed.requires or () if "extra ==" not in line],
    }
    files = {
        **under("honcho_mcp", read_folder(Path(honcho_mcp.__file__).parent)),
        **under("honcho_mcp/skills", read_folder(skills_dir())),
        "LICENSE": (installed.read_text("licenses/LICENSE") or "").encode(),
        "manifest.json": _encoded(manifest),
        "pyproject.toml": tomlkit.dumps({"project": project}).encode(),
        "server.py": b"from honcho_mcp.cli import main\n\nmain()\n",
    }
    return {f"honcho-mcp-{honcho_mcp.__version__}.mcpb": zipped(files)}


def _optional(title: str, about: str, sensitive: bool) -> Json:
    return {"type": "string", "title": title, "description": about, "sensitive": sensitive, "default": ""}


def _encoded(value: object) -> bytes:
    return f"{json.dumps(value, indent=2)}\n".encode()
