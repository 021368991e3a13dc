"""Every outgoing connection trusts this machine's certificate authorities, and no other."""

import re
import sys

import pytest

from honcho_mcp.upstream import certificates
from honcho_mcp.upstream.oauth import flows
from honcho_mcp.upstream.workspace import connection_pool
from honcho_mcp.web.oauth import documents
from tests.support.authorization_server import METADATA, HonchoWithOAuth
from tests.support.honcho_double.wire import Reply
from tests.support.machine import eventually
from tests.support.tls import Authority


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path / "company")


@pytest.fixture
def system_store(authority, monkeypatch):
    """As if the company's authority had been installed on this machine."""
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(certificates, "_SYSTEM_BUNDLES", ["/no/such/bundle", str(authority.file)])
    certificates.tls_context.cache_clear()
    yield
    certificates.tls_context.cache_clear()


@pytest.mark.anyio
@pytest.mark.skipif(sys.platform != "linux", reason="the system's store is no file")
async def test_api_calls_oauth_and_client_metadata_trust_the_system(authority, system_store, monkeypatch):
    async def resolve(_):
        return ["127.0.0.1"]

    monkeypatch.setattr(documents, "is_public", "127.0.0.1".__eq__)
    # A real document is on port 443.
    monkeypatch.setattr(documents, "_URL", re.compile(r"https://app\.test:\d+/client\.json"))
    with HonchoWithOAuth() as server, authority.in_front_of(server.url) as url:
        async with connection_pool() as pool:
            assert (await pool.get(url + METADATA)).status_code == 200

        server.scripted[METADATA] = [Reply(200, {"token_endpoint": f"{url}/token"})]
        assert (await flows.discover(url)).token_endpoint == f"{url}/token"

        document = {"client_id": url.replace("127.0.0.1", "app.test") + "/client.json"}
        server.scripted["/client.json"] = [Reply(200, document)]
        assert (await documents.Fetcher(resolve).fetch(document["client_id"]))[0] == document


def test_an_unknown_authority_is_named_and_turns_wait_until_it_is_trusted(machine, double, authority):
    with authority.in_front_of(double.url) as url:
        assert "certificate is not trusted" in machine.run("login", "--url", url, code=1).stderr
        machine.configure(baseUrl=url, peerName="dana")
        with machine.serve() as host:
            assert "certificate is not trusted" in host.call("honcho_turn", message="I keep bees")
        assert "SSL_CERT_FILE" in machine.run("doctor", code=1).stdout
        assert "I keep bees" not in double.dump()

        machine.env["SSL_CERT_FILE"] = str(authority.file)
        machine.run("login")
        machine.run("sync")
        assert "I keep bees" in double.dump()


def test_a_missing_certificate_file_trusts_nobody_and_stops_no_turn(machine, double, authority):
    machine.configure(baseUrl=double.url, peerName="dana")
    machine.env["SSL_CERT_FILE"] = "/no/such.pem"
    with machine.serve() as host:
        host.call("honcho_turn", message="I keep bees")
        eventually(lambda: "I keep bees" in double.dump())
    with authority.in_front_of(double.url) as url:
        assert "SSL_CERT_FILE" in machine.run("login", "--url", url, code=1).stderr
