"""A long message is found by any of its words, and only the passage that matched is read."""

import pytest

from honcho_mcp.journal import entries
from honcho_mcp.search.excerpts import excerpt
from honcho_mcp.text import terms
from tests.support.machine import ids_in
from tests.support.shelf import Shelf

FILLER = "Nothing of interest happens in this sentence. "
DEEP = 2_000 * FILLER


@pytest.fixture
def shelf(journal):
    return Shelf(journal)


def shown(shelf, query, **within):
    hits = shelf.find(query, **within)
    assert all(len(hit) <= terms.LONGEST_WHOLE + 1 for hit in hits)
    return [excerpt(hit, query, 120) for hit in hits]


@pytest.mark.parametrize(
    ("filler", "words", "query"),
    [
        (FILLER, "She bought the Café", "Who did buy a cafe?"),
        (FILLER, "a state of the art kiln", '"state of the art"'),
        (FILLER, "call parseConfigFileNow(path)", "parse_config_file"),
        ("无关的内容", "我要去北京开会", "北京"),
        ('{"a":1,"bb":[2,3]},', '{"heron":4}', "heron"),
    ],
    ids=["inflected", "phrase", "identifier", "unspaced", "minified"],
)
def test_a_match_is_shown_wherever_it_lies(shelf, filler, words, query):
    edge = 20 * terms.PASSAGE_STEP
    text = filler * (2 * edge // len(filler))
    # Also across the start of a passage, and across its end.
    offsets = [0, edge - 5, edge - len(words) // 2, edge + 395, len(text)]
    shelf.add(*(f"{text[:offset]} {words} {text[offset:]}" for offset in offsets))

    hits = shown(shelf, query)

    assert [words in hit for hit in hits] == [True] * len(offsets)


def test_the_passage_with_the_most_of_the_query_is_shown(shelf):
    shelf.add(f"A red car. {DEEP}A bike. {DEEP}The red bike. {DEEP}A bike.")

    [hit] = shown(shelf, "red bike")

    assert "The red bike" in hit and hit[0] == hit[-1] == "…"


def test_words_that_lie_apart_are_found_together_but_form_no_phrase(shelf):
    shelf.add(f"{FILLER}heron {DEEP}quarry", "The heron quarry", "A heron")

    assert len(shelf.find("heron quarry", limit=2)[1]) > 1_000
    assert shelf.find('"heron quarry"') == ["The heron quarry"]


def test_no_word_is_made_by_cutting_one(shelf):
    shelf.add("x " * (3 * terms.PASSAGE_STEP // 2 - 2) + "scatter " + DEEP)

    assert shelf.find("ter") == shelf.find("scat") == []


def test_a_passage_out_of_scope_or_forgotten_is_not_found(journal, shelf):
    [message] = shelf.add(f"{DEEP}the heron nests", session="a")
    Shelf(journal, "other").add(f"{DEEP}the heron nests", session="b")

    assert len(shelf.find('"heron nests"')) == 1
    assert shelf.find('"heron nests"', sessions=["b"]) == shelf.find('"heron nests"', kinds=["fact"]) == []
    with journal.write("") as db:
        entries.erase(db, [message.id])
    assert shelf.find('"heron nests"') == []


def test_a_long_message_is_recalled_given_whole_as_json_and_forgotten(either_mode):
    text = f"{DEEP}My zebrafever is back. {DEEP}".strip()
    with either_mode.serve() as host:
        host.call("honcho_record_turn", user_message=text)
        either_mode.run("sync")
        assert "My zebrafever is back" in host.call("honcho_get_context", query="zebrafever")
        found = host.call("honcho_search", query="zebrafever")
    assert "My zebrafever is back" in found
    assert [hit["content"] for hit in either_mode.json("search", "zebrafever")] == [text]

    either_mode.run("forget", *ids_in(found), "--yes")
    assert b"zebrafev" not in either_mode.stored_bytes()


_NOT_ON_THE_LOOP = """
import threading
from honcho_mcp.text import clean as intake

def clean(text, *more, clean=intake.clean):
    assert len(text) < 1_000 or threading.current_thread() is not threading.main_thread()
    return clean(text, *more)

intake.clean = clean
"""


def test_no_long_argument_is_cleaned_on_the_event_loop(machine):
    long = 40 * FILLER
    with machine.serve(prelude=_NOT_ON_THE_LOOP) as host:
        for tool in ("get_context", "search", "chat", "list_conclusions"):
            host.call(f"honcho_{tool}", query=long)
        host.call("honcho_record_turn", user_message=long, reply=long)
        host.call("honcho_remember", content=long)
        host.call("honcho_remember", content="Short", replaces=long)
        assert "over the limit" in host.error("honcho_pin", action="add", text=2 * long)
