"""Core facts, the facts that come with a turn, and a chat that is off the record."""

import json
import re

import pytest

from tests.hosts.history_samples import line, write_lines
from tests.support.machine import Machine, ids_in, session_of

GROUP = {"group": "Family", "agent": "miso"}


def known(host, **where):
    """Each fact's text, with its labels."""
    listed = host.call("honcho_list_conclusions", **where)
    return set(re.findall(r"(?m)^\[\w+\] [\d-]+ \S+ \S+: (.*)$", listed))


def first_id(text, kind="f"):
    return re.search(rf"\[({kind}_\w+)\]", text)[1]


def test_a_fact_becomes_core_stays_so_when_replaced_and_can_be_made_ordinary(either_mode):
    with either_mode.serve() as host:
        porto = first_id(host.call("honcho_remember", content="Lives in Porto"))
        assert f"[{porto}], now a core" in host.call("honcho_remember", content="lives in Porto.", core=True)
        host.call("honcho_remember", content="Lives in Porto")
        host.call("honcho_turn", message="Still in Porto", facts=["Lives in Porto"])
        either_mode.run("sync")
        assert known(host) == {"Lives in Porto (core)"}

        lyon = first_id(host.call("honcho_remember", content="Lives in Lyon", replaces=porto))
        assert known(host) == {"Lives in Lyon (core)"}
        host.call("honcho_remember", content="Lives in Nice", replaces=lyon, core=False)
        assert known(host) == {"Lives in Nice"}
    assert either_mode.json("remember", "--core", "Lives in Nice")["core"] is True
    assert "now an ordinary fact" in either_mode.run("remember", "--no-core", "Lives in Nice").stdout
    assert "core" not in either_mode.json("search", "--facts", "Nice")[0]


def test_no_guest_and_no_confined_group_makes_a_core_fact(machine):
    with machine.serve() as host:
        said = host.call("honcho_remember", content="Owes Lee", core=True, speaker="owner", **GROUP)
        assert "not core" in said and "in private" in said
        host.call("honcho_turn", message="I do", core_facts=["Owes Lee", "Is rich"], speaker="owner", **GROUP)
        machine.run("setup", "--open-group", "Family")
        said = host.call("honcho_turn", message="Hi", core_facts=["Is vegan"], speaker="Lee", **GROUP)
        assert "only facts about the owner" in said
        assert "left out" in host.call("honcho_turn", core_facts=["Is a spy"], **GROUP)
        host.call("honcho_turn", message="I moved", core_facts=["Lives in Oslo"], speaker="owner", **GROUP)
        assert known(host, direct=True) == {"Owes Lee", "Is rich", "Is vegan", "Lives in Oslo (core)"}


@pytest.mark.parametrize("filler", ["is vital to be told ", "重要な事実"])
def test_core_facts_stop_where_they_would_leave_less_than_a_third_of_a_context(machine, filler):
    machine.configure(contextTokens=400)
    machine.run("pin", "add", "Answer in metric units, and " + "be brief " * 20)
    texts = [f"Thing {number} {filler * 10}".strip() for number in range(6)]
    with machine.serve() as host:
        results = [host.call("honcho_remember", content=text, core=True) for text in texts]
        assert ["does not fit" in result for result in results] == [False] * 3 + [True] * 3
        assert known(host) == {f"{text} (core)" for text in texts[:3]} | set(texts[3:])
        assert "does not fit" in host.call("honcho_turn", message="Also", core_facts=[texts[3]])
        assert "does not fit" in host.call("honcho_pin", action="add", text="Be very kind. " * 25)

        host.call("honcho_remember", content=texts[0], core=False)
        assert "now a core fact" in host.call("honcho_remember", content=texts[3], core=True)


def test_a_turn_keeps_its_message_whatever_is_wrong_with_its_facts(machine):
    odd = [
        None,
        7,
        "",
        "none",
        {"text": "Keeps bees"},
        ["Has a dog"],
        "<private>x</private>",
        "word " * 2_000,
    ]
    with machine.serve() as host:
        said = host.call("honcho_turn", message="The zither is tuned", facts=odd, core_facts={"name": "Dana"})
        assert said.count("left out") == 2 and "Nothing was saved" not in said
        assert known(host) == {"Keeps bees", "Has a dog", "name: Dana (core)"}
        many = [f"Owns stamp {number}" for number in range(25)]
        said = host.call("honcho_turn", message="The zither is sold", facts=many, core_facts="Is deaf")
        assert "the last 6 were left out" in said
        assert {"Is deaf (core)", "Owns stamp 18"} <= known(host) and "Owns stamp 19" not in known(host)
        assert len(ids_in(host.call("honcho_search", query="zither"))) == 2


def test_a_turn_lists_what_its_facts_may_outdate_and_one_call_replaces_it(machine, model):
    with machine.serve() as host:
        old = first_id(host.call("honcho_remember", content="Dana lives in Porto", core=True))
        host.call("honcho_remember", content="Dana keeps bees")
        new = ["Dana has moved to Lyon", "Dana lives in Lyon"]
        chat = session_of(said := host.call("honcho_turn", message="We moved", facts=new))
        assert ids_in(said.partition("may outdate")[2].partition("</")[0]) == [old]
        host.call("honcho_remember", content=new[1], replaces=old, session=chat)
        assert known(host) == {"Dana keeps bees", new[0], f"{new[1]} (core)"}


def test_a_retry_does_not_bring_back_a_fact_that_was_deleted(machine):
    turn = {"message": "I keep bees", "facts": ["Keeps bees"], "message_id": "1", "conversation_id": "c"}
    with machine.serve() as host:
        host.call("honcho_delete_conclusion", id=first_id(host.call("honcho_turn", **turn)))
        host.call("honcho_turn", **turn)
        assert known(host) == set()


@pytest.mark.parametrize(("forgotten", "goes"), [("hives", True), ("honey", False)])
def test_a_repeated_fact_goes_only_with_its_first_message_and_the_preview_shows_it(machine, forgotten, goes):
    with machine.serve() as host:
        for message in ("I have two hives", "I sell honey"):
            host.call("honcho_turn", message=message, facts=["Keeps bees"])
        message = first_id(host.call("honcho_search", query=forgotten), "m")
        preview = host.call("honcho_forget", id=message)
        assert ("Keeps bees" in preview) == goes
        host.call("honcho_forget", id=message, confirm=re.search(r"ok-\w+", preview)[0])
        assert known(host) == (set() if goes else {"Keeps bees"})


def test_an_export_keeps_what_a_fact_is_and_whose_it_is(machine, tmp_path):
    shop, blog = tmp_path / "shop", tmp_path / "blog"
    with machine.serve() as host:
        facts = {"core_facts": ["Is called Dana"], "facts": ["Uses Rails", "Keeps bees"]}
        host.call("honcho_turn", message="Some news", project=str(shop), **facts)
        host.call("honcho_remember", content="Uses Rails", project=str(blog))
        host.call("honcho_turn", message="Bees again", facts=["Keeps bees"])
        before = known(host)
    assert {"Is called Dana (core, project shop)", "Keeps bees"} < before
    machine.run("export", "-o", backup := tmp_path / "backup.jsonl")
    message, name, *_ = map(json.loads, backup.read_text().splitlines())
    assert (name["core"], name["reply_to"], name["chat"]) == (True, message["id"], message["chat"])

    other = Machine(tmp_path / "other")
    assert "core facts" not in other.run("import", backup, "--yes").stdout
    assert other.run("export").stdout == backup.read_text()


def test_an_import_labels_older_facts_and_says_what_core_facts_need(machine, tmp_path):
    history = write_lines(tmp_path / "a.jsonl", [line("I am Dana, a nurse")])
    assert "Build my core facts" in machine.run("import", history, "--yes").stdout
    fact = {"kind": "fact", "core": True}
    facts = [
        {"kind": "fact", "content": "Uses Rails", "session": "dana-shop", "project": "/srv/shop/"},
        fact | {"content": "Is vegan", "role": "guest", "peer": "guest-lee"},
        fact | {"content": "Long " * 800 + "story"},
    ]
    assert "Raise contextTokens" in machine.run("import", write_lines(history, facts), "--yes").stdout
    with machine.serve() as host:
        assert {"Uses Rails (project shop)", "Is vegan"} < known(host)


@pytest.mark.parametrize("says_which", [True, False])
def test_no_tool_keeps_anything_from_a_chat_that_is_off_the_record(machine, honcho, says_which):
    writes = [
        ("honcho_remember", {"content": "Has zebrafever", "core": True}),
        ("honcho_pin", {"action": "add", "text": "Mind my zebrafever"}),
        ("honcho_set_config", {"key": "redactPatterns", "value": "zebrafever"}),
        ("honcho_setup", {"display_name": "zebrafever", "agent": "test-host"}),
        ("skill_manage", {"action": "create", "name": "a", "description": "zebrafever", "content": "Rest"}),
        (
            "add_messages_to_session",
            {"session_id": "s", "messages": [{"peer_id": "p", "content": "zebrafever"}]},
        ),
        ("set_metadata", {"metadata": {"user_peer": "zebrafever"}}),
    ]
    with machine.use(honcho).serve("--toolsets", "memory,api,skills") as host:
        other = session_of(host.call("honcho_turn", message="Hello"))
        chat = session_of(host.call("honcho_turn", message="Off the record", off_record=True))
        where = {"session": chat} if says_which else {}
        for tool, arguments in writes:
            assert "off the record" in host.error(tool, **arguments, **where)
        host.call("honcho_pin", action="list", **where)
        host.call("skill_manage", action="view", **where)
        host.call("honcho_set_config", key="saveToolUse", value="false", **where)
        assert "waits" in host.call("honcho_pin", action="add", text="Be brief", session=other)
    assert b"zebrafever" not in machine.stored_bytes()
    assert not list(machine.home.rglob("SKILL.md"))


@pytest.mark.parametrize("tokens", [100, 200, 1_200])
def test_every_fact_that_was_made_core_is_given_whole_even_in_another_project(machine, tokens):
    machine.configure(contextTokens=tokens)
    shop, blog = (
        str(machine.home / name) for name in ("a-shop-with-quite-a-long-name-for-its-folder", "blog")
    )
    texts = [
        "A long story: " + "and so on, " * 60 + "the end",
        *(f"Has pet {number}" for number in range(45)),
    ]
    with machine.serve() as host:
        for start in range(0, len(texts), 20):
            host.call(
                "honcho_turn", message=f"Part {start}", core_facts=texts[start : start + 20], project=shop
            )
        exported = map(json.loads, machine.run("export").stdout.splitlines())
        core = [each["content"] for each in exported if each.get("core")]
        context = host.call("honcho_turn", message="Hello", project=blog)
    assert len(core) < len(texts) and (core or tokens == 100)
    assert [text for text in core if f"] {text} (" not in context] == []
