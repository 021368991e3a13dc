"""Whose memory it is: mode, store, workspace and user."""

import json

import pytest

from tests.support.honcho import HonchoView
from tests.support.machine import eventually

SESSION = "miso-conv-c"
HERE = {"agent": "miso", "conversation_id": "c"}


def test_turns_wait_for_the_user_and_set_up_serves_the_next_bot(machine, double):
    machine.env["HONCHO_BASE_URL"] = f"{double.url}/v3/"
    home = HonchoView(double.url, workspace="home")
    with machine.serve() as host:
        assert "honcho_setup" in host.call("honcho_get_context", **HERE)
        assert "honcho_setup" in host.call("honcho_record_turn", user_message="I keep bees", **HERE)
        assert "Missing: `user_peer`" in host.call("honcho_setup")
        assert double.dump() == "{}"
        host.call("honcho_setup", user_peer="Dana", workspace="home")
        assert eventually(lambda: home.messages(SESSION)) == [("Dana", "I keep bees")]
    machine.run("sync")

    with machine.serve(env={"HONCHO_CONFIG_DIR": str(machine.home / "next-bot")}) as host:
        context = host.call("honcho_get_context", query="bees", agent="atlas")
        assert "Nothing is missing" in host.call("honcho_setup")
    assert "workspace: home" in context
    assert "Dana: I keep bees" in context


@pytest.mark.parametrize("chosen", ["dana", "dee"])
def test_two_names_for_the_user_are_not_guessed_between(machine, honcho, chosen):
    honcho.request("PUT", "", {"metadata": {"user_peer": "dana", "theirs": 1}})
    machine.use(honcho, user=None).configure({"peerName": "dee"})
    with machine.serve() as host:
        survey = host.call("honcho_setup")
        assert "Missing" in survey and "dana" in survey and "dee" in survey
        assert "approval" in host.call("honcho_setup", user_peer="mallory")
        assert f"now {chosen}" in host.call("honcho_setup", user_peer=chosen)
    assert honcho.request("PUT", "", {})["metadata"] == {"user_peer": "dana", "theirs": 1}


def test_set_up_changes_only_our_block(machine):
    machine.config.parent.mkdir()
    before = '{\r\n // mine\r\n "odd": [1,],\r\n "hosts": { "cursor": {"workspace": "w"} /* theirs */ }\r\n}'
    machine.config.write_bytes(before.encode())
    with machine.serve() as host:
        host.call("honcho_setup", user_peer="dana")
    after = machine.config.read_bytes().decode()
    assert after.startswith(before[: before.index(" /* theirs")])
    assert "/* theirs */" in after
    assert machine.json("config", "peerName")["peerName"]["value"] == "dana"


def test_a_self_hosted_url_in_an_old_spelling_is_used(machine, double):
    machine.configure({"endpoint": {"baseUrl": double.url}, "peerName": "dana"})
    with machine.serve() as host:
        host.call("honcho_record_turn", user_message="hello", **HERE)
        eventually(lambda: HonchoView(double.url, workspace="cursor").messages(SESSION))


def test_a_broken_file_is_named_and_nothing_is_sent(machine, double, view):
    machine.config.parent.mkdir()
    machine.config.write_text('{\n  "enabled": false\n  "peerName": "dana"\n}')
    with machine.serve() as host:
        assert len(host.tool_names()) == 16
        for tool, arguments in (
            ("honcho_record_turn", {"reply": "hi"}),
            ("honcho_setup", {"timezone": "UTC"}),
        ):
            error = host.error(tool, **arguments)
            assert str(machine.config) in error
            assert "line 3" in error
    assert double.requests == []


def test_a_backlog_keeps_its_workspace_and_another_sees_none_of_it(machine, double):
    machine.env |= {"HONCHO_BASE_URL": double.url, "HONCHO_PEER_NAME": "dana"}
    work, home = (HonchoView(double.url, workspace=name) for name in ("work", "home"))
    work.add_fact("Works on project Falcon")
    machine.configure(workspace="work")
    with machine.serve() as host:
        assert "Falcon" in host.call("honcho_get_context", **HERE)
        double.stop()
        host.call("honcho_record_turn", user_message="Falcon ships Friday", **HERE)
        machine.run("config", "workspace", "home")
        assert "Falcon" not in host.call("honcho_get_context", query="Falcon", **HERE)
        host.call("honcho_record_turn", user_message="Buy milk", **HERE)
    double.start()
    machine.run("sync")
    assert work.messages(SESSION) == [("dana", "Falcon ships Friday")]
    assert home.messages(SESSION) == [("dana", "Buy milk")]


def test_another_organisation_never_gets_the_backlog_and_a_rotated_key_does(machine, keyed):
    first = HonchoView(keyed.url, keyed.key(), "cursor")
    other = HonchoView(keyed.url, keyed.key(organisation="other"), "cursor")
    other.add_fact("Belongs elsewhere")
    with machine.use(first).serve() as host:
        host.call("honcho_record_turn", user_message="before", **HERE)
        eventually(lambda: first.messages(SESSION))
        keyed.revoke(first.key)
        host.call("honcho_record_turn", user_message="Falcon waits", **HERE)
        assert "I need to sign in to Honcho" in host.call("honcho_get_context", query="x", **HERE)

    assert "Falcon" in machine.run("recall").stdout
    assert "Falcon" not in machine.use(other).run("recall").stdout
    with machine.serve() as host:
        assert "Falcon" not in host.call("honcho_get_context", query="Falcon", **HERE)
        assert "Falcon" not in host.call("honcho_search", query="Falcon")
        host.call("honcho_record_turn", user_message="theirs", **HERE)
        eventually(lambda: other.messages(SESSION))
    assert machine.json("sync", "--timeout", "1", code=1)["backlog_elsewhere"] == 1

    first.key = keyed.key()
    machine.use(first).run("sync")
    assert first.messages(SESSION) == [("dana", "before"), ("dana", "Falcon waits")]
    assert other.messages(SESSION) == [("dana", "theirs")]


def test_a_host_without_the_key_is_not_signed_in_and_its_turns_arrive_later(machine, keyed):
    view = HonchoView(keyed.url, keyed.key())
    machine.use(view).run("remember", "Keeps bees")
    for number, missing in enumerate((["HONCHO_API_KEY"], ["HONCHO_API_KEY", "HONCHO_BASE_URL"])):
        with machine.serve(env=dict.fromkeys(missing)) as host:
            context = host.call("honcho_get_context", **HERE)
            assert "mode: honcho" in context
            assert "Not signed in" in context
            assert "queued" in host.call("honcho_record_turn", user_message=f"turn {number}", **HERE)
    machine.run("sync")
    assert view.messages(SESSION) == [("dana", "turn 0"), ("dana", "turn 1")]


def test_a_key_for_one_workspace_uses_it(machine, keyed):
    view = HonchoView(keyed.url, keyed.key("team"), "team")
    machine.use(view, user=None).env.pop("HONCHO_WORKSPACE")
    with machine.serve() as host:
        results = [host.call("honcho_setup"), host.call("honcho_setup", user_peer="dana")]
        results.append(host.call("honcho_record_turn", user_message="hello", **HERE))
        eventually(lambda: view.messages(SESSION))
        results += [host.call("honcho_get_context", query="hello"), host.call("honcho_status")]
    assert "workspace: team" in results[-1]
    assert "sign" not in "".join(results).lower()


def test_local_memory_stays_searchable_and_is_uploaded_only_on_request(machine, honcho):
    with machine.serve() as host:
        host.call("honcho_record_turn", user_message="I keep bees", reply="Nice", **HERE)
        host.call("honcho_remember", content="Bike is green")
    assert "Not signed in" in machine.run("sync", "--include-local", code=1).stderr

    assert machine.use(honcho).json("sync")["local_only"] == 3
    assert honcho.ids("sessions") == honcho.facts() == []
    assert machine.json("search", "bees")[0]["content"] == "I keep bees"
    for _ in range(2):
        assert machine.json("sync", "--include-local")["local_only"] == 0
    assert honcho.messages(SESSION) == [("dana", "I keep bees"), ("miso", "Nice")]
    assert honcho.facts() == ["Bike is green"]
    assert [hit["content"] for hit in machine.json("search", "bees")].count("I keep bees") == 1


def test_local_mode_by_choice_sends_nothing(machine, double, view):
    with machine.serve(env={"HONCHO_MCP_MODE": "local"}) as host:
        assert "mode: local" in host.call("honcho_record_turn", user_message="hello")
        host.call("honcho_get_context", query="hello")
    assert double.requests == []


def test_turns_under_a_key_that_was_never_confirmed_are_claimed_only_on_request(machine, keyed):
    view = HonchoView(keyed.url, keyed.key())
    keyed.stop()
    with machine.use(view).serve(env={"HONCHO_API_KEY": "someone-elses"}) as host:
        host.call("honcho_record_turn", user_message="hello", **HERE)
    keyed.start()
    assert machine.json("sync", "--timeout", "1", code=1)["unclaimed"] == 1
    assert "hello" not in json.dumps(keyed.dump())
    machine.run("sync", "--include-unclaimed")
    assert view.messages(SESSION) == [("dana", "hello")]
