"""Runs commands in this process, and reads what they wrote into hosts' files."""

import sys
import tomllib

from click.testing import CliRunner

from honcho_mcp.cli.group import commands
from honcho_mcp.config import jsonc

SERVE = [sys.executable, "-E", "-P", "-m", "honcho_mcp", "serve"]
URL = "https://memory.example.com/mcp"
APPS = {"linux": ".config", "darwin": "Library/Application Support", "win32": "AppData/Roaming"}
# Each host's file for the user and for a project, the member that holds servers, and its skills folder.
FILES = {
    "claude-desktop": ("{apps}/Claude/claude_desktop_config.json", None, "mcpServers", None),
    "claude-code": (".claude.json", ".mcp.json", "mcpServers", ".claude/skills"),
    "cursor": (".cursor/mcp.json", ".cursor/mcp.json", "mcpServers", ".cursor/skills"),
    "vscode": ("{apps}/Code/User/mcp.json", ".vscode/mcp.json", "servers", ".copilot/skills"),
    "codex": (".codex/config.toml", ".codex/config.toml", "mcp_servers", ".codex/skills"),
    "kilo": (".config/kilo/kilo.jsonc", ".kilo/kilo.jsonc", "mcp", ".kilo/skills"),
    "opencode": (".config/opencode/opencode.json", "opencode.json", "mcp", ".config/opencode/skills"),
    "gemini": (".gemini/settings.json", ".gemini/settings.json", "mcpServers", ".gemini/skills"),
    "pi": (".pi/agent/mcp.json", ".pi/mcp.json", "mcpServers", ".pi/agent/skills"),
    "oh-my-pi": (".omp/agent/mcp.json", ".omp/mcp.json", "mcpServers", ".omp/agent/skills"),
}
SECRET = "hch-v3-" + "k" * 40


def cli(*arguments, code=0):
    result = CliRunner().invoke(commands, [str(word) for word in arguments], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def read(path):
    text = path.read_bytes().decode("utf-8-sig")
    return tomllib.loads(text) if path.suffix == ".toml" else jsonc.parse(text)


def tree(folder):
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mode) for path in folder.rglob("*")}


def user_file(home, host, system=sys.platform):
    return home / FILES[host][0].format(apps=APPS[system])


def entry(home, host):
    return read(user_file(home, host))[FILES[host][2]]["honcho-mcp"]


def words(entry):
    return entry["command"] if "args" not in entry else [entry["command"], *entry["args"]]
