"""The `api` toolset is no way round cleaning, forgetting, a group's confinement or the approvals."""

import json

import mcp_types as types
import pytest

from tests.support.api import SELF, SERVE, add, api_tools, data, forget, least_arguments, texts
from tests.support.honcho import HonchoView
from tests.support.honcho_double import Fault
from tests.support.machine import eventually, ids_in, session_of


@pytest.fixture
def slow_purge(double):
    """A Honcho that keeps a deleted session readable."""
    double.purge_seconds = 600
    return HonchoView(double.url)


@pytest.mark.parametrize("user", ["dana", None])
def test_secrets_reach_neither_honcho_nor_the_journal(machine, double, user):
    secret = "my DB_PASSWORD=plum-4242 is set"
    with machine.use(HonchoView(double.url), user).serve(*SERVE) as host:
        message = {"peer_id": "dana", "content": secret, "metadata": {"api_key": "plum-4242"}}
        private = {"peer_id": "dana", "content": "<private>plum-4242</private>"}
        said = host.call("add_messages_to_session", session_id="s1", messages=[message, private])
        assert "successfully; left out 1 message" in said
        assert "Redacted 2 secrets" in said
        host.call("create_conclusions", **SELF, conclusions=[secret])
        host.call("set_peer_card", peer_id="dana", peer_card=[secret])
        host.call("set_metadata", peer_id="dana", metadata={"note": [secret]})
        host.call("create_scope", scope_id="work", metadata={"password": "plum-4242"})
        host.call("search", query=secret, message_filters={"metadata": {"note": secret}})
        host.call("chat", peer_id="dana", query=secret)
        host.call("get_peer_context", peer_id="dana", search_query=secret)
    assert "DB_PASSWORD=[redacted] is set" in double.dump()
    assert "plum-4242" not in repr(double.requests)
    assert b"plum-4242" not in machine.stored_bytes()


def test_messages_wait_out_an_outage_and_show_once(machine, double):
    honcho, long = HonchoView(double.url), "word " * 6_000
    with machine.use(honcho).serve(*SERVE) as host:
        double.stop()
        assert "queued" in add(host, "s1", "first", long)
        double.start()
        stored = eventually(lambda: honcho.listed("/sessions/s1/messages"))
        # What a write that Honcho commits late leaves behind.
        again = {key: stored[0][key] for key in ("peer_id", "content", "metadata")}
        honcho.request("POST", "/sessions/s1/messages", {"messages": [again]})
        page = host.call("get_session_messages", session_id="s1")
        double.inject(Fault.status(422), "POST .*/messages$", times=None)
        refused = [{"peer_id": "dana", "content": "refused"}]
        assert "set aside" in host.error("add_messages_to_session", session_id="s1", messages=refused)
    first, *parts = texts(json.loads(page)["messages"])
    assert (first, "".join(parts), json.loads(page)["total"]) == ("first", long, 3)
    assert "honcho_mcp_key" in stored[0]["metadata"]
    assert "honcho_mcp_key" not in page


def test_a_forgotten_message_is_hidden_from_every_read_and_from_a_clone(machine, double):
    honcho = HonchoView(double.url)
    with machine.use(honcho).serve(*SERVE) as host:
        add(host, "s1", "I keep bees", "the gate opens with walnut")
        hidden = honcho.listed("/sessions/s1/messages")[1]["id"]
        double.set_summary(honcho.workspace, "s1", "They spoke of walnut.")
        summary = data(host, "get_session_context", session_id="s1")["summary"]
        assert summary.keys() == {"content", "messageId", "summaryType", "createdAt", "tokenCount"}
        forget(host, ids_in(host.call("honcho_search", query="walnut"))[0])

        for tool in ("get_session_messages", "get_session_context", "inspect_session"):
            assert "walnut" not in host.call(tool, session_id="s1")
        assert texts(data(host, "search", query="walnut bees")["messages"]) == ["I keep bees"]
        assert "no message" in host.error("get_session_message", session_id="s1", message_id=hidden)
        copy = data(host, "clone_session", session_id="s1")["session_id"]
        host.call("delete_session", session_id="s1")
        assert texts(data(host, "get_session_messages", session_id=copy)["messages"]) == ["I keep bees"]
    assert honcho.messages(copy) == [("dana", "I keep bees")]


@pytest.mark.parametrize("user", ["dana", None])
def test_a_deleted_session_is_hidden_while_honcho_purges_it(machine, slow_purge, user):
    machine.timings["forget_wait"] = 0.5
    with machine.use(slow_purge, user).serve(*SERVE) as host:
        add(host, "s1", "the gate opens with walnut")
        fact = slow_purge.add_fact("Uses walnut for the gate", session="s1")
        slow_purge.add_fact("Keeps bees")
        assert "no such session" in host.error("delete_session", session_id="absent")
        assert "deleted successfully" in host.call("delete_session", session_id="s1")
        assert b"walnut" not in machine.stored_bytes()
        assert (slow_purge.ids("sessions"), len(slow_purge.messages("s1"))) == ([], 1)

        for tool, arguments in (
            ("search", {"query": "walnut bees", "peer_id": "dana"}),
            ("list_conclusions", SELF),
            ("get_representation", SELF),
            ("get_peer_context", SELF),
            ("get_session_context", {"session_id": "s1", "peer_target": "dana"}),
        ):
            found = host.call(tool, **arguments)
            assert "Keeps bees" in found
            assert "walnut" not in found
        assert data(host, "get_conclusions", conclusion_ids=[fact])["missing"] == [fact]
        assert "still purging" in host.error("chat", peer_id="dana", query="The gate?")

        add(host, "s1", "a new start")
        assert "s1-r2" in host.error("delete_session", session_id="s1")
        assert texts(data(host, "get_session_messages", session_id="s1")["messages"]) == ["a new start"]
    assert slow_purge.messages("s1-r2") == [("dana", "a new start")]


def test_without_a_named_user_chat_returns_once_the_purge_is_over(machine, double):
    with machine.use(HonchoView(double.url), user=None).serve(*SERVE) as host:
        add(host, "s1", "hello")
        host.call("delete_session", session_id="s1")
        eventually(lambda: not host.do("call_tool", "chat", {"peer_id": "dana", "query": "Who?"}).is_error)


@pytest.mark.parametrize("user", ["dana", None])
def test_a_conclusion_is_deleted_only_for_its_pair_and_can_be_saved_again(machine, honcho, user):
    fact = honcho.add_fact("Lives in Porto")
    with machine.use(honcho, user).serve(*SERVE) as host:
        other = {"peer_id": "bot", "target_peer_id": "dana"}
        assert "Nothing deleted" in host.error("delete_conclusion", **other, conclusion_id=fact)
        assert host.call("delete_conclusion", **SELF, conclusion_id=fact) == "Conclusion deleted successfully"
        assert honcho.facts() == []
        assert "Nothing deleted" in host.error("delete_conclusion", **SELF, conclusion_id=fact)

        host.call("create_conclusions", **SELF, conclusions=["Lives in Porto"])
        (again,) = data(host, "list_conclusions", **SELF)["conclusions"]
        host.call("delete_conclusion", **SELF, conclusion_id=again["id"])
    assert honcho.facts() == []
    assert b"Porto" not in machine.stored_bytes()


def test_a_deleted_fact_is_hidden_while_its_deletion_waits(machine, double):
    machine.timings["api_fact_wait"] = 0.3
    honcho = HonchoView(double.url)
    honcho.add_fact("Keeps bees")
    honcho.add_fact("Keeps bees")
    honcho.request("PUT", "/peers/dana/card", {"peer_card": ["Lives in Porto", "Keeps bees"]})
    with machine.use(honcho).serve(*SERVE) as host:
        host.call("honcho_remember", content="Lives in Porto")
        eventually(lambda: "Lives in Porto" in honcho.facts())
        fact, _ = data(host, "list_conclusions", **SELF)["conclusions"]
        double.inject(Fault.status(500), "DELETE", times=None)
        assert "queued" in host.call("delete_conclusion", **SELF, conclusion_id=fact["id"])
        for tool in ("list_conclusions", "get_representation", "get_peer_context", "get_peer_card"):
            found = host.call(tool, **SELF)
            assert "Keeps bees" in found
            assert "Porto" not in found
        assert "Porto" not in host.call("honcho_list_conclusions")
        double.clear_faults()
        eventually(lambda: "Lives in Porto" not in honcho.facts())


def test_a_group_reads_and_writes_only_its_own_sessions(machine, honcho):
    honcho.add_messages("nobody", ("dana", "my private diagnosis"))
    honcho.add_fact("Has a private diagnosis")
    with machine.use(honcho).serve(*SERVE) as host:
        turn = {"user_message": "dinner at 7?", "speaker": "Lee", "agent": "miso", "group": "Family"}
        group = session_of(host.call("honcho_record_turn", **turn))
        for tool in api_tools(host):
            assert "Pass `session`" in host.error(tool.name, **least_arguments(tool))
            assert "Only this group" in host.error(tool.name, **least_arguments(tool), session=group)

        own = {"session": group, "session_id": group}
        eventually(lambda: honcho.messages(group))
        assert texts(data(host, "get_session_messages", **own)["messages"]) == ["dinner at 7?"]
        wider = {"OR": [{"session_id": "nobody"}, {"session_id": group}]}
        for filters in (wider, {"session_id": "nobody"}):
            assert "diagnosis" not in host.call("search", query="diagnosis", message_filters=filters, **own)
            assert "diagnosis" not in host.call("get_session_messages", filters=filters, **own)
        assert "Only this group" in host.error("get_session_context", peer_target="dana", **own)
        assert "Only this group" in host.error("search", query="diagnosis", peer_id="dana", **own)
        assert "Only this group" in host.error("get_session_messages", workspace_id="other", **own)

        private = session_of(host.call("honcho_get_context", conversation_id="c1", direct=True))
        assert "diagnosis" in host.call("search", query="diagnosis", session=private)


def test_the_privacy_switches_hold(machine, honcho):
    honcho.add_messages("s1", ("dana", "hello"))
    machine.configure(saveMessages=False)
    with machine.use(honcho).serve(*SERVE) as host:
        assert "saveMessages is off" in add(host, "s1", "not kept")
        assert "saveMessages is off" in host.error("clone_session", session_id="s1")
        host.call("create_conclusions", **SELF, conclusions=["Keeps bees"])
        machine.configure(enabled=False)
        for tool in api_tools(host):
            assert "turned off" in host.error(tool.name, **least_arguments(tool))
    assert (honcho.messages("s1"), honcho.facts()) == ([("dana", "hello")], ["Keeps bees"])
    assert b"not kept" not in machine.stored_bytes()


def test_the_user_and_default_workspace_are_filled_in_freely_and_changed_only_with_approval(machine, double):
    honcho = HonchoView(double.url, workspace="cursor")
    machine.use(honcho, user=None).env.pop("HONCHO_WORKSPACE")
    answers = [False, True]

    async def person(_context, question):
        assert 'user_peer to "lee"' in question.message
        return types.ElicitResult(action="accept", content={"approve": answers.pop(0)})

    with machine.serve(*SERVE, elicitation_callback=person) as host:
        host.call("set_metadata", metadata={"user_peer": "dana"})
        assert "user: dana" in host.call("honcho_setup")
        host.call("set_metadata", metadata={"note": 1})
        assert "declined" in host.call("set_metadata", metadata={"user_peer": "lee"})
        assert data(host, "get_metadata") == {"user_peer": "dana", "note": 1}
        assert "successfully" in host.call("set_metadata", metadata={"user_peer": "lee"})
        assert "user: lee" in host.call("honcho_setup")

    with machine.serve(*SERVE) as host:
        for metadata in ({"default_workspace": "elsewhere"}, {"user_peer": None}):
            assert "waits for the person" in host.call("set_metadata", metadata=metadata)
        asked = {"workspace_id": "new", "metadata": {"default_workspace": "elsewhere"}}
        assert "waits for the person" in host.call("create_workspace", **asked)
        assert data(host, "get_metadata") == {"user_peer": "lee"}
    assert "elsewhere" not in double.dump()


def test_another_workspace_is_kept_apart_from_the_usual_one(machine, honcho):
    other = HonchoView(honcho.url, honcho.key)
    with machine.use(honcho).serve(*SERVE) as host:
        add(host, "s1", "bees at home")
        assert "successfully" in add(host, "s1", "bees at work", workspace_id=other.workspace)
        assert other.messages("s1") == [("dana", "bees at work")]
        assert "at work" not in host.call("honcho_search", query="bees")
        host.call("delete_session", session_id="s1", workspace_id=other.workspace)
        assert data(host, "search", query="bees", workspace_id=other.workspace)["messages"] == []
        assert texts(data(host, "search", query="bees")["messages"]) == ["bees at home"]
    assert honcho.messages("s1") == [("dana", "bees at home")]
    assert b"at work" not in machine.stored_bytes()


def test_turns_that_wait_for_a_user_do_not_go_to_a_workspace_that_a_tool_names(machine, double):
    other = HonchoView(double.url)
    other.request("PUT", "", {"metadata": {"user_peer": "lee"}})
    machine.use(HonchoView(double.url), user=None).env.pop("HONCHO_WORKSPACE")
    with machine.serve(*SERVE) as host:
        host.call("honcho_record_turn", user_message="meant for the default workspace")
        assert "successfully" in add(host, "s1", "hello", workspace_id=other.workspace)
    assert other.ids("sessions") == ["s1"]


def test_a_scoped_key_works_in_its_workspace_and_is_told_apart_from_a_bad_one(machine, double):
    double.auth = True
    honcho = HonchoView(double.url, double.key("mine"), "mine")
    with machine.use(honcho).serve(*SERVE) as host:
        assert (data(host, "get_metadata"), double.dump()) == ({}, "{}")
        host.call("set_metadata", metadata={"a": 1})
        assert data(host, "get_metadata") == {"a": 1}
        assert "successfully" in add(host, "s1", "hello")
        assert "admin" in host.error("list_workspaces")
        assert "may not use" in host.error("list_peers", workspace_id="theirs")


def test_a_removed_agent_comes_back_unobserved(machine, honcho):
    with machine.use(honcho).serve(*SERVE) as host:
        session = session_of(host.call("honcho_record_turn", reply="one", agent="miso"))
        eventually(lambda: honcho.messages(session))
        host.call("remove_peers_from_session", session_id=session, peer_ids=["miso"])
        host.call("honcho_record_turn", reply="two", session=session)
        eventually(lambda: len(honcho.messages(session)) == 2)
    assert honcho.request("GET", f"/sessions/{session}/peers/miso/config")["observe_me"] is False
