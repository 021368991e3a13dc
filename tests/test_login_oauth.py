"""The OAuth client and its credential, against a server on loopback."""

import json
import threading
from dataclasses import replace
from urllib.parse import parse_qsl, urlsplit

import anyio
import httpx
import pytest

from honcho_mcp.upstream.errors import HonchoFailure
from honcho_mcp.upstream.oauth import flows
from honcho_mcp.upstream.oauth.credential import GrantCredential
from honcho_mcp.upstream.oauth.discovery import checked_url
from honcho_mcp.upstream.oauth.grants import HonchoGrant, Registration, SignInRefused
from tests.support.authorization_server import METADATA, HonchoWithOAuth
from tests.support.honcho_double import HonchoDouble
from tests.support.honcho_double.wire import Reply

pytestmark = pytest.mark.anyio
CALLBACK = "http://127.0.0.1/callback"
TOKEN = "/oauth/token"


@pytest.fixture
def server():
    with HonchoWithOAuth() as server:
        yield server


class Store:
    def __init__(self, grant):
        self.grant = grant
        self.saved = threading.Event()
        self._lock = threading.Lock()

    def lock(self):
        return self._lock

    def load(self):
        return self.grant

    def save(self, grant):
        self.grant = grant
        self.saved.set()


async def begin(server):
    metadata = await flows.discover(server.url)
    client = await flows.register(metadata, [CALLBACK])
    begun = await flows.authorization(metadata, client, CALLBACK)
    callback = dict(parse_qsl(urlsplit(httpx.get(begun.url).headers["Location"]).query))
    return metadata, client, begun, callback


async def sign_in(server):
    return await flows.exchange(*await begin(server))


def expired(grant):
    return replace(grant, issued_at=0.0, expires_at=1.0)


async def test_a_grant_survives_json_and_hides_its_tokens(server):
    grant = await sign_in(server)
    assert [grant.access_token, grant.refresh_token] == server.secrets()
    assert HonchoGrant.from_json(json.loads(json.dumps(grant.to_json()))) == grant
    assert "hch-" not in repr(grant)


async def test_a_server_without_oauth_has_no_metadata():
    with HonchoDouble(auth=True) as honcho:
        assert await flows.discover(honcho.url) is None


async def test_a_server_that_is_down_is_not_taken_for_one_without_oauth(server):
    server.stop()
    with pytest.raises(HonchoFailure, match="unreachable"):
        await flows.discover(server.url)


@pytest.mark.parametrize(
    "address",
    [
        "javascript:alert(1)",
        "file:///etc/passwd",
        "a:$(calc.exe)",
        "-new-window",
        "http://honcho.test/authorize",
        "http://127.0.0.1/authorize",
        "https://honcho.test@other.test/",
        "https://honcho.test/a b",
        'https://honcho.test/"&calc',
        "https://honcho.test/\x1b[2J",
        "https://honcho.test:port/",
        "https:///authorize",
        ["https://honcho.test/"],
    ],
)
def test_a_discovered_address_is_untrusted_cve_2025_6514(address):
    with pytest.raises(SignInRefused):
        checked_url(address, "https://honcho.test")


def test_plain_http_stays_on_the_machine_that_was_named():
    assert checked_url("http://nas.test:9000/token", "http://nas.test:8000")
    assert checked_url("http://localhost:9000/token", "http://127.0.0.1:8000")
    with pytest.raises(SignInRefused):
        checked_url("http://other.test/token", "http://nas.test:8000")


async def test_there_is_no_code_flow_without_s256(server):
    server.grants_device_flow = True
    server.metadata = {"code_challenge_methods_supported": ["plain"]}
    with pytest.raises(SignInRefused, match="PKCE"):
        await begin(server)


@pytest.mark.parametrize(
    "change", [{"state": "é"}, {"state": None}, {"iss": "https://x.test"}, {"iss": None}]
)
async def test_a_callback_from_elsewhere_is_not_exchanged(server, change):
    metadata, client, begun, callback = await begin(server)
    callback = {name: value for name, value in (callback | change).items() if value}
    with pytest.raises(SignInRefused, match="another"):
        await flows.exchange(metadata, client, begun, callback)
    assert TOKEN not in [request.path for request in server.oauth_requests]


async def test_a_redirect_does_not_carry_a_token_on(server):
    grant = await sign_in(server)
    server.scripted[TOKEN] = [Reply(307, headers={"Location": f"{server.url}/elsewhere"})]
    with pytest.raises(HonchoFailure):
        await flows.refresh(grant)
    assert server.oauth_requests[-1].path == TOKEN


async def test_the_device_flow_waits_through_an_outage(server):
    server.grants_device_flow = True
    metadata, client, *_ = await begin(server)
    code = await flows.start_device(metadata, client)
    server.scripted[TOKEN] = [Reply(400, {"error": "authorization_pending"}), Reply(502), None]
    server.answer_device(code.user_code)
    assert (await flows.await_device(metadata, client, code)).access_token == server.secrets()[0]


async def test_the_device_flow_slows_down_and_expires(server):
    server.grants_device_flow = True
    metadata, client, *_ = await begin(server)
    code = replace(await flows.start_device(metadata, client), seconds=1)
    server.scripted[TOKEN] = [Reply(400, {"error": "slow_down"})]
    with pytest.raises(SignInRefused, match="expired"):
        await flows.await_device(metadata, client, code)
    assert [request.path for request in server.oauth_requests].count(TOKEN) <= 2


async def test_a_refusal_does_not_repeat_the_servers_words(server):
    metadata = await flows.discover(server.url)
    with pytest.raises(SignInRefused) as refusal:
        await flows.start_device(metadata, Registration("unknown"))
    assert str(refusal.value) == "The server refused the sign-in (invalid_client)."


async def test_calls_that_meet_one_expired_token_share_one_refresh(server):
    store = Store(stale := expired(await sign_in(server)))
    bearers = []

    async def call():
        bearers.append(await GrantCredential(stale, store).bearer())

    async with anyio.create_task_group() as tasks:
        for _ in range(8):
            tasks.start_soon(call)
    await call()
    assert bearers == [server.issued[0].access_tokens[1]] * 9
    assert server.refreshes == 1


async def test_a_cancelled_call_returns_and_the_new_token_is_still_saved(server):
    store = Store(expired(await sign_in(server)))
    server.refresh_gate.clear()
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(GrantCredential(store.grant, store).bearer)
        while not server.refreshes:
            await anyio.sleep(0.01)
        tasks.cancel_scope.cancel()
    assert not store.saved.is_set()
    server.refresh_gate.set()
    assert store.saved.wait(10)
    assert store.grant.refresh_token == server.issued[0].refresh_tokens[1]


@pytest.mark.parametrize(
    "outage",
    [
        None,
        Reply(500),
        Reply(429),
        Reply(402, {"error": "payment_required"}),
        Reply(403, "proxy"),
        Reply(200, {}),
        Reply(400, {"error": "server_error"}),
    ],
)
async def test_an_outage_does_not_end_a_grant(server, outage):
    store = Store(expired(await sign_in(server)))
    credential = GrantCredential(store.grant, store)
    server.scripted[TOKEN] = [outage]
    with pytest.raises(HonchoFailure) as failure:
        await credential.bearer()
    assert failure.value.kind in ("unreachable", "busy", "unpaid")
    assert await credential.bearer() == server.issued[0].access_tokens[1]


async def test_an_early_refresh_that_fails_leaves_the_token_in_use(server):
    server.lifetime = 50
    store = Store(replace(await sign_in(server), issued_at=0.0))
    server.scripted[TOKEN] = [Reply(503)]
    assert await GrantCredential(store.grant, store).bearer() == server.secrets()[0]
    assert not server.scripted[TOKEN]


async def test_a_refresh_token_that_is_not_rotated_is_kept(server):
    grant = await sign_in(server)
    server.scripted[TOKEN] = [
        Reply(200, {"access_token": "next", "token_type": "Bearer", "expires_in": "60"})
    ]
    renewed = await flows.refresh(grant)
    assert (renewed.id, renewed.access_token, renewed.refresh_token) == (
        grant.id,
        "next",
        grant.refresh_token,
    )


async def test_a_revoked_grant_is_tried_once(server):
    store = Store(stale := expired(await sign_in(server)))
    await flows.revoke(stale)
    for _ in range(3):
        with pytest.raises(HonchoFailure, match="Not signed in"):
            await GrantCredential(stale, store).bearer()
    assert server.refreshes == 1


async def test_a_later_sign_in_does_not_stand_in_for_an_earlier_one(server):
    earlier = await sign_in(server)
    server.organisation = "other"
    credential = GrantCredential(earlier, Store(await sign_in(server)))
    with pytest.raises(HonchoFailure, match="Not signed in"):
        await credential.renew(earlier.access_token)
    assert server.refreshes == 0


async def test_metadata_is_found_behind_a_path_prefix(server):
    server.scripted[f"/honcho{METADATA}"] = [Reply(200, {"token_endpoint": server.url + TOKEN})]
    metadata = await flows.discover(f"{server.url}/honcho")
    assert metadata.token_endpoint == server.url + TOKEN
