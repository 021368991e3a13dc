"""The same words again: a retry, another Bot's report, or something said anew."""

import json
import random

import pytest

from tests.support.machine import ids_in

WAVERING = ["I'm in", "I'm out", "I'm in"]
GROUP = {"group": "Climbing", "conversation_id": "g"}
PLACES = {
    "guest": GROUP | {"speaker": "Lee"},
    "owner in a group": GROUP | {"speaker": "owner"},
    "owner in private": {"conversation_id": "c"},
}


def kept(machine):
    lines = map(json.loads, machine.run("export").stdout.splitlines())
    return [line["content"] for line in lines if line["kind"] == "message"]


@pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)
def test_a_change_of_mind_and_back_is_kept_though_each_is_retried(machine, place):
    with machine.serve() as host:
        for words in WAVERING:
            first = host.call("honcho_record_turn", user_message=words, agent="miso", **place)
            again = host.call("honcho_record_turn", user_message=words, agent="miso", **place)
            assert "stored:" in first and "stored:" not in again
        host.call("honcho_record_turn", user_message=WAVERING[-1], reply="Noted.", agent="miso", **place)

    assert kept(machine) == [*WAVERING, "Noted."]


def test_bots_that_report_at_their_own_pace_store_each_message_once(machine):
    chance, expected = random.Random(7), []
    with machine.serve() as host:
        for chat in range(8):
            said = [(speaker, words) for words in WAVERING * 2 for speaker in ("Lee", "owner")]
            del said[6:8]  # Twice in a row would be a retry.
            expected += [words for _, words in said]
            unreported = {bot: list(enumerate(said)) for bot in ("miso", "atlas", "juno")}
            while bots := [bot for bot in unreported if unreported[bot]]:
                # In the first two chats, each Bot is done before the next begins.
                bot = chance.choice(bots) if chat > 1 else bots[0]
                number, (speaker, words) = unreported[bot].pop(0)
                turn = {"user_message": words, "speaker": speaker, "agent": bot, "group": f"Chat {chat}"}
                turn |= {"message_id": str(number)} if bot == "juno" and chat % 2 else {}
                for _ in range(chance.choice((1, 2))):
                    host.call("honcho_record_turn", **turn)

    assert kept(machine) == expected


def test_another_persons_words_do_not_turn_a_retry_into_a_message(machine):
    with machine.serve() as host:
        for speaker, words in [("Lee", "I'm in"), ("Kim", "Me too"), ("Lee", "I'm in")]:
            host.call("honcho_record_turn", user_message=words, speaker=speaker, agent="miso", **GROUP)

    assert kept(machine) == ["I'm in", "Me too"]


def test_bots_may_report_in_different_orders(machine):
    with machine.serve() as host:
        for bot, words in [("miso", "one"), ("miso", "two"), ("atlas", "two"), ("atlas", "one")]:
            host.call("honcho_record_turn", user_message=words, agent=bot, **PLACES["guest"])

    assert kept(machine) == ["one", "two"]


def test_a_late_retry_does_not_bring_back_what_was_forgotten(machine):
    with machine.serve() as host:
        host.call("honcho_record_turn", user_message="the code is heron")
        host.call("honcho_record_turn", user_message="thanks")
        machine.run("forget", *ids_in(host.call("honcho_search", query="heron")), "--yes")
        host.call("honcho_record_turn", user_message="the code is heron")

    assert kept(machine) == ["thanks"]
