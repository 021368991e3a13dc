"""stdin and stdout for the SDK's transport, whose own have no size limit and change thread thrice a call."""

import asyncio
import os
import re
import threading
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, BinaryIO

import mcp_types as types
from mcp.shared.message import SessionMessage

from honcho_mcp.config import limits
from honcho_mcp.tools.wire import without_lone_surrogates

_REQUEST_ID = re.compile(rb'"id"\s*:\s*(?:(-?\d{1,18})|"([\w.:-]{1,100})")')
_EDGE_BYTES = 300


class Requests:
    """The lines of stdin. One over the limit is answered here, without being held in memory."""

    def __init__(self) -> None:
        self.replies: Any = None
        self._lines: asyncio.Queue[tuple[bytes, bool]] = asyncio.Queue()

    async def __aiter__(self) -> AsyncIterator[str]:
        threading.Thread(target=self._read, args=[asyncio.get_running_loop()], daemon=True).start()
        while True:
            line, is_whole = await self._lines.get()
            if not line:
                return
            if is_whole:
                yield without_lone_surrogates(line).decode(errors="replace")
            else:
                await self.replies.send(SessionMessage(_too_large(line)))

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        """Never waits for the server, so a host that writes before it reads cannot deadlock with us."""
        with suppress(OSError), open(0, "rb", closefd=False) as stdin:
            while (item := _next_line(stdin))[0]:
                loop.call_soon_threadsafe(self._lines.put_nowait, item)
        loop.call_soon_threadsafe(self._lines.put_nowait, (b"", True))


class Replies:
    """stdout, for us alone: whatever else prints goes to stderr."""

    def __init__(self) -> None:
        self._stream = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)

    async def write(self, text: str) -> None:
        self._stream.write(text.encode())

    async def flush(self) -> None:
        self._stream.flush()

    def close(self) -> None:
        # The host may have gone, with a reply still in the buffer.
        with suppress(OSError):
            self._stream.close()


def _next_line(stdin: BinaryIO) -> tuple[bytes, bool]:
    """A line and True, or only the two ends of one that is too long."""
    line = stdin.readline(limits.REQUEST_BYTES + 1)
    if len(line) <= limits.REQUEST_BYTES or line.endswith(b"\n"):
        return line, True
    head, tail = line[:_EDGE_BYTES], line[-_EDGE_BYTES:]
    while not tail.endswith(b"\n") and (rest := stdin.readline(limits.REQUEST_BYTES)):
        tail = (tail + rest)[-_EDGE_BYTES:]
    return head.partition(b'"params"')[0] + tail, False


def _too_large(ends: bytes) -> types.JSONRPCError:
    found = _REQUEST_ID.search(ends)
    request_id = found and (int(found[1]) if found[1] else found[2].decode())
    message = "The request is over the limit of 4 MiB. Nothing was done: call again with less."
    error = types.ErrorData(code=types.INVALID_REQUEST, message=message)
    return types.JSONRPCError(jsonrpc="2.0", id=request_id, error=error)
