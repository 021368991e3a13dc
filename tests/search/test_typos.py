import gzip
import json
from dataclasses import replace
from importlib import resources

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from honcho_mcp.journal import entries
from honcho_mcp.model import Within
from honcho_mcp.search import typos
from honcho_mcp.text import dictionary
from tests.support.machine import ids_in
from tests.support.shelf import Shelf

DENTIST = "Dentist appointment on Friday"


@pytest.fixture
def shelf(journal):
    return Shelf(journal)


def corrected(shelf, query, visibility=None, by_meaning=False):
    with shelf.journal.read() as db:
        return typos.correct(db, query, Within(visibility or shelf.whole), by_meaning).text


def test_each_kind_of_slip_is_undone(shelf):
    shelf.add(DENTIST, "We were running to the restaurant", "She bought a bike", "It is necessary tomorrow")
    shelf.add("our kubernetes and postgres", "We flew to Lisbon", "новая квартира", "ring min tandläkare")
    shelf.add("padding " * 2_000 + "grafana")
    expected = {
        "dentsit apointment": "dentist appointment",
        "Dentsit?": "Dentist?",
        "Dentsit Apointment": "Dentist Appointment",
        "dentst, denttist, dentixst (dentust)": "dentist, dentist, dentist (dentist)",
        "edntist entist": "dentist dentist",
        "my dentsit's apointments": "my dentist's appointments",
        "runnign restarant": "running restaurant",
        "Waht bkie has she bougth?": "What bike has she bought?",
        "neccesary tommorow": "necessary tomorrow",
        "kuberntes postgers garfana": "kubernetes postgres grafana",
        "lisbno": "lisbon",
        "квратира": "квартира",
        "tandläkrae": "tandläkare",
    }
    assert {query: corrected(shelf, query) for query in expected} == expected


def test_real_words_names_ids_code_and_quotations_stay(shelf):
    shelf.add(DENTIST, "Our house has a rose garden", "Marta and Annika met Katerina", "a bumpy demo")
    shelf.add("a donut in my shoes", "Jason saw it")
    shelf.add("Priya is my boss", "order 48213", "call fetchInvoice", "I always type gardn")
    shelf.add("hello", role="guest", peer="guest-garsen")
    queries = [
        *("horse", "hose", "warden", "numpy", "deno", "gardn", "garsen", "hrose", "dont", "shes"),
        *("aws", "json", "marja"),
        *("Maria", "maria", "Priyo", "anika", "Katarina", "katarina", "Did Dentsit call?", "DENTSIT"),
        *("48231", "dentsit2", "dentsit.py", "src/dentsit", "--dentsit", "dentsit_id", "dentsit()"),
        *(
            "fetchInvocie",
            "`the dentsit one`",
            "```\ndentsit\n```",
            '"dentsit apointment"',
            "a 'b dentsit c'",
        ),
    ]
    assert [corrected(shelf, query) for query in queries] == queries


@pytest.mark.parametrize("by_meaning", [True, False])
def test_jargon_is_not_taken_for_an_unusual_slip(shelf, by_meaning):
    shelf.add("reds and greens", "a tennis match", "the top grade", "a chair in the garden", "It backed off")
    jargon = ["redis", "is redis up?", "matcha", "matcha latte", "gradle", "chai", "backend"]
    assert [corrected(shelf, query, by_meaning=by_meaning) for query in jargon] == jargon

    # The next key, a like sound, what could be no word, and what stands with the query's other word.
    expected = {"garsen": "garden", "gardin": "garden", "gardxn": "garden", "tennis matcha": "tennis match"}
    assert {query: corrected(shelf, query, by_meaning=by_meaning) for query in expected} == expected


def test_a_plain_slip_is_undone_for_the_model_though_nothing_holds_the_word(shelf):
    shelf.add(DENTIST)
    typed = "bicylce alergy medicaton"
    assert corrected(shelf, typed, by_meaning=True) == "bicycle allergy medication"
    assert corrected(shelf, typed) == typed
    assert corrected(shelf, "priya kotlin pytest", by_meaning=True) == "priya kotlin pytest"


def test_the_dictionary_is_that_of_the_query_or_else_of_the_latest_messages(shelf):
    shelf.add("Ich habe einen Termin mit der Katze und dem Zahnarzt", "Die Kirche ist nicht weit von Marta")
    expected = {
        "Was ist mit der Ktaze?": "Was ist mit der Katze?",
        "Zahnartz temin": "Zahnarzt termin",
        "Kirsche": "Kirsche",
        "Wo ist die Tatze?": "Wo ist die Tatze?",
        "Was ist mit Marja?": "Was ist mit Marja?",
    }
    assert {query: corrected(shelf, query) for query in expected} == expected


def test_what_is_out_of_scope_has_no_say(journal, shelf):
    shelf.add("a planet", session="ours")
    ours = replace(shelf.whole, sessions=["ours"], observer="bot")
    query = "plante dentsit kuberntes plannet planeti secret"
    before = corrected(shelf, query, ours)

    secrets = ["plane", "plant", "plate", "planner", "plante", "dentist", "kubernetes", "secret planet"] * 3
    shelf.add(*secrets, session="theirs")
    shelf.add(*secrets, session="ours", kind="fact", agent="another-bot")
    Shelf(journal, "another").add(*secrets, session="ours")

    assert corrected(shelf, query, ours) == before == "planet dentsit kuberntes planet planeti secret"


def test_a_forgotten_word_is_no_correction(shelf):
    [entry] = shelf.add(DENTIST)
    shelf.add("something else")
    assert corrected(shelf, "dentsit") == "dentist"

    with shelf.journal.write("") as db:
        entries.erase(db, [entry.id])
    assert corrected(shelf, "dentsit") == "dentsit"


def test_the_work_is_bounded(shelf):
    shelf.add(DENTIST)
    many = [f"dentis{letter}" for letter in "bcdfghjk"]
    assert corrected(shelf, " ".join(many)).split() == ["dentist"] * 5 + many[5:]
    pasted = "dentsit " * 200
    assert corrected(shelf, pasted) == pasted


def test_any_text_is_a_query(shelf):
    shelf.add(DENTIST)

    @settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(st.text(st.characters(categories=["Ll", "Lu", "Lm", "Lo", "No", "Zs", "Po"]), max_size=12))
    @example("我的dogs coŀlegi İstanbulda ǆungla a½bcdefgh")
    def check(text):
        assert corrected(shelf, f"dentsit\n{text}").startswith("dentist\n")

    check()


@pytest.mark.parametrize("language", dictionary.ACCENTED)
def test_the_word_lists_are_laid_out_as_we_read_them(language):
    packed = resources.files("spellchecker") / "resources" / f"{language}.json.gz"
    counts = list(json.loads(gzip.decompress(packed.read_bytes())).items())

    for word, count in [*counts[::97], counts[-1]]:
        assert (dictionary.count(word, language), dictionary.count(f"{word}qx", language)) == (count, 0)


@pytest.fixture(params=["sqlite", "postgres"])
def host(request, machine):
    if request.param == "postgres":
        machine.env["HONCHO_MCP_DATABASE_URL"] = request.getfixturevalue("postgres_url")
    with machine.serve() as served:
        yield served


def test_a_search_forgives_typos_and_says_what_it_looked_for(host):
    long = "We talked about the weather. " * 60 + "Then came the physiotherapy. " + "It rained. " * 60
    for number, text in enumerate([DENTIST, "We sold the house", long]):
        host.call("honcho_record_turn", user_message=text, conversation_id=str(number))

    found = host.call("honcho_search", query="dentsit apointment")
    assert DENTIST in found and "house" not in found
    assert 'Searched for "dentist" instead of "dentsit".' in found
    assert "physiotherapy. It rained" in host.call("honcho_search", query="physiotherpay")
    assert "Searched for" not in host.call("honcho_search", query="dentist appointment")
    for query in ("horse", '"dentsit apointment"'):
        assert host.call("honcho_search", query=query) == "Nothing known that matches."


def test_the_model_reads_the_corrected_query(machine, model):
    with machine.serve() as host:
        for number, text in enumerate([DENTIST, "My tooth aches, so I need a filling", "We sold the house"]):
            host.call("honcho_record_turn", user_message=text, conversation_id=str(number))
        machine.run("index")
        right, wrong = (host.call("honcho_search", query=each) for each in ("the dentist?", "the edntist?"))

    assert ids_in(wrong) == ids_in(right)
    assert "tooth" in wrong


def test_a_group_learns_no_word_of_the_owners(host):
    club = {"group": "Club", "agent": "Bot"}
    host.call("honcho_record_turn", user_message="the gardening club", speaker="Lee", **club)
    before = host.call("honcho_search", query="dentsit gardenign", **club)
    host.call("honcho_record_turn", user_message=f"{DENTIST}, gardenign", direct=True)

    assert host.call("honcho_search", query="dentsit gardenign", **club) == before
    assert "the gardening club" in before and "dentist" not in before.lower()
