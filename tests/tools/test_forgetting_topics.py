"""Forgetting by topic, several ids or a chat: exactly what was previewed goes, with the turns that asked."""

import pytest

from tests.support.chats import Chat, id_of, token_in
from tests.support.machine import ids_in

ABOUT_HIM = [
    "My ex, Tom, turned up at the office",
    "He wants the flat back",
    "what should I do?",
    "He also still has my passport",
    "Tom wrote again last night",
    "I blocked him",
]
UNRELATED = [
    "Good morning, what is the weather like?",
    "Anyway, give me a lentil soup recipe",
    "My brother is visiting and he likes fish",
    "He is vegetarian on Mondays",
    "The dentist said he can see me at ten",
]


def tell_of_tom(host):
    chat = Chat(host).say(UNRELATED[0], "Sunny.").say(ABOUT_HIM[0], facts=["Tom is Dana's ex"])
    Chat(host).say(UNRELATED[4])
    for text in (*ABOUT_HIM[1:3], UNRELATED[1], ABOUT_HIM[3], *UNRELATED[2:4]):
        chat.say(text)
    Chat(host).say(ABOUT_HIM[4]).say(ABOUT_HIM[5])


def kept(machine):
    return machine.run("export").stdout


def forget(chat, **arguments):
    return chat.call("honcho_forget", **arguments, confirm=token_in(chat.call("honcho_forget", **arguments)))


@pytest.mark.parametrize("about", ["my ex", "Tom", "everything about my ex Tom"])
@pytest.mark.parametrize("search", ["words", "meaning"])
def test_one_preview_has_a_topic_with_the_turns_that_say_only_he(machine, request, about, search):
    if search == "meaning":
        request.getfixturevalue("model")
    with machine.serve() as host:
        tell_of_tom(host)
    if search == "meaning":
        machine.run("index")
    with machine.serve() as host:
        preview = Chat(host).say(f"Forget {about}").call("honcho_forget", about=about)
    assert [text for text in (*ABOUT_HIM, "Tom is Dana's ex") if text not in preview] == []
    assert [text for text in UNRELATED if text in preview] == []


def test_another_process_confirms_turns_later_and_the_asking_turns_go_too(machine, either_database):
    with machine.serve() as host, machine.serve() as replica:
        tell_of_tom(host)
        chat = Chat(host).say("I keep bees", "Nice hives.").say("Forget about Tom", facts=["Wants Tom gone"])
        preview = chat.call("honcho_forget", about="Tom")
        chat.answer("Shall I drop the passport bit too?")
        chat.say("What else is in there?", "The flat.").say("yes, all of it", "Done, Tom is gone.")
        Chat(host).say("Tom Hanks is in that film")
        arguments = {"about": "Tom", "confirm": token_in(preview)}
        assert "Nothing was forgotten" in replica.error("honcho_forget", **arguments | {"about": "bees"})
        done = replica.call("honcho_forget", **arguments, session=chat.handle)
        chat.say("Now, about honey")
    assert "record" not in preview + done
    left = kept(machine)
    assert all(text in left for text in (*UNRELATED, "I keep bees", "Nice hives", "Tom Hanks", "about honey"))
    assert left.count("Tom") == 1
    assert not [word for word in ("passport", "flat", "blocked", "all of it", "What else") if word in left]
    assert b"passport" not in machine.stored_bytes()


@pytest.mark.parametrize("passes_session_to_turns", [True, False])
def test_without_a_session_it_is_the_latest_chat_that_asked(machine, passes_session_to_turns):
    with machine.serve() as host:
        Chat(host).say("I have zebrafever")
        message = id_of(host, "I have zebrafever")
        bystander = Chat(host).say("I keep bees")
        unclear = host.call("honcho_forget", id=message)
        assert "bees" not in unclear and "Pass `session`" in unclear

        chat = Chat(host).say("Please forget my zebrafever", "Sure about the zebrafever?")
        token = token_in(host.call("honcho_forget", id=message))
        chat.handle = chat.handle if passes_session_to_turns else None
        chat.say("yes", "The zebrafever is gone.")
        host.call("honcho_forget", id=message, confirm=token)
        chat.handle = chat.handle if passes_session_to_turns else None
        chat.say("Good")
        bystander.say("And hens")
    assert b"zebraf" not in machine.stored_bytes()
    assert all(text in kept(machine) for text in ("I keep bees", "Good", "And hens"))


def test_a_preview_is_narrowed_by_its_ids_and_the_first_request_still_goes(machine):
    with machine.serve() as host:
        tell_of_tom(host)
        chat = Chat(host).say("Forget about Tom", "All of these?")
        token = token_in(chat.call("honcho_forget", about="Tom"))
        chat.say("Only the two")
        ids = f"{id_of(host, 'He wants the flat')}, {id_of(host, 'Tom is Dana')}"
        renewed = chat.call("honcho_forget", id=ids, confirm=token)
        assert renewed.startswith("Nothing was forgotten") and "flat back" in kept(machine)
        chat.call("honcho_forget", id=ids, confirm=token_in(renewed))
    left = kept(machine)
    assert [text for text in ABOUT_HIM if text not in left] == ["He wants the flat back"]
    assert not [text for text in ("Tom is Dana", "Forget about", "All of these", "Only the") if text in left]


def test_a_token_fits_all_of_its_ids_in_any_order_and_no_more(machine):
    with machine.serve() as host:
        tell_of_tom(host)
        preview = host.call("honcho_forget", about="Tom")
        ids, other = ids_in(preview)[::-1], id_of(host, UNRELATED[4])
        more = host.call("honcho_forget", id=",".join([*ids, other]), confirm=token_in(preview))
        assert more.startswith("Nothing was forgotten")
        assert "number 2" in host.error("honcho_forget", id=f"{other},m_aaaaaaaaaaaa")
        for nothing in ({}, {"confirm": token_in(preview)}, {"about": "<private>x</private>"}):
            assert "Nothing was forgotten" in host.error("honcho_forget", **nothing)
        assert "confirm" not in host.call("honcho_forget", about="quokkas")
        host.call("honcho_forget", id=ids, confirm=token_in(preview))
    assert [text for text in ABOUT_HIM + UNRELATED if text in kept(machine)] == UNRELATED


@pytest.mark.parametrize("target", ["message", "chat", "session"])
def test_a_target_that_grew_gets_a_new_preview(machine, target):
    with machine.serve() as host:
        growing = Chat(host).say("I have zebrafever", "Since when?")
        ids = {
            "message": id_of(host, "I have"),
            "chat": growing.handle,
            "session": growing.handle.split("~")[0],
        }
        chat = Chat(host).say("Forget that")
        token = token_in(chat.call("honcho_forget", id=ids[target]))
        growing.say("Since May")
        renewed = chat.say("yes").call("honcho_forget", id=ids[target], confirm=token)
        assert "Since when?" in renewed and "zebrafever" in kept(machine)
        assert "Forgot" in chat.say("yes, that too").call(
            "honcho_forget", id=ids[target], confirm=token_in(renewed)
        )
    assert not [text for text in ("zebrafever", "Forget that", "yes") if text in kept(machine)]


def test_a_chat_goes_alone_here_and_in_honcho(machine, view):
    with machine.serve() as host:
        other = Chat(host).say("I keep bees", facts=["Keeps bees"])
        chat = Chat(host).say("I have zebrafever", facts=["Has zebrafever"])
        chat.call("honcho_remember", content="Treats the zebrafever with tea")
        machine.run("sync")
        token = token_in(chat.say("Don't remember this chat").call("honcho_forget", id=chat.handle))
        other.say("And hens")
        assert "leaves Honcho" in chat.say("yes").call("honcho_forget", id=chat.handle, confirm=token)
        assert "zebraf" not in other.call("honcho_search", query="zebrafever")
        assert chat.handle not in other.call("honcho_read")
    machine.run("sync")
    assert b"zebraf" not in machine.stored_bytes() and view.facts() == ["Keeps bees"]
    [rebuilt] = view.ids("sessions")
    in_honcho = [text for _, text in view.messages(rebuilt)]
    assert {"I keep bees", "And hens"} <= set(in_honcho) and "zebraf" not in str(in_honcho)
    assert "And hens" in kept(machine)


def test_turns_that_did_not_ask_stay(machine):
    with machine.serve() as host:
        Chat(host).say("I have zebrafever").say("I earn little").say("I snore")
        chat = Chat(host).say("Forget my salary")
        chat.call("honcho_forget", id=id_of(host, "I earn"))
        chat.say("No, keep it. My sister is Ann").say("Forget my illness")
        forget(chat, id=id_of(host, "I have"))

        chat.say("I keep bees").say("Off the record now", off_record=True)
        forget(chat, id=id_of(host, "I snore"))
        host.call("honcho_record_turn", user_message="I keep hens", conversation_id="c")
        preview = host.call("honcho_forget", id=id_of(host, "I earn"), conversation_id="c")
        assert "Do not record" in preview
        host.call("honcho_forget", id=id_of(host, "I earn"), conversation_id="c", confirm=token_in(preview))
    left = kept(machine)
    assert all(text in left for text in ("sister is Ann", "I keep bees", "I keep hens"))
    assert not [text for text in ("zebrafever", "illness", "snore", "I earn") if text in left]


def test_a_request_that_was_recorded_after_its_preview_goes_too(machine):
    here = {"conversation_id": "c"}
    with machine.serve() as host:
        host.call("honcho_record_turn", user_message="I have zebrafever", reply="Oh.", **here)
        message = id_of(host, "I have")
        token = token_in(host.call("honcho_forget", id=message, **here))
        host.call("honcho_record_turn", user_message="Forget my zebrafever", reply="The zebrafever?", **here)
        host.call("honcho_forget", id=message, confirm=token, **here)
    assert b"zebraf" not in machine.stored_bytes()


def test_deleting_a_fact_takes_a_request_to_forget_but_not_a_correction(machine):
    with machine.serve() as host:
        for fact in ("Has zebrafever", "Lives in York", "Drives a van"):
            host.call("honcho_remember", content=fact)
        chat = Chat(host).say("Forget that I have zebrafever", "No more zebrafever.")
        assert "record" not in chat.call("honcho_delete_conclusion", id=id_of(host, "Has zebrafever"))
        chat.say("Forget York, I live in Leeds now", facts=["Lives in Leeds"])
        chat.call("honcho_delete_conclusion", id=id_of(host, "Lives in York"))
        chat.say("I sold the van, don't forget").call(
            "honcho_delete_conclusion", id=id_of(host, "Drives a van")
        )
    assert b"zebraf" not in machine.stored_bytes()
    assert all(text in kept(machine) for text in ("I live in Leeds", "Lives in Leeds", "I sold the van"))


def test_a_topic_includes_what_only_honcho_holds(machine, honcho):
    honcho.add_messages(
        "elsewhere", ("dana", "I have zebrafever"), ("bot", "It passes."), ("dana", "Unrelated: I keep bees")
    )
    honcho.add_fact("Had zebrafever in May")
    with machine.use(honcho).serve() as host:
        assert "here and in Honcho" in forget(Chat(host).say("Forget it"), about="zebrafever")
        assert ids_in(host.call("honcho_read", id="elsewhere")) == [id_of(host, "Unrelated")]
    assert honcho.facts() == []


def test_the_command_takes_a_topic_several_ids_and_a_handle(machine):
    with machine.serve() as host:
        tell_of_tom(host)
        chat = Chat(host).say("I keep bees", facts=["Has hives"])
        ids = [id_of(host, text) for text in UNRELATED[:2]]
    assert "blocked him" in machine.run("forget", "--about", "Tom", input="n\n", code=1).stderr
    machine.run("forget", "--about", "Tom", input="y\n")
    machine.run("forget", *ids, chat.handle, "--yes")
    assert "Nothing known" in machine.run("forget", "--about", "Tom", "--yes", code=1).stderr
    machine.run("forget", ids[0], "--about", "Tom", code=2)
    assert [text for text in (*ABOUT_HIM, *UNRELATED, "bees", "hives") if text in kept(machine)] == UNRELATED[
        2:
    ]


def test_a_request_goes_though_the_model_asked_back_first_and_another_agent_reported_it(machine):
    with machine.serve() as host:
        first, second = (Chat(host, group="Club", agent=name) for name in ("miso", "atlas"))
        for text in ("I have zebrafever", "I keep bees", "Forget my zebrafever", "That one"):
            for bot in (first, second):
                bot.say(text, "The zebrafever?" if "Forget" in text else "I see.", speaker="Lee")
        forget(second, id=id_of(host, "I have", session=second.handle))
        second.answer("The zebrafever is gone.")
        second.say("Thanks", speaker="Lee")
    assert b"zebraf" not in machine.stored_bytes()
    assert "I keep bees" in kept(machine) and "That one" not in kept(machine)


def test_a_name_brings_its_role_only_if_nobody_else_has_that(machine):
    with machine.serve() as host:
        Chat(host).say("My ex Tom called")
        Chat(host).say("I dreamt of my ex")
        assert "dreamt" in host.call("honcho_forget", about="Tom")
        Chat(host).say("Jonas, my ex, moved to Oslo")
        assert len(ids_in(host.call("honcho_forget", about="Tom"))) == 1


def test_a_token_works_once(machine):
    with machine.serve() as host:
        chat = Chat(host).say("Forget the quokkas")
        arguments = {"about": "quokkas", "confirm": token_in(chat.call("honcho_forget", about="quokkas"))}
        chat.call("honcho_forget", **arguments)
        assert "has been used" in host.error(
            "honcho_forget", **arguments, session=chat.say("I keep bees").handle
        )
    assert "I keep bees" in kept(machine) and "quokkas" not in kept(machine)
