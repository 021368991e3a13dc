"""Reports progress while a slow call waits for Honcho."""

from collections.abc import Coroutine
from itertools import count
from typing import Any, TypeVar

import anyio

from honcho_mcp.scope.runtime import gather
from honcho_mcp.tools.tool import Call

T = TypeVar("T")


async def with_progress(call: Call, work: Coroutine[Any, Any, T]) -> T:
    """Hosts give up on a call that stays silent."""
    interval = call.caller.runtime.timings.progress
    reporting = anyio.CancelScope()

    async def report() -> None:
        with reporting:
            for seconds in count(0, interval):
                await call.context.session.report_progress(seconds, message="Waiting for Honcho")
                await anyio.sleep(interval)

    async def finish() -> T:
        try:
            return await work
        finally:
            reporting.cancel()

    _, result = await gather(report(), finish())
    return result
