"""Standard input for a wait that something else may end. A thread left reading would take the next answer."""

import os
import select
import sys

import anyio

from honcho_mcp.scope.runtime import in_own_thread

_POLL_SECONDS = 0.05
_LONGEST = 16_384


async def next_line() -> str:
    """Empty at the end of the input. Reads nothing beyond the line."""
    line = b""
    while not line.endswith(b"\n") and len(line) < _LONGEST:
        while not _has_input(is_in_line=bool(line)):
            await anyio.sleep(_POLL_SECONDS)
        if not (byte := await in_own_thread(lambda: os.read(sys.stdin.fileno(), 1), abandon_on_cancel=True)):
            break
        line += byte
    return line.decode(errors="replace")


def _has_input(*, is_in_line: bool) -> bool:
    if sys.platform == "win32":
        import msvcrt

        # Only a console can be asked, and only until it has handed over a line.
        return is_in_line or not sys.stdin.isatty() or msvcrt.kbhit()
    return bool(select.select([sys.stdin], [], [], 0)[0])
