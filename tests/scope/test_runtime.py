"""What the calls of one process share."""

import threading

import anyio

from honcho_mcp.journal import accounts
from honcho_mcp.scope.runtime import Runtime


def test_a_write_does_not_wait_for_a_crowd_of_reads(journal_location):
    runtime, is_written = Runtime(journal_location), threading.Event()
    saw_the_write = []

    async def crowd():
        async with runtime.running(), anyio.create_task_group() as tasks:
            for _ in range(100):
                tasks.start_soon(runtime.read, lambda _: saw_the_write.append(is_written.wait(5)))
            await anyio.wait_all_tasks_blocked()
            await runtime.write("", lambda db: accounts.of_owner(db, ""))
            is_written.set()

    anyio.run(crowd)
    assert saw_the_write == [True] * 100
