"""What a chat is given: all that it needs at first, and then only what is new."""

import re

from tests.support.machine import ids_in, session_of, without_mark


def chat_of(host, *turns, **where):
    """Plays pairs of a message and its reply, and returns the chat's handle."""
    chat = None
    for message, reply in turns:
        chat = session_of(host.call("honcho_turn", message=message, **({"session": chat} if chat else where)))
        host.call("honcho_record_turn", reply=reply, session=chat)
    return chat


def test_a_first_turn_knows_the_person_and_small_talk_gets_nothing(either_mode):
    either_mode.run("pin", "add", "Answer in French")
    with either_mode.serve() as host:
        host.call("honcho_turn", message="About me", core_facts=["Is allergic to peanuts"])
        chat_of(host, ("Help with the council letter", "Part one"), ("We finish tomorrow", "The end is left"))
        for number in range(62):
            host.call("honcho_remember", content=f"Bought item {number} for the garden shed and the old barn")
        first = host.call("honcho_turn", message="A recipe for satay")
        assert re.search(r"(?m)^today: \w+day \d{4}-\d\d-\d\d$", first)
        for part in (
            "pin: Answer in French",
            "allergic to peanuts",
            "council letter",
            "The end is left",
            "item 61",
        ):
            assert first.count(part) == 1, part
        chat = session_of(first)
        for number, message in enumerate(("ok", "yes", "thanks!")):
            assert (
                host.call("honcho_turn", message=message, last_reply=f"r{number}", session=chat)
                == f"session: {chat}"
            )


def test_nothing_is_given_twice_and_never_the_chats_own_turns(either_mode):
    with either_mode.serve() as host:
        chat_of(host, ("The boiler code is E-4012", "Bleed the radiators"))
        chat_of(host, ("Something else entirely", "Indeed"))
        either_mode.run("sync")
        chat = session_of(
            host.call("honcho_turn", message="My boiler is noisy", facts=["Has a noisy boiler"])
        )
        results = [host.call("honcho_get_context", session=chat, query="boiler code")]
        either_mode.run("sync")
        for number in range(3):
            turn = {
                "message": f"What was the boiler code, try {number}?",
                "last_reply": f"A noisy boiler {number}",
            }
            results.append(host.call("honcho_turn", session=chat, **turn))
        assert not any("noisy" in result or "try" in result for result in results)
        given = [each for result in results for each in ids_in(result)]
        assert len(given) == len(set(given))
        # The two-call loop gets everything each time.
        for _ in range(2):
            assert "E-4012" in host.call(
                "honcho_get_context", session=without_mark(chat), query="boiler code"
            )


def test_pins_and_core_facts_come_again_when_they_change_and_every_20_turns(machine):
    machine.run("pin", "add", "Be brief")
    with machine.serve() as host:
        host.call("honcho_turn", message="Me", core_facts=["Lives in Porto"])
        chat_of(host, ("The safe's number is 4471", "Noted"))
        chat_of(host, ("Unrelated", "Indeed"))
        first = host.call("honcho_turn", message="What is the safe's number?")
        chat, replies = session_of(first), iter(range(99))

        def turn(message="ok"):
            return host.call("honcho_turn", message=message, last_reply=f"r{next(replies)}", session=chat)

        assert "4471" in first and "4471" not in turn("The safe's number again?")
        assert {turn() for _ in range(18)} == {f"session: {chat}"}
        again = turn("And the safe's number?")
        assert "Be brief" in again and "Porto" in again and "4471" in again

        machine.run("pin", "add", "Use metric units")
        changed = turn()
        assert "Be brief" in changed and "metric" in changed and "Porto" not in changed
        host.call("honcho_turn", message="More of me", core_facts=["Is a nurse"])
        assert "Is a nurse" in turn()
        machine.run("pin", "clear")
        assert "no longer apply" in turn()
        assert turn() == f"session: {chat}"


def test_where_we_left_off_is_the_last_chat_of_this_place_and_no_knee(machine):
    project = str(machine.home / "api")
    with machine.serve() as host:
        chat_of(host, ("My left knee hurts, so I am off running", "Rest it"), conversation_id="a")
        machine.clock.move(86_400)
        chat_of(
            host,
            ("Draft the toast", "Dear Ana"),
            ("More tomorrow", "The joke is missing"),
            conversation_id="b",
        )
        chat_of(host, ("Rename the parser", "Renamed"), project=project)
        chat_of(host, ("Another Bot's chat", "Yes"), agent="atlas")
        machine.clock.move(86_400)
        private = host.call("honcho_turn", message="continue where we left off")
        in_project = host.call("honcho_turn", message="hi", project=project)
        in_group = host.call("honcho_turn", message="hi", group="Family", speaker="Lee", agent="miso")
    assert private.index("Draft the toast") < private.index("The joke is missing")
    assert not re.search("knee|parser|Another", private)
    assert "Renamed" in in_project and "toast" not in in_project
    assert not ids_in(in_group)


def test_of_two_statements_that_conflict_the_newer_is_first(machine):
    with machine.serve() as host:
        chat_of(host, ("My gym locker code is 1111, at the gym on Mill Road", "Noted"))
        machine.clock.move(30 * 86_400)
        chat_of(host, ("Changed my locker code to 2222", "Noted"))
        chat_of(host, ("Unrelated", "Indeed"))
        context = host.call("honcho_turn", message="What is my gym locker code?")
    assert context.index("2222") < context.index("1111")


def test_a_projects_fact_is_labelled_and_stays_out_of_other_projects(machine):
    api, web = (str(machine.home / name) for name in ("api", "web"))
    with machine.serve() as host:
        host.call(
            "honcho_turn", message="Setup", facts=["Tests run with tox"], core_facts=["Is Dana"], project=api
        )
        elsewhere = host.call("honcho_turn", message="How do the tests run?", project=web)
        private = host.call("honcho_turn", message="How do the tests run?")
    assert "tox" not in elsewhere and "Is Dana" in elsewhere
    assert "Tests run with tox (project api)" in private


def test_a_weak_match_is_left_out(machine):
    with machine.serve() as host:
        chat_of(host, ("I need a new phone case", "Try a silicone one"))
        chat_of(host, ("Unrelated", "Indeed"))
        chat = session_of(host.call("honcho_turn", message="hi"))
        message = "Explain how the new tax rules treat dividends from foreign companies"
        assert (
            host.call("honcho_turn", message=message, last_reply="Hello", session=chat) == f"session: {chat}"
        )


def test_a_later_turn_without_a_question_asks_honcho_nothing(machine, double, view):
    view.add_fact("Plays the cello")
    with machine.serve() as host:
        first = host.call("honcho_turn", message="hi")
        assert "cello" in first
        double.requests.clear()
        host.call("honcho_turn", message="ok", last_reply="Hello", session=session_of(first))
        assert not [request for request in double.requests if re.search("context|search|query", request.path)]


def test_a_fact_that_may_outdate_a_core_fact_is_given_before_it(machine):
    with machine.serve() as host:
        host.call("honcho_turn", message="My job", core_facts=["Works at Halden Bank"])
        machine.clock.move(86_400)
        host.call("honcho_turn", message="News", facts=["Left Halden Bank and works at Orbis"])
        for number in range(8):
            host.call(
                "honcho_turn", message=f"Note {number}", facts=[f"Owns item{number}x{it}" for it in range(8)]
            )
        context = host.call("honcho_turn", message="hi")
        assert context.index("Orbis") < context.index("Works at Halden")
        host.call("honcho_delete_conclusion", id=ids_in(context)[0])
        assert "Orbis" not in host.call("honcho_turn", message="hello")


def test_an_older_statement_that_follows_the_newer_one_says_so(machine):
    with machine.serve() as host:
        chat_of(host, ("My gym locker code is 1111", "Noted"))
        machine.clock.move(30 * 86_400)
        chat_of(host, ("My gym locker code is now 2222", "Noted"))
        first = host.call("honcho_turn", message="hi")
        later = host.call("honcho_turn", message="What is my gym locker code?", session=session_of(first))
    assert "2222" in first and "2222" not in later and "1111 (you have had a newer statement)" in later


def test_a_core_fact_that_the_chat_itself_remembers_is_a_change(machine):
    with machine.serve() as host:
        chat = session_of(host.call("honcho_turn", message="hi"))
        host.call("honcho_remember", content="Is coeliac", core=True, session=chat)
        assert "Is coeliac" in host.call("honcho_turn", message="ok", session=chat)


def test_a_turns_receipt_is_within_its_budget(machine):
    with machine.serve() as host:
        for number in range(5):
            host.call(
                "honcho_turn",
                message=f"Note {number}",
                facts=[f"Owns bicycle {number}{it}" for it in range(8)],
            )
        result = host.call("honcho_turn", message="A new bicycle", facts=["Owns a red bicycle"], tokens=300)
    assert "may outdate" in result and "Cut to fit" in result and len(result) <= 4 * 300


def test_another_projects_facts_do_not_crowd_out_those_that_hold_everywhere(machine):
    with machine.serve() as host:
        host.call("honcho_remember", content="Prefers tabs")
        for number in range(3):
            facts = [f"Module {number}{each} is frozen" for each in range(8)]
            host.call("honcho_turn", message=f"Note {number}", facts=facts, project=str(machine.home / "api"))
        context = host.call("honcho_turn", message="hi", project=str(machine.home / "web"), tokens=200)
    assert "Prefers tabs" in context and "frozen" not in context and "Cut to fit" not in context
