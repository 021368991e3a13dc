import pytest

from tests.support import stress


@pytest.mark.stress
def test_every_acknowledged_message_arrives_once_and_in_order_under_faults_and_kills(home):
    result = stress.run(home, turns=150, servers=3, kills=1, seed=7)
    assert result["faulted"] > 0
    assert result["kills"] == 3
    assert result["acknowledged"] == 300
    assert [result[name] for name in ("lost", "doubled", "out_of_order", "unacknowledged")] == [0, 0, 0, 0]
