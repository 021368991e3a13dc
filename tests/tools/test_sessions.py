"""Which session, agent and speaker a call is given."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.support.machine import eventually, session_of


@pytest.mark.parametrize(
    ("client", "agent"),
    [("codex-mcp-client", "codex"), ("gemini-cli-mcp-client", "gemini"), ("Gemini CLI MCP Client", "gemini")],
)
def test_a_host_that_names_its_mcp_client_is_the_agent_that_install_names(machine, client, agent):
    with machine.serve(name=client, cwd="/") as host:
        assert session_of(host.call("honcho_get_context")).startswith(f"{agent}-chat-")


def test_sessions_are_named_by_the_first_rule_that_applies(machine):
    machine.configure(timezone="Pacific/Kiritimati")
    with machine.serve(name="Claude Desktop", cwd="/") as host:

        def named(**where):
            before = datetime.now(ZoneInfo("Pacific/Kiritimati")).date()
            session = session_of(host.call("honcho_get_context", **where))
            after = datetime.now(ZoneInfo("Pacific/Kiritimati")).date()
            return session.replace(str(before), "DAY").replace(str(after), "DAY")

        assert named() == "claude-desktop-chat-DAY"
        assert named(agent="Research Bot") == "research-bot-chat-DAY"
        assert named(agent="miso", conversation_id="Ab_9") == "miso-conv-Ab_9"
        assert (
            named(agent="miso", routine="Morning brief", conversation_id="x")
            == "miso-routine-morning-brief-DAY"
        )
        assert named(group="Family", routine="r") == "group-family-DAY"
        assert named(group="Family", conversation_id="t1") == "group-family-t1"
        assert named(session="Any_Name-1", conversation_id="x", direct=True) == "Any_Name-1"
        assert "not one of the group" in host.error(
            "honcho_get_context", session="miso-conv-Ab_9", group="Family"
        )

        unusable = [{"group": name} for name in ("Café plans", "家計簿", "旅行記", "x" * 300, "x" * 301)]
        unusable += [{"direct": True, "agent": "ops.v2"}]
        unusable += [{"direct": True, "conversation_id": name} for name in ("a/b", "a?b")]
        sessions = [named(**where) for where in unusable]
        assert sessions == [named(**where) for where in unusable]
        assert len(set(sessions)) == len(unusable)
        assert all(re.fullmatch(r"[\w-]{1,100}", session, re.ASCII) for session in sessions)


def test_a_session_keeps_its_agent_and_kind_across_a_restart(machine, honcho):
    with machine.use(honcho).serve() as host:
        chat = session_of(host.call("honcho_get_context", agent="miso", conversation_id="c"))
        routine = session_of(host.call("honcho_get_context", agent="miso", routine="brief"))
        group = session_of(host.call("honcho_get_context", group="family"))
    with machine.serve() as host:
        host.call("honcho_record_turn", session=chat, reply="hello")
        receipt = host.call(
            "honcho_record_turn", session=routine, user_message="Write the brief", reply="Sunny."
        )
        assert "a routine's prompt is not the user's words" in receipt
        assert "`agent`" in host.error("honcho_record_turn", session=group, reply="hi")
        assert "`speaker`" in host.error("honcho_record_turn", session=group, agent="miso", user_message="hi")
        answered = host.call(
            "honcho_record_turn", session=routine, user_message="Thanks", reply="Sure", speaker="owner"
        )
    machine.run("sync")
    assert honcho.messages(chat) == [("miso", "hello")]
    assert honcho.messages(routine) == [("miso", "Sunny.")]
    assert session_of(answered).startswith("miso-chat-")
    assert honcho.messages(session_of(answered)) == [("dana", "Thanks"), ("miso", "Sure")]


def test_guests_keep_their_own_peer_and_bots_join_unobserved(machine, honcho):
    with machine.use(honcho).serve() as host:
        turn = {"user_message": "I can't eat shellfish", "reply": "Noted, you keep bees", "speaker": "Lee"}
        session = session_of(host.call("honcho_record_turn", group="dinner", agent="miso", **turn))
        eventually(lambda: honcho.messages(session))
    assert honcho.messages(session) == [
        ("guest-lee", "I can't eat shellfish"),
        ("miso", "Noted, you keep bees"),
    ]
    flags = {
        peer: honcho.request("GET", f"/sessions/{session}/peers/{peer}/config") for peer in ("miso", "dana")
    }
    assert flags["miso"] == {"observe_me": False, "observe_others": False}
    assert flags["dana"] == {"observe_me": None, "observe_others": False}


def test_nothing_from_elsewhere_reaches_a_group(either_mode):
    either_mode.run("pin", "add", "Call me Captain")
    with either_mode.serve() as host:
        private = host.call("honcho_record_turn", user_message="My diagnosis is zebrafever", reply="Sorry.")
        message = re.search(r"m_\w+", private)[0]
        fact = re.search(r"f_\w+", host.call("honcho_remember", content="Has zebrafever"))[0]
        host.call(
            "honcho_record_turn", group="other", agent="miso", speaker="owner", user_message="zebrafever"
        )
        either_mode.run("sync")
        turn = {"agent": "miso", "speaker": "Lee", "user_message": "What about the diagnosis?"}
        group = session_of(host.call("honcho_record_turn", group="family", **turn))

        calls = [
            ("honcho_get_context", {"query": "diagnosis"}),
            ("honcho_search", {"query": "diagnosis"}),
            ("honcho_chat", {"query": "diagnosis"}),
            ("honcho_list_conclusions", {}),
            ("honcho_list_conclusions", {"query": "has"}),
            ("honcho_get_representation", {}),
            ("honcho_pin", {"action": "list"}),
            ("honcho_forget", {"id": message}),
            ("honcho_forget", {"id": session_of(private)}),
            ("honcho_delete_conclusion", {"id": fact}),
            ("honcho_remember", {"content": "Has a cold", "speaker": "owner"}),
            ("honcho_remember", {"content": "Is well", "speaker": "owner", "replaces": fact}),
        ]
        for tool, arguments in calls:
            text = host.do("call_tool", tool, arguments | {"session": group}).content[0].text
            assert "zebrafever" not in text and "Captain" not in text, tool
            assert "Pass `session`" in host.error(tool, **arguments), tool
        assert "What about the diagnosis?" in host.call("honcho_search", query="diagnosis", session=group)
        assert "Has zebrafever" in host.call("honcho_search", query="zebrafever", session=session_of(private))

        either_mode.run("setup", "--open-group", "Family")
        assert "zebrafever" in host.call("honcho_get_context", query="diagnosis", session=group)


def test_an_agent_may_not_be_the_user(machine):
    with machine.serve(env={"HONCHO_PEER_NAME": "Dana"}) as host:
        assert "same name as the user" in host.error("honcho_record_turn", agent="Dana", reply="hi")


def test_a_renamed_bot_keeps_its_peer_on_another_machine(machine, honcho):
    with machine.use(honcho).serve() as host:
        host.call("honcho_setup", agent="Miso", display_name="Ramen")
        assert session_of(host.call("honcho_get_context", agent="Ramen")).startswith("miso-chat-")
    machine.run("sync")
    with machine.serve(env={"HONCHO_CONFIG_DIR": str(machine.home / "wiped")}) as host:
        for name in ("Ramen", "Miso"):
            assert session_of(host.call("honcho_get_context", agent=name)).startswith("miso-chat-")


def test_the_user_is_no_guest_in_a_direct_chat_and_no_default_agent(machine):
    with machine.serve(env={"HONCHO_PEER_NAME": "dana"}) as host:
        for speaker in ("Dana", "user"):
            assert "guest" not in host.call("honcho_record_turn", user_message=speaker, speaker=speaker)
        assert "only a group has guests" in host.error("honcho_record_turn", user_message="hi", speaker="Lee")
        assert "same name as the user" in host.error("honcho_set_config", key="aiPeer", value="Dana")
