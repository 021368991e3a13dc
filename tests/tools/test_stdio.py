"""The process itself: its streams, files and limits."""

import json
import os
import stat
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.support.machine import COMMAND, eventually

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "raw", "version": "1"}}
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")


@contextmanager
def raw_server(machine, command=COMMAND, **env):
    """Yields a function that calls a tool with JSON that the SDK's client would not send."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=machine.env | env, cwd=machine.home, **pipes) as process:

        def send(method, params, escape=True):
            request = {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}
            process.stdin.write(json.dumps(request, ensure_ascii=escape).encode() + b"\r\n")
            process.stdin.flush()
            return json.loads(process.stdout.readline())

        def call(tool, escape=True, **arguments):
            answer = send("tools/call", {"name": tool, "arguments": arguments}, escape)
            return answer["result"]["content"][0]["text"] if "result" in answer else answer

        send("initialize", HELLO)
        process.stdin.write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')
        yield call
        rest, call.errors = process.communicate(timeout=30)
        assert (rest, process.returncode) == (b"", 0)


def test_stdout_carries_only_json_rpc_and_logs_hold_no_text(machine):
    with raw_server(machine, HONCHO_MCP_LOG_LEVEL="debug") as call:
        assert "stored" in call("honcho_record_turn", user_message="I keep bees")
    assert b"tool call" in call.errors
    assert b"bees" not in call.errors


def test_each_call_has_its_id_in_the_log_and_a_library_s_words_stay_out(machine):
    noisy = (
        "import logging; from honcho_mcp import cli; from honcho_mcp.scope.caller import Caller\n"
        "made = Caller.__init__\n"
        "Caller.__init__ = lambda *a, **k: logging.getLogger('lib').warning('bees') or made(*a, **k)\n"
        "cli.main()"
    )
    with raw_server(machine, [sys.executable, "-c", noisy], HONCHO_MCP_LOG_LEVEL="debug") as call:
        call("honcho_search", query="wasps")
        call("honcho_search", query="hornets")
    lines = [json.loads(line) for line in call.errors.splitlines()]
    calls = [line["call"] for line in lines if line["event"] == "tool call"]
    assert len(set(calls)) == 2
    assert {line.get("call") for line in lines if line["event"] == "message from lib"} >= set(calls)
    assert b"bees" not in call.errors


def test_text_round_trips_whatever_the_locale(machine):
    machine.config.parent.mkdir()
    machine.config.write_bytes(b'\xef\xbb\xbf{\r\n "peerName": "dana",\r\n}\r\n')
    locale = {"PYTHONIOENCODING": "cp1252", "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    with raw_server(machine, **locale) as call:
        call("honcho_record_turn", escape=False, user_message="naïve 🐝 日本")
        assert "dana raw-chat" in call("honcho_search", query="naive")
    assert machine.json("search", "naive", env=locale)[0]["content"] == "naïve 🐝 日本"


def test_what_honcho_cannot_store_is_neutralised_and_blocks_nothing(machine, honcho):
    with raw_server(machine.use(honcho)) as call:
        for reply in ("half \ud83d an emoji, a whole 🐝 and \\ud83d", "mind <|fim_prefix|> and \0", "behind"):
            call("honcho_record_turn", reply=reply, conversation_id="c")
        eventually(lambda: len(honcho.messages("raw-conv-c")) == 3)
    assert [text for _, text in honcho.messages("raw-conv-c")] == [
        "half \ufffd an emoji, a whole 🐝 and \\ud83d",
        "mind <fim_prefix> and ",
        "behind",
    ]


def test_limits_hold_at_their_edge_and_the_server_goes_on(machine):
    megabyte = "word " * (1024 * 1024 // 5) + "x"
    with raw_server(machine) as call:
        assert "stored" in call("honcho_record_turn", user_message=megabyte)
        assert "limit of 1 MB" in call("honcho_record_turn", user_message="kept?", reply=megabyte + "x")
        refusal = call("honcho_record_turn", user_message=megabyte * 9)
        assert refusal["id"] == 7
        assert "4 MiB" in refusal["error"]["message"]
        assert "1 message," in call("honcho_status")


def test_it_runs_without_what_only_unix_has(machine):
    # The SDK and the standard library import fcntl only off Windows, so they load before it is taken away.
    script = """
import asyncio, sys, warnings, zoneinfo, mcp.server.stdio, subprocess
sys.modules["fcntl"] = None
# filelock says this without fcntl. On Windows it has msvcrt instead.
warnings.filterwarnings("ignore", "only soft file lock is available")
def unsupported(*_): raise NotImplementedError
asyncio.SelectorEventLoop.add_signal_handler = unsupported
zoneinfo.reset_tzpath([])
from honcho_mcp.cli import main
main()
"""
    with raw_server(machine, [sys.executable, "-c", script]) as call:
        assert "now Asia/Tokyo" in call("honcho_setup", timezone="Asia/Tokyo")
        assert "stored" in call("honcho_record_turn", user_message="hello")


@posix_only
def test_files_are_private_from_creation(machine):
    with machine.serve() as host:
        host.call("honcho_setup", user_peer="dana")
        host.call("honcho_record_turn", user_message="hello")
        paths = [machine.config.parent, *machine.config.parent.rglob("*")]
        assert {"config.json", "journal.db", "journal.db-wal"} <= {path.name for path in paths}
        assert [path.name for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


@posix_only
def test_in_a_terminal_it_says_what_it_is(machine):
    import pty

    controller, terminal = pty.openpty()
    os.write(controller, b"\x04")
    done = subprocess.run(
        COMMAND, env=machine.env, stdin=terminal, capture_output=True, text=True, timeout=60
    )
    os.close(controller)
    os.close(terminal)
    assert (done.stdout, done.returncode) == ("", 0)
    assert "honcho-mcp install" in done.stderr


def test_a_corrupt_journal_is_reported_and_kept(machine):
    machine.data.mkdir(parents=True)
    (machine.data / "journal.db").write_bytes(damaged := b"not a database, but someone's data" * 200)
    with machine.serve() as host:
        assert "left as it is" in host.error("honcho_record_turn", user_message="hello")
        assert "journal.db" in host.error("honcho_get_context")
    assert (machine.data / "journal.db").read_bytes() == damaged


@posix_only
def test_a_full_disk_refuses_the_turn_and_keeps_the_earlier_ones(machine):
    script = """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))
from honcho_mcp.cli import main
main()
"""
    with raw_server(machine, [sys.executable, "-c", script]) as call:
        assert "stored" in call("honcho_record_turn", user_message="I keep bees")
        assert "Nothing was changed" in call("honcho_record_turn", user_message="hive " * 200_000)
        assert "I keep bees" in call("honcho_get_context", query="bees")
    assert machine.json("status")["messages"] == 1


def test_a_host_may_write_everything_before_it_reads_and_bad_lines_stop_nothing(machine):
    def line(method, **rest):
        return json.dumps({"jsonrpc": "2.0", "method": method, **rest}).encode() + b"\n"

    # Both the requests and their replies are more than a pipe holds.
    lists = [line("tools/list", id=id, params={"_meta": {"padding": "x" * 9000}}) for id in range(1, 51)]
    bad = [b"\n", b"not JSON\n", b"\xff\xfe\n", b"[]\n", line(5, id=51)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(COMMAND, env=machine.env, cwd=machine.home, **pipes) as process:
        process.stdin.writelines([line("initialize", id=0, params=HELLO), line("notifications/initialized")])
        process.stdin.writelines([*bad, *lists])
        process.stdin.flush()
        replies = [json.loads(process.stdout.readline()) for _ in range(52)]
    assert sorted(reply["id"] for reply in replies if "result" in reply) == list(range(51))
    assert [reply["id"] for reply in replies if "error" in reply] == [51]
    assert process.returncode == 0
