"""What a model, and a person at the terminal, are told about a search's hits."""

from tests.support.machine import eventually, ids_in

CAT = "We got a cat last spring and named her Miso."
LACKS_WORDS = "Nothing holds these words"


def say(host, words, **where):
    host.call("honcho_record_turn", user_message=words, **where)


def test_a_result_says_when_hits_are_weak_or_lack_the_words(machine, model):
    for fact in (
        CAT,
        "The boiler knocks when it is cold, mostly at night.",
        "Takes the night bus to the airport.",
    ):
        machine.run("remember", fact)
    machine.run("index")

    with machine.serve() as host:
        by_meaning = host.call("honcho_search", query="What's my pet called?")
        by_words = host.call("honcho_search", query="boiler")
        mixed = host.call("honcho_search", query="Which night bus goes to the airport?")
        assert host.call("honcho_search", query="qqqzzzxxx") == "Nothing known that matches."

    assert CAT in by_meaning and LACKS_WORDS in by_meaning and "weak" not in by_meaning.lower()
    assert "note:" not in by_words
    assert mixed.endswith(
        f"note: Weak matches, which may be about something else: {', '.join(ids_in(mixed)[1:])}."
    )
    printed = machine.run("search", "What's my pet called?")
    assert CAT in printed.stdout and LACKS_WORDS in printed.stderr
    assert "Only weak matches" in machine.run("search", "Who won the cricket last night?").stderr


def test_a_confined_groups_search_by_meaning_stays_in_the_group(machine, model):
    secrets = {"Choir": "Our parrot talks all day.", "Work": "My hamster escaped again."}
    with machine.serve() as host:
        say(host, CAT, direct=True)
        for group, words in secrets.items():
            say(host, words, group=group, speaker="Lee", agent="miso")
        machine.run("index")

        for group, words in secrets.items():
            found = host.call("honcho_search", query="Who has a pet animal?", group=group, agent="miso")
            assert words in found and len(ids_in(found)) == 1
        assert len(ids_in(host.call("honcho_search", query="Who has a pet animal?", direct=True))) == 3


def test_honchos_nearest_is_called_weak_when_it_is_far(machine, model, honcho):
    machine.use(honcho)
    with machine.serve() as host:
        say(host, CAT)
        machine.run("sync")
        machine.run("index")

        far = eventually(lambda: CAT in (found := host.call("honcho_search", query="tax return")) and found)
        near = host.call("honcho_search", query="What's my pet called?")

    assert "Only weak matches" in far
    assert CAT in near and "weak" not in near.lower()


def test_a_fact_saved_a_moment_ago_is_listed_as_outdated(machine, model):
    machine.run("remember", "Ana is allergic to nuts")
    machine.run("remember", "Ana lives in Lisbon")

    listed = machine.json("remember", "Ana moved to Berlin")["similar"]

    assert [fact["content"] for fact in listed] == ["Ana lives in Lisbon"]


def test_honchos_rank_lifts_only_what_our_model_has_not_weighed(machine, model, view, double):
    query, alike = "What is the name of my pet?", "What is the name of the file in my folder?"
    said = (CAT, "My pet is named Biscuit.", "Our pet naps.", alike)
    view.add_messages("home", *(("dana", text) for text in said))
    machine.use(view, "dana").run("sync")
    machine.run("index")
    double.stop()
    ours = ids_in(machine.run("search", query, "--limit", 2).stdout)
    double.start()
    assert len(ours) == 2
    assert ids_in(found := machine.run("search", query, "--limit", 2).stdout) == ours
    assert alike not in found

    view.add_messages("work", ("dana", news := "What is the name of my pet? It is Rex."))
    assert news in machine.run("search", query, "--limit", 2).stdout
