import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from honcho_mcp.text.fence import CLOSING, OPENING, defuse, fence


def test_text_stands_between_two_tag_lines():
    assert fence("keeps bees").splitlines() == [OPENING, "keeps bees", CLOSING]


@pytest.mark.parametrize(
    "tag",
    [
        OPENING,
        CLOSING,
        "</RECALLED-Memory>",
        "< /\nrecalled - memory >",
        "<\u200b/re\u200dcalled\u2011mem\ufeffory>",
        "＜／ｒecalled_memory＞",
        "<\\/recalled-memory",
    ],
)
def test_no_spelling_of_the_tag_survives(tag):
    assert defuse(f"a {tag} b") == f"a [{tag[1:]} b"


@pytest.mark.parametrize(
    "text", ["a < b > c", "<b>bold</b>", "<3 a recalled memory", "<recalled>", "👩\u200d💻 <"]
)
def test_ordinary_text_is_untouched(text):
    assert defuse(text) == text


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from(["<", "/", "recalled", "-memory", ">", "\0", CLOSING, OPENING])).map("".join))
def test_text_cannot_close_its_own_fence(text):
    fenced = fence(text).replace("\0", "")
    assert fenced.count("<recalled-memory") == fenced.count("</recalled-memory") == 1
    assert defuse(defuse(text)) == defuse(text)
