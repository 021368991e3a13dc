"""Telling connections apart, revoking one, and replacing one."""

import re

from sqlalchemy import event

from honcho_mcp.web.oauth.clients import Clients, OAuthClient
from tests.support.http_server import HttpServer
from tests.support.http_visits import LocalApp
from tests.support.machine import eventually
from tests.support.oauth_host import CALLBACK, call, fields_of, query_of, rpc, submit


def test_two_connections_of_one_app_are_told_apart_and_one_is_revoked(visit):
    home, work = (visit.connects(LocalApp(visit)) for _ in range(2))
    assert visit.works(work, **{"X-Forwarded-For": "198.51.100.7"})
    eventually(lambda: visit.listed("oauth")[1]["last_used_from"] == "198.51.100.7")
    printed = visit.machine.run("token", "list").stdout
    assert re.search(r"connected .* from 127.0.0.1; last used .* UTC from 198.51.100.7", printed)

    visit.signs_in()
    unused, used = visit.row("Miso").all_inner_texts()
    assert "No use seen yet" in unused and "198.51.100.7" in used and "read and write" in used
    connected = re.search(r"Connected\s+(.*) from 127.0.0.1", used)[1]
    assert connected not in unused
    visit.press("Revoke", within=visit.row("198.51.100.7"))
    assert visit.is_told().startswith(f"Revoked Miso (read and write, connected {connected} from 127.0.0.1).")
    assert (visit.works(home), visit.works(work)) == (True, False)


def test_use_is_written_once_a_minute_with_the_address_that_the_server_saw(site):
    token, writes, runtime = site.token(), [], site.service.runtime

    @event.listens_for(site.service.journal.backend.engine, "before_cursor_execute")
    def note(_connection, _cursor, statement, values, *_):
        if statement.startswith("UPDATE grants"):
            writes.append(values)

    def calls(address, number):
        for _ in range(number):
            rpc(site.browser(address), token, "ping", headers={"X-Forwarded-For": "203.0.113.9"})

    calls("192.0.2.5", 1)
    eventually(lambda: writes)
    calls("192.0.2.5", 20)
    later = runtime.clock() + 61
    runtime.clock = lambda: later
    calls("::ffff:192.0.2.6", 1)
    eventually(lambda: "192.0.2.6" in writes[-1])
    assert len(writes) == 2 and "192.0.2.5" in writes[0]


def test_reconnecting_as_read_only_replaces_what_is_shown_unless_it_is_kept(visit):
    kept, replaced = (visit.connects(LocalApp(visit)) for _ in range(2))
    other_app = visit.connects(LocalApp(visit, "Atlas"))
    visit.page.goto((app := LocalApp(visit)).link)
    assert "replaces" not in visit.reads() and "Read and write" in visit.reads()
    visit.page.get_by_label("Only let it read").check()
    visit.reaches_last_step()
    if visit.key:
        visit.press("Connect")
    assert "replaces these earlier ones" in visit.reads() and "Atlas" not in visit.reads()
    assert "Read only" in visit.reads() and "Read and write" not in visit.reads()
    visit.page.get_by_label("Keep it as well").first.check()
    with visit.twice():
        visit.press("Allow|Connect")
    assert [*map(visit.works, (kept, replaced, other_app, *app.tokens))] == [True, False, True, True]
    assert [row["scope"] for row in visit.listed("oauth")] == ["read write", "read write", "read"]


def narrowed(site, host, page=None):
    return submit(host.http, page or host.ask(), passcode=site.passcode, read_only="on")


def test_another_machine_is_neither_shown_nor_replaced(site):
    published = OAuthClient("https://app.test/client.json", "Miso", [CALLBACK], "read write")
    site.portal.call(Clients(site.service.runtime, None).save, published)
    for client_id in (None, published.id):
        token, laptop = site.host(client_id).connect(site.passcode)["access_token"], site.host(client_id)
        assert "Keep it" not in laptop.ask().text
        assert "code" in query_of(narrowed(site, laptop))
        assert call(site.http, token).status_code == 200


def test_one_registration_is_replaced_from_any_browser_and_none_learns_an_address(site):
    host = site.host()
    token = host.connect(site.passcode)["access_token"]
    assert "192.0.2.1" not in host.ask().text
    host.http = site.browser("192.0.2.77")
    page = host.ask()
    assert "Keep it as well" in page.text and "192.0.2.1" not in page.text
    assert submit(host.http, page, passcode="wrong", read_only="on").status_code == 403
    assert call(site.http, token).status_code == 200
    narrowed(site, host, page)
    assert call(site.http, token).status_code == 401


def test_what_the_page_did_not_show_is_shown_before_it_is_replaced(site):
    host = site.host()
    stale = host.ask()
    token = host.connect(site.passcode)["access_token"]
    again = narrowed(site, host, stale)
    assert "Keep it as well" in again.text and call(site.http, token).status_code == 200
    assert "code" in query_of(narrowed(site, host, again))
    assert call(site.http, token).status_code == 401


def test_a_member_replaces_only_their_own_and_sees_it_first(shared, upstream):
    host, key = shared.host(), upstream.key()
    danas, lees = (host.join(key, peer=peer)["access_token"] for peer in ("dana", "lee"))
    host.http = shared.browser()
    page = submit(host.http, host.ask(), key=key, read_only="on")
    assert "shown" not in fields_of(page)
    again = submit(host.http, page, workspace="team", peer="dana")
    assert again.text.count("Keep it as well") == 1
    assert "code" in query_of(submit(host.http, again))
    assert [call(shared.http, token).status_code for token in (danas, lees)] == [401, 200]


def test_the_next_member_at_one_browser_sees_nothing_of_the_last(shared, upstream):
    host = shared.host()
    host.join(upstream.key(), workspace="clinic", peer="dana")
    page = submit(host.http, host.ask(), key=upstream.key(organisation="other"), read_only="on")
    assert "Choose your memory" in page.text and not re.search("clinic|dana|192.0.2.1", page.text)


def test_an_address_from_a_proxy_that_is_not_trusted_is_not_believed(machine):
    with HttpServer(machine, env={"FORWARDED_ALLOW_IPS": "192.0.2.1"}) as server:
        with server.host(headers={"X-Forwarded-For": "198.51.100.7"}) as host:
            host.call("honcho_status")
        assert eventually(lambda: machine.json("token", "list")[0]["last_used_from"]) == "127.0.0.1"
