"""One person who spells their name or workspace in two ways on a multi-user server."""

import re

import pytest

from tests.support.honcho import HonchoView
from tests.support.http_members import joined, rows, signed_in, use
from tests.support.oauth_host import call, fields_of, query_of, submit


def confirming(site, key, **typed):
    """A new host, and the answer to its choice of workspace and peer."""
    host = site.host(client_name="Atlas")
    page = submit(host.http, host.ask(), key=key)
    return host, submit(host.http, page, **{"workspace": "team", **typed})


def token_from(host, answer):
    return host.exchange(query_of(answer)["code"]).json()["access_token"]


@pytest.mark.parametrize("typed", ["mary_ann", "MARY_ANN", "Mary Ann", "maryann"])
def test_another_spelling_is_asked_about_and_joins_the_same_account(shared_on_both, upstream, typed):
    key = upstream.key()
    use(shared_on_both, joined(shared_on_both, key, peer="Mary_Ann"), "honcho_remember", content="Keeps bees")
    host, question = confirming(shared_on_both, key, peer=typed)
    assert "already knows <b>Mary_Ann</b>. Is that you?" in question.text
    token = token_from(host, submit(host.http, question))
    assert "Keeps bees" in use(shared_on_both, token, "honcho_list_conclusions")
    assert len(rows(shared_on_both)["owners"]) == 1
    assert not {"mary_ann", "MARY_ANN", "mary-ann", "maryann"} & {
        *HonchoView(upstream.url, key, "team").ids("peers")
    }


def test_what_only_honcho_knows_is_asked_about_too(shared, upstream):
    key = upstream.key()
    HonchoView(upstream.url, key, "team").add_messages("earlier", ("Alice", "Hello"), ("ALICE", "Hi"))
    before = upstream.dump()
    host, question = confirming(shared, key, workspace="Team", peer="alice")
    assert "already a workspace <b>team</b>" in question.text
    assert "Is that you?" in submit(host.http, question).text
    assert upstream.dump() == before
    assert confirming(shared, key, peer="ALICE")[1].status_code == 303
    assert submit(host.http, question, new_workspace="Team").status_code == 303


def test_another_organisations_names_are_not_offered(shared, upstream):
    joined(shared, upstream.key(organisation="acme"), peer="Dana")
    assert "Dana" not in signed_in(shared, upstream.key(organisation="other")).get("/ui/account").text


@pytest.mark.parametrize("is_one_person", [True, False])
def test_two_accounts_with_one_name_are_listed_and_deleted_together(shared_on_both, upstream, is_one_person):
    site, key = shared_on_both, upstream.key()
    stranger, browser = joined(site, key, peer="lee"), signed_in(site, key)
    host, question = confirming(site, key, peer="Dana")
    revoked = token_from(host, submit(host.http, question, new_peer="Dana"))
    second = joined(site, key, peer="Dana")

    page = browser.get("/ui/account")
    csrf = {"csrf": fields_of(page)["csrf"]}
    theirs = re.findall(r'name="grant" value="([^"]+)"', page.text.partition("Connected as Dana")[2])
    assert len(theirs) == 2 and 'name="also" value="Dana" checked' in page.text
    browser.post("/ui/account/revoke", data=csrf | {"grant": theirs[0]})
    assert [call(site.http, token).status_code for token in (revoked, second)] == [401, 200]

    also = ["lee", "Dana"] if is_one_person else []
    browser.follow_redirects = True
    done = browser.post("/ui/account/delete", data=csrf | {"confirm": "dana", "also": also})
    assert ("The account of Dana is kept" in done.text) != is_one_person
    assert call(site.http, second).status_code == (401 if is_one_person else 200)
    assert call(site.http, stranger).status_code == 200
