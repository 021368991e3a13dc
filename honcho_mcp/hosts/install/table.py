"""Every host that `install` knows, as data, and where its files are on this machine."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal

from honcho_mcp.config.paths import absolute, variable
from honcho_mcp.hosts.hooks import claude_code, codex, cursor
from honcho_mcp.hosts.hooks.events import Kind

# Not "honcho", which Honcho's own server and plugins go by.
SERVER_NAME = "honcho-mcp"


@dataclass(frozen=True)
class Location:
    """For each scope, the files that the host reads. The first that exists is used, else the first."""

    user: tuple[str, ...]
    project: tuple[str, ...] = ()


@dataclass(frozen=True)
class Servers:
    file: Location
    # Where the servers are in the file. The first that exists is used, else the last.
    tables: tuple[tuple[str, ...], ...] = (("mcpServers",),)
    # What a new entry holds besides its command or URL. No `remote`: the file cannot hold a URL.
    local: Mapping[str, object] = field(default_factory=dict)
    remote: Mapping[str, object] | None = None
    # "list": one `command` array and `environment`, in place of `command`, `args` and `env`.
    command_style: Literal["split", "list"] = "split"


@dataclass(frozen=True)
class Switch:
    """A setting of the host's with which it runs no hooks at all."""

    # The first that has it decides.
    file: Location
    path: tuple[str, ...]
    off: bool


@dataclass(frozen=True)
class Hooks:
    file: Location
    # Each event, with the seconds after which the host gives up on the hook.
    events: Mapping[str, int]
    # Whether an event lists groups of hooks, rather than hooks.
    grouped: bool
    required: Mapping[str, object] = field(default_factory=dict)
    # A hook may be a program and its `args`, which no shell reads.
    takes_arguments: bool = False
    # The file that must hold a hook's hash before the host runs it.
    trusted_in: Location | None = None
    switch: Switch | None = None


@dataclass(frozen=True)
class Plugin:
    """Hooks as a file of code, which the host loads from a folder."""

    file: Location
    # In hosts/plugins/.
    source: str


@dataclass(frozen=True)
class Permissions:
    """For a host that would ask before every tool, and refuse it when nobody is there."""

    file: Location
    form: Literal["rules", "policy"]


@dataclass(frozen=True)
class OwnPlugin:
    """Signs of Honcho's own plugin for a host, which records conversations too."""

    # Its block in the shared config file, and also its default workspace.
    block: str
    # Files, and the members of them that would name it.
    named_in: tuple[Location, ...]
    under: tuple[str, ...]
    # Patterns below the home folder.
    folders: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Host:
    name: str
    title: str
    # The host is on this machine if one of these exists.
    signs: tuple[str, ...] = ()
    servers: Servers | None = None
    # None: skills are uploaded.
    skills: Location | None = None
    hooks: Hooks | Plugin | None = None
    permissions: Permissions | None = None
    own_plugin: OwnPlugin | None = None
    # What the person should know of the entry.
    notes: tuple[str, ...] = ()
    sign_in_step: str = "Restart {title}, and sign in to {name} when it asks."
    # What the person does in the host: to connect to `{url}`, to run `{command}`, to add the `{archives}`.
    url_steps: tuple[str, ...] = ()
    command_steps: tuple[str, ...] = ()
    skill_steps: tuple[str, ...] = ()


def _events(kinds: Mapping[str, Kind]) -> dict[str, int]:
    """The host's own events among those that `hook` understands. Those that recall or record get longer."""
    slow = ("start", "prompt", "stop", "end")
    return {event: 15 if kind in slow else 10 for event, kind in kinds.items() if kind != "send"}


def _plugin(user: str, project: str, source: str) -> Plugin:
    return Plugin(Location((f"{user}/{SERVER_NAME}.ts",), (f"{project}/{SERVER_NAME}.ts",)), source)


_stdio_or_http = partial(Servers, local={"type": "stdio"}, remote={"type": "http"})
_local_or_remote = partial(Servers, local={"type": "local"}, remote={"type": "remote"}, command_style="list")

_PROJECT_SKILLS = (".agents/skills",)
_CLAUDE_SETTINGS = Location(("{claude}/settings.json",), (".claude/settings.local.json",))
_CLAUDE_SHARED = Location((), (".claude/settings.json",))
_CLAUDE_EITHER = Location(_CLAUDE_SETTINGS.user, _CLAUDE_SETTINGS.project + _CLAUDE_SHARED.project)
_CURSOR_HOOKS = Location(("{home}/.cursor/hooks.json",), (".cursor/hooks.json",))
_CURSOR_PLUGIN = (".cursor/plugins/local/honcho/hooks", ".cursor/plugins/cache/*/honcho/*/hooks")
_VSCODE_FILE = Location(("{apps}/Code/User/mcp.json",), (".vscode/mcp.json",))
_CODEX_FILE = Location(("{codex}/config.toml",), (".codex/config.toml",))
_CODEX_HOOKS = Location(("{codex}/hooks.json",), (".codex/hooks.json",))
_KILO_FILE = Location(
    ("{xdg}/kilo/kilo.jsonc", "{xdg}/kilo/kilo.json"),
    (".kilo/kilo.jsonc", ".kilo/kilo.json", "kilo.jsonc", "kilo.json"),
)
_OPENCODE_FILE = Location(
    ("{xdg}/opencode/opencode.json", "{xdg}/opencode/opencode.jsonc"), ("opencode.json", "opencode.jsonc")
)
# A first prompt waits 5 s for such a server. After 2 s it goes without the tools of any other.
_CLAUDE_ENTRY = {"alwaysLoad": True}
_CODEX_ENTRY = {
    # It gives a server 10 s to start and a tool 60 s, and a deep chat question may take 180.
    "startup_timeout_sec": 30,
    "tool_timeout_sec": 200,
    # It waits about a second for any other server, and then starts the turn without its tools.
    "required": True,
    # Or else the model has to search for the tools before it can call one.
    "omit_tools_from": ["deferred"],
    # It runs the tools that read or only add. This one can replace a fact, so `codex exec` would cancel it.
    "tools": {"honcho_remember": {"approval_mode": "approve"}},
}
# It allows these events no longer.
_CODEX_EVENTS = _events(codex.KINDS) | {"Interrupt": 3, "SessionEnd": 3}
# By default the model can call a server's tools only from a script, and no prompt waits for them.
_PI_ENTRY = {"exposure": "direct"}
_CLAUDE_CONNECTOR = (
    "In Claude, open Customize > Connectors and choose Add custom connector.",
    "Name it Honcho, enter {url} and choose Add, then Connect.",
)
_CLAUDE_SKILLS = (
    "In Claude, open Customize > Skills, choose Upload a skill, and upload each of:\n{archives}",
    "Paste this into your personal preferences, under Settings:\n{instruction}",
)

_HOSTS = (
    Host(
        "claude-desktop",
        "Claude Desktop",
        signs=("{claude_desktop}",),
        servers=Servers(Location(("{claude_desktop}/claude_desktop_config.json",))),
        url_steps=_CLAUDE_CONNECTOR,
        skill_steps=_CLAUDE_SKILLS,
    ),
    Host(
        "claude-code",
        "Claude Code",
        signs=("{claude}", "{claude_state}/.claude.json"),
        servers=Servers(
            Location(("{claude_state}/.claude.json",), (".mcp.json",)),
            local={"type": "stdio", **_CLAUDE_ENTRY},
            remote={"type": "http", **_CLAUDE_ENTRY},
        ),
        skills=Location(("{claude}/skills",), (".claude/skills",)),
        hooks=Hooks(
            _CLAUDE_SETTINGS,
            _events(claude_code.KINDS),
            grouped=True,
            takes_arguments=True,
            switch=Switch(_CLAUDE_EITHER, ("disableAllHooks",), off=True),
        ),
        permissions=Permissions(_CLAUDE_SETTINGS, "rules"),
        own_plugin=OwnPlugin("claude_code", (_CLAUDE_SETTINGS, _CLAUDE_SHARED), ("enabledPlugins", "hooks")),
    ),
    Host(
        "cursor",
        "Cursor",
        signs=("{home}/.cursor",),
        servers=Servers(Location(("{home}/.cursor/mcp.json",), (".cursor/mcp.json",)), remote={}),
        skills=Location(("{home}/.cursor/skills",), _PROJECT_SKILLS),
        hooks=Hooks(_CURSOR_HOOKS, _events(cursor.KINDS), grouped=False, required={"version": 1}),
        own_plugin=OwnPlugin("cursor", (_CURSOR_HOOKS,), under=("hooks",), folders=_CURSOR_PLUGIN),
    ),
    Host(
        "vscode",
        "VS Code",
        signs=("{apps}/Code/User",),
        servers=_stdio_or_http(_VSCODE_FILE, tables=(("servers",),)),
        skills=Location(("{copilot}/skills",), _PROJECT_SKILLS),
    ),
    Host(
        "codex",
        "Codex",
        signs=("{codex}",),
        servers=Servers(_CODEX_FILE, tables=(("mcp_servers",),), local=_CODEX_ENTRY, remote=_CODEX_ENTRY),
        skills=Location(("{codex}/skills",), _PROJECT_SKILLS),
        hooks=Hooks(
            _CODEX_HOOKS,
            _CODEX_EVENTS,
            grouped=True,
            trusted_in=_CODEX_FILE,
            switch=Switch(_CODEX_FILE, ("features", "hooks"), off=False),
        ),
        own_plugin=OwnPlugin("codex", (_CODEX_HOOKS,), under=("hooks",)),
        notes=(
            "Codex waits for the server, and stops if it cannot reach it (`required`). It runs "
            "honcho_remember without asking, which can replace a fact, and still asks before anything is "
            "forgotten, pinned or set.",
        ),
        sign_in_step="Run `codex mcp login {name}`, then restart {title}.",
    ),
    Host(
        "kilo",
        "Kilo",
        signs=("{xdg}/kilo", "{home}/.kilo"),
        servers=_local_or_remote(_KILO_FILE, tables=(("mcp",),)),
        skills=Location(("{home}/.kilo/skills",), _PROJECT_SKILLS),
        hooks=_plugin("{xdg}/kilo/plugins", ".kilo/plugins", "opencode.ts"),
        own_plugin=OwnPlugin("kilo", (_KILO_FILE,), under=("plugin",)),
    ),
    Host(
        "opencode",
        "OpenCode",
        signs=("{xdg}/opencode",),
        # OpenCode 2 reads both; OpenCode 1 only the second.
        servers=_local_or_remote(_OPENCODE_FILE, tables=(("mcp", "servers"), ("mcp",))),
        skills=Location(("{xdg}/opencode/skills",), _PROJECT_SKILLS),
        hooks=_plugin("{xdg}/opencode/plugins", ".opencode/plugins", "opencode.ts"),
        own_plugin=OwnPlugin("opencode", (_OPENCODE_FILE,), under=("plugin", "plugins")),
    ),
    Host(
        "gemini",
        "Gemini CLI",
        signs=("{gemini}",),
        servers=Servers(
            Location(("{gemini}/settings.json",), (".gemini/settings.json",)), remote={"type": "http"}
        ),
        skills=Location(("{gemini}/skills",), _PROJECT_SKILLS),
        permissions=Permissions(Location((f"{{gemini}}/policies/{SERVER_NAME}.toml",)), "policy"),
        notes=("Gemini CLI starts servers only in folders that you have trusted.",),
        sign_in_step="Restart {title}, and enter /mcp auth {name}.",
    ),
    Host(
        "pi",
        "Pi",
        signs=("{pi}",),
        servers=Servers(Location(("{pi}/mcp.json",), (".pi/mcp.json",)), local=_PI_ENTRY, remote=_PI_ENTRY),
        skills=Location(("{pi}/skills",), _PROJECT_SKILLS),
        hooks=_plugin("{pi}/extensions", ".pi/extensions", "pi.ts"),
        sign_in_step="Run `pi mcp login {name}`, then restart {title}.",
    ),
    Host(
        "oh-my-pi",
        "oh-my-pi",
        signs=("{home}/.omp/agent",),
        servers=_stdio_or_http(Location(("{home}/.omp/agent/mcp.json",), (".omp/mcp.json",))),
        skills=Location(("{home}/.omp/agent/skills",), _PROJECT_SKILLS),
        hooks=_plugin("{home}/.omp/agent/extensions", ".omp/extensions", "pi.ts"),
    ),
    Host(
        "grok-bot",
        "Grok Bot",
        url_steps=(
            "In Grok Bot's plugin settings, add a custom MCP server of the kind Remote HTTPS.",
            "Name it Honcho, enter {url} and approve the sign-in that opens.",
        ),
        command_steps=(
            "In Grok Bot's plugin settings, add a custom MCP server of the kind Command:\n{command}",
            "Give it the variable HONCHO_MCP_MODE=honcho. The Bots' computer can be wiped, so memory "
            "must go to Honcho and never stay only there.",
            'Tell a Bot "set up Honcho", and follow the sign-in link that it gives you.',
        ),
        skill_steps=(
            "Give a Bot these files and ask it to install them as skills:\n{archives}",
            "Add this to each Bot's instructions:\n{instruction}",
        ),
    ),
    Host("claude-ai", "claude.ai", url_steps=_CLAUDE_CONNECTOR, skill_steps=_CLAUDE_SKILLS),
    Host(
        "chatgpt",
        "ChatGPT",
        url_steps=(
            "On the web, open ChatGPT's Plugins page. Select the plus button, then Add custom MCP server.",
            "Name it Honcho, enter {url} as the Server URL, and choose OAuth.",
            "Accept the warning, select Create as a plugin, and approve the sign-in that opens.",
        ),
        skill_steps=(
            "If your plan has Skills, upload each of:\n{archives}",
            "Paste this into Settings > Personalization > Custom instructions:\n{instruction}",
        ),
    ),
)

HOSTS = {host.name: host for host in _HOSTS}


def system() -> str:
    return sys.platform


def folder_from(name: str, default: Path) -> Path:
    named = variable(name)
    return absolute(named) if named else default


def _bases() -> dict[str, Path]:
    """What `{home}` and the like stand for in the table."""
    home = Path.home()
    xdg = folder_from("XDG_CONFIG_HOME", home / ".config")
    roaming = folder_from("APPDATA", home / "AppData/Roaming")
    apps = {"darwin": home / "Library/Application Support", "win32": roaming}.get(system(), xdg)
    # Installed as an MSIX package, Claude Desktop has an AppData of its own.
    packages = folder_from("LOCALAPPDATA", home / "AppData/Local") / "Packages"
    packaged = sorted(packages.glob("Claude_*/LocalCache/Roaming/Claude")) if system() == "win32" else []
    return {
        "home": home,
        "xdg": xdg,
        "apps": apps,
        "claude_desktop": packaged[0] if packaged else apps / "Claude",
        "claude": folder_from("CLAUDE_CONFIG_DIR", home / ".claude"),
        "claude_state": folder_from("CLAUDE_CONFIG_DIR", home),
        "codex": folder_from("CODEX_HOME", home / ".codex"),
        "copilot": folder_from("COPILOT_HOME", home / ".copilot"),
        "gemini": folder_from("GEMINI_CLI_HOME", home) / ".gemini",
        "pi": folder_from("PI_CODING_AGENT_DIR", home / ".pi/agent"),
    }


def _expand(template: str) -> Path:
    return Path(template.format_map(_bases()))


def hosts_here() -> list[Host]:
    return [host for host in HOSTS.values() if any(_expand(sign).exists() for sign in host.signs)]


@dataclass(frozen=True)
class InstallTarget:
    """A host, for the user or for one project."""

    host: Host
    project: Path | None = None

    @property
    def title(self) -> str:
        return f"{self.host.title} in {self.project}" if self.project else self.host.title

    def and_user(self) -> list["InstallTarget"]:
        """The scopes whose settings apply here."""
        return [self, InstallTarget(self.host)] if self.project else [self]

    def candidates(self, location: Location) -> list[Path]:
        if self.project:
            return [self.project / name for name in location.project]
        return [_expand(template) for template in location.user]

    def path(self, location: Location) -> Path:
        paths = self.candidates(location)
        return next((path for path in paths if path.exists()), paths[0])
