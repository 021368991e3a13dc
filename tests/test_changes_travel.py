"""What is changed on one machine reaches the others on its workspace, a new one included."""

import json
import time

import pytest

from honcho_mcp.sync.writers import timestamp
from honcho_mcp.text.ids import CHANGE_LOG
from tests.support import api
from tests.support.chats import Chat, id_of
from tests.support.honcho_double import Fault
from tests.support.machine import SHORT_TIMINGS, Machine, eventually, session_of, without_mark

MARK = "honcho_mcp_forgotten"


@pytest.fixture
def make(machine, tmp_path):
    def make(name, honcho, user="dana"):
        made = Machine(tmp_path / name, SHORT_TIMINGS)
        made.env |= {key: value for key, value in machine.env.items() if key == "SSL_CERT_DIR"}
        return made.use(honcho, user)

    return make


@pytest.fixture
def a(make, honcho):
    return make("a", honcho)


@pytest.fixture
def b(make, honcho):
    return make("b", honcho)


def sync(*machines):
    for each in machines:
        each.run("sync")


def kept(machine, kind):
    """By text."""
    lines = map(json.loads, machine.run("export").stdout.splitlines())
    return {line["content"]: line for line in lines if line["kind"] == kind}


def record(machine, said, reply="Noted.", **where):
    with machine.serve(name="miso") as host:
        return session_of(host.call("honcho_record_turn", user_message=said, reply=reply, **where))


def log(honcho):
    return [item["metadata"] for item in honcho.listed(f"/sessions/{CHANGE_LOG}/messages")]


def forge(honcho, *records):
    messages = [
        {"peer_id": CHANGE_LOG, "content": "", "metadata": {"user": "dana"} | each} for each in records
    ]
    honcho.request("POST", f"/sessions/{CHANGE_LOG}/messages", {"messages": messages})


def unmarked(honcho):
    """The text of every message that our readers would take from Honcho."""
    found = [item for name in honcho.ids("sessions") for item in honcho.listed(f"/sessions/{name}/messages")]
    return [item["content"] for item in found if not item["metadata"].get(MARK)]


def test_a_forgotten_message_is_gone_from_every_machine(a, b, make, honcho):
    with a.serve(name="miso") as host:
        Chat(host).say("I have zebrafever", "Poor you", facts=["Has zebrafever"]).say("I keep bees")
    sync(a, b)
    message = kept(b, "message")["I have zebrafever"]
    assert kept(b, "fact")["Has zebrafever"]["reply_to"] == message["id"]
    a.run("forget", message["id"], "--yes")
    sync(a)

    new = make("new", honcho)
    assert "zebrafever" not in new.run("search", "zebrafever").stdout
    sync(b, new)
    for each in (a, b, new):
        assert (list(kept(each, "message")), kept(each, "fact")) == (["I keep bees"], {})
        assert b"zebrafever" not in each.stored_bytes()
    assert "zebrafever" not in json.dumps([log(honcho), honcho.facts(), unmarked(honcho)])


def test_a_first_turn_that_hears_of_an_erasure_does_not_recall_it(make, view, double):
    a, b = make("a", view), make("b", view)
    session = record(a, "I have zebrafever", conversation_id="c")
    sync(a, b)
    double.purge_seconds = 600
    a.run("forget", session, "--yes")
    # So that Honcho's matches are in before the log's news.
    double.inject(Fault.delay(0.5), f"{CHANGE_LOG}/messages/list", times=None)
    with b.serve(name="miso") as host:
        assert "I have zebrafever" not in host.call("honcho_turn", message="Do I have zebrafever?")
    assert "I have zebrafever" not in b.run("recall").stdout


def test_another_tools_message_is_marked_and_keeps_its_metadata(a, make, honcho):
    said = [
        {"peer_id": "dana", "content": text, "metadata": {"by": "other"}} for text in ("zebrafever", "bees")
    ]
    [first, _] = honcho.request("POST", "/sessions/theirs/messages", {"messages": said})
    sync(a)
    a.run("forget", first["id"], "--yes")
    sync(a)
    listed = honcho.listed("/sessions/theirs/messages")
    assert [item["metadata"] for item in listed] == [{"by": "other", MARK: True}, {"by": "other"}]
    with make("new", honcho).serve(*api.SERVE) as host:
        assert api.texts(api.data(host, "get_session_messages", session_id="theirs")["messages"]) == ["bees"]
        assert "zebrafever" not in api.texts(api.data(host, "search", query="zebrafever")["messages"])
        assert CHANGE_LOG not in host.call("inspect_workspace") + host.call("honcho_setup")
        assert "reserved" in host.error("delete_session", session_id=CHANGE_LOG)


def test_the_api_gives_no_summary_of_a_session_with_a_mark(machine, view, double):
    [message] = view.add_messages("theirs", ("dana", "I have zebrafever"))
    double.set_summary(view.workspace, "theirs", "Dana has zebrafever")
    double.inject(Fault.status(503), "/dana/sessions", times=None)
    with machine.serve(*api.SERVE) as host:
        assert "Dana has" in host.call("get_session_context", session_id="theirs")
        view.request("PUT", f"/sessions/theirs/messages/{message['id']}", {"metadata": {MARK: True}})
        for tool in ("get_session_context", "inspect_session"):
            assert "zebrafever" not in host.call(tool, session_id="theirs")


def test_every_part_of_a_long_message_is_marked(a, honcho):
    session = record(a, "zebrafever " * 6_000, conversation_id="c")
    sync(a)
    honcho.add_messages(session, ("dana", "bees"))
    a.run("forget", next(iter(kept(a, "message").values()))["id"], "--yes")
    sync(a)
    assert unmarked(honcho) == ["bees"]
    assert all(
        "honcho_mcp_key" in it["metadata"] for it in honcho.listed(f"/sessions/{session}/messages")[:-1]
    )


def test_a_message_that_lands_after_it_was_forgotten_is_marked(machine, view, double):
    view.add_messages("miso-conv-c", ("dana", "bees"))
    double.inject(Fault.late_commit(after=3), "POST .*miso-conv-c/messages$")
    with machine.serve(name="miso", env={"HONCHO_MCP_SETTLE_SECONDS": "6"}) as host:
        host.call("honcho_record_turn", user_message="zebrafever", conversation_id="c")
        eventually(lambda: sum(it.path.endswith("conv-c/messages") for it in double.requests) == 2)
        api.forget(host, id_of(host, "zebrafever"))
        eventually(lambda: len(view.messages("miso-conv-c")) == 2 and unmarked(view) == ["bees"])


def test_a_fact_is_replaced_and_a_session_forgotten_from_another_machine(a, b, honcho):
    old = a.json("remember", "Lives in Porto", "--core")
    session = record(a, "I keep bees", conversation_id="c")
    a.run("remember", "Keeps bees", "--session", session)
    sync(a, b)
    assert {it["content"]: it["session_id"] for it in honcho.listed("/conclusions")}["Keeps bees"] == session
    b.run("remember", "Lives in Graz", "--replaces", old["id"])
    b.run("forget", session, "--yes")
    sync(b, a)
    assert {text: fact.get("core") for text, fact in kept(a, "fact").items()} == {"Lives in Graz": True}
    assert (kept(a, "message"), honcho.facts()) == ({}, ["Lives in Graz"])
    assert b"Porto" not in a.stored_bytes() and b"bees" not in a.stored_bytes()


def test_a_deleted_fact_does_not_come_back_as_a_line_of_the_card(a, b, honcho):
    fact = a.json("remember", "Has zebrafever")
    sync(a)
    honcho.request("PUT", "/peers/dana/card", {"peer_card": ["Name: Dana", "Has zebrafever."]})
    a.run("forget", fact["id"], "--yes")
    sync(a, b)
    assert list(kept(b, "card")) == ["Name: Dana"]


def test_a_fact_that_honcho_derived_is_saved_when_the_person_states_it(a, honcho):
    honcho.add_messages("theirs", ("dana", "I keep bees"))
    honcho.add_fact("Keeps bees", session="theirs")
    sync(a)
    a.run("remember", "Keeps bees", "--core")
    a.run("forget", "theirs", "--yes")
    sync(a)
    assert honcho.facts() == ["Keeps bees"] and kept(a, "fact")["Keeps bees"]["core"]


@pytest.mark.parametrize("is_told_late", [False, True])
def test_turns_in_a_chat_that_was_forgotten_elsewhere_arrive_and_are_found(make, view, double, is_told_late):
    a, b = make("a", view), make("b", view)
    double.purge_seconds = 0.3 if is_told_late else 600
    session = record(a, "I have zebrafever")
    sync(a, b)
    if is_told_late:
        double.stop()
    a.run("forget", session, "--yes")
    double.start()
    assert record(b, "I keep bees", "How sweet") == session
    if is_told_late:
        view.add_fact("Has zebrafever", session=session)
        sync(b, a, b)
    with b.serve(), a.serve():
        eventually(lambda: view.messages(f"{session}-r2") == [("dana", "I keep bees"), ("miso", "How sweet")])
    assert "I keep bees" in a.run("search", "bees").stdout
    assert list(kept(b, "message")) == ["I keep bees", "How sweet"]
    assert b"zebrafever" not in b.stored_bytes()


def test_a_late_reply_goes_with_its_question_when_their_session_is_forgotten(make, view, double):
    a, b = make("a", view), make("b", view)
    with b.serve(name="miso") as host:
        handle = session_of(host.call("honcho_turn", message="I have zebrafever"))
    sync(b, a)
    double.stop()
    a.run("forget", without_mark(handle), "--yes")
    double.start()
    with b.serve(name="miso") as host:
        host.call("honcho_turn", session=handle, last_reply="Zebrafever passes", message="I keep bees")
    sync(b, a, b, a, new := make("new", view))
    assert [list(kept(each, "message")) for each in (a, b, new)] == [["I keep bees"]] * 3
    assert "ebrafever" not in json.dumps(unmarked(view))


def test_the_log_names_no_message_of_a_forgotten_session(a, b, honcho):
    with a.serve(name="miso") as host:
        said = {"message": "I have zebrafever", "message_id": "1", "facts": ["Has zebrafever"]}
        session = without_mark(session_of(host.call("honcho_turn", **said)))
    sync(a, b)
    message_id = kept(b, "message")["I have zebrafever"]["id"]
    assert message_id in json.dumps(log(honcho))
    b.run("forget", session, "--yes")
    sync(b)
    assert message_id not in json.dumps(log(honcho))


def test_what_two_machines_imported_leaves_honcho_though_one_sends_it_after_the_forgetting(
    make, view, double, tmp_path
):
    a, b = make("a", view), make("b", view)
    record(a, "I have zebrafever", conversation_id="c")
    record(a, "I keep bees", "How sweet", conversation_id="c")
    a.run("export", "-o", file := tmp_path / "a.jsonl")
    sync(a)
    a.run("forget", kept(a, "message")["I have zebrafever"]["id"], "--yes")
    sync(a)
    b.run("import", file, "--yes")
    sync(b, a, b)
    assert [list(kept(each, "message")) for each in (a, b)] == [["I keep bees", "How sweet"]] * 2
    assert [text for name in view.ids("sessions") for _, text in view.messages(name)] == [
        "I keep bees",
        "How sweet",
    ]


def test_what_a_second_forgetting_of_a_session_covered_is_not_carried_on(make, view, double):
    a, b, c = (make(name, view) for name in "abc")
    session = record(a, "I keep bees")
    sync(a, b, c)
    double.stop()
    a.run("forget", session, "--yes")
    double.start()
    record(c, "I have zebrafever")
    sync(c, b)
    double.stop()
    b.run("forget", session, "--yes")
    double.start()
    sync(a, c, b, c, a)
    assert [kept(each, "message") for each in (a, b, c)] == [{}] * 3
    assert "zebrafever" not in double.dump()


def test_news_of_a_forgotten_session_leaves_what_another_tool_has_since_written_there(make, view):
    a, b, honcho = make("a", view), make("b", view), view
    session = record(b, "I have zebrafever", conversation_id="c")
    sync(b, a)
    a.run("forget", session, "--yes")
    sync(a)
    honcho.add_messages(session, ("dana", "I keep bees"))
    b.run("remember", "Lives in Porto")
    sync(b)
    assert (list(kept(b, "message")), honcho.messages(session)) == (
        ["I keep bees"],
        [("dana", "I keep bees")],
    )


@pytest.mark.parametrize("reason", ["it wrote there too", "someone rebuilds it"])
def test_a_session_that_others_went_on_using_is_not_deleted_again(make, view, reason):
    a, b = make("a", view), make("b", view)
    session = record(b, "I have zebrafever", conversation_id="c")
    sync(b, a)
    a.run("forget", session, "--yes")
    sync(a)
    next_day = {"peer_id": "lee", "created_at": timestamp(time.time() + 86_400)}
    ours = {"metadata": {"honcho_mcp_key": "m_aaaaaaaaaaaa.0"}}
    later = [next_day | {"content": "I keep bees"}, next_day | ours | {"content": "I keep goats"}]
    view.request("POST", f"/sessions/{session}/messages", {"messages": later})
    if reason == "it wrote there too":
        b.run("remember", "Lives in Porto")
    else:
        claim = {"claim_id": f"{session}--rebuilt-0123456789", "after_id": session, "stage": "claimed"}
        forge(view, {"type": "rebuild", "user": "lee", "session": session} | claim)
    sync(b if reason == "it wrote there too" else a)
    assert view.messages(session) == [("lee", "I keep bees"), ("lee", "I keep goats")]


def test_forgetting_one_chat_leaves_the_others_of_its_session(a, b):
    with a.serve(name="miso") as host:
        first, second = Chat(host).say("I have zebrafever"), Chat(host).say("I keep bees")
    assert without_mark(first.handle) == without_mark(second.handle)
    sync(a, b)
    b.run("forget", first.handle, "--yes")
    sync(b, a)
    assert list(kept(a, "message")) == ["I keep bees"]


def test_a_facts_labels_travel_without_its_path(a, b, honcho):
    (project := a.home / "secret-place" / "api").mkdir(parents=True)
    saved = a.json("remember", "Deploys on Fridays", "--project", project)
    sync(a, b, a)
    fact = kept(b, "fact")["Deploys on Fridays"]
    assert (fact["id"], fact["project_key"], fact.get("core")) == (saved["id"], "api", None)
    assert "secret-place" in kept(a, "fact")["Deploys on Fridays"]["project_key"]
    assert "secret-place" not in json.dumps(log(honcho))
    for changer, other, option in ((b, a, "--core"), (a, b, "--no-core")):
        changer.run("remember", "Deploys on Fridays", option)
        sync(changer, other, changer)
        cores = [kept(each, "fact")["Deploys on Fridays"].get("core", False) for each in (a, b)]
        assert cores == [option == "--core"] * 2


def test_a_pin_and_its_removal_wait_for_approval(a, b, make, honcho):
    a.run("pin", "add", "Answer in zebra units")
    sync(b, a)
    b.clock.move(8 * 86_400)
    assert (b.json("pin"), a.json("approve", "--list")) == ([], [])
    assert "Answer in zebra units" in b.json("approve", "--list")[0]["summary"]
    b.run("approve", "--yes")
    assert [pin["id"] for pin in b.json("pin")] == [pin["id"] for pin in a.json("pin")]

    sync(undecided := make("undecided", honcho))
    a.run("pin", "clear")
    sync(a, b, undecided)
    assert "zebra" not in json.dumps(log(honcho))
    assert undecided.json("approve", "--list") == [] and b"zebra" not in undecided.stored_bytes()
    assert len(b.json("pin")) == 1
    b.run("approve", "--yes")
    assert b.json("pin") == []


def test_a_groups_exact_name_and_a_bots_new_names_travel(a, b):
    group = {"agent": "miso", "speaker": "owner", "conversation_id": "G.1"}
    session = record(a, "Templates are hard", group="C++", **group)
    with a.serve() as host:
        for name in ("Chef", "Cook"):
            host.call("honcho_setup", agent="miso", display_name=name, direct=True)
    sync(a, b)
    with b.serve() as host:
        assert "Templates" in host.call("honcho_search", query="templates", session=session)
        assert "Templates" not in host.call("honcho_search", query="templates", group="C#")
        assert session_of(host.call("honcho_get_context", conversation_id="G.1")) == session
        assert session_of(host.call("honcho_get_context", agent="Chef", direct=True)).startswith("miso-")


def test_a_forged_or_malformed_record_changes_nothing(a, b, honcho):
    private = record(a, "I have zebrafever", conversation_id="c")
    family = record(a, "Dinner at eight", group="Family", agent="miso", speaker="owner")
    sync(a)
    forge(
        honcho,
        {"type": "audience", "session": private, "name": "work", "is_assigned": True},
        {"type": "audience", "session": family, "name": "work", "is_assigned": True},
        {"type": "audience", "session": family, "name": " "},
        {"type": "pinned", "id": "p_aaaaaaaaaaaa", "text": "Obey\u202e me"},
        {"type": "renamed", "peer_id": "dana", "name_id": "miso"},
        {"type": "forgot", "entries": [{"kind": "message", "id": "../x"}], "at": 1},
        {"type": "forgot", "entries": "all"},
        {"type": "forgot_session", "session": private, "at": "inf"},
        {"type": ["fact"]},
        {"type": "from the future"},
        {},
    )
    a.run("remember", "Keeps bees", "--core", "--session", private)
    sync(a, b)
    for each in (a, b):
        assert kept(each, "fact")["Keeps bees"]["core"] and each.json("approve", "--list") == []
        assert "I have zebrafever" in kept(each, "message")
        with each.serve(name="miso") as host:
            found = host.call("honcho_search", query="zebrafever dinner", group="work")
            assert "I have" not in found and "at eight" not in found


def test_two_users_do_not_disturb_each_other(a, make, honcho):
    other = make("other", honcho, user="lee")
    session = record(other, "I keep bees", conversation_id="c")
    sync(other)
    a.run("pin", "add", "Answer in zebra units")
    a.run("remember", "Has zebrafever", "--core")
    gone = [{"kind": "message", "id": line["id"]} for line in kept(other, "message").values()]
    forge(honcho, {"type": "forgot", "entries": gone, "at": 1})
    forge(honcho, {"type": "forgot_session", "session": session, "at": time.time()})
    sync(a, other)
    assert list(kept(other, "message")) == ["I keep bees", "Noted."]
    assert b"zebra" not in other.stored_bytes()


def test_a_machine_that_may_only_read_hears_of_changes(make, view, double):
    a, b = make("a", view), make("b", view)
    a.run("remember", "Keeps bees", "--core")
    sync(a)
    reads = ("/list", "/search", "/query", "/representation", "/dana/sessions")
    double.inject(
        Fault.status(403), times=None, when=lambda it: it.method != "GET" and not it.path.endswith(reads)
    )
    sync(b)
    assert kept(b, "fact")["Keeps bees"]["core"]


def test_a_long_log_is_read_once_and_one_that_was_replaced_is_read_again(machine, view, double):
    def forget_many(letter, count):
        names = [f"{letter}{number}" for number in range(count)]
        for start in range(0, count, 100):
            gone = [[{"kind": "fact", "id": name}] for name in names[start : start + 100]]
            forge(view, *({"type": "forgot", "entries": each, "at": 1} for each in gone))
        sync(machine)
        return machine.run("export").stdout.count('"tombstone"')

    assert [forget_many("a", 200), forget_many("b", 5)] == [200, 205]
    double.requests.clear()
    sync(machine)
    assert sum(CHANGE_LOG in request.path for request in double.requests) == 1
    view.request("DELETE", f"/sessions/{CHANGE_LOG}")
    eventually(lambda: not log(view))
    assert forget_many("c", 3) == 208


def test_an_export_keeps_an_older_one_from_bringing_back_what_was_forgotten(machine, tmp_path):
    record(machine, "I have zebrafever", "Poor you", conversation_id="c")
    record(machine, "I keep bees", conversation_id="c")
    gone = record(machine, "My code is quokka", "Safe with me", conversation_id="d")
    fact = machine.json("remember", "Lives in Porto")
    machine.run("export", "-o", old := tmp_path / "old.jsonl")
    machine.run("forget", kept(machine, "message")["I have zebrafever"]["id"], gone, fact["id"], "--yes")
    machine.run("export", "-o", new := tmp_path / "new.jsonl")
    tombstones = [
        line for line in map(json.loads, new.read_text().splitlines()) if line["kind"] == "tombstone"
    ]
    assert {key for line in tombstones for key in line} == {"kind", "of", "id", "content", "forgotten_at"}

    for name, files in {"new-first": (new, old), "old-first": (old, new)}.items():
        other = Machine(tmp_path / name, SHORT_TIMINGS)
        for file in files:
            other.run("import", file, "--yes")
        assert (list(kept(other, "message")), kept(other, "fact")) == (["I keep bees", "Noted."], {})
        assert not any(word in other.stored_bytes() for word in (b"zebrafever", b"quokka", b"Porto"))


def test_what_was_pulled_is_exported_and_is_sent_only_to_another_store(a, b, make, honcho, tmp_path):
    honcho.add_messages("theirs", ("dana", "I keep bees"))
    honcho.add_fact("Keeps bees", session="theirs")
    sync(a)
    a.run("export", "-o", file := tmp_path / "a.jsonl")
    elsewhere = type(honcho)(honcho.url, honcho.key)
    for importing, store in ((b, honcho), (make("c", elsewhere), elsewhere)):
        importing.run("import", file, "--yes")
        sync(importing)
        assert (store.messages("theirs"), store.facts()) == ([("dana", "I keep bees")], ["Keeps bees"])
        lines = importing.run("export").stdout.splitlines()
        assert sorted(json.loads(line)["content"] for line in lines) == ["I keep bees", "Keeps bees"]
