from collections import Counter

import pytest

from honcho_mcp.config.errors import ConfigError
from honcho_mcp.model import Removal
from honcho_mcp.text.clean import Cleaned, clean
from tests.text.secret_corpus import HARMLESS, SECRETS, WEAK


def redacted(text, secrets):
    return Cleaned(text, Counter({Removal.SECRET: secrets}))


@pytest.mark.parametrize("place", dict.fromkeys(text for text, _ in SECRETS.values()))
def test_only_the_secret_is_replaced(place):
    for secret in (secret for text, secret in SECRETS.values() if text == place):
        for text in (place, f"Before.\n{place}\nAnd after it."):
            assert clean(text.replace("§", secret)) == redacted(text.replace("§", "[redacted]"), 1)


@pytest.mark.parametrize("text", HARMLESS)
def test_look_alikes_pass_unchanged(text):
    assert clean(text) == Cleaned(text)


def test_every_secret_in_one_message_is_found_and_counted():
    cleaned = clean("\n\n".join(text.replace("§", secret) for text, secret in SECRETS.values()))
    assert cleaned.text == "\n\n".join(text.replace("§", "[redacted]") for text, _ in SECRETS.values())
    assert cleaned.redactions == len(SECRETS)


def test_a_harmless_value_does_not_hide_a_secret_inside_it():
    assert clean(f"auth=https://example.com/?password={WEAK}").text.endswith("?password=[redacted]")


def test_a_message_that_is_only_a_card_number_is_redacted_but_an_id_is_kept(machine):
    card, other = "54252334" + "30109903", "54252334" + "30109904"
    with machine.serve() as host:
        assert "1 secret" in host.call("honcho_record_turn", user_message=f"{card}\n", reply=other)
        assert card.encode() not in machine.stored_bytes()
        assert other in host.call("honcho_search", query=other)
        assert card in host.call("honcho_get_context", conversation_id=card, agent="miso")


def test_own_patterns_redact_their_whole_match():
    assert clean("é case (ACME-12), ACME-7", (r"ACME-(\d+)",)) == redacted(
        "é case ([redacted]), [redacted]", 2
    )


@pytest.mark.parametrize("pattern", ["red", "[a-z]+", "(?:red)?"])
def test_own_patterns_leave_the_placeholder_alone(pattern):
    assert clean("1 red 2", (pattern,)) == redacted("1 [redacted] 2", 1)


@pytest.mark.parametrize("pattern", ["(plum", "(?<=plum)x", "plum\ud800"])
def test_a_bad_pattern_is_named_by_position_and_never_printed(pattern, capfd):
    with pytest.raises(ConfigError, match="pattern 2") as raised:
        clean("hello", ("fine", pattern))
    assert "plum" not in str(raised.value)
    assert capfd.readouterr() == ("", "")
