"""The parts of search that need no database: dates, excerpts and fusion."""

from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from honcho_mcp.model import Entry
from honcho_mcp.search import periods
from honcho_mcp.search.excerpts import excerpt
from honcho_mcp.search.fusion import fuse
from honcho_mcp.search.hits import Hit
from tests.support.shelf import at

FILLER = "Nothing of interest happens in this sentence. " * 40


def days_named(question):
    named = periods.named_in(question, at("2025-06-18T15:00"), UTC).periods
    return [" ".join(f"{datetime.fromtimestamp(edge, UTC):%Y-%m-%d}" for edge in span) for span in named]


@pytest.mark.parametrize(
    ("spellings", "span"),
    [
        (
            [
                "2024-03-05",
                "2024/3/5",
                "2024年3月5日",
                "5 March 2024",
                "the 5th of March, 2024",
                "Mar. 5, 2024",
            ],
            "2024-03-05 2024-03-06",
        ),
        (["December 2023", "in dec of 2023", "2023-12"], "2023-12-01 2024-01-01"),
        (["in 2024", "during 2024"], "2024-01-01 2025-01-01"),
        (["today"], "2025-06-18 2025-06-19"),
        (["Yesterday", "a day ago"], "2025-06-17 2025-06-18"),
        (["last week"], "2025-06-04 2025-06-19"),
        (["two weeks ago", "2 weeks ago"], "2025-06-01 2025-06-08"),
        (["on Monday", "last Monday", "the day before yesterday", "前天"], "2025-06-16 2025-06-17"),
        (["last Wednesday"], "2025-06-11 2025-06-12"),
        (["last weekend", "at the weekend"], "2025-06-14 2025-06-16"),
        (["last night", "since yesterday"], "2025-06-17 2025-06-19"),
        (["in the past 3 days", "since Sunday", "since 15 June"], "2025-06-15 2025-06-19"),
        (["in Q4 2024"], "2024-10-01 2025-01-01"),
        (
            [
                "5-7 March 2024",
                "March 5 to 7, 2024",
                "from 5 March to 7 March 2024",
                "2024-03-05 - 2024-03-07",
            ],
            "2024-03-05 2024-03-08",
        ),
    ],
)
def test_dates_are_read_in_their_usual_spellings(spellings, span):
    for spelling in spellings:
        assert days_named(f"What happened {spelling}?") == [span], spelling


def test_a_date_without_a_year_stands_for_every_recent_year():
    assert {"2025-05-01 2025-06-01", "2021-05-01 2021-06-01"} <= set(days_named("in May"))
    assert days_named("on 29 February")[:2] == ["2024-02-29 2024-03-01", "2020-02-29 2020-03-01"]


def test_a_date_in_numbers_stands_for_both_of_its_readings():
    assert days_named("3/4/2024") == ["2024-04-03 2024-04-04", "2024-03-04 2024-03-05"]
    assert days_named("13.4.2024") == days_named("4/13/2024") == ["2024-04-13 2024-04-14"]


@pytest.mark.parametrize("question", ["May I march on?", "port 2024", "31 February 2024", "build 12024-03"])
def test_other_words_and_numbers_are_no_dates(question):
    assert days_named(question) == []


def test_a_short_text_is_shown_whole():
    assert excerpt("my bike", "bike", 7) == "my bike"


@pytest.mark.parametrize(
    ("text", "query", "shown"),
    [
        (f"{FILLER}The spare key is under the mat. {FILLER}", "Where are the keys?", "key is under the mat"),
        (f"{FILLER}Ends at the Café", "cafe", "the Café"),
        (f"A red car. {FILLER}A bike. {FILLER}The red bike. {FILLER}", "red bike", "The red bike"),
        (f"{FILLER}call parseConfigFile(path) {FILLER}", "parse_config_file", "parseConfigFile(path)"),
        ("无关的内容" * 200 + "我要去北京开会" + "无关的内容" * 200, "北京", "去北京开会"),
        (f"The start. {FILLER}", "bike", "The start."),
    ],
    ids=["middle", "end", "words together", "identifier", "unspaced", "no match"],
)
def test_a_long_text_is_cut_to_the_part_that_matched(text, query, shown):
    assert shown in excerpt(text, query, 80)


def test_a_cut_falls_between_words_and_is_marked():
    cut = excerpt(f"{FILLER}bike {FILLER}", "bike", 100)

    assert cut[0] == cut[-1] == "…"
    assert set(cut[1:-1].split()) <= {"bike", *FILLER.split()}


WORDS = st.lists(st.sampled_from(["bike", "red ", " ", "\n", "北京", "İ" * 30, "x" * 30, "."])).map("".join)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(text=WORDS, query=WORDS, width=st.integers(0, 60))
def test_an_excerpt_is_a_piece_of_the_text_that_fits(text, query, width):
    cut = excerpt(text, query, width)

    assert len(cut) <= width
    assert cut.strip("…") in text


def hits(*texts, row_id=0, score=0.2):
    return [
        Hit(Entry(1, "message", text, "user", "ana", text, "", 0, id=row_id), score, False) for text in texts
    ]


def fused(*arguments):
    return [hit.entry.content for hit in fuse(*arguments)]


def test_one_list_alone_keeps_its_order():
    assert fused(hits("a", "b", "c"), [], 2) == ["a", "b"]
    assert fused([], hits("a", "b", "c"), 2) == ["a", "b"]


def test_a_hit_in_both_lists_comes_once_and_first_as_our_copy():
    found = fuse(hits("ours", "both", row_id=7), hits("theirs", "both", "both"), 10)

    assert [(hit.entry.content, hit.entry.id) for hit in found] == [("both", 7), ("ours", 7), ("theirs", 0)]


def test_hits_that_our_search_has_weighed_only_fill_spare_places():
    ours, theirs = hits("a", "b", row_id=7), hits("passed over", "b", row_id=7)

    assert fused(ours, theirs, 2, {7}) == ["a", "b"]
    assert fused(ours, theirs, 3, {7}) == ["a", "b", "passed over"]


def test_far_hits_of_honchos_do_not_crowd_out_good_ones():
    good = [f"red bike {number}" for number in range(4)]

    found = fused(hits(*good, score=0.8), hits("my bicycle", "weather", "taxes", "lunch", "cats"), 5)

    assert sorted(found) == ["my bicycle", *good]


def test_weak_hits_of_ours_share_the_places_with_honchos():
    weak = hits(*(f"colour {number}" for number in range(5)))

    found = fused(weak, hits("the bike is red", "I cycle", "lunch"), 5)

    assert {"the bike is red", "I cycle", "colour 0"} <= set(found)
