"""What the speed benchmark runs on: thin MCP clients, and a relay that puts distance between us and Honcho.

The clients speak JSON-RPC directly, so that a client library's time is in nobody's figure.
"""

import asyncio
import http.client
import json
import re
import socket
import subprocess
import threading
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

REVISION = "2025-06-18"
_HELLO = {
    "protocolVersion": REVISION,
    "capabilities": {},
    "clientInfo": {"name": "assistant", "version": "1"},
}
_REQUEST_LINE = re.compile(rb"(?:GET|POST|PUT|DELETE) /\S* HTTP/1\.1\r\n")


def timed(work, *arguments, **options):
    """Milliseconds."""
    began = time.perf_counter()
    work(*arguments, **options)
    return 1000 * (time.perf_counter() - began)


class Stopwatch:
    """Gathers samples by label. `settle` runs before each, off the clock."""

    def __init__(self, settle):
        self._settle, self._samples = settle, defaultdict(list)

    def __call__(self, label, work, /, *arguments, **options):
        self._settle()
        began = time.perf_counter()
        result = work(*arguments, **options)
        self._samples[label].append(1000 * (time.perf_counter() - began))
        return result

    def medians(self):
        """Milliseconds."""
        return {label: median(samples) for label, samples in self._samples.items()}


def require_all(expected, covered):
    if missing := sorted(set(expected) - set(covered)):
        raise RuntimeError(f"No timing for: {', '.join(missing)}")


def holding(text, wanted):
    """The match. A result without one is from a call that did not do the work to be timed."""
    if not (found := re.search(wanted, text)):
        raise RuntimeError(f"Expected {wanted!r} in: {text}")
    return found[found.lastindex or 0]


def megabytes(process):
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process.pid)])) / 1024


def envelope(method, params):
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()


def text_of(tool, answer):
    if "result" not in answer or answer["result"].get("isError"):
        raise RuntimeError(f"{tool}: {answer}")
    return answer["result"]["content"][0]["text"]


class Server:
    """A spawned MCP server. `traffic` counts the characters of its calls and results."""

    traffic = 0
    called: set[str]
    process: subprocess.Popen

    def call(self, tool, /, **arguments):
        text = text_of(tool, self.request("tools/call", {"name": tool, "arguments": arguments}))
        self.called.add(tool)
        self.traffic += len(tool) + len(json.dumps(arguments)) + len(text)
        return text

    def megabytes(self):
        return megabytes(self.process)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class StdioServer(Server):
    def __init__(self, command, env):
        began, self.called = time.perf_counter(), set()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(command, env=env, cwd=env["HOME"], **pipes)
        instructions = self.request("initialize", _HELLO)["result"].get("instructions", "")
        self.process.stdin.write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')
        tools = self.request("tools/list", {})["result"]["tools"]
        self.start_ms = 1000 * (time.perf_counter() - began)
        shown = [{name: tool.get(name) for name in ("name", "description", "inputSchema")} for tool in tools]
        self.listing_bytes = len((json.dumps(shown, separators=(",", ":")) + instructions).encode())

    def request(self, method, params):
        self.process.stdin.write(envelope(method, params) + b"\n")
        self.process.stdin.flush()
        while "id" not in (answer := json.loads(self.process.stdout.readline())):
            pass
        return answer

    def close(self):
        self.process.stdin.close()
        try:
            self.process.wait(5)
        except subprocess.TimeoutExpired:
            self.process.kill()


class HttpServer(Server):
    """`command` takes a port as its last argument."""

    def __init__(self, command, env, token=""):
        self.called = set()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        self.headers |= {"MCP-Protocol-Version": REVISION, "Authorization": f"Bearer {token}"}
        with Path(env["HOME"], "http.log").open("w") as log:
            self.process = subprocess.Popen([*command, str(self.port)], env=env, stdout=log, stderr=log)
        self._connection = http.client.HTTPConnection("127.0.0.1", self.port)
        while self._connection.sock is None:
            if self.process.poll() is not None:
                raise RuntimeError(Path(env["HOME"], "http.log").read_text())
            with suppress(ConnectionError):
                time.sleep(0.05)
                self._connection.connect()
        self.request("initialize", _HELLO)

    def request(self, method, params):
        self._connection.request("POST", "/mcp", envelope(method, params), self.headers)
        body = self._connection.getresponse().read()
        return json.loads(body.rpartition(b"\ndata: ")[2])

    def close(self):
        self.process.terminate()
        self.process.wait(30)


class Relay:
    """Forwards to a Honcho over plain HTTP, delays each request by `delay` seconds, and counts them."""

    def __init__(self, honcho_url, delay):
        self.honcho_url, self.delay = honcho_url, delay
        self.requests = 0
        self._active_at = 0.0
        self._clients = set()
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._server = self._run(asyncio.start_server(self._connect, "127.0.0.1", 0))
        self._port = self._server.sockets[0].getsockname()[1]
        self.url = f"http://127.0.0.1:{self._port}"

    def settle(self):
        """Waits out work that a server does behind its answer, so that it weighs on no other sample."""
        self._active_at = time.monotonic()
        while time.monotonic() - self._active_at < self.delay + 0.15:
            time.sleep(0.02)

    @contextmanager
    def delayed(self, seconds):
        usual, self.delay = self.delay, seconds
        yield
        self.delay = usual

    @contextmanager
    def down(self):
        """Cuts the open connections, and refuses new ones."""

        async def close():
            for each in (self._server, *self._clients):
                each.close()

        self._run(close())
        yield
        self._server = self._run(asyncio.start_server(self._connect, "127.0.0.1", self._port))

    def _run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _connect(self, client_reader, client_writer):
        target = urlsplit(self.honcho_url)
        self._clients.add(client_writer)
        reader, writer = await asyncio.open_connection(target.hostname, target.port)
        await asyncio.gather(
            self._pump(client_reader, writer, is_request=True), self._pump(reader, client_writer)
        )
        self._clients.remove(client_writer)

    async def _pump(self, reader, writer, *, is_request=False):
        with suppress(ConnectionError):
            while chunk := await reader.read(1 << 16):
                self._active_at = time.monotonic()
                self.requests += bool(is_request and _REQUEST_LINE.match(chunk))
                self._loop.call_later(self.delay * is_request, writer.write, chunk)
        self._loop.call_later(self.delay * is_request, writer.close)
