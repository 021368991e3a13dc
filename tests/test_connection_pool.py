"""The HTTP client that all requests to Honcho share."""

import gc
import weakref

import pytest

from honcho_mcp.upstream.workspace import connection_pool


@pytest.mark.anyio
async def test_a_reply_is_freed_without_the_garbage_collector(double):
    gc.disable()
    try:
        async with connection_pool() as pool:
            reply = await pool.post(f"{double.url}/v3/workspaces", json={"id": "w"})
            assert reply.json()["id"] == "w"
            left = weakref.ref(reply)
            del reply
            assert left() is None
    finally:
        gc.enable()
