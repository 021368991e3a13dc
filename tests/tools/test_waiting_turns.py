"""Turns that were recorded before Honcho could be reached stay in sight, under their own key only."""

import pytest

from tests.support.honcho import HonchoView
from tests.support.honcho_double import Fault, HonchoDouble

SESSION = "miso-conv-c"
CLAIM = "`honcho-mcp sync --include-unclaimed`"


def record(machine, text, cwd=None, **env):
    with machine.serve(env=env, cwd=cwd) as host:
        host.call("honcho_record_turn", user_message=text, agent="miso", conversation_id="c")


def search(machine, **env):
    with machine.serve(env=env) as host:
        return host.call("honcho_search", query="bees")


@pytest.fixture
def wrong_url():
    with HonchoDouble() as nobody:
        nobody.stop()
        yield nobody.url


@pytest.mark.parametrize("workspace_exists", [True, False])
@pytest.mark.parametrize("before", ["no key", "no key, Honcho down", "no key or URL", "a refused key"])
def test_turns_from_before_a_sign_in_are_found_while_the_user_is_unknown(
    machine, keyed, before, workspace_exists
):
    view = HonchoView(keyed.url, keyed.key())
    if workspace_exists:
        view.add_fact("Likes tea", peer="lee")
    env = {"HONCHO_MCP_MODE": "honcho", "HONCHO_API_KEY": "mistyped" if "refused" in before else None}
    if "URL" in before:
        env["HONCHO_BASE_URL"] = None
    if "down" in before:
        keyed.stop()
    record(machine.use(view, user=None), "I keep bees", **env)
    if "down" in before:
        keyed.start()

    found = search(machine)
    assert "I keep bees" in found and "honcho_setup" in found
    state = machine.json("status")
    assert (state["backlog"], state["unclaimed"]) == (1, 0)
    machine.run("setup", "--user", "dana")
    machine.run("sync")
    assert view.messages(SESSION) == [("dana", "I keep bees")]


@pytest.mark.parametrize("earlier", [{}, {"HONCHO_API_KEY": None}, {"HONCHO_PEER_NAME": None}])
def test_turns_for_a_wrong_url_are_found_and_sent_on_request(machine, keyed, wrong_url, earlier):
    view = HonchoView(keyed.url, keyed.key())
    record(machine.use(view), "I keep bees", HONCHO_BASE_URL=wrong_url, **earlier)
    record(machine, "Their bees", HONCHO_BASE_URL=wrong_url, HONCHO_API_KEY="someone-elses")
    record(machine, "Hello")

    found = search(machine)
    assert "I keep bees" in found and CLAIM in found and "Their" not in found
    assert machine.json("sync", "--timeout", "0.3", code=1)["unclaimed"] == 2
    assert "bees" not in keyed.dump()

    assert machine.json("sync", "--include-unclaimed", "--timeout", "2", code=1)["unclaimed"] == 1
    machine.run("sync", "--timeout", "0.3", code=1)
    assert view.messages(SESSION) == [("dana", "Hello"), ("dana", "I keep bees")]
    assert CLAIM not in search(machine)


def test_turns_for_a_wrong_url_are_not_shown_to_another_key_workspace_or_user(machine, keyed, wrong_url):
    record(machine.use(HonchoView(keyed.url, keyed.key())), "I keep bees", HONCHO_BASE_URL=wrong_url)
    others = {
        "HONCHO_API_KEY": keyed.key(organisation="other"),
        "HONCHO_WORKSPACE": "w",
        "HONCHO_PEER_NAME": "lee",
    }
    for name, value in others.items():
        assert "I keep" not in search(machine, **{name: value})


@pytest.mark.parametrize("user", ["dana", None])
def test_turns_for_a_known_store_are_not_shown_to_a_newcomer_without_a_user(machine, keyed, double, user):
    view = HonchoView(keyed.url, keyed.key())
    view.add_fact("Likes tea")
    machine.use(view, user).run("status")
    record(machine, "I keep bees", HONCHO_API_KEY=None)
    other = {"HONCHO_API_KEY": keyed.key(organisation="other")}
    assert "I keep" not in search(machine, HONCHO_PEER_NAME=None, **other) + search(machine, **other)
    assert "I keep" not in search(machine, HONCHO_BASE_URL=double.url)
    assert "I keep bees" in search(machine)


def test_a_folders_own_server_that_is_down_is_not_a_wrong_url(machine, double, wrong_url):
    (work := machine.home / "work").mkdir()
    directories = {str(work): {"baseUrl": wrong_url}}
    machine.configure({"baseUrl": double.url, "peerName": "dana", "directories": directories})
    record(machine, "I keep bees", cwd=work)
    assert "I keep" not in machine.run("search", "bees").stdout
    assert "I keep bees" in machine.run("search", "bees", "--project", work).stdout


def test_claiming_leaves_a_folders_turns_for_its_own_workspace(machine, double):
    (shop := machine.home / "shop").mkdir()
    (shop / ".honcho-memory.json").write_text('{"workspace": "team"}')
    machine.configure({"baseUrl": double.url, "peerName": "dana"})
    record(machine, "I keep bees", cwd=shop)
    machine.run("trust", shop)
    # With the workspace's lookup delayed, its turns are still waiting when they could be claimed.
    double.inject(Fault.delay(0.3), "/workspaces/team/", times=None)
    machine.run("sync", "--include-unclaimed")
    assert HonchoView(double.url, workspace="cursor").ids("sessions") == []
    assert HonchoView(double.url, workspace="team").ids("sessions") != []
