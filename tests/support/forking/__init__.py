"""Starts Python processes by forking one that has already imported honcho-mcp, which takes a second.

`python()` gives a command for any process API. It runs client.py, which hands its arguments, environment,
folder and standard streams to server.py, passes signals on, and ends as the forked process does.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support import guard

_HERE = Path(__file__).parent
# An interpreter reads these only as it starts.
_START_UP_VARIABLES = ("PYTHON", "LC_", "LANG")
_sockets = []


def _server_env():
    return {name: os.environ[name] for name in ("PATH", *guard.VARIABLES) if name in os.environ}


def needs_new_interpreter(env):
    return any(name.startswith(_START_UP_VARIABLES) and env[name] != _server_env().get(name) for name in env)


def python():
    """Stands for `[sys.executable]` before `-c`, and is just that outside `fork_server`."""
    if not _sockets:
        return [sys.executable]
    return [sys.executable, "-I", "-S", str(_HERE / "client.py"), _sockets[-1]]


@contextmanager
def fork_server():
    # Not pytest's folder, whose path can be too long for a socket.
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "socket"))
        with subprocess.Popen(
            [sys.executable, "-P", _HERE / "server.py", path],
            env=_server_env() | {"HOME": folder},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        ) as server:
            assert server.stdout.readline() == b"ready\n", "the fork server did not start"
            _sockets.append(path)
            try:
                yield
            finally:
                _sockets.pop()
