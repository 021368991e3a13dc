"""`serve --http --public-url` behind a proxy that ends TLS, under a name that is not loopback's."""

import re
import socket
import ssl
import sys
from functools import partial

import httpx
import httpx2
import pytest

from tests.support.deliveries import record, texts, writes
from tests.support.honcho import HonchoView
from tests.support.http_server import HttpServer, http_host
from tests.support.machine import eventually
from tests.support.oauth_host import call, submit
from tests.support.person import ConnectedApp
from tests.support.tls import SITE, Authority


class PublicServer:
    def __init__(self, stack, machine, *arguments, forwards=True):
        authority = Authority(machine.home.parent / "authority")
        proxy = stack.enter_context(authority.reverse_proxy(forwards=forwards))
        self.behind = stack.enter_context(HttpServer(machine, "--public-url", proxy.url, *arguments))
        proxy.behind = self.behind.port
        self.origin, self.url = proxy.url, f"{proxy.url}/mcp"
        self._trust, self._stack = ssl.create_default_context(cafile=authority.file), stack

    def app(self, person, consent):
        client = partial(httpx2.AsyncClient, verify=self._trust, trust_env=False)
        return ConnectedApp(person, self._stack, self.url, consent, http_client_factory=client)

    def http(self, address="127.0.0.1"):
        transport = httpx.HTTPTransport(verify=self._trust, local_address=address)
        return self._stack.enter_context(httpx.Client(base_url=self.origin, transport=transport, timeout=60))


@pytest.fixture(autouse=True)
def _site_is_loopback(monkeypatch):
    look_up = socket.getaddrinfo

    def with_site(host, *arguments, **options):
        return look_up("127.0.0.1" if host in (SITE, SITE.encode()) else host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", with_site)


either_proxy = pytest.mark.parametrize("forwards", [True, False], ids=["forwarding", "bare"])


@either_proxy
def test_an_owner_connects_an_app_and_uses_the_pages(machine, stack, person, forwards):
    server = PublicServer(stack, machine, forwards=forwards)
    page, passcode = person.page, partial(person.gives_passcode, server.behind)
    page.goto(server.origin)
    assert server.url in person.reads() and server.url in server.behind.banner
    host = server.app(person, passcode).host
    host.call("honcho_turn", message="My kayak is yellow")

    visited = []
    page.on("request", lambda request: visited.append(request.url))
    page.goto(f"{server.origin}/ui/search?q=kayak")
    passcode()
    assert "My kayak is yellow" in person.reads()
    cookies = page.context.cookies(server.origin)
    assert len(cookies) >= 2
    for cookie in cookies:
        assert cookie["name"].startswith("__Host-") and cookie["secure"] and cookie["httpOnly"]

    person.root = f"{server.origin}/ui/"
    person.adds_fact("Keeps bees")
    assert "Keeps bees" in host.call("honcho_list_conclusions")
    page.goto(re.search(r"http\S+", host.call("honcho_pin", action="add", text="Answer in Dutch"))[0])
    person.press("Approve")
    assert "Answer in Dutch" in host.call("honcho_get_context")

    token = person.makes_token("laptop")
    with http_host(server.url, token) as laptop:
        assert "My kayak is yellow" in laptop.call("honcho_search", query="kayak")
    person.press("Revoke", within=person.row("laptop"))
    assert call(server.http(), token).status_code == 401
    person.press("Sign out")
    assert "Keeps bees" not in person.reads("facts")
    assert {url for url in visited if not url.startswith(f"{server.origin}/")} == set()


@either_proxy
def test_no_answer_points_behind_the_proxy(machine, stack, forwards):
    server = PublicServer(stack, machine, forwards=forwards)
    http = server.http()
    challenge = call(http, None).headers["www-authenticate"]
    resource = http.get(re.search('resource_metadata="(.*?)"', challenge)[1]).json()
    assert (resource["resource"], resource["authorization_servers"]) == (server.url, [server.origin])
    metadata = http.get("/.well-known/oauth-authorization-server").json()
    endpoints = [url for name, url in metadata.items() if name.endswith("_endpoint")]
    assert len(endpoints) >= 4 and all(url.startswith(f"{server.origin}/") for url in endpoints)

    assert submit(http, http.get("/sign-in"), passcode=server.behind.passcode).status_code == 303
    # As people type them.
    for path in ("/ui", "/ui/facts/", "/ui/search/?q=bees", "/ui/account/", "/sign-in/", "/mcp/"):
        answer = http.get(path) if path != "/mcp/" else http.post(path)
        leads_to = str(answer.url.join(answer.headers.get("location", "")))
        assert leads_to.startswith(f"{server.origin}/"), path


def test_a_member_signs_in_with_honcho_on_another_site(machine, cloud, stack, person):
    machine.configure(baseUrl=cloud.url)
    server = PublicServer(stack, machine, "--multi-user")

    def fail_twice_and_then_agree():
        person.press("Sign in with Honcho")
        person.press("Refuse")
        assert "declined" in person.page.get_by_role("alert").inner_text()
        assert person.page.url.startswith(server.origin) and not cloud.issued
        cloud.codes_are_stale = True
        person.press("Sign in with Honcho")
        person.press("Authorize")
        assert "expired" in person.page.get_by_role("alert").inner_text()
        cloud.codes_are_stale = False
        person.goes_through_honcho()

    app, team = server.app(person, fail_twice_and_then_agree), HonchoView(cloud.url, cloud.key(), "team")
    said = record(app.host, 1)
    eventually(lambda: f'"{said[-1]}"' in cloud.dump())
    assert {write.bearer for write in writes(cloud)} == set(cloud.issued[0].access_tokens)
    assert cloud.clients[cloud.issued[0].client_id]["redirect_uris"] == [f"{server.origin}/sign-in/honcho"]

    # The person ends the sign-in in Honcho's dashboard.
    cloud.end(cloud.issued[0])
    said += record(app.host, 2)
    assert "q2" in app.asking(person.goes_through_honcho, lambda: app.host.call("honcho_search", query="q2"))
    eventually(lambda: f'"{said[-1]}"' in cloud.dump())
    assert texts(team) == said and writes(cloud)[-1].bearer in cloud.issued[1].access_tokens

    person.opens_pages(server.origin, person.goes_through_honcho)
    assert "q1" in person.reads("sessions")
    assert "Miso" in person.reads("account")
    assert not any(secret in server.behind.log + person.page.content() for secret in cloud.secrets())


@pytest.mark.skipif(sys.platform != "linux", reason="needs more loopback addresses than one")
def test_limits_and_connections_go_by_the_address_that_the_proxy_saw(machine, stack):
    server = PublicServer(stack, machine)
    clumsy, owner = server.http("127.0.0.2"), server.http("127.0.0.3")
    form = clumsy.get("/sign-in")
    # A proxy on the client's side adds an address of its own, which proves nothing.
    for number in range(10):
        wrong = submit(clumsy, form, {"X-Forwarded-For": f"192.0.2.{number}"}, passcode="mistyped")
        assert wrong.status_code != 429
    assert submit(clumsy, form, passcode=server.behind.passcode).status_code == 429
    assert submit(owner, owner.get("/sign-in"), passcode=server.behind.passcode).status_code == 303
    assert call(server.http("127.0.0.4"), server.behind.token).status_code == 200
    eventually(
        lambda: {*re.findall(r"from ([\d.]+)", owner.get("/ui/account").text)} == {"127.0.0.3", "127.0.0.4"}
    )
