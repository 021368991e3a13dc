"""The folders that a host has open, however it lists them."""

import json
import subprocess
from contextlib import contextmanager

import pytest
from mcp_types import ElicitResult, ListRootsResult, Root

from honcho_mcp.tools.roots import paths_of

LEGACY, MODERN = "2025-06-18", "2026-07-28"
OFF = "memory is off"


class RawHost:
    """Lists roots in ways that the SDK's client cannot. `answer` is a result or an error; None is silence."""

    def __init__(self, process, revision, notifies):
        self.answer, self.times_asked = None, 0
        self._process, self._envelope = process, {}
        hello = {
            "protocolVersion": revision,
            "clientInfo": {"name": "raw", "version": "1"},
            "capabilities": {"roots": {"listChanged": notifies}},
        }
        if revision == MODERN:
            hello["clientCapabilities"] = hello.pop("capabilities")
            self._envelope = {"_meta": {f"io.modelcontextprotocol/{key}": hello[key] for key in hello}}
        else:
            self._request("initialize", hello)
            self.send(method="notifications/initialized")

    def opens(self, *uris):
        self.answer = {"result": {"roots": [{"uri": str(uri)} for uri in uris]}}

    def send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self._process.stdin, flush=True)

    def record(self, text="Falcon", **where):
        params = {"name": "honcho_record_turn", "arguments": {"user_message": text, **where}} | self._envelope
        result = self._request("tools/call", params)
        if asked := result.get("inputRequests"):
            answers = dict.fromkeys(asked, self.answer["result"])
            result = self._request("tools/call", params | {"inputResponses": answers})
        return result["content"][0]["text"]

    def _request(self, method, params):
        self.send(id="ours", method=method, params=params)
        while "method" in (message := json.loads(self._process.stdout.readline())):
            if message["method"] == "roots/list":
                self.times_asked += 1
                if self.answer:
                    self.send(id=message["id"], **self.answer)
        return message["result"]


@contextmanager
def raw_host(machine, revision=LEGACY, notifies=True):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(machine.command(), env=machine.env, cwd=machine.home, **pipes) as process:
        yield RawHost(process, revision, notifies)
    assert b"Falcon" not in machine.stored_bytes()


@pytest.fixture
def secret(home):
    folder = home / "my c# café"
    folder.mkdir()
    (folder / ".honcho-memory.json").write_text('{"enabled": false}')
    return folder


@pytest.mark.parametrize("revision", [LEGACY, MODERN])
def test_a_root_counts_in_any_spelling_and_among_bad_ones(machine, secret, revision):
    path = secret.as_uri().removeprefix("file://")
    spellings = [secret, f"~/{secret.name}", f"file://{secret}", f"file:{path}", f"FILE://localhost{path}/"]
    bad = [
        "",
        "relative",
        "https://example.com/x",
        "untitled:1",
        "file:///a%00b",
        "file://[",
        "/" + "x" * 5000,
    ]
    with raw_host(machine, revision, notifies=False) as host:
        for spelling in (*spellings, f"vscode-remote://wsl%2Bubuntu{path}"):
            host.opens(*bad, spelling)
            assert OFF in host.record(), spelling
            host.opens(*bad)
            assert "stored" in host.record(f"Not in {spelling}")


@pytest.mark.parametrize(
    ("root", "path"),
    [
        ("file:///c%3A/work", "c:\\work"),
        ("file:///C:/my%20work/", "C:\\my work"),
        ("file://C:\\work", "C:\\work"),
        ("file://C:/work", "C:\\work"),
        ("file:///c%3A", "c:\\"),
        ("/c:/work", "c:\\work"),
        ("/c%3A/work", "c:\\work"),
        ("C:\\work", "C:\\work"),
        ("file://nas/share/work", "\\\\nas\\share\\work"),
        ("\\\\nas\\share\\work", "\\\\nas\\share\\work"),
    ],
)
def test_a_root_on_windows(root, path):
    assert paths_of(root, windows=True)[0] == path


def test_roots_are_kept_only_until_the_host_says_that_they_changed(machine, secret):
    with raw_host(machine) as host:
        host.opens()
        assert "stored" in host.record("one") and "stored" in host.record("two")
        assert host.times_asked == 1
        host.opens(secret.as_uri())
        host.send(method="notifications/roots/list_changed")
        assert OFF in host.record()


@pytest.mark.parametrize(
    "answer",
    [
        None,
        {"error": {"code": -32603, "message": "Not ready"}},
        {"result": {}},
        {"result": {"roots": [{"uri": "work"}]}},
    ],
)
def test_a_host_that_fails_to_list_its_roots_is_asked_again(machine, secret, answer):
    with raw_host(machine) as host:
        host.answer = answer
        assert "Nothing was done. Call again." in host.record()
        host.opens(secret.as_uri())
        assert OFF in host.record()


def test_a_host_that_never_lists_its_roots_works_once_a_call_names_its_project(machine, secret):
    with raw_host(machine) as host:
        host.answer = {"error": {"code": -32603, "message": "Broken"}}
        assert "Call again" in host.record()
        assert "`project`" in host.record()
        assert "stored" in host.record("one", project="~") and "stored" in host.record("two")
        assert OFF in host.record(project=str(secret)) and OFF in host.record()


def test_a_host_that_does_not_know_the_request_has_no_roots(machine):
    with raw_host(machine) as host:
        host.answer = {"error": {"code": -32601, "message": "Method not found"}}
        assert "stored" in host.record("hello")


def test_one_call_can_ask_for_both_roots_and_approval(machine):
    questions = []

    async def roots(_context):
        return ListRootsResult(roots=[Root(uri=machine.home.as_uri())])

    async def approve(_context, params):
        questions.append(params.message)
        return ElicitResult(action="accept", content={"approve": True})

    with machine.serve(mode="auto", list_roots_callback=roots, elicitation_callback=approve) as host:
        assert "Pinned" in host.call("honcho_pin", action="add", text="Answer in French")
    assert len(questions) == 1
