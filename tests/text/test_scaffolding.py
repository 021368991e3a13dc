"""One rule tells a host's words from the person's, whichever way a message comes in."""

import pytest

from honcho_mcp.model import Removal
from honcho_mcp.text import scaffolding
from honcho_mcp.text.clean import Cleaned, clean
from tests.text.scaffolding_corpus import AROUND_WORDS, NOT_TYPED, TYPED, WORDS


@pytest.mark.parametrize("text", NOT_TYPED + AROUND_WORDS)
def test_only_what_was_typed_stays_and_the_removal_is_told(text):
    cleaned = clean(text)
    assert cleaned.text == scaffolding.typed(text).strip() == ("" if text in NOT_TYPED else WORDS)
    assert set(cleaned.removals) == {Removal.SCAFFOLDING}


@pytest.mark.parametrize("text", TYPED)
def test_a_persons_own_markup_is_kept(text):
    assert clean(text) == Cleaned(text)


def test_a_private_block_that_starts_in_the_selection_still_hides_its_end():
    text = "# Selected text:\n<private>one\n## My request:\ntwo</private> three"
    assert clean(text).text.strip() == "three"


def test_a_tool_keeps_only_what_was_typed(machine):
    with machine.serve() as host:
        for number, text in enumerate(NOT_TYPED + AROUND_WORDS):
            result = host.call("honcho_record_turn", user_message=text, reply=f"Done {number}.")
            assert "scaffolding" in result
    assert machine.run("export").stdout.count(WORDS) == len(AROUND_WORDS)
    assert b"ZEBRA" not in machine.stored_bytes()
