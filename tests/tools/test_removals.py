"""Every result that stores text says what cleaning took out of it."""

import json

from mcp_types import ElicitResult

from tests.hosts.history_samples import claude_chat, write_lines
from tests.support.honcho import HonchoView

TEXT = "Use DB_PASSWORD=plum-4242 here <private>aside</private> and <private>the rest"
REMOVED = "1 private block, everything after 1 unclosed <private> tag"
SAID = f"Redacted 1 secret. Removed {REMOVED}."
ROWS = {"redacted": "1 secret", "removed": REMOVED}


def test_the_memory_and_skill_tools_say_so(machine):
    with machine.serve("serve", "--toolsets", "memory,skills") as host:
        said = host.call("honcho_record_turn", user_message=TEXT, reply="See data:image/png;base64,AAAA")
        assert f"redacted: 1 secret\nremoved: {REMOVED}, 1 data URL" in said
        assert SAID in host.call("honcho_remember", content=TEXT)
        assert SAID in host.call("honcho_pin", action="add", text=TEXT)
        assert SAID in host.call("skill_manage", action="create", name="db", description="x", content=TEXT)

        code = "let k: PKey<Private> = load(); why?"
        assert "removed" not in host.call("honcho_record_turn", user_message=code, reply="It is generic.")
        assert code in host.call("honcho_search", query="load")


def test_a_pin_that_is_approved_at_once_says_so(machine):
    async def agree(_context, _params):
        return ElicitResult(action="accept", content={"approve": True})

    with machine.serve(elicitation_callback=agree) as host:
        said = host.call("honcho_pin", action="add", text=TEXT)
    assert said.startswith("Pinned")
    assert said.endswith(SAID)


def test_the_api_tools_say_so(machine, double):
    with machine.use(HonchoView(double.url)).serve("serve", "--toolsets", "api") as host:
        messages = [{"peer_id": "dana", "content": TEXT}]
        assert SAID in host.call("add_messages_to_session", session_id="s1", messages=messages)
        assert SAID in host.call(
            "create_conclusions", peer_id="dana", target_peer_id="dana", conclusions=[TEXT]
        )
        for target in ({"peer_id": "dana"}, {"session_id": "s1"}, {}):
            assert SAID in host.call("set_metadata", metadata={"note": TEXT}, **target)
        assert SAID in host.call("set_metadata", metadata={"note": TEXT, "user_peer": "eve"})
        for tool, arguments in {
            "set_peer_card": {"peer_id": "dana", "peer_card": [TEXT]},
            "create_scope": {"scope_id": "work", "metadata": {"note": TEXT}},
            "create_workspace": {"workspace_id": "other", "metadata": {"note": TEXT}},
        }.items():
            assert json.loads(host.call(tool, **arguments)).items() >= ROWS.items()


def test_the_commands_say_so(machine, tmp_path):
    assert SAID in machine.run("remember", TEXT).stdout
    assert machine.json("remember", TEXT).items() >= ROWS.items()
    assert SAID in machine.run("pin", "add", TEXT).stdout
    path = write_lines(tmp_path / "chat.jsonl", claude_chat(TEXT, "<private>all of it</private>"))
    removed = REMOVED.replace("1 private block", "2 private blocks")
    assert f"Removed {removed}." in machine.run("import", path).stdout
    assert machine.json("import", path, "--yes").items() >= {"redactions": 1, "removed": removed}.items()
