"""A model on loopback that follows a script, and keeps what the host sends it."""

import json
import re
import threading
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.support.real_hosts.model_apis import APIS, ToolCall

# The answer to what a host asks for itself, such as a title. It must never reach memory.
ASIDE = "An aside for the host"


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            if key != "tools":
                yield from _strings(each)


@dataclass(frozen=True)
class Request:
    body: dict
    tools: list

    @property
    def text(self):
        """All that the model is given to read, but for the tools' descriptions."""
        return "\n".join(_strings(self.body))

    @property
    def recalled(self):
        """What of that came from memory."""
        return "\n".join(re.findall(r"(?s)<recalled-memory note=.*?</recalled-memory>", self.text))

    def tool(self, name):
        """The offered tool of that name, whatever the host puts before it."""
        named = re.compile(rf"(.*_)?{re.escape(name)}")
        return min(
            (tool for tool in self.tools if named.fullmatch(tool.name)),
            key=lambda tool: len(tool.name),
            default=None,
        )


def call(name, /, **arguments):
    """A step that calls a tool as the host offers it. An argument may be a function of the request."""

    def step(request):
        tool = request.tool(name)
        assert tool, f"{name} is not offered, only {[tool.name for tool in request.tools]}"
        lost = arguments.keys() - tool.parameters
        assert not lost, f"{name} is offered without {lost}"
        values = {key: value(request) if callable(value) else value for key, value in arguments.items()}
        return ToolCall(tool, values)

    return step


class MockModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.follow()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def follow(self, *steps):
        """Each step answers one request that offers tools: a `call`, or the text of the reply."""
        self.steps, self.requests, self.faults = deque(steps), [], []

    def answer(self, request):
        if not request.tools:
            return ASIDE
        self.requests.append(request)
        try:
            assert self.steps, "the host asked again after the last step"
            step = self.steps.popleft()
            return step(request) if callable(step) else step
        except Exception as error:
            # Text ends the host's turn, where an HTTP error would be retried.
            self.faults.append(repr(error))
            return "The script cannot go on"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        api = next((api for api in APIS if urlsplit(self.path).path.endswith(api.path)), None)
        if not api:
            self.send_error(404)
            return
        body = json.loads(content)
        events = api.stream(body, self.server.answer(Request(body, api.tools(body)))).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(events)))
        self.end_headers()
        self.wfile.write(events)

    def log_message(self, *_):
        pass
