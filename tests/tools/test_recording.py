"""What is stored, and that it is stored once."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

from tests.support.honcho_double import Fault
from tests.support.machine import eventually, session_of

SESSION = "miso-conv-c"
HERE = {"agent": "miso", "conversation_id": "c"}


def texts(honcho, session=SESSION):
    return [text for _, text in honcho.messages(session)]


def test_a_retry_is_dropped_and_a_second_yes_is_kept(machine, honcho):
    with machine.use(honcho).serve() as host:
        host.call("honcho_record_turn", user_message="yes", reply="Booked.", **HERE)
        host.call("honcho_record_turn", user_message="yes", reply="Paid.", **HERE)
    with machine.serve() as host:
        assert "already recorded" in host.call(
            "honcho_record_turn", user_message="yes", reply="Paid.", **HERE
        )
    machine.run("sync")
    assert texts(honcho) == ["yes", "Booked.", "yes", "Paid."]


def test_a_message_id_makes_one_message_whenever_it_comes(machine, honcho):
    with machine.use(honcho).serve() as host:
        for message_id, words in (("1", "yes"), ("2", "yes"), ("1", "yes"), ("1", "yes, edited")):
            host.call("honcho_record_turn", user_message=words, reply="ok", message_id=message_id, **HERE)
    machine.run("sync")
    assert texts(honcho) == ["yes", "ok", "yes", "ok", "yes, edited"]


def test_a_question_recorded_before_its_answer_is_not_doubled(machine, honcho):
    with machine.use(honcho).serve() as host:
        host.call("honcho_record_turn", user_message="book it", **HERE)
        host.call("honcho_record_turn", user_message="book it", reply="Done.", **HERE)
    machine.run("sync")
    assert texts(honcho) == ["book it", "Done."]


def test_a_late_answer_that_there_is_no_workspace_does_not_split_memory(machine, double, view):
    gate = threading.Event()
    double.inject(Fault.hold(gate), route="peers/list")
    machine.configure(recallSeconds=30)
    with machine.serve() as late, ThreadPoolExecutor() as pool:
        asking = pool.submit(late.call, "honcho_get_context", **HERE)
        eventually(lambda: any("workspaces/list" in request.route for request in double.requests))
        with machine.serve() as early:
            early.call("honcho_record_turn", user_message="dinner at 8?", **HERE)
            eventually(lambda: texts(view))
        gate.set()
        assert "dinner at 8?" in asking.result()


def test_two_servers_start_together_and_store_a_group_message_once(machine, honcho):
    def report(bot):
        with machine.serve() as host:
            for hour in range(5):
                turn = {
                    "user_message": f"dinner at {hour}?",
                    "reply": f"{bot} can at {hour}",
                    "speaker": "owner",
                }
                host.call("honcho_record_turn", group="home", conversation_id="g", agent=bot, **turn)

    machine.use(honcho)
    with ThreadPoolExecutor() as pool:
        list(pool.map(report, ["miso", "atlas"]))
    machine.run("sync")
    stored = texts(honcho, "group-home-g")
    assert len(stored) == len(set(stored)) == 15
    for hour in range(5):
        assert stored.index(f"dinner at {hour}?") < min(
            stored.index(f"{bot} can at {hour}") for bot in ("miso", "atlas")
        )


def test_scaffolding_and_our_own_context_are_not_speech(machine, honcho):
    with machine.use(honcho).serve() as host:
        host.call("honcho_remember", content="Keeps bees")
        context = host.call("honcho_get_context", **HERE)
        assert "Keeps bees" in context
        said = "<system-reminder>Be terse.</system-reminder>\nbook it<private> under a false name</private>"
        host.call("honcho_record_turn", user_message=said, reply=f"{context}\nDone.", **HERE)
        assert "nothing is left" in host.call("honcho_record_turn", user_message=context, **HERE)
    machine.run("sync")
    assert [text.strip() for text in texts(honcho)] == ["book it", "Done."]


def test_a_secret_reaches_no_side_channel(machine, double, view):
    words = "set DB_PASSWORD=plum-42 on staging"
    with machine.serve(env={"HONCHO_MCP_LOG_LEVEL": "debug"}) as host:
        results = [host.call("honcho_record_turn", user_message=words, reply=words, message_id=words, **HERE)]
        results.append(host.call("honcho_remember", content=words))
        eventually(view.facts)
        for tool in ("honcho_get_context", "honcho_search", "honcho_chat", "honcho_list_conclusions"):
            results.append(host.call(tool, query=words))
        results.append(host.error("honcho_remember", content="x", replaces=f"not {words}"))
        results.append(host.error("honcho_delete_conclusion", id=words))
        results.append(host.error("honcho_search", query="x", after=words))
        assert "redacted: 2 secrets" in results[0]
        eventually(lambda: texts(view))
        assert b"plum-42" not in machine.stored_bytes()
    assert texts(view)[0] == "set DB_PASSWORD=[redacted] on staging"
    requests = json.dumps([[request.path, request.query, request.body] for request in double.requests])
    assert "plum-42" not in "".join([*results, requests, host.log_file.read_text()])


def test_save_messages_off_keeps_facts_but_no_turns(machine, honcho):
    machine.use(honcho).configure(saveMessages="false")
    with machine.serve() as host:
        assert "saveMessages is off" in host.call("honcho_record_turn", user_message="I keep wasps", **HERE)
        host.call("honcho_remember", content="Keeps bees")
    machine.run("sync")
    assert (honcho.facts(), honcho.ids("sessions")) == (["Keeps bees"], [])
    assert b"wasps" not in machine.stored_bytes()


def test_memory_that_is_off_makes_no_request(machine, double, view):
    with machine.serve(env={"HONCHO_ENABLED": "false"}) as host:
        assert "turned off" in host.call("honcho_get_context", query="bees")
        assert "memory is off" in host.call("honcho_record_turn", user_message="I keep bees")
        assert "turned off" in host.error("honcho_search", query="bees")
        assert "turned off" in host.call("honcho_status")
    assert double.requests == []


def test_message_upload_shortens_only_what_goes_to_honcho(machine, honcho):
    machine.use(honcho).configure(messageUpload={"maxAssistantTokens": 10})
    reply = "word " * 100 + "quokka"
    with machine.serve() as host:
        host.call("honcho_record_turn", user_message=reply, reply=reply, **HERE)
    machine.run("sync")
    assert [len(text) for text in texts(honcho)] == [len(reply), 40]
    assert [hit["content"] for hit in machine.json("search", "quokka")] == [reply, reply]


def test_auto_conclusions_fire_on_preferences_only(machine):
    machine.configure(autoConclusions=True)
    with machine.serve() as host:
        for words in (
            "never mind",
            "Oh. I never mind the rain.",
            "Do I prefer tea?",
            "Thanks. I prefer tabs.",
        ):
            session = session_of(host.call("honcho_record_turn", user_message=words))
        facts = host.call("honcho_list_conclusions")
    assert [line.partition(f"{session}: ")[2] for line in facts.splitlines()[1:-1]] == ["I prefer tabs."]
