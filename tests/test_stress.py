import pytest

from tests.support import several_machines, stress


@pytest.mark.stress
def test_every_acknowledged_message_arrives_once_and_in_order_under_faults_and_kills(home):
    result = stress.run(home, turns=150, servers=3, kills=1, seed=7)
    assert result["faulted"] > 0
    assert result["kills"] == 3
    assert result["acknowledged"] == 300
    assert [result[name] for name in ("lost", "doubled", "out_of_order", "unacknowledged")] == [0, 0, 0, 0]


@pytest.mark.stress
# It takes about 100 s on two busy cores, and longer if the machines need more rounds to agree.
@pytest.mark.timeout(480)
def test_three_machines_and_another_tool_end_with_one_memory(tmp_path, honcho, double):
    behind = double if honcho.url == double.url else None
    tally, faults = several_machines.run(tmp_path, honcho, steps=25, kills=2, seed=7, double=behind)
    assert faults == {"lost": [], "doubled": [], "not_forgotten": [], "differing": []}
    assert tally["kills"] == 6
    assert {"faulted", "kept", "gone", "replaced", "forgotten_messages", "deletions"} <= tally.keys()
