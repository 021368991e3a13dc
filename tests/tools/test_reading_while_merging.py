"""The first delivery moves turns from a pending account to Honcho's, perhaps in the middle of a read."""

import pytest

# Has another process deliver the backlog, once a call has its accounts and before it reads them.
DELIVERS_FIRST = """
import subprocess, sys
from honcho_mcp.journal import entries
from honcho_mcp.search import ranking
from honcho_mcp.sync import routing

def after_a_sync(read):
    def delayed(*arguments, **options):
        if not done:
            done.append(subprocess.run([sys.executable, "-m", "honcho_mcp", "sync"], capture_output=True))
        return read(*arguments, **options)
    return delayed

async def no_route(*_):
    return None

done = []
routing.Router.route = no_route
entries.newest, ranking.find = after_a_sync(entries.newest), after_a_sync(ranking.find)
"""


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("get_context", {"query": "cello"}), ("search", {"query": "cello"}), ("list_conclusions", {})],
)
def test_what_was_acknowledged_is_found(machine, double, view, tool, arguments):
    double.stop()
    with machine.serve() as host:
        host.call("honcho_remember", content="Plays the cello")
    double.start()

    with machine.serve(prelude=DELIVERS_FIRST) as host:
        assert "Plays the cello" in host.call(f"honcho_{tool}", **arguments)
    assert view.facts() == ["Plays the cello"]
