"""Who reaches the pages: the one-time link, the guards, and the browser that we open."""

import os
import re
import shlex
import signal
import socket
import subprocess
import sys
from functools import partial
from urllib.parse import urljoin

import anyio
import httpx
import pytest
from starlette.responses import RedirectResponse

from honcho_mcp.scope.caller import Caller, MachineOwner
from honcho_mcp.scope.runtime import Runtime
from honcho_mcp.web.local import open_browser, serve_locally
from honcho_mcp.web.pages import notice
from honcho_mcp.web.ui import approval_server, ui_app
from tests.support.machine import COMMAND, eventually

_BROWSER = """
import sys
from functools import partial
print("noise")
with open(sys.argv[1], "a") as opened:
    opened.write(sys.argv[2] + sys.stdin.read() + "\\n")
"""
CLIENT = {"follow_redirects": True, "trust_env": False, "verify": False}


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """Sets BROWSER, and gives a function that lists the links it was started with."""
    script, links = tmp_path / "browser.py", tmp_path / "links"
    script.write_text(_BROWSER)
    links.touch()
    monkeypatch.setenv("BROWSER", f'"{sys.executable}" "{script}" "{links}" %s')
    return lambda: links.read_text().splitlines()


@pytest.mark.anyio
async def test_a_link_admits_one_browser():
    async with (
        serve_locally(notice("Inside", "")) as site,
        httpx.AsyncClient(**CLIENT) as first,
        httpx.AsyncClient(**CLIENT) as second,
    ):
        link = site.link()
        inside = await first.get(link)
        assert "Inside" in inside.text
        assert "HttpOnly" in inside.history[0].headers["set-cookie"]
        for url in (link, inside.url, site.origin):
            assert (await second.get(url)).status_code == 403
        assert (await first.get(inside.url, headers={"Host": "rebound.example"})).status_code == 421
        assert (await first.post(inside.url, headers={"Origin": site.origin})).status_code == 200
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", site.port))


@pytest.mark.anyio
async def test_the_app_guards_its_own_forms_and_obeys_caller_of():
    async with Runtime().running() as runtime:

        async def caller_of(request):
            is_known = "authorization" in request.headers
            return (
                Caller(runtime, MachineOwner(), in_person=True) if is_known else RedirectResponse("/sign-in")
            )

        transport = httpx.ASGITransport(ui_app(caller_of))
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
            assert (await client.post("/pins", data={"text": "planted"})).headers["location"] == "/sign-in"
            client.headers["Authorization"] = "known"
            for foreign in (
                {"Origin": "null"},
                {"Origin": "http://127.0.0.1:9"},
                {"Sec-Fetch-Site": "same-site"},
            ):
                assert (
                    await client.post("/pins", data={"text": "planted"}, headers=foreign)
                ).status_code == 403
            for body, words in [
                (b"\xff", "could not be read"),
                (b"a" * 5_000_000, "4 MiB"),
                (b"", "type some"),
            ]:
                assert words in (await client.post("/pins", content=body)).text
            assert (await client.post("/pins/delete")).status_code == 400
            assert "Nothing is pinned" in (await client.get("/pins")).text


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere this would open the real browser")
def test_no_browser_opens_without_a_display_nor_a_text_browser(tmp_path, monkeypatch):
    for name in ("xdg-open", "lynx"):
        (tmp_path / name).write_text("#!/bin/sh\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    url = "http://127.0.0.1/"
    assert not open_browser(url)
    monkeypatch.setenv("DISPLAY", ":0")
    assert open_browser(url)
    assert not open_browser("file:///notes.txt")
    for chosen in ("lynx", "missing", shlex.join(["/bin/sh", "-c", "exit 1"])):
        monkeypatch.setenv("BROWSER", chosen)
        assert not open_browser(url)


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_the_command_opens_one_link_prints_another_and_ends_on_ctrl_c(machine, opened):
    env = machine.env | {"BROWSER": os.environ["BROWSER"]}
    pipe = subprocess.PIPE
    # Started from a background job, it would inherit an ignored SIGINT.
    as_in_a_terminal = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    options = {"stdout": pipe, "stderr": pipe, "text": True, "preexec_fn": as_in_a_terminal}
    with subprocess.Popen([*COMMAND, "ui"], env=env, **options) as process:
        try:
            printed = process.stdout.readline().strip()
            for link in (printed, *eventually(opened)):
                assert "Nothing is remembered yet" in httpx.get(link, **CLIENT).text
            taken = machine.run("ui", "--port", httpx.URL(printed).port, code=1)
            assert "Cannot listen" in taken.stderr
        finally:
            process.send_signal(signal.SIGINT)
        rest, errors = process.communicate(timeout=20)
    assert (process.returncode, rest, len(errors.splitlines())) == (0, "", 1)


def test_a_deferred_change_opens_one_page_and_the_model_gets_no_link(machine, opened):
    def ask(text):
        result = host.do("call_tool", "honcho_pin", {"action": "add", "text": text}).content[0].text
        assert "127.0.0.1" not in result
        return result

    with machine.serve(env={"BROWSER": os.environ["BROWSER"]}) as host, httpx.Client(**CLIENT) as browser:
        assert "has opened" in ask("Be brief")
        assert "is open" in ask("Be rude")
        (link,) = eventually(opened)
        page = browser.get(link)
        for change, answer in zip(
            re.findall(r'name="id" value="(\w+)"', page.text), ["yes", "no"], strict=True
        ):
            browser.post(urljoin(str(page.url), "approvals"), data={"id": change, "answer": answer})
        pinned = host.call("honcho_pin", action="list")
        assert "Be brief" in pinned
        assert "Be rude" not in pinned

        assert "has opened" in ask("Be kind")
        assert "Be kind" in browser.get(eventually(lambda: opened()[1:])[0]).text


@pytest.mark.anyio
async def test_the_approvals_page_closes_when_idle_and_is_silent_without_a_browser(opened, monkeypatch):
    monkeypatch.setattr(approval_server, "IDLE_SECONDS", 1.5)
    async with Runtime().running() as runtime, httpx.AsyncClient(**CLIENT) as browser:
        caller = Caller(runtime, MachineOwner())
        assert "has opened" in await approval_server.show_approvals(caller)
        monkeypatch.setenv("BROWSER", "missing")
        while await approval_server.show_approvals(caller):
            await anyio.sleep(0.1)
        await anyio.sleep(0.5)
        with pytest.raises(httpx.ConnectError):
            await browser.get(eventually(opened)[0])
