"""Replacing a fact by one that differs only in case, spacing or punctuation."""

import pytest

from tests.support.honcho_double import Fault
from tests.support.machine import eventually, ids_in

WRONG, RIGHT = "Her surname is Mcdonald", "Her surname is McDonald"


def listed(host):
    hits = host.call("honcho_list_conclusions").splitlines()
    return [line.partition(": ")[2] for line in hits if line.startswith("[")]


def named(host, by):
    return WRONG if by == "text" else ids_in(host.call("honcho_list_conclusions"))[0]


@pytest.mark.parametrize("by", ["id", "text"])
@pytest.mark.parametrize("right", [RIGHT, f"{WRONG}.", WRONG.replace(" is", "  is"), f"{WRONG}, too"])
def test_a_small_correction_replaces_the_fact_and_may_be_retried(machine, honcho, by, right):
    with machine.use(honcho).serve() as host:
        host.call("honcho_remember", content=WRONG)
        machine.run("sync")
        correction = {"content": right, "replaces": named(host, by)}

        assert "It replaces" in host.call("honcho_remember", **correction)
        assert listed(host) == [right]
        assert "Already known" in host.call("honcho_remember", **correction)
        machine.run("sync")
        assert "Already known" in host.call("honcho_remember", **correction)
        assert listed(host) == honcho.facts() == [right]


@pytest.mark.parametrize("by", ["id", "text"])
def test_a_fact_that_only_honcho_holds_is_corrected(machine, honcho, by):
    honcho.add_fact(WRONG)
    with machine.use(honcho).serve() as host:
        host.call("honcho_remember", content=RIGHT, replaces=named(host, by))
        machine.run("sync")
        assert listed(host) == honcho.facts() == [RIGHT]


def test_a_correction_can_be_undone_and_leaves_no_trace(machine):
    with machine.serve() as host:
        host.call("honcho_remember", content=RIGHT)
        host.call("honcho_remember", content=WRONG, replaces=RIGHT)
        host.call("honcho_remember", content=RIGHT, replaces=WRONG)
        assert listed(host) == [RIGHT]
    assert WRONG.encode() not in machine.stored_bytes()


def test_a_deletion_that_comes_late_spares_the_correction(machine, double, view):
    with machine.serve() as host:
        host.call("honcho_remember", content=WRONG)
        machine.run("sync")
        double.inject(Fault.status(422), "DELETE .*/conclusions")
        host.call("honcho_remember", content=RIGHT, replaces=WRONG)
        eventually(lambda: sorted(view.facts()) == [RIGHT, WRONG])

    machine.run("sync", "--retry")
    assert view.facts() == [RIGHT]
