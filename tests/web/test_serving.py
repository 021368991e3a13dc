"""`serve --http` and `token`, as real processes."""

import json
import re
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import httpx
import pytest

from honcho_mcp.config.errors import UserError
from honcho_mcp.web.address import public_origin
from tests.support.honcho import HonchoView
from tests.support.honcho_double import Fault, HonchoDouble
from tests.support.http_server import HttpServer
from tests.support.machine import eventually, session_of
from tests.support.oauth_host import OAuthHost, call, rpc, submit, text_of
from tests.support.replicas import answered, balanced


def client(server):
    return httpx.Client(base_url=server.origin, timeout=60, verify=False, trust_env=False)


def test_a_restart_between_turns_goes_unnoticed(machine, honcho):
    machine.forks = False
    machine.use(honcho)
    with HttpServer(machine) as server, server.host() as modern, server.host(mode="legacy") as handshake:
        session = session_of(modern.call("honcho_record_turn", agent="miso", user_message="I keep bees"))
        server.kill()
        server.start()
        for host, text in ((modern, "Two hives"), (handshake, "And a goat")):
            assert session_of(host.call("honcho_record_turn", session=session, user_message=text)) == session
        eventually(lambda: len(honcho.messages(session)) == 3, seconds=60)
    assert [text for _, text in honcho.messages(session)] == ["I keep bees", "Two hives", "And a goat"]


def test_tokens_and_grants_are_created_listed_and_revoked_while_it_runs(machine):
    with HttpServer(machine) as server, client(server) as http:
        assert call(http, None).status_code == 401
        made = machine.run("token", "create", "laptop", "--read-only", "--days", 7).stdout
        assert re.fullmatch(r"hmcp_\S+\n", made)
        assert "read-only" in text_of(call(http, made.strip(), "honcho_remember", content="Has a cat"))
        granted = [OAuthHost(http).connect(server.passcode)["access_token"] for _ in range(2)]

        listed = machine.json("token", "list")
        assert [(row["kind"], row["name"], row["scope"]) for row in listed] == [
            ("token", "laptop", "read"),
            *[("oauth", "Miso", "read write")] * 2,
        ]
        assert "several have that name" in machine.run("token", "revoke", "Miso", code=1).stderr
        machine.run("token", "revoke", "laptop")
        machine.run("token", "revoke", listed[1]["id"])
        assert [call(http, token).status_code for token in (made.strip(), *granted)] == [401, 401, 200]
        assert "Nothing was revoked" in machine.run("token", "revoke", "laptop", code=1).stderr


def test_token_commands_reach_the_servers_database(machine, postgres_url):
    database = "--database-url", postgres_url
    with HttpServer(machine, *database) as server, client(server) as http:
        token = machine.run("token", "create", "laptop", *database).stdout.strip()
        assert call(http, token).status_code == 200
        machine.run("token", "revoke", "laptop", *database)
        assert call(http, token).status_code == 401


def test_logs_and_metrics_show_the_backlog_and_no_secret(machine, double):
    machine.use(HonchoView(double.url))
    double.inject(Fault.status(503), "/messages", times=None)
    with HttpServer(machine, "--metrics-port", 0) as server, client(server) as http:
        host = OAuthHost(http)
        code = host.code(server.passcode)
        token = host.exchange(code).json()["access_token"]
        call(http, token, "honcho_record_turn", user_message="My quince is ripe", reply="Good")
        call(http, token, "quince")
        rpc(http, token, "quince", {"quince": 1})
        rpc(http, token, "tools/call", {"name": ["quince"]})
        http.get("/quince?quince")
        metrics = http.get(re.search(r"Metrics: +(\S+)", server.banner)[1]).text
        assert http.get("/metrics").status_code == 404

    figures = dict(line.rsplit(" ", 1) for line in metrics.splitlines() if not line.startswith("#"))
    assert figures["honcho_mcp_backlog"] == "2.0"
    assert 0 < float(figures["honcho_mcp_backlog_oldest_seconds"]) < 120
    assert (
        figures['honcho_mcp_request_seconds_count{route="/mcp",status="200",tool="honcho_record_turn"}']
        == "1.0"
    )
    lines = [json.loads(line) for line in server.log.splitlines()]
    assert any(line.get("tool") == "honcho_record_turn" and line["status"] == 200 for line in lines)
    assert not [word for word in ("quince", token, code, server.passcode) if word in server.log + metrics]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")
def test_shutdown_finishes_the_call_under_way(machine, double):
    machine.forks = False
    machine.use(HonchoView(double.url))
    with HttpServer(machine) as server, client(server) as http, ThreadPoolExecutor(1) as pool:
        call(http, server.token, "honcho_record_turn", user_message="I keep bees")
        eventually(lambda: "bees" in double.dump())
        double.inject(Fault.delay(1), "/search")
        answer = pool.submit(call, http, server.token, "honcho_search", query="bees")
        eventually(lambda: any(request.path.endswith("/search") for request in double.requests))
        assert server.stop() == 0
        assert "I keep bees" in text_of(answer.result())


def test_unsafe_or_impossible_starts_are_refused(machine, double):
    def refusal(*arguments, code=2):
        return machine.run("serve", "--http", *arguments, code=code).stderr

    assert "only for loopback" in refusal("--no-auth", "--host", "0.0.0.0")
    assert "only for loopback" in refusal("--no-auth", "--public-url", "https://memory.test")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Cannot listen" in refusal("--port", taken.getsockname()[1], code=1)
    machine.use(HonchoView(double.url))
    assert "accepts any key" in refusal("--port", 0, "--multi-user", code=1)


def test_a_public_url_is_taken_as_people_type_it():
    for typed in ("https://Memory.test", "https://memory.test:443/", " https://memory.test/mcp/ "):
        assert public_origin(typed) == "https://memory.test"
    assert public_origin("http://localhost:9000/mcp") == "http://localhost:9000"
    for typed in (
        "memory.test",
        "http://memory.test",
        "https://memory.test/honcho",
        "https://me@memory.test",
    ):
        with pytest.raises(UserError, match="--public-url"):
            public_origin(typed)


@pytest.mark.replicas
def test_two_replicas_and_one_is_killed_under_load(machine, postgres_url):
    machine.forks = False
    arguments = "--multi-user", "--public-url", "http://localhost", "--database-url", postgres_url
    acknowledged, done = [], threading.Event()

    def talk(http, token, number):
        for turn in count():
            said = {
                "conversation_id": f"c{number}",
                "message_id": f"m{turn}",
                "user_message": f"Said {number}/{turn}",
            }
            answer = answered(http, token, "honcho_record_turn", **said)
            acknowledged.append((session_of(answer), said["user_message"]))
            if done.is_set():
                return

    with HonchoDouble(auth=True, latency=0.02) as upstream:
        machine.env |= {
            "HONCHO_BASE_URL": upstream.url,
            "HONCHO_MCP_SECRET_KEY": "plum" * 8,
            "HONCHO_MCP_SETTLE_SECONDS": "1",
        }
        key = upstream.key()
        with (
            HttpServer(machine, *arguments) as doomed,
            HttpServer(machine, *arguments) as survivor,
            balanced([doomed, survivor]) as http,
            ThreadPoolExecutor(6) as pool,
        ):
            token = OAuthHost(http).join(key)["access_token"]
            talkers = [pool.submit(talk, http, token, number) for number in range(6)]
            try:
                late = OAuthHost(http)
                half_way = submit(http, late.ask(), key=key)
                eventually(lambda: len(acknowledged) > 60, seconds=90)
                doomed.kill()
                at_the_kill = len(acknowledged)
                tokens = late.refresh(late.confirm(half_way)["refresh_token"]).json()
                assert "workspace: team" in text_of(call(http, tokens["access_token"], "honcho_get_context"))
                eventually(lambda: len(acknowledged) > at_the_kill + 30, seconds=90)
            finally:
                done.set()
            for talker in talkers:
                talker.result()
            eventually(lambda: upstream.dump().count('"Said ') >= len(acknowledged), seconds=90)

        assert "honcho_record_turn" in doomed.log
        view = HonchoView(upstream.url, key, "team")
        for session in {session for session, _ in acknowledged}:
            assert view.messages(session) == [
                ("dana", text) for name, text in acknowledged if name == session
            ]
