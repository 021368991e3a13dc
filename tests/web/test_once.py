"""A form that is sent twice, to one replica or two."""

import anyio
import pytest

from honcho_mcp.journal.schema import tickets
from honcho_mcp.scope.runtime import Runtime, gather
from honcho_mcp.web.once import once

pytestmark = pytest.mark.anyio


@pytest.fixture
async def replicas(journal_location):
    async with Runtime(journal_location).running() as first, Runtime(journal_location).running() as second:
        await first.read(lambda db: None)
        yield first, second


async def test_two_replicas_act_once_and_keep_nothing_readable(replicas):
    acts = []

    async def act():
        acts.append(None)
        await anyio.sleep(0.2)
        return f"quince {len(acts)}"

    first, second = replicas
    assert await gather(*(once(each, "n", ["dana", "quince"], act) for each in replicas)) == ("quince 1",) * 2
    assert await once(second, "n", ["dana", "quince"], act) == "quince 1"
    assert await once(first, "n", ["lee", "quince"], act) == "quince 2"
    assert await once(first, "another page", ["dana", "quince"], act) == "quince 3"
    kept = await first.read(lambda db: db.execute(tickets.select()).all())
    assert len(kept) == 3
    assert "quince" not in str(kept)


async def test_a_post_that_failed_or_was_cut_off_acts_again(replicas):
    async def fail():
        raise OSError

    async def succeed():
        return "done"

    async def be_cut_off():
        cut.cancel()
        await anyio.sleep_forever()

    with pytest.raises(OSError):
        await once(replicas[0], "n", [], fail)
    with anyio.CancelScope() as cut:
        await once(replicas[0], "n", [], be_cut_off)
    with anyio.fail_after(20):
        assert await once(replicas[1], "n", [], succeed) == "done"
