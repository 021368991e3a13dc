import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from honcho_mcp.config.errors import UserError
from honcho_mcp.text.ids import conversation_id, exact_id, is_valid, join, name_id, short_hash

seeded = settings(derandomize=True, database=None, deadline=None)
names = st.builds(lambda text, times: text * times, st.text(), st.integers(1, 30)).filter(str.strip)


@pytest.mark.parametrize("text", ["", "a\n", "a b", "a.b", "é", "٣", "a" * 513])
def test_ids_that_honcho_refuses(text):
    assert not is_valid(text)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Research Bot", "research-bot"),
        ("ops.v2", "ops-v2"),
        (" _My__Bot! ", "my-bot"),
        ("Café plans", "cafe-plans-" + short_hash("café plans")),
    ],
)
def test_names_become_readable_ids(name, expected):
    assert name_id(name) == expected


def test_names_that_transliterate_alike_stay_apart():
    unusable = [
        "家計簿",
        "旅行記",
        "是",
        "市",
        "Café",
        "Cafè",
        "Cafe",
        "🐝",
        "🐞",
        "bee",
        "!!!",
        "???",
        "\ud800",
    ]
    ids = set(map(name_id, unusable))
    assert len(ids) == len(unusable)
    assert all(map(is_valid, ids))


@pytest.mark.parametrize("make", [name_id, exact_id, conversation_id])
@pytest.mark.parametrize("blank", ["", " \t\n"])
def test_blank_is_refused(make, blank):
    with pytest.raises(UserError, match="blank"):
        make(blank)


@pytest.mark.parametrize("make", [exact_id, conversation_id])
@pytest.mark.parametrize("text", ["Dana_R", "-", "a" * 512])
def test_valid_ids_are_kept_exactly(make, text):
    assert make(text) == text


def test_conversation_ids_that_differ_in_case_or_punctuation_stay_apart():
    ids = {conversation_id(text) for text in ("chat/1", "chat:1", "Chat/1", "chat-1")}
    assert len(ids) == 4
    assert all(made.startswith("chat-1") for made in ids)


@seeded
@given(names)
def test_any_name_gives_a_short_valid_id_that_maps_to_itself(name):
    made = name_id(name)
    assert is_valid(made) and len(made) <= 100
    assert name_id(made) == made == name_id(unicodedata.normalize("NFD", f" {name} "))


@seeded
@given(names)
def test_any_conversation_id_becomes_valid(text):
    made = conversation_id(text)
    assert is_valid(made) and (made == text or len(made) <= 100)


@seeded
@given(st.integers(1, 300))
def test_joined_ids_never_collide_by_truncation(length):
    first, second = join("a" * length, "1"), join("a" * length, "2")
    assert first != second
    assert is_valid(first) and len(first) <= 100
    assert (first == "a" * length + "-1") == (length <= 98)
