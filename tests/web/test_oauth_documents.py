"""Client ID metadata documents. The resolver and the transport are fakes: nothing here opens a socket."""

import json

import anyio
import httpx
import pytest

from honcho_mcp.web.oauth import documents
from honcho_mcp.web.oauth.documents import DocumentError, Fetcher
from tests.support.oauth_host import CALLBACK, call, text_of

URL = "https://apps.host.test/client.json"
PUBLIC_V4, PUBLIC_V6 = "93.184.215.14", "2606:2800:21f::1"


class Internet:
    def __init__(self, *addresses):
        self.addresses = addresses or (PUBLIC_V4,)
        self.document = {"client_id": URL, "client_name": "Atlas", "redirect_uris": [CALLBACK]}
        self.status, self.headers, self.body = 200, {}, None
        self.unreachable = ()
        self.lookups, self.requests = [], []
        self.fetcher = Fetcher(self._resolve, httpx.MockTransport(self._answer))

    async def _resolve(self, name):
        self.lookups.append(name)
        return list(self.addresses)

    def _answer(self, request):
        self.requests.append(request)
        if request.url.host in self.unreachable:
            raise httpx.ConnectError("no route")

        async def whole():
            yield json.dumps(self.document).encode()

        return httpx.Response(self.status, headers=self.headers, content=(self.body or whole)())


def test_a_host_connects_by_its_url_alone(open_site):
    internet = Internet()
    site = open_site(fetcher=internet.fetcher)
    host = site.host(URL)
    assert "Published by apps.host.test" in host.ask().text
    assert host.ask(redirect_uri="https://other.test/callback").status_code == 400
    tokens = host.connect(site.passcode)
    assert "session: atlas-chat-" in text_of(call(site.http, tokens["access_token"], "honcho_get_context"))
    assert len(internet.requests) == 1


def test_cache_headers_are_honoured_but_a_refresh_fetches_nothing(open_site):
    internet = Internet()
    internet.headers = {"Cache-Control": "no-store"}
    site = open_site(fetcher=internet.fetcher)
    host = site.host(URL)
    tokens = host.connect(site.passcode)
    internet.document["redirect_uris"] = ["https://host.test/moved"]
    assert host.ask().status_code == 400
    internet.status, fetched = 500, len(internet.requests)
    assert host.refresh(tokens["refresh_token"]).status_code == 200
    assert len(internet.requests) == fetched


def test_an_unusable_document_is_explained_and_fetches_are_limited(open_site):
    internet = Internet()
    host, good = open_site(fetcher=internet.fetcher).host(URL), internet.document
    for changes, reason in [
        ({"client_id": "https://other.test/client.json"}, "its own URL"),
        ({"redirect_uris": ["javascript:alert(1)"]}, "redirect URI"),
        ({"redirect_uris": CALLBACK}, "redirect_uris"),
        ({"token_endpoint_auth_method": "private_key_jwt"}, "token_endpoint_auth_method"),
        ({"client_secret": "plum"}, "no secret"),
    ]:
        internet.document = good | changes
        page = host.ask()
        assert page.status_code == 400 and reason in page.text
    assert [host.ask().status_code for _ in range(26)] == [400] * 25 + [429]


@pytest.mark.anyio
@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.0.0.5", "172.16.0.1", "192.168.1.1", "169.254.169.254", "100.64.0.1"),
        *("224.0.0.1", "255.255.255.255", "192.0.0.192", "168.63.129.16"),
        *("::1", "::", "fe80::1%eth0", "fd00:ec2::254", "fec0::1", "ff02::1"),
        # Mapped, compatible, translated, NAT64, 6to4, Teredo and ISATAP forms of private addresses.
        *("::ffff:10.0.0.5", "::10.0.0.5", "::ffff:0:a00:5", "64:ff9b::a00:5", "64:ff9b:1::a00:5"),
        *("2002:a00:5::1", "2001:0:5db8:d70e::f5ff:fffa", "2606:2800::5efe:a00:5"),
    ],
)
async def test_no_request_goes_to_a_private_address_fastmcp_4400_4426(address):
    internet = Internet(PUBLIC_V4, address)
    with pytest.raises(DocumentError, match="public internet"):
        await internet.fetcher.fetch(URL)
    assert not internet.requests


@pytest.mark.anyio
async def test_only_an_https_url_with_a_name_and_a_path_is_looked_up():
    internet = Internet()
    for url in [
        "http://host.test/client.json",
        "https://host.test",
        "https://host.test/",
        "https://host.test:8443/client.json",
        "https://user@host.test/client.json",
        "https://host.test/a/../client.json",
        "https://host.test/client.json#x",
        "https://localhost/client.json",
        "https://127.0.0.1/client.json",
        "https://[::1]/client.json",
    ]:
        with pytest.raises(DocumentError):
            await internet.fetcher.fetch(url)
    assert not internet.lookups


@pytest.mark.anyio
async def test_the_connection_is_pinned_to_a_checked_address_and_tries_the_next():
    internet = Internet(PUBLIC_V6, PUBLIC_V4)
    internet.unreachable, internet.headers = [PUBLIC_V6], {"Cache-Control": "public, max-age=300"}
    assert await internet.fetcher.fetch(URL) == (internet.document, 300)
    assert internet.lookups == ["apps.host.test"]
    assert [request.url.host for request in internet.requests] == [PUBLIC_V6, PUBLIC_V4]
    for request in internet.requests:
        assert request.headers["host"] == request.extensions["sni_hostname"] == "apps.host.test"


@pytest.mark.anyio
async def test_a_redirect_is_not_followed():
    internet = Internet()
    internet.status, internet.headers = 302, {"Location": "https://inside.test/"}
    with pytest.raises(DocumentError, match="not served at"):
        await internet.fetcher.fetch(URL)
    assert len(internet.requests) == 1


@pytest.mark.anyio
@pytest.mark.parametrize(("pause", "reason"), [(0, "larger than"), (60, "could not be fetched")])
async def test_an_endless_or_stalled_answer_is_cut_off(pause, reason, monkeypatch):
    async def endless():
        while True:
            yield b" " * 9000
            await anyio.sleep(pause)

    if pause:
        monkeypatch.setattr(documents, "_SECONDS", 0.05)
    internet = Internet()
    internet.body = endless
    with pytest.raises(DocumentError, match=reason):
        await internet.fetcher.fetch(URL)
