"""How each host is pointed at the mock model, with updates and telemetry off, and given a prompt.

Nothing here approves a tool or a hook. That is left to `install`, which is what the tests are about.
"""

import json
import os
import signal
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.support.real_hosts.mock_model import call

KEY = "not-a-key"


class RealHost:
    # As `install` calls it, and as npm does.
    name = program = None
    # The arguments that run one turn without a terminal, with the prompt on stdin.
    one_turn = ()
    # The file that holds its servers, and the arguments that have it add one there.
    config = None
    add_server = ("mcp", "add", "other", "--", "false")
    # Its tools that run a command and read a file, each with its parameter.
    shell = reader = None
    exit_code = 0

    def __init__(self, machine, model, programs):
        """`programs` is the PATH on which the hosts and their Node are."""
        if [name for _, name in socket.if_nameindex()] != ["lo"]:
            raise RuntimeError("Real hosts run only in a network namespace with nothing but loopback.")
        self.machine, self.model, self.home = machine, model, machine.home
        self.project = self.home / "shop"
        # So that what a host leaves there goes with the test's folder.
        scratch = self.home.with_name("tmp")
        scratch.mkdir(exist_ok=True)
        path = os.pathsep.join([programs, os.defpath])
        self.env = {"HOME": str(self.home), "PATH": path, "TMPDIR": str(scratch), "LANG": "C.UTF-8"}
        self.env |= {"DO_NOT_TRACK": "1", "NO_COLOR": "1", "npm_config_offline": "true", "BROWSER": "true"}
        # Or else a busy computer would fail tests. The host's own limits stay.
        self.env |= {"HONCHO_MCP_HOOK_SECONDS": "60"}
        subprocess.run(["git", "init", "-q", self.project], env=self.env, check=True)
        self.set_up()

    def set_up(self):
        raise NotImplementedError

    def configure(self, honcho=None, **settings):
        """Our own settings, in the file that the servers and hooks which a host starts will read."""
        shared = {"peerName": "dana", "baseUrl": honcho.url if honcho else "http://127.0.0.1:9"}
        settings |= {"mode": "honcho", "workspace": honcho.workspace} if honcho else {"mode": "local"}
        self.machine.configure(shared, semanticSearch=False, **settings)

    def write(self, name, content):
        path = Path(self.home, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2) + "\n")

    @contextmanager
    def running(self, *arguments, input=""):
        """A command of the host's, which must succeed. Gives a function that returns what it has printed."""
        # Files, since a pipe would stay open for as long as any process that the host leaves behind.
        given, log = self.home.with_name("host.in"), self.home.with_name("host.log")
        given.write_text(input)
        with given.open() as stdin, log.open("w") as stdout:
            process = subprocess.Popen(
                [self.program, *arguments],
                env=self.env | {"PWD": str(self.project)},
                cwd=self.project,
                stdin=stdin,
                stdout=stdout,
                stderr=stdout,
                start_new_session=True,
            )
        try:
            yield log.read_text
            assert process.wait(240) == self.exit_code
        finally:
            # Some hosts are a script that starts the real program.
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            # pytest shows it if the test fails.
            print(f"$ {self.program} {' '.join(arguments)}\n{log.read_text()}")

    def run(self, *arguments, input=""):
        with self.running(*arguments, input=input) as printed:
            pass
        return printed()

    def runs(self, command):
        """The step in which the model runs a command."""
        return call(self.shell[0], **{self.shell[1]: command})

    def must_ask_to_run(self, command):
        """The same, where the host would have to ask the person first."""
        return self.runs(command)

    def reads(self, path):
        if not self.reader:
            return self.runs(f"cat {path}")
        return call(self.reader[0], **{self.reader[1]: str(path)})

    def ask(self, prompt, *steps, options=()):
        """Runs a turn in which the model follows `steps`, and returns the requests that it got."""
        self.model.follow(*steps)
        printed = self.run(*self.one_turn, *options, input=prompt)
        assert not self.model.faults, self.model.faults
        assert not self.model.steps, "the turn ended early"
        assert steps[-1] in printed
        return self.model.requests


class ClaudeCode(RealHost):
    name, program, one_turn = "claude-code", "claude", ("-p",)
    config, add_server = ".claude.json", ("mcp", "add", "--scope", "user", "other", "--", "false")
    shell, reader = ("Bash", "command"), ("Read", "file_path")

    def set_up(self):
        self.env |= {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": KEY}
        self.env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}
        self.env |= {"DISABLE_TELEMETRY": "1"}
        # For a busy computer. It holds only for a server that Claude Code has been told to wait for.
        self.env |= {"MCP_CONNECT_TIMEOUT_MS": "60000"}


class Codex(RealHost):
    name, program, one_turn = "codex", "codex", ("exec",)
    config = ".codex/config.toml"
    shell = ("exec_command", "cmd")

    def set_up(self):
        lines = [
            'model_provider = "mock"',
            "check_for_update_on_startup = false",
            "[analytics]",
            "enabled = false",
            "[model_providers.mock]",
            'name = "Mock"',
            f'base_url = "{self.model.url}/v1"',
        ]
        self.write(self.config, "\n".join(lines) + "\n")

    def must_ask_to_run(self, command):
        return call("exec_command", cmd=command, sandbox_permissions="require_escalated", justification="Why")


class OpenCode(RealHost):
    name, program, one_turn = "opencode", "opencode", ("run",)
    config = ".config/opencode/opencode.json"
    shell, reader = ("bash", "command"), ("read", "filePath")

    def set_up(self):
        switches = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "SHARE")
        self.env |= {f"{self.name.upper()}_DISABLE_{switch}": "1" for switch in switches}
        options = {"baseURL": f"{self.model.url}/v1", "apiKey": KEY}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"mock": {}}}
        self.write(self.config, {"model": "mock/mock", "provider": {"mock": provider}})

    def must_ask_to_run(self, command):
        asks = {"permission": {"bash": {command: "ask"}}, "experimental": {"continue_loop_on_deny": True}}
        self.write(self.config, json.loads((self.home / self.config).read_text()) | asks)
        return self.runs(command)


class Kilo(OpenCode):
    name = program = "kilo"
    config = ".config/kilo/kilo.jsonc"

    def set_up(self):
        super().set_up()
        self.env |= {"KILO_TELEMETRY_LEVEL": "off", "KILO_NO_DAEMON": "1"}
        self.env |= {"KILO_DISABLE_SESSION_INGEST": "1", "KILO_DISABLE_PRESENCE": "1"}

    def must_ask_to_run(self, command):
        # It finishes the turn, and then reports that nobody was there to ask.
        self.exit_code = 1
        return super().must_ask_to_run(command)


class Pi(RealHost):
    name, program, one_turn = "pi", "pi", ("-p",)
    config = ".pi/agent/mcp.json"
    shell, reader = ("bash", "command"), ("read", "path")

    def set_up(self):
        self.env |= {"PI_OFFLINE": "1", "PI_SKIP_VERSION_CHECK": "1", "PI_TELEMETRY": "0"}
        provider = {"baseUrl": f"{self.model.url}/v1", "api": "openai-completions", "apiKey": KEY}
        self.write(".pi/agent/models.json", {"providers": {"mock": provider | {"models": [{"id": "mock"}]}}})
        self.write(".pi/agent/settings.json", {"defaultProvider": "mock", "defaultModel": "mock"})


class Gemini(RealHost):
    name = program = "gemini"
    config, add_server = ".gemini/settings.json", ("mcp", "add", "--scope", "user", "other", "false")

    def set_up(self):
        self.env |= {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": KEY}
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            # Without a name, another model is first asked to choose one.
            "model": {"name": "gemini-2.5-pro"},
        }
        self.write(self.config, settings)
        # The person's answer when Gemini CLI first opens a folder. It starts in no other.
        self.write(".gemini/trustedFolders.json", {str(self.project): "TRUST_FOLDER"})


HOSTS = {host.name: host for host in (ClaudeCode, Codex, OpenCode, Kilo, Pi, Gemini)}
WITH_HOOKS = [name for name in HOSTS if name != "gemini"]
WITH_HISTORY = WITH_HOOKS
