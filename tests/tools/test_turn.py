"""A turn in one call: what is stored, once, in any mix with the two-call loop."""

import json

import pytest

from tests.support.chats import Chat, id_of, token_in
from tests.support.machine import session_of, without_mark


def stored(machine, kind="message"):
    lines = map(json.loads, machine.run("export").stdout.splitlines())
    return [line["content"] for line in lines if line["kind"] == kind]


def test_the_message_is_kept_without_a_later_call_and_the_reply_comes_with_the_next(machine, honcho):
    with machine.use(honcho).serve() as host:
        chat = session_of(host.call("honcho_turn", message="I keep bees", facts=["Keeps bees"]))
        assert stored(machine) == ["I keep bees"]
        assert (
            session_of(host.call("honcho_turn", message="Two", last_reply="How many?", session=chat)) == chat
        )
    machine.run("sync")
    session, _, mark = chat.partition("~")
    assert mark
    assert honcho.messages(session) == [("dana", "I keep bees"), ("test-host", "How many?"), ("dana", "Two")]
    assert stored(machine, "fact") == ["Keeps bees"]


def test_a_retry_stores_nothing_and_gets_the_same_context(machine):
    machine.run("remember", "Owns a green bicycle")
    with machine.serve() as host:
        first = {"message": "Hello there, I keep bees", "facts": "Keeps bees"}
        opening = host.call("honcho_turn", **first)
        assert host.call("honcho_turn", **first) == opening
        host.call("honcho_record_turn", user_message="The ferry leaves at nine", conversation_id="other")
        second = {"message": "When does the ferry leave?", "last_reply": "Hi", "session": session_of(opening)}
        later = host.call("honcho_turn", **second)
    with machine.serve() as host:
        assert host.call("honcho_turn", **second) == later
    assert "green bicycle" in opening and "leaves at nine" in later
    assert len(stored(machine)) == 4 and len(stored(machine, "fact")) == 2


def test_the_same_words_are_new_after_a_reply_and_in_another_chat(machine):
    with machine.serve() as host:
        one = session_of(host.call("honcho_turn", message="Plan my week"))
        two = session_of(host.call("honcho_turn", message="Fix my bike"))
        assert one != two
        host.call("honcho_turn", message="yes", last_reply="Monday off?", session=one)
        host.call("honcho_turn", message="yes", last_reply="The chain?", session=two)
        host.call("honcho_turn", message="yes", last_reply="Monday off?", session=one)
        host.call("honcho_turn", message="yes", last_reply="Friday too?", session=one)
    assert stored(machine)[2:] == ["Monday off?", "yes", "The chain?", "yes", "Friday too?", "yes"]


@pytest.mark.parametrize("passes", ["handle", "plain id", "nothing"])
@pytest.mark.parametrize("repeats_message", [False, True])
def test_a_reply_that_was_saved_at_once_is_not_saved_again(machine, passes, repeats_message):
    with machine.serve() as host:
        chat = session_of(host.call("honcho_turn", message="Plan my trip"))
        where = {"session": {"handle": chat, "plain id": without_mark(chat), "nothing": None}[passes]}
        for _ in range(2):
            said = "Plan my trip" if repeats_message else None
            host.call("honcho_record_turn", user_message=said, reply="Day one: Porto", **where)
        for _ in range(2):
            host.call("honcho_turn", message="Lovely", last_reply="I gave a plan", session=chat)
    assert stored(machine) == ["Plan my trip", "Day one: Porto", "Lovely"]


def test_an_answer_that_took_hours_does_not_double_its_message(machine):
    with machine.serve() as host:
        chat = session_of(host.call("honcho_turn", message="Port the parser"))
        machine.clock.move(3 * 3600)
        host.call("honcho_record_turn", user_message="Port the parser", reply="Done", session=chat)
    assert stored(machine) == ["Port the parser", "Done"]


def test_a_late_retry_with_a_hosts_id_does_not_answer_a_later_message(machine):
    with machine.serve() as host:
        chat = session_of(host.call("honcho_turn", message="one", message_id="1"))
        second = {"message": "two", "last_reply": "re one", "message_id": "2", "session": chat}
        host.call("honcho_turn", **second)
        host.call("honcho_turn", message="three", last_reply="re two", message_id="3", session=chat)
        host.call("honcho_turn", **second)
        host.call("honcho_turn", message="four", last_reply="re three", message_id="4", session=chat)
    assert stored(machine) == ["one", "re one", "two", "re two", "three", "re three", "four"]


def test_a_model_that_never_passes_the_handle_loses_nothing(machine):
    with machine.serve() as host:
        host.call("honcho_turn", message="one")
        for _ in range(2):
            host.call("honcho_turn", message="two", last_reply="re one")
        host.call("honcho_turn", message="three", last_reply="re two")
    assert stored(machine) == ["one", "re one", "two", "re two", "three"]


def test_two_bots_in_a_group_store_a_message_once_and_each_its_own_reply(machine):
    with machine.serve() as host:
        chats = {}
        for bot in ("miso", "atlas"):
            result = host.call(
                "honcho_turn", message="Dinner at eight?", speaker="Lee", group="Family", agent=bot
            )
            assert "Dinner" not in result
            chats[bot] = session_of(result)
        for bot, chat in chats.items():
            host.call("honcho_turn", message="Fine", last_reply=f"{bot} books", speaker="owner", session=chat)
        assert "`speaker`" in host.error("honcho_turn", message="Who?", session=chats["miso"])
        assert "only a group has guests" in host.error(
            "honcho_turn", message="Hi", speaker="Lee", direct=True
        )
    assert stored(machine) == ["Dinner at eight?", "miso books", "Fine", "atlas books"]


def test_a_routine_stores_only_its_result_and_is_given_its_last_run(machine):
    with machine.serve() as host:
        run = host.call("honcho_turn", message="Summarise the news", routine="Brief")
        assert "not the user's words" in run
        host.call("honcho_record_turn", reply="Rates rose to four percent", session=session_of(run))
        host.call("honcho_turn", last_reply="Rates rose", session=session_of(run))
        host.call("honcho_turn", message="A private chat")
        machine.clock.move(86_400)
        again = host.call("honcho_turn", routine="Brief")
        assert "Last run" in again and "Rates rose to four percent" in again and "private" not in again
        assert "Rates" not in host.call("honcho_turn", routine="Brief backups")
    assert stored(machine) == ["Rates rose to four percent", "A private chat"]


def test_what_is_private_or_secret_is_not_kept_nor_are_facts_drawn_from_it(machine):
    with machine.serve() as host:
        result = host.call("honcho_turn", message="<private>I owe Zed</private>", facts=["Owes Zed"])
        assert "1 private block" in result
        result = host.call("honcho_turn", message="password: hunter2hunter2!", session=session_of(result))
        assert "redacted: 1 secret" in result
    assert b"Zed" not in machine.stored_bytes() and b"hunter2" not in machine.stored_bytes()


def test_while_memory_is_off_every_turn_says_so(machine):
    for setting, words in (("enabled", "Memory is turned off"), ("saveMessages", "Recording is turned off")):
        machine.configure(**{setting: False})
        with machine.serve() as host:
            first = host.call("honcho_turn", message="I keep wasps", facts=["Keeps wasps"])
            second = host.call("honcho_turn", message="ok", last_reply="Wasps!", session=session_of(first))
        assert words in first and words in second
    assert b"wasps" not in machine.stored_bytes().lower()


def test_off_the_record_keeps_nothing_still_recalls_and_leaves_other_chats(either_mode):
    machine = either_mode
    with machine.serve() as host:
        other = session_of(host.call("honcho_turn", message="My dentist is Dr Okafor"))
        chat = session_of(host.call("honcho_turn", message="Hello again"))
        went = host.call(
            "honcho_turn", message="Off the record: zebra", last_reply="zebra?", off_record=True, session=chat
        )
        assert "off the record" in went and f"honcho_forget with id: {chat}" in went
        host.call("honcho_turn", message="The plumber is Ravi", last_reply="Noted", session=other)
    with machine.serve() as host:
        turn = {"message": "Who is the plumber? zebra", "facts": ["zebra"], "off_record": False}
        assert "Ravi" in host.call("honcho_turn", last_reply="zebra", session=chat, **turn)
        assert "off the record" in host.call("honcho_record_turn", reply="zebra", session=chat)
        assert "off the record" in host.error("honcho_remember", content="zebra", session=chat)
        host.call("honcho_turn", message="A new chat")
    machine.run("sync")
    assert b"zebra" not in machine.stored_bytes()
    assert stored(machine)[2:] == ["Noted", "The plumber is Ravi", "A new chat"]


@pytest.mark.parametrize("garbled", ["nothing", "plain id", "wrong mark", "cut"])
def test_a_call_that_may_be_from_a_chat_off_the_record_stores_nothing(machine, garbled):
    with machine.serve() as host:
        chat = session_of(host.call("honcho_turn", message="zebra", off_record=True))
        session = without_mark(chat)
        passed = {"plain id": session, "wrong mark": f"{session}~aaaaaa"}
        where = {"session": (passed | {"cut": chat[:-3]}).get(garbled)}
        for tool, arguments in (
            ("honcho_turn", {"message": "zebra two", "last_reply": "zebra"}),
            ("honcho_record_turn", {"reply": "zebra"}),
            ("honcho_remember", {"content": "zebra"}),
        ):
            assert "off the record" in host.error(tool, **arguments, **where)
        host.call("honcho_remember", content="Has a project", project=str(machine.home / "code"))
    assert b"zebra" not in machine.stored_bytes()


def test_going_off_the_record_without_the_handle_covers_the_chat_that_has_it(machine):
    with machine.serve() as host:
        chat = session_of(host.call("honcho_turn", message="Hello"))
        host.call("honcho_turn", message="zebra", last_reply="Hi", off_record=True)
        host.call("honcho_turn", message="zebra two", session=chat)
    assert b"zebra" not in machine.stored_bytes()


def test_a_chat_stays_off_the_record_wherever_it_says_that_it_is(machine):
    (project := machine.home / "shop").mkdir()
    with machine.serve() as host:
        first = host.call("honcho_turn", message="Hello", conversation_id="7")
        host.call("honcho_turn", message="zebra", off_record=True, conversation_id="7", project=str(project))
        mark = session_of(first).partition("~")[2]
        for where in ({"conversation_id": "7"}, {"session": session_of(first)}, {"session": f"chat~{mark}"}):
            assert "off the record" in host.call("honcho_turn", message="zebra", last_reply="zebra?", **where)
        host.call("honcho_turn", message="Another Bot's", conversation_id="7", agent="atlas")
    assert stored(machine) == ["Hello", "Another Bot's"]
    assert b"zebra" not in machine.stored_bytes()


def test_a_call_without_a_message_is_part_of_the_turn_under_way(machine):
    with machine.serve() as host:
        chat = Chat(host).say("I keep bees", reply="Bees are fine")
        assert session_of(host.call("honcho_turn", query="hives")) != chat.handle
        chat.call("honcho_turn", query="hives")
        chat.call("honcho_turn", facts=["Keeps bees"])
        chat.say("It is raining")
        said = id_of(host, "I keep bees")
        host.call("honcho_forget", id=said, confirm=token_in(host.call("honcho_forget", id=said)))
    assert stored(machine) == ["It is raining"] and not stored(machine, "fact")


def test_a_message_that_another_bot_reported_first_is_still_the_chats_own(machine):
    said = ["The ferry to Skye leaves at nine", "Bring boots", "When does the ferry to Skye leave?"]
    with machine.serve() as host:
        bots = [Chat(host, group="Family", agent=name) for name in ("miso", "atlas")]
        for number, message in enumerate(said[:2]):
            for bot in bots:
                bot.say(message, reply=f"{bot.where['agent']} heard {number}", speaker="Lee")
        atlas = bots[1]
        machine.clock.move(60)
        assert "boots" in host.call("honcho_turn", message="hi", speaker="Lee", group="Family", agent="pip")
        context = atlas.call("honcho_turn", message=said[2], last_reply="atlas heard 1", speaker="Lee")
        assert "at nine" not in context
        read = [line.partition(": ")[2] for line in atlas.call("honcho_read", id=atlas.handle).splitlines()]
    assert list(filter(None, read)) == [said[0], "atlas heard 0", said[1], "atlas heard 1", said[2]]


def test_a_call_that_comes_late_or_early_doubles_nothing(machine):
    plan = "Day one in Porto, day two along the Douro by train, and day three back by boat, weather allowing"
    with machine.serve() as host:
        chat = Chat(host).say("Plan my trip", reply=plan).say("yes")
        chat.call("honcho_record_turn", reply=plan)
        chat.call("honcho_record_turn", reply="Booked")
        chat.call("honcho_turn", message="yes", last_reply=plan)
        chat.call("honcho_turn", message="yes", last_reply="Booked")
        chat.call("honcho_record_turn", reply="Booked")
        chat.call("honcho_turn", message="yes", last_reply="Booked")
        chat.call("honcho_record_turn", reply="Paid")
        chat.call("honcho_record_turn", user_message="Thanks")
        chat.call("honcho_turn", message="Thanks", last_reply="Paid")
    assert stored(machine) == ["Plan my trip", plan, *["yes", "Booked"] * 2, "yes", "Paid", "Thanks"]


def test_a_handle_outlasts_the_renaming_of_its_session(machine, honcho):
    with machine.use(honcho, user=None).serve() as host:
        chat = Chat(host, project=str(machine.home / "shop")).say("I keep bees")
        old = chat.handle
        chat.call("honcho_setup", user_peer="dana")
        assert chat.say("And wasps").handle != old
        assert "And wasps" in chat.call("honcho_read", id=old)
        chat.call("honcho_forget", id=old, confirm=token_in(chat.call("honcho_forget", id=old)))
    assert not stored(machine)
