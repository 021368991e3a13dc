"""Spawns `honcho-mcp serve --http` on a Machine, and connects to it as a host does."""

import re
import subprocess
from contextlib import contextmanager

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp_types import Implementation

from tests.support.machine import Host, eventually


@contextmanager
def http_host(url, token=None, *, headers=None, auth=None, name="test-host", **client_options):
    """A Host connected to an MCP URL. `client_options`, such as `mode`, go to `mcp.Client`."""
    headers = ({"Authorization": f"Bearer {token}"} if token else {}) | (headers or {})
    http = httpx2.AsyncClient(headers=headers, auth=auth, timeout=60, verify=False, trust_env=False)
    info = Implementation(name=name, version="1")
    client = Client(streamable_http_client(url, http_client=http), client_info=info, **client_options)
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(http),
        portal.wrap_async_context_manager(client),
    ):
        yield Host(portal, client)


class HttpServer:
    """`with HttpServer(machine) as server, server.host() as host: host.call(...)`"""

    def __init__(self, machine, *arguments, env=None, port=0):
        self.machine = machine
        self.port = port
        self._arguments = [*map(str, arguments)]
        self._env = {name: value for name, value in (machine.env | (env or {})).items() if value is not None}
        stem = machine.home.parent / f"http-{id(self):x}"
        self._banner_file, self.log_file = stem.with_suffix(".out"), stem.with_suffix(".log")
        self._token = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        assert "crashed" not in self.log, self.log

    def start(self):
        """After `stop` or `kill`, on the same port as before."""
        command = self.machine.command(
            "serve", "--http", "--port", self.port, *self._arguments, env=self._env
        )
        with self._banner_file.open("w") as banner, self.log_file.open("a") as log:
            self.process = subprocess.Popen(
                command, env=self._env, cwd=self.machine.home, stdout=banner, stderr=log
            )
        eventually(lambda: "Pages:" in self.banner or self.process.poll() is not None, seconds=90)
        assert self.process.poll() is None, self.log
        self.port = int(re.search(r"listening on \S+:(\d+)", self.banner)[1])
        self.origin = f"http://127.0.0.1:{self.port}"
        self.url = f"{self.origin}/mcp"

    def stop(self):
        """Returns the exit code."""
        self.process.terminate()
        return self.process.wait(30)

    def kill(self):
        self.process.kill()
        self.process.wait(30)

    @property
    def banner(self):
        return self._banner_file.read_text()

    @property
    def log(self):
        return self.log_file.read_text()

    @property
    def passcode(self):
        return re.search(r"Passcode: +(\S+)", self.banner)[1]

    @property
    def token(self):
        """One from `token create`. With PostgreSQL, give the server HONCHO_MCP_DATABASE_URL."""
        self._token = self._token or self.machine.run("token", "create", "test", env=self._env).stdout.strip()
        return self._token

    def host(self, token=None, **options):
        return http_host(self.url, token or self.token, **options)
