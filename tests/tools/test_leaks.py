"""Text stays out of the places where it does not belong: names, other workspaces, waiting changes."""

import json

import pytest

from tests.support.git import git
from tests.support.honcho import HonchoView
from tests.support.honcho_double import HonchoDouble
from tests.support.machine import ids_in, session_of
from tests.text.secret_corpus import TOKENS

TOKEN = TOKENS["GitHub classic"]


@pytest.mark.parametrize(("secret", "trace"), [("DB_PASSWORD=plum-42", "plum"), (TOKEN, TOKEN[4:].lower())])
def test_a_secret_given_as_a_name_is_kept_nowhere(machine, double, view, secret, trace):
    places = [{name: secret} for name in ("agent", "conversation_id", "session", "routine")]
    places += [{"project": f"{machine.home / secret}"}, {"group": secret, "agent": "miso", "speaker": secret}]
    said = []
    with machine.serve() as host:
        said += [
            host.error("honcho_forget", id=secret),
            host.error("honcho_set_config", key=secret, value="1"),
        ]
        said.append(host.error("honcho_set_config", key="aiPeer", value=secret))
        for where in places:
            said.append(first := host.call("honcho_record_turn", user_message="hi", reply="hello", **where))
            said.append(again := host.call("honcho_record_turn", user_message="hi", reply="hello", **where))
            assert session_of(first) == session_of(again) and "already recorded" in again
            assert session_of(host.call("honcho_get_context", session=session_of(first))) == session_of(first)
    machine.run("sync")
    assert len(view.ids("sessions")) == len(places)
    everywhere = f"{said} {double.dump()} {double.requests} {machine.stored_bytes()}"
    assert trace not in everywhere.lower()


def test_a_name_of_ours_that_looks_like_a_secret_is_still_passed_back(machine):
    with machine.serve() as host:
        session = session_of(
            host.call("honcho_get_context", agent="SK", conversation_id="7f3a9c1e5b2d8f4a6c")
        )
        assert session_of(host.call("honcho_record_turn", session=session, reply="hello")) == session


def test_a_secret_in_a_commit_message_is_not_recalled(machine):
    git(machine, machine.home, "init")
    with machine.serve() as host:
        git(machine, machine.home, "commit", "--allow-empty", "-m", "Start")
        host.call("honcho_get_context", project=str(machine.home))
    with machine.serve() as host:
        git(machine, machine.home, "commit", "--allow-empty", "-m", f"{'Long ' * 13}{TOKEN}")
        assert "Long [redacted]" in host.call("honcho_get_context", project=str(machine.home))


@pytest.mark.parametrize("start", ["chat", "routine"])
def test_a_session_that_a_project_took_to_its_workspace_stays_there(machine, double, start):
    work = machine.home / "work"
    machine.configure(
        {"baseUrl": double.url, "peerName": "dana", "directories": {"~/work": {"workspace": "w"}}}
    )
    with machine.serve() as host:
        chat = session_of(host.call("honcho_get_context"))
        where = {"session": chat} if start == "chat" else {"routine": "digest", "speaker": "owner"}
        session = session_of(host.call("honcho_record_turn", user_message="one", project=str(work), **where))
        assert session == f"w/{chat}"
        assert session_of(host.call("honcho_record_turn", user_message="two", session=session)) == session
        assert session_of(host.call("honcho_record_turn", user_message="home", session=chat)) == chat
    machine.run("sync")
    assert HonchoView(double.url, workspace="w").messages(chat) == [("dana", "one"), ("dana", "two")]
    assert HonchoView(double.url, workspace="cursor").messages(chat) == [("dana", "home")]


def test_a_session_from_elsewhere_does_not_get_round_a_projects_patterns(machine):
    machine.configure({"directories": {"~/work": {"redactPatterns": ["Falcon"]}}})
    with machine.serve() as host:
        session = session_of(host.call("honcho_get_context", project=str(machine.home / "play")))
        host.call("honcho_record_turn", session=session, project=str(machine.home / "work"), reply="Falcon")
    assert "Falcon" not in machine.run("export").stdout


def test_turns_for_the_default_workspace_do_not_follow_a_projects(machine, double):
    machine.configure(
        {"baseUrl": double.url, "peerName": "dana", "directories": {"~/work": {"workspace": "w"}}}
    )
    double.stop()
    with machine.serve() as host:
        host.call("honcho_record_turn", user_message="Falcon ships", project=str(machine.home / "work"))
        host.call("honcho_record_turn", user_message="I have asthma", session="chat", direct=True)
    double.start()
    machine.run("sync")
    assert HonchoView(double.url, workspace="w").ids("sessions") == ["dana-work"]
    assert HonchoView(double.url, workspace="cursor").messages("chat") == [("dana", "I have asthma")]


def test_a_folder_with_only_a_key_of_its_own_delivers_to_that_organisation(machine):
    with HonchoDouble(auth=True) as keyed:
        home, work = keyed.key(), keyed.key(organisation="work")
        machine.configure(
            {"baseUrl": keyed.url, "apiKey": home, "peerName": "dana"},
            directories={"~/work": {"apiKey": work}},
        )
        with machine.serve() as host:
            host.call("honcho_record_turn", user_message="Falcon ships", project=str(machine.home / "work"))
            host.call("honcho_record_turn", user_message="I have asthma", session="chat", direct=True)
        machine.run("sync", "--timeout", "20")
        assert HonchoView(keyed.url, work, "cursor").ids("sessions") == ["dana-work"]
        assert HonchoView(keyed.url, home, "cursor").ids("sessions") == ["chat"]


def test_set_up_lists_nobody_while_the_call_may_be_a_groups(machine, view):
    view.add_messages("private", ("therapist", "hello"))
    with machine.serve() as host:
        chat = session_of(host.call("honcho_get_context"))
        club = session_of(host.call("honcho_get_context", group="club"))
        for tool in ("honcho_list_conclusions", "honcho_get_representation"):
            assert "only the group's own memory" in host.call(tool, session=club)
        assert "therapist" not in host.call("honcho_setup")
        assert "therapist" in host.call("honcho_setup", session=chat)


def test_a_change_that_waits_keeps_no_erased_text(machine):
    machine.run("pin", "add", "Call me Birdie")
    with machine.serve() as host:
        host.call("honcho_pin", action="clear")
        host.call("honcho_pin", action="add", text="Mind my asthma")
    machine.run("pin", "clear")
    assert b"Birdie" not in machine.stored_bytes()
    assert len(machine.json("approve")) == 1
    machine.run("forget", "--workspace", input="cursor\n")
    assert b"asthma" not in machine.stored_bytes()


def test_a_replaced_fact_leaves_the_files_and_the_call_can_be_repeated(machine):
    with machine.serve() as host:
        host.call("honcho_remember", content="Lives in Porto")
        [old] = ids_in(host.call("honcho_list_conclusions"))
        assert "Saved" in host.call("honcho_remember", content="Lives in Lyon", replaces=old)
        assert b"Porto" not in machine.stored_bytes()
        assert "Already known" in host.call("honcho_remember", content="Lives in Lyon", replaces=old)
        assert "names no fact" in host.error("honcho_remember", content="Lives in Oslo", replaces=old)


def test_forgetting_reaches_honcho_while_a_policy_waits_for_trust(machine, view):
    with machine.serve() as host:
        session = session_of(host.call("honcho_record_turn", user_message="hello", conversation_id="c"))
        host.call("honcho_remember", content="Keeps bees")
        host.call("honcho_remember", content="Lives in Porto")
        machine.run("sync")
        (machine.home / ".honcho-memory.json").write_text(json.dumps({"contextTokens": 500}))
        porto, bees = ids_in(host.call("honcho_list_conclusions"))
        host.call("honcho_delete_conclusion", id=bees)
        host.call("honcho_remember", content="Lives in Lyon", replaces=porto)
        host.call("honcho_forget", id=session, confirm=host.call("honcho_forget", id=session).split()[-1])
    machine.run("trust")
    machine.run("sync")
    assert (view.facts(), view.messages(session)) == (["Lives in Lyon"], [])


def test_forgetting_holds_across_a_lost_key(machine, view):
    def forget(host, session):
        host.call("honcho_forget", id=session, confirm=host.call("honcho_forget", id=session).split()[-1])

    with machine.serve() as host:
        for name in ("before", "during"):
            host.call("honcho_record_turn", user_message="Falcon ships", session=name)
        host.call("honcho_remember", content="Keeps bees")
        [fact] = ids_in(host.call("honcho_list_conclusions"))
        machine.run("sync")
        forget(host, "before")
    with machine.serve(env={"HONCHO_BASE_URL": None}) as host:
        assert "Not signed in" in host.error("honcho_delete_conclusion", id=fact)
        assert "Not signed in" in host.error("honcho_forget", id="during")
        for name in ("before", "during"):
            host.call("honcho_record_turn", user_message=f"later in {name}", session=name)
        forget(host, "during")
    machine.run("sync")
    assert "Falcon" not in machine.run("search", "Falcon").stdout
    assert b"Falcon" not in machine.stored_bytes()
    assert view.messages("before-r2") == [("dana", "later in before")]
    assert view.messages("before") == view.messages("during") == []


def test_a_lost_key_does_not_make_the_user_or_workspace_unset(machine, view):
    view.request("PUT", "", {"metadata": {"user_peer": "dana"}})
    del machine.env["HONCHO_PEER_NAME"]
    machine.run("remember", "Keeps bees")
    with machine.serve(env={"HONCHO_BASE_URL": None, "HONCHO_WORKSPACE": None}) as host:
        assert "approval" in host.call("honcho_setup", user_peer="mallory")
        assert "approval" in host.call("honcho_setup", workspace="elsewhere")
