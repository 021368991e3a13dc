"""A user's machine with an empty home: runs the real command, and talks to a server as a host does."""

import itertools
import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp_types import Implementation

from tests.support import guard
from tests.support.clock import MovableClock
from tests.support.forking import needs_new_interpreter, python

# A new interpreter, for tests of start-up. `Machine.command` is much quicker.
COMMAND = [sys.executable, "-m", "honcho_mcp"]
_INHERITED = ("PATH", "SYSTEMROOT", "TEMP", "TMP", "TMPDIR", *guard.VARIABLES)
# Pauses between attempts. What limits an attempt stays as it is, or a busy computer would fail tests.
SHORT_TIMINGS = {
    "first_backoff": 0.05,
    "longest_backoff": 0.25,
    "busy_poll": 0.1,
    "idle_poll": 0.5,
    "deletion_poll": 0.1,
    "user_poll": 0.5,
    "scrub_pause": 0.2,
    "pull_pause": 0.1,
    "news_reuse": 0,
    "download_retry": 0.5,
}
_SET_TIME = """
import runpy
from honcho_mcp.scope.runtime import Runtime
from honcho_mcp.scope.runtime import Timings
Runtime.default_clock = runpy.run_path({module!r})["MovableClock"]({file!r})
Runtime.default_timings = Timings(**{timings!r})
"""
# So that a test can kill exactly this server.
_WRITE_PID = """
import os, pathlib, sys
pathlib.Path(sys.argv.pop(1)).write_text(str(os.getpid()))
"""
_MAIN = """
from honcho_mcp.cli import main
main()
"""


def eventually(probe, seconds=20):
    """The first true value of `probe()`."""
    give_up, pause = time.monotonic() + seconds, 0.01
    while not (value := probe()):
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(pause := min(pause * 1.5, 0.1))
    return value


def ids_in(text):
    """The ids of a result's hits, in order."""
    return re.findall(r"(?m)^\[([\w-]+)\] ", text)


def session_of(text):
    return re.match(r"session: (\S+)", text)[1]


def without_mark(handle):
    """The session's own id."""
    return handle.partition("~")[0]


class Machine:
    def __init__(self, home, timings=None):
        """`timings` replace fields of `Timings`. With None, processes use neither them nor `self.clock`."""
        self.home = Path(home)
        self.home.mkdir(parents=True, exist_ok=True)
        self.config = self.home / ".honcho" / "config.json"
        self.data = self.home / ".honcho" / "mcp"
        self.env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        self.env |= {"HOME": str(home), "USERPROFILE": str(home), "HF_HUB_OFFLINE": "1"}
        self.timings = None if timings is None else dict(timings)
        self.clock = MovableClock(self.home.with_name(f"{self.home.name}-clock"))
        # False for tests of start-up, imports or signals: each process is then just what a user would start.
        self.forks = True
        self._servers = itertools.count()

    def use(self, honcho, user="dana"):
        """Points this machine at a HonchoView's workspace. `user=None` leaves the user unknown."""
        self.env |= {"HONCHO_BASE_URL": honcho.url, "HONCHO_WORKSPACE": honcho.workspace}
        self.env |= {"HONCHO_MCP_SETTLE_SECONDS": "0.5", "HONCHO_MCP_RECALL_SECONDS": "20"}
        self.env |= {"HONCHO_API_KEY": honcho.key} if honcho.key else {}
        self.env |= {"HONCHO_PEER_NAME": user} if user else {}
        return self

    def configure(self, root=None, **block):
        """Writes the shared config file: `root`, and `block` as ours."""
        self.config.parent.mkdir(exist_ok=True)
        self.config.write_text(json.dumps({**(root or {}), "hosts": {"honcho-mcp": block}}, indent=2))

    def command(self, *arguments, env=None):
        """The words that start honcho-mcp, in a forked process where that is possible."""
        if not self._can_fork(env):
            return [*COMMAND, *map(str, arguments)]
        return [*python(), "-c", self._script(), *map(str, arguments)]

    def run(self, *arguments, env=None, input="", cwd=None, code=0, timeout=120):
        """Runs a command and checks its exit code, unless `code` is None."""
        done = subprocess.run(
            self.command(*arguments, env=env),
            env=self._environment(env),
            cwd=cwd or self.home,
            input=input,
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
        )
        assert code in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    @contextmanager
    def serve(self, *arguments, env=None, cwd=None, name="test-host", prelude="", **client_options):
        """A host connected to a server in a process of its own.

        `prelude` is Python that runs first, in a new interpreter.
        `client_options`, such as `mode`, go to `mcp.Client`.
        """
        stem = self.home.parent / f"{self.home.name}-server-{next(self._servers)}"
        pid_file, log_file = stem.with_suffix(".pid"), stem.with_suffix(".log")
        program, *options = python() if self._can_fork(env) and not prelude else [sys.executable]
        parameters = StdioServerParameters(
            command=program,
            args=[*options, "-c", prelude + _WRITE_PID + self._script(), str(pid_file), *arguments],
            env=self._environment(env),
            cwd=cwd or self.home,
        )
        with log_file.open("w") as log:
            info = Implementation(name=name, version="1")
            with connected(Client(stdio_client(parameters, log), client_info=info, **client_options)) as host:
                host.pid, host.log_file = int(pid_file.read_text()), log_file
                yield host
        assert "crashed" not in log_file.read_text(), log_file.read_text()

    def stored_bytes(self):
        """Every file of ours, for checking that something is nowhere in them."""
        return b"".join(path.read_bytes() for path in self.home.glob(".honcho/**/*") if path.is_file())

    def _can_fork(self, env):
        return self.forks and not needs_new_interpreter(self._environment(env))

    def _script(self):
        if self.timings is None or not self.forks:
            return _MAIN
        module = str(Path(__file__).with_name("clock.py"))
        return _SET_TIME.format(module=module, file=str(self.clock.file), timings=self.timings) + _MAIN

    def _environment(self, changes):
        """None in `changes` removes a variable."""
        return {name: value for name, value in (self.env | (changes or {})).items() if value is not None}


@contextmanager
def connected(client):
    """Any `mcp.Client` as a synchronous Host."""
    # Not left to the client's task groups, which would bury a test's failure in exception groups.
    with start_blocking_portal() as portal, ExitStack() as stack:
        session = portal.wrap_async_context_manager(client)
        session.__enter__()
        stack.callback(session.__exit__, None, None, None)
        yield Host(portal, client)


class Host:
    def __init__(self, portal, client):
        self.portal = portal
        self.client = client
        self.pid = self.log_file = None

    def do(self, method, /, *arguments, **options):
        """Calls a method of the `mcp.Client`, such as "list_tools"."""
        return self.portal.call(partial(getattr(self.client, method), *arguments, **options))

    def call(self, tool, /, **arguments):
        """The text of a call that must succeed."""
        result = self.do("call_tool", tool, arguments)
        assert not result.is_error, result.content[0].text
        return result.content[0].text

    def error(self, tool, /, **arguments):
        """The text of a call that must fail."""
        result = self.do("call_tool", tool, arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text

    def tool_names(self):
        return [tool.name for tool in self.do("list_tools").tools]

    def kill(self):
        os.kill(self.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
