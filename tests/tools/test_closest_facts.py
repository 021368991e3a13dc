"""Honcho ranks facts only in `conclusions/query`."""

import os
import time

import pytest

ALLERGY = "Has a severe food allergy to peanuts"


@pytest.fixture
def many_facts(honcho):
    honcho.add_fact(ALLERGY)
    for number in range(37):
        honcho.add_fact(f"Likes the food at place {number}, " + "which is a long way from home, " * 3)
    return honcho


def test_a_representation_is_in_order_of_date_whatever_the_query(honcho):
    facts = ["Buys food on Fridays", ALLERGY, "Cooks food in batches"]
    for fact in facts:
        honcho.add_fact(fact)
        # A real Honcho dates a representation's lines to the second.
        time.sleep(1 if "HONCHO_TEST_URL" in os.environ else 0)
    pair = {"observer_id": "dana", "observed_id": "dana"}

    ranked = honcho.request("POST", "/conclusions/query", {"query": "food allergy", "filters": pair})
    text = honcho.request("GET", "/peers/dana/context", search_query="food allergy")["representation"]

    assert ranked[0]["content"] == ALLERGY
    assert sorted(facts, key=text.index) == facts


@pytest.mark.parametrize("tokens", [300, 2_000])
def test_the_closest_fact_is_given_however_old(machine, many_facts, tokens):
    many_facts.add_messages("old", *(("dana", f"food was good on day {number}") for number in range(20)))
    with machine.use(many_facts).serve() as host:
        context = host.call("honcho_get_context", query="food allergy", tokens=tokens)

    assert ALLERGY in context.partition("Matches, newest first:\n")[2].partition("Other facts")[0]


def test_our_own_matches_do_not_crowd_out_honchos_closest_fact(machine, many_facts):
    with machine.use(many_facts).serve() as host:
        for number in range(12):
            host.call("honcho_record_turn", user_message=f"snack dinner lunch {number}")
        machine.run("sync")
        for tool, size in (("honcho_get_context", {"tokens": 750}), ("honcho_search", {"limit": 4})):
            assert ALLERGY in host.call(tool, query="peanuts snack dinner lunch", **size), tool
