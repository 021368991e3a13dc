"""An import gives way when Honcho limits requests."""

import pytest

from tests.support.honcho_double import Fault
from tests.support.machine import eventually
from tests.support.rate_limit import limit, write_history

HERE = {"agent": "miso", "conversation_id": "live"}


def imported(double):
    return [each for each in double.requests if "/old-" in each.path and each.status == 201]


@pytest.mark.stress
def test_recalls_and_live_turns_get_through(machine, double, view, tmp_path):
    view.add_fact("Keeps bees")
    # Recorded while Honcho is down, so that it moves to its account only later.
    double.stop()
    machine.run("import", write_history(tmp_path / "old.jsonl", 200), "--yes")
    double.start()
    limit(double, 5)
    with machine.serve(), machine.serve() as host:
        for turn in range(3):
            before = len(imported(double))
            eventually(lambda before=before: len(imported(double)) > before)
            context = host.call("honcho_get_context", query=f"bees {turn}", **HERE)
            assert "Keeps bees" in context and "incomplete" not in context
            host.call("honcho_record_turn", user_message=f"Live turn {turn}", **HERE)
            eventually(lambda turn=turn: f"Live turn {turn}" in double.dump())

    double.clear_faults()
    assert len(view.messages("miso-conv-live")) == 3


@pytest.mark.stress
def test_an_import_arrives_whole_with_few_requests_refused(machine, double, view, tmp_path):
    limit(double, 10)
    assert machine.json("import", write_history(tmp_path / "old.jsonl", 15), "--yes")["waiting"] == 0
    statuses = [request.status for request in double.requests]
    assert 0 < statuses.count(429) < len(statuses) / 4
    double.clear_faults()
    for number in range(15):
        assert view.messages(f"old-{number}") == [("dana", f"Note {number}")]


def test_without_an_import_a_refused_read_is_not_repeated(machine, double, view):
    view.add_fact("Keeps bees")
    with machine.serve() as host:
        double.inject(Fault.status(429), "/search$", times=None)
        assert "Honcho is busy" in host.call("honcho_search", query="bees")
    assert [request.status for request in double.requests].count(429) == 1
